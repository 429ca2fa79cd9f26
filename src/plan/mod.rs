//! From a case to its plan, and from a plan to trials. No later stage reads the case.

mod criteria;
mod draw;
mod focus;
mod graph;
mod key;
mod memory;
mod model;
mod outline;
mod provenance;
mod target;
mod ties;
mod trial;

use std::path::Path;

pub(crate) use criteria::{Criteria, Expected};
pub(crate) use draw::{Seed, replaced};
pub(crate) use focus::{Focus, places_under, shapes_of};
#[cfg(feature = "cli")]
pub(crate) use graph::invocation;
pub(crate) use key::{Key, Keyed, Part};
pub(crate) use memory::{Footprint, state_bytes};
pub(crate) use model::{DESCRIBE_MODEL, ModelRun};
pub(crate) use provenance::Provenance;
pub(crate) use target::{Target, offers};
pub(crate) use ties::first_names;
pub(crate) use trial::{Place, Step, Trial};

use crate::catalog::{Entry, Randomness};
use crate::side::Description;
use crate::spec::{Case, Lower, Quantized, StateRule, StateSource};
use crate::value::{DType, Map, Mode, Precision};

/// A case with its names looked up and its type chosen.
///
/// It holds no tensor, because a case may be drawn more than once, and only the reference knows the shapes
/// of the state and of the output. A [`Trial`] is one draw.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The test's name.
    pub name: String,
    pub target: Target,
    pub dtype: DType,
    pub seed: Seed,
    /// How many calls a trial has.
    pub steps: usize,
    pub state: StateOrigin,
    pub state_map: Map<StateRule>,
    /// The subject's arithmetic, as the case or else the subject declares it.
    pub precision: Option<Precision>,
    pub quantized: Option<Quantized>,
    pub criteria: Criteria,
    pub forms: Forms,
    /// Whether parameters are read back after each call.
    pub reads_parameters: bool,
    /// Whether the reference's submodules are tapped from the first run on.
    pub traced: bool,
    /// Whether a whole model's output is folded, as it is in a recording.
    folds: bool,
    /// The recipes that trials are drawn from.
    case: Case,
}

/// Where the values of the state come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StateOrigin {
    Drawn,
    /// The reference's own, which the subject is given.
    Reference,
    /// Each side keeps its own.
    Initial,
    /// Written out in the spec.
    Written,
    File,
    /// A whole model's, which each side loads from its folder.
    Checkpoint,
}

/// The further forms in which the case asks for the subject to be run.
#[derive(Clone, Debug)]
pub(crate) struct Forms {
    /// `None` leaves it to the run and to what the subject offers.
    pub scripted: Option<bool>,
    pub save_load: bool,
    pub lower: Option<Lower>,
}

impl Plan {
    /// `sides` are those that will run it, the subject first.
    pub fn new(case: &Case, sides: &[&Description], run_seed: u64) -> Self {
        let target = Target::of(case);
        // An optimiser's output is judged by its change, which only the reference's state shows.
        let needs_state = sides.first().is_some_and(|subject| subject.state)
            || target.entry.is_some_and(Entry::takes_steps);
        Self {
            name: case.test_name(),
            dtype: draw::case_dtype(case, sides),
            seed: Seed::of(case, run_seed),
            steps: case.steps.len(),
            state: match case.state.value {
                _ if case.model.is_some() => StateOrigin::Checkpoint,
                StateSource::Random => StateOrigin::Drawn,
                StateSource::Reference => StateOrigin::Reference,
                StateSource::Initial => StateOrigin::Initial,
                StateSource::Given(_) => StateOrigin::Written,
                StateSource::File(_) => StateOrigin::File,
            },
            state_map: case.state_map.iter().map(|(name, rule)| (name.clone(), rule.value.clone())).collect(),
            precision: case.precision.or(sides.first().and_then(|subject| subject.precision)),
            quantized: case.quantized.as_ref().map(|quantized| quantized.value.clone()),
            criteria: Criteria::of(case, &target),
            target,
            forms: Forms {
                scripted: case.scripted,
                save_load: case.save_load,
                lower: case.lower.as_ref().map(|lower| lower.value.clone()),
            },
            reads_parameters: needs_state || !case.expect.state.is_empty(),
            traced: !case.taps.is_empty(),
            folds: false,
            case: case.clone(),
        }
    }

    /// The folder of the case's spec.
    pub fn folder(&self) -> &Path {
        self.case.source.path.parent().unwrap_or(Path::new(""))
    }

    pub fn in_dtype(&self, dtype: DType) -> Self {
        Self { dtype, ..self.clone() }
    }

    /// The type that the case would have if only this side ran it.
    pub fn dtype_for(&self, side: &Description) -> DType {
        draw::case_dtype(&self.case, &[side])
    }

    /// Whether the case leaves the choice of its type to the sides.
    pub fn has_open_dtype(&self) -> bool {
        self.case.dtype.is_none()
    }

    /// The plan for another subject, such as the backend of a lowered module.
    pub fn for_subject(&self, subject: &Description) -> Self {
        let reads_parameters = subject.state || !self.case.expect.state.is_empty();
        Self { reads_parameters, precision: self.precision.or(subject.precision), ..self.clone() }
    }

    /// The plan for other state than the spec's, for which the values that it writes out do not hold.
    pub fn without_expectations(&self) -> Self {
        let mut plan = self.clone();
        (plan.case.expect, plan.criteria.writes_output) = Default::default();
        plan
    }

    /// A recording must hold whatever any subject may show, and has no subject to demand taps of.
    pub fn for_recording(&self, traced: bool) -> Self {
        let criteria = Criteria { taps: Vec::new(), ..self.criteria.clone() };
        Self { reads_parameters: true, traced, criteria, precision: None, ..self.for_replay() }
    }

    /// The plan for a stand-in that makes no taps.
    #[cfg(feature = "cli")]
    pub fn for_subject_without_taps(&self) -> Self {
        Self { folds: self.folds, precision: self.precision, ..self.for_recording(false) }
    }

    /// The precision that the spec gives, whatever the subject declares.
    pub fn written_precision(&self) -> Option<Precision> {
        self.case.precision
    }

    pub fn for_replay(&self) -> Self {
        Self { folds: true, ..self.clone() }
    }

    /// Whether its steps differ in more than their modes and their numbers.
    pub fn has_varied_steps(&self) -> bool {
        !self.case.step_keys.is_empty()
    }

    /// How each step is random, if the catalog says that it is. The reference's options decide for both sides.
    pub fn randomness(&self, trial: &Trial) -> Vec<Option<Randomness>> {
        let (mut mode, called) = (Mode::Train, self.target.called(trial));
        let each = trial.steps.iter().map(|step| {
            mode = step.call.mode.unwrap_or(mode);
            let (entry, constructor) = called.as_ref().filter(|_| step.call.path == self.target.call)?;
            entry.randomness(constructor, &step.call.args, mode)
        });
        each.collect()
    }
}
