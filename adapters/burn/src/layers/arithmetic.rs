//! Arithmetic, reductions and new tensors.

use super::*;

/// An operation whose second operand is a tensor or a number.
macro_rules! binary {
    ($call:expr, $other:literal, $with_tensor:ident, $with_number:ident) => {{
        $call.only("alpha", 1.0)?;
        $call.without(&["rounding_mode"])?;
        if let Ok(number) = $call.get::<f64>($other) {
            return map_input!($call, |x| x.$with_number(number));
        }
        let rank = $call.highest_rank(&["input", $other])?;
        ranked!(rank, D => Output::from($call.float::<D>("input")?.$with_tensor($call.float($other)?)).trimmed(rank))
    }};
}

/// A reduction over the axes of `dim`, or over all.
macro_rules! reduce {
    ($call:expr, $all:ident, $along:ident) => {{
        let (axes, rank, keep) = ($call.or("dim", Vec::<i64>::new())?, $call.rank("input")?, $call.or("keepdim", false)?);
        match (axes.is_empty(), keep) {
            (true, true) => $call.unsupported("keepdim"),
            (true, false) => ranked!(rank, D => Output::scalar($call.float::<D>("input")?.$all())),
            (false, _) => reduced(map_input!($call, |x| x.$along(&axes))?, &axes, rank, keep),
        }
    }};
}

pub const TABLE: Table = &[
    ("neg", |c| map_input!(c, |x| x.neg())),
    ("abs", |c| map_input!(c, |x| x.abs())),
    ("exp", |c| map_input!(c, |x| x.exp())),
    ("log", |c| map_input!(c, |x| x.log())),
    ("sqrt", |c| map_input!(c, |x| x.sqrt())),
    ("sin", |c| map_input!(c, |x| x.sin())),
    ("cos", |c| map_input!(c, |x| x.cos())),
    ("erf", |c| map_input!(c, |x| x.erf())),
    ("add", |c| binary!(c, "other", add, add_scalar)),
    ("sub", |c| binary!(c, "other", sub, sub_scalar)),
    ("mul", |c| binary!(c, "other", mul, mul_scalar)),
    ("div", |c| binary!(c, "other", div, div_scalar)),
    ("pow", |c| binary!(c, "exponent", powf, powf_scalar)),
    ("clamp", clamp),
    ("where", choose),
    ("masked_fill", masked_fill),
    ("tril", |c| map_input!(c, |x| x.tril(c.or("diagonal", 0)?))),
    ("triu", |c| map_input!(c, |x| x.triu(c.or("diagonal", 0)?))),
    ("sum", |c| reduce!(c, sum, sum_dims)),
    ("mean", |c| reduce!(c, mean, mean_dims)),
    ("amax", |c| reduce!(c, max, max_dims)),
    ("var", variance),
    ("cumsum", |c| map_input!(c, |x| x.cumsum(c.get::<i64>("dim")?))),
    ("cumprod", |c| map_input!(c, |x| x.cumprod(c.get::<i64>("dim")?))),
    ("zeros_like", |c| map_input!(c, |x| x.zeros_like())),
    ("ones_like", |c| map_input!(c, |x| x.ones_like())),
    ("one_hot", one_hot),
];

fn clamp(c: &Call) -> Answer<Output> {
    let bounds: (Option<f64>, Option<f64>) = (c.get("min")?, c.get("max")?);
    map_input!(c, |x| match bounds {
        (Some(min), Some(max)) => x.clamp(min, max),
        (Some(min), None) => x.clamp_min(min),
        (None, Some(max)) => x.clamp_max(max),
        (None, None) => return lacks("a clamp with no bounds"),
    })
}

fn choose(c: &Call) -> Answer<Output> {
    let rank = c.highest_rank(&["condition", "input", "other"])?;
    ranked!(rank, D => {
        Output::from(c.float::<D>("other")?.mask_where(c.widened("condition")?, c.float("input")?)).trimmed(rank)
    })
}

fn masked_fill(c: &Call) -> Answer<Output> {
    let (rank, value) = (c.highest_rank(&["input", "mask"])?, c.get::<f64>("value")?);
    ranked!(rank, D => Output::from(c.float::<D>("input")?.mask_fill(c.widened("mask")?, value)).trimmed(rank))
}

fn variance(c: &Call) -> Answer<Output> {
    let (axis, rank, keep) = (c.get::<i64>("dim")?, c.rank("input")?, c.or("keepdim", false)?);
    let correction = c.or("correction", f64::from(c.or("unbiased", true)?))?;
    let output = map_input!(c, |x| match correction {
        0.0 => x.var_bias(axis),
        1.0 => x.var(axis),
        _ => return c.unsupported("correction"),
    });
    reduced(output?, &[axis], rank, keep)
}

/// burn always keeps the reduced axes.
pub fn reduced(output: Output, axes: &[i64], rank: usize, keep: bool) -> Answer<Output> {
    let axes: Vec<usize> = axes.iter().map(|axis| axis.rem_euclid(rank.max(1) as i64) as usize).collect();
    if keep { Ok(output) } else { output.without_axes(&axes) }
}

fn one_hot(c: &Call) -> Answer<Output> {
    let (rank, classes) = (c.rank("tensor")?, c.get("num_classes")?);
    ranked!(rank, D => Output::from(c.tensor::<D, Int>("tensor")?.one_hot::<{ D + 1 }>(classes)).trimmed(rank + 1))
}
