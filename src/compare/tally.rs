//! One pass over a result, which sums its errors by magnitude and by row.

use super::norms::Norms;
use super::points::{Point, Points};
use super::{Found, Scale, modulus};

/// Magnitudes are told apart from this power of two times the scale of the inputs.
const SMALLEST_POWER: i64 = -150;
/// The octave that starts at the scale of the inputs, and the number of all.
pub(super) const UNIT_OCTAVE: usize = -SMALLEST_POWER as usize;
const OCTAVES: usize = 2 * UNIT_OCTAVE;
/// Shorter rows are joined with their neighbours.
const SHORTEST_ROW: usize = 8;

/// Some of a result's elements.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub count: usize,
    /// How many are off by more than half of their own size.
    pub lost: usize,
    pub error: Norms,
    pub size: Norms,
    pub noise: Norms,
    pub from_rounded: Norms,
}

impl Group {
    pub fn of<'a>(groups: impl IntoIterator<Item = &'a Self>) -> Self {
        groups.into_iter().fold(Self::default(), |mut all, group| {
            all.count += group.count;
            all.lost += group.lost;
            all.error.join(group.error);
            all.size.join(group.size);
            all.noise.join(group.noise);
            all.from_rounded.join(group.from_rounded);
            all
        })
    }
}

/// The sums of squares along one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub error: f64,
    pub size: f64,
    pub noise: f64,
}

/// What a side's errors have in common.
#[derive(Clone, Copy, Default)]
pub(super) struct Bias {
    /// The sum of each error times its element, which a common factor makes large.
    pub along: f64,
    /// Their plain sum, which a common offset makes large.
    pub sum: f64,
}

/// How the elements are sorted.
#[derive(Clone, Copy)]
pub(super) struct Sorting {
    pub scale: Scale,
    /// Rounding is no finer for a smaller number than for this one.
    pub least_size: f64,
    pub row_length: usize,
}

impl Sorting {
    pub fn new(shape: &[usize], scale: Scale, least_size: f64) -> Self {
        let longer = |length: usize, size: &usize| if length < SHORTEST_ROW { length * size } else { length };
        Self { scale, least_size, row_length: shape.iter().rev().fold(1, longer).max(1) }
    }

    /// The elements of one octave differ in size by less than a factor of two.
    pub fn octave(&self, point: &Point) -> usize {
        let power = ((modulus(point.centre) / self.scale.0).to_bits() >> 52) as i64 - 1023;
        (power - SMALLEST_POWER).clamp(0, OCTAVES as i64 - 1) as usize
    }
}

pub(super) struct Tally {
    /// From the smallest elements to the largest.
    pub octaves: Vec<Group>,
    pub rows: Vec<Row>,
    /// The subject's and the reference's.
    pub bias: [Bias; 2],
}

impl Tally {
    pub fn of(points: &mut Points, sorting: Sorting) -> Result<Self, Found> {
        let (mut octaves, mut rows) = (vec![Group::default(); OCTAVES], Vec::new());
        let (mut bias, mut row, mut row_end) = ([Bias::default(); 2], Row::default(), sorting.row_length);
        // Inlined, the loop over real numbers loses all that is there for complex ones.
        points.each(
            #[inline(always)]
            |i, point| {
                let (error, size) = (modulus(point.error), modulus(point.centre).max(sorting.least_size));
                let octave = &mut octaves[sorting.octave(&point)];
                octave.count += 1;
                octave.lost += usize::from(error > size / 2.0);
                octave.error.add(error);
                octave.size.add(size);
                octave.noise.add(point.noise);
                octave.from_rounded.add(point.from_rounded);

                while i >= row_end {
                    rows.push(std::mem::take(&mut row));
                    row_end += sorting.row_length;
                }
                row.error += error * error;
                row.size += size * size;
                row.noise += point.noise * point.noise;

                for (bias, error) in bias.iter_mut().zip([point.error, point.own_error]) {
                    bias.along += error.re * point.centre.re + error.im * point.centre.im;
                    bias.sum += error.re;
                }
            },
        )?;
        rows.push(row);
        Ok(Self { octaves, rows, bias })
    }
}
