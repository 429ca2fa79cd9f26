//! Integer results, which must be equal except where rounding decides between near ties.

use std::collections::{HashMap, HashSet};

use super::{Comparison, Found, Noise};
use crate::value::Tensor;

/// `differing` are the places where the subject is not the reference. One is excused if the reference's own
/// runs give such a value there.
pub(super) fn excusing_ties(
    actual: &Tensor,
    differing: impl Iterator<Item = usize>,
    noise: &Noise<'_>,
) -> Found {
    // The sample of an integer result is its values in several runs, one after another.
    let others = noise.exact.into_iter().chain(noise.sampled).filter(|other| other.dtype() == actual.dtype());
    let outcomes: Vec<f64> = [noise.rounded].into_iter().chain(others).flat_map(Tensor::reals).collect();
    let (values, length) = (actual.reals(), actual.shape().last().copied().unwrap_or(1));
    let runs: Vec<&[f64]> = outcomes.chunks(values.len().max(1)).collect();

    // For a row of distinct values, as `topk` gives: the first and the last place at which each was seen.
    let places_in = |row: usize| {
        let (row, mut seen) = (row * length..(row + 1) * length, HashMap::new());
        let distinct: HashSet<u64> = runs[0][row.clone()].iter().map(|value| value.to_bits()).collect();
        for (i, run) in row.flat_map(|i| runs.iter().map(move |run| (i, run))) {
            seen.entry(run[i].to_bits()).or_insert((i, i)).1 = i;
        }
        (distinct.len() == length).then_some(seen)
    };
    let mut rows = HashMap::new();
    let mut is_excused = |i: usize| {
        let (value, mut here) = (values[i], runs.iter().map(|run| run[i]));
        here.clone().any(|other| other != runs[0][i])
            && match rows.entry(i / length).or_insert_with(|| places_in(i / length)) {
                // Two values can change places if those overlap.
                Some(seen) => seen.get(&value.to_bits()).is_some_and(|own| {
                    let replaced = seen[&runs[0][i].to_bits()];
                    own.0 <= replaced.1 && replaced.0 <= own.1
                }),
                None => here.clone().any(|other| other <= value) && here.any(|other| other >= value),
            }
    };
    Found::at_places(differing.filter(|&i| !is_excused(i))).unwrap_or(Found::Settled(Comparison::Match(0.0)))
}
