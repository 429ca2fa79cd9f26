//! From both sides' results to a verdict.

mod expectations;
mod faults;
mod law;
mod step;
mod taps;
mod unread;

use step::{Findings, StepJudge};

use super::evidence::Evidence;
use super::random::Audit;
use super::run::Results;
use super::verdict::{Mismatch, Seconds, Standard, Status, Verdict};
use crate::catalog::Law;
use crate::side::Description;
use crate::spec::{Case, StateSource};
use crate::value::{Answer, Tensor};

pub(crate) use expectations::shape_difference;
pub(crate) use faults::fault_verdict;

/// The verdict before `has_parity` is applied. An error is the spec's.
pub(crate) fn judge(
    case: &Case,
    evidence: &Evidence,
    subject: &Results,
    offer: &Description,
) -> Answer<Verdict> {
    if case.raises {
        return Ok(faults::judge_rejection(subject, &evidence.rounded));
    }
    let seconds = Seconds { subject: subject.seconds, reference: evidence.rounded.seconds };
    let fault = faults::worst_fault(evidence, subject);
    if let (Some(verdict), None) = (ignored_state(case, evidence, subject), &fault) {
        return Ok(verdict);
    }
    let laws = law::laws(case, &evidence.trial);
    let lawless = lawless(case, evidence, &laws);
    if let (Some(verdict), None) = (&lawless, &fault) {
        return Ok(Verdict { seconds, ..verdict.clone() });
    }

    let mut findings = Findings { verdict: Verdict { seconds, ..Verdict::pass() }, too_noisy: None };
    let steps = subject.steps.len().min(evidence.rounded.steps.len());
    let mut audits = [Audit::default(), Audit::default()];
    for index in (0..steps).filter(|_| lawless.is_none()) {
        let mut judge = StepJudge::new(case, evidence, index, &mut findings);
        judge.taps(&subject.steps[index], fault.is_some())?;
        match &laws[index] {
            Some(law) => judge.both_against_law(law, &subject.steps[index], offer, &mut audits),
            None => judge.subject_against_reference(&subject.steps[index], offer, fault.is_some()),
        }
        judge.reference_against_catalog();
        if index + 1 == case.steps.len() && fault.is_none() {
            judge.both_against_expectations(&subject.steps[index])?;
        }
    }
    for (role, audit) in law::ROLES.into_iter().zip(audits) {
        let flaws = audit.flaws().map(|(what, flaw)| {
            Mismatch::stated(&what, role, Standard::Rule, format!("in the {role}, {flaw}"))
        });
        findings.verdict.mismatches.extend(flaws);
        findings.too_noisy = findings.too_noisy.or_else(|| audit.weakness());
    }
    Ok(conclude(findings, fault, || unread::likely_cause(case, &evidence.trial.build, subject)))
}

fn conclude(
    findings: Findings,
    fault: Option<Verdict>,
    likely_cause: impl FnOnce() -> Option<String>,
) -> Verdict {
    let Findings { mut verdict, too_noisy } = findings;
    let differs = !verdict.mismatches.is_empty();
    verdict.blamed = fault.as_ref().and_then(|fault| fault.blamed);
    (verdict.status, verdict.reason) = match (fault, too_noisy) {
        // The forward comparison stands although the backward pass failed.
        (Some(fault), _) if differs && fault.status == Status::Unsupported => {
            verdict.note(fault.reason.unwrap_or_default());
            (Status::Mismatch, None)
        }
        (Some(fault), _) if differs && fault.status == Status::Error => (Status::Mismatch, fault.reason),
        (Some(fault), _) => (fault.status, fault.reason),
        (None, _) if differs => (Status::Mismatch, None),
        (None, Some(reason)) => (Status::Inconclusive, Some(reason)),
        (None, None) => (Status::Pass, None),
    };
    if let Some(cause) = differs.then(likely_cause).flatten() {
        verdict.note(cause);
    }
    verdict
}

/// The verdict on a case that is random in a way that no law describes.
fn lawless(case: &Case, evidence: &Evidence, laws: &[Option<Law>]) -> Option<Verdict> {
    if laws.contains(&Some(Law::Buried)) {
        let reason =
            "something inside it is random, such as dropout: set `mode: eval`, or the dropout rate to 0";
        return Some(Verdict::because(Status::Inconclusive, reason));
    }
    evidence
        .random
        .as_ref()
        .filter(|_| laws.iter().all(Option::is_none))
        .map(|what| random_reference(case, what))
}

fn random_reference(case: &Case, what: &str) -> Verdict {
    let advice = match case.state.value {
        StateSource::Initial => "its initial state is random, so drop `state: initial`; or set `mode: eval`",
        _ => "set `mode: eval`, or the dropout rate to 0",
    };
    Verdict::because(
        Status::Inconclusive,
        format_args!("the reference gave two values of `{what}` in two equal runs: {advice}"),
    )
}

/// A subject that runs on weights of its own can only match by accident.
fn ignored_state(case: &Case, evidence: &Evidence, subject: &Results) -> Option<Verdict> {
    let drawn = !matches!(case.state.value, StateSource::Reference | StateSource::Initial);
    let state = evidence
        .trial
        .build
        .state
        .as_ref()
        .filter(|state| drawn && state.values().any(Tensor::requires_grad))?;
    state.keys().all(|name| subject.unread_state.contains(name)).then(|| {
        let names: Vec<&str> = state.keys().map(String::as_str).collect();
        let advice =
            "read it, bridge other names with `state_map`, or set `state: reference` if it loads its own";
        Verdict::because(
            Status::Error,
            format_args!("the subject took none of its state ({}): {advice}", names.join(", ")),
        )
    })
}
