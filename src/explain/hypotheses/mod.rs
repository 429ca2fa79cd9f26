//! Mistakes that ports really make. One is named only if it reproduces the subject's numbers.

mod numbers;
mod options;
mod training;
mod weights;

use super::lab::Lab;
use crate::value::Tensor;

/// Gives the words for a mistake, if an experiment confirms it.
type Hypothesis = fn(&mut Lab<'_>) -> Option<String>;

/// The likelier mistakes come first.
const HYPOTHESES: &[Hypothesis] = &[
    numbers::computed_in_f32,
    numbers::gradient_missing,
    numbers::state_not_updated,
    weights::strides_ignored,
    options::ignored,
    training::another_formula,
    options::without_effect,
    training::coupled_decay,
    options::another_choice,
    options::wrong_mode,
    numbers::not_in_place,
    options::another_activation,
    weights::transposed,
    weights::unbiased_variance,
    weights::biased_running_variance,
    options::axes_swapped,
    options::two_swapped,
    weights::gates_permuted,
    weights::kernel_flipped,
    weights::left_out,
    numbers::only_first_sample,
    weights::only_first_sample_read,
    numbers::reshaped,
    numbers::nan_swallowed,
    numbers::axes_permuted,
];

/// These fit a number, which almost any other mistake could be dressed up as. They are tried if none above holds.
const FITS: &[Hypothesis] = &[options::another_number, numbers::factor_or_offset, weights::scaled];

/// Every mistake that gives the subject's numbers, the likeliest first.
pub(super) fn causes(lab: &mut Lab<'_>) -> Vec<String> {
    // Any number of mistakes give a result that is empty or all NaN, so one of those confirms none.
    let is_blank = |tensor: &Tensor| !tensor.numbers().iter().any(|z| z.is_finite());
    if lab.wrong.iter().all(|what| lab.subject.get(what).is_some_and(is_blank)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for hypothesis in HYPOTHESES {
        found.extend(hypothesis(lab));
        found.append(&mut lab.also_found);
    }
    if found.is_empty() {
        found.extend(FITS.iter().find_map(|hypothesis| hypothesis(lab)));
        found.append(&mut lab.also_found);
    }
    found
}

/// Starts the words for a mistake that was tried on the reference.
fn matches(lab: &Lab<'_>) -> &'static str {
    if lab.is_backward() { "the backward pass matches the reference" } else { "matches the reference" }
}

/// A number as Python prints it, which is how users know their options.
pub(super) fn python(x: f64) -> String {
    match format!("{x:e}").split_once('e').map(|(digits, power)| (digits.to_owned(), power.parse::<i32>())) {
        Some((digits, Ok(power))) if !(-4..16).contains(&power) => format!("{digits}e{power:+03}"),
        _ => format!("{x:?}"),
    }
}

/// The shortest rounding of `x` that still holds.
pub(super) fn shortest(x: f64, mut holds: impl FnMut(f64) -> bool) -> Option<f64> {
    if !x.is_finite() || !holds(x) {
        return None;
    }
    let mut roundings = (0..8).filter_map(|digits| format!("{x:.digits$e}").parse().ok());
    Some(roundings.find(|&rounded| holds(rounded)).unwrap_or(x))
}
