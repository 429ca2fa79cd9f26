//! Dropout: the mask is read from the output, and everything else must follow from it.

use super::sample::Wanted;
use super::tally::Coin;
use super::{Audit, Sample};

/// The value that SELU tends to for large negative inputs, without its sign.
const SELU_FLOOR: f64 = 1.758_099_340_847_376_6;

pub(super) fn audit(audit: &mut Audit, sample: &Sample, p: f64, drawn_axes: usize, alpha: bool) {
    let floor = if alpha { SELU_FLOOR } else { 0.0 };
    let gain = if alpha { ((floor * floor * p + 1.0) * (1.0 - p)).powf(-0.5) } else { 1.0 / (1.0 - p) };
    // Multiplying by the mask, as PyTorch does, makes NaN of a dropped infinity.
    let factor = |dropped: bool| if dropped { 0.0 } else { gain };
    let wanted = |at: usize, dropped: bool| {
        let scaled = sample.input.values[at] * factor(dropped);
        let shift = floor * gain * if dropped { p - 1.0 } else { p };
        Wanted { value: scaled + shift, scale: scaled.abs() + floor * gain }
    };
    let wanted_gradient = |upstream: f64, dropped: bool| Wanted::from(upstream * factor(dropped));

    // Where the input makes both fates look alike, the gradient may still tell them apart.
    let by_output = |at: usize| fate(sample, sample.output.values[at], |dropped| wanted(at, dropped));
    let by_gradient = |at: usize| {
        let (upstream, gradient) = sample.backward.as_ref()?;
        fate(sample, gradient.values[at], |dropped| wanted_gradient(upstream[at], dropped))
    };
    let (drawn, together) = sample.input.shape.split_at(drawn_axes);
    let together: usize = together.iter().product();
    let members = |unit: usize| unit * together..(unit + 1) * together;
    let fates: Vec<Option<bool>> = (0..sample.input.values.len().checked_div(together).unwrap_or(0))
        .map(|unit| members(unit).find_map(by_output).or_else(|| members(unit).find_map(by_gradient)))
        .collect();
    let dropped = |at: usize| fates[at / together].unwrap_or(false);

    let unit = if together == 1 { "an element" } else { "a channel" };
    let rule = format!("{unit} must be dropped or else scaled by {gain:.6} as a whole");
    audit.hold(sample, &sample.output, &rule, |at| wanted(at, dropped(at)));
    if let Some((upstream, gradient)) = &sample.backward {
        let rule = "the gradient must have the output's mask and scale";
        audit.hold(sample, gradient, rule, |at| wanted_gradient(upstream[at], dropped(at)));
    }
    let coins: Vec<_> = fates.iter().map(|fate| fate.map(|_| Coin::new(p, *fate))).collect();
    audit.tallies.count_essential(&format!("{unit} is dropped"), coins.iter().flatten().copied());
    audit.tallies.count_neighbours(drawn, coins);
}

/// Whether a number is that of a dropped element; `None` if no number could tell.
fn fate(sample: &Sample, actual: f64, wanted: impl Fn(bool) -> Wanted) -> Option<bool> {
    let (kept, dropped) = (wanted(false), wanted(true));
    let alike = sample.is_close(dropped.value, Wanted { scale: 2.0 * kept.scale, ..kept });
    (!alike).then(|| sample.is_close(actual, dropped))
}
