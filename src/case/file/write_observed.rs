//! Writes the `[observed]` and `[finding]` tables.

use super::write::{Out, quoted};
use crate::case::{Case, DUMP_WIDTH, Failure, FindingFacts, Named, Observed, Words, spell_words};

impl Out {
    pub fn finding(&mut self, facts: &FindingFacts) {
        self.header("finding", false);
        for (key, text) in [
            ("kind", &facts.kind),
            ("signature", &facts.signature),
            ("summary", &facts.summary),
            ("expected", &facts.expected),
            ("got", &facts.got),
            ("acts_as", &facts.acts_as),
            ("original", &facts.original),
            ("profile", &facts.profile),
            ("texfuzz", &facts.texfuzz),
        ] {
            self.changed(key, quoted(text), quoted(""));
        }
        self.entry("minimized", facts.minimized);
        self.entry("confirmed", facts.confirmed);
        self.changed("unreproduced", facts.unreproduced, false);
        self.entry("failures", facts.failures);
        self.entry("trials", facts.trials);
        if let Some(needs) = &facts.needs {
            self.column("needs", needs.iter().map(|need| quoted(&need.to_string())));
        }
        if !facts.seen_on.is_empty() {
            self.column("seen_on", facts.seen_on.iter().map(|device| quoted(device)));
        }
    }

    pub fn observed(&mut self, case: &Case, observed: &Observed) {
        let (environment, observation) = (&observed.environment, &observed.observation);
        self.header("observed", false);
        self.entry("arch", quoted(&environment.arch));
        self.entry("device", quoted(&environment.device));
        self.entry("driver", quoted(&environment.driver));
        self.changed("simulated", environment.simulated, false);
        self.changed("fields_read", observation.fields_read, 0);
        observation
            .failure
            .iter()
            .for_each(|failure| self.failure(failure));
        let width = case.schedule().width();
        let mut runs = observation.runs.iter().peekable();
        // The short form: `words` is the first launch through the first binding.
        let first = (case.bindings()[0], case.fetch_steps().next());
        if let Some(run) = runs.next_if(|run| {
            (run.binding, Some(run.step)) == first && matches!(run.words, Words::All(_))
        }) {
            self.words(&run.words, width);
        }
        let dumps = observation
            .dumps
            .iter()
            .map(|dump| ("observed.dump", dump, DUMP_WIDTH));
        for (header, run, width) in runs.map(|run| ("observed.run", run, width)).chain(dumps) {
            self.header(header, true);
            self.entry("binding", quoted(run.binding.name()));
            self.entry("step", run.step);
            self.words(&run.words, width);
        }
        for readback in &observation.readbacks {
            self.header("observed.readback", true);
            self.entry("binding", quoted(readback.binding.name()));
            self.entry("step", readback.step);
            self.entry("field", quoted(&readback.field));
            self.entry("set", format_args!("\"{:#x}\"", readback.set));
            self.entry("got", format_args!("\"{:#x}\"", readback.got));
        }
    }

    fn words(&mut self, words: &Words, width: usize) {
        let slots = words
            .slots(width)
            .map(|(slot, words)| (slot, spell_words(&words[..width])));
        match words {
            Words::All(_) => self.column("words", slots.map(|(_, words)| format!("\"{words}\""))),
            Words::Sparse(_) => self.column(
                "slots",
                slots.map(|(slot, words)| format!("\"{slot}: {words}\"")),
            ),
        }
    }

    fn failure(&mut self, failure: &Failure) {
        self.optional("failed_call", failure.call().map(quoted));
        match failure {
            Failure::Error { code, .. } => self.entry("code", code),
            Failure::Crash { .. } => self.entry("crashed", true),
            Failure::Hang { seconds, .. } => self.entry("hung_seconds", seconds),
            Failure::Leak { iterations, bytes } => {
                self.entry("leaked_bytes", bytes);
                self.entry("iterations", iterations);
            }
            Failure::Unsupported { reason } => self.entry("unsupported", quoted(reason)),
        }
    }
}
