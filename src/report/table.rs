//! `--report-table`: a Markdown table with one row for each module and function.

use std::collections::BTreeMap;

use super::{Report, Row};
use crate::catalog;
use crate::check::{Status, Verdict};
use crate::value::Kind;

#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Forward,
    Backward,
    State,
}

pub(crate) fn table(report: &Report) -> String {
    let mut rows: BTreeMap<(bool, &str), Vec<&Row>> = BTreeMap::new();
    for entry in catalog::entries().iter().filter(|entry| entry.name != "SampleModule") {
        rows.entry((entry.kind == Kind::Function, entry.name)).or_default();
    }
    for row in &report.rows {
        rows.entry((row.kind == Kind::Function, &row.target)).or_default().push(row);
    }

    let mut text = format!("# Parity of {} with {}\n", escaped(&report.subject), escaped(&report.reference));
    for (functions, heading) in [(false, "Module"), (true, "Function")] {
        text += &format!(
            "\n| {heading} | Forward | Backward | State | Passed | Differ | Other failures | Not run |\n"
        );
        text += "|---|---|---|---|--:|--:|--:|--:|\n";
        for ((_, name), rows) in rows.iter().filter(|((is_function, _), _)| *is_function == functions) {
            let cells = [Aspect::Forward, Aspect::Backward, Aspect::State].map(|aspect| cell(rows, aspect));
            let count = |statuses: &[Status]| {
                rows.iter().filter(|row| statuses.contains(&row.verdict.status)).count()
            };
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
    let verdicts = || rows.iter().map(|row| &row.verdict);
    let differs =
        |verdict: &&Verdict| verdict.mismatches.iter().any(|mismatch| aspect_of(&mismatch.what) == aspect);
    let compared = |verdict: &Verdict| match aspect {
        Aspect::Forward => verdict.compared.forward,
        Aspect::Backward => verdict.compared.backward,
        Aspect::State => verdict.compared.state,
    };
    let broken = |verdict: &Verdict| verdict.status >= Status::Inconclusive;
    if verdicts().filter(differs).any(|verdict| verdict.status != Status::ExpectedMismatch) {
        "**differs**"
    } else if verdicts().any(|verdict| differs(&verdict)) {
        "known difference"
    } else if aspect != Aspect::State && verdicts().any(broken) {
        "**unsettled**"
    } else if verdicts().any(compared) {
        "matches"
    } else if aspect == Aspect::State && verdicts().any(|verdict| verdict.compared.stateless) {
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
