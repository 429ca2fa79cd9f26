//! Tests [burn](https://burn.dev) models, and burn itself, against PyTorch with nnparity.
//!
//! [`BurnPort`] adds your own modules to a [`Port`](nnparity::Port), and [`BurnModels`] your ports of whole models.
//! [`port`] is burn's own modules as one.

mod call;
mod convert;
mod layers;
mod models;
mod names;
mod output;
mod port;
mod state;

pub use call::Call;
pub use convert::{from_burn, to_burn};
pub use layers::{inference_port, port};
pub use models::{BurnModels, Checkpoint, Tokens};
pub use output::Output;
pub use port::BurnPort;
