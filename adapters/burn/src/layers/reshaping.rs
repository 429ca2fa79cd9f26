//! Moving elements about.

use burn::nn::{PixelShuffleConfig, PixelUnshuffleConfig};
use burn::tensor::grid::{GridIndexing, meshgrid};

use super::*;

pub const TABLE: Table = &[
    ("Flatten", |c| flatten(c, 1)),
    ("flatten", |c| flatten(c, 0)),
    ("Unflatten", unflatten),
    ("reshape", |c| reshape(c, &c.get::<Vec<i64>>("shape")?)),
    ("expand", expand),
    ("transpose", |c| map_input!(c, |x| x.swap_dims(c.get::<i64>("dim0")?, c.get::<i64>("dim1")?))),
    ("permute", |c| map_input!(c, |x| x.permute(exactly::<D>(c, "dims")?))),
    ("narrow", |c| map_input!(c, |x| x.narrow(c.get::<i64>("dim")?, c.get("start")?, c.get("length")?))),
    ("unsqueeze", unsqueeze),
    ("cat", |c| ranked!(c.rank("tensors.0")?, D => Ok(Tensor::cat(tensors::<D>(c)?, axis(c)?).into()))),
    (
        "stack",
        |c| ranked!(c.rank("tensors.0")?, D => Ok(Tensor::stack::<{ D + 1 }>(tensors::<D>(c)?, axis(c)?).into())),
    ),
    (
        "chunk",
        |c| ranked!(c.rank("input")?, D => Ok(with_axes::<D>(c, "input")?.chunk(c.get("chunks")?, axis(c)?).into())),
    ),
    ("split", split),
    ("flip", |c| {
        let axes: Vec<i64> = c.get("dims")?;
        map_input!(c, |x| ranked!(axes.len(), N => x.flip(exactly::<N>(c, "dims")?), 1 2 3))
    }),
    ("roll", |c| {
        let (shifts, axes): (Vec<i64>, Vec<i64>) = (c.get("shifts")?, c.get("dims")?);
        map_input!(c, |x| x.roll(&shifts, &axes))
    }),
    ("tile", |c| {
        let counts: Vec<usize> = c.get("dims")?;
        let rank = c.rank("input")?.max(counts.len());
        let counts = [vec![1; rank - counts.len()], counts].concat();
        ranked!(rank, D => Output::from(c.float::<D>("input")?.repeat(&counts)).trimmed(rank))
    }),
    ("meshgrid", |c| {
        let indexing = match &*c.text("indexing", "ij")? {
            "ij" => GridIndexing::Matrix,
            "xy" => GridIndexing::Cartesian,
            _ => return c.unsupported("indexing"),
        };
        let vectors = tensors::<1>(c)?;
        ranked!(vectors.len(), N => {
            let Ok(vectors) = <[_; N]>::try_from(vectors) else { return c.unsupported("tensors") };
            Ok(Vec::from(meshgrid(&vectors, indexing)).into())
        })
    }),
    ("PixelShuffle pixel_shuffle", |c| {
        let module = PixelShuffleConfig::new(c.get("upscale_factor")?).init();
        c.batched(|x| module.forward(x))
    }),
    ("PixelUnshuffle pixel_unshuffle", |c| {
        let module = PixelUnshuffleConfig::new(c.get("downscale_factor")?).init();
        c.batched(|x| module.forward(x))
    }),
];

fn axis(c: &Call) -> Answer<i64> {
    c.or("dim", 0)
}

/// A tensor of just this rank. burn has no scalars, and a vector of one would give another shape here.
pub fn with_axes<const D: usize>(c: &Call, name: &str) -> Answer<Tensor<D>> {
    if c.rank(name)? == D { c.float(name) } else { lacks(format_args!("`{name}` with other than {D} axes")) }
}

fn exactly<const D: usize>(c: &Call, name: &str) -> Answer<[i64; D]> {
    c.get::<Vec<i64>>(name)?.try_into().or_else(|_| c.unsupported(name))
}

fn tensors<const D: usize>(c: &Call) -> Answer<Vec<Tensor<D>>> {
    c.value("tensors")?.tensors("tensors").iter().map(|(name, _)| with_axes(c, name)).collect()
}

fn flatten(c: &Call, default_start: i64) -> Answer<Output> {
    let (start, end, rank) =
        (c.or("start_dim", default_start)?, c.or("end_dim", -1_i64)?, c.rank("input")?.max(1));
    let merged = end.rem_euclid(rank as i64) - start.rem_euclid(rank as i64);
    let remaining = rank - merged.max(0) as usize;
    ranked!(rank, D => ranked!(remaining, E => Ok(c.float::<D>("input")?.flatten::<E>(start, end).into())))
}

fn unflatten(c: &Call) -> Answer<Output> {
    let mut shape: Vec<i64> = c.shape("input")?.into_iter().map(|size| size as i64).collect();
    let (axis, sizes, rank) = (axis(c)?, c.get::<Vec<i64>>("unflattened_size")?, shape.len() as i64);
    if !(-rank..rank).contains(&axis) || sizes.is_empty() {
        return c.unsupported("dim");
    }
    let axis = axis.rem_euclid(rank) as usize;
    shape.splice(axis..=axis, sizes);
    reshape(c, &shape)
}

fn reshape(c: &Call, shape: &[i64]) -> Answer<Output> {
    ranked!(c.rank("input")?, D => ranked!(shape.len(), E => {
        let Ok(shape) = <[i64; E]>::try_from(shape) else { return lacks("a scalar") };
        Ok(c.float::<D>("input")?.reshape(shape).into())
    }))
}

fn expand(c: &Call) -> Answer<Output> {
    let rank = c.get::<Vec<i64>>("size")?.len();
    ranked!(c.rank("input")?, D => ranked!(rank, E => Ok(c.float::<D>("input")?.expand(exactly::<E>(c, "size")?).into())))
}

fn unsqueeze(c: &Call) -> Answer<Output> {
    ranked!(c.rank("input")?, D => Ok(with_axes::<D>(c, "input")?.unsqueeze_dim::<{ D + 1 }>(axis(c)?).into()))
}

fn split(c: &Call) -> Answer<Output> {
    let name = "split_size_or_sections";
    ranked!(c.rank("tensor")?, D => {
        let x = with_axes::<D>(c, "tensor")?;
        let is_list = c.value(name)?.items().is_some();
        Ok(if is_list { x.split_with_sizes(c.get(name)?, axis(c)?) } else { x.split(c.get(name)?, axis(c)?) }.into())
    })
}
