//! Which side's gradient is wrong: each is held against finite differences of its own forward pass.

use crate::check::{Outcome, Party, Results, Slope, Standard, Trial, beyond_differences, run, run_subject};
use crate::spec::Case;
use crate::value::{Answer, Tensor};

/// A gradient agrees with a slope if it is nearer than this share of the gap between the two sides.
const NEAR: f64 = 0.25;

/// Adds a note if only gradients differ, and finite differences can tell them apart.
pub(super) fn blame(
    case: &Case,
    outcome: &mut Outcome,
    subject: &mut Party<'_>,
    reference: &mut Party<'_>,
) -> Answer<()> {
    let Outcome { verdict, evidence, subject: results } = outcome;
    let between_sides = verdict.mismatches.iter().filter(|mismatch| mismatch.standard == Standard::Reference);
    let names: Option<Vec<&str>> = between_sides
        .map(|m| m.what.strip_prefix("grad.").filter(|_| m.step.is_none_or(|s| s == 1)))
        .collect();
    let (Some(name), None) =
        (names.and_then(|names| names.first().copied()), beyond_differences(case, &evidence.trial))
    else {
        return Ok(());
    };
    let gradient = |results: &Results| results.steps.first()?.grads.as_ref()?.get(name).cloned();
    let gradients = [gradient(results), gradient(&evidence.rounded)];
    let Some(direction) = difference(&gradients) else { return Ok(()) };

    let mut trial = evidence.trial.clone();
    trial.steps.truncate(1);
    (trial.steps[0].call.trace, trial.shares_state) = (false, true);
    let widest = |party: &Party<'_>| {
        if party.offer.dtypes.contains(&trial.build.dtype.widened()) {
            trial.widened()
        } else {
            Ok(trial.clone())
        }
    };
    let trials = [widest(subject)?, widest(reference)?];
    let slopes = [
        Slope::measure(&mut |trial| run_subject(case, trial, subject.side), &trials[0], name, &direction)?,
        Slope::measure(
            &mut |trial: &Trial| Ok(run(reference.side, &trial.for_reference())),
            &trials[1],
            name,
            &direction,
        )?,
    ];
    let agrees = |side: usize| {
        let slope = slopes[side].as_ref()?;
        let predicted = [0, 1].map(|side| slope.predicted_by(gradients[side].as_ref()));
        let near = NEAR * (predicted[0] - predicted[1]).abs();
        (slope.uncertainty < near / 2.0).then(|| (predicted[side] - slope.measured).abs() < near)
    };
    let finding = match (agrees(0), agrees(1)) {
        (Some(false), Some(true)) => "the subject's is wrong, and the reference's is right",
        (Some(true), Some(false)) => "the reference's is wrong, and the subject's is right",
        (Some(false), Some(false)) => "both sides' are wrong",
        (Some(true), Some(true)) => "each side's is right for its own forward pass",
        (None, Some(true)) => "the reference's is right, and the subject's could not be measured",
        (Some(true), None) => "the subject's is right, and the reference's could not be measured",
        (Some(false), None) => "the subject's is wrong, and the reference's could not be measured",
        (None, Some(false)) => "the reference's is wrong, and the subject's could not be measured",
        (None, None) => "neither side can be ruled out: it is at a kink, or the difference is too small",
    };
    let note = format!("by finite differences of each side's own forward pass, of `grad.{name}` {finding}");
    verdict.note(note);
    Ok(())
}

/// The direction in which the two gradients disagree most.
fn difference([subject, reference]: &[Option<Tensor>; 2]) -> Option<Vec<num_complex::Complex64>> {
    match (subject, reference) {
        (Some(a), Some(b)) => (a.shape() == b.shape())
            .then(|| a.numbers().into_iter().zip(b.numbers()).map(|(a, b)| a - b).collect()),
        (a, b) => a.as_ref().or(b.as_ref()).map(Tensor::numbers),
    }
}
