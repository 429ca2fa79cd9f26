//! Makes a failing case smaller for as long as it fails in the same way.

use super::Failure;
use super::draft::Draft;
use super::numbers::{Number, ways};
use crate::spec::{Recipe, StateSource};
use crate::value::Value;

/// The most cases that are run to shrink one.
const MOST_RUNS: usize = 500;

pub(super) fn shrink(draft: Draft, failure: &Failure<'_>) -> Draft {
    let mut search = Search { best: draft, failure, tried: Vec::new() };
    while search.simplify() | search.lower_numbers() {}
    search.best
}

struct Search<'a> {
    best: Draft,
    failure: &'a Failure<'a>,
    /// The text of each case that was run.
    tried: Vec<String>,
}

impl Search<'_> {
    /// Takes the first candidate that is valid and still fails.
    fn take(&mut self, mut candidates: impl Iterator<Item = Draft>) -> bool {
        let found = candidates.find(|draft| {
            if self.tried.len() >= MOST_RUNS || draft.weight().is_none() {
                return false;
            }
            let text = super::yaml::case(&draft.case());
            let is_new = !self.tried.contains(&text);
            self.tried.extend(is_new.then_some(text));
            is_new && self.failure.recurs(draft)
        });
        found.map(|draft| self.best = draft).is_some()
    }

    fn simplify(&mut self) -> bool {
        let mut changed = false;
        while self.take(simpler(&self.best).into_iter()) {
            changed = true;
        }
        changed
    }

    fn lower_numbers(&mut self) -> bool {
        let mut changed = false;
        for at in 0..self.best.numbers().len() {
            loop {
                let (best, numbers) = (self.best.clone(), self.best.numbers());
                let ways = lower(&best, &numbers[at]).into_iter().flat_map(|new| ways(&numbers, at, new));
                // Only an option that is 0 by default may become 0.
                let ways = ways.filter(|way| way.len() == 1 || way.iter().all(|(_, new)| *new > 0));
                if !self.take(ways.map(|way| best.with(&way))) {
                    break;
                }
                changed = true;
            }
        }
        changed
    }
}

/// Smaller values for a number, the boldest first.
fn lower(draft: &Draft, number: &Number) -> Vec<i64> {
    let default = draft.argument(&number.argument).and_then(|argument| argument.default());
    let least = i64::from(number.axis.is_some() || default != Some(&Value::Int(0)));
    let old = number.value;
    let mut values = vec![least, 1, 2, 3, old / 2, old.saturating_sub(2), old.saturating_sub(1)];
    values.retain(|new| (least..old).contains(new));
    values.sort_unstable();
    values.dedup();
    values
}

/// The drafts that say one thing less.
fn simpler(draft: &Draft) -> Vec<Draft> {
    let case = &draft.settings;
    let mut drafts = Vec::new();
    if case.grad_output.is_some() {
        drafts.push(draft.changed(|draft| draft.settings.grad_output = None));
    }
    if !matches!(case.state.value, StateSource::Random | StateSource::Reference) {
        drafts.push(draft.changed(|draft| draft.settings.state.value = StateSource::Random));
    }
    drafts.extend(draft.traits().iter().map(|lost| draft.without(lost)));
    if case.steps.len() > 1 {
        drafts.push(draft.changed(|draft| _ = draft.settings.steps.remove(0)));
        drafts.push(draft.changed(|draft| _ = draft.settings.steps.pop()));
    }
    for (index, argument) in draft.arguments.iter().enumerate() {
        if matches!(argument.recipe, Recipe::Module(_)) {
            drafts.push(draft.changed(|draft| draft.unset(&argument.name)));
        }
        // One number often stands for all axes.
        if let Recipe::List(items) | Recipe::Tuple(items) = &argument.recipe {
            let numbers = items.iter().filter(|item| matches!(item, Recipe::Plain(Value::Int(_))));
            drafts.extend(
                numbers.map(|item| draft.changed(|draft| draft.arguments[index].recipe = item.clone())),
            );
        }
    }
    drafts
}
