//! The port as a whole model, on the bundled miniatures of GPT-2.

use distilgpt2::Mistake::{self, *};
use distilgpt2::{Config, Gpt2, Weights};
use nnparity::{Answer, Context, Fault, Harness, ModelPort, Port, Value};

#[derive(serde::Deserialize)]
struct Options {
    n_layer: usize,
    n_head: usize,
}

fn load(cx: &Context, mistake: Option<Mistake>) -> Answer<Gpt2> {
    let (options, tensors) = (cx.config::<Options>()?, cx.weights()?);
    let find = |name: &str| Value::from(tensors.get(name).cloned());
    let weights = Weights { vector: &|name| find(name).to(), matrix: &|name| find(name).to() };
    Gpt2::load(Config { blocks: options.n_layer, heads: options.n_head, mistake }, &weights)
}

fn port(mistake: Option<Mistake>) -> Port {
    Port::new("gpt2 in ndarray").causal_lm(
        "gpt2",
        move |cx| load(cx, mistake),
        |model, tokens, offset| {
            if tokens.nrows() > 1 || offset > 0 {
                return Err(Fault::unsupported("it has no batches and no cache"));
            }
            Ok(model.forward(&tokens.iter().map(|&id| id as usize).collect::<Vec<_>>()))
        },
    )
}

/// Each mistake is a side of its own, which `NNPARITY_SUBJECT=ErfGelu` chooses.
fn main() -> std::process::ExitCode {
    let mut harness = Harness::new().subject("port", || port(None)).models();
    for mistake in [ErfGelu, SmallEps, UnbiasedVariance, TransposedWeight, NoAttentionScale, MaskOffByOne] {
        harness = harness.side(&format!("{mistake:?}"), move || port(Some(mistake)));
    }
    harness.test()
}
