//! Operations that turn, shift or repeat a tensor along its axes.

use super::indexing::with_an_axis;
use super::prelude::*;
use super::reduction::axes;
use crate::nn::var::count;

pub(super) fn register(r: &mut Registry) {
    r.function("flip", flip);
    r.function("roll", roll);
    r.function("tile", tile);
    r.function("repeat_interleave", repeat_interleave);
    r.general_function("meshgrid", meshgrid);
}

fn flip(c: &Call) -> Answer<Var> {
    let (x, dims) = (c.tensor("input")?, c.sequence::<i64>("dims")?);
    let axes = if dims.is_empty() { Vec::new() } else { axes(&x, Some(dims))? };
    let reverse = |y: Var, axis: usize| y.index_select(axis, (0..y.shape()[axis]).rev().collect());
    axes.into_iter().try_fold(with_an_axis(&x)?, reverse)?.reshape(x.shape())
}

fn roll(c: &Call) -> Answer<Var> {
    let (x, shifts) = (c.tensor("input")?, c.get::<Vec<i64>>("shifts")?);
    let dims: Vec<i64> = c.optional("dims")?.unwrap_or_default();
    require!(shifts.len() == dims.len().max(1), "the shifts {shifts:?} do not go with the axes {dims:?}");
    let shifted = |y: Var, (shift, dim): (i64, i64)| {
        let size = y.size(dim)?;
        let start = size - shift.rem_euclid(size.max(1) as i64) as usize;
        y.index_select(y.axis(dim)?, (0..size).map(|at| (start + at) % size).collect())
    };
    if dims.is_empty() {
        return shifted(x.flatten_from(0)?, (shifts[0], 0))?.reshape(x.shape());
    }
    shifts.into_iter().zip(dims).try_fold(x, shifted)
}

fn tile(c: &Call) -> Answer<Var> {
    let (x, counts) = (c.tensor("input")?, c.sequence::<usize>("dims")?);
    let mut tiled = x.regroup(0..0, &vec![1; counts.len().saturating_sub(x.rank())])?;
    for (axis, &times) in (0..tiled.rank()).rev().zip(counts.iter().rev()) {
        let size = tiled.shape()[axis];
        tiled = tiled.index_select(axis, (0..count(&[size, times])?).map(|at| at % size).collect())?;
    }
    Ok(tiled)
}

fn repeat_interleave(c: &Call) -> Answer<Var> {
    let (mut x, mut name) = (c.tensor("input")?, "repeats");
    // A lone tensor holds the counts, and its own positions are repeated.
    if c.given(name).is_none() && x.rank() == 1 && !x.dtype().is_floating() {
        (x, name) = (x.like((0..x.numel()).map(|at| at as f64).collect()), "input");
    }
    let (x, dim) = match c.optional("dim")? {
        Some(dim) => (x, dim),
        None => (x.flatten_from(0)?, 0),
    };
    let (size, counts) = (x.size(dim)?, super::arithmetic::operand(c, name)?);
    counts.require_rank(&[0, 1])?;
    let counts = counts.expand(&[size])?.positions(i32::MAX as usize)?;
    let total = count(&[counts.iter().sum()])?;
    require!(
        c.optional("output_size")?.is_none_or(|size: usize| size == total),
        "`output_size` must be {total}"
    );
    let positions = counts.into_iter().enumerate().flat_map(|(at, times)| std::iter::repeat_n(at, times));
    x.index_select(x.axis(dim)?, positions.collect())
}

fn meshgrid(c: &Call) -> Answer<Operand> {
    let vectors = c.tensors("tensors")?;
    require!(!vectors.is_empty(), "there is no vector to make a grid of");
    let mut axes: Vec<usize> = (0..vectors.len()).collect();
    if c.given("indexing").is_some() && c.choice("indexing", &["ij", "xy"])? == "xy" && axes.len() > 1 {
        axes.swap(0, 1);
    }
    let shape: Vec<usize> = axes.iter().map(|&axis| vectors[axis].numel()).collect();
    let grids = vectors.iter().zip(&axes).map(|(vector, &axis)| {
        vector.require_rank(&[0, 1])?;
        vector.require_type_of(&vectors[0])?;
        Ok(vector.per_channel(shape.len() + 1 - axis)?.expand(&shape)?.into())
    });
    grids.collect::<Answer<_>>().map(Operand::Tuple)
}
