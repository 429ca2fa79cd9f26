//! RReLU: each slope is read from the output.

use super::sample::Wanted;
use super::{Audit, Sample};

pub(super) fn audit(audit: &mut Audit, sample: &Sample, lower: f64, upper: f64) {
    let (input, output) = (&sample.input.values, &sample.output.values);
    let steepest = lower.abs().max(upper.abs());
    let ratio = |result: f64, operand: f64| {
        let readable = operand.is_finite() && operand.abs() * steepest >= sample.dtype.smallest_normal();
        readable.then(|| if result.is_nan() { lower } else { (result / operand).clamp(lower, upper) })
    };
    // At zero only the gradient shows the slope.
    let read = |at: usize| {
        let by_gradient = || {
            sample.backward.as_ref().and_then(|(upstream, gradient)| ratio(gradient.values[at], upstream[at]))
        };
        ratio(output[at], input[at]).or_else(by_gradient)
    };
    let slopes: Vec<Option<f64>> =
        (0..input.len()).map(|at| (input[at] <= 0.0).then(|| read(at)).flatten()).collect();
    let sloped = |at: usize, operand: f64| match input[at] <= 0.0 {
        true => Wanted { value: operand * slopes[at].unwrap_or(upper), scale: operand.abs() * steepest },
        false => operand.into(),
    };

    let rule = format!("a positive input must stay, and any other get a slope from {lower:.6} to {upper:.6}");
    audit.hold(sample, &sample.output, &rule, |at| sloped(at, input[at]));
    if let Some((upstream, gradient)) = &sample.backward {
        audit.hold(sample, gradient, "the gradient must have the output's slopes", |at| {
            sloped(at, upstream[at])
        });
    }
    let error = 2.0 * sample.dtype.epsilon() * steepest;
    let share = |slope: f64| (slope - lower) / (upper - lower);
    let draws: Vec<_> =
        slopes.iter().map(|slope| slope.map(|slope| (share(slope - error), share(slope + error)))).collect();
    // With every input positive, nothing was drawn.
    if input.iter().any(|&x| x <= 0.0) {
        audit.tallies.count_uniform("a slope", &sample.input.shape, &draws);
    }
}
