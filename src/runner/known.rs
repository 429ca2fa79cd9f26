//! `--known`: differences that are excused, for as long as they are there.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use crate::judge::{Role, Status, Verdict};
use crate::spec::{Case, KnownDifference, Lined, Patterns, Problem};
use crate::value::did_you_mean;

/// Each hint reads the name of every case, so only the first few unknown names get one.
const MOST_HINTS: usize = 10;

pub(crate) struct Known {
    entries: Vec<KnownDifference>,
    /// A pattern with `::` is for a test's name, and any other for a case's name in any spec.
    test_names: Patterns,
    case_names: Patterns,
    checks: Patterns,
    /// The indices of the entries, by a pattern of their `cases` and then by their `what`.
    listed: HashMap<String, HashMap<Option<String>, Vec<usize>>>,
    /// By test name, for each case that was judged, the entries that excused something in it.
    used: Mutex<HashMap<String, BTreeSet<usize>>>,
}

/// What a run showed of the cases that one pattern names.
#[derive(Default)]
struct Named {
    any_judged: bool,
    any_left_out: bool,
    /// The entries that excused something in one of them.
    used: HashSet<usize>,
}

impl Known {
    pub fn new(entries: Vec<KnownDifference>) -> Self {
        let mut listed: HashMap<String, HashMap<Option<String>, Vec<usize>>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            for pattern in &entry.cases {
                let by_check = listed.entry(pattern.value.clone()).or_default();
                by_check.entry(entry.what.clone()).or_default().push(index);
            }
        }
        let (test_names, case_names): (Vec<_>, Vec<_>) =
            listed.keys().map(String::as_str).partition(|pattern| pattern.contains("::"));
        Self {
            test_names: Patterns::new(test_names),
            case_names: Patterns::new(case_names),
            checks: Patterns::new(entries.iter().filter_map(|entry| entry.what.as_deref())),
            entries,
            listed,
            used: Mutex::default(),
        }
    }

    fn patterns_naming(&self, case: &Case) -> Vec<&str> {
        [self.test_names.fitting(&case.test_name()), self.case_names.fitting(&case.name)].concat()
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
        let patterns = self.patterns_naming(case);
        let mut used = BTreeSet::new();
        let mut is_excused = |checks: Vec<Option<&str>>| {
            let checks: Vec<Option<String>> = checks.into_iter().map(|it| it.map(str::to_owned)).collect();
            let lists = patterns.iter().map(|&pattern| &self.listed[pattern]);
            let found = lists.flat_map(|by_check| checks.iter().filter_map(|check| by_check.get(check)));
            found.map(|indices| used.extend(indices.iter().copied())).count() > 0
        };
        let fault_stands = fault.is_some() && !is_excused(vec![fault]);
        let mut standing = verdict.mismatches.clone();
        standing.retain(|mismatch| {
            let checks = self.checks.fitting(&mismatch.what.to_string()).into_iter().map(Some).chain([None]);
            mismatch.role != Role::Subject || !is_excused(checks.collect())
        });

        let reasons: Vec<String> = used.iter().map(|&index| explained(&self.entries[index])).collect();
        let names = patterns.iter().filter(|pattern| !pattern.contains('*'));
        let by_name = names.flat_map(|&name| self.listed[name].values().flatten().map(move |i| (*i, name)));
        let by_name = by_name.filter(|(index, _)| !used.contains(index)).min().and_then(|(index, name)| {
            let entry = &self.entries[index];
            Some(stale(entry, entry.cases.iter().find(|pattern| pattern.value == name)?))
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
        let mut named: HashMap<&str, Named> = HashMap::new();
        for case in cases {
            let used = used.get(&case.test_name());
            for pattern in self.patterns_naming(case) {
                let named = named.entry(pattern).or_default();
                named.any_judged |= used.is_some();
                named.any_left_out |= !ran(case);
                named.used.extend(used.into_iter().flatten());
            }
        }
        let specs: HashSet<&str> = cases.iter().map(|case| case.source.name.as_str()).collect();
        let mut problems = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            for pattern in &entry.cases {
                let text = pattern.value.as_str();
                if !all && !text.split_once("::").is_some_and(|(spec, _)| specs.contains(spec)) {
                    continue;
                }
                match named.get(text) {
                    // It is for the draws of a sweep, which no spec holds.
                    None if text.contains("_sweep") && text.contains('*') => {}
                    None => {
                        let similar = if problems.len() < MOST_HINTS { cases } else { &[] };
                        problems.push(unknown(entry, pattern, similar));
                    }
                    Some(named) => {
                        let is_idle = named.any_judged && !named.any_left_out && !named.used.contains(&index);
                        problems.extend((text.contains('*') && is_idle).then(|| stale(entry, pattern)));
                    }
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
