//! Tensors made from sizes.

use super::prelude::*;
use crate::nn::var::count;

pub(super) fn register(r: &mut Registry) {
    r.function("arange", arange);
    r.function("zeros", |c| filled(c, 0.0));
    r.function("ones", |c| filled(c, 1.0));
    r.function("zeros_like", |c| filled_like(c, 0.0));
    r.function("ones_like", |c| filled_like(c, 1.0));
    r.function("one_hot", one_hot);
    r.general_function("size", |c| {
        let (x, number) = (c.tensor("input")?, |size: usize| Operand::Plain(size.into()));
        Ok(match c.optional("dim")? {
            Some(dim) => number(x.size(dim)?),
            None => Operand::Tuple(x.shape().iter().copied().map(number).collect()),
        })
    });
}

fn filled(c: &Call, value: f64) -> Answer<Var> {
    Var::full(c.dtype()?.unwrap_or(c.context.dtype), &c.sequence::<usize>("size")?, value)
}

fn filled_like(c: &Call, value: f64) -> Answer<Var> {
    let x = c.tensor("input")?;
    Var::full(c.dtype()?.unwrap_or(x.dtype()), x.shape(), value)
}

fn arange(c: &Call) -> Answer<Var> {
    let integral = ["start", "end", "step"]
        .iter()
        .all(|name| c.optional::<i64>(name).is_ok() || c.get::<bool>(name).is_ok());
    let dtype = c.dtype()?.unwrap_or(if integral { DType::I64 } else { c.context.dtype });
    require!(dtype != DType::Bool && !dtype.is_complex(), "there is no range of {dtype}");
    let number = |name: &str, default: f64| {
        let number = c.get::<bool>(name).map(f64::from).or_else(|_| c.get_or(name, default))?;
        Answer::Ok(if dtype == DType::I64 { number.trunc() } else { number })
    };
    // A lone bound is the end.
    let (start, end) = match c.given("end") {
        Some(_) => (number("start", 0.0)?, number("end", f64::NAN)?),
        None => (0.0, number("start", f64::NAN)?),
    };
    let step = number("step", 1.0)?;
    let steps = (end - start) / step;
    require!(steps.is_finite() && steps >= 0.0, "steps of {step} do not lead from {start} to {end}");
    let length = count(&[steps.ceil() as usize])?;
    let (start, step) = if dtype.is_floating() { (start, step) } else { (start.trunc(), step.trunc()) };
    Ok(Var::from_reals(dtype, &[length], (0..length).map(|i| start + step * i as f64).collect()))
}

fn one_hot(c: &Call) -> Answer<Var> {
    let indices = c.tensor("tensor")?;
    require!(indices.dtype() == DType::I64, "indices must be i64, not {indices}");
    let classes = match c.get_or("num_classes", -1i64)? {
        -1 => indices.integers()?.iter().max().map_or(0, |largest| largest.saturating_add(1)),
        classes => classes,
    };
    require!(classes > 0, "the number of classes must be positive, or follow from the indices");
    let shape = [indices.shape(), &[classes as usize]].concat();
    let mut hot = vec![0; count(&shape)?];
    for (row, class) in hot.chunks_mut(classes as usize).zip(indices.positions(classes as usize)?) {
        row[class] = 1;
    }
    Ok(Var::from_integers(&shape, hot))
}
