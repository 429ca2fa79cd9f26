//! Holds the port against what PyTorch did. `NNPARITY_REFERENCE=torch` asks PyTorch itself instead.

use nnparity::{Harness, Port};
use pytorch_module::{DEFAULT_EPS, GatedBlock};

fn port() -> Port {
    Port::new("pytorch_module").forward("GatedBlock", |cx| {
        let block = GatedBlock {
            norm: cx.state("norm.weight")?,
            gate: cx.state("gate.weight")?,
            up: cx.state("up.weight")?,
            down: cx.state("down.weight")?,
            eps: cx.arg_or("eps", DEFAULT_EPS)?,
        };
        Ok(block.forward(&cx.input(0)?))
    })
}

fn main() -> std::process::ExitCode {
    Harness::new().subject("port", port).reference_named("recording:recordings").specs("specs").test()
}
