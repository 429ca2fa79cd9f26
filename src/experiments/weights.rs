//! Mistakes in loading and using weights, which need no knowledge of the model's code.

use super::Experiment;
use super::kinds::{affine, change_state, kind_of, kinds, split};
use crate::value::{Answer, Map, State, Tensor};

/// Two projections that lie in one matrix, one after the other.
const FUSED: [&str; 4] = ["gate_up", "w12", "Wi", "weights_in"];

pub(super) fn experiments(state: &State) -> Vec<Experiment> {
    let kinds = kinds(state);
    let mut all = norm_offsets(&kinds);
    all.extend(swapped_siblings(&kinds));
    all.extend(head_tied(&kinds));
    for (kind, tensor) in kinds.iter().filter(|(_, tensor)| tensor.requires_grad()) {
        let each = |words: String, change: fn(&Tensor) -> Answer<Tensor>| {
            let kind = kind.clone();
            Experiment::new(words, move |trial| {
                change_state(trial, |name, it| (kind_of(name) == kind).then(|| change(it)))
            })
        };
        if FUSED.iter().any(|name| kind.contains(name)) && tensor.shape().len() > 1 {
            all.push(each(format!("the two halves of `{kind}` are swapped"), halves_swapped));
        }
        if kind.ends_with("bias") {
            all.push(each(format!("`{kind}` is left out"), |it| affine(it, 0.0, 0.0)));
        } else if is_norm(kind, tensor) {
            all.push(each(format!("`{kind}` is left out"), |it| affine(it, 0.0, centre(it))));
        } else if matches!(tensor.shape(), [rows, columns] if rows == columns) {
            all.push(each(format!("`{kind}` is transposed"), |it| Ok(it.swap_axes(0, 1).duplicate())));
        }
        all.extend(fits(kind, tensor, kind_of));
    }
    for (name, tensor) in state.iter().filter(|(name, it)| it.requires_grad() && kind_of(name) != **name) {
        all.extend(fits(name, tensor, str::to_owned).map(|it| Experiment { is_narrow: true, ..it }));
    }
    all
}

/// A factor on the tensors whose names are `wanted` once they are `spelt`, and for vectors an offset too.
fn fits(
    wanted: &str,
    tensor: &Tensor,
    spelt: fn(&str) -> String,
) -> impl Iterator<Item = Experiment> + use<> {
    let fit = |words: String, right: f64| {
        let wanted = wanted.to_owned();
        Experiment::fitted(words, right, move |trial, number| {
            let (factor, offset) = if right == 0.0 { (1.0, number) } else { (number, 0.0) };
            change_state(trial, |name, it| (spelt(name) == wanted).then(|| affine(it, factor, offset)))
        })
    };
    let offset = is_norm(wanted, tensor).then(|| fit(format!("{{}} is added to `{wanted}`"), 0.0));
    [fit(format!("`{wanted}` is multiplied by {{}}"), 1.0)].into_iter().chain(offset)
}

fn is_norm(name: &str, tensor: &Tensor) -> bool {
    tensor.shape().len() == 1 && ["weight", "scale", "gamma"].contains(&split(name).1)
}

/// What a norm's weight is when it does nothing: one, or zero where one is added to it.
fn centre(weight: &Tensor) -> f64 {
    f64::from(weight.reals().iter().sum::<f64>() > 0.5 * weight.numel() as f64)
}

fn norm_offsets(kinds: &Map<&Tensor>) -> Vec<Experiment> {
    let Some((_, first)) = kinds.iter().find(|(kind, tensor)| is_norm(kind, tensor)) else {
        return Vec::new();
    };
    let too_low = if centre(first) == 0.0 {
        "the 1 of `1 + weight` is not added in the norms"
    } else {
        "the norms' weights are 1 too low"
    };
    let each = [(too_low, -1.0), ("1 is added to the norms' weights, once too often", 1.0)];
    let offset = |(words, offset): (&str, f64)| {
        Experiment::new(words, move |trial| {
            change_state(trial, |name, it| is_norm(name, it).then(|| affine(it, 1.0, offset)))
        })
    };
    each.map(offset).into()
}

/// Two modules of one parent whose weights have one shape, as a gate and an up projection do.
fn swapped_siblings(kinds: &Map<&Tensor>) -> Vec<Experiment> {
    let mut families: Map<Vec<&str>> = Map::new();
    for (kind, tensor) in kinds.iter().filter(|(kind, _)| kind.ends_with(".weight")) {
        let (parent, module) = split(split(kind).0);
        families.entry(format!("{parent} {:?}", tensor.shape())).or_default().push(module);
    }
    let mut all = Vec::new();
    for (family, modules) in families.iter().filter(|(_, modules)| modules.len() <= 6) {
        let parent = family.split(' ').next().unwrap_or_default();
        for (i, first) in modules.iter().enumerate() {
            all.extend(
                modules[i + 1..]
                    .iter()
                    .map(|second| swap(parent.to_owned(), [first, second].map(|it| (*it).to_owned()))),
            );
        }
    }
    all
}

fn swap(parent: String, [first, second]: [String; 2]) -> Experiment {
    let place = if parent.is_empty() { String::new() } else { format!(" in `{parent}`") };
    Experiment::new(format!("`{first}` and `{second}` are swapped{place}"), move |trial| {
        let state = trial.build.state.clone().unwrap_or_default();
        change_state(trial, |name, _| {
            let (module, tensor) = split(name);
            let (owner, own) = split(module);
            let other = [(&first, &second), (&second, &first)].into_iter().find(|pair| pair.0 == own)?.1;
            let sibling = format!("{}{other}.{tensor}", &module[..module.len() - own.len()]);
            state.get(&sibling).filter(|_| kind_of(owner) == parent).cloned().map(Ok)
        })
    })
}

fn halves_swapped(tensor: &Tensor) -> Answer<Tensor> {
    let axis = tensor.shape().len() - 2;
    let rows = tensor.shape()[axis];
    tensor.reordered(axis, &(0..rows).map(|row| (row + rows / 2) % rows).collect::<Vec<_>>())
}

/// A port that always ties the head to the embedding.
fn head_tied(kinds: &Map<&Tensor>) -> Option<Experiment> {
    let (head, weight) =
        kinds.iter().find(|(kind, _)| kind.ends_with("head.weight") || kind.ends_with("_out.weight"))?;
    let (source, embedding) = kinds
        .iter()
        .find(|(kind, it)| *kind != head && !kind.contains('*') && it.shape() == weight.shape())?;
    let (head, embedding) = (head.clone(), (*embedding).clone());
    Some(Experiment::new(
        format!("`{source}` is used in place of `{head}`, as if they were tied"),
        move |trial| change_state(trial, |name, _| (name == head).then(|| Ok(embedding.duplicate()))),
    ))
}
