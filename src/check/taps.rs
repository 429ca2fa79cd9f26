//! Values from inside a model, under the names of the reference's submodules.
//!
//! `blocks.0.norm` is that module's output, and `relu#1` the output of `relu`'s second call. A suffix asks
//! for something else: `:in` its first argument, `:grad` and `:in:grad` their gradients, and `:module` its
//! class and options.

use crate::side::Host;
use crate::value::{Answer, Map, Tensor, Value};

/// Collects taps in the order of their arrival.
#[derive(Default)]
pub(crate) struct Listener<'a> {
    pub taps: Map<Value>,
    /// What the side should go on with instead.
    pub replacements: Option<&'a Map<Value>>,
}

impl Host for Listener<'_> {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        let (layer, suffix) = split_name(name);
        let mut numbered = (1..).map(|call| format!("{layer}#{call}{suffix}"));
        let is_free = |name: &String| !self.taps.contains_key(name);
        let name =
            Some(name.to_owned()).filter(is_free).or_else(|| numbered.find(is_free)).unwrap_or_default();
        let replacement = self.replacements.and_then(|all| all.get(&name)).filter(|_| suffix != ":module");
        self.taps.insert(name, value.clone());
        replacement.map(|replacement| in_form_of(value, replacement)).transpose()
    }
}

/// The layer and the suffix, with its colon.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.find(':').unwrap_or(name.len()))
}

/// A tap's tensors, by what a report calls them. The first goes by the tap's own name, so that a port
/// may tap one tensor where PyTorch returns a tuple that starts with it.
pub(crate) fn tap_tensors<'a>(name: &str, value: &'a Value) -> Vec<(String, &'a Tensor)> {
    let what = format!("tap.{name}");
    let mut tensors = if name.ends_with(":module") { Vec::new() } else { value.tensors(&what) };
    if let Some(first) = tensors.first_mut() {
        first.0 = what;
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
