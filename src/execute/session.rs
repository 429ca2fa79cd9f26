//! A side for as long as one case uses it.

use super::results::{Results, Stage};
use super::run::{Afterwards, Finished, Run};
use super::sequence::Sequence;
use super::state_map::StateMap;
use crate::plan::{Plan, Trial, state_bytes};
use crate::side::{Build, Call, Description, InstanceId, NoHost, Side};
use crate::value::{Answer, Args, Fault, Map, State, Value};

/// An instance for exact runs is freed at once if the state takes more bytes than this. It is the largest
/// thing that a case holds, and is needed again only to explain a failure.
const LARGE_STATE: u128 = 64 << 20;

pub(crate) struct Session<'a> {
    side: &'a mut dyn Side,
    pub description: &'a Description,
    /// At most one for each type.
    kept: Vec<Kept>,
}

/// An instance that later trials can load their state into.
struct Kept {
    instance: InstanceId,
    /// What it was built from, without the state.
    build: Build,
    state_names: Option<Vec<String>>,
}

impl<'a> Session<'a> {
    pub fn new(side: &'a mut dyn Side, description: &'a Description) -> Self {
        Self { side, description, kept: Vec::new() }
    }

    /// Runs the subject, and gives its results under the reference's names.
    pub fn run_subject(&mut self, plan: &Plan, trial: &Trial) -> Answer<Results> {
        self.run_subject_as(plan, trial, trial.for_subject(), None)
    }

    /// The same, with the subject's `own` form of the trial, and with values to go on with after its taps.
    /// The subject is always built anew, since a mistake in it may well be something that it fails to reset.
    pub fn run_subject_as(
        &mut self,
        plan: &Plan,
        trial: &Trial,
        mut own: Trial,
        replacements: Option<&Map<Value>>,
    ) -> Answer<Results> {
        if plan.state_map.is_empty() {
            return Ok(self.start(&own, replacements, Afterwards::Release).results);
        }
        let map = with_mapped_state(plan, trial, &mut own)?;
        map.for_reference(self.start(&own, replacements, Afterwards::Release).results, &plan.criteria)
    }

    /// The state that the subject shows once it is built, under the reference's names.
    pub fn held_state(
        &mut self,
        plan: &Plan,
        trial: &Trial,
    ) -> Answer<Result<Option<State>, (Stage, Fault)>> {
        let mut own = Trial { steps: Vec::new(), ..trial.for_subject() };
        let map = with_mapped_state(plan, trial, &mut own)?;
        let Finished { results, built_state, .. } = self.start(&own, None, Afterwards::Release);
        let held = built_state.map(|state| map.state_for_reference(state)).transpose()?;
        Ok(results.fault.map_or(Ok(held), Err))
    }

    /// Runs a trial as it is, and keeps the instance for the next one.
    pub fn run(&mut self, trial: &Trial) -> Results {
        let build = &trial.build;
        let is_large = build.state.as_ref().is_some_and(|state| state_bytes(state) > LARGE_STATE);
        let afterwards = if is_large && build.exact { Afterwards::Release } else { Afterwards::Keep };
        self.start(trial, None, afterwards).results
    }

    /// The state that the side builds the trial's module with, if it shows it.
    pub fn built_state(&mut self, trial: &Trial) -> Result<Option<State>, (Stage, Fault)> {
        let mut building = Trial { steps: Vec::new(), ..trial.clone() };
        if self.description.python && trial.model.is_none() {
            building.build.example_calls = trial.steps.iter().map(|step| step.call.clone()).collect();
        }
        let Finished { results, built_state, .. } = self.start(&building, None, Afterwards::Keep);
        results.fault.map_or(Ok(built_state), Err)
    }

    /// Calls a function once, with the build's arguments.
    pub fn call_function(&mut self, function: &Build) -> Answer<Value> {
        let mut call = || {
            let instance = self.side.build(&Build { args: Args::default(), ..function.clone() })?;
            let call = Call { args: function.args.clone(), seed: function.seed, ..Call::default() };
            let called = self.side.call(instance, &call, &mut NoHost);
            let released = self.side.release(instance);
            called.and_then(|called| released.map(|()| called.output))
        };
        // The name of one of our own would tell the user nothing.
        let is_own = function.name.starts_with("nnparity.");
        call().map_err(
            |fault| if is_own { fault } else { fault.about(format_args!("`{}` failed", function.name)) },
        )
    }

    /// Frees the instances that were kept. A damaged heap tends to show here.
    pub fn close(&mut self) -> Answer<()> {
        self.kept.drain(..).try_for_each(|kept| self.side.release(kept.instance))
    }

    fn start(
        &mut self,
        trial: &Trial,
        replacements: Option<&Map<Value>>,
        afterwards: Afterwards,
    ) -> Finished {
        let Some(run) = trial.model.as_ref().filter(|_| !trial.steps.is_empty()) else {
            return self.start_steps(trial, replacements, afterwards);
        };
        let sequence = Sequence::new(trial, run);
        let finished = self.start_steps(&sequence.calls(), replacements, afterwards);
        Finished { results: sequence.joined(finished.results), ..finished }
    }

    fn start_steps(
        &mut self,
        trial: &Trial,
        replacements: Option<&Map<Value>>,
        afterwards: Afterwards,
    ) -> Finished {
        let failed =
            |stage, fault| Finished { results: Results::failed(stage, fault), built_state: None, kept: None };
        let trial = &match trial.laid_out() {
            Ok(trial) => trial,
            Err(fault) => return failed(Stage::Build, fault),
        };
        let build = Build { state: None, example_calls: Vec::new(), ..trial.build.clone() };
        let state_names = trial.build.state.as_ref().map(|state| state.keys().cloned().collect());

        let mut reused = None;
        if let Some(place) = self.kept.iter().position(|kept| kept.build.dtype == build.dtype) {
            let kept = self.kept.swap_remove(place);
            // State that was given before can be replaced, but the initial values cannot be brought back.
            if kept.build == build && (kept.state_names.is_none() || kept.state_names == state_names) {
                reused = Some(kept.instance);
            } else if let Err(fault) = self.side.release(kept.instance) {
                return failed(Stage::Release, fault);
            }
        }
        let finished =
            Run { trial, reused, replacements, afterwards, keeps_outputs: self.description.keeps_outputs }
                .on(self.side);
        self.kept.extend(finished.kept.map(|instance| Kept { instance, build, state_names }));
        finished
    }
}

/// Gives the subject's `own` form of a trial its state under the subject's names.
fn with_mapped_state(plan: &Plan, trial: &Trial, own: &mut Trial) -> Answer<StateMap> {
    let map = StateMap::new(&plan.state_map, trial.unquantized().build.state.unwrap_or_default())?;
    own.build.state = own.build.state.as_ref().map(|_| map.for_subject());
    Ok(map)
}

/// The build and the calls that a subject gets for a trial.
#[cfg(feature = "cli")]
pub(crate) fn calls_of_subject(plan: &Plan, trial: &Trial) -> Answer<Trial> {
    let mut own = trial.for_subject();
    with_mapped_state(plan, trial, &mut own)?;
    Ok(own.model.as_ref().map_or_else(|| own.clone(), |run| Sequence::new(&own, run).calls()))
}
