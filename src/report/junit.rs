//! `--report-junit`: one test suite for each spec.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Row, joined, plain, plain_line};
use crate::judge::Status;
use crate::value::Map;

pub(super) fn junit(report: &Report) -> quick_junit::Report {
    let mut suites: Map<TestSuite> = Map::new();
    for row in &report.rows {
        let (spec, name) = row.name.split_once("::").unwrap_or(("", &row.name));
        let mut case = TestCase::new(plain_line(name), status(row));
        let time = Duration::try_from_secs_f64(row.seconds.subject + row.seconds.reference);
        case.set_classname(plain_line(spec)).set_time(time.unwrap_or_default());
        if !row.fails && (row.status == Status::ExpectedMismatch || !row.notes.is_empty()) {
            case.set_system_out(plain(&row.message));
        }
        suites.entry(spec.to_owned()).or_insert_with(|| suite(report, spec)).add_test_case(case);
    }
    if let Some((_, first)) = suites.first_mut().filter(|_| !report.not_compared.is_empty()) {
        first.add_property(("not_compared", plain_line(&joined(&report.not_compared)).as_str()));
    }
    let mut document =
        quick_junit::Report::new(plain_line(&format!("{} against {}", report.subject, report.reference)));
    document.add_test_suites(suites.into_values());
    document
}

/// JUnit has no properties of a whole run, so each suite has the versions.
fn suite(report: &Report, spec: &str) -> TestSuite {
    let mut suite = TestSuite::new(plain_line(spec));
    for (role, versions) in report.versions() {
        suite.add_property((role, plain_line(&versions).as_str()));
    }
    suite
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
    status.set_message(plain_line(&headline.map_or_else(|| differing.join(", "), str::to_owned)));
    status.set_type(row.status.name()).set_description(plain(&row.message));
    status
}
