//! PyTorch's functions and modules, one family to a file. Each applies its own defaults.

mod activation;
mod container;
mod linear;

use super::registry::Registry;

/// What every family needs.
mod prelude {
    pub(super) use crate::nn::call::Call;
    pub(super) use crate::nn::module::{Builder, Initial};
    pub(super) use crate::nn::registry::Registry;
    pub(super) use crate::nn::{Operand, Operands, Var};
    pub(super) use crate::value::{Answer, DType, Fault, Value, require};
}

pub(super) fn registry() -> Registry {
    let families = [activation::register, container::register, linear::register];
    let mut registry = Registry::default();
    families.iter().for_each(|register| register(&mut registry));
    registry
}
