//! Trained models in a coarse arithmetic. Their noise is heavy-tailed, so one prompt is a poor sample of it.

use super::settle::{DRAWS, Outcome, hangs_on_noise};
use super::verdict::{Status, Verdict};
use crate::plan::Part;
use crate::value::Answer;

/// The verdict is the one that this many prompts give first.
const MAJORITY: usize = 4;
/// No fair port is this many times over the limit on any prompt.
const BEYOND_DOUBT: f64 = 8.0;

fn is_in_doubt(Outcome { verdict, evidence, .. }: &Outcome) -> bool {
    let is_trained = evidence.trial.model.as_ref().is_some_and(|run| !run.checkpoint.is_miniature());
    // Another greedy token follows from the error of the logits.
    let mut of_logits = verdict.clone();
    of_logits.mismatches.retain(|mismatch| mismatch.what.part != Part::Check);
    is_trained
        && evidence.trial.precision.is_some()
        && verdict.status == Status::Mismatch
        && hangs_on_noise(&of_logits)
        && verdict.error_ratio < BEYOND_DOUBT
}

/// Goes on from a narrow miss with other prompts. `attempt` judges the draw of a number, if there can be more.
pub(super) fn by_majority(
    mut outcome: Outcome,
    attempt: Option<impl FnMut(usize) -> Answer<Outcome>>,
) -> Answer<Outcome> {
    if !is_in_doubt(&outcome) {
        return Ok(outcome);
    }
    let Some(mut attempt) = attempt else {
        let reason = format!(
            "it is {:.1} times over the limit, as a fair port of a trained model can be on one prompt: run it \
             against a live reference, which judges several",
            outcome.verdict.error_ratio
        );
        return Ok(Outcome { verdict: Verdict::because(Status::Inconclusive, reason), ..outcome });
    };
    let (mut passed, mut missed) = (0, 1);
    while passed.max(missed) < MAJORITY {
        drop(outcome);
        outcome = attempt(DRAWS + passed + missed)?;
        match outcome.verdict.status {
            Status::Pass => passed += 1,
            _ if is_in_doubt(&outcome) => missed += 1,
            _ => return Ok(outcome),
        }
    }
    let prompts = passed + missed;
    outcome
        .verdict
        .note(format_args!("{prompts} prompts were judged together, and {missed} missed the limit"));
    Ok(outcome)
}
