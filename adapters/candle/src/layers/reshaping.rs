//! Operations that only move values.

use candle_nn::ops;

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("Flatten flatten", flatten),
    ("Unflatten", unflatten),
    ("PixelShuffle pixel_shuffle", |g| shuffle(g, "upscale_factor", ops::pixel_shuffle)),
    ("PixelUnshuffle pixel_unshuffle", |g| shuffle(g, "downscale_factor", ops::pixel_unshuffle)),
    ("reshape view", |g| Ok(g.input()?.reshape(sizes(g, "shape", g.input()?.elem_count())?)?)),
    ("transpose", |g| Ok(g.input()?.transpose(g.axis(g.get("dim0")?)?, g.axis(g.get("dim1")?)?)?)),
    ("permute", |g| Ok(g.input()?.permute(axes(g)?)?)),
    ("squeeze", |g| Ok(g.input()?.squeeze(g.axis(g.get("dim")?)?)?)),
    ("unsqueeze", |g| Ok(g.input()?.unsqueeze(from_start(g.get("dim")?, g.input()?.rank() + 1)?)?)),
    ("expand", expand),
    ("contiguous", |g| Ok(g.input()?.contiguous()?)),
    ("narrow", narrow),
    ("flip", |g| Ok(g.input()?.flip(&axes(g)?)?)),
    ("roll", |g| {
        let shift = i32::try_from(g.get::<i64>("shifts")?).or_else(|_| lacks("shift past 32 bits"))?;
        Ok(g.input()?.roll(shift, g.axis(g.get("dims")?)?)?)
    }),
    ("tile", |g| {
        let counts: Vec<usize> = g.get("dims")?;
        let ones = vec![1; g.input()?.rank().saturating_sub(counts.len())];
        Ok(g.input()?.repeat([ones, counts].concat())?)
    }),
    ("cat", |g| join(g, 0, Tensor::cat)),
    ("stack", |g| join(g, 1, Tensor::stack)),
];

pub(super) const SPLITTING: &[Mapping<Output>] = &[
    ("chunk", |g| Ok(g.input()?.chunk(g.get("chunks")?, g.axis(g.get_or("dim", 0)?)?)?.into())),
    ("meshgrid", |g| {
        let indexing = g.get_or("indexing", "ij".to_owned())?;
        require(["ij", "xy"].contains(&&*indexing), "other indexing")?;
        require(tensors(g).iter().all(|tensor| tensor.rank() > 0), "grid of a scalar")?;
        Ok(Tensor::meshgrid(&tensors(g), indexing == "xy")?.into())
    }),
];

fn tensors(g: &Given) -> Vec<Tensor> {
    (0..).map_while(|i| g.tensor(&format!("tensors.{i}")).ok()).collect()
}

/// An index that may count from the end of `length` places.
fn from_start(index: i64, length: usize) -> Result<usize> {
    let index = if index < 0 { index + length as i64 } else { index };
    usize::try_from(index).or_else(|_| lacks("index before the start"))
}

/// Sizes that multiply to `count`, where -1 stands for what is left.
fn sizes(g: &Given, name: &str, count: usize) -> Result<Vec<usize>> {
    let given: Vec<i64> = g.get(name)?;
    let known: Vec<usize> = given.iter().filter_map(|&size| size.try_into().ok()).collect();
    if known.len() == given.len() {
        return Ok(known);
    }
    match (given.iter().position(|&size| size == -1), count.checked_div(known.iter().product())) {
        (Some(at), Some(rest)) if known.len() + 1 == given.len() => {
            Ok([&known[..at], &[rest], &known[at..]].concat())
        }
        _ => lacks(format_args!("way to infer the sizes {given:?}")),
    }
}

fn flatten(g: &Given) -> Result<Tensor> {
    let input = g.input()?;
    if input.rank() == 0 {
        return Ok(input.flatten_all()?);
    }
    let start = g.get_or("start_dim", i64::from(g.is_module()))?;
    Ok(input.flatten(g.axis(start)?, g.axis(g.get_or("end_dim", -1)?)?)?)
}

fn unflatten(g: &Given) -> Result<Tensor> {
    let (input, axis) = (g.input()?, g.axis(g.get("dim")?)?);
    let inner = sizes(g, "unflattened_size", input.dim(axis)?)?;
    Ok(input.reshape([&input.dims()[..axis], &inner, &input.dims()[axis + 1..]].concat())?)
}

fn shuffle(
    g: &Given,
    factor: &str,
    shuffle: fn(&Tensor, usize) -> candle_core::Result<Tensor>,
) -> Result<Tensor> {
    require(g.input()?.rank() <= 4, "pixel shuffle for more than 4 axes")?;
    let factor = g.get(factor)?;
    g.batched(4, |images| shuffle(images, factor))
}

fn axes(g: &Given) -> Result<Vec<usize>> {
    g.get::<Vec<i64>>("dims")?.into_iter().map(|index| g.axis(index)).collect()
}

fn expand(g: &Given) -> Result<Tensor> {
    let (input, given) = (g.input()?, g.get::<Vec<i64>>("size")?);
    let size = |(at, &size): (usize, &i64)| match size {
        -1 => Ok(input.dim(g.axis(at as i64 - given.len() as i64)?)?),
        _ => from_start(size, 0),
    };
    Ok(input.expand(given.iter().enumerate().map(size).collect::<Result<Vec<usize>>>()?)?)
}

fn narrow(g: &Given) -> Result<Tensor> {
    let (input, axis) = (g.input()?, g.axis(g.get("dim")?)?);
    Ok(input.narrow(axis, from_start(g.get("start")?, input.dim(axis)?)?, g.get("length")?)?)
}

fn join(
    g: &Given,
    new_axes: usize,
    join: fn(&[Tensor], usize) -> candle_core::Result<Tensor>,
) -> Result<Tensor> {
    let tensors = tensors(g);
    require(tensors.windows(2).all(|pair| pair[0].dtype() == pair[1].dtype()), "type promotion")?;
    let rank = tensors.first().map_or(0, Tensor::rank) + new_axes;
    Ok(join(&tensors, from_start(g.get_or("dim", 0)?, rank)?)?)
}
