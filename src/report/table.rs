//! `--report-table`: a Markdown table with one row for each module and function.

use std::collections::BTreeMap;

use super::{Report, Row, counted, joined};
use crate::catalog;
use crate::judge::Status;
use crate::value::Kind;

#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Forward,
    Backward,
    State,
}

pub(super) fn table(report: &Report) -> String {
    let mut rows: BTreeMap<(bool, &str), Vec<&Row>> = BTreeMap::new();
    for entry in catalog::entries().iter().filter(|entry| entry.name != "SampleModule") {
        rows.entry((entry.kind == Kind::Function, entry.name)).or_default();
    }
    for row in report.rows.iter().filter(|row| !row.target.is_empty()) {
        rows.entry((row.functional, &row.target)).or_default().push(row);
    }

    let mut text = format!("# Parity of {} with {}\n", escaped(&report.subject), escaped(&report.reference));
    for (role, versions) in report.versions() {
        text += &format!("\nThe {role} is {}.\n", escaped(&versions));
    }
    if !report.not_compared.is_empty() {
        let names = escaped(&joined(&report.not_compared));
        text += &format!("\nOffered by the subject, but never compared: {names}.\n");
    }
    let unread = report.rows.iter().filter(|row| row.target.is_empty()).count();
    for (count, noun, lack) in
        [(report.missing.len(), "test", "had no result"), (unread, "spec", "could not be read")]
    {
        if count > 0 {
            text += &format!("\n**Incomplete: {} {lack}.**\n", counted(count, noun));
        }
    }
    for (functions, heading) in [(false, "Module"), (true, "Function")] {
        text += &format!(
            "\n| {heading} | Forward | Backward | State | Passed | Differ | Other failures | Not run |\n"
        );
        text += "|---|---|---|---|--:|--:|--:|--:|\n";
        for ((_, name), rows) in rows.iter().filter(|((is_function, _), _)| *is_function == functions) {
            let cells = [Aspect::Forward, Aspect::Backward, Aspect::State].map(|aspect| cell(rows, aspect));
            let count =
                |statuses: &[Status]| rows.iter().filter(|row| statuses.contains(&row.status)).count();
            let passed = count(&[Status::Pass]);
            let differ = count(&[Status::Mismatch, Status::ExpectedMismatch]);
            let not_run = count(&[Status::Skipped, Status::Unsupported]);
            let other = rows.len() - passed - differ - not_run;
            text += &format!(
                "| {} | {} | {passed} | {differ} | {other} | {not_run} |\n",
                escaped(name),
                cells.join(" | ")
            );
        }
    }
    text
}

fn cell(rows: &[&Row], aspect: Aspect) -> &'static str {
    let rows = || rows.iter().copied();
    let differs = |row: &&Row| row.mismatches.iter().any(|mismatch| aspect_of(&mismatch.what) == aspect);
    let compared = |row: &Row| match aspect {
        Aspect::Forward => row.compared.forward,
        Aspect::Backward => row.compared.backward,
        Aspect::State => row.compared.state,
    };
    let broken = |row: &Row| row.status >= Status::Inconclusive;
    // An excused crash or error has no mismatch; it came in the first pass that was not compared.
    let excused_fault = |row: &Row| {
        let pass = if row.compared.forward { Aspect::Backward } else { Aspect::Forward };
        row.status == Status::ExpectedMismatch && row.mismatches.is_empty() && aspect == pass
    };
    if rows().filter(differs).any(|row| row.status != Status::ExpectedMismatch) {
        "**differs**"
    } else if rows().any(|row| differs(&row) || excused_fault(row)) {
        "known difference"
    } else if aspect != Aspect::State && rows().any(broken) {
        "**unsettled**"
    } else if rows().any(compared) {
        "matches"
    } else if aspect == Aspect::State && rows().any(|row| row.compared.stateless) {
        "none"
    } else {
        "untested"
    }
}

fn aspect_of(what: &str) -> Aspect {
    match what.split('.').next() {
        Some("grad") => Aspect::Backward,
        Some("state") => Aspect::State,
        _ => Aspect::Forward,
    }
}

/// Text that Markdown shows as it is. An underscore between letters is no markup.
fn escaped(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let within_word = |i: usize| {
        i > 0 && [i - 1, i + 1].iter().all(|&j| characters.get(j).is_some_and(|c| c.is_alphanumeric()))
    };
    let escape = |(i, &c): (usize, &char)| match c {
        '_' if within_word(i) => c.to_string(),
        _ if c.is_ascii_punctuation() => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    characters.iter().enumerate().map(escape).collect()
}
