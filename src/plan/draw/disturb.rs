//! A module's own state, changed so that it hides no mistake. New modules start with branches that are zero or
//! tiny, and with factors that are all one.

use super::Seed;
use super::state::{replaced, usual_fill};
use crate::plan::{Plan, StateOrigin, Trial};
use crate::spec::Fill;
use crate::value::{Answer, Flat, Tensor};

/// A larger tensor is changed only if it is negligible, so that no second copy of a real model is made.
const SMALL: usize = 1 << 16;

impl Plan {
    /// The trial with its state disturbed, if that is the reference's own and has anything to disturb.
    pub fn disturbed(&self, trial: &Trial) -> Answer<Option<Trial>> {
        let Some(state) = trial.build.state.as_ref().filter(|_| self.state == StateOrigin::Reference) else {
            return Ok(None);
        };
        let changed = replaced(state, &mut |name, tensor| {
            disturbed(name, tensor, self.seed.with("disturb").with(name))
        })?;
        let mut trial = trial.clone();
        let is_new = changed.iter().any(|(name, tensor)| !tensor.is_same(&state[name]));
        trial.build.state = Some(changed);
        Ok(is_new.then_some(trial))
    }
}

/// Signs stay as they are, because a module may need a variance or a temperature to be positive.
fn disturbed(name: &str, own: &Tensor, seed: Seed) -> Answer<Tensor> {
    let Some(fill) = usual_fill(name, own) else { return Ok(own.clone()) };
    let (flat, is_small) = (Flat::of(own), own.numel() <= SMALL);
    let stride = flat.len().div_ceil(SMALL).max(1) | 1;
    let squares: Vec<f64> = (0..flat.len()).step_by(stride).map(|i| flat.at(i).norm_sqr()).collect();
    let size = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
    let usual = if let Fill::Normal { std, .. } = fill { std } else { 1.0 };
    // Small matrices that start small keep every activation in its linear part.
    let least = usual * if is_small && own.shape().len() > 1 { 0.5 } else { 1.0 / 16.0 };
    let gain = match size {
        0.0 => return seed.tensor(own.dtype(), own.shape(), fill),
        _ if size < least => usual / size,
        _ if is_small => 1.0,
        _ => return Ok(own.clone()),
    };
    let factors =
        Flat::of(&seed.tensor(own.dtype().real(), own.shape(), Fill::Uniform { low: 0.5, high: 1.5 })?);
    Tensor::from_numbers(
        own.dtype(),
        own.shape(),
        (0..flat.len()).map(|i| flat.at(i) * gain * factors.at(i).re),
    )
}
