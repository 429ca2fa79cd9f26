//! Memory that a library may write to, between guard bytes.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::value::{Answer, Fault, Storage};

/// Enough for any vector instruction.
const ALIGNMENT: usize = 64;

/// A guard is as long as its buffer, within these bounds, so that a whole stray row still lands in it.
const GUARD_BYTES: Range<usize> = 1 << 10..1 << 16;

pub(super) struct Buffer {
    /// The name that messages use for it.
    name: String,
    memory: NonNull<u8>,
    layout: Layout,
    /// The bytes that must stand before and after the data.
    guard: Vec<u8>,
    length: usize,
    /// The storage that the data was copied from, if any.
    original: Option<Arc<Storage>>,
    /// The part of the data that tensors cover. The rest is guarded too.
    covered: Option<Range<usize>>,
}

impl Buffer {
    /// `serial` makes its guards differ from those of the buffers made just before and after it.
    pub fn filled(name: String, length: usize, byte: u8, serial: usize) -> Answer<Self> {
        // The word is a NaN in every floating type, so reading a guard spoils the result. Guards must differ
        // because a loop that runs too far copies the input's guard, bit for bit, onto the output's.
        let word = 0x7FF1 + (serial % 15) as u16;
        let guard_length = length.clamp(GUARD_BYTES.start, GUARD_BYTES.end).next_multiple_of(ALIGNMENT);
        let guard = word.to_ne_bytes().repeat(guard_length / 2);
        let too_large = || Fault::broke(format_args!("there is no memory for the {length} bytes of {name}"));
        let layout = Layout::from_size_align(length.saturating_add(2 * guard_length), ALIGNMENT);
        let layout = layout.map_err(|_| too_large())?;
        // SAFETY: the guards make the size nonzero.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(too_large)?;
        // SAFETY: the allocation has this size.
        unsafe { memory.write_bytes(byte, layout.size()) };
        let mut buffer = Self { name, memory, layout, guard, length, original: None, covered: None };
        buffer.repair_guards();
        Ok(buffer)
    }

    pub fn copy_of(name: String, original: &Arc<Storage>, serial: usize) -> Answer<Self> {
        let mut buffer = Self::filled(name, original.bytes().len(), 0, serial)?;
        // SAFETY: the data has the original's length, and is new, so the two do not overlap.
        unsafe { buffer.data().copy_from_nonoverlapping(original.bytes().as_ptr(), buffer.length) };
        buffer.original = Some(original.clone());
        Ok(buffer)
    }

    /// Where its memory begins, which is with the first guard.
    pub fn address(&self) -> usize {
        self.memory.addr().get()
    }

    pub fn data(&self) -> *mut u8 {
        self.memory.as_ptr().wrapping_add(self.guard.len())
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the data lies in the allocation, and the library writes only while it is entered.
        unsafe { std::slice::from_raw_parts(self.data(), self.length) }
    }

    /// Notes that a tensor lies in these bytes of the data.
    pub fn cover(&mut self, bytes: Range<usize>) {
        let known = self.covered.take().unwrap_or(bytes.clone());
        self.covered = Some(known.start.min(bytes.start)..known.end.max(bytes.end));
    }

    /// Fails if a view at these addresses starts in this buffer but does not stay in its data.
    pub fn check_view(&self, addresses: &Range<usize>) -> Result<(), String> {
        let (memory, data) = (self.address(), self.data().addr());
        let starts_here = (memory..memory + self.layout.size()).contains(&addresses.start);
        if starts_here && (addresses.start < data || addresses.end > data + self.length) {
            return Err(format!("reaches outside the {} bytes of {}", self.length, self.name));
        }
        Ok(())
    }

    /// Fails if anything outside the tensors was written since the last check.
    pub fn check_guards(&mut self) -> Answer<()> {
        let (mut before, mut after) = self.repair_guards();
        if let (Some(original), Some(covered)) = (&self.original, &self.covered) {
            before |= self.repair(self.guard.len(), &original.bytes()[..covered.start]);
            after |= self.repair(self.guard.len() + covered.end, &original.bytes()[covered.end..]);
        }
        let place = match (before, after) {
            (false, false) => return Ok(()),
            (_, true) => "past the end",
            (true, false) => "before the start",
        };
        Err(Fault::broke(format_args!("the library wrote {place} of {}", self.name)))
    }

    fn repair_guards(&mut self) -> (bool, bool) {
        (self.repair(0, &self.guard), self.repair(self.guard.len() + self.length, &self.guard))
    }

    /// Restores the expected bytes at an offset of the allocation, and returns whether they had changed.
    fn repair(&self, offset: usize, expected: &[u8]) -> bool {
        assert!(offset + expected.len() <= self.layout.size());
        // SAFETY: the range is in the allocation, the library is not running, and no slice of it is held.
        let found =
            unsafe { std::slice::from_raw_parts_mut(self.memory.as_ptr().add(offset), expected.len()) };
        let damaged = found != expected;
        if damaged {
            found.copy_from_slice(expected);
        }
        damaged
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the memory was allocated with this layout.
        unsafe { alloc::dealloc(self.memory.as_ptr(), self.layout) };
    }
}
