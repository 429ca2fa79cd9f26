//! Whether one tensor matches another. `docs/tolerances.md` gives the rules and their reasons.

mod elementwise;
mod limits;
mod norms;
mod normwise;
mod points;
mod structure;
mod tally;
#[cfg(test)]
mod tests;
mod ties;
#[cfg(test)]
mod timing;

pub(crate) use elementwise::fixed_tolerance;
pub(crate) use limits::Limits;
pub(crate) use normwise::fits_f32;
use num_complex::Complex64;
pub(crate) use structure::structure;

use crate::spec::Tolerance;
use crate::value::{DType, Flat, Precision, Tensor};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Difference {
    /// Something that a sentence describes, such as a missing gradient.
    Stated(String),
    /// Two things that should be alike, such as types or shapes.
    Unlike {
        aspect: &'static str,
        actual: String,
        wanted: String,
    },
    Elements(Box<Elements>),
}

/// Elements that differ, and the worst of them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Elements {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub count: usize,
    pub index: Vec<usize>,
    pub actual: Complex64,
    pub wanted: Complex64,
    /// What the reference gives there in f64.
    pub exact: Option<Complex64>,
    /// `None` if the elements had to be equal, or one of them is not finite.
    pub excess: Option<Excess>,
}

impl Difference {
    /// Whether the subject is off where the reference itself overflowed, and so gave no measure of rounding.
    pub fn is_unmeasured(&self) -> bool {
        let Self::Elements(found) = self else { return false };
        found.actual.is_finite() && !found.wanted.is_finite() && found.exact.is_some_and(Complex64::is_finite)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Excess {
    pub measure: Measure,
    pub error: f64,
    pub limit: f64,
}

impl Excess {
    pub fn ratio(&self) -> f64 {
        if self.error == 0.0 { 0.0 } else { self.error / self.limit }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    Element,
    L2Norm,
    MaxNorm,
    /// The L2 norm of the worst row, and of one that a quarter of the rows are worse than.
    Row,
    ManyRows,
    /// The largest error among small elements of about one size.
    Small,
    /// The L2 norm of what is one factor or offset for the whole result.
    Bias,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Comparison {
    /// With the error as a share of the limit.
    Match(f64),
    /// No further off than the noise, but the limit is a large `share` of the result.
    Coarse {
        ratio: f64,
        share: f64,
    },
    /// Within the limit, but that is this share of the result: too wide to mean anything.
    TooNoisy(f64),
    Differs(Difference),
}

impl Comparison {
    /// The error as a share of the limit, where there is one.
    pub fn ratio(&self) -> Option<f64> {
        match self {
            Self::Match(ratio) | Self::Coarse { ratio, .. } => Some(*ratio),
            Self::Differs(Difference::Elements(elements)) => elements.excess.map(|excess| excess.ratio()),
            _ => None,
        }
    }
}

pub(crate) enum Rule<'a> {
    /// A tolerance for each element.
    Given(Tolerance),
    /// A multiple of the noise.
    Noise(Noise<'a>),
}

/// What is known of the rounding error in a result.
pub(crate) struct Noise<'a> {
    pub dtype: DType,
    /// The declared arithmetic that `dtype` stands for, if it does.
    pub precision: Option<Precision>,
    /// The reference's result in `dtype`.
    pub rounded: &'a Tensor,
    /// Its result in f64, if it has one.
    pub exact: Option<&'a Tensor>,
    /// How far each element moves under other fair roundings, if that was measured.
    pub sampled: Option<&'a Tensor>,
    /// What the size of each element is measured from, if that is not zero.
    pub origin: Option<&'a Tensor>,
    /// Whether the wanted values are an `expect`, which then stands in for `exact`.
    pub pinned: bool,
    pub is_gradient: bool,
}

/// The size of what went into a result, at most 1: it says how small an error still counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale(f64);

impl Scale {
    /// A product is as small as its smallest factor, but a sum carries the rounding of its largest term.
    pub fn of<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Self {
        let floating = tensors.into_iter().filter(|tensor| tensor.dtype().is_floating());
        let sizes: Vec<f64> = floating.map(largest).filter(|&size| size > 0.0).collect();
        let smallest = sizes.iter().copied().fold(f64::INFINITY, f64::min);
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        Self(smallest.max(1e-5 * largest).min(1.0))
    }
}

/// Compares the values of two tensors of one shape. Their floating types need not agree.
pub(crate) fn values(actual: &Tensor, wanted: &Tensor, rule: &Rule<'_>, scale: Scale) -> Comparison {
    if actual == wanted {
        return Comparison::Match(0.0);
    }
    let found = match rule {
        Rule::Noise(noise) if actual.dtype().is_floating() => normwise::within(actual, wanted, noise, scale),
        Rule::Given(tolerance) if actual.dtype().is_floating() => {
            elementwise::within(actual, wanted, *tolerance)
        }
        Rule::Given(tolerance) if actual.dtype().is_integer() => {
            elementwise::integers(actual, wanted, *tolerance)
        }
        Rule::Noise(noise) if !noise.pinned => {
            ties::excusing_ties(actual, elementwise::unequal(actual, wanted), noise)
        }
        _ => Found::at_places(elementwise::unequal(actual, wanted))
            .unwrap_or(Found::Settled(Comparison::Match(0.0))),
    };
    let (count, at, excess) = match found {
        Found::Settled(comparison) => return comparison,
        Found::Off { count, worst, excess } => (count, worst, excess),
    };
    let exact = match rule {
        Rule::Noise(noise) if !noise.pinned && actual.dtype().is_floating() => {
            noise.exact.map(|exact| Flat::of(exact).at(at))
        }
        _ => None,
    };
    Comparison::Differs(Difference::Elements(Box::new(Elements {
        dtype: actual.dtype(),
        shape: actual.shape().to_vec(),
        count,
        index: unravel(at, actual.shape()),
        actual: Flat::of(actual).at(at),
        wanted: Flat::of(wanted).at(at),
        exact,
        excess,
    })))
}

enum Found {
    Settled(Comparison),
    /// `worst` is a row-major position.
    Off {
        count: usize,
        worst: usize,
        excess: Option<Excess>,
    },
}

impl Found {
    /// The places where something that allows no error went wrong, if there are any.
    fn at_places(mut places: impl Iterator<Item = usize>) -> Option<Self> {
        let worst = places.next()?;
        Some(Self::Off { count: 1 + places.count(), worst, excess: None })
    }
}

fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (axis, size) in shape.iter().enumerate().rev() {
        (position, index[axis]) = (position / size, position % size);
    }
    index
}

fn modulus(z: Complex64) -> f64 {
    if z.im == 0.0 { z.re.abs() } else { z.norm() }
}

/// The largest finite modulus.
pub(crate) fn largest(tensor: &Tensor) -> f64 {
    let mut flat = Flat::of(tensor);
    let blocks = flat.blocks();
    let in_block = |block| match flat.reals(&block) {
        Some(all) => {
            all.iter().fold(0.0, |most, x| if x.abs() > most && x.is_finite() { x.abs() } else { most })
        }
        None => block.map(|i| flat.at(i)).filter(|z| z.is_finite()).map(modulus).fold(0.0, f64::max),
    };
    blocks.map(in_block).fold(0.0, f64::max)
}

/// Whether both are finite, or have the same infinities and NaNs. As in PyTorch, a complex number is NaN if
/// either part is: whether an FFT spoils both depends on its algorithm.
fn equally_finite(a: Complex64, b: Complex64) -> bool {
    let alike = |a: f64, b: f64| a == b || (a.is_finite() && b.is_finite());
    (a.is_nan() && b.is_nan()) || (alike(a.re, b.re) && alike(a.im, b.im))
}
