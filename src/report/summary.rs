//! The lines that end a run.

use std::collections::BTreeMap;

use super::{Report, Row, counted, joined, plain_line};
use crate::judge::Status;
use crate::value::Map;

/// The most lines of one kind, so that a side with three modules does not list all that it lacks.
const MOST_LINES: usize = 20;
const MOST_NAMED: usize = 50;

/// What did not fail but should be seen, and then the count of each status.
pub(crate) fn summary(report: &Report) -> String {
    headed(report, &format!("{} against {}", report.subject, report.reference), Status::Pass.name())
}

#[cfg(feature = "cli")]
pub(crate) fn recording_summary(report: &Report, folder: &std::path::Path) -> String {
    headed(report, &format!("{} into {}", report.reference, folder.display()), "recorded")
}

fn headed(report: &Report, heading: &str, passed: &str) -> String {
    let mut lines = Vec::new();
    for status in [Status::Pass, Status::Unsupported, Status::Skipped, Status::ExpectedMismatch] {
        let mut remarks: Map<Vec<&str>> = Map::new();
        for row in report.rows.iter().filter(|row| row.status == status && !row.fails) {
            remarks_on(row).into_iter().for_each(|remark| remarks.entry(remark).or_default().push(&row.name));
        }
        // What a side says of its own modules matters more than the many that it does not have.
        remarks.sort_by_key(|remark, _| remark.contains(" does not offer `"));
        let label = if status == Status::Pass { "note" } else { status.name() };
        let most = if status == Status::Unsupported { MOST_LINES / 4 } else { MOST_LINES };
        for (remark, names) in remarks.iter().take(most) {
            let others =
                if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
            lines.push(format!("{label}: {}{others}: {remark}", names[0]));
        }
        if remarks.len() > most {
            lines.push(format!("{label}: {} more reasons; --report-json has them all", remarks.len() - most));
        }
    }
    lines.extend(report.failing_models().iter().map(|(model, sentence)| format!("{model} {sentence}")));
    if !report.not_compared.is_empty() {
        let rest = report.not_compared.len().saturating_sub(MOST_NAMED);
        let rest =
            if rest > 0 { format!(" and {rest} more; --report-json has them all") } else { String::new() };
        let names = joined(report.not_compared.iter().take(MOST_NAMED));
        lines.push(format!("offered by the subject, but never compared: {names}{rest}"));
    }
    let versions: Vec<String> =
        report.versions().map(|(role, versions)| format!("{role}: {versions}")).collect();
    lines.extend((!versions.is_empty()).then(|| versions.join("; ")));

    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    report.rows.iter().for_each(|row| *counts.entry(row.status).or_default() += 1);
    let name = |status: Status| if status == Status::Pass { passed } else { status.name() };
    let counts: Vec<String> =
        counts.iter().map(|(status, count)| format!("{count} {}", name(*status))).collect();
    let counts = if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
    let missing = Some(report.missing.len()).filter(|&count| count > 0);
    let missing = missing.map(|count| format!("; {count} more missing")).unwrap_or_default();
    lines.push(format!("{heading}, {}{counts}{missing}", counted(report.rows.len(), "case")));
    lines.iter().map(|line| plain_line(line)).collect::<Vec<_>>().join("\n")
}

fn remarks_on(row: &Row) -> Vec<String> {
    let reason = row.reason.as_deref().and_then(|reason| reason.lines().next());
    match (reason, row.mismatches.first()) {
        (Some(reason), Some(mismatch)) => vec![format!("`{}` differs, and {reason}", mismatch.what)],
        (Some(reason), None) => vec![reason.to_owned()],
        (None, _) => row.notes.clone(),
    }
}
