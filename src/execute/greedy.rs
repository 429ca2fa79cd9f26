//! The likeliest next tokens of a language model.

use crate::value::{Answer, DType, Flat, Tensor};

/// How many are kept for each position.
pub(crate) const BEST: usize = 4;

/// For each position its best tokens, the likeliest first, each as its number and its logit.
pub(super) fn best_tokens(logits: &Tensor) -> Answer<Tensor> {
    let (flat, width) = (Flat::of(logits), logits.shape().last().copied().unwrap_or(1));
    let mut numbers = Vec::new();
    for start in (0..flat.len()).step_by(width) {
        let mut best = [(0.0, f64::NEG_INFINITY); BEST];
        for (token, logit) in (0..width).map(|token| (token as f64, flat.at(start + token).re)) {
            if logit > best[BEST - 1].1 {
                best[BEST - 1] = (token, logit);
                best.sort_by(|a, b| b.1.total_cmp(&a.1));
            }
        }
        numbers.extend(best.into_iter().flat_map(|(token, logit)| [token, logit]));
    }
    Tensor::from_numbers(DType::F32, &[flat.len() / width, BEST, 2], numbers)
}
