use nnparity::ndarray::ArrayD;
use nnparity::{Harness, Port};

/// Your layers, under PyTorch's names.
fn port() -> Port {
    Port::new("my layers").forward("LeakyReLU", |cx| {
        let slope = cx.arg_or("negative_slope", 0.01)?;
        let x: ArrayD<f32> = cx.input(0)?;
        Ok(x.mapv(|x| if x > 0.0 { x } else { slope * x }))
    })
}

fn main() -> std::process::ExitCode {
    Harness::new().subject("port", port).specs("specs").test()
}
