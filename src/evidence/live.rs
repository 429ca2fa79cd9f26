//! Evidence from a reference that runs.

use std::collections::HashMap;

use super::noise::{self, NoiseSample, Reach};
use super::{Evidence, Source};
use crate::compare::{self, Comparison, Limits, Rule, Scale};
use crate::execute::{Results, Session};
use crate::plan::{Key, Plan, Seed, Trial, shapes_of};
use crate::side::Build;
use crate::spec::Tolerance;
use crate::value::{Answer, DType, Precision, State, Tensor, Value};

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
    /// The draw that was last asked for, its type, and whether parameters were read back.
    question: Option<(usize, DType, bool)>,
    /// Each form of the subject asks the same questions, so the answers to the last are kept: first with the
    /// state as it is, and then with it disturbed.
    answers: Vec<Answers>,
}

struct Answers {
    evidence: Evidence,
    noise: HashMap<(Option<Precision>, Reach), NoiseSample>,
}

impl Answers {
    fn new(evidence: &Evidence) -> Self {
        Self { evidence: Evidence { noise: None, ..evidence.clone() }, noise: HashMap::new() }
    }

    /// Evidence on a subject's own weights serves no other subject.
    fn shared(&self) -> Option<Evidence> {
        self.evidence.trial.original_state.is_none().then(|| self.evidence.clone())
    }
}

impl<'a> Live<'a> {
    pub fn new(reference: Session<'a>, surroundings: &'a dyn Surroundings) -> Self {
        Self { reference, surroundings, question: None, answers: Vec::new() }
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
        let (reference, dtype) = (&mut self.reference, trial.build.dtype);
        let own = trial.for_reference();
        trial.build.state = match reference.built_state(&own) {
            Ok(built) => plan.state_to_draw(built, &own)?,
            Err((stage, fault)) => return Ok(Evidence::new(trial, Results::failed(stage, fault))),
        };
        self.surroundings.make_room(plan, &trial)?;
        trial.build.state = plan.draw_state(trial.build.state.take(), seed, &mut trial.notes)?;

        // This run shows the output's shapes, and by its other seeds whether anything is random.
        let mut scout = trial.for_reference().reseeded(2);
        if !trial.shares_state {
            (scout.build.state, scout.build.seed) = (None, own.build.seed ^ 2);
        }
        let scouted = reference.run(&scout);
        if scouted.fault.is_some() || plan.criteria.raises {
            return Ok(Evidence::new(trial, scouted));
        }
        for (i, found) in scouted.steps.iter().enumerate() {
            trial.steps[i].selected_shapes = trial.focus.select.as_ref().map(|_| shapes_of(&found.output));
            if trial.steps[i].call.grad && reference.description.backward {
                let upstream = plan.draw_upstream(&trial, i, &found.output, seed.with("upstream").with(i))?;
                trial.steps[i].upstream = Some(upstream);
            }
        }

        let rounded = reference.run(&trial.for_reference());
        let random = first_unsteady(&scouted, &rounded, dtype).map(|key| key.to_string());
        drop(scouted);
        self.with_exact(plan, Evidence { random, ..Evidence::new(trial, rounded) })
    }

    /// Adds the exact results. A reference that fails in f64 is judged without them, unless it dies of it.
    fn with_exact(&mut self, plan: &Plan, mut evidence: Evidence) -> Answer<Evidence> {
        let Evidence { trial, rounded, exact, .. } = &mut evidence;
        let has_f64 = self.reference.description.dtypes.contains(&trial.build.dtype.widened());
        // A script may round to f32 inside an f64 case, and only a run in which it cannot shows that.
        let (is_narrow, may_round_inside) =
            (is_narrow(trial, rounded), plan.target.is_in_script || trial.model.is_some());
        if !(has_f64 && rounded.is_alive() && (is_narrow || may_round_inside)) {
            return Ok(evidence);
        }
        let widened = self.reference.run(&trial.for_exact_run()?);
        let step = Limits::of(DType::F64).epsilon;
        let in_f64 = |tensor: &Tensor| Tolerance { rtol: step, atol: step * compare::largest(tensor) };
        match widened.fault.clone() {
            Some((stage, fault)) if !widened.is_alive() => {
                rounded.fault = Some((stage, fault.about("in f64")))
            }
            Some(_) if rounded.fault.is_none() => {}
            _ if is_narrow || first_beyond(rounded, &widened, &in_f64).is_some() => *exact = Some(widened),
            _ => {}
        }
        Ok(evidence)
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
        let question = Some((draw, plan.dtype, plan.reads_parameters));
        if let Some(mut known) =
            self.answers.first().and_then(Answers::shared).filter(|_| self.question == question)
        {
            known.trial.precision = plan.precision.filter(|precision| precision.is_coarser_than(plan.dtype));
            return Ok(known);
        }
        // Other evidence is freed before any is gathered.
        self.answers.clear();
        let seed = plan.seed.with(draw);
        let trial = self.draw(plan, seed)?;
        let evidence = self.gather(plan, trial, seed)?;
        (self.question, self.answers) = (question, vec![Answers::new(&evidence)]);
        Ok(evidence)
    }

    fn disturbed(&mut self, plan: &Plan, evidence: &Evidence) -> Answer<Option<Evidence>> {
        if let Some(mut known) = self.answers.get(1).and_then(Answers::shared) {
            known.trial.precision = evidence.trial.precision;
            return Ok(Some(known));
        }
        self.answers.truncate(1);
        let Some(trial) = plan.disturbed(&evidence.trial.unquantized())? else { return Ok(None) };
        let rounded = self.reference.run(&trial.for_reference()).unless_dead()?;
        let evidence =
            self.with_exact(plan, Evidence { is_disturbed: true, ..Evidence::new(trial, rounded) })?;
        self.answers.push(Answers::new(&evidence));
        Ok(Some(evidence))
    }

    fn with_state(&mut self, plan: &Plan, evidence: &Evidence, held: State) -> Answer<Evidence> {
        let mut trial = evidence.trial.clone();
        trial.original_state = trial.build.state.replace(held);
        let rounded = self.reference.run(&trial.for_reference()).unless_dead()?;
        let evidence = self.with_exact(plan, Evidence { trial, rounded, exact: None, ..evidence.clone() })?;
        self.answers[usize::from(evidence.is_disturbed)] = Answers::new(&evidence);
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
        evidence.noise = None;
        if let Some(answers) = self.answers.get_mut(usize::from(evidence.is_disturbed)) {
            *answers = Answers::new(&evidence);
        }
        Ok(evidence)
    }

    fn noise(&mut self, plan: &Plan, evidence: &Evidence, reach: Reach) -> Answer<NoiseSample> {
        let (draw, ..) = self.question.expect("noise is asked for after the evidence");
        let (index, question) = (usize::from(evidence.is_disturbed), (evidence.trial.precision, reach));
        if let Some(known) = self.answers[index].noise.get(&question) {
            return Ok(known.clone());
        }
        let seed = plan.seed.with(draw);
        let sample = match reach {
            Reach::Rounding => noise::rounding(plan, evidence, &mut self.reference, seed)?,
            Reach::Jumps => {
                let rounding = self.noise(plan, evidence, Reach::Rounding)?;
                noise::jumps(plan, evidence, &rounding, &mut self.reference, seed)?
            }
        };
        self.answers[index].noise.insert(question, sample.clone());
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

/// The first result that differs between two equal runs of one side. Threads may add in another order each
/// time, so only more than rounding counts.
pub(crate) fn first_unsteady(first: &Results, second: &Results, dtype: DType) -> Option<Key> {
    first_beyond(first, second, &|tensor| compare::fixed_tolerance(dtype, tensor, Scale::of([tensor])))
}

fn first_beyond(first: &Results, second: &Results, tolerance: &dyn Fn(&Tensor) -> Tolerance) -> Option<Key> {
    first.steps.iter().zip(&second.steps).find_map(|(first, second)| {
        if let Some((path, _)) = compare::structure("", &first.output, &second.output, false).pop() {
            return Some(Key::OUTPUT.join(&path));
        }
        let again = second.tensors();
        let differs = |(key, tensor): &(Key, Tensor)| {
            again.get(key).is_none_or(|other| {
                let same = || compare::values(tensor, other, &Rule::Given(tolerance(other)), Scale::of([]));
                tensor != other
                    && (tensor.shape() != other.shape() || !matches!(same(), Comparison::Match(_)))
            })
        };
        first.tensors().into_iter().find(differs).map(|(key, _)| key)
    })
}
