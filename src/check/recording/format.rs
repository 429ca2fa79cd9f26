//! A take as a value: the same in formats 1 and 2 of recordings. Users commit these, so fields are only ever added.

use super::Take;
use crate::check::evidence::Evidence;
use crate::check::run::{Results, Stage, StepResults};
use crate::check::spread::Spread;
use crate::check::trial::{Step, Trial};
use crate::side::{Build, Call, Wire, body};
use crate::spec::{Case, StateSource};
use crate::value::{Answer, Args, DType, Fault, Map, State, Tensor, Value};

/// Everything but the trial's state, which may go in another file.
pub(super) fn pack(take: &Take) -> Value {
    let Evidence { trial, rounded, exact, random, spread: _ } = &take.evidence;
    let state = trial.build.state.as_ref();
    // No subject is judged by the spread of a weight that stays as it was, and it may be large.
    let spread = |spread: &Spread| {
        let steps = spread.iter().zip(&rounded.steps).map(|(spread, results)| {
            let is_kept = |name: &str| {
                results.state.as_ref().and_then(|now| now.get(name)) == state.and_then(|s| s.get(name))
            };
            let needed = spread.iter().filter(|(what, _)| !what.strip_prefix("state.").is_some_and(is_kept));
            Value::Map(needed.map(|(what, tensor)| (what.clone(), tensor.pack())).collect())
        });
        Value::List(steps.collect())
    };
    body([
        ("constructor_args", trial.build.args.pack()),
        ("reference_args", trial.reference_args.pack()),
        ("seed", trial.build.seed.pack()),
        ("steps", Value::List(trial.steps.iter().map(pack_step).collect())),
        ("reference", pack_results(rounded, state, &Tensor::clone)),
        ("exact", exact.as_ref().map(|exact| pack_results(exact, state, &widened)).into()),
        ("rejection", rounded.fault.as_ref().map(|(_, fault)| fault.message.clone()).into()),
        ("random", random.pack()),
        ("spread", spread(&take.rounding)),
        ("kink_spread", spread(&take.kink)),
    ])
}

/// With no `state` for a module that has some, the results hold none either.
pub(super) fn unpack(packed: &Value, case: &Case, dtype: DType, state: Option<State>) -> Answer<Take> {
    let results = |name, convert| {
        let steps: Option<Vec<Value>> = Wire::field(packed, name)?;
        steps.map(|steps| unpack_results(&steps, state.as_ref(), convert)).transpose()
    };
    let (mut rounded, exact) = (
        results("reference", Tensor::clone as fn(&Tensor) -> Tensor)?.unwrap_or_default(),
        results("exact", widened)?,
    );
    let rejection: Option<String> = Wire::field(packed, "rejection")?;
    rounded.fault = rejection.map(|message| (Stage::Forward, Fault::rejected(message)));
    let steps = Vec::field(packed, "steps")?
        .iter()
        .map(|step| unpack_step(step, case))
        .collect::<Answer<Vec<_>>>()?;
    if steps.len() != case.steps.len() || (rounded.fault.is_none() && rounded.steps.len() != steps.len()) {
        return Err(Fault::broke("it lacks some of the case's steps"));
    }

    let mut build = Build::new(case.kind, &case.target.value, dtype);
    (build.args, build.seed) = (Wire::field(packed, "constructor_args")?, Wire::field(packed, "seed")?);
    (build.script, build.state) = (case.script.as_ref().map(|script| script.value.clone()), state);
    let trial = Trial {
        build,
        reference_args: Wire::field(packed, "reference_args")?,
        shares_state: case.state.value != StateSource::Initial,
        watches_parameters: true,
        layout: case.layout,
        steps,
    };
    let evidence = Evidence { trial, rounded, exact, random: Wire::field(packed, "random")?, spread: None };
    Ok(Take { evidence, rounding: Wire::field(packed, "spread")?, kink: Wire::field(packed, "kink_spread")? })
}

fn widened(tensor: &Tensor) -> Tensor {
    tensor.cast(tensor.dtype().widened())
}

fn pack_step(step: &Step) -> Value {
    body([
        ("args", step.call.args.values.pack()),
        ("positional", step.call.args.positional.pack()),
        ("labels", step.labels.pack()),
        ("mode", step.call.mode.pack()),
        ("seed", step.call.seed.pack()),
        ("grad_output", step.upstream.pack()),
    ])
}

fn unpack_step(step: &Value, case: &Case) -> Answer<Step> {
    let call = Call {
        path: case.call.clone(),
        args: Args { values: Wire::field(step, "args")?, positional: Wire::field(step, "positional")? },
        mode: Wire::field(step, "mode")?,
        grad: !case.no_grad,
        seed: Wire::field(step, "seed")?,
        ..Call::default()
    };
    Ok(Step { call, labels: Wire::field(step, "labels")?, upstream: Wire::field(step, "grad_output")? })
}

/// State that is still what the reference was `given`, once `convert`ed, is stored as none.
fn pack_results(results: &Results, given: Option<&State>, convert: &dyn Fn(&Tensor) -> Tensor) -> Value {
    let changes = |state: &State| -> Map<Option<Tensor>> {
        let is_kept = |name: &str, now: &Tensor| {
            given.and_then(|given| given.get(name)).is_some_and(|old| convert(old) == *now)
        };
        state.iter().map(|(name, now)| (name.clone(), (!is_kept(name, now)).then(|| now.clone()))).collect()
    };
    let step = |step: &StepResults| {
        body([
            ("output", step.output.clone()),
            ("changed", step.changed.pack()),
            ("tap", step.taps.pack()),
            ("grad", step.grads.pack()),
            ("state", step.state.as_ref().map(changes).pack()),
        ])
    };
    Value::List(results.steps.iter().map(step).collect())
}

fn unpack_results(steps: &[Value], given: Option<&State>, convert: fn(&Tensor) -> Tensor) -> Answer<Results> {
    let restore = |changes: Map<Option<Tensor>>| {
        let restored = |(name, now): (String, Option<Tensor>)| {
            let tensor = now.or_else(|| Some(convert(given?.get(&name)?)))?;
            Some((name, tensor))
        };
        changes.into_iter().map(restored).collect()
    };
    let step = |step: &Value| {
        Ok(StepResults {
            output: Wire::field(step, "output")?,
            changed: Wire::field(step, "changed")?,
            taps: Wire::field(step, "tap").unwrap_or_default(),
            grads: Wire::field(step, "grad")?,
            state: Option::field(step, "state")?.and_then(restore),
        })
    };
    Ok(Results { steps: steps.iter().map(step).collect::<Answer<_>>()?, ..Results::default() })
}
