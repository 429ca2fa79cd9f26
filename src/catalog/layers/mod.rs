//! The entries, one family to a file. Each starts with its table, and the rules follow.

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

pub(crate) use ordering::Ranking;

use super::Randomness;
use super::definition::{Definition, function, module};
use super::given::{Given, keywords};
use super::shaped::{self, Shaped, Size, broadcast, product};
use super::slot::{Slot, buffer, dense, listable, nested, parameter};
use super::window::{self, Window};
use crate::value::{Answer, Args, DType, Fault, Mode, Tensor, Value, require};

pub(super) fn families() -> Vec<(&'static str, Vec<Definition>)> {
    vec![
        ("activation", activation::definitions()),
        ("arithmetic", arithmetic::definitions()),
        ("attention", attention::definitions()),
        ("container", container::definitions()),
        ("convolution", convolution::definitions()),
        ("creation", creation::definitions()),
        ("distance", distance::definitions()),
        ("dropout", dropout::definitions()),
        ("einsum", einsum::definitions()),
        ("embedding", embedding::definitions()),
        ("indexing", indexing::definitions()),
        ("linear", linear::definitions()),
        ("loss", loss::definitions()),
        ("normalization", normalization::definitions()),
        ("optimizer", optimizer::definitions()),
        ("ordering", ordering::definitions()),
        ("padding", padding::definitions()),
        ("pooling", pooling::definitions()),
        ("recurrent", recurrent::definitions()),
        ("reduction", reduction::definitions()),
        ("repetition", repetition::definitions()),
        ("resampling", resampling::definitions()),
        ("reshaping", reshaping::definitions()),
        ("schedule", schedule::definitions()),
        ("spectral", spectral::definitions()),
        ("transformer", transformer::definitions()),
    ]
}

/// The output has the type and shape of `input`.
fn like_input(given: &Given) -> Answer<Value> {
    given.tensor("input")?.value()
}

/// The type of a result that must be floating: integers become the default type.
fn floating(given: &Given, tensor: &Shaped) -> Shaped {
    tensor.typed(if tensor.dtype.is_floating() { tensor.dtype } else { given.dtype.real() })
}

/// Gives up unless a result and all floating arguments are of one real floating type. Layers that are
/// made of several operations promote mixed types each in its own way.
fn of_one_type(given: &Given, result: Shaped) -> Answer<Shaped> {
    let mut types = given.call.tensors().into_iter().map(|(_, tensor)| tensor.dtype());
    let real = result.dtype.is_floating() && !result.dtype.is_complex();
    if real && types.all(|dtype| dtype == result.dtype || !dtype.is_floating()) {
        return Ok(result);
    }
    Err(Fault::unsupported(format_args!("{} has no rule for these types", given.entry.name)))
}

/// The tensor in the type that the `dtype` argument names, if there is one.
fn converted(given: &Given, tensor: &Shaped) -> Answer<Shaped> {
    Ok(tensor.typed(given.optional("dtype")?.unwrap_or(tensor.dtype)))
}

/// Rejects an input whose last axis is not the size that a layer was made for.
fn expect_features(name: &str, tensor: &Shaped, features: Size) -> Answer<()> {
    require!(
        tensor.last() == features,
        "the last axis of `{name}` must have size {features}, but it is {tensor}"
    );
    Ok(())
}
