//! One tensor of a file: how it is stored, and reading it.

use std::os::unix::fs::FileExt;
use std::sync::Arc;

use safetensors::Dtype;

use super::{SAFETENSORS_TYPES, long_enough};
use crate::value::{
    Answer, DType, Fault, FilePosition, LARGE, SharedFile, Storage, Tensor, element_count, row_major_strides,
};

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub element: Stored,
    pub shape: Vec<usize>,
    pub start: u64,
    pub is_big_endian: bool,
    pub is_column_major: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Stored {
    As(DType),
    Other(String),
}

impl Stored {
    pub fn of_safetensors(stored: Dtype) -> Self {
        let known = SAFETENSORS_TYPES.iter().find(|pair| pair.1 == stored);
        known.map_or_else(|| Self::Other(stored.to_string()), |pair| Self::As(pair.0))
    }

    pub fn dtype(&self) -> Answer<DType> {
        match self {
            Self::As(dtype) => Ok(*dtype),
            Self::Other(name) => {
                Err(Fault::broke(format_args!("tensors of type `{name}` cannot be read; save them as f32")))
            }
        }
    }

    fn size(&self) -> Answer<usize> {
        Ok(self.dtype()?.size())
    }
}

impl Entry {
    pub fn byte_count(&self) -> Answer<usize> {
        let size = self.element.size()?;
        let count = element_count(&self.shape).and_then(|count| count.checked_mul(size));
        count.ok_or_else(|| Fault::broke(format_args!("the shape {:?} is too large", self.shape)))
    }

    pub fn read(&self, file: Arc<SharedFile>) -> Answer<Tensor> {
        let (dtype, size, length) = (self.element.dtype()?, self.element.size()?, self.byte_count()?);
        long_enough(self.start + length as u64, file.metadata()?.len())?;
        let is_swapped = self.is_big_endian != cfg!(target_endian = "big");
        let mut storage;
        if length >= LARGE && !is_swapped && self.start.is_multiple_of(size as u64) {
            storage = Storage::mapped(FilePosition { file, offset: self.start }, length)?;
        } else {
            storage = Storage::zeroed(length);
            file.read_exact_at(storage.bytes_mut(), self.start)?;
        }
        if is_swapped {
            swap_bytes(storage.bytes_mut(), if dtype.is_complex() { size / 2 } else { size });
        }
        let view = |strides: Vec<usize>| Tensor::view_of(Arc::new(storage), dtype, &self.shape, &strides, 0);
        if !self.is_column_major {
            return view(row_major_strides(&self.shape));
        }
        let reversed: Vec<usize> = self.shape.iter().rev().copied().collect();
        Ok(view(row_major_strides(&reversed).into_iter().rev().collect())?.duplicate())
    }
}

pub(super) fn swap_bytes(bytes: &mut [u8], size: usize) {
    bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
}
