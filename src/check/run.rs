//! Runs a trial on one side.

use std::time::Instant;

use super::taps::{Listener, tap_tensors};
use super::trial::{Step, Trial};
use crate::side::{Called, Gradients, InstanceId, Side};
use crate::value::{Answer, Fault, FaultKind, Map, State, Tensor, Value, did_you_mean};

/// What one side made of a trial, up to its first fault.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Results {
    pub steps: Vec<StepResults>,
    pub fault: Option<(Stage, Fault)>,
    /// Spent in forward and backward passes.
    pub seconds: f64,
    pub unread_args: Vec<String>,
    pub unread_state: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StepResults {
    pub output: Value,
    /// The arguments that the call changed, by label.
    pub changed: Map<Tensor>,
    /// By an argument's label or a parameter's name; `None` if there was no backward pass.
    pub grads: Option<Map<Tensor>>,
    /// After the call; `None` if the side does not show it.
    pub state: Option<State>,
    /// In the order of their arrival.
    pub taps: Map<Value>,
}

impl StepResults {
    /// Every tensor, by what a report calls it.
    pub fn tensors(&self) -> Map<Tensor> {
        let output = self.output.tensors("output").into_iter();
        let changed = self.changed.iter().map(|(label, tensor)| (label.clone(), tensor));
        let grads = self.grads.iter().flatten().map(|(name, tensor)| (format!("grad.{name}"), tensor));
        let state = self.state.iter().flatten().map(|(name, tensor)| (format!("state.{name}"), tensor));
        let taps = self.taps.iter().flat_map(|(name, value)| tap_tensors(name, value));
        output
            .chain(changed)
            .chain(grads)
            .chain(state)
            .chain(taps)
            .map(|(what, tensor)| (what, tensor.clone()))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Build,
    Forward,
    Backward,
    State,
    Release,
}

impl Stage {
    /// Ends a sentence such as "the subject crashed ...".
    pub fn during(self) -> &'static str {
        match self {
            Self::Build => "while building the module",
            Self::Forward => "in the forward pass",
            Self::Backward => "in the backward pass",
            Self::State => "while giving its state",
            Self::Release => "while freeing the module",
        }
    }
}

impl Results {
    pub fn failed(stage: Stage, fault: Fault) -> Self {
        Self { fault: Some((stage, fault)), ..Self::default() }
    }

    /// Whether the side can still be asked for more.
    pub fn is_alive(&self) -> bool {
        !matches!(&self.fault, Some((_, fault)) if matches!(fault.kind, FaultKind::Crashed | FaultKind::TimedOut))
    }

    /// Whether the side refused the construction or a call as invalid.
    pub fn rejected(&self) -> bool {
        matches!(&self.fault, Some((Stage::Build | Stage::Forward, fault)) if fault.kind == FaultKind::Rejected)
    }
}

pub(crate) fn run(side: &mut dyn Side, trial: &Trial) -> Results {
    run_replacing(side, trial, None)
}

/// The side goes on from each tap with the replacement of that name, if there is one.
pub(super) fn run_replacing(
    side: &mut dyn Side,
    trial: &Trial,
    replacements: Option<&Map<Value>>,
) -> Results {
    let built = trial.laid_out().and_then(|trial| Ok((side.build(&trial.build)?, trial)));
    let (instance, trial) = match built {
        Ok(built) => built,
        Err(fault) => return Results::failed(Stage::Build, fault),
    };
    let mut results = Results::default();
    results.fault = trial
        .steps
        .iter()
        .try_for_each(|step| {
            run_step(
                side,
                instance,
                &trial,
                step,
                Listener { replacements, ..Listener::default() },
                &mut results,
            )
        })
        .err();
    if let Err(fault) = side.release(instance) {
        // Dying here is worse than an earlier refusal, but no news after an earlier death.
        if results.is_alive() {
            results.fault = Some((Stage::Release, fault));
        }
    }
    results
}

fn run_step(
    side: &mut dyn Side,
    instance: InstanceId,
    trial: &Trial,
    step: &Step,
    mut listener: Listener<'_>,
    results: &mut Results,
) -> Result<(), (Stage, Fault)> {
    let started = Instant::now();
    let Called { id, output, changed, unread_args, unread_state } =
        side.call(instance, &step.call, &mut listener).map_err(|fault| (Stage::Forward, fault))?;
    results.seconds += started.elapsed().as_secs_f64();
    (results.unread_args, results.unread_state) = (unread_args, unread_state);

    let changed = changed.into_iter().map(|(name, tensor)| Ok((label_of(step, &name)?.0, tensor)));
    let changed = changed.collect::<Answer<_>>().map_err(|fault| (Stage::Forward, fault))?;
    let upstream = step.upstream.as_deref().and_then(|upstream| fitted(upstream, &output));
    let mut found = StepResults { output, changed, ..StepResults::default() };

    let mut rest = || {
        if trial.wants_state() {
            found.state = side.state(instance).map_err(|fault| (Stage::State, fault))?;
        }
        let Some(upstream) = &upstream else { return Ok(()) };
        let started = Instant::now();
        let gradients = side.backward(id, upstream, &mut listener);
        results.seconds += started.elapsed().as_secs_f64();
        let state = trial.build.state.as_ref().or(found.state.as_ref());
        let named =
            gradients.and_then(|gradients| gradients.map(|found| by_label(found, step, state)).transpose());
        found.grads = named.map_err(|fault| (Stage::Backward, fault))?;
        Ok(())
    };
    let ended = rest();
    results.steps.push(StepResults { taps: listener.taps, ..found });
    ended
}

/// The upstream gradients in the output's types, or `None` if the output has other shapes: that is
/// a forward mismatch, and a backward pass would only hide it behind an error.
fn fitted(upstream: &[Tensor], output: &Value) -> Option<Vec<Tensor>> {
    let outputs = output.floating_tensors();
    let fits = upstream.iter().map(Tensor::shape).eq(outputs.iter().map(|tensor| tensor.shape()));
    fits.then(|| {
        upstream.iter().zip(outputs).map(|(gradient, output)| gradient.cast(output.dtype())).collect()
    })
}

/// The label of the first argument that is the tensor which a side calls `name`, and that tensor.
fn label_of(step: &Step, name: &str) -> Answer<(String, Tensor)> {
    let arguments = step.arguments();
    let tensor = step.labels.get(name).and_then(|label| arguments.get(label)).ok_or_else(|| {
        let known: Vec<&str> = step.labels.keys().map(String::as_str).collect();
        let hint = did_you_mean(name, known.iter().copied());
        Fault::broke(format_args!("it named `{name}`, but the tensor arguments are {known:?}{hint}"))
    })?;
    let label = first_name(&arguments, tensor).unwrap_or(name);
    Ok((label.to_owned(), tensor.clone()))
}

fn first_name<'a>(tensors: &'a Map<Tensor>, tensor: &Tensor) -> Option<&'a str> {
    tensors.iter().find(|(_, other)| other.is_same(tensor)).map(|(name, _)| name.as_str())
}

/// One gradient for each tensor, under its first name.
fn by_label(gradients: Gradients, step: &Step, state: Option<&State>) -> Answer<Map<Tensor>> {
    let mut sums = Map::new();
    for (name, gradient) in gradients.arguments {
        let (label, argument) = label_of(step, &name)?;
        if argument.requires_grad() {
            accumulate(&mut sums, label, gradient)?;
        }
    }
    for (name, gradient) in gradients.parameters {
        let first = state.and_then(|state| first_name(state, state.get(&name)?));
        accumulate(&mut sums, first.map_or(name, str::to_owned), gradient)?;
    }
    Ok(sums)
}

pub(super) fn accumulate(sums: &mut Map<Tensor>, name: String, gradient: Tensor) -> Answer<()> {
    let sum = match sums.get(&name) {
        None => gradient,
        Some(sum) if sum.shape() == gradient.shape() => {
            let terms = sum.numbers().into_iter().zip(gradient.numbers());
            Tensor::from_numbers(sum.dtype(), sum.shape(), terms.map(|(a, b)| a + b))?
        }
        Some(sum) => {
            return Err(Fault::broke(format_args!("`{name}` has two gradients, {sum} and {gradient}")));
        }
    };
    sums.insert(name, sum);
    Ok(())
}
