//! Activations and dropout.

use candle_nn::{Activation, Dropout, Module, PReLU, ops};

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("Dropout dropout", dropout),
    ("ELU elu", |g| apply(g, Activation::Elu(g.get_or("alpha", 1.0)?))),
    ("GELU gelu", gelu),
    ("Hardsigmoid hardsigmoid", |g| apply(g, Activation::HardSigmoid)),
    ("Hardswish hardswish", |g| apply(g, Activation::HardSwish)),
    ("Hardtanh hardtanh", hardtanh),
    ("LeakyReLU leaky_relu", |g| apply(g, Activation::LeakyRelu(g.get_or("negative_slope", 0.01)?))),
    ("LogSoftmax log_softmax", |g| Ok(ops::log_softmax(&g.input()?, softmax_axis(g)?)?)),
    ("Mish mish", |g| apply(g, Activation::Mish)),
    ("PReLU", prelu_module),
    ("prelu", |g| apply(g, PReLU::new(g.weight()?, g.weight()?.elem_count() == 1))),
    ("ReLU relu", |g| apply(g, Activation::Relu)),
    ("ReLU6 relu6", |g| apply(g, Activation::Relu6)),
    ("SELU selu", selu),
    ("SiLU silu", |g| apply(g, Activation::Silu)),
    ("Sigmoid sigmoid", |g| apply(g, Activation::Sigmoid)),
    ("Softmax softmax", |g| Ok(ops::softmax(&g.input()?, softmax_axis(g)?)?)),
    ("Softmax2d", |g| Ok(ops::softmax(&g.input()?, g.axis(-3)?)?)),
    ("Tanh tanh", |g| Ok(g.input()?.tanh()?)),
];

fn apply(g: &Given, activation: impl Module) -> Result<Tensor> {
    Ok(activation.forward(&g.input()?)?)
}

fn dropout(g: &Given) -> Result<Tensor> {
    let is_training = if g.is_module() { g.is_training } else { g.get_or("training", true)? };
    Ok(Dropout::new(g.get_or("p", 0.5)?).forward(&g.input()?, is_training)?)
}

fn gelu(g: &Given) -> Result<Tensor> {
    match g.get_or("approximate", "none".to_owned())?.as_str() {
        "none" => apply(g, Activation::Gelu),
        "tanh" => apply(g, Activation::GeluPytorchTanh),
        other => lacks(format_args!("`{other}` form of GELU")),
    }
}

fn hardtanh(g: &Given) -> Result<Tensor> {
    let low: f64 = g.get_or("min_value", g.get_or("min_val", -1.0)?)?;
    let high: f64 = g.get_or("max_value", g.get_or("max_val", 1.0)?)?;
    Ok(g.input()?.clamp(low, high)?)
}

fn prelu_module(g: &Given) -> Result<Tensor> {
    require(g.weights.contains_tensor("weight") || g.get_or("init", 0.25)? == 0.25, "`init`")?;
    let channels = g.optional("num_parameters")?.filter(|&count| count != 1);
    apply(g, candle_nn::prelu(channels, g.weights.clone())?)
}

fn selu(g: &Given) -> Result<Tensor> {
    require(g.dtype() == candle_core::DType::F32, "SELU in a type other than f32")?;
    Ok(ops::selu(&g.input()?, 1.673_263_2, 1.050_701)?)
}

fn softmax_axis(g: &Given) -> Result<usize> {
    g.without(&["dtype"])?;
    let implicit = i64::from(!matches!(g.input()?.rank(), 0 | 1 | 3));
    g.axis(g.get_or("dim", implicit)?)
}
