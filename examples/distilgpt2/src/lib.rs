//! GPT-2 on one sequence, in plain ndarray. Its taps go by the names of Hugging Face's modules.

mod layers;

use layers::{Dense, Norm, attend, gelu};
use ndarray::{Array1, Array2, Axis, s};
use nnparity_tap::{scope, tap};

/// A classic mistake, planted to show what nnparity says of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    ErfGelu,
    SmallEps,
    UnbiasedVariance,
    TransposedWeight,
    NoAttentionScale,
    MaskOffByOne,
}

#[derive(Clone, Copy)]
pub struct Config {
    pub blocks: usize,
    pub heads: usize,
    pub mistake: Option<Mistake>,
}

/// Gives a checkpoint's tensors by name.
pub struct Weights<'a, E> {
    pub vector: &'a dyn Fn(&str) -> Result<Array1<f32>, E>,
    pub matrix: &'a dyn Fn(&str) -> Result<Array2<f32>, E>,
}

pub struct Gpt2 {
    config: Config,
    wte: Array2<f32>,
    wpe: Array2<f32>,
    blocks: Vec<Block>,
    ln_f: Norm,
}

impl Gpt2 {
    pub fn load<E>(config: Config, weights: &Weights<E>) -> Result<Self, E> {
        let block = |i| Block::load(weights, &format!("transformer.h.{i}"), config);
        Ok(Self {
            config,
            wte: (weights.matrix)("transformer.wte.weight")?,
            wpe: (weights.matrix)("transformer.wpe.weight")?,
            blocks: (0..config.blocks).map(block).collect::<Result<_, _>>()?,
            ln_f: Norm::load(weights, "transformer.ln_f")?,
        })
    }

    /// One row of logits for each token.
    pub fn forward(&self, tokens: &[usize]) -> Array2<f32> {
        scope!("transformer", self.hidden_states(tokens)).dot(&self.wte.t())
    }

    fn hidden_states(&self, tokens: &[usize]) -> Array2<f32> {
        let mut x = tap!("wte", self.wte.select(Axis(0), tokens)) + self.wpe.slice(s![..tokens.len(), ..]);
        for (i, block) in self.blocks.iter().enumerate() {
            x = tap!("h.{i}", scope!("h.{i}", block.forward(x, self.config)));
        }
        tap!("ln_f", self.ln_f.forward(&x, self.config))
    }
}

struct Block {
    ln_1: Norm,
    qkv: Dense,
    mix: Dense,
    ln_2: Norm,
    up: Dense,
    down: Dense,
}

impl Block {
    fn load<E>(weights: &Weights<E>, path: &str, config: Config) -> Result<Self, E> {
        let norm = |name| Norm::load(weights, &format!("{path}.{name}"));
        let dense = |name| Dense::load(weights, &format!("{path}.{name}"));
        let mut mix = dense("attn.c_proj")?;
        if config.mistake == Some(Mistake::TransposedWeight) {
            // The one square matrix, so no shape gives it away.
            mix.weight.swap_axes(0, 1);
        }
        let (qkv, up, down) = (dense("attn.c_attn")?, dense("mlp.c_fc")?, dense("mlp.c_proj")?);
        Ok(Self { ln_1: norm("ln_1")?, qkv, mix, ln_2: norm("ln_2")?, up, down })
    }

    fn forward(&self, mut x: Array2<f32>, config: Config) -> Array2<f32> {
        let h = tap!("ln_1", self.ln_1.forward(&x, config));
        let h = tap!("attn.c_attn", self.qkv.forward(&h));
        let h = tap!("attn.c_proj:in", attend(&h, config));
        x += &tap!("attn.c_proj", self.mix.forward(&h));

        let h = tap!("ln_2", self.ln_2.forward(&x, config));
        let h = tap!("mlp.c_fc", self.up.forward(&h));
        let h = tap!("mlp.act", h.mapv(|h| gelu(h, config)));
        x + tap!("mlp.c_proj", self.down.forward(&h))
    }
}
