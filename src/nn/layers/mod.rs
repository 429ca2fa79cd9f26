//! PyTorch's functions and modules, one family to a file. Each applies its own defaults.

mod activation;
mod arithmetic;
mod attention;
mod container;
mod convolution;
mod creation;
mod distance;
mod dropout;
mod einsum;
mod embedding;
mod indexing;
mod linear;
mod loss;
mod normalization;
mod optimizer;
mod ordering;
mod padding;
mod pooling;
mod recurrent;
mod reduction;
mod repetition;
mod resampling;
mod reshaping;
mod schedule;
mod spectral;
mod transformer;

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
    let families = [
        activation::register,
        arithmetic::register,
        attention::register,
        container::register,
        convolution::register,
        creation::register,
        distance::register,
        dropout::register,
        einsum::register,
        embedding::register,
        indexing::register,
        linear::register,
        loss::register,
        normalization::register,
        optimizer::register,
        ordering::register,
        padding::register,
        pooling::register,
        recurrent::register,
        reduction::register,
        repetition::register,
        resampling::register,
        reshaping::register,
        schedule::register,
        spectral::register,
        transformer::register,
    ];
    let mut registry = Registry::default();
    families.iter().for_each(|register| register(&mut registry));
    registry
}
