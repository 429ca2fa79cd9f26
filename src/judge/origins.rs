//! Results whose size is not their distance from zero.

use super::step::StepJudge;
use crate::plan::{Key, Part};
use crate::value::{DType, Tensor};

/// A rate that falls along a cosine or a line is a difference of numbers near the highest rate. It may be as far
/// off as one of this share of the highest.
const SHARE_OF_HIGHEST_RATE: f64 = 1.0 / 8.0;

impl StepJudge<'_> {
    /// What the size of a result is measured from, unless that is zero.
    pub(super) fn origin(&self, key: &Key, wanted: &Tensor) -> Option<Tensor> {
        match key.part {
            Part::Output if self.plan.target.entry.is_some_and(|entry| entry.family == "schedule") => {
                Tensor::from_numbers(DType::F64, &[], [-SHARE_OF_HIGHEST_RATE * self.findings.highest_output])
                    .ok()
            }
            Part::Output => self.trained().find(|(now, _)| *now == wanted).map(|(_, given)| given.clone()),
            Part::State => self.trained_at(&key.path).map(|(_, given)| given.clone()),
            _ => None,
        }
    }

    /// The parameters that the reference has changed, each with its value now and its given value.
    /// A step is tiny beside its parameter, so these are judged by their change.
    fn trained(&self) -> impl Iterator<Item = (&Tensor, &Tensor)> {
        self.reference.state.iter().flatten().filter_map(|(name, _)| self.trained_at(name))
    }

    fn trained_at(&self, name: &str) -> Option<(&Tensor, &Tensor)> {
        let now = self.reference.state.as_ref()?.get(name)?;
        let given = self.evidence.trial.build.state.as_ref()?.get(name)?;
        let has_changed = !now.is_same(given) && now.shape() == given.shape() && now != given;
        (given.requires_grad() && has_changed).then_some((now, given))
    }
}
