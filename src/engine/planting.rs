//! Lets the reference with a mistake in it stand in for the subject.

use super::attempt::Attempt;
use super::{Engine, Reference};
use crate::evidence::{Evidence, Live, Reach, Source, first_unsteady};
use crate::execute::{Results, Session};
use crate::experiments::{Bench, Experiment, Fingerprints};
use crate::explain::{Search, by_fingerprints};
use crate::judge::{Status, judge};
use crate::plan::{Plan, Trial};
use crate::spec::Case;
use crate::value::{Answer, DType};

pub(crate) struct Planting<'a, 'r> {
    plan: Plan,
    /// With all its noise. It is the case's recording, if that is what a subject would be judged by.
    evidence: Evidence,
    fingerprints: Option<Fingerprints>,
    reference: &'a mut Session<'r>,
}

impl Engine {
    /// Lends the case to `work`, unless the reference cannot run it.
    pub fn plant(
        &self,
        case: &Case,
        work: &mut dyn FnMut(&mut Planting<'_, '_>) -> Answer<()>,
    ) -> Answer<()> {
        let (plan, attempt) = (self.plan(case).for_subject_without_taps(), Attempt::new(self));
        let mut planted = |live: &mut Live<'_>| {
            let (plan, mut evidence, fingerprints, noise) = match self.references.of(plan.model())? {
                Reference::Recorded(recordings) => {
                    let plan = plan.for_replay();
                    let mut recorded = recordings.find(plan.provenance())?.read(&plan, true)?;
                    let trial = &mut recorded.evidence.trial;
                    trial.build.state = live.reference.built_state(trial).map_err(|(_, fault)| fault)?;
                    (plan, recorded.evidence, recorded.fingerprints, [recorded.rounding, recorded.jumps])
                }
                Reference::Live(_) => {
                    let evidence = live.evidence(&plan, 0)?;
                    if evidence.rounded.fault.is_some() || !evidence.has_noise() {
                        return Ok(());
                    }
                    let noise = [
                        live.noise(&plan, &evidence, Reach::Rounding)?,
                        live.noise(&plan, &evidence, Reach::Jumps)?,
                    ];
                    (plan.clone(), evidence, None, noise)
                }
            };
            noise.into_iter().for_each(|sample| _ = evidence.add_noise(sample));
            work(&mut Planting { plan, evidence, fingerprints, reference: &mut live.reference })
        };
        match plan.model() {
            Some(_) => attempt.with_live(self.references.with_transformers()?, &plan, planted),
            None => attempt.with_reference(&plan, &mut planted),
        }
    }
}

impl Planting<'_, '_> {
    pub fn table(&mut self) -> Answer<Vec<Experiment>> {
        Bench::new(&self.evidence.trial, self.reference).table()
    }

    /// `None` if the reference cannot make this mistake.
    pub fn run(&mut self, experiment: &Experiment, number: f64) -> Answer<Option<Results>> {
        let Ok(trial) = experiment.applied(&self.evidence.trial.for_reference(), number) else {
            return Ok(None);
        };
        let mut results = self.reference.run(&trial).unless_dead()?;
        // A port's mistake does not show in the weights that it holds.
        results.steps.iter_mut().for_each(|step| step.state = None);
        Ok(Some(results).filter(|results| results.fault.is_none()))
    }

    /// Whether it changes the output by more than rounding, however little that is. Only a run in f64 can tell.
    pub fn has_effect(&mut self, experiment: &Experiment, number: f64, results: &Results) -> Answer<bool> {
        if self.catches(results)? {
            return Ok(true);
        }
        let exact = self.evidence.trial.for_exact_run()?;
        let mut run = |trial: &Trial| self.reference.run(trial).unless_dead();
        let mut mistaken = run(&experiment.applied(&exact, number)?)?;
        mistaken.steps.iter_mut().for_each(|step| step.state = None);
        let right = self.evidence.exact.as_ref().unwrap_or(&self.evidence.rounded);
        Ok(first_unsteady(&mistaken, right, DType::F64).is_some())
    }

    pub fn catches(&self, results: &Results) -> Answer<bool> {
        Ok(judge(&self.plan, &self.evidence, results, self.reference.description)?.status == Status::Mismatch)
    }

    pub fn causes(&mut self, results: &Results) -> Answer<Vec<String>> {
        match &self.fingerprints {
            Some(fingerprints) => Ok(by_fingerprints(&self.evidence, results, fingerprints)),
            None => {
                Search::causes(&mut Bench::new(&self.evidence.trial, self.reference), &self.evidence, results)
            }
        }
    }
}
