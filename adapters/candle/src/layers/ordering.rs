//! Sorting, and the largest and smallest elements.

use super::reduction::over_one_axis;
use super::*;

pub(super) const MAPPINGS: &[Mapping<Output>] = &[
    ("sort", |g| Ok(g.input()?.sort_last_dim(is_ascending(g)?)?.into())),
    ("argsort", |g| Ok(g.input()?.arg_sort_last_dim(is_ascending(g)?)?.into())),
    ("argmax", |g| Ok(argmax(g)?.into())),
    ("argmin", |g| Ok(argmin(g)?.into())),
    ("max", |g| {
        extreme(g, Tensor::broadcast_maximum, |g| over_one_axis(g, Tensor::max, Tensor::max_keepdim), argmax)
    }),
    ("min", |g| {
        extreme(g, Tensor::broadcast_minimum, |g| over_one_axis(g, Tensor::min, Tensor::min_keepdim), argmin)
    }),
];

fn is_ascending(g: &Given) -> Result<bool> {
    require(g.axis(g.get_or("dim", -1)?)? == g.axis(-1)?, "sort along any axis but the last")?;
    Ok(!g.get_or("descending", false)?)
}

fn argmax(g: &Given) -> Result<Tensor> {
    over_one_axis(g, Tensor::argmax, Tensor::argmax_keepdim)
}

fn argmin(g: &Given) -> Result<Tensor> {
    over_one_axis(g, Tensor::argmin, Tensor::argmin_keepdim)
}

fn extreme(
    g: &Given,
    of_two: fn(&Tensor, &Tensor) -> candle_core::Result<Tensor>,
    values: fn(&Given) -> Result<Tensor>,
    places: fn(&Given) -> Result<Tensor>,
) -> Result<Output> {
    // In `max(a, b)` the second tensor stands where `dim` does.
    Ok(match g.tensors.get("other").or(g.tensors.get("dim")) {
        Some(other) => of_two(&g.input()?, other)?.into(),
        None if g.has("dim") => (values(g)?, places(g)?).into(),
        None => values(g)?.into(),
    })
}
