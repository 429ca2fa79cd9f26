//! What is recorded, as a value. It is the same in formats 1 and 2. Users commit these files, so fields are
//! only ever added.

use super::Recorded;
use crate::evidence::{Evidence, NoiseSample};
use crate::execute::{Results, Stage, StepResults};
use crate::plan::{Keyed, Plan, Step};
use crate::side::{Wire, body};
use crate::value::{Answer, Args, Fault, Map, State, Tensor, Value};

/// Everything but the trial's state, which may go in another file.
pub(super) fn pack(recorded: &Recorded) -> Value {
    let Evidence { trial, rounded, exact, random, noise: _ } = &recorded.evidence;
    let results = |results: &Results| {
        let steps = results.steps.iter().zip(&trial.steps);
        Value::List(
            steps.map(|(results, step)| pack_results(results, step, trial.build.state.as_ref())).collect(),
        )
    };
    let noise = |noise: &NoiseSample| {
        let steps = noise.iter().zip(&trial.steps).map(|(noise, step)| {
            let names = step.names();
            Value::Map(
                noise.iter().map(|(key, tensor)| (names.unique(key).to_string(), tensor.pack())).collect(),
            )
        });
        Value::List(steps.collect())
    };
    body([
        ("constructor_args", trial.build.args.pack()),
        ("reference_args", trial.reference_args.pack()),
        ("seed", trial.build.seed.pack()),
        ("steps", Value::List(trial.steps.iter().map(pack_step).collect())),
        ("reference", results(rounded)),
        ("exact", exact.as_ref().map(results).into()),
        ("rejection", rounded.fault.as_ref().map(|(_, fault)| fault.message.clone()).into()),
        ("random", random.pack()),
        ("spread", noise(&recorded.rounding)),
        ("kink_spread", noise(&recorded.kink)),
    ])
}

/// With no `state` for a module that has some, the results hold none either.
pub(super) fn unpack(packed: &Value, plan: &Plan, state: Option<State>) -> Answer<Recorded> {
    let steps = Vec::field(packed, "steps")?;
    let steps = steps.iter().map(|step| unpack_step(step, plan)).collect::<Answer<Vec<_>>>()?;
    let results = |name| {
        let Some(packed) = Option::<Vec<Value>>::field(packed, name)? else { return Ok(None) };
        let each =
            packed.iter().zip(&steps).map(|(packed, step)| unpack_results(packed, step, state.as_ref()));
        Ok::<_, Fault>(Some(Results { steps: each.collect::<Answer<_>>()?, ..Results::default() }))
    };
    let (mut rounded, exact) = (results("reference")?.unwrap_or_default(), results("exact")?);
    let rejection: Option<String> = Wire::field(packed, "rejection")?;
    rounded.fault = rejection.map(|message| (Stage::Forward, Fault::rejected(message)));
    if steps.len() != plan.steps || (rounded.fault.is_none() && rounded.steps.len() != steps.len()) {
        return Err(Fault::broke("it lacks some of the case's steps"));
    }
    let noise = |name| {
        let each = Vec::field(packed, name)?.into_iter().zip(steps.iter().zip(&rounded.steps));
        Ok::<_, Fault>(each.map(|(noise, (step, results))| keyed_like(results, step, noise)).collect())
    };
    let (rounding, kink) = (noise("spread")?, noise("kink_spread")?);

    let mut build = plan.target.build(plan.dtype);
    (build.args, build.seed) = (Wire::field(packed, "constructor_args")?, Wire::field(packed, "seed")?);
    build.state = state;
    let trial = plan.trial(build, Wire::field(packed, "reference_args")?, steps);
    let evidence = Evidence { trial, rounded, exact, random: Wire::field(packed, "random")?, noise: None };
    Ok(Recorded { evidence, rounding, kink })
}

/// Tensors that were stored under the names of these results, under their keys.
fn keyed_like(results: &StepResults, step: &Step, stored: Map<Tensor>) -> Keyed<Tensor> {
    let names = step.names();
    let found = |key| Some((stored.get(&names.unique(&key).to_string())?.clone(), key));
    results.tensors().into_keys().filter_map(found).map(|(tensor, key)| (key, tensor)).collect()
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

fn unpack_step(step: &Value, plan: &Plan) -> Answer<Step> {
    let args = Args { values: Wire::field(step, "args")?, positional: Wire::field(step, "positional")? };
    let call = plan.call(args, Wire::field(step, "mode")?, Wire::field(step, "seed")?);
    Ok(Step { call, labels: Wire::field(step, "labels")?, upstream: Wire::field(step, "grad_output")? })
}

/// State that is still what the reference was `given` is stored as none.
fn pack_results(results: &StepResults, step: &Step, given: Option<&State>) -> Value {
    let changes = |state: &State| -> Map<Option<Tensor>> {
        let is_new = |name: &str, now: &Tensor| given.and_then(|given| given.get(name)) != Some(now);
        state.iter().map(|(name, now)| (name.clone(), is_new(name, now).then(|| now.clone()))).collect()
    };
    let names = step.names();
    let by_name = |grads: &Keyed<Tensor>| -> Map<Tensor> {
        grads.iter().map(|(key, gradient)| (names.unique(key).path, gradient.clone())).collect()
    };
    body([
        ("output", results.output.clone()),
        ("changed", results.changed.pack()),
        ("tap", results.taps.pack()),
        ("grad", results.grads.as_ref().map(by_name).pack()),
        ("state", results.state.as_ref().map(changes).pack()),
    ])
}

fn unpack_results(packed: &Value, step: &Step, given: Option<&State>) -> Answer<StepResults> {
    let restore = |changes: Map<Option<Tensor>>| {
        let restored = |(name, now): (String, Option<Tensor>)| {
            let tensor = now.or_else(|| given?.get(&name).cloned())?;
            Some((name, tensor))
        };
        changes.into_iter().map(restored).collect()
    };
    let names = step.names();
    let by_key =
        |grads: Map<Tensor>| grads.into_iter().map(|(name, it)| (names.gradient(&name), it)).collect();
    Ok(StepResults {
        output: Wire::field(packed, "output")?,
        changed: Wire::field(packed, "changed")?,
        taps: Wire::field(packed, "tap").unwrap_or_default(),
        grads: Option::field(packed, "grad")?.map(by_key),
        state: Option::field(packed, "state")?.and_then(restore),
    })
}
