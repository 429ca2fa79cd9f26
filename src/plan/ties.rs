//! Tensors with several names: tied weights, and an argument that is given twice.

use std::collections::HashMap;

use crate::value::{Answer, Map, Tensor, TensorId};

/// For each name, the first name of the same tensor.
pub(crate) fn first_names(tensors: &Map<Tensor>) -> HashMap<&str, &str> {
    let mut firsts: HashMap<TensorId, &str> = HashMap::new();
    let with_first = tensors
        .iter()
        .map(|(name, tensor)| (name.as_str(), *firsts.entry(tensor.identity()).or_insert(name.as_str())));
    with_first.collect()
}

/// Replaces each tensor once, so that those that were one tensor stay one. The originals must outlive it.
#[derive(Default)]
pub(super) struct Replacements(HashMap<TensorId, Tensor>);

impl Replacements {
    pub fn of(&mut self, original: &Tensor, make: impl FnOnce() -> Answer<Tensor>) -> Answer<Tensor> {
        if let Some(made) = self.0.get(&original.identity()) {
            return Ok(made.clone());
        }
        let made = make()?;
        self.0.insert(original.identity(), made.clone());
        Ok(made)
    }
}
