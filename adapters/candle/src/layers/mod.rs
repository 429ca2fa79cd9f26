//! candle's own layers and operations under PyTorch's names.
//!
//! Each mapping translates names, axes and defaults, and then calls candle once. What candle has no call
//! for is unsupported, and a wrong result is passed on as it is.

mod activation;
mod arithmetic;
mod container;
mod convolution;
mod creation;
mod given;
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
mod resampling;
mod reshaping;

use candle_core::Tensor;
use nnparity::{DType, Port, Value};

use crate::{CandlePort, Output, Result};
use given::{Given, lacks, require};

/// The names, between spaces, of modules and functions, and how candle computes them.
type Mapping<T = Tensor> = (&'static str, fn(&Given) -> Result<T>);

/// Those that give one tensor.
const SINGLE: [&[Mapping]; 14] = [
    activation::MAPPINGS,
    arithmetic::MAPPINGS,
    container::MAPPINGS,
    convolution::MAPPINGS,
    creation::MAPPINGS,
    indexing::MAPPINGS,
    linear::MAPPINGS,
    loss::MAPPINGS,
    normalization::MAPPINGS,
    padding::MAPPINGS,
    pooling::MAPPINGS,
    reduction::MAPPINGS,
    resampling::MAPPINGS,
    reshaping::MAPPINGS,
];
const SEVERAL: [&[Mapping<Output>]; 3] = [ordering::MAPPINGS, recurrent::MAPPINGS, reshaping::SPLITTING];

/// candle itself as a side: every module and function of the catalog that it can express.
pub fn port() -> Port {
    let port = Port::new("candle 0.11").dtypes([DType::F64, DType::F32, DType::F16, DType::Bf16]);
    #[cfg(feature = "transformers")]
    let port = crate::transformers::with_models(port);
    optimizer::with_optimizers(offer(offer(port, &SINGLE), &SEVERAL))
}

fn by_name<T>(families: &[&'static [Mapping<T>]]) -> impl Iterator<Item = Mapping<T>> {
    let mappings = families.iter().copied().flatten();
    mappings.flat_map(|&(names, compute)| names.split(' ').map(move |name| (name, compute)))
}

/// candle's layers are only handles to their weights, so each call makes its own.
fn offer<T: Into<Output> + 'static>(port: Port, families: &[&'static [Mapping<T>]]) -> Port {
    by_name(families).fold(port, |port, (name, compute)| {
        port.model(
            name,
            |_, weights| Ok(weights),
            move |weights, call| compute(&Given::new(name, call, weights)?),
        )
    })
}
