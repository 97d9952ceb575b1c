//! A campaign as JUnit XML: a suite for each device, with a test for the run and for each finding.

use super::{baseline::State, record::Record};
use crate::{
    device::judge::Mended,
    search::junit::{TestResult, suite, test, xml},
    text::{count, only_if},
};
use quick_junit::{SerializeError, TestSuite};
use std::time::Duration;

fn of_device(record: &Record) -> TestSuite {
    let (outcome, lead) = match record.shortfall() {
        Some(why) => (TestResult::CouldNotCheck, why),
        None => {
            let cases = count(record.stats.cases, "case");
            (
                TestResult::Passed,
                format!("{cases} with seed {}", record.seed),
            )
        }
    };
    let remarks = (record.stats.omissions().into_iter()).chain(Mended::describe(&record.gone));
    let message = remarks.fold(lead, |text, more| format!("{text}; {more}"));
    let mut run = test("run", "campaign", outcome, &message);
    run.set_time(Duration::from_secs_f64(record.seconds));
    let new = record.findings.iter().map(|found| {
        let file = found
            .file
            .as_ref()
            .map(|file| format!("; see {}", file.display()));
        let message = format!("{}{}", found.facts.summary, file.unwrap_or_default());
        test(
            "findings",
            &found.facts.signature,
            TestResult::Failed,
            &message,
        )
    });
    let accepted = record.accepted.iter().map(|accepted| {
        let outcome = match accepted.state {
            State::Gone => TestResult::Passed,
            State::Reproduces | State::Changed | State::NotReplayed => TestResult::Skipped,
        };
        test(
            "findings",
            &accepted.signature,
            outcome,
            &accepted.describe(&record.stats),
        )
    });
    let (environment, tests) = (
        &record.environment,
        [run].into_iter().chain(new).chain(accepted),
    );
    let place = only_if(!environment.device.is_empty(), format!(": {environment}"));
    let name = format!("texfuzz fuzz on device {}{place}", record.ordinal);
    suite(name, environment.simulated, tests)
}

pub fn to_junit(records: &[Record]) -> Result<String, SerializeError> {
    xml("texfuzz fuzz", records.iter().map(of_device))
}
