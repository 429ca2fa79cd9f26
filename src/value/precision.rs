//! Arithmetic that is coarser than the type of the tensors that go in and out.

use super::DType;

/// How finely a port computes inside. The noise that it is judged by is measured at this precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// The digits of f16 with the range of f32, as in the products of some GPUs.
    Tf32,
    /// IEEE half precision.
    F16,
    /// The upper half of f32.
    Bf16,
    /// Activations are rounded to 8 bits in blocks before each product, as ggml does.
    Int8,
}

impl Precision {
    pub(crate) const ALL: [Self; 4] = [Self::Tf32, Self::F16, Self::Bf16, Self::Int8];
    /// One for each size of noise, the finest first.
    pub(crate) const DISTINCT: [Self; 3] = [Self::F16, Self::Bf16, Self::Int8];
    /// How many neighbours share a scale in `Int8`.
    pub(crate) const BLOCK: usize = 32;

    /// As a spec writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tf32 => "tf32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Int8 => "int8",
        }
    }

    /// The type whose rounding has about the same size.
    pub(crate) fn like(self) -> DType {
        match self {
            Self::Tf32 | Self::F16 => DType::F16,
            Self::Bf16 | Self::Int8 => DType::Bf16,
        }
    }

    pub(crate) fn smallest_normal(self) -> f64 {
        if self == Self::F16 { DType::F16 } else { DType::F32 }.smallest_normal()
    }

    pub(crate) fn is_coarser_than(self, dtype: DType) -> bool {
        self == Self::Int8 || self.like().epsilon() > dtype.epsilon()
    }
}
