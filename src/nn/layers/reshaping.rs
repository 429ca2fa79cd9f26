//! Operations that only move elements.

use super::prelude::*;
use super::reduction::axes;
use crate::nn::ops::result_type;
use crate::nn::var::{count, wrap};

pub(super) fn register(r: &mut Registry) {
    r.function("flatten", |c| flatten(c, 0));
    r.module("Flatten", |c| flatten(c, 1));
    r.module("Unflatten", unflatten);
    r.layer("ChannelShuffle", "channel_shuffle", channel_shuffle);
    r.layer("PixelShuffle", "pixel_shuffle", pixel_shuffle);
    r.layer("PixelUnshuffle", "pixel_unshuffle", pixel_unshuffle);
    r.function("view", reshape);
    r.function("reshape", reshape);
    r.function("contiguous", |c| c.tensor("input"));
    r.function("transpose", |c| {
        let x = c.tensor("input")?;
        let (a, b) = (x.axis(c.get("dim0")?)?, x.axis(c.get("dim1")?)?);
        if a == b { Ok(x) } else { x.transpose(a, b) }
    });
    r.function("permute", |c| {
        let x = c.tensor("input")?;
        x.permute(&c.sequence::<i64>("dims")?.iter().map(|&dim| x.axis(dim)).collect::<Answer<Vec<_>>>()?)
    });
    r.function("squeeze", squeeze);
    r.function("unsqueeze", |c| {
        let x = c.tensor("input")?;
        x.unsqueeze(wrap(c.get("dim")?, x.rank() + 1)?)
    });
    r.function("expand", expand);
    r.function("cat", cat);
    r.function("stack", |c| {
        let parts = promoted(c)?;
        Var::stack(&parts, wrap(c.get_or("dim", 0)?, parts[0].rank() + 1)?)
    });
    r.general_function("split", split);
    r.general_function("chunk", chunk);
    r.function("narrow", narrow);
}

/// Sizes that hold `total` elements, of which one may be -1 for whatever is left.
fn infer(sizes: &[i64], total: usize) -> Answer<Vec<usize>> {
    let known: Vec<usize> = sizes.iter().filter_map(|&size| usize::try_from(size).ok()).collect();
    let unknown = sizes.iter().filter(|&&size| size == -1).count();
    let product = known.iter().fold(1usize, |product, &size| product.saturating_mul(size));
    let fits = if unknown == 0 {
        product == total
    } else {
        unknown == 1 && product > 0 && total.is_multiple_of(product)
    };
    require!(
        fits && known.len() + unknown == sizes.len(),
        "{total} elements cannot take the shape {sizes:?}"
    );
    Ok(sizes.iter().map(|&size| usize::try_from(size).unwrap_or_else(|_| total / product)).collect())
}

fn reshape(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    x.reshape(&infer(&c.sequence::<i64>("shape")?, x.numel())?)
}

fn flatten(c: &Call, default_start: i64) -> Answer<Var> {
    let x = c.tensor("input")?;
    let (first, last) = (x.axis(c.get_or("start_dim", default_start)?)?, x.axis(c.get_or("end_dim", -1)?)?);
    require!(first <= last, "`start_dim` comes after `end_dim`");
    let merged = first..(last + 1).min(x.rank());
    x.regroup(merged.clone(), &[x.shape()[merged].iter().product()])
}

fn unflatten(c: &Call) -> Answer<Var> {
    let (x, dim, sizes) = (c.tensor("input")?, c.get("dim")?, c.get::<Value>("unflattened_size")?);
    require!(
        sizes.items().is_some_and(|sizes| !sizes.is_empty()),
        "`unflattened_size` must be a list of sizes"
    );
    let axis = x.axis(dim)?;
    x.regroup(axis..axis + 1, &infer(&sizes.to::<Vec<i64>>()?, x.size(dim)?)?)
}

fn channel_shuffle(c: &Call) -> Answer<Var> {
    let (x, groups) = (c.tensor("input")?, c.size("groups", 1)?);
    require!(
        x.rank() > 2 && x.shape()[1] % groups == 0,
        "{x} is not images whose channels make {groups} groups"
    );
    x.regroup(1..2, &[groups, x.shape()[1] / groups])?.transpose(1, 2)?.reshape(x.shape())
}

/// Splits the last three axes into five, reorders those, and merges them into three again.
fn shuffle(x: &Var, split: [usize; 5], order: [usize; 5], merged: [usize; 3]) -> Answer<Var> {
    let first = x.rank() - 3;
    let order: Vec<usize> = (0..first).chain(order.map(|axis| first + axis)).collect();
    x.regroup(first..first + 3, &split)?.permute(&order)?.regroup(first..first + 5, &merged)
}

fn pixel_shuffle(c: &Call) -> Answer<Var> {
    let (x, r) = (c.tensor("input")?, c.size("upscale_factor", 1)?);
    let [channels, height, width] = [x.size(-3)?, x.size(-2)?, x.size(-1)?];
    require!(channels % (r * r) == 0, "the channels of {x} do not make blocks of {r} by {r}");
    let channels = channels / (r * r);
    shuffle(&x, [channels, r, r, height, width], [0, 3, 1, 4, 2], [channels, height * r, width * r])
}

fn pixel_unshuffle(c: &Call) -> Answer<Var> {
    let (x, r) = (c.tensor("input")?, c.size("downscale_factor", 1)?);
    let [channels, height, width] = [x.size(-3)?, x.size(-2)?, x.size(-1)?];
    require!(height % r == 0 && width % r == 0, "the planes of {x} do not make blocks of {r} by {r}");
    let (height, width) = (height / r, width / r);
    shuffle(&x, [channels, height, r, width, r], [0, 2, 4, 1, 3], [count(&[channels, r, r])?, height, width])
}

fn squeeze(c: &Call) -> Answer<Var> {
    let (x, dims) = (c.tensor("input")?, c.optional::<Vec<i64>>("dim")?);
    let mut axes = if dims.as_ref().is_some_and(Vec::is_empty) { Vec::new() } else { axes(&x, dims)? };
    axes.retain(|&axis| x.shape().get(axis) == Some(&1));
    x.without(&axes)
}

fn expand(c: &Call) -> Answer<Var> {
    let (x, sizes) = (c.tensor("input")?, c.sequence::<i64>("size")?);
    let size = |(i, &size): (usize, &i64)| match size {
        -1 => x.size(i as i64 - sizes.len() as i64),
        _ => Value::Int(size).to(),
    };
    x.expand(&sizes.iter().enumerate().map(size).collect::<Answer<Vec<_>>>()?)
}

/// The argument `tensors`, which is not empty, in one type.
fn promoted(c: &Call) -> Answer<Vec<Var>> {
    let parts = c.tensors("tensors")?;
    require!(!parts.is_empty(), "there is nothing to join");
    let dtype = result_type(&parts.iter().collect::<Vec<_>>());
    Ok(parts.iter().map(|part| part.cast(dtype)).collect())
}

fn cat(c: &Call) -> Answer<Var> {
    // An empty vector can be joined to anything.
    let (empty, parts): (Vec<_>, Vec<_>) = promoted(c)?.into_iter().partition(|part| part.shape() == [0]);
    match parts.first() {
        Some(first) => Var::cat(&parts, first.axis(c.get_or("dim", 0)?)?),
        None => Var::cat(&empty, 0),
    }
}

fn pieces(x: &Var, dim: i64, lengths: &[usize]) -> Answer<Operand> {
    let (mut start, mut pieces) = (0, Vec::new());
    for &length in lengths {
        pieces.push(x.narrow(x.axis(dim)?, start, length)?.into());
        start += length;
    }
    require!(start == x.size(dim)?, "{lengths:?} do not add up to axis {dim} of {x}");
    Ok(Operand::Tuple(pieces))
}

/// Pieces of one length, but for a shorter last one.
fn even_lengths(size: usize, length: usize) -> Vec<usize> {
    (0..size.max(1)).step_by(length.max(1)).map(|start| length.min(size - start)).collect()
}

fn split(c: &Call) -> Answer<Operand> {
    let (x, dim) = (c.tensor("tensor")?, c.get_or("dim", 0)?);
    match c.get("split_size_or_sections")? {
        length @ Value::Int(_) => pieces(&x, dim, &even_lengths(x.size(dim)?, length.to()?)),
        lengths => pieces(&x, dim, &lengths.to::<Vec<usize>>()?),
    }
}

fn chunk(c: &Call) -> Answer<Operand> {
    let (x, dim, chunks) = (c.tensor("input")?, c.get_or("dim", 0)?, c.size("chunks", 1)?);
    match x.size(dim)? {
        0 => pieces(&x, dim, &vec![0; chunks]),
        size => pieces(&x, dim, &even_lengths(size, size.div_ceil(chunks))),
    }
}

fn narrow(c: &Call) -> Answer<Var> {
    let (x, dim) = (c.tensor("input")?, c.get("dim")?);
    let start = match c.operand("start")? {
        Operand::Tensor(start) if start.rank() == 0 && start.dtype() != DType::Bool => start.integers()?[0],
        _ => c.get("start")?,
    };
    let start = if start < 0 { wrap(start, x.size(dim)?)? } else { start as usize };
    x.narrow(x.axis(dim)?, start, c.get("length")?)
}
