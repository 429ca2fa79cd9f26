//! The Rust implementation of `torch.nn`.
//!
//! - `kernels` holds the few loops that are generic over the element type.
//! - `ops` makes them differentiable: each backward rule stands beside its forward, and goes on the `tape`.
//! - `layers` composes those into PyTorch's functions. A module is a function with options and state.

mod call;
mod instance;
mod kernels;
mod layers;
mod module;
mod operand;
mod ops;
mod registry;
mod tape;
#[cfg(test)]
mod tests;
mod var;

pub(crate) use call::{Context, Interceptor};
pub(crate) use instance::{Instance, Pass};
pub(crate) use module::{Initializer, Module};
pub(crate) use operand::{Operand, Operands};
pub(crate) use registry::{build_function, build_module, function_names, module_names};
pub(crate) use tape::{Outside, Tape};
pub(crate) use var::{Var, computable};
