//! Where in a tensor the differences lie, for when no cause is confirmed.

use ndarray::{ArrayD, Axis, Dimension};

use crate::compare::Difference;
use crate::judge::Outcome;
use crate::value::Tensor;

/// An element counts as wrong if its error is at least this share of the largest.
const NOTABLE: f64 = 0.01;

/// Describes the errors of the first tensor that differs, if they have a pattern.
pub(super) fn describe(outcome: &Outcome) -> Option<String> {
    let mismatch =
        outcome.verdict.between_sides().find(|it| matches!(it.difference, Difference::Elements(_)))?;
    let [actual, wanted] = outcome.tensors_of(mismatch)?;
    Some(format!("`{}` differs only {}", mismatch.what, place(&wrong_elements(&actual, &wanted)?)?))
}

fn wrong_elements(actual: &Tensor, wanted: &Tensor) -> Option<ArrayD<bool>> {
    let error = |(a, b): (num_complex::Complex64, num_complex::Complex64)| match (a - b).norm() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        error if error.is_finite() => error,
        _ => f64::MAX,
    };
    let errors: Vec<f64> = actual.numbers().into_iter().zip(wanted.numbers()).map(error).collect();
    let least = NOTABLE * errors.iter().copied().fold(0.0, f64::max);
    ArrayD::from_shape_vec(wanted.shape(), errors.iter().map(|&error| error > least).collect()).ok()
}

fn place(wrong: &ArrayD<bool>) -> Option<String> {
    let (rank, count) = (wrong.ndim(), wrong.iter().filter(|&&wrong| wrong).count());
    // A few elements lie in some row or other by chance.
    if count < 3 {
        return None;
    }
    let along = |axis: usize| {
        let size = wrong.len_of(Axis(axis));
        let hit: Vec<usize> =
            (0..size).filter(|&i| wrong.index_axis(Axis(axis), i).iter().any(|&wrong| wrong)).collect();
        let noun = match (axis, rank - axis) {
            (_, 1) if rank > 1 => "column",
            (_, 2) => "row",
            (0, 3..) => "sample",
            (1, 3..) => "channel",
            _ => "index",
        };
        match hit[..] {
            _ if hit.len() == size => None,
            [0] => Some(format!("in the first {noun} (axis {axis})")),
            [last] if last + 1 == size => Some(format!("in the last {noun} (axis {axis})")),
            [one] => Some(format!("in {noun} {one} (axis {axis})")),
            [first, .., last] if last - first + 1 == hit.len() && count >= 2 * size => {
                Some(format!("from {first} to {last} of axis {axis}"))
            }
            _ => None,
        }
    };
    let places: Vec<String> = (0..rank).filter_map(along).collect();
    if !places.is_empty() {
        return Some(places.join(", "));
    }
    let spatial = if rank > 2 { 2..rank } else { 0..rank };
    let on_border = |index: &[usize]| {
        spatial.clone().any(|axis| index[axis] == 0 || index[axis] + 1 == wrong.shape()[axis])
    };
    let has_inside = spatial.clone().all(|axis| wrong.shape()[axis] > 3);
    let all_on_border = wrong.indexed_iter().all(|(index, &wrong)| !wrong || on_border(index.slice()));
    (has_inside && all_on_border && count >= 8).then(|| "at the border".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place_of(wrong: impl Fn(&[usize]) -> bool) -> Option<String> {
        place(&ArrayD::from_shape_fn(&[2, 3, 5, 6][..], |index| wrong(index.slice())))
    }

    #[test]
    fn patterns_are_named() {
        assert_eq!(place_of(|i| i[1] == 1).unwrap(), "in channel 1 (axis 1)");
        assert_eq!(place_of(|i| i[2] == 4).unwrap(), "in the last row (axis 2)");
        assert_eq!(place_of(|i| i[2] % 4 == 0 || i[3] % 5 == 0).unwrap(), "at the border");
        assert_eq!(place_of(|_| true), None);
        assert_eq!(place_of(|i| i == [0, 0, 0, 0]), None);
    }
}
