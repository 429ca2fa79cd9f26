//! The arithmetic. Every matrix has one row for each token.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use ndarray::{Array1, Array2, Axis, s};

use crate::{Config, Mistake, Weights};

/// Hugging Face's `Conv1D`: unlike `nn.Linear`, it keeps its weight as `[in, out]`.
pub struct Dense {
    pub weight: Array2<f32>,
    bias: Array1<f32>,
}

impl Dense {
    pub fn load<E>(weights: &Weights<E>, path: &str) -> Result<Self, E> {
        let weight = (weights.matrix)(&format!("{path}.weight"))?;
        Ok(Self { weight, bias: (weights.vector)(&format!("{path}.bias"))? })
    }

    pub fn forward(&self, x: &Array2<f32>) -> Array2<f32> {
        x.dot(&self.weight) + &self.bias
    }
}

pub struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
}

impl Norm {
    pub fn load<E>(weights: &Weights<E>, path: &str) -> Result<Self, E> {
        let vector = |name| (weights.vector)(&format!("{path}.{name}"));
        Ok(Self { weight: vector("weight")?, bias: vector("bias")? })
    }

    pub fn forward(&self, x: &Array2<f32>, config: Config) -> Array2<f32> {
        let eps = if config.mistake == Some(Mistake::SmallEps) { 1e-6 } else { 1e-5 };
        let count = x.ncols() as f32;
        let divisor = if config.mistake == Some(Mistake::UnbiasedVariance) { count - 1.0 } else { count };
        let centred = x - row_sums(x) / count;
        let deviation = (row_sums(&centred.pow2()) / divisor + eps).sqrt();
        centred / deviation * &self.weight + &self.bias
    }
}

pub fn gelu(x: f32, config: Config) -> f32 {
    let step = match config.mistake {
        Some(Mistake::ErfGelu) => libm::erff(x * FRAC_1_SQRT_2),
        _ => ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh(),
    };
    0.5 * x * (1.0 + step)
}

/// Causal attention, from each token's query, key and value side by side.
pub fn attend(qkv: &Array2<f32>, config: Config) -> Array2<f32> {
    let width = qkv.ncols() / 3;
    let size = width / config.heads;
    let scale = if config.mistake == Some(Mistake::NoAttentionScale) { 1.0 } else { (size as f32).sqrt() };
    let lookahead = usize::from(config.mistake == Some(Mistake::MaskOffByOne));

    let mut output = Array2::zeros((qkv.nrows(), width));
    for start in (0..width).step_by(size) {
        let [query, key, value] =
            [0, width, 2 * width].map(|at| qkv.slice(s![.., at + start..at + start + size]));
        let mut scores = query.dot(&key.t()) / scale;
        for ((token, seen), score) in scores.indexed_iter_mut() {
            if seen > token + lookahead {
                *score = f32::NEG_INFINITY;
            }
        }
        output.slice_mut(s![.., start..start + size]).assign(&softmax(scores).dot(&value));
    }
    output
}

fn softmax(scores: Array2<f32>) -> Array2<f32> {
    let largest = scores.fold_axis(Axis(1), f32::NEG_INFINITY, |a, b| a.max(*b)).insert_axis(Axis(1));
    let powers = (scores - largest).exp();
    &powers / row_sums(&powers)
}

fn row_sums(x: &Array2<f32>) -> Array2<f32> {
    x.sum_axis(Axis(1)).insert_axis(Axis(1))
}
