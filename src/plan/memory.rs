//! How much memory a case takes.

use std::collections::HashSet;

use super::{Plan, Trial};
use crate::value::{Args, State, Tensor, Value};

/// The bytes of a case's tensors, in the case's type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    /// `None` until a side has shown its state.
    pub state: Option<u128>,
    /// The constructor's arguments, and what the spec writes out.
    fixed: u128,
    /// The arguments and the output of one call.
    call: u128,
    steps: u128,
    backward: bool,
    /// Each side holds every tensor once, and the run in f64 holds it once more at eight bytes an element.
    copies: u128,
}

impl Footprint {
    pub fn of(plan: &Plan, trial: &Trial, output: Option<&Value>) -> Self {
        let of_args = |args: &Args| args.iter().map(|(_, value)| value_bytes(value)).sum::<u128>();
        Self {
            state: trial.build.state.as_ref().map(state_bytes),
            fixed: of_args(&trial.build.args),
            call: of_args(&trial.steps[0].call.args) + output.map_or(0, value_bytes),
            steps: plan.steps as u128,
            backward: plan.criteria.backward,
            copies: 2 + (plan.dtype.widened().size() / plan.dtype.size()) as u128,
        }
    }

    pub(super) fn with_written(self, written: &Value) -> Self {
        Self { fixed: self.fixed + value_bytes(written), ..self }
    }

    /// One copy of every tensor, for telling which of two cases is the smaller.
    #[cfg(feature = "cli")]
    pub fn tensors(&self) -> u128 {
        self.fixed + self.steps * (self.call + self.state.unwrap_or(0))
    }

    /// What the harness and both sides need together. The values inside a model are not known, and not counted.
    pub fn needed(&self) -> u128 {
        let state = self.state.unwrap_or(0);
        let gradients = if self.backward { self.call + state } else { 0 };
        self.copies * (self.fixed + state + self.steps * (self.call + gradients))
    }
}

/// Tied tensors count once.
pub(crate) fn state_bytes(state: &State) -> u128 {
    let mut seen = HashSet::new();
    state.values().filter(|tensor| seen.insert(tensor.identity())).map(tensor_bytes).sum()
}

fn value_bytes(value: &Value) -> u128 {
    value.tensors("").into_iter().map(|(_, tensor)| tensor_bytes(tensor)).sum()
}

fn tensor_bytes(tensor: &Tensor) -> u128 {
    tensor.numel() as u128 * tensor.dtype().size() as u128
}
