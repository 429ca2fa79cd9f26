//! Sorted elements and their indices, where PyTorch promises no order: among equal elements, or at all.

use std::collections::HashSet;

use ndarray::{ArrayD, Axis};

use crate::catalog::Ranking;
use crate::execute::StepResults;
use crate::plan::Part;
use crate::value::{Tensor, Value};

/// The subject's results as they would be, had it made the reference's choices. `None` if its indices are no fair
/// answer, and so its results are compared as they are.
pub(super) fn with_choices_of(
    reference: &StepResults,
    subject: &StepResults,
    input: &Tensor,
    ranking: Ranking,
) -> Option<StepResults> {
    let (wanted, given) = (indices(&reference.output)?, indices(&subject.output)?);
    (wanted.shape() == given.shape() && wanted.shape().len() == input.shape().len()).then_some(())?;
    let axis = Axis(ranking.axis);
    let (elements, wanted_array, given_array) = (array(input)?, array(&wanted)?, array(&given)?);
    let (mut in_output, mut in_input) = (Vec::new(), Vec::new());
    let choices = wanted_array.lanes(axis).into_iter().zip(given_array.lanes(axis));
    for (lane, (theirs, ours)) in elements.lanes(axis).into_iter().zip(choices) {
        let lane = lane.to_vec();
        let theirs = ranked(&lane, &theirs.to_vec(), ranking)?;
        let ours = ranked(&lane, &ours.to_vec(), ranking)?;
        let pairs = || theirs.iter().zip(&ours);
        pairs()
            .all(|(a, b)| canonical(lane[a.index]).total_cmp(&canonical(lane[b.index])).is_eq())
            .then_some(())?;
        in_output.push(pairs().map(|(to, from)| (to.place, from.place)).collect());
        let left_out = left_out_by(&theirs, &ours).into_iter().zip(left_out_by(&ours, &theirs));
        in_input.push(pairs().map(|(to, from)| (to.index, from.index)).chain(left_out).collect());
    }

    let mut results = subject.clone();
    let indices = wanted.cast(given.dtype());
    results.output = match subject.output.items() {
        Some([Value::Tensor(values), _]) if values.shape() == wanted.shape() => {
            (moved(values, axis, &in_output)?, indices).into()
        }
        Some(_) => return None,
        None => indices.into(),
    };
    for (key, gradient) in results.grads.iter_mut().flatten() {
        if key.part == Part::ArgumentGradient && gradient.shape() == input.shape() {
            *gradient = moved(gradient, axis, &in_input)?;
        }
    }
    Some(results)
}

/// An element that a side chose: where it stands in the output, and where in the input.
struct Choice {
    place: usize,
    index: usize,
}

fn indices(output: &Value) -> Option<Tensor> {
    output.items().map_or(Some(output), <[_]>::last)?.to().ok()
}

fn array(tensor: &Tensor) -> Option<ArrayD<f64>> {
    ArrayD::from_shape_vec(tensor.shape(), tensor.reals()).ok()
}

/// All NaN rank alike, and so do both zeros.
fn canonical(element: f64) -> f64 {
    if element.is_nan() { f64::NAN } else { element + 0.0 }
}

/// One side's choices in the order in which they must agree. `None` if an index repeats or is out of range.
fn ranked(lane: &[f64], indices: &[f64], ranking: Ranking) -> Option<Vec<Choice>> {
    let mut seen = HashSet::new();
    let choice = |(place, &index): (usize, &f64)| {
        let is_fair = (0.0..lane.len() as f64).contains(&index) && seen.insert(index as usize);
        is_fair.then_some(Choice { place, index: index as usize })
    };
    let mut choices: Vec<Choice> = indices.iter().enumerate().map(choice).collect::<Option<_>>()?;
    if !ranking.is_sorted {
        choices.sort_by(|a, b| canonical(lane[a.index]).total_cmp(&canonical(lane[b.index])));
    }
    Some(choices)
}

fn left_out_by(side: &[Choice], other: &[Choice]) -> Vec<usize> {
    let chosen: HashSet<usize> = side.iter().map(|choice| choice.index).collect();
    other.iter().map(|choice| choice.index).filter(|index| !chosen.contains(index)).collect()
}

/// Each lane has its own moves, as pairs of the new place and the old.
fn moved(tensor: &Tensor, axis: Axis, moves: &[Vec<(usize, usize)>]) -> Option<Tensor> {
    let mut all = array(tensor)?;
    for (mut lane, moves) in all.lanes_mut(axis).into_iter().zip(moves) {
        let old = lane.to_owned();
        moves.iter().for_each(|&(to, from)| lane[to] = old[from]);
    }
    let moved = Tensor::from_numbers(tensor.dtype(), tensor.shape(), all).ok()?;
    Some(moved.with_requires_grad(tensor.requires_grad()))
}
