//! Reads a tensor of any type as numbers, without converting all of it at once.

use std::ops::Range;

use num_complex::Complex64;

use super::dtype::Number;
use super::{DType, Element, Tensor, for_element};

/// A dozen blocks of this many f64 fit in the first-level cache. At a power of two they would evict each other.
pub(crate) const BLOCK: usize = 200;

/// A tensor's elements in row-major order. Only a strided tensor is copied.
pub(crate) struct Flat {
    tensor: Tensor,
    len: usize,
    buffer: Vec<f64>,
}

impl Flat {
    pub fn of(tensor: &Tensor) -> Self {
        let tensor = if tensor.is_contiguous() { tensor.clone() } else { tensor.duplicate() };
        Self { len: tensor.numel(), tensor, buffer: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn at(&self, position: usize) -> Complex64 {
        for_element!(self.tensor.dtype(), T => elements::<T>(&self.tensor, position..position + 1)[0].widen())
    }

    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.len;
        (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK))
    }

    /// The elements of a block where they lie, if `T` is their type.
    pub fn stored<T: Element>(&self, block: &Range<usize>) -> Option<&[T]> {
        (self.tensor.dtype() == T::DTYPE).then(|| elements(&self.tensor, block.clone()))
    }

    /// The elements of a block, unless they are complex.
    pub fn reals(&mut self, block: &Range<usize>) -> Option<&[f64]> {
        match self.tensor.dtype() {
            DType::F64 => return self.stored(block),
            DType::C64 | DType::C128 => return None,
            _ => self.buffer.clear(),
        }
        for_element!(self.tensor.dtype(), T => {
            self.buffer.extend(elements::<T>(&self.tensor, block.clone()).iter().map(|x| x.widen().re))
        });
        Some(&self.buffer)
    }
}

fn elements<T: Element>(tensor: &Tensor, range: Range<usize>) -> &[T] {
    let byte = |position| (tensor.offset() + position) * size_of::<T>();
    bytemuck::checked::cast_slice(&tensor.storage().bytes()[byte(range.start)..byte(range.end)])
}
