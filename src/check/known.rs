//! `--known`: differences that are excused, for as long as they are there.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::verdict::{Role, Status, Verdict};
use crate::spec::{Case, KnownDifference, Lined, Problem};
use crate::value::did_you_mean;

#[derive(Default)]
pub(crate) struct Known {
    entries: Vec<KnownDifference>,
    /// By test name, for each case that was judged, the entries that excused something in it.
    used: Mutex<HashMap<String, Vec<usize>>>,
}

impl Known {
    pub fn new(entries: Vec<KnownDifference>) -> Self {
        Self { entries, ..Self::default() }
    }

    /// A case passes as an expected mismatch if all that is wrong with it is excused, and fails if it
    /// lacks a difference that is listed under its very name.
    pub fn apply(&self, case: &Case, mut verdict: Verdict) -> Verdict {
        let fault = match (verdict.status, verdict.reason.is_some(), verdict.blamed) {
            (Status::Pass | Status::Mismatch, false, _) => None,
            (Status::Mismatch | Status::Error, true, Some(Role::Subject)) => Some("error"),
            (Status::Crashed, _, Some(Role::Subject)) => Some("crash"),
            _ => return verdict,
        };
        let listed = self.entries.iter().enumerate();
        let listed: Vec<_> =
            listed.filter(|(_, entry)| entry.cases.iter().any(|p| names(&p.value, case))).collect();
        let mut used = Vec::new();
        let mut is_excused = |excuses: &dyn Fn(Option<&str>) -> bool| {
            let before = used.len();
            used.extend(listed.iter().filter(|(_, entry)| excuses(entry.what.as_deref())).map(|(i, _)| *i));
            used.len() > before
        };
        let fault_stands = fault.is_some() && !is_excused(&|what| what == fault);
        let mut standing = verdict.mismatches.clone();
        standing.retain(|m| {
            m.role != Role::Subject || !is_excused(&|what| what.is_none_or(|p| matches(p, &m.what)))
        });

        let (excusing, idle): (Vec<_>, Vec<_>) = listed.into_iter().partition(|(i, _)| used.contains(i));
        let reasons: Vec<String> = excusing.iter().map(|(_, entry)| explained(entry)).collect();
        let by_name = idle.iter().find_map(|(_, entry)| {
            let name = entry.cases.iter().find(|p| !p.value.contains('*') && names(&p.value, case))?;
            Some(stale(entry, name))
        });
        if fault_stands || !standing.is_empty() {
            verdict.mismatches = standing;
            if verdict.mismatches.is_empty() && verdict.status == Status::Mismatch {
                verdict.status = Status::Error;
            }
            reasons.iter().for_each(|reason| verdict.note(format_args!("also, {reason}")));
        } else if let Some(problem) = by_name {
            (verdict.status, verdict.reason) = (Status::UnexpectedPass, Some(problem.to_string()));
            verdict.mismatches.clear();
        } else if !reasons.is_empty() {
            verdict.notes.extend(verdict.reason.replace(reasons.join("; ")));
            verdict.status = Status::ExpectedMismatch;
        }
        // After a fault that stands, the listed difference may only have had no chance to show.
        if !fault_stands {
            self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(case.test_name(), used);
        }
        verdict
    }

    /// After a run: patterns that excused nothing though none of their cases was left out, and names that
    /// fit no case. Unless `cases` are `all` that there are, a name may be for another spec.
    pub fn stale(&self, cases: &[Case], all: bool, ran: &dyn Fn(&Case) -> bool) -> Vec<Problem> {
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let mut problems = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            for pattern in &entry.cases {
                let spec = pattern.value.split_once("::").map(|(spec, _)| spec);
                if !all && !cases.iter().any(|case| Some(case.source.name.as_str()) == spec) {
                    continue;
                }
                let named: Vec<&Case> = cases.iter().filter(|case| names(&pattern.value, case)).collect();
                let judged: Vec<_> = named.iter().filter_map(|case| used.get(&case.test_name())).collect();
                let is_idle = !judged.is_empty() && !judged.iter().any(|used| used.contains(&index));
                if named.is_empty() && pattern.value.contains("_sweep") && pattern.value.contains('*') {
                    // It is for the draws of a sweep, which no spec holds.
                } else if named.is_empty() {
                    problems.push(unknown(entry, pattern, cases));
                } else if pattern.value.contains('*') && is_idle && named.iter().all(|case| ran(case)) {
                    problems.push(stale(entry, pattern));
                }
            }
        }
        problems
    }
}

fn explained(entry: &KnownDifference) -> String {
    let what = entry.what.as_ref().map(|what| format!("`{what}`"));
    let details: Vec<String> = what.into_iter().chain(entry.class.map(str::to_owned)).collect();
    let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    format!("it is a known difference{details}: {}", entry.reason)
}

fn stale(entry: &KnownDifference, pattern: &Lined<String>) -> Problem {
    let what = entry.what.as_ref().map(|what| format!(" in `{what}`")).unwrap_or_default();
    let message = format!("`{}` no longer has this known difference{what}; remove it", pattern.value);
    Problem::at(&entry.source, pattern.line, message)
}

fn unknown(entry: &KnownDifference, pattern: &Lined<String>, cases: &[Case]) -> Problem {
    let spelt = |case: &Case| if pattern.value.contains("::") { case.test_name() } else { case.name.clone() };
    let known: Vec<String> = cases.iter().map(spelt).collect();
    let hint = did_you_mean(&pattern.value, known.iter().map(String::as_str));
    Problem::at(&entry.source, pattern.line, format_args!("`{}` names no case{hint}", pattern.value))
}

/// A pattern with `::` is for a test's name, and any other for a case's name in any spec.
fn names(pattern: &str, case: &Case) -> bool {
    if pattern.contains("::") { matches(pattern, &case.test_name()) } else { matches(pattern, &case.name) }
}

/// Whether `text` is `pattern` with any text in place of each `*`.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between.is_some_and(|text| {
        middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_is_special() {
        for (pattern, text) in [
            ("*", ""),
            ("a*", "a"),
            ("grad.*", "grad.0.bias"),
            ("*_f32_*2", "C_f32_s_22"),
            ("a**b*c", "abbc"),
        ] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in
            [("ELU", "GELU"), ("a*a", "a"), ("a.?", "a.b"), ("*b*a*", "ab"), ("Conv*", "conv")]
        {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
