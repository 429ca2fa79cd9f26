//! A port of `specs/model.py`. It knows nothing of nnparity.

use ndarray::{Array1, Array2, Axis};

pub const DEFAULT_EPS: f32 = 1e-6;

pub struct GatedBlock {
    pub norm: Array1<f32>,
    pub gate: Array2<f32>,
    pub up: Array2<f32>,
    pub down: Array2<f32>,
    pub eps: f32,
}

impl GatedBlock {
    /// `x` has one row for each token.
    pub fn forward(&self, x: &Array2<f32>) -> Array2<f32> {
        let mean_square = x.pow2().sum_axis(Axis(1)).insert_axis(Axis(1)) / x.ncols() as f32;
        let normed = x / (mean_square + self.eps).sqrt() * &self.norm;
        let gate = normed.dot(&self.gate.t()).mapv(|g| g / (1.0 + (-g).exp()));
        x + (gate * normed.dot(&self.up.t())).dot(&self.down.t())
    }
}
