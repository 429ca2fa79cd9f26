//! One call of an entry, and small changes to its tensors.

use num_complex::Complex64;

use crate::catalog::Entry;
use crate::evidence::Evidence;
use crate::side::{Build, Call, Gradients, NoHost, Side};
use crate::value::{Answer, Args, FaultKind, Kind, Map, State, Tensor, Value};

#[derive(Clone)]
pub(super) struct Example {
    pub build: Build,
    pub call: Call,
    /// Made up if empty.
    pub upstream: Vec<Tensor>,
}

/// All that a side shows of an example.
#[derive(PartialEq)]
pub(super) struct Shown {
    pub output: Value,
    changed: Map<Tensor>,
    state: Option<State>,
    pub gradients: Option<Gradients>,
}

impl Example {
    /// The first step of a case.
    pub fn of(evidence: &Evidence) -> Self {
        let trial = evidence.trial.for_subject();
        Self { call: trial.steps[0].call.clone(), build: trial.build, upstream: Vec::new() }
    }

    /// The constructor's, or else the call's.
    pub fn arguments(&mut self, constructor: bool) -> &mut Args {
        if constructor { &mut self.build.args } else { &mut self.call.args }
    }

    pub fn is_invalid(&self, entry: &Entry) -> bool {
        let output = entry.output(&self.build.args, &self.call.args, self.build.dtype);
        output.is_err_and(|fault| fault.kind == FaultKind::Rejected)
    }

    /// Whether it gives only what a call needs.
    pub fn has_default_options(&self, entry: &Entry) -> bool {
        [(&self.build.args, &entry.constructor), (&self.call.args, &entry.call)].iter().all(
            |(args, signature)| {
                args.iter().all(|(name, value)| {
                    let default = signature.parameter(name).and_then(|parameter| parameter.default.as_ref());
                    default.is_none_or(|default| default == value || is_needed(entry, name))
                })
            },
        )
    }

    pub fn is_large(&self) -> bool {
        self.call.args.tensors().iter().any(|(_, tensor)| tensor.numel() > 1000)
    }

    /// The first tensor argument and its name, for which `input` is the usual word.
    pub fn input(&self) -> Option<(String, &Tensor)> {
        input_of(&self.call.args)
    }

    pub fn run(&self, side: &mut dyn Side) -> Answer<Shown> {
        let instance = side.build(&self.build)?;
        let mut show = || {
            let called = side.call(instance, &self.call, &mut NoHost)?;
            let made_up = |tensor: &Tensor| {
                remap(tensor, |at, _| (at as f64 + 1.0).sin().into()).with_requires_grad(false)
            };
            let upstream = match self.upstream.is_empty() {
                true => called.output.floating_tensors().into_iter().map(made_up).collect(),
                false => self.upstream.clone(),
            };
            let state = side.state(instance)?;
            let backward = self.call.grad && !upstream.is_empty();
            let gradients = if backward { side.backward(called.id, &upstream, &mut NoHost)? } else { None };
            Ok(Shown { output: called.output, changed: called.changed, state, gradients })
        };
        let shown = show();
        side.release(instance).and(shown)
    }
}

/// Arguments that have a default in name only, since no real call leaves them all out.
fn is_needed(entry: &Entry, name: &str) -> bool {
    let sizes = ["size", "scale_factor", "output_size", "dim", "min", "max", "weight", "bias", "offsets"];
    match entry.family {
        "transformer" => {
            ["dropout", "d_model", "nhead", "dim_feedforward"].contains(&name) || name.starts_with("num_")
        }
        "loss" => false,
        "dropout" => ["p", "training"].contains(&name),
        _ if ["training", "return_complex", "total_steps"].contains(&name) => true,
        _ => {
            sizes.contains(&name) && (entry.kind == Kind::Function || name != "bias")
                || name == "_random_samples"
        }
    }
}

/// The first floating tensor if there is one, else the first tensor.
pub(super) fn input_of(args: &Args) -> Option<(String, &Tensor)> {
    args.tensors().into_iter().min_by_key(|(_, tensor)| !tensor.dtype().is_floating())
}

/// A tensor like this one, with each element made from its position and all the old elements.
pub(super) fn remap(tensor: &Tensor, element: impl Fn(usize, &[Complex64]) -> Complex64) -> Tensor {
    reshaped(tensor, tensor.shape(), element)
}

pub(super) fn reshaped(
    tensor: &Tensor,
    shape: &[usize],
    element: impl Fn(usize, &[Complex64]) -> Complex64,
) -> Tensor {
    let old = tensor.numbers();
    let new =
        Tensor::from_numbers(tensor.dtype(), shape, (0..shape.iter().product()).map(|at| element(at, &old)));
    new.expect("there is one element for each place").with_requires_grad(tensor.requires_grad())
}

pub(super) fn scaled(tensor: &Tensor, factor: f64) -> Tensor {
    remap(tensor, |at, old| old[at] * factor)
}

/// Replaces each tensor argument, given its name.
pub(super) fn change_arguments(args: &mut Args, change: impl Fn(&str, &Tensor) -> Tensor) {
    let mut names = args.tensors().into_iter().map(|(name, _)| name);
    let changed = args.map_tensors(&mut |tensor| Ok(change(&names.next().unwrap_or_default(), tensor)));
    *args = changed.expect("the change cannot fail");
}

pub(super) fn change_input(args: &mut Args, change: impl Fn(&Tensor) -> Tensor) {
    let input = input_of(args).map(|(name, _)| name);
    change_arguments(
        args,
        |name, tensor| if input.as_deref() == Some(name) { change(tensor) } else { tensor.clone() },
    );
}

pub(super) fn change_output(output: &mut Value, change: impl Fn(&Tensor) -> Tensor) {
    *output = output.map_tensors(&mut |tensor| Ok(change(tensor))).expect("the change cannot fail");
}
