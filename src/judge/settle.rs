//! Judges a subject until its verdict no longer hangs on luck.

use std::collections::HashSet;

use super::verdict::{Mismatch, Role, Status, Verdict};
use super::{fault_verdict, judge};
use crate::compare::Difference;
use crate::evidence::{Evidence, Reach, Source};
use crate::execute::{Results, Session};
use crate::plan::{Plan, Trial};
use crate::side::Description;
use crate::value::{Answer, DType, Tensor};

/// How often a case is drawn when its draws cannot be judged.
pub(crate) const DRAWS: usize = 4;

/// A verdict, with what it rests on.
pub(crate) struct Outcome {
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub subject: Results,
}

impl Outcome {
    /// The subject's and the reference's tensor, for a mismatch between them.
    pub fn tensors_of(&self, mismatch: &Mismatch) -> Option<[Tensor; 2]> {
        let sides = [&self.subject, &self.evidence.rounded];
        let [actual, wanted] =
            sides.map(|side| side.steps.get(mismatch.step_index())?.tensors().swap_remove(&mismatch.what));
        Some([actual?, wanted?])
    }
}

/// Whether another draw could give a better verdict.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Luck {
    Fair,
    /// The draw is too noisy to judge, or lies near a kink.
    Bad,
}

/// Tries up to `draws` draws until one is fair. Gives the last result, its luck and how many were tried.
pub(crate) fn redraw<T>(
    draws: usize,
    mut attempt: impl FnMut(usize) -> Answer<(T, Luck)>,
) -> Answer<(T, Luck, usize)> {
    let mut tried = 0;
    loop {
        let (result, luck) = attempt(tried)?;
        tried += 1;
        if luck == Luck::Fair || tried == draws {
            return Ok((result, luck, tried));
        }
    }
}

pub(crate) fn settle(plan: &Plan, source: &mut dyn Source<'_>, subject: &mut Session<'_>) -> Answer<Outcome> {
    let is_live = source.reference().is_some();
    let (mut outcome, luck, tried) = redraw(if is_live { DRAWS } else { 1 }, |draw| {
        let mut outcome = try_subject(plan, source.evidence(plan, draw)?, source, subject)?;
        let luck = judge_by_more_noise(plan, &mut outcome, source, subject.description)?;
        Ok((outcome, luck))
    })?;
    let verdict = &mut outcome.verdict;
    if tried > 1 {
        verdict.note(format_args!(
            "this is draw {tried}: those before were too noisy, or too near a kink, to judge"
        ));
    } else if luck == Luck::Bad && verdict.status == Status::Mismatch {
        verdict.note(
            "this draw is near a kink, so rounding may have flipped a gradient; to rule that out, record it \
             again with another --seed",
        );
    }
    Ok(outcome)
}

fn try_subject(
    plan: &Plan,
    mut evidence: Evidence,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
) -> Answer<Outcome> {
    let (reference, raises) = (&evidence.rounded, plan.criteria.raises);
    let worth_running = if raises { reference.is_alive() } else { !reference.steps.is_empty() };
    let mut results =
        if worth_running { subject.run_subject(plan, &evidence.trial)? } else { Results::default() };
    trace_named_taps(plan, &evidence.trial, &mut results, subject)?;
    // Only the subject's run shows whether it taps, and so whether the reference must be traced.
    if !raises && results.steps.iter().any(|step| !step.taps.is_empty()) {
        evidence = source.traced(evidence)?;
    }
    let verdict = match &evidence.rounded.fault {
        Some((stage, fault)) if raises && !worth_running => fault_verdict(Role::Reference, *stage, fault),
        _ => judge(plan, &evidence, &results, subject.description)?,
    };
    Ok(Outcome { verdict, evidence, subject: results })
}

/// A subject that makes no taps by hand can still trace the ones that the case names. Tracing can change how
/// it runs, as with compiled code, so only those taps come from that run.
fn trace_named_taps(
    plan: &Plan,
    trial: &Trial,
    results: &mut Results,
    subject: &mut Session<'_>,
) -> Answer<()> {
    let named: HashSet<&String> = plan.criteria.taps.iter().collect();
    if named.is_empty() || results.fault.is_some() || results.steps.iter().any(|step| !step.taps.is_empty()) {
        return Ok(());
    }
    let traced = subject.run_subject_as(plan, trial, trial.for_subject().with_trace(true), None)?;
    for (step, mut traced) in results.steps.iter_mut().zip(traced.unless_dead()?.steps) {
        traced.taps.retain(|name, _| named.contains(name));
        step.taps = traced.taps;
    }
    Ok(())
}

/// One run of the reference is a small sample of its noise, so a miss is judged again by a larger one.
fn judge_by_more_noise(
    plan: &Plan,
    Outcome { verdict, evidence, subject }: &mut Outcome,
    source: &mut dyn Source<'_>,
    description: &Description,
) -> Answer<Luck> {
    if !evidence.has_noise() || plan.criteria.tolerance.is_some() {
        return Ok(Luck::Fair);
    }
    if missed_only_limits(verdict) {
        evidence.noise = Some(source.noise(plan, evidence, Reach::Rounding)?);
        *verdict = judge(plan, evidence, subject, description)?;
    }
    let only_gradients = verdict.mismatches.iter().all(|mismatch| mismatch.what.is_gradient());
    let is_unlucky = if plan.dtype.real() == DType::F32 && missed_only_limits(verdict) && only_gradients {
        let pushed = Evidence { noise: Some(source.noise(plan, evidence, Reach::Kink)?), ..evidence.clone() };
        judge(plan, &pushed, subject, description)?.status != Status::Mismatch
    } else {
        verdict.status == Status::Inconclusive
    };
    Ok(if is_unlucky { Luck::Bad } else { Luck::Fair })
}

/// Whether a wider limit could turn the verdict.
fn missed_only_limits(verdict: &Verdict) -> bool {
    let over_limit =
        |difference: &Difference| matches!(difference, Difference::Elements(found) if found.excess.is_some());
    verdict.status == Status::Mismatch
        && verdict.reason.is_none()
        && verdict.mismatches.iter().all(|mismatch| over_limit(&mismatch.difference))
}
