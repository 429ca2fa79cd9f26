//! Rules that judge each element on its own.

use approx::abs_diff_eq;
use num_traits::Float;

use super::{Comparison, Excess, Found, Measure, Scale, equally_finite, largest, modulus};
use crate::spec::Tolerance;
use crate::value::{DType, Flat, Tensor};

/// The distance between two integers or booleans at one place.
fn distance(actual: &Flat, wanted: &Flat, i: usize) -> f64 {
    // Through f64, two large values could look equal.
    let whole = |flat: &Flat| {
        let signed = flat.stored::<i64>(&(i..i + 1)).map(|it| i128::from(it[0]));
        signed.or_else(|| flat.stored::<u64>(&(i..i + 1)).map(|it| it[0].into()))
    };
    match (whole(actual), whole(wanted)) {
        (Some(a), Some(b)) => a.abs_diff(b) as f64,
        _ => modulus(actual.at(i) - wanted.at(i)),
    }
}

/// The places where integers or booleans differ.
pub(super) fn unequal(actual: &Tensor, wanted: &Tensor) -> impl Iterator<Item = usize> + use<> {
    let (actual, wanted) = (Flat::of(actual), Flat::of(wanted));
    (0..actual.len()).filter(move |&i| distance(&actual, &wanted, i) != 0.0)
}

pub(super) fn integers(actual: &Tensor, wanted: &Tensor, Tolerance { rtol, atol }: Tolerance) -> Found {
    let (actual, wanted) = (Flat::of(actual), Flat::of(wanted));
    let places = 0..actual.len();
    let excess = |i| Excess {
        measure: Measure::Element,
        error: distance(&actual, &wanted, i),
        limit: atol + rtol * modulus(wanted.at(i)),
    };
    let count =
        places.clone().map(excess).filter(|it| !abs_diff_eq!(it.error, 0.0, epsilon = it.limit)).count();
    match places.max_by(|&a, &b| excess(a).ratio().total_cmp(&excess(b).ratio())) {
        Some(worst) if count > 0 => Found::Off { count, worst, excess: Some(excess(worst)) },
        worst => Found::Settled(Comparison::Match(worst.map_or(0.0, |worst| excess(worst).ratio()))),
    }
}

/// A tolerance that needs no noise, and is lenient for most results of the type. Integers get none.
pub(crate) fn fixed_tolerance(dtype: DType, wanted: &Tensor, scale: Scale) -> Tolerance {
    let size = largest(wanted).min(1.0);
    let (rtol, size) = match dtype.real() {
        _ if !wanted.dtype().is_floating() => (0.0, 0.0),
        DType::F64 => (1e-7, size.max(scale.0)),
        DType::F32 => (2e-5, size),
        DType::F16 => (4e-3, size),
        _ => (2e-2, size),
    };
    Tolerance { rtol, atol: rtol * size }
}

/// `|actual - wanted| <= atol + rtol * |wanted|`
pub(super) fn within(actual: &Tensor, wanted: &Tensor, tolerance: Tolerance) -> Found {
    let (mut actual, mut wanted) = (Flat::of(actual), Flat::of(wanted));
    let mut count = 0;
    let mut worst = (0, Excess { measure: Measure::Element, error: 0.0, limit: 0.0 });
    for block in actual.blocks() {
        // Most blocks hold no element that fails, or is the worst so far.
        let share = (worst.1.ratio() * (1.0 + 1e-9)).min(1.0);
        let (atol, rtol) = (share * tolerance.atol, share * tolerance.rtol);
        if let (Some(a), Some(b)) = (actual.stored(&block), wanted.stored(&block))
            && all_within(a, b, safely_below(atol), safely_below(rtol).max(0.0))
        {
            continue;
        }
        if let (Some(a), Some(b)) = (actual.reals(&block), wanted.reals(&block))
            && all_within(a, b, atol, rtol)
        {
            continue;
        }
        let misplaced = |&i: &usize| !equally_finite(actual.at(i), wanted.at(i));
        if block.clone().any(|i| misplaced(&i)) {
            return Found::at_places((block.start..actual.len()).filter(misplaced))
                .expect("this block has one");
        }
        for (i, a, b) in block.map(|i| (i, actual.at(i), wanted.at(i))).filter(|(_, a, _)| a.is_finite()) {
            let (error, limit) = (modulus(a - b), tolerance.atol + tolerance.rtol * modulus(b));
            count += usize::from(!abs_diff_eq!(error, 0.0, epsilon = limit));
            let excess = Excess { measure: Measure::Element, error, limit };
            if (excess.ratio(), error) > (worst.1.ratio(), worst.1.error) {
                worst = (i, excess);
            }
        }
    }
    match count {
        0 => Found::Settled(Comparison::Match(worst.1.ratio())),
        _ => Found::Off { count, worst: worst.0, excess: Some(worst.1) },
    }
}

/// Whether every error is finite and within its limit. Having no branch, this is vectorised.
fn all_within<T: Float>(actual: &[T], wanted: &[T], atol: T, rtol: T) -> bool {
    // An infinite error leaves infinity or NaN, whatever the limit.
    let within = |(&a, &b): (&T, &T)| (a - b).abs() - (atol + rtol * b.abs()) <= T::zero();
    actual.iter().zip(wanted).fold(true, |all, pair| all & within(pair))
}

/// Lower by more than f32 arithmetic can round or underflow, so what passes with it passes in f64 too.
fn safely_below(tolerance: f64) -> f32 {
    ((tolerance * (1.0 - 1e-6)) as f32).min(f32::MAX) - f32::MIN_POSITIVE
}
