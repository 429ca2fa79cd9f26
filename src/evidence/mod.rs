//! Everything that the reference says about a trial. A subject is judged by this alone.

mod live;
mod noise;
mod probe;
mod recording;

pub(crate) use live::{Live, Surroundings, first_unsteady};
pub(crate) use noise::{NoiseSample, Reach};
pub(crate) use recording::{Recorded, Recordings, Renew, unpack_models};

use crate::execute::{Results, Session};
use crate::experiments::Fingerprints;
use crate::plan::{Plan, Trial};
use crate::value::{Answer, DType, Precision, State, Tensor};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Evidence {
    pub trial: Trial,
    /// The reference's results in the case's type.
    pub rounded: Results,
    /// Its results with all arithmetic in f64, if it can do that and `rounded` is not that already.
    pub exact: Option<Results>,
    /// The name of the first result that differed between two equal runs, if one did.
    pub random: Option<String>,
    /// Measured only when a subject misses the limit without it.
    pub noise: Option<NoiseSample>,
    /// Whether the trial has the reference's own state after it was disturbed.
    pub is_disturbed: bool,
    /// Whether a tap that the results lack is one that the reference lacks. A recording may leave some out.
    pub has_all_taps: bool,
    /// In a recording of a whole model: whether the reference misses these results when it is called as a port is.
    pub differs_from_itself: bool,
}

/// Where evidence comes from: a live reference, or a recording of one.
pub(crate) trait Source<'a> {
    /// The evidence on one of the plan's draws, which count from 0. A fault of the reference is part of the
    /// evidence. An error here is the spec's.
    fn evidence(&mut self, plan: &Plan, draw: usize) -> Answer<Evidence>;

    /// The evidence on the latest trial with its state disturbed. `None` if there is none.
    fn disturbed(&mut self, plan: &Plan, evidence: &Evidence) -> Answer<Option<Evidence>>;

    /// The evidence on the latest trial with the state that a quantised subject holds.
    fn with_state(&mut self, plan: &Plan, evidence: &Evidence, held: State) -> Answer<Evidence>;

    /// The latest evidence, with the value of each of the reference's submodules.
    fn traced(&mut self, evidence: Evidence) -> Answer<Evidence>;

    /// A larger sample of the noise in the latest evidence.
    fn noise(&mut self, plan: &Plan, evidence: &Evidence, reach: Reach) -> Answer<NoiseSample>;

    /// The reference itself, if it is there for experiments and for further draws.
    fn reference(&mut self) -> Option<&mut Session<'a>>;

    /// What is kept of the experiments on this evidence, where the reference is not there.
    fn fingerprints(&self, _evidence: &Evidence) -> Option<&Fingerprints> {
        None
    }
}

impl Evidence {
    /// With nothing but the reference's one run.
    pub fn new(trial: Trial, rounded: Results) -> Self {
        Self {
            trial,
            rounded,
            exact: None,
            random: None,
            noise: None,
            is_disturbed: false,
            has_all_taps: true,
            differs_from_itself: false,
        }
    }

    /// The type that the reference computes in: the case's, or f32 if it rounds to that inside an f64 case.
    pub fn own_dtype(&self) -> DType {
        let own = self.trial.build.dtype;
        if own == own.widened() && self.exact.is_some() { DType::F32 } else { own }
    }

    /// The type whose rounding the subject may have: the reference's, or one that is like its precision.
    pub fn forward_dtype(&self) -> DType {
        self.trial.precision.map_or(self.own_dtype(), Precision::like)
    }

    /// The same, or a narrower type if every output has it: then all gradients pass through it too.
    pub fn working_dtype(&self) -> DType {
        let outputs = self.rounded.steps.iter().flat_map(|step| step.output.floating_tensors());
        let widest = outputs.map(Tensor::dtype).min_by(|a, b| a.epsilon().total_cmp(&b.epsilon()));
        let own = self.forward_dtype();
        widest.filter(|widest| widest.epsilon() > own.epsilon()).unwrap_or(own)
    }

    /// Whether results move only by rounding, so that it can be sampled.
    pub fn has_noise(&self) -> bool {
        self.random.is_none()
    }

    /// Adds a sample that reaches further. Says whether it holds anything.
    pub fn add_noise(&mut self, sample: NoiseSample) -> bool {
        let holds_any = sample.iter().any(|step| !step.is_empty());
        match &mut self.noise {
            Some(noise) => noise.iter_mut().zip(sample).for_each(|(noise, step)| noise.extend(step)),
            None => self.noise = Some(sample),
        }
        holds_any
    }
}
