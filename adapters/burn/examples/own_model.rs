//! A model in burn, held against its PyTorch class in `own_model.py`.

use burn::nn::{LayerNorm, LayerNormConfig, Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::silu;
use nnparity::{Harness, Port};
use nnparity_burn::BurnPort;
use nnparity_tap::tap;

#[derive(Module, Debug)]
struct FeedForward {
    norm: LayerNorm,
    up: Linear,
    down: Linear,
}

impl FeedForward {
    fn new(width: usize, hidden: usize, device: &Device) -> Self {
        Self {
            norm: LayerNormConfig::new(width).init(device),
            up: LinearConfig::new(width, hidden).init(device),
            down: LinearConfig::new(hidden, width).init(device),
        }
    }

    fn forward(&self, x: Tensor<3>) -> Tensor<3> {
        let h = tap!("norm", self.norm.forward(x.clone()));
        let h = tap!("up", self.up.forward(h));
        x + tap!("down", self.down.forward(silu(h)))
    }
}

// The glue.

fn port() -> Port {
    Port::new("my model").model(
        "FeedForward",
        |call| Ok(FeedForward::new(call.arg("width")?, call.arg("hidden")?, call.device())),
        |model, call| Ok(model.forward(call.input(0)?)),
    )
}

fn main() -> std::process::ExitCode {
    Harness::new().subject("port", port).specs("examples/own_model.yaml").test()
}
