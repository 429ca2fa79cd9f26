//! What the command's verbs other than `run` and `check` ask of the engine.

use super::Engine;
use crate::check::draw::Seed;
use crate::check::evidence::gather;
use crate::check::scripts::{self, Adapter, Variant};
use crate::check::settle::{settle, try_subject};
use crate::check::{Evidence, Outcome, Party, Status, StepResults};
use crate::side::{Lease, Side};
use crate::spec::Case;
use crate::value::{Answer, Fault};

impl Engine {
    /// The reference's first forward pass, with the value of each submodule.
    pub fn trace(&self, case: &Case) -> Answer<StepResults> {
        let seed = Seed::of(case, self.settings.seed).with(0);
        let mut trial = self.trial(case, Some(seed))?.traced();
        trial.steps.truncate(1);
        trial.steps[0].call.grad = false;
        let mut lease = self.reference.lease(&case.test_name())?;
        let reference = Party { side: &mut lease, offer: self.reference.description() };
        let (mut reference, offer) = Adapter::new(reference, case, Variant::Eager);
        let mut results = gather(case, trial, seed, &mut reference, &offer)?.rounded;
        results.fault.map_or_else(|| Ok(results.steps.remove(0)), |(_, fault)| Err(fault))
    }

    /// The case's graph after these passes, and what is wrong with its shapes if anything is.
    pub fn listing(&self, case: &Case, passes: &[&str]) -> Answer<(String, Option<Fault>)> {
        scripts::verbs::listing(case, &self.trial(case, None)?, passes)
    }

    /// The contents of the file that holds the case's module.
    pub fn export(&self, case: &Case) -> Answer<Vec<u8>> {
        let seed = Seed::of(case, self.settings.seed).with(0);
        scripts::verbs::export(case, self.trial(case, Some(seed))?, seed)
    }

    pub fn lease_subject(&self) -> Answer<Lease<'_>> {
        self.subject.lease("")
    }

    /// Runs a case on a stand-in for the subject.
    pub fn run_with(&self, case: &Case, side: &mut dyn Side, explained: bool) -> Answer<Outcome> {
        let draw = &mut |seed| self.trial(case, Some(seed));
        let mut lease = self.reference.lease(&case.test_name())?;
        let subject = &mut Party { side, offer: self.subject.description() };
        let reference = &mut Party { side: &mut lease, offer: self.reference.description() };
        let mut outcome = settle(case, Seed::of(case, self.settings.seed), draw, subject, reference)?;
        if explained {
            (self.settings.explain)(case, &mut outcome, subject, Some(reference));
        }
        Ok(outcome)
    }

    /// A first verdict on a stand-in for the subject, by what the reference has said before.
    pub fn judge_again(&self, case: &Case, evidence: &Evidence, side: &mut dyn Side) -> Answer<Status> {
        let subject = &mut Party { side, offer: self.subject.description() };
        Ok(try_subject(case, evidence.clone(), subject, &mut Ok)?.verdict.status)
    }
}
