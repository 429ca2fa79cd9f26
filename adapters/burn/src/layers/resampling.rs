//! Interpolation, sampling and padding.

use burn::nn::interpolate::{Interpolate1dConfig, Interpolate2dConfig, InterpolateMode};
use burn::tensor::grid::affine_grid_2d;
use burn::tensor::ops::{self, GridSampleOptions, GridSamplePaddingMode, PadMode};

use super::*;

pub const TABLE: Table = &[
    ("Upsample interpolate upsample", |c| {
        interpolate(c, &c.text("mode", "nearest")?, c.get("align_corners")?)
    }),
    ("UpsamplingNearest2d", |c| interpolate(c, "nearest", None)),
    ("UpsamplingBilinear2d", |c| interpolate(c, "bilinear", Some(true))),
    ("grid_sample", grid_sample),
    ("affine_grid", affine_grid),
    ("pad", pad_function),
    ("ZeroPad1d", |c| pad::<2>(c, PadMode::Constant(0.0))),
    ("ZeroPad2d", |c| pad::<4>(c, PadMode::Constant(0.0))),
    ("ZeroPad3d", |c| pad::<6>(c, PadMode::Constant(0.0))),
    ("ConstantPad1d", |c| pad::<2>(c, PadMode::Constant(c.get("value")?))),
    ("ConstantPad2d", |c| pad::<4>(c, PadMode::Constant(c.get("value")?))),
    ("ConstantPad3d", |c| pad::<6>(c, PadMode::Constant(c.get("value")?))),
    ("ReflectionPad1d", |c| pad::<2>(c, PadMode::Reflect)),
    ("ReflectionPad2d", |c| pad::<4>(c, PadMode::Reflect)),
    ("ReflectionPad3d", |c| pad::<6>(c, PadMode::Reflect)),
    ("ReplicationPad1d", |c| pad::<2>(c, PadMode::Edge)),
    ("ReplicationPad2d", |c| pad::<4>(c, PadMode::Edge)),
    ("ReplicationPad3d", |c| pad::<6>(c, PadMode::Edge)),
];

fn interpolate(c: &Call, mode: &str, align_corners: Option<bool>) -> Answer<Output> {
    c.only("antialias", false)?;
    let rank = c.rank_among(&[3, 4])?;
    let mode = match (mode, rank, align_corners) {
        ("nearest", _, None) => InterpolateMode::Nearest,
        ("nearest-exact", _, None) => InterpolateMode::NearestExact,
        ("linear", 3, _) | ("bilinear", 4, _) => InterpolateMode::Linear,
        ("bicubic", 4, _) => InterpolateMode::Cubic,
        _ => return lacks(format_args!("the mode `{mode}` with these axes and corners")),
    };
    // burn has no such switch.
    if c.or("recompute_scale_factor", false)? {
        c.without(&["size"])?;
    }
    let align_corners = align_corners.unwrap_or(false);
    if rank == 4 {
        let (output_size, scale_factor) = (c.get("size")?, c.get("scale_factor")?);
        let module = Interpolate2dConfig { output_size, scale_factor, mode, align_corners }.init();
        return Ok(module.forward(c.float("input")?).into());
    }
    let output_size = c.get::<Option<[usize; 1]>>("size")?.map(|[size]| size);
    let scale_factor = c.get::<Option<[f32; 1]>>("scale_factor")?.map(|[factor]| factor);
    Ok(Interpolate1dConfig { output_size, scale_factor, mode, align_corners }
        .init()
        .forward(c.float("input")?)
        .into())
}

fn grid_sample(c: &Call) -> Answer<Output> {
    let mode = match c.text("mode", "bilinear")?.as_str() {
        "bilinear" => ops::InterpolateMode::Bilinear,
        "nearest" => ops::InterpolateMode::Nearest,
        _ => return c.unsupported("mode"),
    };
    let padding_mode = match c.text("padding_mode", "zeros")?.as_str() {
        "zeros" => GridSamplePaddingMode::Zeros,
        "border" => GridSamplePaddingMode::Border,
        "reflection" => GridSamplePaddingMode::Reflection,
        _ => return c.unsupported("padding_mode"),
    };
    let options = GridSampleOptions { mode, padding_mode, align_corners: c.or("align_corners", false)? };
    Ok(c.tensor::<4, Float>("input")?.grid_sample_2d(c.tensor("grid")?, options).into())
}

/// burn's grid always has its corners aligned.
fn affine_grid(c: &Call) -> Answer<Output> {
    c.in_device_type()?;
    if !c.or("align_corners", false)? {
        return lacks("`align_corners` = false");
    }
    Ok(affine_grid_2d(c.tensor("theta")?, c.get("size")?).into())
}

fn pad<const WIDTHS: usize>(c: &Call, mode: PadMode) -> Answer<Output> {
    pad_by(c, &c.get::<[usize; WIDTHS]>("padding")?, mode)
}

fn pad_function(c: &Call) -> Answer<Output> {
    let mode = match c.text("mode", "constant")?.as_str() {
        "constant" => PadMode::Constant(c.or("value", 0.0)?),
        "reflect" => PadMode::Reflect,
        "replicate" => PadMode::Edge,
        _ => return c.unsupported("mode"),
    };
    pad_by(c, &c.get::<Vec<usize>>("pad")?, mode)
}

/// PyTorch lists the last axis first.
fn pad_by(c: &Call, widths: &[usize], mode: PadMode) -> Answer<Output> {
    let (pairs, []) = widths.as_chunks() else { return lacks("an odd number of widths") };
    let pairs: Vec<_> = pairs.iter().rev().map(|&[before, after]| (before, after)).collect();
    if c.rank("input")? == 0 {
        return lacks("a scalar");
    }
    if !matches!(mode, PadMode::Constant(_)) {
        c.rank_among(&[pairs.len() + 1, pairs.len() + 2])?;
    }
    map_input!(c, |x| x.pad(pairs, mode))
}
