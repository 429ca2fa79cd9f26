//! The ways in which a tensor's values can lie in memory.

use std::sync::Arc;

use super::{Storage, Tensor, row_major_strides};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Layout {
    #[default]
    Contiguous,
    /// The last two axes are stored swapped.
    Transposed,
    /// A slice of a larger buffer.
    Offset,
}

/// Odd, so that the slice also starts off any vector alignment.
const MARGIN: usize = 3;

impl Layout {
    pub const ALL: [Self; 3] = [Self::Contiguous, Self::Transposed, Self::Offset];

    pub fn name(self) -> &'static str {
        ["contiguous", "transposed", "offset"][self as usize]
    }

    /// A floating tensor's values in this layout. Other tensors are returned as they are.
    pub fn apply(self, tensor: &Tensor) -> Tensor {
        let rank = tensor.shape().len();
        match self {
            _ if !tensor.dtype().is_floating() => tensor.clone(),
            Self::Transposed if rank >= 2 => {
                tensor.swap_axes(rank - 2, rank - 1).duplicate().swap_axes(rank - 2, rank - 1)
            }
            Self::Offset => within_margins(tensor),
            _ if tensor.is_contiguous() => tensor.clone(),
            _ => tensor.duplicate(),
        }
    }
}

fn within_margins(tensor: &Tensor) -> Tensor {
    // All bits set is a NaN in every floating type, so reading a margin spoils the result.
    let margin = vec![0xFF; MARGIN * tensor.dtype().size()];
    let storage = Storage::copy_of(&[&margin[..], &tensor.bytes(), &margin].concat());
    let shape = tensor.shape();
    Tensor::view_of(Arc::new(storage), tensor.dtype(), shape, &row_major_strides(shape), MARGIN)
        .expect("the buffer holds the tensor and its margins")
        .with_requires_grad(tensor.requires_grad())
}
