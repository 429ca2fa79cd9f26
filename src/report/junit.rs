//! `--report-junit`: one test suite for each spec.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Row};
use crate::check::Status;
use crate::value::Map;

pub(super) fn junit(report: &Report) -> quick_junit::Report {
    let mut suites: Map<TestSuite> = Map::new();
    for row in &report.rows {
        let (spec, name) = row.name.split_once("::").unwrap_or(("", &row.name));
        let mut case = TestCase::new(name, status(row));
        let time = Duration::try_from_secs_f64(row.seconds.subject + row.seconds.reference);
        case.set_classname(spec).set_time(time.unwrap_or_default());
        if !row.fails && (row.status == Status::ExpectedMismatch || !row.notes.is_empty()) {
            case.set_system_out(row.message.as_str());
        }
        suites.entry(spec.to_owned()).or_insert_with(|| TestSuite::new(spec)).add_test_case(case);
    }
    let mut document = quick_junit::Report::new(format!("{} against {}", report.subject, report.reference));
    document.add_test_suites(suites.into_values());
    document
}

fn status(row: &Row) -> TestCaseStatus {
    let mut status = match (row.fails, row.compared()) {
        (false, true) => return TestCaseStatus::success(),
        (false, false) => TestCaseStatus::skipped(),
        (true, true) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (true, false) => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let differing: Vec<&str> = row.mismatches.iter().map(|mismatch| mismatch.what.as_str()).collect();
    let headline = row.reason.as_deref().and_then(|reason| reason.lines().next());
    status.set_message(headline.map_or_else(|| differing.join(", "), str::to_owned));
    status.set_type(row.status.name()).set_description(row.message.as_str());
    status
}
