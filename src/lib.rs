//! A parity test harness for neural-network modules. It builds a module twice, in your code and in a reference,
//! gives both the same weights and inputs, and compares outputs, gradients and state. When they differ, it says
//! where and why.
//!
//! # A first test
//!
//! `nnparity init` adds these to a crate: nnparity as a dev-dependency, a test target with `harness = false`, and two
//! files. In `tests/parity.rs`, a [`Port`] holds your code, and a [`Harness`] runs it:
//!
//! ```no_run
#![doc = include_str!("cli/init/starters/layer.rs")]
//! ```
//!
//! `specs/parity.yaml` holds the cases:
//!
//! ```yaml
#![doc = include_str!("cli/init/starters/layer.yaml")]
//! ```
//!
//! `cargo test` now compares each with the embedded C++ reference. You set no tolerance: the limit comes from the
//! reference's own rounding error. Change the default slope above to 0.1, and the first case fails with:
//!
//! ```text
//! cause: matches the reference with negative_slope=0.1
//! ```
//!
//! # Going on
//!
//! | To | Use |
//! |---|---|
//! | Read arguments and weights | [`Context`] |
//! | Compare gradients and running statistics too | [`Layer`] |
//! | Test a port of a Hugging Face model | [`ModelPort`], and [`Harness::models`] |
//! | Run ready-made cases for each layer that you offer | [`Harness::bundled`] |
//! | Compare with PyTorch, or with a recording of it | [`Harness::reference_named`] |
//! | Compare with your own C or C++ | [`Harness::reference_library`] |
//! | Find the first wrong layer of a whole model | [`tap!`](nnparity_tap::tap), and [`Port::tappable`] for your own tensors |
//! | Get reports, sweeps and recordings | [`Harness::cli`] |
//!
//! The manual is in the repository's `docs` folder. Its `tutorial.md` ports distilgpt2.

mod catalog;
#[cfg(feature = "cli")]
mod cli;
mod compare;
mod engine;
mod evidence;
mod execute;
mod experiments;
mod explain;
mod harness;
mod judge;
#[cfg(feature = "cli")]
mod mutation;
#[cfg(feature = "rust")]
mod nn;
mod plan;
mod report;
mod runner;
#[cfg_attr(not(feature = "script"), path = "script/left_out.rs")]
mod script;
pub mod side;
mod spec;
#[cfg(feature = "cli")]
mod sweep;
mod value;
mod variants;

pub use harness::Harness;
pub use ndarray;
pub use side::{Context, Layer, ModelPort, Port, SavedModule, ShownState, Tokens};
pub use value::{
    Answer, Args, DType, Element, Fault, FaultKind, FromValue, Kind, Map, Mode, ModuleArg, Precision, State,
    Tensor, Value,
};

/// The pages whose Rust examples are doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/models.md")]
    struct Models;
    #[doc = include_str!("../docs/rust.md")]
    struct Rust;
    #[doc = include_str!("../docs/scripts.md")]
    struct Scripts;
}
