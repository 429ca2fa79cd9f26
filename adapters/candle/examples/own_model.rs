//! A model in candle, held against its PyTorch class in `own_model.py`.

use candle_core::{Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear, VarBuilder, layer_norm_no_bias, linear};
use nnparity::{Harness, Port};
use nnparity_candle::CandlePort;
use nnparity_tap::tap;

struct FeedForward {
    norm: LayerNorm,
    up: Linear,
    down: Linear,
}

impl FeedForward {
    fn new(width: usize, hidden: usize, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            norm: layer_norm_no_bias(width, 1e-5, vb.pp("norm"))?,
            up: linear(width, hidden, vb.pp("up"))?,
            down: linear(hidden, width, vb.pp("down"))?,
        })
    }
}

impl Module for FeedForward {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let h = tap!("norm", self.norm.forward(x)?);
        let h = tap!("up", self.up.forward(&h)?);
        x + tap!("down", self.down.forward(&h.silu()?)?)
    }
}

// The glue.

fn port() -> Port {
    Port::new("my model")
        .module("FeedForward", |cx, vb| Ok(FeedForward::new(cx.arg("width")?, cx.arg("hidden")?, vb)?))
}

fn main() -> std::process::ExitCode {
    Harness::new().subject("port", port).specs("examples/own_model.yaml").test()
}
