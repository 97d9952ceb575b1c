//! JUnit XML, which CI systems show.

use crate::case::printable;
use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

#[derive(Clone, Copy)]
pub enum TestResult {
    Passed,
    Skipped,
    Failed,
    CouldNotCheck,
}

pub fn test(class: &str, name: &str, outcome: TestResult, message: &str) -> TestCase {
    let mut status = match outcome {
        TestResult::Passed => TestCaseStatus::success(),
        TestResult::Skipped => TestCaseStatus::skipped(),
        TestResult::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        TestResult::CouldNotCheck => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let message = printable(message);
    status.set_message(message.clone());
    let mut test = TestCase::new(name, status);
    test.set_classname(format!("texfuzz.{class}"))
        .set_system_out(message);
    test
}

pub fn suite(
    name: String,
    simulated: bool,
    tests: impl IntoIterator<Item = TestCase>,
) -> TestSuite {
    let mut suite = TestSuite::new(name);
    suite.add_property(("simulated", &*simulated.to_string()));
    suite.add_test_cases(tests);
    suite
}

pub fn xml(
    name: &str,
    suites: impl IntoIterator<Item = TestSuite>,
) -> Result<String, SerializeError> {
    Report::new(name).add_test_suites(suites).to_string()
}
