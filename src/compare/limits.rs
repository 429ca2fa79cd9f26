//! How many times the noise an error may be. `docs/tolerances.md` has the same table, and the margins.

use crate::value::DType;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The step of rounding, as a share of a number's size.
    pub epsilon: f64,
    /// The factor on the noise.
    pub noise: f64,
    /// What that factor gains for a single row, and for a single element. A few of them are a poor sample.
    few: [f64; 2],
    /// This many steps of rounding pass however small the noise is.
    steps: f64,
    /// For an error that is the same everywhere: the factor on the noise for many rows and for one, and the steps.
    bias: [f64; 3],
}

/// One element or one row may be this many times further off than all of them together.
pub(super) const OUTLIER: f64 = 3.0;

/// Far above the rounding of any sum in f64, and far below that of f32.
const STEP_IN_F64: f64 = 1e-11;

impl Limits {
    pub fn of(dtype: DType) -> Self {
        let epsilon = dtype.epsilon().max(STEP_IN_F64);
        match dtype {
            DType::F16 | DType::Bf16 => {
                Self { epsilon, noise: 1.75, few: [1.5, 2.0], steps: 0.75, bias: [0.5, 3.0, 0.75] }
            }
            _ => Self { epsilon, noise: 4.0, few: [8.0, 0.0], steps: 12.0, bias: [2.5, 8.0, 12.0] },
        }
    }

    /// For numbers that a spec writes out, which people type with few digits.
    pub fn lenient(dtype: DType) -> Self {
        let factor = match dtype {
            DType::Bf16 => 3.0,
            DType::F16 => 6.0,
            _ => 16.0,
        };
        let factor = factor * std::f64::consts::SQRT_2;
        Self { noise: factor, few: [0.0; 2], steps: factor, ..Self::of(dtype) }
    }

    /// The limit in a norm in which `count` elements of `rows` rows have this noise and this size.
    pub fn limit(&self, noise: f64, size: f64, rows: usize, count: usize) -> f64 {
        let [rows, count] = [rows.min(count), count].map(|number| number.max(1) as f64);
        let factor = self.noise + self.few[0] / rows + self.few[1] / count;
        (factor * noise).hypot(self.steps * (1.0 + count.sqrt().recip()) * self.epsilon * size)
    }

    /// The limit for the part of the error that all rows share. Rounding averages out over the rows.
    pub(super) fn bias_limit(&self, noise: f64, size: f64, rows: usize) -> f64 {
        let factor = self.bias[0].hypot(self.bias[1] / (rows as f64).sqrt());
        (factor * noise).hypot(self.bias[2] * self.epsilon * size)
    }
}
