//! Losses. Each computes one value for each element or sample, and then reduces them.

mod adaptive;
mod classes;
mod ctc;
mod elementwise;
mod margin;

use super::prelude::*;
use crate::nn::registry::Class;

pub(super) fn register(r: &mut Registry) {
    adaptive::register(r);
    classes::register(r);
    ctc::register(r);
    elementwise::register(r);
    margin::register(r);
}

/// A loss of an input and a target, whose module keeps its weights as buffers.
fn loss<'a>(
    r: &'a mut Registry,
    class: &str,
    name: &str,
    function: fn(&Call) -> Answer<Var>,
) -> &'a mut Class {
    r.layer(class, name, function).taking(&["input", "target"]).built_by(|m| {
        m.buffer_from_option("weight")?;
        m.buffer_from_option("pos_weight")
    })
}

/// The deprecated `size_average` and `reduce` override `reduction`.
fn reduction(c: &Call) -> Answer<&'static str> {
    Ok(match (c.optional("size_average")?, c.optional("reduce")?) {
        (None, None) => c.choice("reduction", &["mean", "sum", "none"])?,
        (_, Some(false)) => "none",
        (Some(false), _) => "sum",
        _ => "mean",
    })
}

fn reduce(c: &Call, losses: &Var) -> Answer<Var> {
    match reduction(c)? {
        "mean" => losses.mean(&losses.all_axes())?.reshape(&[]),
        "sum" => losses.total(),
        _ => Ok(losses.clone()),
    }
}

/// The same for losses that have been multiplied by weights: their mean divides by the sum of those.
fn reduce_weighted(c: &Call, losses: &Var, weights: &Var) -> Answer<Var> {
    if reduction(c)? == "mean" { losses.total()?.div(&weights.total()?) } else { reduce(c, losses) }
}
