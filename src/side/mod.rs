//! Sides: the interface, its implementations, and the worker processes that run them.

mod files;
#[cfg(feature = "script")]
mod graphs;
mod interface;
#[cfg(not(feature = "script"))]
mod left_out;
mod library;
mod live_calls;
mod operations;
mod platform;
mod pool;
mod port;
mod python;
mod registry;
#[cfg(feature = "rust")]
mod rust;
mod saved;
#[cfg(test)]
mod tests;
#[cfg(feature = "rust")]
mod trace;
mod worker;

#[cfg(feature = "cli")]
pub(crate) use files::{Emitter, Wanted};
#[cfg(feature = "script")]
pub(crate) use graphs::{Executor, WithGraphs};
pub(crate) use interface::{Artifact, NoHost};
pub use interface::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
#[cfg(not(feature = "rust"))]
pub(crate) use left_out::RustSide;
#[cfg(not(feature = "script"))]
pub(crate) use left_out::{Executor, WithGraphs};
#[cfg(feature = "build")]
pub use nnparity_build::compile;
#[doc(hidden)]
pub use operations::{Observer, Operation, Reply};
pub(crate) use operations::{fitted, perform_each};
pub(crate) use platform::physical_memory;
pub(crate) use pool::{Lease, Pool};
pub use port::{Context, Layer, ModelPort, Port, ShownState, Tokens};
pub(crate) use registry::Sides;
#[cfg(feature = "rust")]
pub(crate) use rust::RustSide;
pub use saved::SavedModule;
pub(crate) use worker::{Wire, body};

/// The text of `nnparity.h`, the C ABI.
pub const HEADER: &str = include_str!("../../cpp/include/nnparity.h");

/// The text of `nnparity.hpp`, the C++ helper over [`HEADER`].
pub const CPP_HEADER: &str = include_str!("../../cpp/include/nnparity.hpp");
