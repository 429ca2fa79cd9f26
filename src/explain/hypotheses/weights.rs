//! The subject read its weights or inputs in another way.

use std::collections::HashSet;

use ndarray::{ArrayD, Axis, Slice};
use num_complex::Complex64;

use super::{matches, python, shortest};
use crate::catalog::{Statistic, is_weight_argument, packs_gates};
use crate::explain::lab::Lab;
use crate::plan::{Key, Part, Trial};
use crate::value::{Answer, Kind, Layout, Tensor, Value, row_major_strides};

/// The floating state that can matter, and a function's arguments that play its part.
fn weights(lab: &Lab<'_>) -> Vec<(String, Tensor)> {
    let state = lab
        .trial
        .build
        .state
        .clone()
        .unwrap_or_default()
        .into_iter()
        .filter(|(name, _)| name.starts_with(&lab.prefix));
    let arguments = lab.trial.steps.iter().take(1).flat_map(|step| step.call.args.tensors());
    let arguments = arguments.filter(|(name, _)| is_weight_argument(name)).map(|(name, t)| (name, t.clone()));
    state.chain(arguments).filter(|(_, tensor)| tensor.dtype().is_floating() && tensor.numel() > 0).collect()
}

/// The tensor with its numbers rearranged or changed.
pub(super) fn reworked(
    tensor: &Tensor,
    work: impl FnOnce(ArrayD<Complex64>) -> ArrayD<Complex64>,
) -> Answer<Tensor> {
    let array = work(ArrayD::from_shape_vec(tensor.shape(), tensor.numbers())?);
    Tensor::from_numbers(tensor.dtype(), array.shape(), array.iter().copied())
}

fn confirms_with(lab: &mut Lab<'_>, change: &dyn Fn(&Tensor) -> Answer<Tensor>) -> bool {
    lab.trial
        .map_tensors(&mut |_, tensor| change(tensor))
        .is_ok_and(|changed| lab.confirms(|trial| *trial = changed))
}

/// The first weight that gives the subject's numbers once `change`d.
fn one_changed(
    lab: &mut Lab<'_>,
    change: impl Fn(&str, &Tensor) -> Option<Answer<Tensor>>,
) -> Option<String> {
    weights(lab).into_iter().find_map(|(name, weight)| {
        let changed = (!lab.is_spent()).then(|| change(&name, &weight))??.ok()?;
        confirms_with(lab, &|tensor| Ok(if tensor.is_same(&weight) { &changed } else { tensor }.clone()))
            .then_some(name)
    })
}

pub(super) fn strides_ignored(lab: &mut Lab<'_>) -> Option<String> {
    let layout = Some(lab.trial.layout).filter(|&layout| layout != Layout::Contiguous)?;
    let misread = |tensor: &Tensor| {
        let (stored, shape) = (layout.apply(tensor), tensor.shape());
        Ok(Tensor::view_of(stored.storage().clone(), stored.dtype(), shape, &row_major_strides(shape), 0)?
            .duplicate())
    };
    let arguments: Vec<Tensor> =
        lab.trial.steps.iter().flat_map(|step| step.arguments().into_values()).collect();
    let first: Vec<Tensor> =
        lab.trial.steps.iter().filter_map(|step| step.arguments().into_values().next()).collect();
    let state = lab.trial.build.state.iter().flat_map(|state| state.values());
    let parameters: Vec<Tensor> = state.filter(|tensor| tensor.requires_grad()).cloned().collect();
    let groups = [
        ("its input", first),
        ("its arguments", arguments.clone()),
        ("its parameters", parameters.clone()),
        ("its arguments and parameters", [arguments, parameters].concat()),
    ];
    let (words, _) = groups.into_iter().find(|(_, group)| {
        let group: HashSet<_> = group.iter().map(Tensor::identity).collect();
        confirms_with(lab, &|tensor| {
            if group.contains(&tensor.identity()) { misread(tensor) } else { Ok(tensor.clone()) }
        })
    })?;
    let ignored = if layout == Layout::Offset { "the storage offset" } else { "the strides" };
    Some(format!("{} with {ignored} of {words} ignored", matches(lab)))
}

pub(super) fn only_first_sample_read(lab: &mut Lab<'_>) -> Option<String> {
    let arguments = lab.trial.steps.last()?.arguments().into_iter();
    let mut batches = arguments.filter(|(_, tensor)| tensor.shape().first() > Some(&1));
    let repeated = |all: ArrayD<Complex64>| {
        let first = all.index_axis(Axis(0), 0).insert_axis(Axis(0));
        first.broadcast(all.shape()).expect("an axis of one element stretches").to_owned()
    };
    let (label, _) = batches.find(|(_, batch)| {
        confirms_with(lab, &|t| if t.is_same(batch) { reworked(t, repeated) } else { Ok(t.clone()) })
    })?;
    Some(format!("{} with only the first sample of {label} read", matches(lab)))
}

/// Also a weight that is not square, whose memory was read with the two sizes swapped.
pub(super) fn transposed(lab: &mut Lab<'_>) -> Option<String> {
    let name = one_changed(lab, |_, weight| {
        let mut swapped = weight.shape().to_vec();
        swapped.get(1)?;
        swapped.swap(0, 1);
        Some(
            Tensor::from_bytes(weight.dtype(), &swapped, &weight.bytes())
                .map(|read| read.swap_axes(0, 1).duplicate()),
        )
    })?;
    Some(format!("{} with {name} transposed", matches(lab)))
}

pub(super) fn kernel_flipped(lab: &mut Lab<'_>) -> Option<String> {
    let flip = |mut kernel: ArrayD<Complex64>| {
        (2..kernel.ndim()).for_each(|axis| kernel.invert_axis(Axis(axis)));
        kernel
    };
    let name = one_changed(lab, |_, weight| (weight.shape().len() > 2).then(|| reworked(weight, flip)))?;
    Some(format!("{} with {name} flipped: PyTorch's convolution is a cross-correlation", matches(lab)))
}

pub(super) fn left_out(lab: &mut Lab<'_>) -> Option<String> {
    let name = one_changed(lab, |name, weight| {
        let is_factor = !name.contains("bias") && !name.contains("mean");
        (weight.shape().len() == 1 || !is_factor)
            .then(|| reworked(weight, |w| w.mapv(|_| f64::from(u8::from(is_factor)).into())))
    })?;
    Some(format!("{} with {name} left out", matches(lab)))
}

/// The layer's `weight` times one number, which is also what any rescaling before that weight looks like.
pub(super) fn scaled(lab: &mut Lab<'_>) -> Option<String> {
    let (name, weight) =
        weights(lab).into_iter().find(|(name, _)| *name == format!("{}weight", lab.prefix))?;
    let times = |factor: f64| {
        let weight = &weight;
        move |tensor: &Tensor| match tensor.is_same(weight) {
            true => reworked(tensor, |all| all.mapv(|z| z * factor)),
            false => Ok(tensor.clone()),
        }
    };
    let doubled = lab.trial.map_tensors(&mut |_, tensor| times(2.0)(tensor)).ok()?;
    let doubled = lab.attempt(&doubled)?;
    let (mut along, mut length, mut count) = (0.0, 0.0, 0);
    for (key, subject, reference) in lab.wrong_pairs()? {
        let numbers = subject.numbers().into_iter().zip(reference.numbers()).zip(doubled.get(key)?.numbers());
        for ((subject, reference), doubled) in numbers {
            along += ((subject - reference) * (doubled - reference).conj()).re;
            (length, count) = (length + (doubled - reference).norm_sqr(), count + 1);
        }
    }
    let holds = |factor: f64| count >= 3 && factor.abs() > 1e-3 && confirms_with(lab, &times(factor));
    let factor = shortest(1.0 + along / length, holds)?;
    Some(format!("{} with {name} times a constant factor, {}", matches(lab), python(factor)))
}

pub(super) fn gates_permuted(lab: &mut Lab<'_>) -> Option<String> {
    let gates = lab.entry?.gates()?;
    let mut packed = weights(lab);
    packed.retain(|(name, _)| packs_gates(name));
    let order = permutations(gates.len()).into_iter().find(|order| {
        let reorder = |whole: ArrayD<Complex64>| {
            let length = whole.len_of(Axis(0)) / order.len();
            let parts: Vec<_> = order
                .iter()
                .map(|i| whole.slice_axis(Axis(0), Slice::from(i * length..(i + 1) * length)))
                .collect();
            ndarray::concatenate(Axis(0), &parts).expect("the parts of one array fit together")
        };
        confirms_with(lab, &|t| {
            if packed.iter().any(|(_, w)| w.is_same(t)) { reworked(t, reorder) } else { Ok(t.clone()) }
        })
    })?;
    let assumed: Vec<&str> =
        (0..gates.len()).filter_map(|place| Some(gates[order.iter().position(|&i| i == place)?])).collect();
    Some(format!(
        "{} with the gates permuted: read as {}, but stored as {}",
        matches(lab),
        assumed.join(", "),
        gates.join(", ")
    ))
}

/// Every order of `0..count` but the first.
pub(super) fn permutations(count: usize) -> Vec<Vec<usize>> {
    let longer = |orders: Vec<Vec<usize>>, _| {
        let extended = orders
            .iter()
            .flat_map(|order| (0..count).filter(|i| !order.contains(i)).map(|i| [&order[..], &[i]].concat()));
        extended.collect()
    };
    (0..count).fold(vec![Vec::new()], longer).split_off(1)
}

/// How many values a normalisation layer may take each variance over.
fn sample_sizes(lab: &Lab<'_>) -> Vec<usize> {
    let (Some(step), Some("normalization")) = (lab.trial.steps.last(), lab.entry.map(|entry| entry.family))
    else {
        return Vec::new();
    };
    let shape = step.call.args.tensors().first().map(|(_, input)| input.shape().to_vec()).unwrap_or_default();
    let mut sizes: Vec<usize> = (0..shape.len()).map(|axis| shape[axis..].iter().product()).collect();
    let groups = [&lab.trial.build.args, &step.call.args]
        .into_iter()
        .find_map(|args| args.get::<usize>("num_groups").ok());
    if let [whole, sample, ..] = sizes[..] {
        sizes.extend(
            whole
                .checked_div(shape[1])
                .into_iter()
                .chain(groups.and_then(|groups| sample.checked_div(groups))),
        );
    }
    sizes.retain(|&size| size > 1);
    sizes
}

/// Dividing by `sqrt(var / r + eps)` is dividing by `sqrt(var + r * eps)` and multiplying by `sqrt(r)`.
pub(super) fn unbiased_variance(lab: &mut Lab<'_>) -> Option<String> {
    let weight = weights(lab).into_iter().find(|(name, _)| name == "weight").map(|(_, weight)| weight);
    let size =
        sample_sizes(lab).into_iter().filter(|_| !lab.is_backward()).collect::<Vec<_>>().into_iter().find(
            |&size| {
                let ratio = (size - 1) as f64 / size as f64;
                let scaled = |tensor: &Tensor| reworked(tensor, |numbers| numbers.mapv(|z| z * ratio.sqrt()));
                let is_weight =
                    |tensor: &Tensor| weight.as_ref().is_some_and(|weight| weight.is_same(tensor));
                let Ok(mut trial) =
                    lab.trial.map_tensors(&mut |_, t| if is_weight(t) { scaled(t) } else { Ok(t.clone()) })
                else {
                    return false;
                };
                scale_eps(&mut trial, ratio);
                let Some(mut found) = lab.attempt(&trial) else { return false };
                if let (None, Some(Ok(output))) = (&weight, found.get(&Key::OUTPUT).map(scaled)) {
                    found[&Key::OUTPUT] = output;
                }
                lab.reproduces(&found)
            },
        )?;
    Some(format!(
        "matches the reference with the unbiased variance, over n-1 = {}; PyTorch divides by n",
        size - 1
    ))
}

fn scale_eps(trial: &mut Trial, ratio: f64) {
    let is_function = trial.build.kind == Kind::Function;
    let calls = trial.steps.iter_mut().map(|step| &mut step.call.args);
    for args in if is_function { calls.collect() } else { vec![&mut trial.build.args] } {
        let eps = args.get_or("eps", 1e-5).unwrap_or(0.0);
        args.values.insert("eps".to_owned(), Value::Float(eps * ratio));
    }
}

pub(super) fn biased_running_variance(lab: &mut Lab<'_>) -> Option<String> {
    let old = lab.trial.build.state.as_ref()?.get(Statistic::RunningVariance.name())?.numbers();
    let key = Part::State.at(Statistic::RunningVariance.name());
    let new = lab.reference.get(&key).filter(|_| lab.trial.steps.len() == 1)?;
    let kept = 1.0 - lab.trial.build.args.get_or("momentum", 0.1).ok()?;
    let biased = |size: usize| {
        let ratio = (size - 1) as f64 / size as f64;
        let numbers =
            new.numbers().into_iter().zip(&old).map(|(new, old)| (new - kept * old) * ratio + kept * old);
        let mut found = lab.reference.clone();
        found[&key] = Tensor::from_numbers(new.dtype(), new.shape(), numbers).ok()?;
        lab.reproduces(&found).then_some(())
    };
    sample_sizes(lab).into_iter().find_map(biased)?;
    Some(
        "running_var is updated with the biased variance; PyTorch uses the unbiased one, over n-1".to_owned(),
    )
}
