//! A whole model in burn: a Llama with no layers, which is an embedding, a norm and a head.

use burn::nn::{Embedding, EmbeddingConfig, Linear, LinearConfig, RmsNorm, RmsNormConfig};
use burn::prelude::*;
use nnparity::{Harness, Port};
use nnparity_burn::{BurnModels, Tokens};

#[derive(serde::Deserialize)]
struct Config {
    vocab_size: usize,
    hidden_size: usize,
    rms_norm_eps: f64,
}

#[derive(Module, Debug)]
struct Trunk {
    embed_tokens: Embedding,
    norm: RmsNorm,
}

#[derive(Module, Debug)]
struct Llama {
    model: Trunk,
    lm_head: Linear,
}

impl Llama {
    fn new(Config { vocab_size, hidden_size, rms_norm_eps }: Config, device: &Device) -> Self {
        let embed_tokens = EmbeddingConfig::new(vocab_size, hidden_size).init(device);
        let norm = RmsNormConfig::new(hidden_size).with_epsilon(rms_norm_eps).init(device);
        let lm_head = LinearConfig::new(hidden_size, vocab_size).with_bias(false).init(device);
        Self { model: Trunk { embed_tokens, norm }, lm_head }
    }

    fn forward(&mut self, tokens: Tokens, _offset: usize) -> Tensor<3> {
        self.lm_head.forward(self.model.norm.forward(self.model.embed_tokens.forward(tokens)))
    }
}

fn port() -> Port {
    Port::new("my model").causal_lm(
        "llama",
        |cx, device| cx.load(Llama::new(cx.config()?, device)),
        Llama::forward,
    )
}

fn main() -> std::process::ExitCode {
    Harness::new()
        .subject("port", port)
        .specs("examples/whole_model.yaml")
        .reference_named("recording:examples/recordings")
        .test()
}
