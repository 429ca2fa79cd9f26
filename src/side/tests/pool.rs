//! Workers that die, hang and are used again.

use super::*;
use crate::side::{CallId, Description, Gradients, Host, InstanceId};
use crate::value::{FaultKind, State};

pub(super) struct Panicky;

impl Side for Panicky {
    fn describe(&mut self) -> Answer<Description> {
        Ok(Description::default())
    }
    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        panic!("{} is out of range", build.name)
    }
    fn call(&mut self, _: InstanceId, _: &Call, _: &mut dyn Host) -> Answer<Called> {
        unreachable!()
    }
    fn backward(&mut self, _: CallId, _: &[Tensor], _: &mut dyn Host) -> Answer<Option<Gradients>> {
        unreachable!()
    }
    fn state(&mut self, _: InstanceId) -> Answer<Option<State>> {
        unreachable!()
    }
    fn release(&mut self, _: InstanceId) -> Answer<()> {
        unreachable!()
    }
}

#[test]
fn a_death_costs_one_lease_and_shows_only_what_that_lease_printed() {
    let library = fixture("faulty.c", &[]);
    let pool = open(&library.side, false);
    for (name, how) in [
        ("segfault", "died of a segmentation fault (SIGSEGV) in the forward pass"),
        ("segfault_with_child", "died of a segmentation fault (SIGSEGV) in the forward pass"),
        ("abort", "aborted (SIGABRT) in the forward pass"),
        ("exit", "exited with status 0 in the forward pass"),
        ("abort_in_backward", "aborted (SIGABRT) in the backward pass"),
        ("abort_in_release", "aborted (SIGABRT) while freeing an instance"),
    ] {
        commit(&mut pool.lease("sound").unwrap(), "nothing").unwrap();
        let mut lease = pool.lease(name).unwrap();
        assert_eq!(lease.previous_case(), Some("sound"));
        let fault = commit(&mut lease, name).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Crashed);
        assert_eq!(fault.message, format!("{how}\nit last printed:\n  about to commit {name}"));
        assert_eq!(commit(&mut lease, "nothing"), Err(fault));
        drop(lease);
        assert_eq!(pool.lease("next").unwrap().previous_case(), None);
    }
}

#[test]
fn a_hang_times_out_however_much_it_prints() {
    let library = fixture("faulty.c", &[]);
    let pool = Pool::open(&sides(), &library.side, false, Duration::from_secs(1)).unwrap();
    let fault = commit(&mut pool.lease("").unwrap(), "babble").unwrap_err();
    assert_eq!(fault.kind, FaultKind::TimedOut);
    assert!(
        fault
            .message
            .starts_with("ran out of time (1 s) in the forward pass\nit last printed:\n  still going")
    );
    assert!(fault.message.lines().count() <= 22);
}

#[test]
fn time_in_the_host_is_not_the_sides() {
    struct Slow;
    impl Host for Slow {
        fn delegate(&mut self, _: &str, _: &Args) -> Answer<(CallId, Value)> {
            std::thread::sleep(Duration::from_millis(2100));
            Ok((CallId(1), Value::Int(5)))
        }
    }
    let library = fixture("probe.c", &[]);
    let pool = Pool::open(&sides(), &library.side, false, Duration::from_secs(2)).unwrap();
    let mut lease = pool.lease("").unwrap();
    let instance = lease.build(&module("Outer")).unwrap();
    assert_eq!(lease.call(instance, &Call::default(), &mut Slow).unwrap().output, Value::Int(5));
}

#[test]
fn a_panic_is_a_crash() {
    for in_process in [true, false] {
        let fault = open("panicky", in_process).lease("").unwrap().build(&module("Index")).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Crashed);
        assert!(fault.message.starts_with("panicked") && fault.message.contains(": Index is out of range"));
        assert_eq!(fault.message.contains("panicked at src/side/tests/pool.rs:"), !in_process, "{fault}");
        let refusal = Pool::open(&sides(), "stillborn", in_process, AMPLE).err().unwrap();
        assert!(
            refusal.starts_with("cannot open the side `stillborn`: panicked")
                && refusal.contains("no weights")
        );
    }
}

#[test]
fn a_fresh_lease_has_a_new_worker_and_does_not_grow_the_pool() {
    let library = fixture("faulty.c", &[]);
    let pool = open(&library.side, false);
    // The fixture overruns in its second call, as a subject is run twice.
    (0..2).for_each(|_| commit(&mut pool.lease("overrun").unwrap(), "heap_overrun").unwrap());
    assert_eq!(commit(&mut pool.fresh_lease("fresh").unwrap(), "nothing"), Ok(()));
    let mut damaged = pool.lease("victim").unwrap();
    assert_eq!(damaged.previous_case(), Some("overrun"));
    assert_eq!(commit(&mut damaged, "nothing").unwrap_err().kind, FaultKind::Crashed);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn an_exception_that_crosses_the_abi_is_a_crash_that_shows_its_text() {
    let library = fixture("throwing.cpp", &[]);
    let fault = commit(&mut open(&library.side, false).lease("").unwrap(), "").unwrap_err();
    assert!(fault.kind == FaultKind::Crashed && fault.message.contains("nobody catches this"), "{fault}");
}
