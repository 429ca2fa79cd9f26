//! What a side made of a trial.

use std::collections::HashSet;

use super::taps::tap_tensors;
use crate::plan::{Key, Keyed, Part, places_under};
use crate::value::{Answer, Fault, FaultKind, Map, Places, State, Tensor, Value};

/// It ends at the first fault.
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
    /// `None` if there was no backward pass.
    pub grads: Option<Keyed<Tensor>>,
    /// The gradients that are missing by design.
    pub frozen: HashSet<Key>,
    /// After the call; `None` if the side does not show it. A tensor that is unchanged is the trial's own.
    pub state: Option<State>,
    /// In the order of their arrival.
    pub taps: Map<Value>,
    /// The places that count, for each output and tap that has others too. Those hold zeros.
    pub places: Keyed<Places>,
    /// Of a trained language model: [its likeliest tokens](super::greedy::best_tokens).
    pub best_tokens: Option<Tensor>,
}

impl StepResults {
    /// A real number in the output counts as a tensor.
    pub fn tensors(&self) -> Keyed<Tensor> {
        let mut tensors = self.tensors_without_taps();
        let taps = self.taps.iter().flat_map(|(name, value)| tap_tensors(name, value));
        tensors.extend(taps.map(|(key, tensor)| (key, tensor.clone())));
        tensors
    }

    /// Puts zeros where the masks of the output and of the taps have them, and notes the places that are left.
    pub(super) fn clear_masked(&mut self, of_output: &Tensor, of_taps: &Tensor) {
        let places = &mut self.places;
        let mut clear = |value: &mut Value, keys: Vec<Key>, mask: &Tensor| {
            let mut keys = keys.into_iter();
            let cleared = value.map_tensors(&mut |tensor| {
                let (key, left) = (keys.next(), places_under(mask, tensor));
                let cleared = left.as_ref().map_or_else(|| tensor.clone(), |left| left.cleared(tensor));
                places.extend(key.zip(left));
                Ok(cleared)
            });
            *value = cleared.expect("clearing cannot fail");
        };
        let keys = Key::OUTPUT.tensors(&self.output).into_iter().map(|(key, _)| key).collect();
        clear(&mut self.output, keys, of_output);
        for (name, value) in self.taps.iter_mut().filter(|(name, _)| !name.ends_with(":module")) {
            let keys = tap_tensors(name, value).into_iter().map(|(key, _)| key).collect();
            clear(value, keys, of_taps);
        }
    }

    pub fn tensors_without_taps(&self) -> Keyed<Tensor> {
        let output = self.output.with_reals_as_tensors();
        let output = Key::OUTPUT.tensors(&output).into_iter();
        let changed = self.changed.iter().map(|(label, tensor)| (Part::Argument.at(label), tensor));
        let grads = self.grads.iter().flatten().map(|(key, tensor)| (key.clone(), tensor));
        let state = self.state.iter().flatten().map(|(name, tensor)| (Part::State.at(name), tensor));
        output.chain(changed).chain(grads).chain(state).map(|(key, tensor)| (key, tensor.clone())).collect()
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

    /// Notes a fault. The first one stands, unless the side then died or could not free the module.
    pub(super) fn fail(&mut self, stage: Stage, fault: Fault) {
        let is_graver = is_fatal(&fault) || stage == Stage::Release;
        if self.fault.is_none() || (self.is_alive() && is_graver) {
            self.fault = Some((stage, fault));
        }
    }

    /// Whether the side can still be asked for more.
    pub fn is_alive(&self) -> bool {
        self.fault.as_ref().is_none_or(|(_, fault)| !is_fatal(fault))
    }

    /// The results, or the fault that the side died of.
    pub fn unless_dead(self) -> Answer<Self> {
        match self.fault {
            Some((_, fault)) if is_fatal(&fault) => Err(fault),
            _ => Ok(self),
        }
    }

    /// Whether the side refused the construction or a call as invalid.
    pub fn rejected(&self) -> bool {
        matches!(&self.fault, Some((Stage::Build | Stage::Forward, fault)) if fault.kind == FaultKind::Rejected)
    }
}

fn is_fatal(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::Crashed | FaultKind::TimedOut)
}

/// The gradient of a tensor that got one under each of two names.
pub(crate) fn sum_of_gradients(name: &str, first: Option<&Tensor>, second: Tensor) -> Answer<Tensor> {
    match first {
        None => Ok(second),
        Some(first) if first.shape() == second.shape() => {
            let terms = first.numbers().into_iter().zip(second.numbers());
            Tensor::from_numbers(first.dtype(), first.shape(), terms.map(|(a, b)| a + b))
        }
        Some(first) => Err(Fault::broke(format_args!("`{name}` has two gradients, {first} and {second}"))),
    }
}
