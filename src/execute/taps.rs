//! Values from inside a model, under the names of the reference's submodules.
//!
//! `blocks.0.norm` is that module's output, and `relu#1` the output of `relu`'s second call. A suffix asks
//! for something else: `:in` its first argument, `:args` the tensors among the others, `:grad` and `:in:grad` their gradients, and `:module` its
//! class and options.

use std::collections::HashMap;

use crate::plan::{Key, Part};
use crate::value::{Answer, Map, Tensor, Value};

/// Collects the taps of one step in the order of their arrival.
pub(super) struct Listener<'a> {
    taps: Map<Value>,
    /// For a name that came more than once, the last number that it was given.
    repeats: HashMap<String, usize>,
    /// What the side should go on with instead.
    replacements: Option<&'a Map<Value>>,
}

impl<'a> Listener<'a> {
    pub fn new(replacements: Option<&'a Map<Value>>) -> Self {
        Self { taps: Map::new(), repeats: HashMap::new(), replacements }
    }

    pub fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        let ((layer, suffix), mut numbered) = (split_name(name), name.to_owned());
        while self.taps.contains_key(&numbered) {
            let repeats = self.repeats.entry(name.to_owned()).or_default();
            *repeats += 1;
            numbered = format!("{layer}#{repeats}{suffix}");
        }
        let replacement =
            self.replacements.and_then(|all| all.get(&numbered)).filter(|_| suffix != ":module");
        self.taps.insert(numbered, value.clone());
        replacement.map(|replacement| in_form_of(value, replacement)).transpose()
    }

    /// Ends the step.
    pub fn take(&mut self) -> Map<Value> {
        self.repeats.clear();
        std::mem::take(&mut self.taps)
    }
}

/// The layer and the suffix, with its colon.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.find(':').unwrap_or(name.len()))
}

/// A tap's tensors. The first goes by the tap's own name, so that a port may tap one tensor where PyTorch
/// returns a tuple that starts with it.
pub(crate) fn tap_tensors<'a>(name: &str, value: &'a Value) -> Vec<(Key, &'a Tensor)> {
    let key = Part::Tap.at(name);
    let mut tensors = if name.ends_with(":module") { Vec::new() } else { key.tensors(value) };
    if let Some(first) = tensors.first_mut() {
        first.0 = key;
    }
    tensors
}

/// The tensor in `shape`, if the two differ only by a batch axis of 1 that one of them dropped.
pub(crate) fn with_batch_axis_as_in(tensor: &Tensor, shape: &[usize]) -> Answer<Tensor> {
    let dropped = |longer: &[usize], shorter: &[usize]| longer.strip_prefix(&[1]) == Some(shorter);
    match dropped(shape, tensor.shape()) || dropped(tensor.shape(), shape) {
        true => Tensor::from_bytes(tensor.dtype(), shape, &tensor.bytes()),
        false => Ok(tensor.clone()),
    }
}

/// `value`, with the numbers of `other` wherever they fit.
fn in_form_of(value: &Value, other: &Value) -> Answer<Value> {
    let mut others = other.tensors("").into_iter().map(|(_, tensor)| tensor);
    value.map_tensors(&mut |own| {
        let offered = others.next().map(|other| with_batch_axis_as_in(other, own.shape())).transpose()?;
        Ok(offered
            .filter(|new| new.shape() == own.shape())
            .map_or_else(|| own.clone(), |new| new.cast(own.dtype())))
    })
}
