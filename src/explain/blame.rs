//! Which side's gradient is wrong: each is held against finite differences of its own forward pass.

use crate::execute::{Results, Session};
use crate::judge::{Outcome, Slope, beyond_differences};
use crate::plan::{Plan, Trial};
use crate::value::{Answer, Tensor};

/// A gradient agrees with a slope if it is nearer than this share of the gap between the two sides.
const NEAR: f64 = 0.25;

/// Says which side is wrong, if only gradients differ.
pub(super) fn blame(
    plan: &Plan,
    outcome: &Outcome,
    subject: &mut Session<'_>,
    reference: &mut Session<'_>,
) -> Answer<Option<String>> {
    let (mut mismatches, evidence) = (outcome.verdict.between_sides(), &outcome.evidence);
    let only_gradients = mismatches.clone().all(|it| it.what.is_gradient() && it.step_index() == 0);
    let (Some(first), true, None) =
        (mismatches.next(), only_gradients, beyond_differences(plan, &evidence.trial))
    else {
        return Ok(None);
    };
    let key = &first.what;
    for (role, results) in [("subject", &outcome.subject), ("reference", &evidence.rounded)] {
        if results.steps.first().is_some_and(|step| step.frozen.contains(key)) {
            return Ok(Some(format!("`{}` is frozen in the {role}, so it has no gradient there", key.path)));
        }
    }
    let gradient = |results: &Results| results.steps.first()?.grads.as_ref()?.get(key).cloned();
    let gradients = [gradient(&outcome.subject), gradient(&evidence.rounded)];
    let Some(direction) = difference(&gradients) else { return Ok(None) };

    let trial = Trial { shares_state: true, ..evidence.trial.until(0).with_trace(false) };
    let widest = |side: &Session<'_>| match side.description.dtypes.contains(&trial.build.dtype.widened()) {
        true => trial.widened(),
        false => Ok(trial.clone()),
    };
    let trials = [widest(subject)?, widest(reference)?];
    let slopes = [
        Slope::measure(&mut |trial| subject.run_subject(plan, trial), &trials[0], key, &direction)?,
        Slope::measure(&mut |trial| Ok(reference.run(&trial.for_reference())), &trials[1], key, &direction)?,
    ];
    let agrees = |side: usize| {
        let slope = slopes[side].as_ref()?;
        let predicted = [0, 1].map(|side| slope.predicted_by(gradients[side].as_ref()));
        let near = NEAR * (predicted[0] - predicted[1]).abs();
        (slope.uncertainty + slope.unseen < near / 2.0)
            .then(|| (predicted[side] - slope.measured).abs() < near)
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
    Ok(Some(format!("by finite differences of each side's own forward pass, of `{key}` {finding}")))
}

/// The direction in which the two gradients disagree most.
fn difference([subject, reference]: &[Option<Tensor>; 2]) -> Option<Vec<num_complex::Complex64>> {
    match (subject, reference) {
        (Some(a), Some(b)) => (a.shape() == b.shape())
            .then(|| a.numbers().into_iter().zip(b.numbers()).map(|(a, b)| a - b).collect()),
        (a, b) => a.as_ref().or(b.as_ref()).map(Tensor::numbers),
    }
}
