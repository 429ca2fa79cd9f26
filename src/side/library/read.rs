//! Copies of what a library shows the host, checked before each read.
//!
//! Every `unsafe fn` here asks the same of its caller: a pointer that is not null points to what the
//! header says it does. That is all that cannot be checked.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::sync::Arc;

use super::abi::{self, Slice};
use super::lend::Loan;
use crate::value::{
    Answer, Args, DType, Fault, Map, Storage, Tensor, Value, join_path, row_major_strides, span,
};

const MAX_DEPTH: usize = 64;
const MAX_AXES: i32 = 64;

/// No result is this large, so a larger size means that the library left it uninitialised.
const MAX_BYTES: u64 = 1 << 40;

pub(super) fn malformed(path: &str, why: impl Display) -> Fault {
    Fault::broke(format_args!("the library's `{path}` {why}"))
}

pub(super) unsafe fn pointee<'a, T>(path: &str, pointer: *const T) -> Answer<&'a T> {
    if pointer.is_null() {
        return Err(malformed(path, "is a null pointer"));
    }
    // SAFETY: the caller's promise.
    Ok(&unsafe { items(path, "value", Slice { start: pointer.cast_mut(), count: 1 }) }?[0])
}

unsafe fn items<'a, T>(path: &str, what: &str, slice: Slice<T>) -> Answer<&'a [T]> {
    match slice.count {
        0 => Ok(&[]),
        _ if slice.start.is_null() => Err(malformed(path, format_args!("has a null pointer for its {what}"))),
        _ if !slice.start.is_aligned() => Err(malformed(path, format_args!("has a misaligned {what}"))),
        count if count as u64 > MAX_BYTES / size_of::<T>() as u64 => {
            Err(malformed(path, format_args!("has an impossible length, {count}, for its {what}")))
        }
        // SAFETY: not null, aligned and of a possible length; the rest is the caller's promise.
        count => Ok(unsafe { std::slice::from_raw_parts(slice.start, count) }),
    }
}

/// The text of a C string, or `None` for a null pointer.
pub(super) unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

pub(super) fn dtype(path: &str, given: abi::Dtype) -> Answer<DType> {
    let abi::Dtype { code, bits, lanes } = given;
    let known = DType::ALL.into_iter().find(|&dtype| abi::Dtype::from(dtype) == given);
    known.ok_or_else(|| {
        malformed(path, format_args!("has no known type: code {code}, {bits} bits, {lanes} lanes"))
    })
}

/// A shape or its strides.
pub(super) unsafe fn counts(path: &str, what: &str, ndim: i32, start: *const i64) -> Answer<Vec<usize>> {
    if !(0..=MAX_AXES).contains(&ndim) {
        return Err(malformed(path, format_args!("has {ndim} axes")));
    }
    // SAFETY: the caller's promise.
    let counts = unsafe { items(path, what, Slice { start: start.cast_mut(), count: ndim as usize }) }?;
    let converted = counts.iter().map(|&count| usize::try_from(count)).collect::<Result<_, _>>();
    converted.map_err(|_| malformed(path, format_args!("has a negative number in its {what}, {counts:?}")))
}

/// Reads one message. Within it, equal views become one tensor.
pub(super) struct Reader<'a> {
    loan: &'a Loan,
    copies: HashMap<std::ops::Range<usize>, Arc<Storage>>,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(loan: &'a Loan) -> Self {
        Self { loan, copies: HashMap::new(), depth: 0 }
    }

    pub unsafe fn value(&mut self, path: &str, value: &abi::Value) -> Answer<Value> {
        if self.depth == MAX_DEPTH {
            let root = path.split('.').next().unwrap_or(path);
            return Err(malformed(root, format_args!("holds itself, or nests more than {MAX_DEPTH} levels")));
        }
        self.depth += 1;
        // SAFETY: `kind` says which member is set; the rest is the caller's promise.
        let copy = unsafe {
            match value.kind {
                abi::NONE => Value::None,
                abi::BOOL => Value::Bool(value.payload.integer != 0),
                abi::INT => Value::Int(value.payload.integer),
                abi::FLOAT => Value::Float(value.payload.real),
                abi::STRING => {
                    let text = str::from_utf8(items(path, "text", value.payload.string)?);
                    text.map_err(|_| malformed(path, "is not UTF-8"))?.into()
                }
                abi::TENSOR => {
                    let tensor = self.tensor(path, &value.payload.tensor)?;
                    tensor.with_requires_grad(value.flags & abi::REQUIRES_GRAD != 0).into()
                }
                abi::LIST => Value::List(self.list(path, value.payload.list)?),
                abi::TUPLE => Value::Tuple(self.list(path, value.payload.list)?),
                abi::MAP => Value::Map(self.map(path, value.payload.map)?),
                kind => return Err(malformed(path, format_args!("has the unknown kind {kind}"))),
            }
        };
        self.depth -= 1;
        Ok(copy)
    }

    pub unsafe fn list(&mut self, path: &str, list: Slice<abi::Value>) -> Answer<Vec<Value>> {
        // SAFETY: the caller's promise.
        unsafe {
            let items = items(path, "items", list)?.iter().enumerate();
            items.map(|(i, item)| self.value(&join_path(path, i), item)).collect()
        }
    }

    unsafe fn map(&mut self, path: &str, entries: Slice<abi::Entry>) -> Answer<Map<Value>> {
        let mut map = Map::new();
        // SAFETY: the caller's promise.
        unsafe {
            for entry in items(path, "entries", entries)? {
                let key = text(entry.key).ok_or_else(|| malformed(path, "has a null key"))?;
                if map.contains_key(&key) {
                    return Err(malformed(path, format_args!("has the key `{key}` twice")));
                }
                let value = self.value(&join_path(path, &key), &entry.value)?;
                map.insert(key, value);
            }
        }
        Ok(map)
    }

    pub unsafe fn args(&mut self, path: &str, args: &abi::Args) -> Answer<Args> {
        if args.positional > args.map.count {
            return Err(malformed(path, "has more positional arguments than arguments"));
        }
        // SAFETY: the caller's promise.
        Ok(Args { values: unsafe { self.map(path, args.map) }?, positional: args.positional })
    }

    unsafe fn tensor(&mut self, path: &str, tensor: &abi::Tensor) -> Answer<Tensor> {
        if tensor.device_type != abi::CPU {
            let device = tensor.device_type;
            return Err(malformed(path, format_args!("has the device type {device}; it must be 1, the CPU")));
        }
        let dtype = dtype(path, tensor.dtype)?;
        // SAFETY: the caller's promise.
        let read_counts = |what, start| unsafe { counts(path, what, tensor.ndim, start) };
        let shape = read_counts("shape", tensor.shape)?;
        let strides = if tensor.strides.is_null() {
            row_major_strides(&shape)
        } else {
            read_counts("strides", tensor.strides)?
        };
        let misshapen =
            |why: &str| malformed(path, format_args!("of shape {shape:?} and strides {strides:?} {why}"));
        let length = span(&shape, &strides).and_then(|span| span.checked_mul(dtype.size()));
        let length = length
            .filter(|&length| length as u64 <= MAX_BYTES)
            .ok_or_else(|| misshapen("is impossibly large"))?;
        let storage = if length == 0 {
            Arc::new(Storage::zeroed(0))
        } else if tensor.data.is_null() {
            return Err(malformed(path, "has a null pointer for its data"));
        } else {
            let start = tensor.data.wrapping_add(tensor.byte_offset as usize);
            let addresses = start.addr()..start.addr().saturating_add(length);
            self.loan.check_view(&addresses).map_err(|why| misshapen(&why))?;
            // SAFETY: the caller's promise.
            let bytes = unsafe { items(path, "data", Slice { start, count: length }) }?;
            self.copies.entry(addresses).or_insert_with(|| Arc::new(Storage::copy_of(bytes))).clone()
        };
        Tensor::view_of(storage, dtype, &shape, &strides, 0)
            .map_err(|why| malformed(path, format_args!("is invalid: {why}")))
    }
}
