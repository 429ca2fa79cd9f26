//! Sides: the interface, its implementations, and the worker processes that run them.

mod graphs;
mod interface;
mod library;
mod live_calls;
mod operations;
mod platform;
mod pool;
mod port;
mod registry;
pub(crate) mod rust;
mod saved;
#[cfg(test)]
mod tests;
mod torch;
mod trace;
mod worker;

pub(crate) use graphs::{Executor, WithGraphs};
pub(crate) use interface::NoHost;
pub use interface::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
#[cfg(feature = "build")]
pub use nnparity_build::compile;
#[doc(hidden)]
pub use operations::{Observer, Operation, Reply};
pub(crate) use pool::{Lease, Pool};
pub use port::{Context, Layer, Port, ShownState};
pub(crate) use registry::Sides;
pub(crate) use rust::RustSide;
pub use saved::SavedModule;
pub(crate) use worker::{Wire, body};

/// The text of `nnparity.h`, the C ABI.
pub const HEADER: &str = include_str!("../../cpp/include/nnparity.h");

/// The text of `nnparity.hpp`, the C++ helper over [`HEADER`].
pub const CPP_HEADER: &str = include_str!("../../cpp/include/nnparity.hpp");
