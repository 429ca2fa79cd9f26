//! Everything that the reference says about a trial. A subject is judged by this alone.

use super::compare::{self, Comparison, Rule, Scale};
use super::draw::{Seed, catalog_state, draw_state, draw_upstream};
use super::run::{Results, Stage, run};
use super::spread::Spread;
use super::trial::Trial;
use crate::side::{Build, Description, Side};
use crate::spec::{Case, StateSource};
use crate::value::{Answer, DType, Fault, State, Tensor};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Evidence {
    pub trial: Trial,
    /// In the case's type.
    pub rounded: Results,
    /// In f64, if the case is narrower and the reference has it.
    pub exact: Option<Results>,
    /// The first result that differed between two equal runs, if one did.
    pub random: Option<String>,
    /// Measured only when a subject misses the limit without it.
    pub spread: Option<Spread>,
}

impl Evidence {
    /// The case's type, or a narrower one if every output has it: then all gradients pass through it too.
    pub fn working_dtype(&self) -> DType {
        let outputs = self.rounded.steps.iter().flat_map(|step| step.output.floating_tensors());
        let widest = outputs.map(Tensor::dtype).min_by(|a, b| a.epsilon().total_cmp(&b.epsilon()));
        let own = self.trial.build.dtype;
        widest.filter(|widest| widest.epsilon() > own.epsilon()).unwrap_or(own)
    }
}

/// Completes a trial with state and upstream gradients, and runs it. A fault of the reference ends up
/// in [`Evidence::rounded`]; an error here is the spec's.
pub(crate) fn gather(
    case: &Case,
    mut trial: Trial,
    seed: Seed,
    reference: &mut dyn Side,
    offer: &Description,
) -> Answer<Evidence> {
    let only = |trial, rounded| Evidence { trial, rounded, exact: None, random: None, spread: None };
    let dtype = trial.build.dtype;
    let build = trial.for_reference().build;
    let built = match built_state(reference, &build) {
        Ok(built) => built,
        Err((stage, fault)) => return Ok(only(trial, Results::failed(stage, fault))),
    };
    let drawn = case.state.value == StateSource::Random;
    let built = built.or_else(|| catalog_state(case, &build).filter(|_| drawn));
    trial.build.state = draw_state(case, built, dtype, seed)?;

    // This run shows the output's shapes, and by its other seeds whether anything is random.
    let mut scout = trial.for_reference().reseeded(2);
    if !trial.shares_state {
        (scout.build.state, scout.build.seed) = (None, build.seed ^ 2);
    }
    let scouted = run(reference, &scout);
    if scouted.fault.is_some() || case.raises {
        return Ok(only(trial, scouted));
    }
    for (i, (step, found)) in trial.steps.iter_mut().zip(&scouted.steps).enumerate() {
        if step.call.grad && offer.backward {
            step.upstream = Some(draw_upstream(case, &found.output, dtype, seed.with("upstream").with(i))?);
        }
    }

    let mut rounded = run(reference, &trial.for_reference());
    let random = first_unsteady(&scouted, &rounded, dtype);
    let mut exact = None;
    if is_narrow(&trial, &rounded) && offer.dtypes.contains(&dtype.widened()) && rounded.is_alive() {
        let widened = run(reference, &trial.for_reference().widened()?);
        match widened.fault.clone().filter(|_| rounded.fault.is_none() || !widened.is_alive()) {
            None => exact = Some(widened),
            Some((_, fault)) if fault.kind == crate::FaultKind::Unsupported => {}
            Some((stage, fault)) => rounded.fault = Some((stage, fault.about("in f64"))),
        }
    }
    Ok(Evidence { trial, rounded, exact, random, spread: None })
}

/// The same evidence with the value of each of the reference's submodules.
pub(crate) fn traced(mut evidence: Evidence, reference: &mut dyn Side) -> Answer<Evidence> {
    if evidence.trial.is_traced() {
        return Ok(evidence);
    }
    evidence.trial = evidence.trial.traced();
    let trial = evidence.trial.for_reference();
    let exact = evidence.exact.as_mut().map(|exact| Ok::<_, Fault>((exact, trial.widened()?))).transpose()?;
    for (results, trial) in [(&mut evidence.rounded, trial)].into_iter().chain(exact) {
        let again = run(reference, &trial);
        if let (Some((_, fault)), None) = (again.fault, &results.fault) {
            return Err(fault.about("the reference failed when it was traced"));
        }
        results.steps.iter_mut().zip(again.steps).for_each(|(step, again)| step.taps = again.taps);
    }
    Ok(evidence)
}

fn built_state(side: &mut dyn Side, build: &Build) -> Result<Option<State>, (Stage, Fault)> {
    let instance = side.build(build).map_err(|fault| (Stage::Build, fault))?;
    let state = side.state(instance).map_err(|fault| (Stage::State, fault));
    let released = side.release(instance).map_err(|fault| (Stage::Release, fault));
    state.and_then(|state| released.map(|()| state))
}

fn is_narrow(trial: &Trial, results: &Results) -> bool {
    let narrow = |dtype: DType| dtype != dtype.widened();
    let tensors = results.steps.iter().flat_map(|step| step.tensors().into_values());
    narrow(trial.build.dtype) || tensors.map(|tensor| tensor.dtype()).any(narrow)
}

/// Threads may add in another order each time, so only more than rounding counts as random.
fn first_unsteady(first: &Results, second: &Results, dtype: DType) -> Option<String> {
    first.steps.iter().zip(&second.steps).find_map(|(first, second)| {
        if let Some((what, _)) = compare::structure("output", &first.output, &second.output, false).pop() {
            return Some(what);
        }
        let again = second.tensors();
        let differs = |(what, tensor): &(String, Tensor)| {
            again.get(what).is_none_or(|other| {
                let same = || compare::values(tensor, other, &Rule::Fixed(dtype), Scale::of([tensor]));
                tensor != other
                    && (tensor.shape() != other.shape() || !matches!(same(), Comparison::Match(_)))
            })
        };
        first.tensors().into_iter().find(differs).map(|(what, _)| what)
    })
}
