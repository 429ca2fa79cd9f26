//! Tests [candle](candle_core) models, and candle itself, against PyTorch with [`nnparity`].
//!
//! [`CandlePort`] adds your modules to a [`Port`](nnparity::Port), and [`CandleModels`] your ports of whole models.
//! [`port`] holds candle's own layers, and with the feature `transformers` the models of candle-transformers.

mod call;
mod error;
mod layers;
mod model;
mod models;
#[cfg(feature = "transformers")]
mod quantized;
mod tensor;
#[cfg(feature = "transformers")]
mod transformers;
mod weights;

pub use call::{Call, Output};
pub use error::{Error, Result};
pub use layers::port;
pub use model::CandlePort;
pub use models::{CandleModels, Checkpoint};
#[cfg(feature = "transformers")]
pub use quantized::quantized_port;
pub use tensor::{from_candle, to_candle};
