//! This crate's layers under PyTorch's names.

use ndarray::{Array2, ArrayD};
use nnparity::{Answer, Context, Fault, Layer, Port, ShownState, Tensor, Value};

pub fn port() -> Port {
    Port::new("rust_port")
        .forward("LeakyReLU", leaky_relu)
        .forward("leaky_relu", leaky_relu)
        .layer("Linear", Linear::new)
}

fn leaky_relu(cx: &Context) -> Answer<Tensor> {
    let x: Tensor = cx.input(0)?;
    let mut values = x.to_vec()?;
    rust_port::leaky_relu(&mut values, cx.arg_or("negative_slope", 0.01)?);
    Tensor::new(x.shape(), &values)
}

struct Linear(rust_port::Linear);

impl Linear {
    fn new(cx: &Context) -> Answer<Self> {
        Ok(Self(rust_port::Linear { weight: cx.state("weight")?, bias: cx.state_or("bias", None)? }))
    }
}

impl Layer for Linear {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        let x: Tensor = cx.input(0)?;
        let (outputs, inputs) = self.0.weight.dim();
        let Some(batch) = x.shape().strip_suffix(&[inputs]) else {
            return Err(Fault::rejected(format!("{x} does not end in {inputs} features")));
        };
        let y = self.0.apply(&rows(&x)?);
        Ok(shaped(y, &[batch, &[outputs]].concat())?.into())
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let x: Tensor = cx.input(0)?;
        let gradients = self.0.gradients(&rows(&x)?, &rows(&cx.upstream(0)?)?);
        if self.0.bias.is_some() {
            cx.set_grad("bias", gradients.bias)?;
        }
        cx.set_grad("weight", gradients.weight)?;
        cx.set_input_grad(0, shaped(gradients.input, x.shape())?)
    }

    fn show_state(&self, state: &mut ShownState) -> Answer<()> {
        state.parameter("weight", self.0.weight.view());
        if let Some(bias) = &self.0.bias {
            state.parameter("bias", bias.view());
        }
        Ok(())
    }
}

/// PyTorch's Linear takes any number of batch axes; ours takes one.
fn rows(tensor: &Tensor) -> Answer<Array2<f32>> {
    let (&features, batch) = tensor.shape().split_last().unwrap_or((&1, &[]));
    Ok(Array2::from_shape_vec((batch.iter().product(), features), tensor.to_vec()?)?)
}

fn shaped(rows: Array2<f32>, shape: &[usize]) -> Answer<ArrayD<f32>> {
    Ok(rows.to_shape(shape)?.into_owned())
}
