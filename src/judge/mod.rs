//! From evidence and the subject's results to a verdict.

mod blank;
mod expectations;
mod faults;
mod gradcheck;
mod heat;
mod origins;
mod prompts;
mod quantized;
mod random;
mod random_step;
mod ranking;
mod sequence;
mod settle;
mod step;
mod taps;
mod unread;
mod verdict;

pub(crate) use expectations::shape_difference;
pub(crate) use faults::fault_verdict;
pub(crate) use gradcheck::{Slope, beyond_differences, gradcheck};
pub(crate) use heat::HeatMap;
pub(crate) use quantized::Loss;
use random::Audit;
pub(crate) use settle::{DRAWS, Luck, Outcome, differs_from_itself, redraw, settle};
use step::{Findings, StepJudge};
pub(crate) use verdict::{Compared, LayerError, Mismatch, Role, Seconds, Standard, Status, Verdict};

use crate::catalog::Randomness;
use crate::evidence::Evidence;
use crate::execute::Results;
use crate::plan::{Plan, StateOrigin};
use crate::side::{Artifact, Description};
use crate::spec::Quantized;
use crate::value::{Answer, DType, Tensor};

/// The verdict before `has_parity` is applied. `description` is the subject's. An error is the spec's.
pub(crate) fn judge(
    plan: &Plan,
    evidence: &Evidence,
    subject: &Results,
    description: &Description,
) -> Answer<Verdict> {
    if plan.criteria.raises {
        return Ok(faults::judge_rejection(subject, &evidence.rounded));
    }
    let seconds = Seconds { subject: subject.seconds, reference: evidence.rounded.seconds };
    let fault = faults::worst_fault(evidence, subject);
    if let (Some(verdict), None) = (ignored_state(plan, evidence, subject, description), &fault) {
        return Ok(verdict);
    }
    let randomness = plan.randomness(&evidence.trial);
    let unpredictable = unpredictable(plan, evidence, &randomness);
    if let (Some(reason), None) = (&unpredictable, &fault) {
        return Ok(Verdict { seconds, ..Verdict::because(Status::Inconclusive, reason) });
    }

    let mut findings =
        Findings::new(Verdict { seconds, notes: evidence.trial.notes.clone(), ..Verdict::pass() });
    let steps = subject.steps.iter().take(evidence.rounded.steps.len()).filter(|_| unpredictable.is_none());
    let (inferred, working_dtype) = (plan.inferred_outputs(&evidence.trial), evidence.working_dtype());
    let mut audits = [Audit::default(), Audit::default()];
    for (index, results) in steps.enumerate() {
        let mut judge = StepJudge::new(plan, evidence, index, working_dtype, results, &mut findings);
        let inferred = inferred[index].as_ref();
        judge.taps(results, fault.is_some())?;
        match &randomness[index] {
            Some(random) => {
                judge.both_against_distribution(random, inferred, results, description, &mut audits)
            }
            None => judge.subject_against_reference(results, description, fault.is_some()),
        }
        judge.reference_against_inferred(inferred);
        if index + 1 == plan.steps && fault.is_none() {
            judge.both_against_expectations(results)?;
        }
    }
    for (role, audit) in random_step::ROLES.into_iter().zip(audits) {
        let flaws = audit
            .flaws()
            .map(|(key, flaw)| Mismatch::stated(key, role, Standard::Rule, format!("in the {role}, {flaw}")));
        findings.verdict.mismatches.extend(flaws);
        findings.inconclusive = findings.inconclusive.or_else(|| audit.weakness());
    }
    findings.inconclusive = findings.inconclusive.or_else(|| blank::nothing_to_compare(plan, evidence));
    findings.inconclusive = findings.inconclusive.or_else(|| blank::lost_steps(plan, evidence));
    findings.inconclusive = findings.inconclusive.or_else(|| blank::all_masked(evidence, subject));
    let mut verdict = conclude(findings, fault);
    if !verdict.mismatches.iter().all(|mismatch| unread::is_of_rounding_size(mismatch, working_dtype)) {
        unread::likely_cause(plan, &evidence.trial.build, subject).inspect(|cause| verdict.note(cause));
    } else if verdict.between_sides().next().is_some() && working_dtype.real() == DType::F64 {
        verdict.note(
            "that is as much as f32 rounds; if the subject is meant to use f32 inside, set `dtype: f32`",
        );
    }
    Ok(verdict)
}

fn conclude(findings: Findings, fault: Option<Verdict>) -> Verdict {
    let Findings { mut verdict, inconclusive, unchecked, coarsest, .. } = findings;
    let differs = !verdict.mismatches.is_empty();
    if let Some((key, share)) = coarsest.filter(|_| !differs && inconclusive.is_none()) {
        verdict.note(format_args!(
            "`{key}` is so noisy that an error below {:.0}% of it would not show",
            100.0 * share
        ));
    }
    verdict.blamed = fault.as_ref().and_then(|fault| fault.blamed);
    (verdict.status, verdict.reason) = match (fault, inconclusive, unchecked) {
        // The forward comparison stands although the backward pass failed.
        (Some(fault), ..) if differs && fault.status == Status::Unsupported => {
            verdict.note(fault.reason.unwrap_or_default());
            (Status::Mismatch, None)
        }
        (Some(fault), ..) if differs && fault.status == Status::Error => (Status::Mismatch, fault.reason),
        (Some(fault), ..) => (fault.status, fault.reason),
        (None, ..) if differs => (Status::Mismatch, None),
        (None, Some(reason), _) => (Status::Inconclusive, Some(reason)),
        (None, None, Some(reason)) => (Status::Unsupported, Some(reason)),
        (None, None, None) => (Status::Pass, None),
    };
    verdict
}

/// Says so if the case is random in a way that the catalog does not describe.
fn unpredictable(plan: &Plan, evidence: &Evidence, randomness: &[Option<Randomness>]) -> Option<String> {
    let advice = "set `mode: eval`, or the dropout rate to 0";
    if randomness.contains(&Some(Randomness::Buried)) {
        return Some(format!("something inside it is random, such as dropout: {advice}"));
    }
    let result = evidence.random.as_ref().filter(|_| randomness.iter().all(Option::is_none))?;
    let advice = match plan.state {
        StateOrigin::Initial => "its initial state is random, so drop `state: initial`; or set `mode: eval`",
        _ => advice,
    };
    Some(format!("the reference gave two values of `{result}` in two equal runs: {advice}"))
}

/// A subject that runs on weights of its own can only match by accident.
fn ignored_state(
    plan: &Plan,
    evidence: &Evidence,
    subject: &Results,
    description: &Description,
) -> Option<Verdict> {
    let is_exported = description.artifact == Some(Artifact::Exported);
    let is_new = match plan.state {
        StateOrigin::Reference | StateOrigin::Initial | StateOrigin::Checkpoint => false,
        StateOrigin::File => !is_exported && !matches!(plan.quantized, Some(Quantized::File(_))),
        StateOrigin::Drawn | StateOrigin::Written => true,
    };
    let state = evidence.trial.build.state.as_ref();
    let state = state.filter(|state| is_new && state.values().any(Tensor::requires_grad))?;
    let unread: std::collections::HashSet<_> = subject.unread_state.iter().collect();
    state.keys().all(|name| unread.contains(name)).then(|| {
        let names: Vec<&str> = state.keys().map(String::as_str).collect();
        let advice = match is_exported {
            true => "it has weights of its own, so give the reference the same with `state: {file: ...}`",
            false => {
                "read it, bridge other names with `state_map`, or set `state: reference` if it loads its own"
            }
        };
        Verdict::because(
            Status::Error,
            format_args!("the subject took none of its state ({}): {advice}", names.join(", ")),
        )
    })
}
