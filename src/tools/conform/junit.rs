//! A report as JUnit XML: a test for each feature, and one for each cause of failures.

use super::results::{Group, Row, SuiteResults};
use crate::{
    search::junit::{TestResult, suite, test, xml},
    text::{only_if, series},
};
use quick_junit::TestCase;

fn of_feature(row: &Row) -> TestCase {
    let counts = row.counts;
    let outcome = if counts.finding > counts.accepted || counts.lost > 0 {
        TestResult::Failed
    } else if counts.pass == 0 {
        TestResult::Skipped
    } else {
        TestResult::Passed
    };
    let (accepted, unsupported, lost) = (counts.accepted, counts.unsupported, counts.lost);
    let lost = only_if(lost > 0, format!(" ({lost} passed in the baseline)"));
    let message = format!("{counts} ({accepted} accepted), {unsupported} unsupported{lost}");
    test("features", row.feature, outcome, &message)
}

fn of_cause(group: &Group) -> TestCase {
    let (outcome, state) = match group.accepted {
        true => (TestResult::Skipped, "accepted by the baseline: "),
        false => (TestResult::Failed, ""),
    };
    let file = group
        .file
        .as_ref()
        .map(|file| format!("; see {}", file.display()));
    let message = format!("{state}{}{}", group.facts.summary, file.unwrap_or_default());
    test("findings", &group.facts.signature, outcome, &message)
}

impl SuiteResults {
    /// For a run that has no results.
    pub fn junit_of_failure(why: &str) -> Result<String, quick_junit::SerializeError> {
        let run = test("run", "complete", TestResult::CouldNotCheck, why);
        xml(
            "texfuzz conform",
            [suite("texfuzz conform".into(), false, [run])],
        )
    }

    pub fn to_junit(&self) -> Result<String, quick_junit::SerializeError> {
        let run = self
            .shortfall()
            .map(|why| test("run", "complete", TestResult::CouldNotCheck, &why));
        let lost = self.loss().map(|loss| {
            let reasons = series(self.unsupported_because.keys());
            test(
                "run",
                "lost",
                TestResult::Failed,
                &format!("{loss}; unsupported because {reasons}"),
            )
        });
        let features = self.features.iter().map(of_feature);
        let tests = features
            .chain(self.findings.iter().map(of_cause))
            .chain(lost)
            .chain(run);
        let name = format!("texfuzz conform on {}", self.environment);
        xml(
            "texfuzz conform",
            [suite(name, self.environment.simulated, tests)],
        )
    }
}
