//! Verdicts on sides that gave no result, whether or not they should have.

use super::verdict::{Mismatch, Role, Standard, Status, Verdict};
use crate::evidence::Evidence;
use crate::execute::{Results, Stage};
use crate::plan::{Part, Trial};
use crate::value::{Fault, FaultKind};

pub(crate) fn fault_verdict(role: Role, stage: Stage, fault: &Fault) -> Verdict {
    let blame =
        |reason: String| Verdict { blamed: Some(role), ..Verdict::because(Status::of(fault), reason) };
    let did = match fault.kind {
        FaultKind::Unsupported => "met something that it does not support",
        FaultKind::Rejected => "rejected the case",
        FaultKind::Broke => "failed",
        // These say themselves what happened, and when.
        FaultKind::Crashed | FaultKind::TimedOut => {
            return blame(format!("the {role} {fault}"));
        }
    };
    blame(format!("the {role} {did} {}: {fault}", stage.during()))
}

fn verdict_on(role: Role, results: &Results) -> Option<Verdict> {
    results.fault.as_ref().map(|(stage, fault)| fault_verdict(role, *stage, fault))
}

/// One verdict with the graver status and the words of both.
fn gravest(reference: Option<Verdict>, subject: Option<Verdict>) -> Option<Verdict> {
    reference.into_iter().chain(subject).reduce(|first, second| {
        let reasons: Vec<String> = first.reason.into_iter().chain(second.reason).collect();
        Verdict::because(first.status.max(second.status), reasons.join("\n"))
    })
}

pub(super) fn worst_fault(evidence: &Evidence, subject: &Results) -> Option<Verdict> {
    let mut verdict =
        gravest(verdict_on(Role::Reference, &evidence.rounded), verdict_on(Role::Subject, subject))?;
    if let (Some(reason), true) = (&mut verdict.reason, evidence.rounded.rejected()) {
        let hint = whole_numbers(&evidence.trial).map(|label| {
            format!(
                "`{label}` holds whole numbers in a floating type; if they are indices, give it `dtype: i64`"
            )
        });
        *reason += &format!(
            "\n{}",
            hint.as_deref().unwrap_or("if the case is meant to be invalid, set `raises: true`")
        );
    }
    Some(verdict)
}

/// The last floating argument that looks like class indices.
fn whole_numbers(trial: &Trial) -> Option<String> {
    let arguments = trial.steps.first()?.arguments().into_iter().rev();
    let mut floating = arguments.filter(|(_, tensor)| tensor.dtype().is_floating() && tensor.numel() > 0);
    floating.find(|(_, tensor)| tensor.reals().iter().all(|x| x.fract() == 0.0)).map(|(label, _)| label)
}

/// For `raises: true`.
pub(super) fn judge_rejection(subject: &Results, reference: &Results) -> Verdict {
    let other_fault = |role, results: &Results| verdict_on(role, results).filter(|_| !results.rejected());
    if let Some(verdict) =
        gravest(other_fault(Role::Reference, reference), other_fault(Role::Subject, subject))
    {
        return verdict;
    }
    let mut verdict = Verdict::pass();
    for (role, results) in [(Role::Subject, subject), (Role::Reference, reference)] {
        if let Some((_, fault)) = &results.fault {
            verdict.note(format_args!("the {role} rejected it: {fault}"));
        } else {
            let sentence = format!("the {role} accepted what it had to reject");
            verdict.mismatches.push(Mismatch::stated(
                Part::Check.at("raises"),
                role,
                Standard::Expectation,
                sentence,
            ));
            verdict.status = Status::Mismatch;
        }
    }
    if verdict.status == Status::Pass {
        verdict.notes.clear();
    }
    verdict
}
