//! Distances and directions.

use super::prelude::*;
use super::reduction::axes;
use crate::nn::ops::{larger, sign};
use crate::nn::var;

pub(super) fn register(r: &mut Registry) {
    r.layer("CosineSimilarity", "cosine_similarity", cosine_similarity).taking(&["x1", "x2"]);
    r.layer("PairwiseDistance", "pairwise_distance", |c| {
        pairwise_distance(c, &c.tensor("x1")?, &c.tensor("x2")?)
    })
    .taking(&["x1", "x2"]);
    r.function("pdist", pdist);
    r.function("normalize", normalize);
}

fn cosine_similarity(c: &Call) -> Answer<Var> {
    let ((a, b), eps) = (c.tensor("x1")?.aligned(&c.tensor("x2")?)?, c.get_or("eps", 1e-8)?);
    require!(a.is_real(), "expected real floating numbers, found {a}");
    require!(eps >= 0.0, "`eps` must not be negative");
    let axis = a.axis(c.get_or("dim", 1)?)?;
    // PyTorch hides the lower bound from the gradient.
    let direction = |x: &Var| x.div(&x.norm(2.0, &[axis])?.map(|norm| larger(norm, eps), |_, g| g)?);
    direction(&a)?.mul(&direction(&b)?)?.sum_away(axis)
}

/// Along the last axis, by the arguments `p`, `eps` and `keepdim`.
pub(super) fn pairwise_distance(c: &Call, a: &Var, b: &Var) -> Answer<Var> {
    let difference = a.sub(b)?;
    let difference =
        if difference.dtype().is_floating() { difference } else { difference.cast(c.context.dtype) };
    let last = [difference.axis(-1)?];
    let distance = difference.shift(c.get_or("eps", 1e-6)?)?.norm(c.get_or("p", 2.0)?, &last)?;
    if c.get_or("keepdim", false)? { Ok(distance) } else { distance.without(&last) }
}

fn pdist(c: &Call) -> Answer<Var> {
    let (x, p) = (c.real("input")?, c.get_or("p", 2.0f64)?);
    x.require_rank(&[2])?;
    require!(p >= 0.0, "`p` must not be negative");
    let rows = x.shape()[0];
    var::count(&[rows, rows / 2])?;
    let (first, second) = (0..rows).flat_map(|i| (i + 1..rows).map(move |j| (i, j))).unzip();
    let differences = x.index_select(0, first)?.sub(&x.index_select(0, second)?)?;
    if p.is_finite() {
        return differences.norm(p, &[1])?.squeeze(1);
    }
    // Here each of several largest differences gets the whole gradient, not a share.
    let largest = differences.detach().norm(p, &[1])?.at_least(0.0)?;
    let slopes =
        differences.each_pair(&largest, &|x, largest| if x.abs() == largest { sign(x) } else { 0.0 })?;
    largest.backward(&differences, move |g| g.mul(&slopes)).squeeze(1)
}

fn normalize(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    require!(x.dtype().is_floating(), "expected floating numbers, found {x}");
    let axes = axes(&x, c.get_or("dim", Some(vec![1]))?)?;
    x.div(&x.norm(c.get_or("p", 2.0)?, &axes)?.at_least(c.get_or("eps", 1e-12)?)?)
}
