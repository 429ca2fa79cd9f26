//! Sides: the interface, its implementations, and the worker processes that run them.

mod compile;
mod interface;
mod rust;
mod torch;
mod worker;

pub use compile::compile;
pub(crate) use interface::NoHost;
pub use interface::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
pub(crate) use rust::RustSide;
