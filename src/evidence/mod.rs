//! Everything that the reference says about a trial. A subject is judged by this alone.

mod live;
mod noise;
mod recording;

pub(crate) use live::{Live, Surroundings};
pub(crate) use noise::{NoiseSample, Reach};
pub(crate) use recording::{Recorded, Recordings, Renew};

use crate::execute::{Results, Session};
use crate::plan::{Plan, Trial};
use crate::value::{Answer, DType, Tensor};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Evidence {
    pub trial: Trial,
    /// The reference's results in the case's type.
    pub rounded: Results,
    /// Its results in f64, if the case is narrower and the reference has f64.
    pub exact: Option<Results>,
    /// The name of the first result that differed between two equal runs, if one did.
    pub random: Option<String>,
    /// Measured only when a subject misses the limit without it.
    pub noise: Option<NoiseSample>,
}

/// Where evidence comes from: a live reference, or a recording of one.
pub(crate) trait Source<'a> {
    /// The evidence on one of the plan's draws, which count from 0. A fault of the reference is part of the
    /// evidence. An error here is the spec's.
    fn evidence(&mut self, plan: &Plan, draw: usize) -> Answer<Evidence>;

    /// The latest evidence, with the value of each of the reference's submodules.
    fn traced(&mut self, evidence: Evidence) -> Answer<Evidence>;

    /// A larger sample of the noise in the latest evidence.
    fn noise(&mut self, plan: &Plan, evidence: &Evidence, reach: Reach) -> Answer<NoiseSample>;

    /// The reference itself, if it is there for experiments and for further draws.
    fn reference(&mut self) -> Option<&mut Session<'a>>;
}

impl Evidence {
    /// The case's type, or a narrower one if every output has it: then all gradients pass through it too.
    pub fn working_dtype(&self) -> DType {
        let outputs = self.rounded.steps.iter().flat_map(|step| step.output.floating_tensors());
        let widest = outputs.map(Tensor::dtype).min_by(|a, b| a.epsilon().total_cmp(&b.epsilon()));
        let own = self.trial.build.dtype;
        widest.filter(|widest| widest.epsilon() > own.epsilon()).unwrap_or(own)
    }

    /// Whether the reference's distance from the exact result is rounding, and so can be sampled.
    pub fn has_noise(&self) -> bool {
        self.random.is_none() && self.exact.is_some()
    }
}
