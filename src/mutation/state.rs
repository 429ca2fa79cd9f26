//! Mistakes in what a module keeps, and in its mode.

use indexmap::IndexSet;

use super::example::{Example, remap};
use super::mutant::{Change, Mutant};
use crate::catalog::{Entry, Statistic, changes_parameters, packs_gates};
use crate::value::{Kind, Map, Mode, Tensor};

pub(super) fn mutants(entry: &'static Entry, examples: &[Example]) -> Vec<Mutant> {
    let kept = Mutant::new("state not updated", "arguments not changed in place")
        .named_by(&["inplace", "not updated"]);
    let mut mutants = vec![kept.output(|called, _| called.changed.clear()).shown_by(|_| true)];
    if entry.kind != Kind::Module {
        return mutants;
    }
    let names: IndexSet<&String> =
        examples.iter().flat_map(|example| example.build.state.iter().flat_map(Map::keys)).collect();
    mutants.extend(names.iter().map(|&name| stale(name.clone())));
    mutants.extend([stuck(Mode::Train, "train"), stuck(Mode::Eval, "eval")]);
    if entry.takes_steps() || names.iter().any(|name| Statistic::at(name) == Some(Statistic::RunningMean)) {
        mutants.push(
            Mutant::new("state not updated", "state not carried between calls")
                .with(Change::Forgets)
                .named_by(&["not updated"]),
        );
    }
    if !names.is_empty() {
        mutants.push(Mutant::new("names and initial values", "state misnamed").state(|state, _| {
            state.pop().into_iter().for_each(|(name, tensor)| drop(state.insert(format!("{name}_"), tensor)));
        }));
    }
    if !names.is_empty() && entry.has_fixed_initial_state() {
        mutants.push(Mutant::new("names and initial values", "initial state wrong").state(|state, build| {
            if let (None, Some((_, first))) = (&build.state, state.first_mut()) {
                *first = remap(first, |at, old| old[at] - 1.0);
            }
        }));
    }
    mutants.extend(gates(entry));
    mutants
}

fn stale(name: String) -> Mutant {
    let wanted = name.clone();
    Mutant::new("state not updated", format!("{name} not updated"))
        .named_by(&["not updated"])
        .state(move |state, build| {
            if let (Some(now), Some(given)) =
                (state.get_mut(&name), build.state.as_ref().and_then(|state| state.get(&name)))
            {
                *now = given.clone();
            }
        })
        .shown_by(move |example| {
            example.call.mode = Some(Mode::Train);
            let changes =
                |tensor: &Tensor| !tensor.requires_grad() || changes_parameters(&example.build.args);
            example.build.state.as_ref().and_then(|state| state.get(&wanted)).is_some_and(changes)
        })
}

fn stuck(mode: Mode, word: &str) -> Mutant {
    Mutant::new("mode ignored", format!("always in {word} mode"))
        .named_by(&[&format!("in {word} mode")])
        .call(move |call| call.mode = Some(mode))
        .shown_by(move |example| {
            example.call.mode = Some(if mode == Mode::Train { Mode::Eval } else { Mode::Train });
            true
        })
}

/// The first two parts of each packed weight change places.
fn gates(entry: &Entry) -> Option<Mutant> {
    let parts = entry.gates()?.len();
    let swap = move |tensors: &mut Map<Tensor>| {
        for (_, tensor) in tensors.iter_mut().filter(|(name, _)| packs_gates(name)) {
            let part = tensor.numel() / parts;
            *tensor = remap(tensor, |at, old| old[if at < 2 * part { (at + part) % (2 * part) } else { at }]);
        }
    };
    let mutant = Mutant::new("gates permuted", "gates permuted").named_by(&["gates"]);
    Some(
        mutant
            .build(move |build| build.state.iter_mut().for_each(swap))
            .gradients(move |gradients, _| swap(&mut gradients.parameters)),
    )
}
