//! Differentiable operations on variables: what the layers are composed of.

mod elementwise;
mod fourier;
mod product;
mod reduce;
mod shape;
mod windows;

pub(super) use elementwise::{larger, result_type, sign, smaller};
pub(super) use shape::broadcast_shapes;
pub(super) use windows::{Sliding, Windows};
