use distilgpt2::Mistake::*;
use distilgpt2::{Config, Gpt2, Weights};
use nnparity::ndarray::{Array2, Axis};
use nnparity::{Harness, Map, Port};

fn port(config: Config) -> Port {
    Port::new("gpt2 in ndarray").forward("gpt2", move |cx| {
        let weights = Weights { vector: &|name| cx.state(name), matrix: &|name| cx.state(name) };
        let tokens: Vec<usize> = cx.input::<Array2<i64>>(0)?.iter().map(|&id| id as usize).collect();
        let logits = Gpt2::load(config, &weights)?.forward(&tokens);
        Ok(Map::from([("logits".to_owned(), logits.insert_axis(Axis(0)))]))
    })
}

/// Each mistake is a side of its own, which `NNPARITY_SUBJECT=ErfGelu` chooses.
pub fn harness(blocks: usize, heads: usize) -> Harness {
    let with = |mistake| move || port(Config { blocks, heads, mistake });
    let mut harness = Harness::new().subject("port", with(None));
    for mistake in [ErfGelu, SmallEps, UnbiasedVariance, TransposedWeight, NoAttentionScale, MaskOffByOne] {
        harness = harness.side(&format!("{mistake:?}"), with(Some(mistake)));
    }
    harness
}
