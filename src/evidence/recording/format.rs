//! What is recorded, as a value. Users commit these files, so every earlier format must stay readable.

use super::Recorded;
use crate::compare::{Limits, Scale, fixed_tolerance};
use crate::evidence::noise::without_plain_arithmetic;
use crate::evidence::{Evidence, NoiseSample};
use crate::execute::{Results, Stage, StepResults};
use crate::experiments::Fingerprints;
use crate::plan::{Keyed, ModelRun, Part, Plan, Step, shapes_of};
use crate::side::{Wire, body};
use crate::value::{Answer, Args, DType, Fault, Map, State, Tensor, Value};

/// Everything but the trial's state, which may go in another file.
pub(super) fn pack(recorded: &Recorded) -> Value {
    let Evidence { trial, rounded, exact, random, has_all_taps, differs_from_itself, .. } =
        &recorded.evidence;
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
    // Only the tensors that the disturbance changed are stored.
    let disturbed = recorded.disturbed.as_ref().map(|disturbed| {
        let mut changed = disturbed.evidence.trial.build.state.clone().unwrap_or_default();
        changed.retain(|name, now| trial.build.state.as_ref().is_none_or(|old| !old[name].is_same(now)));
        body([("state", changed.pack()), ("evidence", pack(disturbed))])
    });
    body([
        // A whole model's one argument is its folder, which is made anew.
        (
            "constructor_args",
            if trial.model.is_some() { Args::default().pack() } else { trial.build.args.pack() },
        ),
        ("model", trial.model.as_ref().map(ModelRun::pack).into()),
        ("notes", trial.notes.pack()),
        ("lacks_taps", (!has_all_taps).into()),
        ("differs_from_itself", differs_from_itself.pack()),
        ("fingerprints", recorded.fingerprints.as_ref().map(Fingerprints::pack).into()),
        ("reference_args", trial.reference_args.pack()),
        ("seed", trial.build.seed.pack()),
        ("steps", Value::List(trial.steps.iter().map(pack_step).collect())),
        ("reference", results(rounded)),
        ("exact", exact.as_ref().map(results).into()),
        ("rejection", rounded.fault.as_ref().map(|(_, fault)| fault.message.clone()).into()),
        ("random", random.pack()),
        ("spread", noise(&recorded.rounding)),
        ("jumps", noise(&recorded.jumps)),
        ("coarse", Value::Map(recorded.coarse.iter().map(|(name, it)| (name.clone(), noise(it))).collect())),
        ("disturbed", disturbed.into()),
    ])
}

/// With no `state` for a module that has some, the results hold none either.
pub(super) fn unpack(packed: &Value, plan: &Plan, state: Option<State>) -> Answer<Recorded> {
    let steps = Vec::field(packed, "steps")?;
    let mut steps = steps.iter().map(|step| unpack_step(step, plan)).collect::<Answer<Vec<_>>>()?;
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
    let keyed = |stored: Vec<Map<Tensor>>| -> NoiseSample {
        let each = stored.into_iter().zip(steps.iter().zip(&rounded.steps));
        each.map(|(noise, (step, results))| keyed_like(results, step, noise)).collect()
    };
    let noise = |name| Vec::field(packed, name).map(keyed);
    let rounding = noise("spread")?;
    let coarse = Option::<Map<_>>::field(packed, "coarse")?.unwrap_or_default();
    let coarse = coarse.into_iter().map(|(name, stored)| (name, keyed(stored))).collect();
    let is_first_format = matches!(packed, Value::Map(fields) if !fields.contains_key("jumps"));
    let jumps = if is_first_format { NoiseSample::new() } else { noise("jumps")? };
    let disturbed = Value::field(packed, "disturbed").unwrap_or_default();
    let disturbed = match state.clone().filter(|_| disturbed != Value::None) {
        Some(mut state) => {
            state.extend(State::field(&disturbed, "state")?);
            let mut recorded = unpack(&Value::field(&disturbed, "evidence")?, plan, Some(state))?;
            recorded.evidence.is_disturbed = true;
            Some(Box::new(recorded))
        }
        None => None,
    };

    let mut build = plan.target.build(plan.dtype);
    (build.args, build.seed) = (Wire::field(packed, "constructor_args")?, Wire::field(packed, "seed")?);
    build.state = state;
    for i in 1..steps.len() {
        steps[i - 1].call.keeps_output = steps[i].takes_result();
    }
    let mut trial = match plan.model() {
        Some(model) => plan.model_trial(model, &Wire::field(packed, "model")?, steps)?,
        None => plan.trial(build, Wire::field(packed, "reference_args")?, steps),
    };
    trial.notes = Option::field(packed, "notes")?.unwrap_or_default();
    for (step, results) in trial.steps.iter_mut().zip(&rounded.steps).filter(|_| trial.focus.select.is_some())
    {
        step.selected_shapes = Some(shapes_of(&results.output));
    }
    let flag = |name| Option::field(packed, name).map(|flag| flag == Some(true));
    let evidence = Evidence {
        exact,
        random: Wire::field(packed, "random")?,
        has_all_taps: !flag("lacks_taps")?,
        differs_from_itself: flag("differs_from_itself")?,
        ..Evidence::new(trial, rounded)
    };
    let fingerprints =
        Option::field(packed, "fingerprints")?.as_ref().map(Fingerprints::unpack).transpose()?;
    let rounding = if is_first_format { noise_of_first_format(&evidence, &rounding)? } else { rounding };
    Ok(Recorded { evidence, rounding, jumps, coarse, disturbed, fingerprints })
}

/// Format 1 has the noise of the reference's own arithmetic alone. Where there was no exact run it has none,
/// and a fixed tolerance stands for it.
fn noise_of_first_format(evidence: &Evidence, stored: &NoiseSample) -> Answer<NoiseSample> {
    let dtype = evidence.working_dtype();
    let each = evidence.rounded.steps.iter().zip(&evidence.trial.steps).enumerate().map(
        |(index, (results, step))| {
            let scale = Scale::of(step.arguments().values());
            let floating = results.tensors().into_iter().filter(|(_, result)| result.dtype().is_floating());
            let noise = floating.filter_map(|(key, result)| {
                let sizes: Vec<f64> = match stored.get(index) {
                    Some(stored) => stored
                        .get(&key)?
                        .reals()
                        .iter()
                        .map(|it| it * without_plain_arithmetic(dtype))
                        .collect(),
                    None if key.part == Part::State && result.requires_grad() => return None,
                    None => {
                        let fixed = fixed_tolerance(dtype, &result, scale);
                        let limits =
                            result.numbers().into_iter().map(|it| fixed.atol + fixed.rtol * it.norm());
                        limits.map(|limit| limit / Limits::of(dtype).noise).collect()
                    }
                };
                Some(Tensor::from_numbers(DType::F32, result.shape(), sizes).map(|noise| (key, noise)))
            });
            noise.collect()
        },
    );
    each.collect()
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
        ("call", step.call.path.pack()),
        ("mode", step.call.mode.pack()),
        ("seed", step.call.seed.pack()),
        ("grad_output", step.upstream.pack()),
    ])
}

fn unpack_step(step: &Value, plan: &Plan) -> Answer<Step> {
    let args = Args { values: Wire::field(step, "args")?, positional: Wire::field(step, "positional")? };
    let mut call = plan.call(args, Wire::field(step, "mode")?, Wire::field(step, "seed")?);
    call.path = Option::field(step, "call")?.unwrap_or(call.path);
    Ok(Step { upstream: Wire::field(step, "grad_output")?, ..Step::new(call, Wire::field(step, "labels")?) })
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
        ("best_tokens", results.best_tokens.pack()),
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
        frozen: Default::default(),
        places: Keyed::new(),
        best_tokens: Wire::field(packed, "best_tokens")?,
    })
}
