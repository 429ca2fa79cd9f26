//! Resizing, one axis at a time: each new element is a weighted sum of a few old ones.

use std::f64::consts::PI;

use super::{SHARP, cubic};
use crate::nn::layers::pooling::adaptive_mean;
use crate::nn::layers::prelude::*;
use crate::nn::ops::Windows;
use crate::nn::var::count;

const MODES: &[&str] =
    &["nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic", "lanczos"];

pub(super) fn register(r: &mut Registry) {
    r.function("interpolate", interpolate);
    r.layer("Upsample", "upsample", interpolate);
    r.module("UpsamplingNearest2d", interpolate);
    r.module("UpsamplingBilinear2d", interpolate).built_by(|m| {
        m.set("mode", "bilinear");
        m.set("align_corners", true);
        Ok(())
    });
}

/// The resizing of one axis.
struct Resize {
    from: usize,
    to: usize,
    /// The distance between new elements, in old ones.
    step: f64,
    align_corners: bool,
}

/// How an axis is resized. PyTorch's forward and backward kernels take different shortcuts, most of all
/// when a scale factor is rounded away, and its gradient is then that of another method.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// In f32, and ignoring the scale factor if the size stays or doubles.
    QuickNearest,
    Nearest {
        offset: f64,
        precision: DType,
    },
    Linear,
    Cubic,
    Antialiased {
        mode: &'static str,
        skips_equal_sizes: bool,
    },
}

impl Method {
    fn forward(x: &Var, mode: &'static str, antialias: bool, sizes: &[usize]) -> Self {
        let small_image = x.rank() == 4 && sizes.iter().sum::<usize>() <= 128;
        match mode {
            _ if antialias => Self::Antialiased { mode, skips_equal_sizes: true },
            "nearest" | "nearest-exact" if !small_image => {
                Self::Nearest { offset: if mode == "nearest" { 0.0 } else { 0.5 }, precision: x.dtype() }
            }
            _ => Self::plain(mode),
        }
    }

    fn backward(mode: &'static str, antialias: bool, resizes: &[Resize]) -> Self {
        match mode {
            _ if antialias => Self::Antialiased { mode, skips_equal_sizes: false },
            "bicubic" if resizes.iter().all(|resize| resize.from == resize.to) => Self::QuickNearest,
            _ => Self::plain(mode),
        }
    }

    fn plain(mode: &str) -> Self {
        match mode {
            "nearest" => Self::QuickNearest,
            "nearest-exact" => Self::Nearest { offset: 0.5, precision: DType::F32 },
            "bicubic" => Self::Cubic,
            _ => Self::Linear,
        }
    }
}

/// The positions that make up one new element, with their weights.
type Taps = Vec<(usize, f64)>;

impl Resize {
    /// The element at or before `offset` past the start of new element `i`, in the given precision.
    fn nearest(&self, i: usize, offset: f64, precision: DType) -> usize {
        let step = if precision == DType::F64 { self.step } else { f64::from(self.step as f32) };
        self.clamped(f64::from(((i as f64 + offset) * step) as f32))
    }

    fn source(&self, i: usize) -> f64 {
        if self.align_corners { self.step * i as f64 } else { self.step * (i as f64 + 0.5) - 0.5 }
    }

    fn clamped(&self, position: f64) -> usize {
        (position as usize).min(self.from - 1)
    }

    fn linear(&self, i: usize) -> Taps {
        if self.from == self.to {
            return vec![(i, 1.0), (i, 0.0)];
        }
        let source = self.source(i).max(0.0);
        let left = self.clamped(source);
        let share = (source - left as f64).min(1.0);
        vec![(left, 1.0 - share), (self.clamped(left as f64 + 1.0), share)]
    }

    fn cubic(&self, i: usize) -> Taps {
        let source = self.source(i);
        let tap = |at: f64| (self.clamped(at), cubic(source - at, SHARP)[0]);
        [-1.0, 0.0, 1.0, 2.0].map(|offset| tap(source.floor() + offset)).into()
    }

    /// The filter is stretched when shrinking, and its weights within the image add up to one.
    fn antialiased(&self, i: usize, mode: &str) -> Taps {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let (radius, filter): (f64, &dyn Fn(f64) -> f64) = match mode {
            "bilinear" => (1.0, &|x| (1.0 - x.abs()).max(0.0)),
            "bicubic" => (2.0, &|x| cubic(x, -0.5)[0]),
            _ => (3.0, &|x| if x.abs() < 3.0 { sinc(x) * sinc(x / 3.0) } else { 0.0 }),
        };
        let (center, stretch) = (self.step * (i as f64 + 0.5), self.step.max(1.0));
        let reach = (center - radius * stretch + 0.5) as usize
            ..((center + radius * stretch + 0.5) as usize).min(self.from);
        let taps: Taps = reach.map(|at| (at, filter((at as f64 + 0.5 - center) / stretch))).collect();
        let total: f64 = taps.iter().map(|tap| tap.1).sum();
        taps.iter().map(|&(at, weight)| (at, if total == 0.0 { weight } else { weight / total })).collect()
    }

    fn apply(&self, x: &Var, axis: usize, method: Method) -> Answer<Var> {
        let pick = |source: &dyn Fn(usize) -> usize| x.index_select(axis, (0..self.to).map(source).collect());
        match method {
            Method::QuickNearest if [self.from, 2 * self.from].contains(&self.to) => {
                pick(&|i| i * self.from / self.to)
            }
            Method::QuickNearest => pick(&|i| self.nearest(i, 0.0, DType::F32)),
            Method::Nearest { offset, precision } => pick(&|i| self.nearest(i, offset, precision)),
            Method::Linear => self.weighted(x, axis, &|i| self.linear(i)),
            Method::Cubic => self.weighted(x, axis, &|i| self.cubic(i)),
            Method::Antialiased { skips_equal_sizes: true, .. } if self.from == self.to => Ok(x.clone()),
            Method::Antialiased { mode, .. } => self.weighted(x, axis, &|i| self.antialiased(i, mode)),
        }
    }

    fn weighted(&self, x: &Var, axis: usize, taps_of: &dyn Fn(usize) -> Taps) -> Answer<Var> {
        let all: Vec<Taps> = (0..self.to).map(taps_of).collect();
        let taps = all.iter().map(Vec::len).max().unwrap_or(0);
        let windows = Windows::along(self.from, self.to, taps, &|i, tap| all[i].get(tap).map(|tap| tap.0))?;
        let weights = (0..taps * self.to).map(|i| all[i % self.to].get(i / self.to).map_or(0.0, |tap| tap.1));
        let shape = [vec![taps * self.to], vec![1; x.rank() - axis - 1]].concat();
        let terms = x.select(axis, &windows.positions)?.mul(&Var::from_reals(
            x.dtype(),
            &shape,
            weights.collect(),
        ))?;
        terms.regroup(axis..axis + 1, &[taps, self.to])?.sum_away(axis)
    }
}

/// One value for each axis. A number stands for all, but a list must be complete.
fn per_axis<T: crate::value::FromValue>(value: &Value, rank: usize) -> Answer<Vec<T>> {
    let items = value.items().map_or_else(|| vec![value.clone(); rank], <[Value]>::to_vec);
    require!(items.len() == rank, "expected {rank} values, found {value}");
    items.iter().map(Value::to).collect()
}

fn resizes(c: &Call, plane: &[usize], align_corners: bool) -> Answer<Vec<Resize>> {
    let recompute = c.optional("recompute_scale_factor")?.unwrap_or(false);
    let (sizes, factors): (Vec<usize>, Vec<f64>) = match (c.optional("size")?, c.optional("scale_factor")?) {
        (Some(sizes), None) if !recompute => (per_axis(&sizes, plane.len())?, Vec::new()),
        (None, Some(factors)) => {
            let factors: Vec<f64> = per_axis(&factors, plane.len())?;
            (
                plane.iter().zip(&factors).map(|(&size, factor)| (size as f64 * factor) as usize).collect(),
                factors,
            )
        }
        _ => {
            return Err(Fault::rejected(
                "give one of `size` and `scale_factor`; only the latter can be recomputed",
            ));
        }
    };
    count(&sizes)?;
    let resize = |(i, (&from, to)): (usize, (&usize, usize))| {
        let step = match factors.get(i) {
            _ if align_corners => (from - 1) as f64 / (to.max(2) - 1) as f64 * f64::from(to > 1),
            Some(factor) if !recompute => factor.recip(),
            _ => from as f64 / to as f64,
        };
        Resize { from, to, step, align_corners }
    };
    Ok(plane.iter().zip(sizes).enumerate().map(resize).collect())
}

fn interpolate(c: &Call) -> Answer<Var> {
    let (x, mode, antialias) = (c.tensor("input")?, c.choice("mode", MODES)?, c.get_or("antialias", false)?);
    let (align_corners, is_nearest) = (c.optional::<bool>("align_corners")?, mode.starts_with("nearest"));
    x.require_rank(match mode {
        "linear" => &[3],
        "bilinear" | "bicubic" | "lanczos" => &[4],
        "trilinear" => &[5],
        _ => &[3, 4, 5],
    })?;
    if x.dtype() == DType::U8 && x.rank() == 4 && !is_nearest && mode != "area" {
        return Err(Fault::unsupported("filtering u8 images in fixed point is not implemented"));
    }
    require!(
        x.is_real() || (is_nearest && x.dtype() == DType::U8),
        "expected real floating numbers, found {x}"
    );
    require!(
        align_corners.is_none() || !(is_nearest || mode == "area"),
        "the mode `{mode}` takes no `align_corners`"
    );
    require!(
        !antialias || matches!(mode, "bilinear" | "bicubic" | "lanczos"),
        "the mode `{mode}` has no antialiasing"
    );
    require!(
        mode != "lanczos" || (antialias && align_corners != Some(true)),
        "`lanczos` needs `antialias`, and no `align_corners`"
    );

    let resizes = resizes(c, x.plane(x.rank() - 2)?, align_corners.unwrap_or(false))?;
    let sizes: Vec<usize> = resizes.iter().map(|resize| resize.to).collect();
    if mode == "area" {
        return adaptive_mean(&x, &sizes);
    }
    require!(!sizes.contains(&0), "the output's sizes {sizes:?} must be positive");
    let forward = Method::forward(&x, mode, antialias, &sizes);
    let backward = Method::backward(mode, antialias, &resizes);
    let resize = |x: &Var, method: Method| {
        resizes.iter().enumerate().rev().try_fold(x.clone(), |x, (i, resize)| resize.apply(&x, 2 + i, method))
    };
    if forward == backward || !x.requires_grad() {
        return resize(&x, forward);
    }
    let differentiable = resize(&x, backward)?;
    Ok(resize(&x.detach(), forward)?.passing_to(&differentiable))
}
