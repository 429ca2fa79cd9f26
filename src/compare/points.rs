//! Reads a result element by element, beside what the reference says of each.

use num_complex::Complex64;

use super::{Found, Noise, equally_finite, modulus};
use crate::value::{DType, Flat, Tensor};

/// One finite element.
pub(super) struct Point {
    /// The value that it should have, less its origin.
    pub centre: Complex64,
    /// How far from that the subject is, and the reference.
    pub error: Complex64,
    pub own_error: Complex64,
    pub noise: f64,
    /// The distance between the two sides.
    pub from_rounded: f64,
}

pub(super) struct Points {
    actual: Flat,
    wanted: Flat,
    rounded: Flat,
    exact: Flat,
    sampled: Option<Flat>,
    origin: Option<Flat>,
    pinned: bool,
    stored_as: DType,
    /// What each value that the subject should have is multiplied by.
    pub factor: f64,
}

impl Points {
    pub fn new(actual: &Tensor, wanted: &Tensor, noise: &Noise<'_>) -> Self {
        Self {
            actual: Flat::of(actual),
            wanted: Flat::of(wanted),
            rounded: Flat::of(noise.rounded),
            exact: Flat::of(noise.exact.unwrap_or(noise.rounded)),
            sampled: noise.sampled.map(Flat::of),
            origin: noise.origin.map(Flat::of),
            pinned: noise.pinned,
            stored_as: actual.dtype(),
            factor: 1.0,
        }
    }

    /// Visits the finite elements in order. Fails with the places where NaN or infinity is wrong.
    pub fn each(&mut self, mut visit: impl FnMut(usize, Point)) -> Result<(), Found> {
        let (pinned, factor, origin) = (self.pinned, self.factor, self.origin.as_ref());
        for block in self.actual.blocks() {
            let sampled = self.sampled.as_mut().and_then(|sampled| sampled.reals(&block));
            let reals =
                [&mut self.actual, &mut self.wanted, &mut self.rounded, &mut self.exact].map(|flat| {
                    flat.reals(&block).filter(|all| all.iter().fold(true, |so, x| so & x.is_finite()))
                });
            if let ([Some(actual), Some(wanted), Some(rounded), Some(exact)], None) = (reals, origin) {
                let each = actual.iter().zip(wanted).zip(rounded).zip(exact).enumerate();
                for (j, (((&actual, &wanted), &rounded), &exact)) in each {
                    let moved = sampled.map_or(0.0, |sampled| sampled[j]);
                    visit(
                        block.start + j,
                        real_point([actual, wanted, rounded, exact], moved, pinned, factor),
                    );
                }
            } else if block.clone().any(|i| self.is_misplaced(i)) {
                let places = (block.start..self.actual.len()).filter(|&i| self.is_misplaced(i));
                return Err(Found::at_places(places).expect("this block has one"));
            } else {
                for i in block.filter(|&i| self.actual.at(i).is_finite()) {
                    let values =
                        [&self.actual, &self.wanted, &self.rounded, &self.exact].map(|flat| flat.at(i));
                    let moved = self.sampled.as_ref().map_or(0.0, |sampled| sampled.at(i).re);
                    let mut point = point(values, moved, pinned, factor);
                    point.centre -= origin.map_or(Complex64::ZERO, |origin| origin.at(i));
                    visit(i, point);
                }
            }
        }
        Ok(())
    }

    /// Whether NaN or infinity stands where it should not, or is missing.
    fn is_misplaced(&self, i: usize) -> bool {
        let actual = self.actual.at(i);
        !equally_finite(actual, self.wanted.at(i))
            && (self.pinned || !(equally_finite(actual, self.exact.at(i)) || self.rightly_overflows(i)))
    }

    /// Whether the exact value is too large for the result's type, and the subject has its infinity.
    fn rightly_overflows(&self, i: usize) -> bool {
        let stored = Tensor::from_numbers(self.stored_as, &[], [self.exact.at(i)]);
        stored.is_ok_and(|stored| equally_finite(self.actual.at(i), stored.numbers()[0]))
    }
}

/// [`point`] for real and finite values, which nearly all are.
#[inline(always)]
fn real_point([actual, wanted, rounded, exact]: [f64; 4], moved: f64, pinned: bool, factor: f64) -> Point {
    let (centre, own_error) = (factor * if pinned { wanted } else { exact }, rounded - exact);
    let own_error = if own_error.is_finite() { own_error } else { 0.0 };
    Point {
        centre: centre.into(),
        error: (actual - centre).into(),
        own_error: own_error.into(),
        noise: if moved > own_error.abs() && moved.is_finite() { moved } else { own_error.abs() },
        from_rounded: (actual - wanted).abs(),
    }
}

fn point([actual, wanted, rounded, exact]: [Complex64; 4], moved: f64, pinned: bool, factor: f64) -> Point {
    let centre = factor * if pinned || !exact.is_finite() { wanted } else { exact };
    let (error, own_error) = (actual - centre, rounded - exact);
    // Where the reference overflowed, it says nothing of the noise.
    let own_error = if own_error.is_finite() { own_error } else { Complex64::ZERO };
    let noise = modulus(own_error).max(if moved.is_finite() { moved } else { 0.0 });
    let from_rounded = modulus(if wanted.is_finite() { actual - wanted } else { error });
    Point { centre, error, own_error, noise, from_rounded }
}
