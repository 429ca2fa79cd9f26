//! Recordings: the reference's evidence on disk, so that a subject can be judged without the reference.

mod folder;
mod format;
mod once;
mod origin;
mod store;

pub(crate) use folder::{Recordings, Renew};

use super::{Evidence, NoiseSample, Reach, Source};
use crate::execute::Session;
use crate::plan::Plan;
use crate::value::{Answer, Tensor};

/// A smooth gradient's two noise samples differ by about four times, and those of one that jumps by thousands.
const JUMP: f64 = 100.0;

/// The answers to all that a judge may ask about one draw of one case in one type.
pub(crate) struct Recorded {
    pub evidence: Evidence,
    pub rounding: NoiseSample,
    pub kink: NoiseSample,
}

impl Recorded {
    /// With no larger sample of its noise.
    pub fn new(evidence: Evidence) -> Self {
        Self { evidence, rounding: NoiseSample::new(), kink: NoiseSample::new() }
    }

    pub fn is_near_kink(&self) -> bool {
        let largest = |noise: &Tensor| noise.reals().into_iter().fold(0.0, f64::max);
        self.kink.iter().zip(&self.rounding).any(|(kink, rounding)| {
            let mut gradients = kink.iter().filter(|(key, _)| key.is_gradient());
            gradients.any(|(key, noise)| largest(noise) > JUMP * rounding.get(key).map_or(0.0, largest))
        })
    }
}

impl<'a> Source<'a> for Recorded {
    fn evidence(&mut self, _: &Plan, _: usize) -> Answer<Evidence> {
        Ok(self.evidence.clone())
    }

    /// A reference is always traced when it is recorded.
    fn traced(&mut self, evidence: Evidence) -> Answer<Evidence> {
        Ok(evidence)
    }

    fn noise(&mut self, _: &Plan, _: &Evidence, reach: Reach) -> Answer<NoiseSample> {
        Ok(if reach == Reach::Kink { &self.kink } else { &self.rounding }.clone())
    }

    fn reference(&mut self) -> Option<&mut Session<'a>> {
        None
    }
}
