//! One random call of one side, as plain numbers.

use super::Audit;
use crate::plan::{Key, Part};
use crate::spec::Tolerance;
use crate::value::{DType, Precision, Tensor, Value, row_major_strides};

/// Its tensors must have the shapes that the catalog gives.
pub(crate) struct Sample {
    pub(super) dtype: DType,
    pub(super) input: Numbers,
    pub(super) output: Numbers,
    pub(super) indices: Option<Numbers>,
    /// The upstream gradient, and the input's.
    pub(super) backward: Option<(Vec<f64>, Numbers)>,
    tolerance: Tolerance,
}

/// A tensor, with its key.
pub(super) struct Numbers {
    key: Key,
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// What an element should be, and the size of what it was computed from.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub value: f64,
    pub scale: f64,
}

impl From<f64> for Wanted {
    fn from(value: f64) -> Self {
        Self { value, scale: value.abs() }
    }
}

impl Numbers {
    fn new(key: Key, tensor: &Tensor) -> Self {
        Self { key, shape: tensor.shape().to_vec(), values: tensor.reals() }
    }

    pub fn index(&self, at: usize) -> Vec<usize> {
        self.shape
            .iter()
            .zip(row_major_strides(&self.shape))
            .map(|(size, stride)| at / stride % size)
            .collect()
    }
}

impl Sample {
    /// `backward` is the upstream gradient and the input's. `None` if the output holds no tensor.
    pub fn new(
        (label, input): (&str, &Tensor),
        output: &Value,
        backward: Option<(&Tensor, &Tensor)>,
        tolerance: Option<Tolerance>,
        precision: Option<Precision>,
    ) -> Option<Self> {
        let mut outputs =
            Key::OUTPUT.tensors(output).into_iter().map(|(key, tensor)| Numbers::new(key, tensor));
        let dtype = precision.map_or(input.dtype(), Precision::like);
        let rtol = match dtype {
            DType::F64 => 1e-7,
            DType::F32 => 16.0 * dtype.epsilon(),
            _ => 4.0 * dtype.epsilon(),
        };
        Some(Self {
            dtype,
            input: Numbers::new(Part::Argument.at(label), input),
            output: outputs.next()?,
            indices: outputs.next(),
            backward: backward.map(|(upstream, gradient)| {
                (upstream.reals(), Numbers::new(Part::ArgumentGradient.at(label), gradient))
            }),
            tolerance: tolerance.unwrap_or(Tolerance { rtol, atol: dtype.smallest_normal() }),
        })
    }

    pub(super) fn is_close(&self, actual: f64, wanted: impl Into<Wanted>) -> bool {
        let Wanted { value, scale } = wanted.into();
        if !value.is_finite() {
            return actual == value || (actual.is_nan() && value.is_nan());
        }
        let limit = self.tolerance.atol + self.tolerance.rtol * scale;
        let largest = 4.0 / self.dtype.smallest_normal();
        (actual - value).abs() <= limit || (actual == value * f64::INFINITY && value.abs() + limit >= largest)
    }
}

impl Audit {
    /// Holds a result against what the side's own draws make of it; `rule` says how.
    pub(super) fn hold(
        &mut self,
        sample: &Sample,
        actual: &Numbers,
        rule: &str,
        wanted: impl Fn(usize) -> Wanted,
    ) {
        let mut wrong =
            (0..actual.values.len()).filter(|&at| !sample.is_close(actual.values[at], wanted(at)));
        let Some(first) = wrong.next() else { return };
        let (count, total) = (1 + wrong.count(), actual.values.len());
        let (index, found, value) = (actual.index(first), actual.values[first], wanted(first).value);
        self.flag(
            actual,
            format!(
                "{rule}, but {count} of {total} elements are off: {index:?} is {found:.6e}, not {value:.6e}"
            ),
        );
    }

    pub(super) fn flag(&mut self, result: &Numbers, flaw: String) {
        self.flaws.entry(result.key.clone()).or_insert(flaw);
    }
}
