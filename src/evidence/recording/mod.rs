//! Recordings: the reference's evidence on disk, so that a subject can be judged without the reference.

mod bundled;
mod folder;
mod format;
mod once;
mod origin;
mod store;

pub(crate) use bundled::unpack_models;
pub(crate) use folder::{Recordings, Renew};

use super::{Evidence, NoiseSample, Reach, Source};
use crate::execute::Session;
use crate::experiments::Fingerprints;
use crate::plan::Plan;
use crate::value::Answer;

/// The answers to all that a judge may ask about one draw of one case in one type.
pub(crate) struct Recorded {
    pub evidence: Evidence,
    pub rounding: NoiseSample,
    pub jumps: NoiseSample,
    /// The same with the state disturbed.
    pub disturbed: Option<Box<Recorded>>,
    pub fingerprints: Option<Fingerprints>,
}

impl Recorded {
    /// With no larger sample of its noise.
    pub fn new(evidence: Evidence) -> Self {
        Self {
            evidence,
            rounding: NoiseSample::new(),
            jumps: NoiseSample::new(),
            disturbed: None,
            fingerprints: None,
        }
    }

    /// With all the noise that `source` has of it.
    pub fn with_noise(evidence: Evidence, plan: &Plan, source: &mut dyn Source<'_>) -> Answer<Self> {
        let mut recorded = Self::new(evidence);
        if recorded.evidence.has_noise() && recorded.evidence.rounded.fault.is_none() {
            recorded.rounding = source.noise(plan, &recorded.evidence, Reach::Rounding)?;
            recorded.jumps = source.noise(plan, &recorded.evidence, Reach::Jumps)?;
        }
        Ok(recorded)
    }
}

impl<'a> Source<'a> for Recorded {
    fn evidence(&mut self, _: &Plan, _: usize) -> Answer<Evidence> {
        Ok(self.evidence.clone())
    }

    fn disturbed(&mut self, _: &Plan, _: &Evidence) -> Answer<Option<Evidence>> {
        Ok(self.disturbed.as_ref().map(|disturbed| disturbed.evidence.clone()))
    }

    /// A recording has what taps it has.
    fn traced(&mut self, evidence: Evidence) -> Answer<Evidence> {
        Ok(evidence)
    }

    fn noise(&mut self, _: &Plan, evidence: &Evidence, reach: Reach) -> Answer<NoiseSample> {
        let recorded = self.disturbed.as_deref().filter(|_| evidence.is_disturbed).unwrap_or(self);
        Ok(if reach == Reach::Jumps { &recorded.jumps } else { &recorded.rounding }.clone())
    }

    fn reference(&mut self) -> Option<&mut Session<'a>> {
        None
    }

    fn fingerprints(&self, evidence: &Evidence) -> Option<&Fingerprints> {
        self.fingerprints.as_ref().filter(|_| !evidence.is_disturbed)
    }
}
