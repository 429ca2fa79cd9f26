//! One pass over a result, which sums its errors by magnitude and by row.

use std::array::from_fn;

use super::norms::Norms;
use super::points::{Bias, Points};
use super::{Found, Scale};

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

/// A [`Group`] while it is summed. Its four norms lie side by side, so that they are updated together.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: usize,
    lost: usize,
    squares: [f64; 4],
    max: [f64; 4],
}

impl Sums {
    fn add(&mut self, sizes @ [error, size, ..]: [f64; 4]) {
        self.count += 1;
        self.lost += usize::from(error > size / 2.0);
        self.squares = from_fn(|k| self.squares[k] + sizes[k] * sizes[k]);
        self.max = from_fn(|k| if sizes[k] > self.max[k] { sizes[k] } else { self.max[k] });
    }

    fn group(self) -> Group {
        let [error, size, noise, from_rounded] =
            from_fn(|k| Norms { squares: self.squares[k], max: self.max[k] });
        Group { count: self.count, lost: self.lost, error, size, noise, from_rounded }
    }
}

/// The sums of squares along one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub error: f64,
    pub size: f64,
    pub noise: f64,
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
    pub fn octave(&self, size: f64) -> usize {
        let power = ((size / self.scale.0).to_bits() >> 52) as i64 - 1023;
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
        let (mut octaves, mut rows) = ([Sums::default(); OCTAVES], Vec::<Row>::new());
        let (mut bias, length) = ([Bias::<f64>::default(); 2], sorting.row_length);
        let at_least = move |size: f64| if size > sorting.least_size { size } else { sorting.least_size };
        points.each(|run| {
            let (start, count) = (run.places.start, run.places.len());
            for j in 0..count.min(run.size.len()) {
                let sizes = [run.error[j], at_least(run.size[j]), run.noise[j], run.from_rounded[j]];
                octaves[sorting.octave(run.size[j])].add(sizes);
            }

            rows.resize(run.places.end.div_ceil(length), Row::default());
            for (index, row) in rows.iter_mut().enumerate().skip(start / length) {
                let part = (index * length).saturating_sub(start)..count.min((index + 1) * length - start);
                row.error += sum(&run.error[part.clone()], |x| x * x);
                row.size += sum(&run.size[part.clone()], |x| at_least(x).powi(2));
                row.noise += sum(&run.noise[part], |x| x * x);
            }

            for (bias, columns) in bias.iter_mut().zip(&run.bias) {
                bias.along += sum(&columns.along[..count], |x| x);
                bias.signed += sum(&columns.signed[..count], |x| x);
            }
        })?;
        Ok(Self { octaves: octaves.into_iter().map(Sums::group).collect(), rows, bias })
    }
}

/// In lanes, so that no addition waits for the one before.
fn sum(numbers: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = numbers.as_chunks::<8>();
    let lanes = chunks.iter().fold([0.0; 8], |lanes, chunk| from_fn(|j| lanes[j] + term(chunk[j])));
    lanes.into_iter().chain(rest.iter().map(|&x| term(x))).sum()
}
