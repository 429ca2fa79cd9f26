//! Weights by kind: the same weight of every block, as in `layers.*.mlp.up.weight`.

use crate::plan::{Trial, replaced};
use crate::value::{Answer, Flat, Map, State, Tensor};

/// The name with a star for each number that counts blocks. One right below another counts a block's parts.
pub(super) fn kind_of(name: &str) -> String {
    let mut parts: Vec<&str> = name.split('.').collect();
    let is_number = |part: &str| part.parse::<usize>().is_ok();
    let numbered: Vec<usize> = (1..parts.len()).filter(|&i| is_number(parts[i])).collect();
    for &i in numbered.iter().filter(|&&i| i == numbered[0] || name.contains("experts.")) {
        parts[i] = "*";
    }
    parts.join(".")
}

/// The first floating tensor of each kind. One that is tied to an earlier one is left out.
pub(super) fn kinds(state: &State) -> Map<&Tensor> {
    let (mut kinds, mut seen) = (Map::new(), std::collections::HashSet::new());
    for (name, tensor) in state.iter().filter(|(_, it)| it.dtype().is_floating() && it.numel() > 0) {
        if seen.insert(tensor.identity()) {
            kinds.entry(kind_of(name)).or_insert(tensor);
        }
    }
    kinds
}

/// The module that holds a tensor, and the tensor's own name.
pub(super) fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// Replaces each tensor for whose name `change` gives another.
pub(super) fn change_state(
    trial: &mut Trial,
    change: impl Fn(&str, &Tensor) -> Option<Answer<Tensor>>,
) -> Answer<()> {
    let each = &mut |name: &str, tensor: &Tensor| change(name, tensor).unwrap_or_else(|| Ok(tensor.clone()));
    trial.build.state = trial.build.state.as_ref().map(|state| replaced(state, each)).transpose()?;
    Ok(())
}

pub(super) fn affine(tensor: &Tensor, factor: f64, offset: f64) -> Answer<Tensor> {
    let flat = Flat::of(tensor);
    Tensor::from_numbers(
        tensor.dtype(),
        tensor.shape(),
        (0..flat.len()).map(|i| flat.at(i) * factor + offset),
    )
}
