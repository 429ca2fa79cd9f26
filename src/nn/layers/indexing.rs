//! Reading and writing elements at places that a tensor gives.

use std::rc::Rc;

use super::arithmetic::operand;
use super::prelude::*;
use crate::value::row_major_strides;

pub(super) fn register(r: &mut Registry) {
    r.function("gather", |c| gather(&c.tensor("input")?, c.get("dim")?, &index(c)?));
    r.function("scatter", |c| {
        let reduce = c.given("reduce").map(|_| c.choice("reduce", &["add", "multiply"])).transpose()?;
        scatter(c, reduce)
    });
    r.function("scatter_add", |c| c.tensor("src").and_then(|_| scatter(c, Some("add"))));
    r.function("index_select", |c| {
        let (x, axis, positions) = slices(c)?;
        let selected = with_an_axis(&x)?.index_select(axis, positions)?;
        if x.rank() == 0 { selected.reshape(&[]) } else { Ok(selected) }
    });
    r.function("index_add", index_add);
    r.general_function("nonzero", nonzero);
}

/// A scalar is indexed as a vector of one.
pub(super) fn with_an_axis(x: &Var) -> Answer<Var> {
    if x.rank() == 0 { x.unsqueeze(0) } else { Ok(x.clone()) }
}

fn index(c: &Call) -> Answer<Var> {
    let index = c.tensor("index")?;
    let is_whole = matches!(index.dtype(), DType::I64 | DType::I32);
    require!(is_whole || index.numel() == 0, "indices must be i64 or i32, not {index}");
    Ok(index)
}

/// The row-major position in `x` of each element of a tensor of this `shape` that starts at its corner. Along
/// one axis, the places may be given.
fn positions(x: &Var, shape: &[usize], given: Option<(usize, &[usize])>) -> Answer<Vec<usize>> {
    let (x, count) = (with_an_axis(x)?, shape.iter().product());
    let (shape, free) = (if shape.is_empty() { &[1] } else { shape }, given.map(|(axis, _)| axis));
    let fits = shape.len() == x.rank() && (0..x.rank()).all(|a| Some(a) == free || shape[a] <= x.shape()[a]);
    require!(fits || count == 0, "an index of shape {shape:?} does not fit {x}");
    let (from, to) = (row_major_strides(shape), row_major_strides(x.shape()));
    let place = |at: usize, axis: usize| match given {
        Some((free, places)) if free == axis => places[at],
        _ => at / from[axis] % shape[axis],
    };
    Ok((0..count).map(|at| (0..shape.len()).map(|axis| place(at, axis) * to[axis]).sum()).collect())
}

fn indexed_positions(x: &Var, dim: i64, index: &Var) -> Answer<Vec<usize>> {
    let axis = x.axis(dim)?;
    let places = index.cast(DType::I64).positions(x.extent(&[axis]))?;
    positions(x, index.shape(), Some((axis, &places)))
}

pub(super) fn gather(x: &Var, dim: i64, index: &Var) -> Answer<Var> {
    x.take(indexed_positions(x, dim, index)?, index.shape())
}

fn scatter(c: &Call, reduce: Option<&str>) -> Answer<Var> {
    let (x, index) = (c.tensor("input")?, index(c)?);
    let (places, count) = (Rc::new(indexed_positions(&x, c.get("dim")?, &index)?), index.numel());
    let name = if c.given("value").is_some() { "value" } else { "src" };
    let values = match c.operand(name)? {
        Operand::Tensor(source) => {
            source.require_type_of(&x)?;
            source.take(positions(source, index.shape(), None)?, &[count])?
        }
        _ => operand(c, name)?.cast(x.dtype()).expand(&[count])?,
    };
    let sums = values.scatter(0, &places, x.numel())?.reshape(x.shape())?;
    match reduce {
        Some("add") => x.add(&sums),
        Some(_) => {
            c.require_constant(&["input"])?;
            let mut products = x.complexes().into_owned();
            places.iter().zip(&*values.complexes()).for_each(|(&place, factor)| products[place] *= factor);
            Ok(Var::from_complexes(x.dtype(), x.shape(), products))
        }
        None => {
            // The last write to a place wins, but each gets that place's gradient.
            let mut origins: Vec<usize> = (0..x.numel()).collect();
            places.iter().enumerate().for_each(|(at, &place)| origins[place] = x.numel() + at);
            let kept = x.keep(&|place| origins[place] == place)?;
            let both = Var::cat(&[x.detach().flatten_from(0)?, values.detach()], 0)?;
            Ok(both.take(origins, x.shape())?.passing_to(&kept).passing_to(&sums))
        }
    }
}

/// The input, its axis `dim`, and the positions that `index` names there.
fn slices(c: &Call) -> Answer<(Var, usize, Vec<usize>)> {
    let (x, index) = (c.tensor("input")?, index(c)?);
    index.require_rank(&[0, 1])?;
    let axis = x.axis(c.get("dim")?)?;
    let positions = index.positions(x.extent(&[axis]))?;
    Ok((x, axis, positions))
}

fn index_add(c: &Call) -> Answer<Var> {
    let ((x, axis, positions), source) = (slices(c)?, c.tensor("source")?);
    let mut shape = x.shape().to_vec();
    shape.get_mut(axis).into_iter().for_each(|size| *size = positions.len());
    source.require_shape("source", &shape)?;
    source.require_type_of(&x)?;
    let scaled = with_an_axis(&source)?.scale(c.get_or("alpha", 1.0)?)?;
    x.add(&scaled.scatter(axis, &Rc::new(positions), x.extent(&[axis]))?.reshape(x.shape())?)
}

fn nonzero(c: &Call) -> Answer<Operand> {
    let (x, as_tuple) = (c.tensor("input")?, c.get_or("as_tuple", false)?);
    let x = if as_tuple { with_an_axis(&x)? } else { x };
    let (numbers, strides) = (x.complexes(), row_major_strides(x.shape()));
    let found: Vec<usize> = (0..x.numel()).filter(|&at| numbers[at] != 0.0.into()).collect();
    let places =
        found.iter().flat_map(|at| strides.iter().zip(x.shape()).map(move |(step, size)| at / step % size));
    let rows = Var::from_integers(&[found.len(), x.rank()], places.map(|place| place as i64).collect());
    if !as_tuple {
        return Ok(rows.into());
    }
    (0..x.rank()).map(|axis| Ok(rows.at(1, axis)?.into())).collect::<Answer<_>>().map(Operand::Tuple)
}
