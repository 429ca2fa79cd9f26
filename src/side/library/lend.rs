//! Values in their C form, for a library to borrow.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::ffi::{CString, c_char};
use std::ops::Range;
use std::sync::Arc;

use super::abi::{self, Payload, Slice};
use super::buffer::Buffer;
use crate::value::{
    Answer, Args, DType, Fault, Map, Storage, Tensor, Value, element_count, join_path, row_major_strides,
    span,
};

/// The guards of this many earlier buffers are checked after each entry, besides those that it was lent.
const RECENT_BUFFERS: usize = 32;

/// Everything lent to one instance. Nothing in it moves or is freed until it is dropped.
#[derive(Default)]
pub(super) struct Loan {
    kept: Vec<Box<dyn Any>>,
    buffers: Vec<Buffer>,
    /// The position of each buffer, by the address at which its memory begins.
    by_address: BTreeMap<usize, usize>,
    /// How many buffers there were at the last check of the guards.
    checked: usize,
    /// The positions of earlier buffers that the next check covers too.
    watched: Vec<Range<usize>>,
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
        self.add(buffer);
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

    fn add(&mut self, buffer: Buffer) {
        self.by_address.insert(buffer.address(), self.buffers.len());
        self.buffers.push(buffer);
    }

    pub fn buffer_count(&self) -> usize {
        self.buffers.len()
    }

    /// Fails if a view at these addresses starts in a buffer but does not stay in its data.
    pub fn check_view(&self, addresses: &Range<usize>) -> Result<(), String> {
        let nearest = self.by_address.range(..=addresses.start).next_back();
        nearest.map_or(Ok(()), |(_, &position)| self.buffers[position].check_view(addresses))
    }

    /// Adds earlier buffers to the next check, because the coming entry works on them.
    pub fn watch(&mut self, positions: Range<usize>) {
        self.watched.push(positions);
    }

    /// Checks the new, the recent and the watched buffers. Checking all of them after every entry would
    /// take quadratic time, so the others wait for [`Self::check_all_guards`].
    pub fn check_guards(&mut self) -> Answer<()> {
        // Checking repairs a guard. Going on after a fault keeps later entries from being blamed for it.
        let due = self.due();
        due.into_iter().map(|position| self.buffers[position].check_guards()).fold(Ok(()), Result::and)
    }

    fn due(&mut self) -> Vec<usize> {
        let recent = self.checked.saturating_sub(RECENT_BUFFERS)..self.buffers.len();
        self.checked = self.buffers.len();
        self.watched
            .drain(..)
            .flatten()
            .filter(|position| *position < recent.start)
            .chain(recent.clone())
            .collect()
    }

    /// Finds the overruns of buffers that a library kept from much earlier calls.
    pub fn check_all_guards(&mut self) -> Answer<()> {
        let checked = self.buffers.iter_mut().try_for_each(Buffer::check_guards);
        checked.map_err(|fault| Fault::broke(format_args!("{fault}, which it had kept from an earlier call")))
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
        let next = self.loan.buffers.len();
        let index = *self.placement.entry(Arc::as_ptr(tensor.storage())).or_insert(next);
        if index == next {
            let name = format!("{} `{path}` ({tensor})", self.role);
            self.loan.add(Buffer::copy_of(name, tensor.storage(), index)?);
        }
        let buffer = &mut self.loan.buffers[index];
        let (dtype, shape, strides) = (tensor.dtype(), tensor.shape(), tensor.strides());
        let offset = tensor.offset() * dtype.size();
        buffer.cover(offset..offset + span(shape, strides).unwrap_or_default() * dtype.size());
        let data = buffer.data();
        Ok(self.loan.view(data, dtype, shape, strides, offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guards_checked_after_an_entry_do_not_grow_with_the_entries_before() {
        let mut loan = Loan::default();
        let mut checks = 0;
        for entry in 0..1000 {
            loan.allocate(DType::F32, &[2]).unwrap();
            loan.watch(0..1);
            let due = loan.due();
            assert!(due.contains(&0) && due.contains(&entry));
            checks += due.len();
        }
        assert!(checks <= 1000 * (RECENT_BUFFERS + 2), "{checks}");
    }
}
