//! A side that dies or hangs costs one case, and leaves no process behind.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::time::Duration;

use crate::compile::library;
use crate::faulty::{Pair, faulty, project, statuses};
use crate::support::{Project, Run};

#[test]
fn each_death_costs_its_own_case() {
    let deaths = [
        ("segfault", "the subject died of a segmentation fault (SIGSEGV) in the forward pass"),
        ("abort", "the subject aborted (SIGABRT) in the forward pass"),
        ("exit", "the subject exited with status 0 in the forward pass"),
        ("stack_overflow", "has overflowed its stack"),
        ("abort_in_backward", "the subject aborted (SIGABRT) in the backward pass"),
        ("abort_in_release", "the subject aborted (SIGABRT) while freeing an instance"),
    ];
    let faults: Vec<&str> = deaths.iter().map(|death| death.0).chain(["sound"]).collect();
    let (run, cases) = project(&faults).reported(&Pair::new().run());
    run.expect(1, &["1 pass, 6 crashed"]);
    for ((fault, how), case) in deaths.iter().zip(&cases) {
        let message = case["message"].as_str().unwrap();
        assert!(message.contains(how) && message.contains(&format!("about to commit {fault}")), "{message}");
    }
}

#[test]
fn the_side_that_died_is_the_one_named() {
    let Pair(faulty, sound) = Pair::new();
    let run =
        project(&["abort"]).nnparity(&format!("run --subject {} --reference {}", sound.side, faulty.side));
    run.expect(1, &["crashed: f::abort", "the reference aborted"]);
}

#[test]
fn an_uncaught_exception_is_a_crash() {
    let (throwing, sound) = (library("tests/fixtures/sides/throwing.cpp", &[]), faulty(&["-DSOUND"]));
    let run = project(&["throw"]).nnparity(&Pair(throwing, sound).run());
    run.expect(1, &["crashed: f::throw", "the subject aborted (SIGABRT) in the forward pass"]);
}

#[test]
fn a_broken_rule_is_an_error_and_a_broken_library_runs_nothing() {
    let project = project(&["one_too_far", "null_result", "sound"]);
    project
        .nnparity(&Pair::new().run())
        .expect(1, &["wrote past the end", "is a null pointer", "1 pass, 2 error"]);
    let old = Pair(faulty(&["-DVERSION=0"]), faulty(&["-DSOUND"]));
    project.nnparity(&old.run()).expect(2, &["it has ABI version 0"]);
}

#[test]
fn an_overrun_that_kills_the_next_case_names_both() {
    let (run, cases) = project(&["heap_overrun", "victim", "sound"]).reported(&Pair::new().run());
    assert_eq!(statuses(&cases), ["pass", "crashed", "pass"]);
    run.expect(1, &["crashed: f::victim", "may have damaged memory: f::heap_overrun"]);
}

fn eventually<T>(what: &str, attempt: impl Fn() -> Option<T>) -> T {
    let mut attempts = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    attempts.find_map(|_| attempt()).unwrap_or_else(|| panic!("waited in vain for {what}"))
}

/// The worker and its child, once the library has written them down.
fn pids(project: &Project) -> Vec<i32> {
    let written = || std::fs::read_to_string(project.path("pids")).ok().filter(|text| text.ends_with('\n'));
    eventually("the library to fork", written).split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

fn is_running(pid: i32) -> bool {
    // Where nothing reaps orphans, the dead stay listed.
    let is_dead =
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    // SAFETY: signal 0 only asks whether the process exists.
    !is_dead && unsafe { libc::kill(pid, 0) } == 0
}

fn assert_gone(pids: &[i32]) {
    assert_eq!(pids.len(), 2);
    eventually("the worker and its child to end", || {
        (!pids.iter().any(|&pid| is_running(pid))).then_some(())
    });
}

fn command(project: &Project, line: &str) -> std::process::Command {
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    command.args(line.split(' ')).env("NNPARITY_TEST_PIDS", project.path("pids"));
    command
}

#[test]
fn a_hang_or_a_crash_takes_the_workers_children_with_it() {
    let pair = Pair::new();
    for (fault, said) in
        [("hang_with_child", "the subject ran out of time (2 s)"), ("segfault_with_child", "SIGSEGV")]
    {
        let project = project(&[fault, "sound"]);
        Run::of(&mut command(&project, &format!("{} --timeout 2", pair.run()))).expect(1, &[said, "1 pass"]);
        assert_gone(&pids(&project));
    }
}

#[test]
fn no_process_outlives_an_interrupted_or_killed_run() {
    let pair = Pair::new();
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = project(&["hang_with_child"]);
        let mut command = command(&project, &pair.run());
        // SAFETY: `signal` is safe after a fork. A shell has its background jobs ignore SIGINT.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut harness = command.process_group(0).stdout(Stdio::null()).spawn().unwrap();
        let pids = pids(&project);
        assert!(pids.iter().all(|&pid| is_running(pid)));
        // SAFETY: the group is the harness's own, as it would be under a terminal.
        unsafe { libc::killpg(harness.id() as i32, signal) };
        assert_eq!(harness.wait().unwrap().signal(), Some(signal));
        assert_gone(&pids);
    }
}
