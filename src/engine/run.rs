//! From a case to its verdict: each form of the subject is judged by the same evidence, and explained.

use super::attempt::{Attempt, closed};
use super::dump::dump;
use super::inspect::nodes_mismatch;
use super::record::{Recorder, replay};
use super::{Engine, Reference};
use crate::evidence::{Live, Source};
use crate::execute::Session;
use crate::explain::explain;
use crate::judge::{Outcome, Role, Status, Verdict, gradcheck, settle};
use crate::plan::Plan;
use crate::side::{Description, Pool, Side};
use crate::spec::Case;
use crate::value::{Answer, DType, Fault, FaultKind};
use crate::variants::{self, Variant};

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Report,
    Probe,
}

/// Judges the subject in one form.
type Check<'a> = dyn FnMut(&Plan, Variant, &mut dyn Side, &Description) -> Answer<Verdict> + 'a;

impl Engine {
    pub fn run(&self, case: &Case) -> Verdict {
        self.run_for(case, Aim::Report)
    }

    /// For a case that nobody wrote: it is neither explained nor dumped, and is skipped if the reference
    /// rejects it.
    #[cfg(feature = "cli")]
    pub fn probe(&self, case: &Case) -> Verdict {
        self.run_for(case, Aim::Probe)
    }

    fn run_for(&self, case: &Case, aim: Aim) -> Verdict {
        let plan = &self.plan(case);
        if let Some(verdict) = self.obstacle_to(case, plan) {
            return verdict;
        }
        let attempt = Attempt::new(self);
        let mut verdict = self.attempt(&attempt, plan, aim);
        let earlier = attempt.earlier_cases();
        if let Some(narrower) = self.in_f32_instead(plan, &verdict, aim) {
            verdict = narrower;
        }
        // A heap overrun may kill a worker only during the next case.
        if verdict.status == Status::Crashed && !earlier.is_empty() {
            let again = self.attempt(&Attempt::in_new_workers(self), plan, aim);
            if again.status == Status::Crashed {
                verdict = again;
            } else {
                verdict.blamed = None;
                verdict.note(format_args!(
                    "in a new worker it ended as `{}`, so the case before it may have damaged memory: {}",
                    again.status.name(),
                    earlier.join(" or ")
                ));
            }
        }
        let has_two_sides = self.subject().is_some() && !self.settings.gradcheck;
        if plan.criteria.has_parity || !has_two_sides { verdict } else { verdict.expecting_mismatch() }
    }

    /// A case with no `dtype` is f64 where the sides offer that, but a script may still fail in it.
    fn in_f32_instead(&self, plan: &Plan, verdict: &Verdict, aim: Aim) -> Option<Verdict> {
        let may_be_the_type = plan.has_open_dtype() && plan.dtype == DType::F64 && plan.target.is_in_script;
        if !may_be_the_type || verdict.status != Status::Error || verdict.blamed != Some(Role::Reference) {
            return None;
        }
        let mut narrower = self.attempt(&Attempt::new(self), &plan.in_dtype(DType::F32), aim);
        narrower.note("the reference fails in f64, so the case ran in f32");
        Some(narrower).filter(|narrower| narrower.blamed != Some(Role::Reference))
    }

    fn attempt(&self, attempt: &Attempt<'_>, plan: &Plan, aim: Aim) -> Verdict {
        let reference = match self.references.of(plan.model()) {
            Ok(reference) => reference,
            Err(fault) => return fault.into(),
        };
        if plan.quantized.is_some() && (self.destination.is_some() || reference.live().is_none()) {
            let reason =
                "a case with `quantized` has no recording: its reference runs on the subject's weights";
            return Verdict::because(
                if self.destination.is_some() { Status::Skipped } else { Status::Error },
                reason,
            );
        }
        let verdict = match (&self.destination, &self.subject, reference) {
            (Some(recordings), subject, _) => attempt.with_reference(plan, |live| {
                attempt.reserve(plan)?;
                let (side, all_taps) = (reference.side(), self.settings.records_taps);
                let verdict = Recorder { recordings, side, all_taps, subject: subject.as_ref(), attempt }
                    .record(plan, live)?;
                Ok(closed(live, Role::Reference, verdict))
            }),
            (None, None, _) => Err(Fault::broke("the run has no subject")),
            (None, Some(subject), _) if self.checks_gradients(plan) => {
                Ok(self.each_form(attempt, subject, plan, &mut |plan, _, side, description| {
                    let live = &mut Live::new(Session::new(side, description), attempt);
                    let verdict = gradcheck(plan, live)?;
                    Ok(closed(live, Role::Subject, verdict))
                }))
            }
            (None, Some(subject), Reference::Live(_)) => attempt.with_reference(plan, |live| {
                let verdict =
                    self.each_form(attempt, subject, plan, &mut |plan, variant, side, description| {
                        let subject = &mut Session::new(side, description);
                        let outcome = settle(plan, live, subject)?;
                        Ok(self.conclude(plan, variant, aim, outcome, live, subject))
                    });
                Ok(closed(live, Role::Reference, verdict))
            }),
            (None, Some(subject), Reference::Recorded(recordings)) => {
                Ok(self.each_form(attempt, subject, plan, &mut |plan, variant, side, description| {
                    let subject = &mut Session::new(side, description);
                    let (plan, outcome, mut recorded) = replay(plan, recordings, subject, attempt)?;
                    Ok(self.conclude(&plan, variant, aim, outcome, &mut recorded, subject))
                }))
            }
        };
        verdict.unwrap_or_else(Verdict::from)
    }

    /// The verdict on the first form of the subject that does not pass, or else on the subject as it is.
    fn each_form(&self, attempt: &Attempt<'_>, pool: &Pool, plan: &Plan, check: &mut Check<'_>) -> Verdict {
        let mut run_as = |variant| {
            let verdict = attempt.with_subject(pool, plan, variant, |plan, side, description| {
                check(plan, variant, side, description)
            });
            verdict.unwrap_or_else(Verdict::from)
        };
        let mut verdict = run_as(Variant::Eager);
        if verdict.status != Status::Pass || self.settings.gradcheck {
            return verdict;
        }
        for variant in variants::further_variants(plan, pool.description(), self.settings.scripted) {
            let mut other = run_as(variant);
            if other.status != Status::Pass {
                other.note(format_args!("this is the subject {variant}; {} it passes", Variant::Eager));
                return other;
            }
            if variant == Variant::Lowered {
                // A backend may compare less, as when it has no backward pass.
                other.notes.retain(|note| !verdict.notes.contains(note));
                other.notes.iter().for_each(|note| verdict.note(format_args!("{variant}: {note}")));
            }
        }
        verdict
    }

    /// Adds the checks of the graph to the verdict, and for a report what a user needs to find the mistake.
    fn conclude(
        &self,
        plan: &Plan,
        variant: Variant,
        aim: Aim,
        mut outcome: Outcome,
        source: &mut dyn Source<'_>,
        subject: &mut Session<'_>,
    ) -> Verdict {
        let trial = &outcome.evidence.trial;
        if variant == Variant::Eager {
            outcome.verdict = outcome.verdict.and(nodes_mismatch(plan.missing_nodes(trial)));
        }
        outcome.verdict = outcome.verdict.and(variants::compile_spec_mismatch(plan, variant, &trial.build));
        if aim == Aim::Probe {
            return unless_unjudged(outcome);
        }
        if plan.criteria.has_parity {
            explain(plan, &outcome, source, subject).add_to(&mut outcome.verdict);
        }
        let heat_maps = outcome.heat_maps();
        outcome.verdict.heat_maps.extend(heat_maps);

        let as_expected = if plan.criteria.has_parity { Status::Pass } else { Status::Mismatch };
        if let Some(folder) = self.settings.dump.as_ref().filter(|_| outcome.verdict.status != as_expected) {
            match dump(&plan.name, &outcome, folder) {
                Ok(path) => outcome.verdict.note(format_args!("its tensors are in {}", path.display())),
                Err(fault) => outcome.verdict.note(format_args!("its tensors could not be saved: {fault}")),
            }
        }
        outcome.verdict
    }
}

/// A drawn case that the reference rejects, or overflows on, says nothing about the subject.
fn unless_unjudged(Outcome { verdict, evidence, .. }: Outcome) -> Verdict {
    let is_unmeasured = verdict.status == Status::Mismatch
        && verdict.reason.is_none()
        && verdict.mismatches.iter().all(|mismatch| mismatch.difference.is_unmeasured());
    match evidence.rounded.fault {
        Some((_, fault)) if fault.kind == FaultKind::Rejected && verdict.status == Status::Error => {
            Verdict::because(Status::Skipped, fault.about("the reference rejected it"))
        }
        _ if is_unmeasured => Verdict::because(Status::Inconclusive, "the reference overflowed"),
        _ => verdict,
    }
}
