//! Runs a case in workers, once for each form of its subject.

use std::borrow::Cow;

use super::{Engine, with_finding, with_nodes};
use crate::check::draw::Seed;
use crate::check::dump::dump;
use crate::check::gradcheck::gradcheck;
use crate::check::heat::add_heat_maps;
use crate::check::resolve::case_dtype;
use crate::check::scripts::{self, Adapter, Variant};
use crate::check::settle::settle;
use crate::check::{Outcome, Party, Role, Status, Verdict};
use crate::side::{Description, Lease, Pool, Side};
use crate::spec::Case;
use crate::value::{Answer, Fault, FaultKind};

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Report,
    Probe,
}

impl Engine {
    pub fn run(&self, case: &Case) -> Verdict {
        self.run_for(case, Aim::Report)
    }

    /// For a case that nobody wrote: it is neither explained nor dumped, and is skipped if the reference
    /// rejects it.
    pub fn probe(&self, case: &Case) -> Verdict {
        self.run_for(case, Aim::Probe)
    }

    fn run_for(&self, case: &Case, aim: Aim) -> Verdict {
        if let Some(verdict) = self.foregone(case) {
            return verdict;
        }
        let mut verdict = self.run_as(case, Variant::Eager, aim);
        let has_two_sides = self.runs(Role::Subject) && !self.settings.gradcheck;
        let further = scripts::further_variants(case, self.subject.description(), self.settings.scripted);
        for variant in further.into_iter().filter(|_| has_two_sides) {
            if verdict.status == Status::Pass {
                let mut other = self.run_as(case, variant, aim);
                if other.status != Status::Pass {
                    other.note(format_args!("this is the subject {variant}; {} it passes", Variant::Eager));
                    verdict = other;
                } else if variant == Variant::Lowered {
                    // A backend may compare less, as when it has no backward pass.
                    other.notes.retain(|note| !verdict.notes.contains(note));
                    other.notes.iter().for_each(|note| verdict.note(format_args!("{variant}: {note}")));
                }
            }
        }
        if case.has_parity || !has_two_sides { verdict } else { verdict.expecting_mismatch() }
    }

    fn run_as(&self, case: &Case, variant: Variant, aim: Aim) -> Verdict {
        let (mut verdict, earlier) = self.run_on(case, variant, aim, Pool::lease);
        // A heap overrun can kill a worker only during the next case.
        if let (Status::Crashed, false) = (verdict.status, earlier.is_empty()) {
            let (again, _) = self.run_on(case, variant, aim, Pool::fresh_lease);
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
        verdict
    }

    /// Also gives the cases that the workers ran before.
    fn run_on(
        &self,
        case: &Case,
        variant: Variant,
        aim: Aim,
        lease: for<'a> fn(&'a Pool, &str) -> Answer<Lease<'a>>,
    ) -> (Verdict, Vec<String>) {
        let name = case.test_name();
        let start = |role: Role, pool| {
            let loads_anew = role == Role::Subject && variant.is_saved();
            let lease = if loads_anew { Pool::fresh_lease } else { lease };
            lease(pool, &name).map_err(|fault| fault.about(format_args!("the {role} did not start")))
        };
        let leases = start(Role::Subject, &self.subject)
            .and_then(|first| Ok((first, start(Role::Reference, &self.reference)?)));
        let (mut subject, mut reference) = match leases {
            Ok(leases) => leases,
            Err(fault) => return (fault.into(), Vec::new()),
        };
        let mut earlier: Vec<String> =
            [&subject, &reference].iter().filter_map(|l| l.previous_case().map(str::to_owned)).collect();

        let lower = case.lower.as_ref().map(|lower| &lower.value).filter(|_| variant.is_lowered());
        let pool = match lower.map(|lower| self.backends.open(case, &lower.to)).transpose() {
            Ok(pool) => pool,
            Err(fault) => return (fault.into(), earlier),
        };
        let lease = if variant.is_saved() { Pool::fresh_lease } else { lease };
        let mut backend = match pool.as_ref().map(|pool| lease(pool, &name)).transpose() {
            Ok(backend) => backend,
            Err(fault) => return (fault.about("the backend did not start").into(), earlier),
        };
        earlier.extend(backend.as_ref().and_then(Lease::previous_case).map(str::to_owned));
        earlier.dedup();
        let backend = backend.as_mut().zip(pool.as_ref());
        let backend = backend.map(|(side, pool)| Party { side, offer: pool.description() });

        let mut dtype = case_dtype(case, self.offers(case));
        if let Some(Party { offer, .. }) = backend.as_ref().filter(|it| !it.offer.dtypes.contains(&dtype)) {
            dtype = case_dtype(case, [offer, offer]);
            if !offer.dtypes.contains(&dtype) {
                let fault = Fault::unsupported(format_args!("the backend does not offer the type {dtype}"));
                return (fault.into(), earlier);
            }
        }
        let draw = |dtype, seed| self.trial_in(case, dtype, Some(seed));
        let seed = Seed::of(case, self.settings.seed);
        let subject = Party { side: &mut subject, offer: self.subject.description() };
        let reference = Party { side: &mut reference, offer: self.reference.description() };
        let (mut subject, subject_offer) = match self.subject_as(case, variant, subject, backend) {
            Ok(subject) => subject,
            Err(fault) => return (fault.into(), earlier),
        };
        let (mut reference, reference_offer) = Adapter::new(reference, case, Variant::Eager);
        let subject = &mut Party { side: subject.as_mut(), offer: &subject_offer };
        let reference = &mut Party { side: &mut reference, offer: &reference_offer };
        if self.checks_gradients(case) {
            let undecided = if case.gradcheck { Status::Inconclusive } else { Status::Skipped };
            let verdict =
                draw(dtype, seed).and_then(|trial| gradcheck(case, trial, seed, subject, undecided));
            return (verdict.unwrap_or_else(Verdict::from), earlier);
        }
        let mut outcome = match &self.recordings {
            None => settle(case, seed, &mut |seed| draw(dtype, seed), subject, reference),
            Some(recordings) if self.runs(Role::Subject) => recordings.replay(case, dtype, subject),
            Some(recordings) => {
                return (
                    recordings.record(case, dtype, seed, &draw, reference).unwrap_or_else(Verdict::from),
                    earlier,
                );
            }
        };
        if let (Ok(outcome), true) = (&mut outcome, case.has_parity && aim == Aim::Report) {
            (self.settings.explain)(
                case,
                outcome,
                subject,
                Some(reference).filter(|_| self.runs(Role::Reference)),
            );
        }
        let conclude = |mut outcome: Outcome| {
            if variant == Variant::Eager {
                outcome.verdict =
                    with_nodes(outcome.verdict, scripts::nodes_mismatch(case, &outcome.evidence.trial));
            }
            if let Some(lower) = lower.filter(|_| !case.raises) {
                let found =
                    scripts::compile_spec_mismatch(case, lower, variant, &outcome.evidence.trial.build);
                outcome.verdict = with_finding(outcome.verdict, found);
            }
            if aim == Aim::Probe {
                return unless_unjudged(outcome);
            }
            add_heat_maps(&mut outcome);
            self.dumped(case, outcome)
        };
        (outcome.map_or_else(Verdict::from, conclude), earlier)
    }

    /// The subject in one form, and what it offers in that.
    fn subject_as<'a>(
        &'a self,
        case: &'a Case,
        variant: Variant,
        subject: Party<'a>,
        backend: Option<Party<'a>>,
    ) -> Answer<(Box<dyn Side + 'a>, Cow<'a, Description>)> {
        if let (Some(backend), Some(lower)) = (backend, &case.lower) {
            let outline = self.trial(case, None)?.build;
            return scripts::lowered([subject, backend], case, &lower.value, variant, &outline);
        }
        if variant == Variant::Saved {
            let (subject, offer) = scripts::saved_and_loaded(subject, &self.subject, case);
            return Ok((subject, Cow::Owned(offer)));
        }
        let (mut subject, offer) = Adapter::new(subject, case, variant);
        if variant == Variant::Scripted {
            subject = subject.for_calls_with(&self.trial(case, None)?.steps[0].call.args);
        }
        Ok((Box::new(subject), offer))
    }

    fn dumped(&self, case: &Case, mut outcome: Outcome) -> Verdict {
        let as_expected = if case.has_parity { Status::Pass } else { Status::Mismatch };
        if let Some(folder) = self.settings.dump.as_ref().filter(|_| outcome.verdict.status != as_expected) {
            match dump(case, &outcome, folder) {
                Ok(path) => outcome.verdict.note(format_args!("its tensors are in {}", path.display())),
                Err(fault) => outcome.verdict.note(format_args!("its tensors could not be saved: {fault}")),
            }
        }
        outcome.verdict
    }
}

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
