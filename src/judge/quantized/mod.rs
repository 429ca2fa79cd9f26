//! A subject that stores its weights coarsely is judged by a reference that runs on the same values.
//!
//! A converter's mistake would then reach both sides, so each tensor is first held against the original.

mod fairness;
mod ggml;
mod loss;

pub(crate) use loss::Loss;

use super::fault_verdict;
use super::verdict::{Mismatch, Role, Standard, Status, Verdict};
use crate::evidence::{Evidence, Source};
use crate::execute::Session;
use crate::plan::{Part, Plan, first_names};
use crate::spec::Quantized;
use crate::value::{Answer, Fault, State, did_you_mean, files};

/// The evidence for the weights that the subject holds, and what their rounding costs. Or else the verdict on them.
pub(super) fn on_held_weights(
    quantized: &Quantized,
    plan: &Plan,
    original: &Evidence,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
) -> Answer<Result<(Evidence, Option<Loss>), Verdict>> {
    let trial = &original.trial;
    let shown = match quantized {
        Quantized::File(path) => files::read_checkpoint(path, true)?,
        Quantized::Shown => match subject.held_state(plan, trial)? {
            Ok(shown) => shown.unwrap_or_default(),
            Err((stage, fault)) => return Ok(Err(fault_verdict(Role::Subject, stage, &fault))),
        },
    };
    if shown.is_empty() {
        return Err(Fault::broke(
            "`quantized` needs the weights that the subject really holds: let it show its state, or name its \
             GGUF file there",
        ));
    }
    let given = trial.build.state.clone().unwrap_or_default();
    let held = match &trial.model {
        Some(run) => ggml::under_own_names(shown, &given, &run.checkpoint.config)?,
        None => shown,
    };
    if let Some(name) = held.keys().find(|name| !given.contains_key(*name)) {
        let hint = did_you_mean(name, given.keys().map(String::as_str));
        return Err(Fault::broke(format_args!(
            "the subject holds `{name}`, which the reference lacks{hint}"
        )));
    }
    if let Some(verdict) = verdict_on_unfair(&held, &given) {
        return Ok(Err(verdict));
    }
    let evidence = source.with_state(plan, original, replaced(&given, &held))?;
    let loss = Loss::between(original, &evidence);
    Ok(Ok((evidence, loss)))
}

fn verdict_on_unfair(held: &State, given: &State) -> Option<Verdict> {
    let flaws = held.iter().filter_map(|(name, tensor)| Some((name, fairness::flaw(tensor, &given[name])?)));
    let flaws: Vec<(&String, String)> = flaws.collect();
    let cause = fairness::cause(flaws.first()?.0, held, given);
    let mismatches = flaws.into_iter().map(|(name, flaw)| {
        let sentence = format!("what the subject holds is no rounding of the original: {flaw}");
        Mismatch::stated(Part::State.at(name), Role::Subject, Standard::Rule, sentence)
    });
    let mut verdict =
        Verdict { status: Status::Mismatch, mismatches: mismatches.collect(), cause, ..Verdict::pass() };
    verdict.compared.state = true;
    Some(verdict)
}

/// A tied tensor gets the held values under all its names, unless the subject holds others under one of them.
fn replaced(given: &State, held: &State) -> State {
    let firsts = first_names(given);
    let mut by_first = State::new();
    for (name, tensor) in held {
        by_first.entry(firsts[name.as_str()].to_owned()).or_insert_with(|| tensor.cast(given[name].dtype()));
    }
    let each = given.iter().map(|(name, old)| {
        let (own, shared) =
            (held.get(name).map(|it| it.cast(old.dtype())), by_first.get(firsts[name.as_str()]));
        let new = own.filter(|own| Some(own) != shared).or(shared.cloned()).unwrap_or_else(|| old.clone());
        (name.clone(), new.with_requires_grad(old.requires_grad()))
    });
    each.collect()
}
