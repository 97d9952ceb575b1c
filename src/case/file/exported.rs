//! Reads and writes the `[export]` table.

use super::{
    value::{Parsed, Value},
    write::{Out, quoted},
};
use crate::{
    case::{Case, ExportFacts, ProgramRun, Recipe},
    text::list,
};

/// All but the control, which is a whole case and is read as one.
pub fn read(value: Value) -> Parsed<ExportFacts> {
    let table = value.table(&[
        "note",
        "system",
        "kernel",
        "failures",
        "trials",
        "plain_kernel",
        "fewer_setters",
        "intermittent",
        "dropped",
        "program",
        "control",
    ])?;
    Ok(ExportFacts {
        note: table.or_default("note", Value::string)?,
        control: None,
        system: table.or_default("system", Value::string)?,
        kernel: table.or_default("kernel", Value::string)?,
        failures: table.or_default("failures", Value::count)?,
        trials: table.or_default("trials", Value::count)?,
        recipe: Recipe {
            plain_kernel: table.or_default("plain_kernel", Value::flag)?,
            fewer_setters: table.or_default("fewer_setters", Value::flag)?,
            intermittent: table.or_default("intermittent", Value::flag)?,
            dropped: table.or_default("dropped", |it| it.list(Value::index))?,
        },
        programs: table.or_default("program", |it| it.list(program))?,
    })
}

fn program(value: Value) -> Parsed<ProgramRun> {
    let table = value.table(&["file", "digest", "status", "output"])?;
    Ok(ProgramRun {
        file: table.require("file")?.string()?,
        digest: table.require("digest")?.string()?,
        status: table.optional("status", Value::count)?,
        output: table.or_default("output", |it| it.list(Value::string))?,
    })
}

impl Out {
    /// `write_case` writes the control's tables below a prefix.
    pub fn exported(&mut self, facts: &ExportFacts, write_case: fn(&mut Self, &Case, &str)) {
        self.header("export", false);
        for (key, text) in [
            ("note", &facts.note),
            ("system", &facts.system),
            ("kernel", &facts.kernel),
        ] {
            self.changed(key, quoted(text), quoted(""));
        }
        self.changed("failures", facts.failures, 0);
        self.changed("trials", facts.trials, 0);
        self.changed("plain_kernel", facts.recipe.plain_kernel, false);
        self.changed("fewer_setters", facts.recipe.fewer_setters, false);
        self.changed("intermittent", facts.recipe.intermittent, false);
        self.changed("dropped", list(&facts.recipe.dropped), "[]".into());
        for run in &facts.programs {
            self.header("export.program", true);
            self.entry("file", quoted(&run.file));
            self.entry("digest", quoted(&run.digest));
            self.optional("status", run.status);
            self.column("output", run.output.iter().map(|line| quoted(line)));
        }
        if let Some(control) = &facts.control {
            self.header("export.control", false);
            self.entry("change", quoted(&control.change));
            write_case(self, &control.case, "export.control.");
        }
    }
}
