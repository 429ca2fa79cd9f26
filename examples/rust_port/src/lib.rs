//! The code under test. It knows nothing of nnparity.

use ndarray::{Array1, Array2, Axis};

/// A kernel over a slice.
pub fn leaky_relu(values: &mut [f32], slope: f32) {
    for value in values.iter_mut().filter(|value| **value < 0.0) {
        *value *= slope;
    }
}

/// A layer over ndarray, with one sample in each row.
pub struct Linear {
    /// `[outputs, inputs]`
    pub weight: Array2<f32>,
    pub bias: Option<Array1<f32>>,
}

pub struct LinearGradients {
    pub input: Array2<f32>,
    pub weight: Array2<f32>,
    pub bias: Array1<f32>,
}

impl Linear {
    pub fn apply(&self, x: &Array2<f32>) -> Array2<f32> {
        let product = x.dot(&self.weight.t());
        match &self.bias {
            Some(bias) => product + bias,
            None => product,
        }
    }

    pub fn gradients(&self, x: &Array2<f32>, dy: &Array2<f32>) -> LinearGradients {
        LinearGradients { input: dy.dot(&self.weight), weight: dy.t().dot(x), bias: dy.sum_axis(Axis(0)) }
    }
}
