//! `state_map`: the reference's state under a subject's names and layouts, and back again.

use ndarray::{ArrayD, Axis, Slice};

use super::run::{Results, Stage, run_replacing};
use super::trial::Trial;
use crate::side::Side;
use crate::spec::{Case, StateRule};
use crate::value::{Answer, Fault, Map, State, Tensor, Value, did_you_mean};

/// Runs the subject, and gives its results under the reference's names.
pub(crate) fn run_subject(case: &Case, trial: &Trial, subject: &mut dyn Side) -> Answer<Results> {
    run_subject_with(case, trial, trial.for_subject(), subject, None)
}

/// The same, with the subject's `own` form of the trial and replacements for its taps.
pub(crate) fn run_subject_with(
    case: &Case,
    trial: &Trial,
    mut own: Trial,
    subject: &mut dyn Side,
    replacements: Option<&Map<Value>>,
) -> Answer<Results> {
    if case.state_map.is_empty() {
        return Ok(run_replacing(subject, &own, replacements));
    }
    let bridge = Bridge::new(case, trial.build.state.clone().unwrap_or_default())?;
    if own.build.state.is_some() {
        own.build.state = Some(bridge.for_subject()?);
    }
    let mut results = run_replacing(subject, &own, replacements);
    let unmapped = |name: &&String| {
        !bridge.parts.contains_key(*name) && bridge.state.get(*name).is_some_and(Tensor::requires_grad)
    };
    if let (Some(name), None) = (results.unread_state.iter().find(unmapped), &results.fault) {
        let fault = Fault::broke(format_args!("it never read `{name}`, which `state_map` leaves unmapped"));
        results.fault = Some((Stage::Build, fault));
    }
    for name in &mut results.unread_state {
        *name = bridge.parts.get(name.as_str()).map_or_else(|| name.clone(), |part| part.from.clone());
    }
    for step in &mut results.steps {
        step.grads = step.grads.take().map(|grads| bridge.for_reference(&grads, true)).transpose()?;
        step.state = step.state.take().map(|state| bridge.for_reference(&state, false)).transpose()?;
    }
    Ok(results)
}

struct Bridge {
    state: State,
    parts: Map<Part>,
}

/// One of the subject's tensors: for each element, its row-major position in the reference's.
struct Part {
    from: String,
    positions: ArrayD<usize>,
}

impl Bridge {
    fn new(case: &Case, state: State) -> Answer<Self> {
        let mut parts = Map::new();
        for (name, rule) in &case.state_map {
            let part = Part::new(&rule.value, &state)
                .map_err(|fault| fault.about(format_args!("`state_map.{name}`")))?;
            parts.insert(name.clone(), part);
        }
        for (name, whole) in &state {
            let mut uses = vec![0; whole.numel()];
            let own: Vec<&Part> = parts.values().filter(|part| part.from == *name).collect();
            own.iter().flat_map(|part| &part.positions).for_each(|&position| uses[position] += 1);
            if !own.is_empty() && uses.contains(&0) {
                return Err(Fault::broke(format_args!("`state_map` leaves a chunk of `{name}` unmapped")));
            }
            if own.is_empty() && parts.contains_key(name) {
                return Err(Fault::broke(format_args!(
                    "`state_map` reuses the name `{name}` but leaves that tensor unmapped"
                )));
            }
        }
        Ok(Self { state, parts })
    }

    fn for_subject(&self) -> Answer<State> {
        let mut mapped = self.state.clone();
        mapped.retain(|name, _| self.parts.values().all(|part| part.from != *name));
        for (name, part) in &self.parts {
            let whole = &self.state[&part.from];
            let numbers = whole.numbers();
            let taken = part.positions.iter().map(|&position| numbers[position]);
            let tensor = Tensor::from_numbers(whole.dtype(), part.positions.shape(), taken)?;
            mapped.insert(name.clone(), tensor.with_requires_grad(whole.requires_grad()));
        }
        Ok(mapped)
    }

    /// Puts gradients or state back together.
    fn for_reference(&self, tensors: &Map<Tensor>, gradients: bool) -> Answer<Map<Tensor>> {
        let mut joined = Map::new();
        for (name, tensor) in tensors {
            let Some(part) = self.parts.get(name) else {
                joined.insert(name.clone(), tensor.clone());
                continue;
            };
            if tensor.shape() != part.positions.shape() {
                let shape = part.positions.shape();
                return Err(Fault::broke(format_args!(
                    "the subject gave `{name}` as {tensor}, but `state_map` makes it {shape:?}"
                )));
            }
            let whole = &self.state[&part.from];
            // A gradient goes by the first name of a tied parameter.
            let first = self
                .state
                .iter()
                .find(|(_, other)| other.is_same(whole))
                .map_or(&part.from, |(name, _)| name);
            let key = if gradients { first } else { &part.from };
            let mut numbers =
                joined.get(key).map_or_else(|| vec![0.0.into(); whole.numel()], Tensor::numbers);
            for (&position, number) in part.positions.iter().zip(tensor.numbers()) {
                numbers[position] = if gradients { numbers[position] + number } else { number };
            }
            joined.insert(key.clone(), Tensor::from_numbers(tensor.dtype(), whole.shape(), numbers)?);
        }
        Ok(joined)
    }
}

impl Part {
    fn new(rule: &StateRule, state: &State) -> Answer<Self> {
        let whole = state.get(&rule.from).ok_or_else(|| {
            let hint = did_you_mean(&rule.from, state.keys().map(String::as_str));
            Fault::broke(format_args!("the reference has no state `{}`{hint}", rule.from))
        })?;
        let rank = whole.shape().len() as i64;
        let axis = |dim: i64| match (-rank..rank).contains(&dim) {
            true => Ok(dim.rem_euclid(rank) as usize),
            false => Err(Fault::broke(format_args!("`{}` is {whole}, with no axis {dim}", rule.from))),
        };
        let mut positions = ArrayD::from_shape_vec(whole.shape(), (0..whole.numel()).collect())?;
        if let Some(chunk) = rule.chunk {
            let (axis, size) = (axis(chunk.dim)?, whole.shape()[axis(chunk.dim)?]);
            if size % chunk.count != 0 {
                return Err(Fault::broke(format_args!(
                    "{whole} does not split into {} equal chunks",
                    chunk.count
                )));
            }
            let length = size / chunk.count;
            positions.slice_axis_inplace(
                Axis(axis),
                Slice::from(chunk.index * length..(chunk.index + 1) * length),
            );
        }
        if let Some([a, b]) = rule.transpose {
            positions.swap_axes(axis(a)?, axis(b)?);
        }
        Ok(Self { from: rule.from.clone(), positions })
    }
}
