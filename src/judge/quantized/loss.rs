//! What rounding the weights costs, whoever runs them. It is reported, and has no part in the verdict.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::plan::Key;
use crate::value::Tensor;

/// From the reference on the original weights to the reference on the held ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Loss {
    /// Both are means over the positions. The divergence is in nats.
    Logits { kl_divergence: f64, top1_agreement: f64 },
    /// In the L2 norm.
    Other { relative_error: f64 },
}

impl Loss {
    /// `None` if the outputs have no such measure, as when one is not finite.
    pub(super) fn between(original: &Evidence, held: &Evidence) -> Option<Self> {
        let outputs = |evidence: &Evidence| {
            let step = evidence.exact.as_ref().unwrap_or(&evidence.rounded).steps.last()?;
            let places = step.places.get(&Key::OUTPUT);
            let counted = |tensor: &Tensor| places.map_or_else(|| tensor.clone(), |it| it.gathered(tensor));
            Some(step.output.floating_tensors().into_iter().map(counted).collect::<Vec<_>>())
        };
        let (before, after) = (outputs(original)?, outputs(held)?);
        let width = *before.first()?.shape().last().unwrap_or(&1);
        let [before, after] =
            [before, after].map(|all| all.iter().flat_map(Tensor::reals).collect::<Vec<_>>());
        if before.len() != after.len() || before.is_empty() {
            return None;
        }
        if !original.trial.model.as_ref().is_some_and(|run| run.task.decodes()) {
            let error: f64 = before.iter().zip(&after).map(|(a, b)| (a - b).powi(2)).sum();
            let relative_error = (error / before.iter().map(|x| x * x).sum::<f64>()).sqrt();
            return relative_error.is_finite().then_some(Self::Other { relative_error });
        }
        let (mut divergence, mut agreeing, rows) = (0.0, 0, (before.len() / width) as f64);
        for (before, after) in before.chunks(width).zip(after.chunks(width)) {
            let [(best, before), (other, after)] = [before, after].map(log_softmax);
            divergence += before.iter().zip(after).map(|(p, q)| p.exp() * (p - q)).sum::<f64>();
            agreeing += u32::from(best == other);
        }
        let (kl_divergence, top1_agreement) = (divergence.max(0.0) / rows, f64::from(agreeing) / rows);
        divergence.is_finite().then_some(Self::Logits { kl_divergence, top1_agreement })
    }
}

/// With the place of the largest.
fn log_softmax(logits: &[f64]) -> (usize, Vec<f64>) {
    let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap_or(0);
    let total = logits.iter().map(|x| (x - logits[best]).exp()).sum::<f64>().ln() + logits[best];
    (best, logits.iter().map(|x| x - total).collect())
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("apart from the verdict, rounding the weights costs ")?;
        match self {
            Self::Logits { kl_divergence, top1_agreement } => write!(
                f,
                "a KL divergence of {kl_divergence:.1e}; the likeliest token stays at {:.0}% of the positions",
                100.0 * top1_agreement
            ),
            Self::Other { relative_error } => write!(f, "a relative error of {relative_error:.1e}"),
        }
    }
}
