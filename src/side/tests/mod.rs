//! The interface, through a library and through a worker.

mod catalog_rules;
#[path = "../../../tests/fixtures/sides/compile.rs"]
pub(super) mod compile;
mod faults;
mod interface;
#[cfg(all(feature = "native", feature = "script"))]
mod native;
mod operations;
mod pool;
mod sharing;
mod values;

use std::sync::Arc;
use std::time::Duration;

use self::compile::{Library, library};
use super::{Build, Call, Called, NoHost, Pool, Side, Sides};
use crate::value::{Answer, Args, DType, Kind, Tensor, Value};

const AMPLE: Duration = Duration::from_secs(120);

/// A worker is this program run again, and the test runner owns its `main`, so it is told to run this.
#[test]
#[ignore = "where the workers of other tests begin"]
fn worker_main() {
    sides().serve_if_worker();
}

fn sides() -> Sides {
    let mut sides = Sides::default();
    sides.register("panicky", Arc::new(|| Box::new(pool::Panicky)));
    sides.register("stillborn", Arc::new(|| panic!("no weights file")));
    sides.register("logging", Arc::new(|| Box::new(operations::Logging::default())));
    sides
}

fn fixture(name: &str, flags: &[&str]) -> Library {
    library(format!("tests/fixtures/sides/{name}"), flags)
}

fn open(side: &str, in_process: bool) -> Pool {
    Pool::open(&sides(), side, in_process, AMPLE).unwrap()
}

/// Runs a test on a fixture in this process, and again in a worker.
fn both_ways(name: &str, test: impl Fn(&Pool)) {
    let library = fixture(name, &[]);
    test(&open(&library.side, true));
    test(&open(&library.side, false));
}

fn vector(elements: &[f64]) -> Tensor {
    Tensor::new(&[elements.len()], elements).unwrap()
}

fn keywords<const N: usize>(values: [(&str, Value); N]) -> Args {
    Args::new([], values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn module(name: &str) -> Build {
    Build::new(Kind::Module, name, DType::F64)
}

fn call_with(input: impl Into<Value>) -> Call {
    Call { args: keywords([("input", input.into())]), grad: true, ..Call::default() }
}

fn build_and_call(side: &mut dyn Side, build: &Build, call: &Call) -> Answer<Called> {
    let instance = side.build(build)?;
    side.call(instance, call, &mut NoHost)
}

/// Takes `faulty.c` through a whole case.
fn commit(side: &mut dyn Side, fault: &str) -> Answer<()> {
    let instance = side.build(&Build { args: keywords([("fault", fault.into())]), ..module("Faulty") })?;
    let called = side.call(instance, &call_with(vector(&[1.0, 2.0, 3.0])), &mut NoHost)?;
    side.backward(called.id, &[vector(&[1.0; 3])], &mut NoHost)?;
    side.release(instance)
}
