//! A mismatch that is only an arithmetic which the case did not declare.

use crate::evidence::{Evidence, Reach, Source};
use crate::judge::{Outcome, Status, judge};
use crate::plan::Plan;
use crate::side::Description;
use crate::value::{Answer, Precision};

/// An error below this share of a precision's limit is too small to be its rounding.
const LEAST_SHARE: f64 = 0.03;
/// No arithmetic is off by this many times the limit of f32, which is a fifth of a result.
const MOST_RATIO: f64 = 1e6;

/// Names the finest precision at which the subject would pass.
pub(super) fn cause(
    plan: &Plan,
    outcome: &Outcome,
    source: &mut dyn Source<'_>,
    subject: &Description,
) -> Answer<Option<String>> {
    let own = outcome.evidence.forward_dtype();
    let in_steps_of_f32 = outcome.verdict.error_ratio * own.epsilon().max(1e-11) / f64::from(f32::EPSILON);
    if plan.criteria.tolerance.is_some() || !(f64::MIN_POSITIVE..MOST_RATIO).contains(&in_steps_of_f32) {
        return Ok(None);
    }
    let is_new = |precision: &Precision| {
        precision.is_coarser_than(own) && outcome.evidence.trial.precision != Some(Precision::Int8)
    };
    for precision in Precision::DISTINCT.into_iter().filter(is_new) {
        let mut evidence = Evidence { noise: None, ..outcome.evidence.clone() };
        evidence.trial.precision = Some(precision);
        // A recording may hold no such noise.
        let Ok(noise) = source.noise(plan, &evidence, Reach::Rounding) else { return Ok(None) };
        evidence.add_noise(noise);
        let verdict = judge(plan, &evidence, &outcome.subject, subject)?;
        if verdict.status == Status::Pass {
            let (name, also) = (precision.name(), if precision == Precision::F16 { " or tf32" } else { "" });
            return Ok((verdict.error_ratio > LEAST_SHARE).then(|| {
                format!(
                    "the error is as large as rounding to {name}{also} inside makes it; if the subject is meant to \
                     do that, set `precision: {name}`"
                )
            }));
        }
    }
    Ok(None)
}
