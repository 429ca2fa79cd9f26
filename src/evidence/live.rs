//! Evidence from a reference that runs.

use super::noise::{self, NoiseSample, Reach};
use super::{Evidence, Source};
use crate::compare::{self, Comparison, Rule, Scale};
use crate::execute::{Results, Session};
use crate::plan::{Key, Plan, Seed, Trial};
use crate::side::Build;
use crate::value::{Answer, DType, FaultKind, Tensor, Value};

/// What a live source needs of the run that it is part of.
pub(crate) trait Surroundings {
    /// Runs one of the `*_fn` keys, for a reference that cannot.
    fn call_function(&self, plan: &Plan, function: &Build) -> Answer<Value>;

    /// Waits until there is memory for the trial, or fails if there never will be.
    fn make_room(&self, plan: &Plan, trial: &Trial) -> Answer<()>;
}

pub(crate) struct Live<'a> {
    pub reference: Session<'a>,
    surroundings: &'a dyn Surroundings,
    /// Each form of the subject asks the same questions, so the answers to the last are kept.
    latest: Option<Latest>,
}

struct Latest {
    /// The draw, its type, and whether parameters were read back.
    question: (usize, DType, bool),
    evidence: Evidence,
    noise: Vec<(Reach, NoiseSample)>,
}

impl<'a> Live<'a> {
    pub fn new(reference: Session<'a>, surroundings: &'a dyn Surroundings) -> Self {
        Self { reference, surroundings, latest: None }
    }

    /// A trial that still lacks its state and its upstream gradients.
    pub fn draw(&mut self, plan: &Plan, seed: Seed) -> Answer<Trial> {
        let runs_script = self.reference.description.python && plan.target.load.is_none();
        plan.draw(Some(seed), &mut |function| match runs_script {
            true => self.reference.call_function(function),
            false => self.surroundings.call_function(plan, function),
        })
    }

    /// Gives a drawn trial its state and its upstream gradients, and runs it.
    pub fn gather(&mut self, plan: &Plan, mut trial: Trial, seed: Seed) -> Answer<Evidence> {
        let only = |trial, rounded| Evidence { trial, rounded, exact: None, random: None, noise: None };
        let (reference, dtype) = (&mut self.reference, trial.build.dtype);
        let own = trial.for_reference();
        trial.build.state = match reference.built_state(&own) {
            Ok(built) => built.or_else(|| plan.catalog_state(&own.build)),
            Err((stage, fault)) => return Ok(only(trial, Results::failed(stage, fault))),
        };
        self.surroundings.make_room(plan, &trial)?;
        trial.build.state = plan.draw_state(trial.build.state.take(), seed)?;

        // This run shows the output's shapes, and by its other seeds whether anything is random.
        let mut scout = trial.for_reference().reseeded(2);
        if !trial.shares_state {
            (scout.build.state, scout.build.seed) = (None, own.build.seed ^ 2);
        }
        let scouted = reference.run(&scout);
        if scouted.fault.is_some() || plan.criteria.raises {
            return Ok(only(trial, scouted));
        }
        for (i, (step, found)) in trial.steps.iter_mut().zip(&scouted.steps).enumerate() {
            if step.call.grad && reference.description.backward {
                step.upstream = Some(plan.draw_upstream(&found.output, seed.with("upstream").with(i))?);
            }
        }

        let mut rounded = reference.run(&trial.for_reference());
        let random = first_unsteady(&scouted, &rounded, dtype).map(|key| key.to_string());
        drop(scouted);
        let mut exact = None;
        let has_f64 = reference.description.dtypes.contains(&dtype.widened());
        if is_narrow(&trial, &rounded) && has_f64 && rounded.is_alive() {
            let widened = reference.run(&trial.for_exact_run()?);
            match widened.fault.clone().filter(|_| rounded.fault.is_none() || !widened.is_alive()) {
                None => exact = Some(widened),
                Some((_, fault)) if fault.kind == FaultKind::Unsupported => {}
                Some((stage, fault)) => rounded.fault = Some((stage, fault.about("in f64"))),
            }
        }
        Ok(Evidence { trial, rounded, exact, random, noise: None })
    }

    /// Runs the reference again, and adds its taps to the results that it gave before.
    fn add_taps(&mut self, results: &mut Results, trial: &Trial) -> Answer<()> {
        let again = self.reference.run(trial);
        if let (Some((_, fault)), None) = (again.fault, &results.fault) {
            return Err(fault.about("the reference failed when it was traced"));
        }
        results.steps.iter_mut().zip(again.steps).for_each(|(step, again)| step.taps = again.taps);
        Ok(())
    }
}

impl<'a> Source<'a> for Live<'a> {
    fn evidence(&mut self, plan: &Plan, draw: usize) -> Answer<Evidence> {
        let question = (draw, plan.dtype, plan.reads_parameters);
        // Other evidence is freed before any is gathered.
        self.latest = self.latest.take().filter(|latest| latest.question == question);
        if let Some(latest) = &self.latest {
            return Ok(latest.evidence.clone());
        }
        let seed = plan.seed.with(draw);
        let trial = self.draw(plan, seed)?;
        let evidence = self.gather(plan, trial, seed)?;
        self.latest = Some(Latest { question, evidence: evidence.clone(), noise: Vec::new() });
        Ok(evidence)
    }

    fn traced(&mut self, mut evidence: Evidence) -> Answer<Evidence> {
        if evidence.trial.is_traced() {
            return Ok(evidence);
        }
        evidence.trial = evidence.trial.with_trace(true);
        self.add_taps(&mut evidence.rounded, &evidence.trial.for_reference())?;
        if let Some(exact) = &mut evidence.exact {
            self.add_taps(exact, &evidence.trial.for_exact_run()?)?;
        }
        if let Some(latest) = &mut self.latest {
            (latest.evidence, latest.noise) = (Evidence { noise: None, ..evidence.clone() }, Vec::new());
        }
        Ok(evidence)
    }

    fn noise(&mut self, plan: &Plan, evidence: &Evidence, reach: Reach) -> Answer<NoiseSample> {
        let latest = self.latest.as_mut().expect("noise is asked for after the evidence");
        if let Some((_, sample)) = latest.noise.iter().find(|(known, _)| *known == reach) {
            return Ok(sample.clone());
        }
        let seed = plan.seed.with(latest.question.0);
        let sample = noise::sample(plan, evidence, &mut self.reference, reach, seed)?;
        latest.noise.push((reach, sample.clone()));
        Ok(sample)
    }

    fn reference(&mut self) -> Option<&mut Session<'a>> {
        Some(&mut self.reference)
    }
}

fn is_narrow(trial: &Trial, results: &Results) -> bool {
    let narrow = |dtype: DType| dtype != dtype.widened();
    let tensors = results.steps.iter().flat_map(|step| step.tensors().into_values());
    narrow(trial.build.dtype) || tensors.map(|tensor| tensor.dtype()).any(narrow)
}

/// Threads may add in another order each time, so only more than rounding counts as random.
fn first_unsteady(first: &Results, second: &Results, dtype: DType) -> Option<Key> {
    first.steps.iter().zip(&second.steps).find_map(|(first, second)| {
        if let Some((path, _)) = compare::structure("", &first.output, &second.output, false).pop() {
            return Some(Key::OUTPUT.join(&path));
        }
        let again = second.tensors();
        let differs = |(key, tensor): &(Key, Tensor)| {
            again.get(key).is_none_or(|other| {
                let same = || compare::values(tensor, other, &Rule::Fixed(dtype), Scale::of([tensor]));
                tensor != other
                    && (tensor.shape() != other.shape() || !matches!(same(), Comparison::Match(_)))
            })
        };
        first.tensors().into_iter().find(differs).map(|(key, _)| key)
    })
}
