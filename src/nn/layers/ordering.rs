//! Sorting, and the largest and smallest elements with their places. Of equal elements the first comes first.

use std::cmp::Ordering::{self, Greater, Less};

use super::indexing::{gather, with_an_axis};
use super::prelude::*;
use crate::nn::ops::larger;

pub(super) fn register(r: &mut Registry) {
    r.general_function("sort", |c| Ok(pair(sort(c)?)));
    r.function("argsort", |c| sort(c).map(|[_, places]| places));
    r.general_function("topk", |c| {
        let (x, order) = (numbers(c)?, if c.get_or("largest", true)? { Greater } else { Less });
        Ok(pair(first(&x, c.get_or("dim", -1)?, Some(c.get("k")?), order, order == Greater)?))
    });
    r.function("argmax", |c| extreme(c, &numbers(c)?, Greater).map(|[_, places]| places));
    r.function("argmin", |c| extreme(c, &numbers(c)?, Less).map(|[_, places]| places));
    r.general_function("max", |c| max_or_min(c, Greater));
    r.general_function("min", |c| max_or_min(c, Less));
}

fn pair([values, places]: [Var; 2]) -> Operand {
    Operand::Tuple(vec![values.into(), places.into()])
}

fn numbers(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    require!(x.dtype() != DType::Bool, "expected numbers, found {x}");
    Ok(x)
}

/// The first `count` values along an axis and their places, where the `Greater` or the `Less` come first.
fn first(x: &Var, dim: i64, count: Option<usize>, order: Ordering, nan_first: bool) -> Answer<[Var; 2]> {
    require!(!x.dtype().is_complex(), "complex numbers have no order");
    let (axis, last) = (x.axis(dim)?, x.rank().max(1) - 1);
    let rows = with_an_axis(&x.detach())?.transpose(axis, last)?;
    let (length, reals, integers) = (rows.shape()[last], rows.reals(), rows.integers().ok());
    require!(count.is_none_or(|count| count <= length), "axis {axis} of {x} has too few elements");
    let count = if x.rank() == 0 { 1 } else { count.unwrap_or(length) };
    let before = |a: usize, b: usize| {
        let compared = integers.map_or(reals[a].partial_cmp(&reals[b]), |all| Some(all[a].cmp(&all[b])));
        match compared {
            Some(compared) => {
                if order == Less {
                    compared
                } else {
                    compared.reverse()
                }
            }
            None => (reals[a].is_nan() != nan_first).cmp(&(reals[b].is_nan() != nan_first)),
        }
    };
    let mut places = Vec::new();
    for start in (0..rows.numel()).step_by(length.max(1)) {
        let mut row: Vec<usize> = (0..length).collect();
        row.sort_by(|a, b| before(start + a, start + b));
        places.extend(row[..count].iter().map(|&place| place as i64));
    }
    let places =
        Var::from_integers(&[&rows.shape()[..last], &[count]].concat(), places).transpose(axis, last)?;
    let places = if x.rank() == 0 { places.reshape(&[])? } else { places };
    Ok([gather(x, dim, &places)?, places])
}

fn sort(c: &Call) -> Answer<[Var; 2]> {
    let order = if c.get_or("descending", false)? { Greater } else { Less };
    first(&c.tensor("input")?, c.get_or("dim", -1)?, None, order, order == Greater)
}

/// With no `dim`, among all the elements. NaN is both the largest and the smallest.
fn extreme(c: &Call, x: &Var, order: Ordering) -> Answer<[Var; 2]> {
    let (found, axes) = match c.optional("dim")? {
        Some(dim) => (first(x, dim, Some(1), order, true)?, vec![x.axis(dim)?]),
        None => (first(&x.flatten_from(0)?, 0, Some(1), order, true)?, x.all_axes()),
    };
    let keep = c.get_or("keepdim", false)?;
    let size = |(axis, &size)| if axes.contains(&axis) { keep.then_some(1) } else { Some(size) };
    let shape: Vec<usize> = x.shape().iter().enumerate().filter_map(size).collect();
    Ok([found[0].reshape(&shape)?, found[1].reshape(&shape)?])
}

fn max_or_min(c: &Call, order: Ordering) -> Answer<Operand> {
    let x = c.tensor("input")?;
    match c.given("other").or(c.given("dim")) {
        Some(Operand::Tensor(other)) if order == Less => x.minimum(other).map(Operand::from),
        Some(Operand::Tensor(other)) => {
            let shares = |a: f64, b: f64, g: f64| {
                let g = if a == b { g / 2.0 } else { g };
                [if a < b { 0.0 } else { g }, if a > b { 0.0 } else { g }]
            };
            x.zip(other, larger, shares).map(Operand::from)
        }
        Some(_) => extreme(c, &x, order).map(pair),
        None => {
            // Here equal extremes share the gradient, and so do NaNs.
            let [best, _] = extreme(c, &x.detach(), order)?;
            let is_best = x.each_pair(&best, &|x, best| f64::from(x == best || x.is_nan()))?;
            Ok(best.backward(&x, move |g| g.div(&is_best.total()?)?.mul(&is_best)).into())
        }
    }
}
