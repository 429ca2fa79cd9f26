//! A parity test harness for neural-network modules.

// What only the command or the compiler uses is still checked when their features are on.
#![cfg_attr(not(all(feature = "cli", feature = "script")), allow(dead_code, unused_imports))]

mod catalog;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod explain;
mod harness;
#[cfg(feature = "cli")]
mod mutation;
mod nn;
mod report;
mod script;
pub mod side;
mod spec;
#[cfg(feature = "cli")]
mod sweep;
mod value;

pub use harness::Harness;
pub use ndarray;
pub use side::{Context, Layer, Port, SavedModule, ShownState};
pub use value::{
    Answer, Args, DType, Element, Fault, FaultKind, FromValue, Kind, Map, Mode, ModuleArg, State, Tensor,
    Value,
};
