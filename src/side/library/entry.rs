//! One entry into a library, and the host's functions that it may call meanwhile.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_char;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::abi::{self, Slice, Status};
use super::lend::Loan;
use super::read::{self, Reader, malformed, pointee};
use crate::side::{CallId, Host, platform};
use crate::value::{Answer, Fault, FaultKind, Value};

/// Keeps other threads out of every library. The same thread may come in again, as delegation does.
pub(super) struct Turn(Option<MutexGuard<'static, ()>>);

thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });

impl Turn {
    pub fn take() -> Self {
        static LOCK: Mutex<()> = Mutex::new(());
        Self((!HAS_TURN.replace(true)).then(|| LOCK.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        HAS_TURN.set(self.0.is_none());
    }
}

pub(super) struct Entry<'a> {
    /// The function of the library's table that runs.
    function: &'static str,
    /// What messages call its result.
    result: &'static str,
    loan: &'a mut Loan,
    host: Option<&'a mut dyn Host>,
    answer: Option<Value>,
    /// What the library passed to `fail`.
    message: Option<String>,
    /// The first failure of a host's function. It stands whatever the library then returns.
    fault: Option<Fault>,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Entry<'a> {
    pub fn new(
        function: &'static str,
        result: &'static str,
        loan: &'a mut Loan,
        host: Option<&'a mut dyn Host>,
    ) -> Self {
        Self { function, result, loan, host, answer: None, message: None, fault: None, panic: None }
    }

    /// Enters the library, and returns what it answered, if anything.
    pub fn run(mut self, enter: &mut dyn FnMut(&abi::Host) -> Status) -> Answer<Option<Value>> {
        let (size, context) = (size_of::<abi::Host>(), (&raw mut self).cast());
        let turn = Turn::take();
        let host = &abi::Host { size, context, answer, fail, allocate, tap, delegate, delegate_backward };
        let mut status = abi::BROKE;
        platform::stop_exceptions(&mut || status = enter(host));
        drop(turn);
        if let Some(payload) = self.panic {
            panic::resume_unwind(payload);
        }
        self.loan.check_guards()?;
        let function = self.function;
        let (kind, name) = match (self.fault, status) {
            (Some(fault), _) => return Err(fault),
            (None, abi::OK) => match self.message {
                None => return Ok(self.answer),
                Some(message) => {
                    return Err(malformed(function, format_args!("failed but returned NNP_OK: {message}")));
                }
            },
            (None, abi::UNSUPPORTED) => (FaultKind::Unsupported, "NNP_UNSUPPORTED".to_owned()),
            (None, abi::REJECTED) => (FaultKind::Rejected, "NNP_REJECTED".to_owned()),
            (None, abi::BROKE) => (FaultKind::Broke, "NNP_BROKE".to_owned()),
            (None, unknown) => (FaultKind::Broke, format!("the unknown status {unknown}")),
        };
        let silent = || format!("the library's `{function}` returned {name} and gave no reason");
        Err(Fault::new(kind, self.message.unwrap_or_else(silent)))
    }

    /// Enters a function that must answer.
    pub fn ask(self, enter: &mut dyn FnMut(&abi::Host) -> Status) -> Answer<Value> {
        let function = self.function;
        self.run(enter)?.ok_or_else(|| malformed(function, "returned NNP_OK without calling `answer`"))
    }

    fn host(&mut self, used: &str) -> Answer<&mut (dyn Host + 'a)> {
        let misplaced =
            || malformed(self.function, format_args!("used `{used}`, which only `call` and `backward` may"));
        self.host.as_deref_mut().ok_or_else(misplaced)
    }
}

/// Runs one of the host's functions. No panic leaves it, as none may cross the library.
///
/// # Safety
///
/// `host` is the one that a running [`Entry::run`] made on this thread.
unsafe fn serve(host: &abi::Host, work: &mut dyn FnMut(&mut Entry) -> Answer<()>) -> Status {
    // SAFETY: the context is that entry, which `run` leaves alone until the library returns.
    let entry = unsafe { &mut *host.context.cast::<Entry>() };
    match panic::catch_unwind(AssertUnwindSafe(|| work(entry))) {
        Ok(Ok(())) => abi::OK,
        Ok(Err(fault)) => match entry.fault.get_or_insert(fault).kind {
            FaultKind::Unsupported => abi::UNSUPPORTED,
            FaultKind::Rejected => abi::REJECTED,
            _ => abi::BROKE,
        },
        Err(payload) => {
            entry.panic = Some(payload);
            abi::BROKE
        }
    }
}

/// Writes through a pointer that the library gave for a result.
unsafe fn give<T>(name: &str, place: *mut T, value: T) -> Answer<()> {
    if place.is_null() {
        return Err(malformed(name, "is a null pointer"));
    }
    // SAFETY: the header has the library pass a place for a `T`.
    unsafe { place.write_unaligned(value) };
    Ok(())
}

unsafe extern "C" fn answer(host: &abi::Host, result: *const abi::Value) -> Status {
    // SAFETY: the library keeps the header's rules for `host` and for what it points to.
    unsafe {
        serve(host, &mut |entry| {
            let value = Reader::new(entry.loan).value(entry.result, pointee(entry.result, result)?)?;
            entry.answer.replace(value).map_or(Ok(()), |_| Err(malformed(entry.function, "answered twice")))
        })
    }
}

unsafe extern "C" fn fail(host: &abi::Host, status: Status, message: *const c_char) -> Status {
    // SAFETY: as in `answer`.
    unsafe {
        serve(host, &mut |entry| {
            entry.message = read::text(message).or(entry.message.take());
            Ok(())
        })
    };
    status
}

unsafe extern "C" fn allocate(
    host: &abi::Host,
    dtype: abi::Dtype,
    ndim: i32,
    shape: *const i64,
    tensor: *mut abi::Value,
) -> Status {
    // SAFETY: as in `answer`.
    unsafe {
        serve(host, &mut |entry| {
            // A library that ignores a failure then finds no tensor, not whatever was on its stack.
            give("allocate: tensor", tensor, std::mem::zeroed())?;
            let shape = read::counts("allocate", "shape", ndim, shape)?;
            give("allocate: tensor", tensor, entry.loan.allocate(read::dtype("allocate", dtype)?, &shape)?)
        })
    }
}

unsafe extern "C" fn tap(
    host: &abi::Host,
    name: *const c_char,
    value: *const abi::Value,
    replacement: *mut *const abi::Value,
) -> Status {
    // SAFETY: as in `answer`.
    unsafe {
        serve(host, &mut |entry| {
            let can_replace = give("tap: replacement", replacement, std::ptr::null()).is_ok();
            let name = read::text(name).ok_or_else(|| malformed("tap", "has a null name"))?;
            let value = Reader::new(entry.loan).value(&name, pointee(&name, value)?)?;
            match entry.host("tap")?.tap(&name, &value)? {
                Some(other) if can_replace => give(
                    "tap: replacement",
                    replacement,
                    entry.loan.message("the replacement").pointer(&name, &other)?,
                ),
                _ => Ok(()),
            }
        })
    }
}

unsafe extern "C" fn delegate(
    host: &abi::Host,
    path: *const c_char,
    args: *const abi::Args,
    output: *mut *const abi::Value,
    call: *mut u64,
) -> Status {
    // SAFETY: as in `answer`.
    unsafe {
        serve(host, &mut |entry| {
            let path = read::text(path).ok_or_else(|| malformed("delegate", "has a null path"))?;
            let args = Reader::new(entry.loan).args(&path, pointee("delegate: args", args)?)?;
            let (id, value) = entry.host("delegate")?.delegate(&path, &args)?;
            give("delegate: output", output, entry.loan.message("the output of").pointer(&path, &value)?)?;
            give("delegate: call", call, id.0)
        })
    }
}

unsafe extern "C" fn delegate_backward(
    host: &abi::Host,
    call: u64,
    upstream: *const Slice<abi::Value>,
    gradients: *mut *const abi::Value,
) -> Status {
    // SAFETY: as in `answer`.
    unsafe {
        serve(host, &mut |entry| {
            let name = "delegate_backward: upstream";
            let upstream = Value::List(Reader::new(entry.loan).list(name, *pointee(name, upstream)?)?);
            let upstream: Vec<_> =
                upstream.to().map_err(|why| malformed(name, format_args!("is invalid: {why}")))?;
            let found = entry.host("delegate_backward")?.delegate_backward(CallId(call), &upstream)?;
            let lent = entry.loan.message("the delegated gradient").pointer("", &found.into())?;
            give("delegate_backward: gradients", gradients, lent)
        })
    }
}
