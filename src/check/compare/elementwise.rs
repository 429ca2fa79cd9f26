//! Rules that judge each element on its own.

use approx::abs_diff_eq;

use super::{Comparison, Excess, Found, Measure, Scale, equally_finite, largest, modulus};
use crate::spec::Tolerance;
use crate::value::{DType, Tensor};

/// For integers and booleans.
pub(super) fn equal(actual: &Tensor, wanted: &Tensor) -> Found {
    // Through f64, two large i64 values could look equal.
    let found = if let (Ok(a), Ok(b)) = (actual.to_vec::<i64>(), wanted.to_vec::<i64>()) {
        Found::at_places((0..a.len()).filter(|&i| a[i] != b[i]))
    } else {
        let (a, b) = (actual.numbers(), wanted.numbers());
        Found::at_places((0..a.len()).filter(|&i| a[i] != b[i]))
    };
    found.unwrap_or(Found::Settled(Comparison::Match(0.0)))
}

/// The default for f64, and the fallback for narrower types when the reference has no f64.
pub(super) fn fixed(dtype: DType, wanted: &Tensor, scale: Scale) -> Tolerance {
    let size = largest(&wanted.numbers()).min(1.0);
    let (rtol, size) = match dtype.real() {
        DType::F64 => (1e-7, size.max(scale.0)),
        DType::F32 => (2e-5, size),
        DType::F16 => (4e-3, size),
        _ => (2e-2, size),
    };
    Tolerance { rtol, atol: rtol * size }
}

/// `|actual - wanted| <= atol + rtol * |wanted|`
pub(super) fn within(actual: &Tensor, wanted: &Tensor, tolerance: Tolerance) -> Found {
    let (actual, wanted) = (actual.numbers(), wanted.numbers());
    if let Some(found) =
        Found::at_places((0..actual.len()).filter(|&i| !equally_finite(actual[i], wanted[i])))
    {
        return found;
    }
    let mut count = 0;
    let mut worst = (0, Excess { measure: Measure::Element, error: 0.0, limit: 0.0 });
    for (i, (&a, &b)) in actual.iter().zip(&wanted).enumerate().filter(|(_, (a, _))| a.is_finite()) {
        let (error, limit) = (modulus(a - b), tolerance.atol + tolerance.rtol * modulus(b));
        count += usize::from(!abs_diff_eq!(error, 0.0, epsilon = limit));
        let excess = Excess { measure: Measure::Element, error, limit };
        if (excess.ratio(), error) > (worst.1.ratio(), worst.1.error) {
            worst = (i, excess);
        }
    }
    match count {
        0 => Found::Settled(Comparison::Match(worst.1.ratio())),
        _ => Found::Off { count, worst: worst.0, excess: Some(worst.1) },
    }
}
