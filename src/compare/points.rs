//! Reads a result beside what the reference says of each element.

use std::ops::{Mul, Range};

use num_complex::{Complex64, ComplexFloat};

use super::{Found, Noise, equally_finite};
use crate::value::{BLOCK, DType, Flat, Tensor};

/// What a side's errors have in common.
#[derive(Clone, Copy, Default)]
pub(super) struct Bias<T = f64> {
    /// Each error times its element. A common factor makes their sum large.
    pub along: T,
    /// The errors with their signs. A common offset makes their sum large.
    pub signed: T,
}

/// Finite elements that follow each other. With a column for each quantity, several are computed at once.
pub(super) struct Run {
    pub places: Range<usize>,
    /// The size of the value that an element should have, less its origin.
    pub size: Column,
    /// How far from that value the subject is.
    pub error: Column,
    pub noise: Column,
    /// The distance between the two sides.
    pub from_rounded: Column,
    /// The subject's and the reference's.
    pub bias: [Bias<Column>; 2],
}

type Column = [f64; BLOCK];

impl Run {
    fn new() -> Self {
        let zeros = [0.0; BLOCK];
        let bias = [Bias { along: zeros, signed: zeros }; 2];
        Self { places: 0..0, size: zeros, error: zeros, noise: zeros, from_rounded: zeros, bias }
    }

    /// Takes the values in the order of the fields of [`Points`].
    #[inline(always)]
    fn set<N: ComplexFloat<Real = f64> + Mul<f64, Output = N>>(
        &mut self,
        j: usize,
        values: [N; 6],
        aim: Aim,
    ) {
        let [actual, wanted, rounded, exact, origin, moved] = values;
        let centre = if aim.pinned || !exact.is_finite() { wanted } else { exact } * aim.factor;
        // Where the reference overflowed, it says nothing of the noise.
        let finite = |x: N| if x.is_finite() { x } else { N::zero() };
        let (error, own_error, centre) = (actual - centre, finite(rounded - exact), centre - origin);
        let (own, moved) = (own_error.abs(), finite(moved).re());
        self.size[j] = centre.abs();
        self.error[j] = error.abs();
        self.noise[j] = if moved > own { moved } else { own };
        self.from_rounded[j] = if wanted.is_finite() { actual - wanted } else { error }.abs();
        for (bias, error) in self.bias.iter_mut().zip([error, own_error]) {
            (bias.along[j], bias.signed[j]) = ((error * centre.conj()).re(), error.re());
        }
    }
}

/// What the subject should have.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pinned: bool,
    /// What each value is multiplied by.
    pub factor: f64,
}

pub(super) struct Points {
    actual: Flat,
    wanted: Flat,
    rounded: Flat,
    exact: Flat,
    origin: Option<Flat>,
    sampled: Option<Flat>,
    stored_as: DType,
    pub aim: Aim,
}

impl Points {
    pub fn new(actual: &Tensor, wanted: &Tensor, noise: &Noise<'_>) -> Self {
        Self {
            actual: Flat::of(actual),
            wanted: Flat::of(wanted),
            rounded: Flat::of(noise.rounded),
            exact: Flat::of(noise.exact.unwrap_or(noise.rounded)),
            origin: noise.origin.map(Flat::of),
            sampled: noise.sampled.map(Flat::of),
            stored_as: actual.dtype(),
            aim: Aim { pinned: noise.pinned, factor: 1.0 },
        }
    }

    /// Visits the finite elements in order. Fails with the places where NaN or infinity is wrong.
    pub fn each(&mut self, mut visit: impl FnMut(&Run)) -> Result<(), Found> {
        let mut run = Run::new();
        for block in self.actual.blocks() {
            if self.read_reals(&block, &mut run).is_some() {
                visit(&run);
                continue;
            }
            if block.clone().any(|i| self.is_misplaced(i)) {
                let places = (block.start..self.actual.len()).filter(|&i| self.is_misplaced(i));
                return Err(Found::at_places(places).expect("this block has one"));
            }
            for i in block.filter(|&i| self.actual.at(i).is_finite()) {
                let [a, b, c, d] =
                    [&self.actual, &self.wanted, &self.rounded, &self.exact].map(|it| it.at(i));
                let [e, f] = [&self.origin, &self.sampled]
                    .map(|it| it.as_ref().map_or(Complex64::ZERO, |it| it.at(i)));
                run.places = i..i + 1;
                run.set(0, [a, b, c, d, e, f], self.aim);
                visit(&run);
            }
        }
        Ok(())
    }

    /// Makes one run of a block, if both sides are real and finite there, as they nearly always are.
    fn read_reals(&mut self, block: &Range<usize>, run: &mut Run) -> Option<()> {
        // Slices of one known length need no bounds checks, which would keep the loop from being vectorised.
        let count = block.len().min(BLOCK);
        let flats = [&mut self.actual, &mut self.wanted, &mut self.rounded, &mut self.exact];
        let [a, b, c, d] = flats.map(|it| it.reals(block));
        let [e, f] = [&mut self.origin, &mut self.sampled]
            .map(|it| it.as_mut().map_or(Some(&[0.0; BLOCK][..]), |it| it.reals(block)));
        let [a, b, c, d, e, f] =
            [&a?[..count], &b?[..count], &c?[..count], &d?[..count], &e?[..count], &f?[..count]];
        let (aim, mut is_finite) = (self.aim, true);
        for j in 0..count {
            is_finite &= a[j].is_finite() & b[j].is_finite();
            run.set(j, [a[j], b[j], c[j], d[j], e[j], f[j]], aim);
        }
        run.places = block.clone();
        is_finite.then_some(())
    }

    /// Whether NaN or infinity stands where it should not, or is missing.
    fn is_misplaced(&self, i: usize) -> bool {
        let actual = self.actual.at(i);
        !equally_finite(actual, self.wanted.at(i))
            && (self.aim.pinned || !(equally_finite(actual, self.exact.at(i)) || self.rightly_overflows(i)))
    }

    /// Whether the exact value is too large for the result's type, and the subject has its infinity.
    fn rightly_overflows(&self, i: usize) -> bool {
        let stored = Tensor::from_numbers(self.stored_as, &[], [self.exact.at(i)]);
        stored.is_ok_and(|stored| equally_finite(self.actual.at(i), stored.numbers()[0]))
    }
}
