//! Tests [candle](candle_core) models, and candle itself, against PyTorch with [`nnparity`].
//!
//! [`CandlePort`] adds your models to a [`Port`](nnparity::Port). [`port`] holds candle's own layers.

mod call;
mod error;
mod layers;
mod model;
mod tensor;
mod weights;

pub use call::{Call, Output};
pub use error::{Error, Result};
pub use layers::port;
pub use model::CandlePort;
pub use tensor::{from_candle, to_candle};
