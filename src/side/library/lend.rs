//! Values in their C form, for a library to borrow.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::sync::Arc;

use super::abi::{self, Payload, Slice};
use super::buffer::Buffer;
use crate::value::{
    Answer, Args, DType, Fault, Map, Storage, Tensor, Value, element_count, join_path, row_major_strides,
    span,
};

/// Everything lent to one instance. Nothing in it moves or is freed until it is dropped.
#[derive(Default)]
pub(super) struct Loan {
    kept: Vec<Box<dyn Any>>,
    pub buffers: Vec<Buffer>,
}

/// Which of a loan's buffers holds each storage of one message.
pub(super) type Placement = HashMap<*const Storage, usize>;

impl Loan {
    /// Starts a message. Within one, tensors that share memory still do.
    pub fn message(&mut self, role: &'static str) -> Message<'_> {
        Message { loan: self, role, placement: Placement::new() }
    }

    pub fn keep_all<T: 'static>(&mut self, mut items: Vec<T>) -> Slice<T> {
        let slice = Slice { start: items.as_mut_ptr(), count: items.len() };
        self.kept.push(Box::new(items));
        slice
    }

    pub fn keep<T: 'static>(&mut self, item: T) -> *const T {
        self.keep_all(vec![item]).start
    }

    pub fn name(&mut self, name: &str) -> Answer<*const c_char> {
        let name = CString::new(name)
            .map_err(|_| Fault::unsupported(format_args!("the name {name:?} holds a zero byte")))?;
        Ok(self.keep_all(name.into_bytes_with_nul()).start.cast())
    }

    /// A row-major tensor for the library to fill.
    pub fn allocate(&mut self, dtype: DType, shape: &[usize]) -> Answer<abi::Value> {
        let length = element_count(shape).map_or(usize::MAX, |count| count.saturating_mul(dtype.size()));
        // All bits set is a NaN in every floating type.
        let byte = if dtype == DType::Bool { 0 } else { 0xFF };
        let name = format!("the {dtype}{shape:?} tensor from `allocate`");
        let buffer = Buffer::filled(name, length, byte, self.buffers.len())?;
        let tensor = self.view(buffer.data(), dtype, shape, &row_major_strides(shape), 0);
        self.buffers.push(buffer);
        Ok(abi::Value { kind: abi::TENSOR, flags: 0, payload: Payload { tensor } })
    }

    fn view(
        &mut self,
        data: *mut u8,
        dtype: DType,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> abi::Tensor {
        let counts = self.keep_all(shape.iter().chain(strides).map(|&count| count as i64).collect()).start;
        abi::Tensor {
            data,
            device_type: abi::CPU,
            device_id: 0,
            ndim: shape.len() as i32,
            dtype: dtype.into(),
            shape: counts,
            strides: counts.wrapping_add(shape.len()),
            byte_offset: offset as u64,
        }
    }

    pub fn check_guards(&mut self) -> Answer<()> {
        // All are checked, and so repaired, so that no damage is blamed on a later entry.
        let verdicts: Vec<_> = self.buffers.iter_mut().map(Buffer::check_guards).collect();
        verdicts.into_iter().collect()
    }

    /// The present values of the lent arguments that the library has written to.
    pub fn changes(&self, args: &Args, placement: &Placement) -> Answer<Map<Tensor>> {
        let mut changed = Map::new();
        for (name, tensor) in args.tensors() {
            let bytes = self.buffers[placement[&Arc::as_ptr(tensor.storage())]].bytes();
            if bytes != tensor.storage().bytes() {
                let (shape, strides) = (tensor.shape(), tensor.strides());
                let storage = Arc::new(Storage::copy_of(bytes));
                let now = Tensor::view_of(storage, tensor.dtype(), shape, strides, tensor.offset())?;
                if now != *tensor {
                    changed.insert(name, now);
                }
            }
        }
        Ok(changed)
    }
}

pub(super) struct Message<'a> {
    loan: &'a mut Loan,
    /// What the tensors are to the library, such as `the argument`.
    role: &'static str,
    pub placement: Placement,
}

impl Message<'_> {
    pub fn value(&mut self, path: &str, value: &Value) -> Answer<abi::Value> {
        let (kind, payload) = match value {
            Value::None => (abi::NONE, Payload { integer: 0 }),
            Value::Bool(flag) => (abi::BOOL, Payload { integer: (*flag).into() }),
            Value::Int(integer) => (abi::INT, Payload { integer: *integer }),
            Value::Float(real) => (abi::FLOAT, Payload { real: *real }),
            Value::Str(text) => {
                let start = self.loan.keep_all([text.as_bytes(), &[0]].concat()).start;
                (abi::STRING, Payload { string: Slice { start, count: text.len() } })
            }
            Value::Tensor(tensor) => (abi::TENSOR, Payload { tensor: self.tensor(path, tensor)? }),
            Value::List(items) => (abi::LIST, Payload { list: self.list(path, items)? }),
            Value::Tuple(items) => (abi::TUPLE, Payload { list: self.list(path, items)? }),
            Value::Map(map) => (abi::MAP, Payload { map: self.map(path, map)? }),
        };
        let requires_grad = matches!(value, Value::Tensor(tensor) if tensor.requires_grad());
        Ok(abi::Value { kind, flags: if requires_grad { abi::REQUIRES_GRAD } else { 0 }, payload })
    }

    /// A value that the library gets by its address.
    pub fn pointer(&mut self, path: &str, value: &Value) -> Answer<*const abi::Value> {
        let value = self.value(path, value)?;
        Ok(self.loan.keep(value))
    }

    pub fn list(&mut self, path: &str, items: &[Value]) -> Answer<Slice<abi::Value>> {
        let items = items.iter().enumerate().map(|(i, item)| self.value(&join_path(path, i), item));
        let items = items.collect::<Answer<_>>()?;
        Ok(self.loan.keep_all(items))
    }

    pub fn map(&mut self, path: &str, map: &Map<Value>) -> Answer<Slice<abi::Entry>> {
        let mut entries = Vec::new();
        for (key, item) in map {
            let value = self.value(&join_path(path, key), item)?;
            entries.push(abi::Entry { key: self.loan.name(key)?, value, read: 0 });
        }
        Ok(self.loan.keep_all(entries))
    }

    pub fn args(&mut self, args: &Args) -> Answer<abi::Args> {
        Ok(abi::Args { map: self.map("", &args.values)?, positional: args.positional })
    }

    fn tensor(&mut self, path: &str, tensor: &Tensor) -> Answer<abi::Tensor> {
        let buffers = &mut self.loan.buffers;
        let index = *self.placement.entry(Arc::as_ptr(tensor.storage())).or_insert(buffers.len());
        if index == buffers.len() {
            buffers.push(Buffer::copy_of(
                format!("{} `{path}` ({tensor})", self.role),
                tensor.storage(),
                index,
            )?);
        }
        let (dtype, shape, strides) = (tensor.dtype(), tensor.shape(), tensor.strides());
        let offset = tensor.offset() * dtype.size();
        buffers[index].cover(offset..offset + span(shape, strides).unwrap_or_default() * dtype.size());
        let data = buffers[index].data();
        Ok(self.loan.view(data, dtype, shape, strides, offset))
    }
}
