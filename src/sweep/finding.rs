//! From failing cases to findings: each the smallest case of one failure, and what triggers it.

use super::draft::Draft;
use super::shrink::shrink;
use super::trigger::{Trigger, undone};
use super::{Judge, obstacle, renamed, yaml};
use crate::compare::Difference;
use crate::judge::{Mismatch, Role, Standard, Status, Verdict};
use crate::plan::Part;
use crate::spec::{Case, SpecFile};

/// The most draws of one module or function that are shrunk. A wrong formula can fail in many ways.
const MOST_SHRUNK: usize = 6;
/// A name seeds its case's tensors, so a renamed case may need another seed to fail.
const SEEDS: u64 = 20;

pub(crate) struct Finding {
    /// What `yaml` is read as.
    pub case: Case,
    pub yaml: String,
    pub trigger: String,
    /// The positions of the failing cases that it accounts for.
    pub accounts_for: Vec<usize>,
}

/// One way of failing.
pub(super) struct Failure<'a> {
    judge: Judge<'a>,
    verdict: Verdict,
}

impl Failure<'_> {
    pub fn recurs(&self, draft: &Draft) -> bool {
        self.is_like(&(self.judge)(&draft.case()))
    }

    /// Whether the sides were compared, and nothing of this failure was left. To be excused is not to be gone.
    pub fn is_gone(&self, draft: &Draft) -> bool {
        let other = (self.judge)(&draft.case());
        let is_left = match self.verdict.mismatches.first() {
            Some(first) => other.mismatches.iter().any(|it| symptom(it) == symptom(first)),
            None => other.blamed.is_some(),
        };
        super::passes(&other) && !is_left
    }

    fn is_like(&self, other: &Verdict) -> bool {
        // A wrong output makes gradients wrong too, so what counts is the kind of result that differs first.
        let [own, other] =
            [&self.verdict, other].map(|it| (it.status, it.blamed, it.mismatches.first().map(symptom)));
        own == other
    }
}

/// The side, the kind of result, and whether that is a gradient which one side lacks.
fn symptom(mismatch: &Mismatch) -> (Role, String, bool) {
    let is_lacking = matches!(mismatch.difference, Difference::Unlike { aspect: "gradient", .. });
    let key = &mismatch.what;
    let kind = match key.part {
        Part::Argument | Part::Check => key.path.split('.').next().unwrap_or_default().to_owned(),
        part => part.at("").to_string(),
    };
    (mismatch.role, kind, is_lacking)
}

/// Shrinks one failing case of a run, or says why it cannot.
pub(crate) fn smallest(case: &Case, judge: Judge<'_>) -> Result<Finding, &'static str> {
    obstacle(case).map_or(Ok(()), Err)?;
    let draft = Draft::of(case);
    let verdict = judge(&draft.case());
    let between_sides = verdict.mismatches.iter().any(|it| it.standard != Standard::Expectation);
    let is_broken = matches!(verdict.status, Status::Error | Status::Crashed) && verdict.blamed.is_some();
    if !(is_broken || (between_sides && verdict.status == Status::Mismatch)) {
        return Err("it does not fail by a difference between the sides");
    }
    let found = investigate(draft, &Failure { judge, verdict }, &|_| format!("{}_shrunk", case.name));
    found.map(|(finding, _)| finding).ok_or("it did not fail again when it was written out")
}

/// Shrinks the first of one module's failing draws. Another draw is the same finding if it passes without
/// the trigger; if it still fails, it is shrunk in its turn.
pub(crate) fn findings(failing: &[&Case], judge: Judge<'_>) -> Vec<Finding> {
    let mut open: Vec<(usize, Draft)> = failing.iter().map(|case| Draft::of(case)).enumerate().collect();
    open.sort_by_cached_key(|(_, draft)| std::cmp::Reverse((draft.traits().len(), draft.weight())));
    let mut findings: Vec<Finding> = Vec::new();
    for _ in 0..MOST_SHRUNK {
        let Some((index, draft)) = open.pop() else { break };
        let failure = Failure { judge, verdict: judge(&draft.case()) };
        // Each further run could take as long as the timeout.
        let shrinks = super::fails(&failure.verdict) && failure.verdict.status != Status::Timeout;
        let name = |smallest: &Case| renamed(smallest).name;
        let Some((mut finding, trigger)) = shrinks.then(|| investigate(draft, &failure, &name)).flatten()
        else {
            continue;
        };
        finding.accounts_for.push(index);
        open.retain_mut(|(index, other)| {
            if !failure.recurs(other) {
                return true;
            }
            let shared = trigger.traits.iter().filter(|it| other.traits().contains(it));
            let without: Vec<Draft> = shared.filter_map(|lost| undone(other, lost)).collect();
            if without.len() < trigger.traits.len() {
                return true;
            }
            let rest = without.into_iter().find(|draft| failure.recurs(draft));
            finding.accounts_for.extend(rest.is_none().then_some(*index));
            rest.map(|rest| *other = rest).is_some()
        });
        match findings.iter_mut().find(|earlier| earlier.case.name == finding.case.name) {
            Some(earlier) if earlier.trigger == finding.trigger => {
                earlier.accounts_for.extend(finding.accounts_for)
            }
            _ => findings.push(finding),
        }
    }
    findings
}

/// `None` if the text of the smallest case does not fail as the draft did.
fn investigate(
    draft: Draft,
    failure: &Failure<'_>,
    name: &dyn Fn(&Case) -> String,
) -> Option<(Finding, Trigger)> {
    let smallest = shrink(draft, failure);
    let trigger = Trigger::of(&smallest, failure);
    let own = smallest.case();
    let name = name(&own);
    let named = (0..SEEDS).map(|seed| Case { name: name.clone(), seed, ..own.clone() });
    let finding = named.chain([own.clone()]).find_map(|case| {
        let yaml = format!("---\n# Trigger: {}\n{}\n", trigger.text.replace('\n', " "), yaml::case(&case));
        let spec = SpecFile::in_memory(&case.source.path, &case.source.name, yaml.clone().into_bytes());
        let read = spec.read().cases.pop().filter(|read| failure.is_like(&(failure.judge)(read)))?;
        Some(Finding { case: read, yaml, trigger: trigger.text.clone(), accounts_for: Vec::new() })
    })?;
    Some((finding, trigger))
}
