mod bits;
mod causes;
mod claims;
mod lessons;

use super::{Bench, Explanation, Subject, Trial, for_terminal};
use crate::{
    case::{Case, CaseFile, Environment},
    device::{judge::Oracle, run::Runner},
    testing,
};

/// The simulator in this process, so not for crashes and hangs.
pub struct Simulated {
    faults: &'static str,
    runner: Option<Runner>,
    pub environment: Environment,
    oracle: Oracle,
}

impl Simulated {
    pub fn new(faults: &'static str) -> Self {
        let runner = testing::simulator(faults);
        let environment = runner.device.info.environment.clone();
        let oracle = Oracle::new(None, &environment, runner.device.info.limits);
        Self {
            faults,
            runner: Some(runner),
            environment,
            oracle,
        }
    }

    pub fn subject(&mut self, case: &Case) -> Subject {
        Subject::from_runs(&case.clone().into(), self).unwrap()
    }
}

impl Bench for Simulated {
    fn environment(&self) -> Environment {
        self.environment.clone()
    }

    fn oracle(&self) -> Oracle {
        self.oracle
    }

    fn run(&mut self, case: &Case) -> Result<Trial, String> {
        let runner = self
            .runner
            .get_or_insert_with(|| testing::simulator(self.faults));
        let (observation, faulted) = (runner.run(case), runner.is_ruined());
        if faulted {
            self.refresh();
        }
        Ok(Trial {
            verdict: self.oracle.judge(case, &observation).verdict,
            observation,
            faulted,
        })
    }

    fn refresh(&mut self) {
        self.runner = None;
    }

    fn spend_fault(&mut self) -> bool {
        true
    }
}

/// A file of `corpus/cases`.
pub fn named(name: &str) -> CaseFile {
    CaseFile::read(format!("{}/corpus/cases/{name}.toml", env!("CARGO_MANIFEST_DIR")).as_ref())
        .unwrap()
}

/// The explanation as a terminal shows it, on one line.
fn said(subject: &Subject, explanation: &Explanation) -> String {
    let text = for_terminal(&explanation.blocks(subject));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
}
