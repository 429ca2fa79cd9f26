//! Runs a case on two sides until its verdict no longer hangs on luck.

use super::compare::Difference;
use super::draw::Seed;
use super::evidence::{Evidence, gather, traced};
use super::judge::judge;
use super::run::Results;
use super::spread::{Reach, Spread, has_spread, spread_at};
use super::state_map::run_subject;
use super::trial::Trial;
use super::verdict::{Status, Verdict};
use crate::side::{Description, Side};
use crate::spec::Case;
use crate::value::{Answer, DType};

/// How often a case is drawn when a draw cannot be judged.
pub(super) const DRAWS: usize = 4;

/// A side that is ready to run, and what it offers.
pub(crate) struct Party<'a> {
    pub side: &'a mut dyn Side,
    pub offer: &'a Description,
}

/// A verdict, with what it rests on.
pub(crate) struct Outcome {
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub subject: Results,
}

/// Makes the trial for a seed; it may need a side to run the `*_fn` keys.
pub(crate) type Draw<'a> = dyn FnMut(Seed) -> Answer<Trial> + 'a;

pub(crate) fn settle(
    case: &Case,
    seed: Seed,
    draw: &mut Draw<'_>,
    subject: &mut Party<'_>,
    reference: &mut Party<'_>,
) -> Answer<Outcome> {
    let mut attempt = 0;
    loop {
        let seed = seed.with(attempt);
        let watches_parameters = subject.offer.state || !case.expect.state.is_empty();
        let trial = Trial { watches_parameters, ..draw(seed)? };
        let trial = if case.taps.is_empty() { trial } else { trial.traced() };
        let evidence = gather(case, trial, seed, reference.side, reference.offer)?;
        let mut outcome =
            try_subject(case, evidence, subject, &mut |evidence| traced(evidence, reference.side))?;
        let measure =
            &mut |evidence: &Evidence, reach| spread_at(case, evidence, reference.side, reach, seed);
        let unlucky = !is_settled(case, &mut outcome, subject.offer, measure)?;
        attempt += 1;
        if !unlucky || attempt == DRAWS {
            if attempt > 1 {
                outcome.verdict.note(format_args!(
                    "this is draw {attempt}: those before were too noisy, or too near a kink, to judge"
                ));
            }
            return Ok(outcome);
        }
    }
}

/// Only the subject's run shows whether it taps, and so whether `trace` must add the reference's values.
pub(crate) fn try_subject(
    case: &Case,
    mut evidence: Evidence,
    subject: &mut Party<'_>,
    trace: &mut dyn FnMut(Evidence) -> Answer<Evidence>,
) -> Answer<Outcome> {
    let reference = &evidence.rounded;
    let worth_running = if case.raises { reference.is_alive() } else { !reference.steps.is_empty() };
    let results =
        if worth_running { run_subject(case, &evidence.trial, subject.side)? } else { Results::default() };
    if !case.raises && results.steps.iter().any(|step| !step.taps.is_empty()) {
        evidence = trace(evidence)?;
    }
    let verdict = match &evidence.rounded.fault {
        Some((stage, fault)) if case.raises && !worth_running => {
            super::judge::fault_verdict(super::Role::Reference, *stage, fault)
        }
        _ => judge(case, &evidence, &results, subject.offer)?,
    };
    Ok(Outcome { verdict, evidence, subject: results })
}

/// One run of the reference is a small sample of its noise, so a miss is judged again by a larger one.
/// Returns whether another draw could add nothing.
pub(super) fn is_settled(
    case: &Case,
    outcome: &mut Outcome,
    offer: &Description,
    measure: &mut dyn FnMut(&Evidence, Reach) -> Answer<Spread>,
) -> Answer<bool> {
    let Outcome { verdict, evidence, subject } = outcome;
    if !has_spread(evidence) || case.tolerance.is_some() {
        return Ok(true);
    }
    if missed_only_limits(verdict) {
        evidence.spread = Some(measure(evidence, Reach::Rounding)?);
        *verdict = judge(case, evidence, subject, offer)?;
    }
    let dtype = evidence.trial.build.dtype;
    let only_gradients = verdict.mismatches.iter().all(|mismatch| mismatch.what.starts_with("grad."));
    if dtype.real() == DType::F32 && missed_only_limits(verdict) && only_gradients {
        let pushed = Evidence { spread: Some(measure(evidence, Reach::Kink)?), ..evidence.clone() };
        return Ok(judge(case, &pushed, subject, offer)?.status == Status::Mismatch);
    }
    Ok(verdict.status != Status::Inconclusive)
}

/// Whether a wider limit could turn the verdict.
fn missed_only_limits(verdict: &Verdict) -> bool {
    let over_limit =
        |difference: &Difference| matches!(difference, Difference::Elements(found) if found.excess.is_some());
    verdict.status == Status::Mismatch
        && verdict.reason.is_none()
        && verdict.mismatches.iter().all(|mismatch| over_limit(&mismatch.difference))
}
