//! Resizing.

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("UpsamplingNearest2d", nearest),
    ("UpsamplingBilinear2d", |g| bilinear(g, true)),
    ("Upsample interpolate upsample", |g| {
        g.only(&["antialias"], false)?;
        match g.get_or("mode", "nearest".to_owned())?.as_str() {
            "nearest" => nearest(g),
            "bilinear" => bilinear(g, g.get_or("align_corners", false)?),
            other => lacks(format_args!("`{other}` interpolation")),
        }
    }),
];

enum Target<const AXES: usize> {
    Size([usize; AXES]),
    /// Factors that decide the positions, and the size that they give.
    Scale([f64; AXES], [f64; AXES]),
}

fn target<const AXES: usize>(g: &Given) -> Result<Target<AXES>> {
    let recomputes = g.get_or("recompute_scale_factor", false)?;
    match (g.optional("size")?, g.optional::<[f64; AXES]>("scale_factor")?) {
        (Some(size), None) if !recomputes => Ok(Target::Size(size)),
        (None, Some(factors)) => {
            let input = g.input()?;
            require(input.rank() == AXES + 2, "such interpolation for this number of axes")?;
            let size = std::array::from_fn(|axis| input.dims()[axis + 2] as f64 * factors[axis]);
            Ok(if recomputes { Target::Size(size.map(|n| n as usize)) } else { Target::Scale(factors, size) })
        }
        _ => lacks("call for these options together"),
    }
}

fn whole_size<const AXES: usize>(g: &Given) -> Result<[usize; AXES]> {
    match target(g)? {
        Target::Size(size) => Ok(size),
        Target::Scale(_, size) if size.iter().all(|n| n.fract() == 0.0) => Ok(size.map(|n| n as usize)),
        Target::Scale(..) => lacks("nearest interpolation by a factor"),
    }
}

fn nearest(g: &Given) -> Result<Tensor> {
    g.without(&["align_corners"])?;
    let input = g.input()?;
    require(input.rank() != 5, "interpolation of volumes")?;
    if input.rank() == 3 {
        let [length] = whole_size(g)?;
        return Ok(input.upsample_nearest1d(length)?);
    }
    let [height, width] = whole_size(g)?;
    Ok(input.upsample_nearest2d(height, width)?)
}

fn bilinear(g: &Given, align_corners: bool) -> Result<Tensor> {
    Ok(match target(g)? {
        Target::Size([height, width]) => g.input()?.upsample_bilinear2d(height, width, align_corners)?,
        Target::Scale([down, across], _) => {
            g.input()?.upsample_bilinear2d_with_scale(down, across, align_corners)?
        }
    })
}
