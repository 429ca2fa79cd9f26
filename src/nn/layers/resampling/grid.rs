//! Sampling at the points of a grid, whose coordinates run from -1 to 1 and list the last axis first.

use super::{SHARP, cubic};
use crate::nn::kernels::OUTSIDE;
use crate::nn::layers::prelude::*;
use crate::nn::var::count;

pub(super) fn register(r: &mut Registry) {
    r.function("affine_grid", affine_grid);
    r.function("grid_sample", grid_sample);
}

fn affine_grid(c: &Call) -> Answer<Var> {
    let (theta, size) = (c.real("theta")?, c.get::<Vec<usize>>("size")?);
    require!(
        matches!(size.len(), 4 | 5) && !size.contains(&0),
        "`size` must be four or five positive numbers"
    );
    let (plane, align_corners) = (&size[2..], c.optional("align_corners")?.unwrap_or(false));
    theta.require_shape("theta", &[size[0], plane.len(), plane.len() + 1])?;
    let mut points = Vec::new();
    for mut point in 0..count(plane)? {
        for &size in plane.iter().rev() {
            let span = (size - usize::from(align_corners)).max(1);
            points.push((2.0 * (point % size) as f64 + 1.0 - size as f64) / span as f64);
            point /= size;
        }
        points.push(1.0);
    }
    let points = Var::from_reals(theta.dtype(), &[count(plane)?, plane.len() + 1], points);
    points.matmul(&theta.t()?)?.regroup(1..2, plane)
}

/// One axis of the image that is sampled.
#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    align_corners: bool,
    padding: &'static str,
}

/// One of the pixels that each point reads along an axis: its positions, and its weights.
type Tap = (Vec<usize>, Var);

impl Axis {
    /// Where the padding takes a position in pixels, and the slope of that.
    fn padded(self, x: f64) -> [f64; 2] {
        let (last, margin) = (self.size as f64 - 1.0, if self.align_corners { 0.0 } else { 0.5 });
        let [x, slope] = match self.padding {
            "zeros" => return [x, 1.0],
            "reflection" if last + margin > 0.0 => {
                let (from_edge, span) = (x + margin, last + 2.0 * margin);
                let (phase, slope) = (from_edge.abs() % (2.0 * span), from_edge.signum());
                if phase < span { [phase - margin, slope] } else { [2.0 * span - phase - margin, -slope] }
            }
            _ => [x, 1.0],
        };
        if x > 0.0 && x < last { [x, slope] } else { [x.max(0.0).min(last), 0.0] }
    }

    fn position(self, x: f64) -> usize {
        if (0.0..self.size as f64).contains(&x) { x as usize } else { OUTSIDE }
    }

    fn taps(self, coordinates: &Var, mode: &str) -> Answer<Vec<Tap>> {
        let span = (self.size - usize::from(self.align_corners)) as f64;
        let mut x =
            coordinates.shift(1.0)?.scale(span / 2.0)?.shift(if self.align_corners { 0.0 } else { -0.5 })?;
        // The bicubic mode pads each pixel that it reads, and the others pad the point.
        if mode != "bicubic" {
            x = x.map(|x| self.padded(x)[0], move |x, g| g * self.padded(x)[1])?;
        }
        let positions =
            |pixel: &dyn Fn(f64) -> f64| x.reals().iter().map(|&x| self.position(pixel(x))).collect();
        let fraction = x.sub(&x.each(&f64::floor))?;
        match mode {
            "nearest" => Ok(vec![(positions(&f64::round_ties_even), x.map(|_| 1.0, |_, _| 0.0)?)]),
            "bilinear" => Ok(vec![
                (positions(&f64::floor), fraction.scale(-1.0)?.shift(1.0)?),
                (positions(&|x| x.floor() + 1.0), fraction),
            ]),
            _ => {
                let tap = |offset: f64| {
                    let weights = fraction
                        .map(|t| cubic(t - offset, SHARP)[0], move |t, g| g * cubic(t - offset, SHARP)[1])?;
                    Ok((positions(&|x| self.padded(x.floor() + offset)[0]), weights))
                };
                [-1.0, 0.0, 1.0, 2.0].into_iter().map(tap).collect()
            }
        }
    }
}

fn grid_sample(c: &Call) -> Answer<Var> {
    let (x, grid, mode) =
        (c.real("input")?, c.tensor("grid")?, c.choice("mode", &["bilinear", "nearest", "bicubic"])?);
    let (padding, align_corners) = (
        c.choice("padding_mode", &["zeros", "border", "reflection"])?,
        c.optional("align_corners")?.unwrap_or(false),
    );
    x.require_rank(if mode == "bicubic" { &[4] } else { &[4, 5] })?;
    grid.require_type_of(&x)?;
    let (batch, channels, plane) = (x.shape()[0], x.shape()[1], &x.shape()[2..]);
    let fits = grid.rank() == x.rank() && grid.shape()[0] == batch && grid.size(-1)? == plane.len();
    require!(fits && !plane.contains(&0), "{x} cannot be sampled at {grid}");
    let targets = &grid.shape()[1..=plane.len()];
    let points = count(targets)?;
    let grid = grid.reshape(&[batch * points, plane.len()])?;

    // Every combination of one tap from each axis, as rows of a table with one row for each pixel.
    let mut corners: Vec<Tap> =
        vec![((0..batch * points).map(|point| point / points).collect(), Var::scalar(x.dtype(), 1.0))];
    for (i, &size) in plane.iter().enumerate() {
        let taps = Axis { size, align_corners, padding }.taps(&grid.at(1, plane.len() - 1 - i)?, mode)?;
        let join =
            |(&a, &b): (&usize, &usize)| if a == OUTSIDE || b == OUTSIDE { OUTSIDE } else { a * size + b };
        let combine = |a: &Tap, b: &Tap| Ok((a.0.iter().zip(&b.0).map(join).collect(), a.1.mul(&b.1)?));
        corners =
            corners.iter().flat_map(|a| taps.iter().map(move |b| combine(a, b))).collect::<Answer<_>>()?;
    }
    let pixels = x.flatten_from(2)?.t()?.reshape(&[batch * count(plane)?, channels])?;
    let mut sampled = Var::scalar(x.dtype(), 0.0);
    for (rows, weights) in corners {
        sampled = sampled.add(&pixels.select(0, &rows.into())?.mul(&weights.unsqueeze(1)?)?)?;
    }
    sampled.reshape(&[batch, points, channels])?.t()?.regroup(2..3, targets)
}
