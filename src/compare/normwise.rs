//! The default rule: the subject may be a few times as far from the exact result as the noise is large.

use super::limits::{Limits, OUTLIER};
use super::points::{Bias, Points};
use super::tally::{Group, Row, Sorting, Tally, UNIT_OCTAVE};
use super::{Comparison, Excess, Found, Measure, Noise, Scale};
use crate::value::{DType, Flat, Precision, Tensor};

/// Elements that are this many octaves larger than others are judged apart from them.
const BAND: usize = 4;
/// Small elements may be as far off as this many of the next larger ones are.
const NEIGHBOURS: usize = 8;
/// With fewer rows than this, the typical row is not known.
const ENOUGH_ROWS: usize = 16;
/// A limit above this share of the result could hide a real mistake.
const WIDEST_LIMIT: f64 = 0.05;
/// A subject that is further off than this share of the result has shown nothing, however noisy the case.
const LARGEST_ERROR: f64 = 1.0 / 3.0;
/// A subject that is this many units in the last place from the reference passes however noisy that is.
const FEW_ULP: f64 = 4.0;

/// Which elements a test is about.
#[derive(Clone, Copy, PartialEq)]
enum Region {
    Band(usize),
    Octave(usize),
    Row(usize),
    All,
}

struct Test {
    region: Region,
    excess: Excess,
    /// Elements that are further off than this are counted as differing.
    share: f64,
}

impl Test {
    /// In the L2 norm of `count` elements.
    fn new(region: Region, measure: Measure, error: f64, limit: f64, count: usize) -> Self {
        // Squares overflow from 1e154 on. The maximum norm still judges such elements.
        let error = if limit.is_finite() { error } else { 0.0 };
        Self { region, excess: Excess { measure, error, limit }, share: limit / (count as f64).sqrt() }
    }
}

struct Judge {
    tally: Tally,
    /// The octaves again, in bands. The first has everything up to the scale of the inputs.
    bands: Vec<Group>,
    limits: Limits,
    sorting: Sorting,
    dtype: DType,
    smallest_normal: f64,
    /// Whether the user has declared a coarse arithmetic, and so knows that the limit is wide.
    is_coarse: bool,
    /// How many rows share the noise. That is far fewer than there are if some have most of it.
    rows: usize,
    /// A backward pass often takes the difference of two large terms, where another fair formula has none. So
    /// a few small rows or elements of a gradient may be as far off as the large ones are.
    is_gradient: bool,
    /// Whether the result is zero but for rounding.
    vanishes: bool,
    /// What cancels to nothing, or lies beside far larger values, carries the rounding of what went in.
    /// It then counts as being of this size.
    carried: f64,
}

fn band_of(octave: usize) -> usize {
    octave.saturating_sub(UNIT_OCTAVE) / BAND
}

impl Judge {
    fn new(points: &mut Points, shape: &[usize], noise: &Noise<'_>, scale: Scale) -> Result<Self, Found> {
        let Noise { dtype, is_gradient, precision, .. } = *noise;
        let smallest_normal = precision.map_or(dtype.smallest_normal(), Precision::smallest_normal);
        let limits = if noise.pinned { Limits::lenient(dtype) } else { Limits::of(dtype) };
        // Nothing is wider than f64, so nothing shows what cancellation leaves of its rounding.
        let least_size = if dtype.real() == DType::F64 { 1e-4 * scale.0 } else { smallest_normal };
        let sorting = Sorting::new(shape, scale, least_size);
        let tally = Tally::of(points, sorting)?;

        let (lowest, higher) = tally.octaves.split_at(UNIT_OCTAVE + BAND);
        let mut bands: Vec<Group> = [lowest].into_iter().chain(higher.chunks(BAND)).map(Group::of).collect();
        let has_larger = bands[1..].iter().any(|band| band.count > 0);
        let Group { size, noise, count, .. } = bands[0];
        let top = tally.octaves.iter().rposition(|octave| octave.count > 0).unwrap_or(0);
        let largest = scale.0 * (top as f64 - UNIT_OCTAVE as f64).exp2();
        // A result that is merely tiny stands far above its own noise.
        let vanishes = top == 0 || largest <= noise.max.min(f64::from(f32::EPSILON) * scale.0);
        let carried = if vanishes || has_larger { scale.0 } else { 0.0 };
        bands[0].size = size.at_least(carried, count);
        let power = |power: i32| tally.rows.iter().map(|row| row.noise.powi(power)).sum::<f64>();
        let rows = (power(1).powi(2) / power(2)).min(tally.rows.len() as f64).ceil().max(1.0) as usize;
        let is_coarse = precision.is_some();
        Ok(Self {
            tally,
            bands,
            limits,
            sorting,
            dtype,
            smallest_normal,
            is_coarse,
            rows,
            is_gradient,
            vanishes,
            carried,
        })
    }

    fn limit_of(&self, group: &Group) -> f64 {
        self.limits.limit(group.noise.l2(), group.size.l2(), self.rows, group.count)
    }

    fn limit_for_one(&self, group: &Group) -> f64 {
        OUTLIER * self.limits.limit(group.noise.max, group.size.max, self.rows, group.count)
    }

    /// Each band of magnitude in two norms, so that a few huge elements hide nothing.
    fn whole(&self) -> Vec<Test> {
        let bands = self.bands.iter().enumerate().filter(|(_, band)| band.count > 0);
        let tests = bands.map(|(level, band)| {
            let region = Region::Band(level);
            let l2 = Test::new(region, Measure::L2Norm, band.error.l2(), self.limit_of(band), band.count);
            let max = Test::new(region, Measure::MaxNorm, band.error.max, self.limit_for_one(band), 1);
            if l2.excess.ratio() > max.excess.ratio() { l2 } else { max }
        });
        tests.collect()
    }

    /// The worst row, and the typical one. A few rows that jump would hide both from a norm.
    fn rows(&self) -> Vec<Test> {
        let (rows, length) = (&self.tally.rows, self.sorting.row_length);
        if rows.len() < 2 {
            return Vec::new();
        }
        let median = |part: fn(&Row) -> f64| part(&quantile(rows.clone(), 0.5, part));
        let least_size = median(|row| row.size).max(self.carried.powi(2) * length as f64);
        let tests = |measure, factor: f64, least_noise: f64| {
            let test = move |(index, row): (usize, &Row)| {
                let (noise, size) = (row.noise.max(least_noise).sqrt(), row.size.max(least_size).sqrt());
                let limit = factor * self.limits.limit(noise, size, rows.len(), length);
                let region = if measure == Measure::Row { Region::Row(index) } else { Region::All };
                Test::new(region, measure, row.error.sqrt(), limit, length)
            };
            rows.iter().enumerate().map(test)
        };
        let worst_row = worst(tests(Measure::Row, OUTLIER, median(|row| row.noise)));
        let mut found = Vec::from_iter(worst_row.filter(|_| !self.is_gradient));
        if rows.len() >= ENOUGH_ROWS {
            found.push(quantile(tests(Measure::ManyRows, 1.5, 0.0).collect(), 0.75, |test| {
                test.excess.ratio()
            }));
        }
        found
    }

    /// Each octave by its own noise. A fair formula may have an absolute error, as `1 + erf(x)` has, but that
    /// shows in the next larger elements too. A cut-off or a dropped element does not.
    fn small_elements(&self) -> Option<Test> {
        let octaves = self.tally.octaves.iter().enumerate().rev().filter(|(_, octave)| octave.count > 0);
        let octaves: Vec<(usize, &Group)> = octaves.collect();
        let tests = octaves.iter().enumerate().filter_map(|(rank, &(index, octave))| {
            let (mut above, mut neighbours) = (octaves[..rank].iter().rev(), Group::default());
            while neighbours.count < NEIGHBOURS {
                neighbours = Group::of([&neighbours, above.next()?.1]);
            }
            let is_resolved = index > 0 && 4.0 * octave.noise.max < octave.size.max;
            if self.is_gradient && !(is_resolved && 2 * octave.lost > octave.count.max(NEIGHBOURS)) {
                return None;
            }
            let mut octave = *octave;
            octave.size = octave.size.at_least(octaves[rank - 1].1.size.max, 1);
            // Hardware may flush what is below the normal numbers to zero.
            octave.noise = octave.noise.at_least(neighbours.error.max.max(self.smallest_normal), 1);
            let limit = self.limit_for_one(&Group { count: neighbours.count + octave.count, ..octave });
            Some(Test::new(Region::Octave(index), Measure::Small, octave.error.max, limit, 1))
        });
        worst(tests)
    }

    /// The share of the error that is one factor or one offset for the whole result.
    fn bias(&self) -> Test {
        let all = Group::of(&self.bands);
        let length = |bias: Bias| {
            (bias.along / all.size.l2()).abs().max(bias.signed.abs() / (all.count as f64).sqrt())
        };
        let [error, own] = self.tally.bias.map(length);
        let limit = self.limits.bias_limit(all.noise.l2(), all.size.l2(), self.rows);
        let limit = limit.hypot(self.limits.noise * own).max(self.limit_of(&all) / (self.rows as f64).sqrt());
        Test::new(Region::All, Measure::Bias, if error.is_finite() { error } else { 0.0 }, limit, all.count)
    }

    /// The tests that fail, or else the worst one's share of its limit. The finer tests come second, because
    /// the whole result tells more where it is off too.
    fn failures(&self, with_finer: bool) -> Result<f64, Vec<Test>> {
        let judged = |mut tests: Vec<Test>| {
            let ratio = tests.iter().map(|test| test.excess.ratio()).fold(0.0, f64::max);
            tests.retain(|test| test.excess.ratio() > 1.0);
            if tests.is_empty() { Ok(ratio) } else { Err(tests) }
        };
        let ratio = judged(self.whole())?;
        if !with_finer || self.vanishes {
            return Ok(ratio);
        }
        let finer = self.rows().into_iter().chain(self.small_elements()).chain([self.bias()]);
        Ok(ratio.max(judged(finer.collect())?))
    }

    /// Counts the elements that are over their share of a failed limit, and finds the worst of the worst test.
    fn describe(&self, failed: &[Test], points: &mut Points) -> Found {
        let covers = |test: &Test, i: usize, size: f64| match test.region {
            Region::Band(level) => band_of(self.sorting.octave(size)) == level,
            Region::Octave(index) => self.sorting.octave(size) == index,
            Region::Row(index) => i / self.sorting.row_length == index,
            Region::All => true,
        };
        let by_ratio = |a: &&Test, b: &&Test| a.excess.ratio().total_cmp(&b.excess.ratio());
        let worst = failed.iter().max_by(by_ratio).expect("a test has failed");
        let (mut count, mut largest) = (0, (0, 0.0));
        let visited = points.each(|run| {
            for ((i, error), size) in run.places.clone().zip(&run.error).zip(&run.size) {
                count += usize::from(failed.iter().any(|test| *error > test.share && covers(test, i, *size)));
                if *error >= largest.1 && covers(worst, i, *size) {
                    largest = (i, *error);
                }
            }
        });
        visited.err().unwrap_or(Found::Off {
            count: count.max(1),
            worst: largest.0,
            excess: Some(worst.excess),
        })
    }

    /// What it means that the subject is within its limits.
    fn meaning(&self, ratio: f64) -> Comparison {
        let count = Group::of(&self.bands).count;
        // A few elements that cancelled by chance are noisy without making the whole result so.
        let bands = self.bands.iter().rev().filter(|band| band.count > 0 && !self.vanishes).enumerate();
        let weighty = bands.filter(|(rank, band)| *rank == 0 || 2 * band.count >= count);
        let mut meaning = Comparison::Match(ratio);
        for (_, band) in weighty {
            let (error, size, few_ulp) = (band.error.l2(), band.size.l2(), FEW_ULP * self.limits.epsilon);
            let share = self.limit_of(band) / size;
            let is_close = band.from_rounded.l2() <= few_ulp * size
                || error <= few_ulp.max(WIDEST_LIMIT / self.limits.noise) * size;
            if share > WIDEST_LIMIT && !is_close {
                // A gradient that nearly cancels, as that of a norm over two values does, is mostly the rounding
                // of its terms.
                let terms = self.sorting.scale.0 * (band.count as f64).sqrt();
                let has_cancelled = self.is_gradient && error <= FEW_ULP * few_ulp * terms && size < terms;
                let usual = if self.is_coarse { f64::INFINITY } else { band.noise.l2() };
                if error > usual.min(LARGEST_ERROR * size) && !has_cancelled {
                    return Comparison::TooNoisy(share);
                }
                meaning = Comparison::Coarse { ratio, share };
            }
        }
        meaning
    }

    /// The common factor by which an f64 result is off, if a constant that was rounded to f32 could be that.
    fn rounded_constant(&self) -> Option<f64> {
        let slope = self.tally.bias[0].along / Group::of(&self.tally.octaves).size.l2().powi(2);
        (self.dtype.real() == DType::F64 && slope.abs() <= f32::EPSILON.into()).then_some(1.0 + slope)
    }
}

fn worst(tests: impl Iterator<Item = Test>) -> Option<Test> {
    tests.max_by(|a, b| a.excess.ratio().total_cmp(&b.excess.ratio()))
}

/// The item that this share of the items are below.
fn quantile<T>(mut items: Vec<T>, share: f64, value: impl Fn(&T) -> f64) -> T {
    let rank = (share * items.len() as f64) as usize;
    items.select_nth_unstable_by(rank, |a, b| value(a).total_cmp(&value(b)));
    items.swap_remove(rank)
}

/// Whether each element is a number that f32 has.
pub(crate) fn fits_f32(tensor: &Tensor) -> bool {
    let flat = Flat::of(tensor);
    (0..flat.len())
        .flat_map(|i| [flat.at(i).re, flat.at(i).im])
        .all(|x| x.is_nan() || f64::from(x as f32) == x)
}

pub(super) fn within(actual: &Tensor, wanted: &Tensor, noise: &Noise<'_>, scale: Scale) -> Found {
    let mut points = Points::new(actual, wanted, noise);
    let judge = match Judge::new(&mut points, actual.shape(), noise, scale) {
        Ok(judge) => judge,
        Err(found) => return found,
    };
    let failed = match judge.failures(!noise.pinned) {
        Ok(ratio) => return Found::Settled(judge.meaning(ratio)),
        Err(failed) => failed,
    };
    let found = judge.describe(&failed, &mut points);
    // PyTorch itself has such constants, as in the gradient of Hardsigmoid.
    let Some(factor) = judge.rounded_constant().filter(|_| noise.origin.is_none() && !fits_f32(actual))
    else {
        return found;
    };
    points.aim.factor = factor;
    let again = Judge::new(&mut points, actual.shape(), noise, scale).ok();
    again.and_then(|judge| Some(Found::Settled(judge.meaning(judge.failures(true).ok()?)))).unwrap_or(found)
}
