//! Interpolation and sampling on grids.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("Upsample(size=None, scale_factor=None, mode='nearest', align_corners=None, recompute_scale_factor=None)")
            .calls("interpolate"),
        module("UpsamplingBilinear2d(size=None, scale_factor=None)").calls("interpolate(mode='bilinear', align_corners=True)"),
        module("UpsamplingNearest2d(size=None, scale_factor=None)").calls("interpolate"),
        function(
            "interpolate(input, size=None, scale_factor=None, mode='nearest', align_corners=None, \
             recompute_scale_factor=None, antialias=False)",
            interpolate,
        )
        .domain(antialiases_each_row),
        function("upsample(input, size=None, scale_factor=None, mode='nearest', align_corners=None)", interpolate),
        function("grid_sample(input, grid, mode='bilinear', padding_mode='zeros', align_corners=None)", grid_sample),
        function("affine_grid(theta, size, align_corners=None)", affine_grid),
    ]
}

/// Rounded down, from a product in f64 as in PyTorch.
pub(super) fn scaled(sizes: &[Size], factors: &[f64]) -> Vec<Size> {
    sizes.iter().zip(factors).map(|(&size, factor)| Size::from((size as f64 * factor) as i64)).collect()
}

fn interpolate(given: &Given) -> Answer<Value> {
    let modes = ["nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "lanczos", "trilinear"];
    let ranks: &[usize] = match &*given.choice("mode", &modes)? {
        "linear" => &[3],
        "bilinear" | "bicubic" | "lanczos" => &[4],
        "trilinear" => &[5],
        _ => &[3, 4, 5],
    };
    let input = given.ranked("input", ranks)?;
    let (leading, old) = input.shape.split_at(2);
    require!(given.has("size") != given.has("scale_factor"), "give one of `size` and `scale_factor`");
    let sizes = if given.has("size") {
        given.per_axis("size", old.len())?
    } else {
        scaled(old, &given.per_axis("scale_factor", old.len())?)
    };
    input.resized(&[leading, &sizes])
}

fn grid_sample(given: &Given) -> Answer<Value> {
    let input = given.ranked("input", &[4, 5])?;
    let grid = given.ranked("grid", &[input.rank()])?;
    expect_features("grid", &grid, input.rank() as Size - 2)?;
    require!(grid.shape[0] == input.shape[0], "the input {input} and grid {grid} have different batch sizes");
    input.resized(&[&input.shape[..2], &grid.split_last(1).0[1..]])
}

fn affine_grid(given: &Given) -> Answer<Value> {
    let (theta, size) = (given.tensor("theta")?, given.get::<Vec<Size>>("size")?);
    require!([4, 5].contains(&size.len()), "`size` must have 4 or 5 numbers, but is {size:?}");
    let axes = size.len() as Size - 2;
    given.expect_shape("theta", &[size[0], axes, axes + 1])?;
    theta.resized(&[&size[..1], &size[2..], &[axes]])
}

/// When it antialiases to one column and another height, PyTorch gives every row the first one's value.
fn antialiases_each_row(given: &Given) -> Answer<bool> {
    let (input, output) = (given.tensor("input")?, interpolate(given)?.to::<Shaped>()?);
    Ok(!given.flag("antialias")? || output.last() > 1 || [1, input.size(2)].contains(&output.size(2)))
}
