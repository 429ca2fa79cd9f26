//! What the command's verbs other than `run` and `check` ask of the engine.

use super::Engine;
use super::attempt::Attempt;
use crate::evidence::{Evidence, Recorded};
use crate::execute::{Session, StepResults};
use crate::experiments::other_values;
use crate::explain::explain;
use crate::judge::{Outcome, Status, settle};
use crate::plan::{Plan, invocation};
use crate::script::depends_on_data;
use crate::side::{Build, Lease, Pool, Side};
use crate::spec::Case;
use crate::value::{Answer, Fault, Map, Value};
use crate::variants::saved_module;

impl Engine {
    /// The reference's first forward pass, with the value of each submodule.
    pub fn trace(&self, case: &Case) -> Answer<StepResults> {
        let plan = &self.plan(case).for_recording(true);
        let seed = plan.seed.with(0);
        let mut results = Attempt::new(self).with_reference(plan, |live| {
            let mut trial = live.draw(plan, seed)?.until(0);
            trial.steps[0].call.grad = false;
            Ok(live.gather(plan, trial, seed)?.rounded)
        })?;
        results.fault.map_or_else(|| Ok(results.steps.remove(0)), |(_, fault)| Err(fault))
    }

    /// The case's graph after these passes, and what is wrong with its shapes if anything is.
    pub fn listing(&self, case: &Case, passes: &[&str]) -> Answer<(String, Option<Fault>)> {
        let plan = &self.plan(case);
        let trial = self.draw(plan, None)?;
        let (program, call) = (plan.target.outlined(&trial.build)?, invocation(&trial.steps[0].call));
        let called = if passes.contains(&"inline") { String::new() } else { program.fresh_listing() };
        let (text, stopped) = program.optimised(&call, passes)?.listing(&call, plan.dtype)?;
        Ok((text + &called, stopped.filter(|fault| !depends_on_data(fault) && !plan.criteria.raises)))
    }

    /// The case's module with the state that the case asks for, as a file's contents.
    pub fn export(&self, case: &Case) -> Answer<Vec<u8>> {
        let plan = &self.plan(case);
        let seed = plan.seed.with(0);
        let build = self.draw(plan, Some(seed))?.build;
        let state = plan.draw_state(Some(plan.target.program(&build)?.state()?), seed, &mut Vec::new())?;
        Ok(saved_module(plan, &Build { state, ..build })?.to_bytes())
    }

    /// For each option that the case's whole model reads, another value.
    pub fn other_options(&self, case: &Case) -> Answer<Map<Value>> {
        let plan = &self.plan(case);
        Attempt::new(self).with_live(self.references.with_transformers()?, plan, |live| {
            let run = live
                .draw(plan, plan.seed.with(0))?
                .model
                .ok_or_else(|| Fault::broke("it is no whole model"))?;
            other_values(&run, &mut live.reference)
        })
    }

    pub fn lease_subject(&self) -> Answer<Lease<'_>> {
        self.subject_pool()?.lease("")
    }

    /// Runs a case on a stand-in for the subject.
    pub fn run_with(&self, plan: &Plan, side: &mut dyn Side, explained: bool) -> Answer<Outcome> {
        let subject = &mut Session::new(side, self.subject_pool()?.description());
        Attempt::new(self).with_reference(plan, |live| {
            let mut outcome = settle(plan, live, subject)?;
            if explained {
                explain(plan, &outcome, live, subject).add_to(&mut outcome.verdict);
            }
            Ok(outcome)
        })
    }

    /// A quick verdict on a stand-in for the subject, by what the reference has said before.
    pub fn judge_again(&self, plan: &Plan, evidence: &Evidence, side: &mut dyn Side) -> Answer<Status> {
        let subject = &mut Session::new(side, self.subject_pool()?.description());
        let noise = evidence.noise.clone().unwrap_or_default();
        let recorded = &mut Recorded { rounding: noise, ..Recorded::new(evidence.clone()) };
        Ok(settle(plan, recorded, subject)?.verdict.status)
    }

    fn subject_pool(&self) -> Answer<&Pool> {
        self.subject().ok_or_else(|| Fault::unsupported("only the reference is recorded"))
    }
}
