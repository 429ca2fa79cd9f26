//! `--max-memory`: a case that needs more is refused, and others wait until there is room for them.

use std::cell::{Cell, RefCell};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::side::physical_memory;
use crate::value::{Answer, Fault};

pub(super) struct Memory {
    limit: u128,
    /// By the cases that are running.
    reserved: Mutex<u128>,
    freed: Condvar,
    /// Held by a case whose size is not known until it is built, so that such cases are built one at a time.
    turn: Mutex<()>,
}

/// One case's share. Dropping it gives the share back.
pub(super) struct Reservation<'a> {
    memory: &'a Memory,
    bytes: Cell<u128>,
    turn: RefCell<Option<MutexGuard<'a, ()>>>,
}

impl Memory {
    pub fn new(limit: Option<u64>) -> Self {
        let limit = limit.unwrap_or_else(physical_memory).into();
        Self { limit, reserved: Mutex::new(0), freed: Condvar::new(), turn: Mutex::new(()) }
    }

    /// Fails if a case of this size could not run even alone.
    pub fn allows(&self, needed: u128) -> Answer<()> {
        if needed <= self.limit {
            return Ok(());
        }
        let [needed, limit] = [needed, self.limit].map(|bytes| bytes as f64 / f64::from(1 << 30));
        Err(Fault::broke(format_args!(
            "the case needs {needed:.3} GiB on both sides together, and --max-memory is {limit:.3} GiB"
        )))
    }

    pub fn reservation(&self) -> Reservation<'_> {
        Reservation { memory: self, bytes: Cell::new(0), turn: RefCell::new(None) }
    }
}

impl Reservation<'_> {
    /// Waits until no other case of unknown size is being built. The turn ends with the next [`Self::grow`].
    pub fn wait_for_turn(&self) {
        self.turn.replace(Some(self.memory.turn.lock().unwrap_or_else(PoisonError::into_inner)));
    }

    /// Waits until the case can have this many bytes in all.
    pub fn grow(&self, needed: u128) -> Answer<()> {
        let _turn = self.turn.take();
        self.memory.allows(needed)?;
        if needed > self.bytes.get() {
            // Two cases that each held a share while they waited for more could wait forever.
            let reserved = self.give_back();
            let waited =
                self.memory.freed.wait_while(reserved, |others| *others + needed > self.memory.limit);
            *waited.unwrap_or_else(PoisonError::into_inner) += needed;
            self.bytes.set(needed);
        }
        Ok(())
    }

    fn give_back(&self) -> MutexGuard<'_, u128> {
        let mut reserved = self.memory.reserved.lock().unwrap_or_else(PoisonError::into_inner);
        *reserved -= self.bytes.take();
        self.memory.freed.notify_all();
        reserved
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        drop(self.give_back());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn no_more_cases_run_at_once_than_fit() {
        let (memory, running, most) = (Memory::new(Some(100)), AtomicUsize::new(0), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let reservation = memory.reservation();
                    reservation.grow(10).unwrap();
                    reservation.grow(40).unwrap();
                    most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
                    std::thread::sleep(std::time::Duration::from_millis(5));
                    running.fetch_sub(1, SeqCst);
                });
            }
        });
        assert!(most.into_inner() <= 2);
        assert!(memory.reservation().grow(100).is_ok());
        assert!(memory.reservation().grow(101).unwrap_err().message.contains("--max-memory"));
    }
}
