//! Operations that work element by element.

use candle_core::{Device, Shape};

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("abs", |g| Ok(g.input()?.abs()?)),
    ("cos", |g| Ok(g.input()?.cos()?)),
    ("erf", |g| Ok(g.input()?.erf()?)),
    ("exp", |g| Ok(g.input()?.exp()?)),
    ("log", |g| Ok(g.input()?.log()?)),
    ("neg", |g| Ok(g.input()?.neg()?)),
    ("sin", |g| Ok(g.input()?.sin()?)),
    ("sqrt", |g| Ok(g.input()?.sqrt()?)),
    ("add", |g| binary(g, "other", Tensor::broadcast_add, |x, number| x + number)),
    ("sub", |g| binary(g, "other", Tensor::broadcast_sub, |x, number| x - number)),
    ("mul", |g| binary(g, "other", Tensor::broadcast_mul, |x, number| x * number)),
    ("div", |g| binary(g, "other", Tensor::broadcast_div, |x, number| x / number)),
    ("pow", |g| binary(g, "exponent", Tensor::broadcast_pow, Tensor::powf)),
    ("clamp", clamp),
    ("where", select),
];

type WithTensor = fn(&Tensor, &Tensor) -> candle_core::Result<Tensor>;
type WithNumber = fn(&Tensor, f64) -> candle_core::Result<Tensor>;

fn binary(g: &Given, operand: &str, with_tensor: WithTensor, with_number: WithNumber) -> Result<Tensor> {
    g.only(&["alpha"], 1.0)?;
    g.without(&["rounding_mode"])?;
    combine(g, &g.input()?, operand, with_tensor, with_number)
}

fn combine(
    g: &Given,
    x: &Tensor,
    operand: &str,
    with_tensor: WithTensor,
    with_number: WithNumber,
) -> Result<Tensor> {
    let other = g.tensors.get(operand);
    require(other.map_or(x.dtype().is_float(), |other| other.dtype() == x.dtype()), "type promotion")?;
    Ok(match other {
        Some(other) => with_tensor(x, other)?,
        None => with_number(x, g.get(operand)?)?,
    })
}

/// `Tensor::clamp` is `maximum` and then `minimum`, and takes no lone bound.
fn clamp(g: &Given) -> Result<Tensor> {
    require(g.has("min") || g.has("max"), "clamp without bounds")?;
    let mut x = g.input()?;
    if g.has("min") {
        x = combine(g, &x, "min", Tensor::broadcast_maximum, Tensor::maximum)?;
    }
    if g.has("max") {
        x = combine(g, &x, "max", Tensor::broadcast_minimum, Tensor::minimum)?;
    }
    Ok(x)
}

fn select(g: &Given) -> Result<Tensor> {
    let branch = |name: &str| -> Result<Tensor> {
        match g.tensors.get(name) {
            Some(tensor) => Ok(tensor.clone()),
            None => Ok(Tensor::new(g.get::<f64>(name)?, &Device::Cpu)?.to_dtype(g.dtype())?),
        }
    };
    let operands = [g.tensor("condition")?, branch("input")?, branch("other")?];
    require(operands[1].dtype() == operands[2].dtype(), "type promotion")?;
    let widen = |shape: Shape, operand: &Tensor| shape.broadcast_shape_binary_op(operand.shape(), "where");
    let shape = operands.iter().try_fold(Shape::from(()), widen)?;
    let [condition, input, other] = operands.map(|operand| operand.broadcast_as(&shape));
    Ok(condition?.where_cond(&input?, &other?)?)
}
