//! What the glue does for a user's model beyond the example. The cases are in `models.yaml`.

use candle_core::{Module, Tensor};
use candle_nn::{BatchNormConfig, Linear, batch_norm, embedding, linear, linear_no_bias};
use nnparity::{Harness, Port};
use nnparity_candle::{Call, CandlePort, Result};

fn gated(layer: &Linear, call: &Call) -> Result<(Tensor, Tensor)> {
    let y = layer.forward(&call.input(0)?)?;
    Ok(((&y * call.tensor("gate")?)?, (y * call.arg::<f64>("scale")?)?))
}

fn port() -> Port {
    Port::new("my models")
        .model("Gated", |_, vb| Ok(linear(3, 4, vb.pp("layer"))?), gated)
        .module("Tied", |_, vb| {
            let tokens = embedding(5, 3, vb.pp("tokens"))?;
            let head = Linear::new(tokens.embeddings().clone(), None);
            Ok(candle_nn::seq().add(tokens).add(head))
        })
        .module("BatchNorm1d", |cx, vb| {
            Ok(batch_norm(cx.arg("num_features")?, BatchNormConfig::default(), vb)?)
        })
        .module("Linear", |_, vb| Ok(linear_no_bias(3, 4, vb)?))
        .function("matmul", |call| Ok(call.input(0)?.matmul(&call.input(1)?)?))
}

fn main() -> std::process::ExitCode {
    Harness::new().subject("port", port).specs("tests/glue/models.yaml").test()
}
