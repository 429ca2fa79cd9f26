//! `--report-junit`: one test suite for each spec.

use std::time::Duration;

use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Row};
use crate::check::Status;
use crate::value::Map;

pub(crate) fn junit(report: &Report) -> Result<String, SerializeError> {
    let mut suites: Map<TestSuite> = Map::new();
    for row in &report.rows {
        let (spec, name) = row.name.split_once("::").unwrap_or(("", &row.name));
        let mut case = TestCase::new(name, status(row));
        let seconds = row.verdict.seconds;
        case.set_classname(spec).set_time(Duration::from_secs_f64(seconds.subject + seconds.reference));
        if !row.fails && (row.verdict.status == Status::ExpectedMismatch || !row.verdict.notes.is_empty()) {
            case.set_system_out(row.message.as_str());
        }
        suites.entry(spec.to_owned()).or_insert_with(|| TestSuite::new(spec)).add_test_case(case);
    }
    let mut document = quick_junit::Report::new(format!("{} against {}", report.subject, report.reference));
    document.add_test_suites(suites.into_values());
    document.to_string()
}

fn status(row: &Row) -> TestCaseStatus {
    let verdict = &row.verdict;
    let mut status = match (row.fails, row.compared()) {
        (false, true) => return TestCaseStatus::success(),
        (false, false) => TestCaseStatus::skipped(),
        (true, true) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (true, false) => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let differing: Vec<&str> = verdict.mismatches.iter().map(|mismatch| mismatch.what.as_str()).collect();
    let headline = verdict.reason.as_deref().and_then(|reason| reason.lines().next());
    status.set_message(headline.map_or_else(|| differing.join(", "), str::to_owned));
    status.set_type(verdict.status.name()).set_description(row.message.as_str());
    status
}
