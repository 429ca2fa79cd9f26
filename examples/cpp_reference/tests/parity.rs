//! Holds Snake in Rust against the C++ that build.rs compiled.

use nnparity::ndarray::{Array1, Array2, Axis};
use nnparity::{Answer, Context, Fault, Harness, Layer, Port, Value};

struct Snake {
    frequency: Array1<f32>,
}

impl Layer for Snake {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        let x: Array2<f32> = cx.input(0)?;
        if x.ncols() != self.frequency.len() {
            return Err(Fault::rejected("the input needs one column for each channel"));
        }
        let phase = cx.tap("phase", &x * &self.frequency)?;
        let ripple = phase.sin().powi(2) / &self.frequency;
        let y = x + &ripple;
        cx.save((phase, ripple));
        Ok(y.into())
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let (x, dy): (Array2<f32>, Array2<f32>) = (cx.input(0)?, cx.upstream(0)?);
        let (phase, ripple): (Array2<f32>, Array2<f32>) = cx.saved()?;
        let slope = (2.0 * phase).sin();
        cx.set_input_grad(0, &dy * (1.0 + &slope))?;
        cx.set_grad("frequency", (dy * (slope * x - ripple)).sum_axis(Axis(0)) / &self.frequency)
    }
}

fn main() -> std::process::ExitCode {
    let port =
        || Port::new("Snake in Rust").layer("Snake", |cx| Ok(Snake { frequency: cx.state("frequency")? }));
    Harness::new().subject("port", port).reference_library(env!("REFERENCE")).specs("specs").test()
}
