//! Cases in which any subject would agree with the reference, because the reference gave no number.

use crate::evidence::Evidence;
use crate::execute::{Results, StepResults};
use crate::plan::{Key, Plan, StateOrigin};
use crate::value::{Flat, State, Tensor, Value};

/// Says what to change, if the case tests nothing and was not written to test just that.
pub(super) fn nothing_to_compare(plan: &Plan, evidence: &Evidence) -> Option<String> {
    let (steps, given) = (&evidence.rounded.steps, evidence.trial.build.state.as_ref());
    if plan.criteria.writes_output {
        return None;
    }
    let mut each = steps.iter().map(|step| lack(step, given));
    let first = each.next()??;
    if each.any(|lack| lack.is_none()) || is_meant(&first, plan, evidence) {
        return None;
    }
    let has_drawn_state = plan.state == StateOrigin::Drawn && given.is_some_and(|state| !state.is_empty());
    let advice = match has_drawn_state {
        true => {
            "If drawn state is the cause, as with a variance below zero, set `state: reference` or write the \
             state out. Otherwise choose other inputs"
        }
        false => "Choose other inputs",
    };
    let or_expect = "If that result is meant, write it under `expect.output`";
    Some(match first {
        Lack::NoValue => format!(
            "the reference returned {}, so nothing was compared. Return the tensors to compare, or name \
             another method with `call`",
            steps[0].output
        ),
        Lack::Empty => {
            format!("the reference's output is empty, so nothing was compared. {advice}. {or_expect}")
        }
        Lack::NotFinite(key) => format!(
            "the reference's `{key}` holds no finite number, so any subject would match it. {advice}. {or_expect}"
        ),
    })
}

/// Says so if `mask` leaves nothing of the output.
pub(super) fn all_masked(evidence: &Evidence, subject: &Results) -> Option<String> {
    let is_blank = |step: &StepResults| {
        let is_masked = |key: &Key| step.places.get(key).is_some_and(|places| !places.counts.contains(&true));
        let outputs = Key::OUTPUT.tensors(&step.output);
        !outputs.is_empty() && outputs.iter().all(|(key, _)| is_masked(key))
    };
    let label = evidence
        .trial
        .focus
        .mask
        .as_ref()
        .filter(|_| !subject.steps.is_empty() && subject.steps.iter().all(is_blank))?;
    Some(format!(
        "`{label}` is zero all over the output, so nothing was compared. `mask` keeps the places that are not zero"
    ))
}

/// Says so if an optimiser took steps, and rounding undid each of them.
pub(super) fn lost_steps(plan: &Plan, evidence: &Evidence) -> Option<String> {
    plan.target.entry.filter(|entry| entry.takes_steps())?;
    let given = evidence.trial.build.state.as_ref()?.get("param")?;
    let stays = |results: &Results| {
        let is_given = |now: Tensor| now == given.cast(now.dtype());
        results.steps.iter().all(|step| step.output.to().is_ok_and(is_given))
    };
    (stays(&evidence.rounded) && !stays(evidence.exact.as_ref()?)).then(|| {
        format!(
            "each step is lost when the parameter is rounded to {}, so an optimiser that does nothing would match. \
             Raise `lr`, or use a wider type",
            given.dtype()
        )
    })
}

enum Lack {
    NoValue,
    Empty,
    NotFinite(Key),
}

fn lack(step: &StepResults, given: Option<&State>) -> Option<Lack> {
    let outputs = Key::OUTPUT.tensors(&step.output);
    let mut floating =
        outputs.iter().filter(|(_, tensor)| tensor.dtype().is_floating() && tensor.numel() > 0);
    // Finite numbers elsewhere do not make up for it: the indices of a maximum among NaNs say nothing.
    if let Some((key, _)) = floating.clone().find(|(_, tensor)| !any(tensor, |z| !z.is_nan())) {
        return Some(Lack::NotFinite(key.clone()));
    }
    if let Some((key, _)) = floating.clone().next() {
        return (!floating.any(|(_, tensor)| any(tensor, |z| z.is_finite())))
            .then(|| Lack::NotFinite(key.clone()));
    }
    // A method may do its work in place, and return nothing.
    let state = step.state.iter().flatten();
    let changed =
        state.filter(|(name, now)| given.and_then(|given| given.get(*name)).is_some_and(|it| it != *now));
    let mut others =
        outputs.iter().map(|(_, it)| *it).chain(step.changed.values()).chain(changed.map(|it| it.1));
    match others.any(|tensor| any(tensor, |z| z.is_finite())) || holds_plain_value(&step.output) {
        true => None,
        false if outputs.is_empty() && step.output.items() != Some(&[]) => Some(Lack::NoValue),
        false => Some(Lack::Empty),
    }
}

/// Whether the case asks what becomes of an empty or non-finite argument. For what PyTorch defines, it may
/// also ask for such a result in other ways: with values that it writes out, or by a shape.
fn is_meant(lack: &Lack, plan: &Plan, evidence: &Evidence) -> bool {
    let trial = &evidence.trial;
    let arguments = trial.steps.iter().flat_map(|step| step.call.args.tensors()).map(|(_, tensor)| tensor);
    let written = trial.build.state.iter().flatten().filter(|_| plan.state == StateOrigin::Written);
    let mut given = arguments.chain(written.map(|(_, tensor)| tensor));
    let is_edge = |tensor: &Tensor| tensor.numel() == 0 || any(tensor, |z| !z.is_finite());
    match lack {
        Lack::NoValue => false,
        _ if given.any(is_edge) => true,
        Lack::Empty => plan.target.entry.is_some(),
        Lack::NotFinite(_) => plan.target.entry.is_some() && !plan.written_arguments().is_empty(),
    }
}

fn any(tensor: &Tensor, holds: impl Fn(num_complex::Complex64) -> bool) -> bool {
    let flat = Flat::of(tensor);
    (0..flat.len()).any(|i| holds(flat.at(i)))
}

fn holds_plain_value(value: &Value) -> bool {
    match value {
        Value::None | Value::Tensor(_) => false,
        Value::Float(number) => number.is_finite(),
        Value::List(items) | Value::Tuple(items) => items.iter().any(holds_plain_value),
        Value::Map(items) => items.values().any(holds_plain_value),
        Value::Bool(_) | Value::Int(_) | Value::Str(_) => true,
    }
}
