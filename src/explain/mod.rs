//! Says where a mismatch begins and why. All of it reruns the sides, so it comes only after a failure.

mod blame;
mod divergence;
mod edges;
mod hypotheses;
mod lab;
mod pattern;

use lab::Lab;

use crate::check::{Outcome, Party, Standard, Status};
use crate::spec::Case;
use crate::value::Answer;

/// Adds to a mismatch what experiments show of it. With no `reference`, a recording stands for it.
pub(crate) fn explain(
    case: &Case,
    outcome: &mut Outcome,
    subject: &mut Party<'_>,
    reference: Option<&mut Party<'_>>,
) {
    let verdict = &outcome.verdict;
    let between_sides = verdict.mismatches.iter().any(|mismatch| mismatch.standard == Standard::Reference);
    if verdict.status != Status::Mismatch || !between_sides || outcome.evidence.random.is_some() {
        return;
    }
    if let Err(fault) = investigate(case, outcome, subject, reference) {
        outcome.verdict.note(format_args!("the search for a cause stopped: {fault}"));
    }
}

fn investigate(
    case: &Case,
    outcome: &mut Outcome,
    subject: &mut Party<'_>,
    mut reference: Option<&mut Party<'_>>,
) -> Answer<()> {
    let suspect = divergence::locate(case, outcome, subject, reference.as_deref_mut())?;
    let Some(reference) = reference else {
        pattern::describe(outcome);
        outcome.verdict.note("the cause is unavailable against a recording: finding it reruns the reference");
        return Ok(());
    };
    outcome.verdict.cause = edges::cause(case, outcome, subject, reference)?;
    if let (Some(suspect), None) = (&suspect, &outcome.verdict.cause) {
        outcome.verdict.cause =
            Lab::for_layer(outcome, suspect, reference)?.and_then(|mut lab| hypotheses::cause(&mut lab));
    }
    if outcome.verdict.cause.is_none() {
        let mut lab = Lab::for_case(case, outcome, reference);
        let verdict = &mut outcome.verdict;
        verdict.cause = hypotheses::cause(&mut lab);
        if lab.is_spent() && verdict.cause.is_none() && verdict.first_divergence.is_none() {
            verdict
                .note("only a few causes could be tried on the whole model; taps would narrow it to a layer");
        }
    }
    if outcome.verdict.cause.is_none() {
        pattern::describe(outcome);
    }
    blame::blame(case, outcome, subject, reference)
}
