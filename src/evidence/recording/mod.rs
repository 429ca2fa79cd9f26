//! Recordings: the reference's evidence on disk, so that a subject can be judged without the reference.

mod bundled;
mod coarse;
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
use crate::value::{Answer, Fault, State};

/// The answers to all that a judge may ask about one draw of one case in one type.
pub(crate) struct Recorded {
    pub evidence: Evidence,
    pub rounding: NoiseSample,
    pub jumps: NoiseSample,
    pub coarse: coarse::CoarseNoise,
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
            coarse: Default::default(),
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
            recorded.coarse = coarse::measure(plan, &recorded.evidence, source)?;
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

    fn with_state(&mut self, _: &Plan, _: &Evidence, _: State) -> Answer<Evidence> {
        Err(Fault::broke("`quantized` needs a live reference"))
    }

    /// A recording has what taps it has.
    fn traced(&mut self, evidence: Evidence) -> Answer<Evidence> {
        Ok(evidence)
    }

    fn noise(&mut self, _: &Plan, evidence: &Evidence, reach: Reach) -> Answer<NoiseSample> {
        let recorded = self.disturbed.as_deref().filter(|_| evidence.is_disturbed).unwrap_or(self);
        match (evidence.trial.precision, reach) {
            (None, Reach::Rounding) => Ok(recorded.rounding.clone()),
            (None, Reach::Jumps) => Ok(recorded.jumps.clone()),
            (Some(precision), Reach::Rounding) => {
                coarse::sample(&recorded.coarse, precision, &recorded.rounding)
            }
            (Some(_), Reach::Jumps) => Ok(NoiseSample::new()),
        }
    }

    fn reference(&mut self) -> Option<&mut Session<'a>> {
        None
    }

    fn fingerprints(&self, evidence: &Evidence) -> Option<&Fingerprints> {
        self.fingerprints.as_ref().filter(|_| !evidence.is_disturbed)
    }
}
