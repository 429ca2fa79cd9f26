//! The header of an .npy file.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use npyz::{Endianness, NpyHeader, Order, TypeChar};

use super::{Entry, NPY_MAGIC, Stored, TensorFile, long_enough};
use crate::value::{Answer, DType, Fault};

impl TensorFile {
    /// Returns the length that the file must have.
    pub(super) fn npy_header(
        &mut self,
        file: &mut BufReader<File>,
        start: &[u8],
        length: u64,
    ) -> Answer<u64> {
        let header_end = match start[NPY_MAGIC.len()..] {
            [1, _, a, b, ..] => 10 + u64::from(u16::from_le_bytes([a, b])),
            [_, _, a, b, c, d] => 12 + u64::from(u32::from_le_bytes([a, b, c, d])),
            _ => 12,
        };
        long_enough(header_end, length)?;
        let mut text = Vec::new();
        file.rewind()?;
        file.take(header_end.min(4096)).read_to_end(&mut text)?;
        // npyz multiplies sizes unchecked, and recurses into brackets.
        let numbers = text[10..].split(|byte| !byte.is_ascii_digit());
        let sizes = numbers.filter_map(|digits| str::from_utf8(digits).ok()?.parse::<f64>().ok());
        let brackets = text[10..].iter().filter(|byte| b"([{".contains(byte)).count();
        if header_end > 4096 || brackets > 4 || sizes.map(|size| size.max(1.0)).product::<f64>() > 1e18 {
            return Err(Fault::broke("its header describes no plain array of numbers of a possible size"));
        }
        let header =
            NpyHeader::from_reader(&text[..]).map_err(|e| Fault::broke(e).about("its header is damaged"))?;
        let npyz::DType::Plain(element) = header.dtype() else {
            return Err(Fault::broke("it holds records, and not numbers"));
        };
        let entry = Entry {
            element: Stored::of_npy(&element),
            shape: header.shape().iter().map(|&size| size as usize).collect(),
            start: header_end,
            is_big_endian: element.endianness() == Endianness::Big,
            is_column_major: header.order() == Order::Fortran,
        };
        let end = header_end.saturating_add(entry.byte_count()? as u64);
        self.entries.insert(String::new(), entry);
        Ok(end)
    }
}

impl Stored {
    fn of_npy(stored: &npyz::TypeStr) -> Self {
        match (stored.type_char(), stored.size_field() as usize) {
            (TypeChar::Float, 8) => Self::As(DType::F64),
            (TypeChar::Float, 4) => Self::As(DType::F32),
            (TypeChar::Float, 2) => Self::As(DType::F16),
            (TypeChar::Complex, 16) => Self::As(DType::C128),
            (TypeChar::Complex, 8) => Self::As(DType::C64),
            (TypeChar::Int, 8) => Self::As(DType::I64),
            (TypeChar::Int, 4) => Self::As(DType::I32),
            (TypeChar::Uint, 1) => Self::As(DType::U8),
            (TypeChar::Bool, 1) => Self::As(DType::Bool),
            (TypeChar::Int, 2) => Self::As(DType::I16),
            (TypeChar::Int, 1) => Self::As(DType::I8),
            (TypeChar::Uint, 8) => Self::As(DType::U64),
            (TypeChar::Uint, 4) => Self::As(DType::U32),
            (TypeChar::Uint, 2) => Self::As(DType::U16),
            _ => Self::Other(stored.to_string()),
        }
    }
}
