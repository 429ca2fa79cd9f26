//! The rule for narrow types: the subject may be a few times as far from the exact result as the
//! reference is.

use std::collections::BTreeMap;
use std::ops::Range;

use super::norms::Norms;
use super::{Comparison, Excess, Found, Measure, Scale, equally_finite, largest, modulus};
use crate::value::{DType, Flat, Tensor};

/// Elements this many times larger than others are judged apart from them.
const BAND_RATIO: f64 = 16.0;
/// A limit above this share of the result could hide a real mistake.
const WIDEST_LIMIT: f64 = 0.05;
/// An error of this many units in the last place passes however noisy the reference is.
const FEW_ULP: f64 = 4.0;

/// What is known of the reference's rounding error. All tensors have the result's shape.
pub(crate) struct Noise<'a> {
    pub dtype: DType,
    /// The reference's result in `dtype`.
    pub rounded: &'a Tensor,
    /// The reference's result in f64.
    pub exact: &'a Tensor,
    /// How far each element moves when what went in is rounded differently, if that was measured.
    pub sampled: Option<&'a Tensor>,
    /// Whether the wanted values are an `expect`, which then stands in for `exact`.
    pub pinned: bool,
    pub is_gradient: bool,
}

/// How many times the noise an error may be: in the L2 norm, and in the maximum norm.
pub(crate) fn noise_factors(dtype: DType) -> (f64, f64) {
    match dtype {
        DType::Bf16 => (3.0, 6.0),
        DType::F16 => (6.0, 12.0),
        _ => (16.0, 32.0),
    }
}

/// Elements of about one magnitude.
#[derive(Default)]
struct Band {
    count: usize,
    error: Norms,
    size: Norms,
    noise: Norms,
    from_rounded: Norms,
}

impl Band {
    fn join(&mut self, other: &Self) {
        self.count += other.count;
        self.error.join(other.error);
        self.size.join(other.size);
        self.noise.join(other.noise);
        self.from_rounded.join(other.from_rounded);
    }

    fn excess(&self, dtype: DType) -> Excess {
        let ((l2, max), eps) = (noise_factors(dtype), dtype.epsilon());
        let l2 = Excess {
            measure: Measure::L2Norm,
            error: self.error.l2(),
            limit: l2 * (self.noise.l2() + eps * self.size.l2()),
        };
        let max = Excess {
            measure: Measure::MaxNorm,
            error: self.error.max,
            limit: max * (self.noise.max + eps * self.size.max),
        };
        if l2.ratio() > max.ratio() { l2 } else { max }
    }

    /// The limit as a share of the result, if it is too wide and the subject is not close regardless.
    fn too_noisy(&self, dtype: DType) -> Option<f64> {
        let (factor, eps, size) = (noise_factors(dtype).0, dtype.epsilon(), self.size.l2());
        let share = factor * (self.noise.l2() / size + eps);
        let close = self.from_rounded.l2() <= FEW_ULP * eps * size
            || self.error.l2() <= (FEW_ULP * eps).max(WIDEST_LIMIT / factor) * size;
        (share > WIDEST_LIMIT && !close).then_some(share)
    }

    /// The error that each element would have if all were alike and just within the limit.
    fn share_of(&self, excess: Excess) -> f64 {
        excess.limit / if excess.measure == Measure::L2Norm { (self.count as f64).sqrt() } else { 1.0 }
    }
}

/// Sorts the elements of a result into bands.
struct Sorter {
    actual: Flat,
    wanted: Flat,
    rounded: Flat,
    exact: Flat,
    sampled: Option<Flat>,
    pinned: bool,
    stored_as: DType,
    smallest_normal: f64,
    scale: Scale,
}

impl Sorter {
    fn level(&self, size: f64) -> u32 {
        let size = size / self.scale.0;
        if size < BAND_RATIO { 0 } else { size.log(BAND_RATIO) as u32 }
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

    /// A finite element as a band of its own, with its level.
    fn element(&self, i: usize) -> Option<(u32, Band)> {
        let actual = Some(self.actual.at(i)).filter(|z| z.is_finite())?;
        let (wanted, exact) = (self.wanted.at(i), self.exact.at(i));
        let centre = if self.pinned || !exact.is_finite() { wanted } else { exact };
        let (size, error) = (modulus(centre), modulus(actual - centre));
        // Where the reference overflowed, it says nothing of the noise.
        let known = |distance: f64| if distance.is_finite() { distance } else { 0.0 };
        let moved = self.sampled.as_ref().map_or(0.0, |sampled| known(sampled.at(i).re));
        let mut band = Band { count: 1, ..Band::default() };
        band.error.add(error);
        band.size.add(size.max(self.smallest_normal));
        band.noise.add(known(modulus(self.rounded.at(i) - exact)).max(moved));
        band.from_rounded.add(if wanted.is_finite() { modulus(actual - wanted) } else { error });
        Some((self.level(size), band))
    }

    /// The sum of a block's elements, in the usual case: all are real, finite and of the lowest level.
    fn plain_block(&mut self, block: &Range<usize>) -> Option<Band> {
        let (actual, wanted) = (self.actual.reals(block)?, self.wanted.reals(block)?);
        let (rounded, exact) = (self.rounded.reals(block)?, self.exact.reals(block)?);
        let (centre, floor) = (if self.pinned { wanted } else { exact }, self.smallest_normal);
        let band = Band {
            count: block.len(),
            error: Norms::between(actual, centre),
            size: Norms::of(centre, centre, |x, _| if x.abs() < floor { floor } else { x.abs() }),
            noise: Norms::between(rounded, exact),
            from_rounded: Norms::between(actual, wanted),
        };
        let is_finite = [band.error, band.size, band.noise, band.from_rounded].iter().all(|n| n.is_finite());
        (is_finite && self.sampled.is_none() && self.level(band.size.max) == 0).then_some(band)
    }

    /// Fails with the places where NaN or infinity is wrong.
    fn bands(&mut self) -> Result<BTreeMap<u32, Band>, Found> {
        let mut bands: BTreeMap<u32, Band> = BTreeMap::new();
        for block in self.actual.blocks() {
            if let Some(band) = self.plain_block(&block) {
                bands.entry(0).or_default().join(&band);
            } else if block.clone().any(|i| self.is_misplaced(i)) {
                let places = (block.start..self.actual.len()).filter(|&i| self.is_misplaced(i));
                return Err(Found::at_places(places).expect("this block has one"));
            } else {
                for (level, element) in block.filter_map(|i| self.element(i)) {
                    bands.entry(level).or_default().join(&element);
                }
            }
        }
        Ok(bands)
    }

    /// Counts the elements that are over their share of a failing band's limit, and finds the worst in
    /// the band of level `worst`.
    fn failure(&self, bands: &BTreeMap<u32, Band>, worst: u32, dtype: DType) -> Found {
        let judged = bands.iter().map(|(level, band)| (*level, band, band.excess(dtype)));
        let failing = judged.filter(|(.., excess)| excess.ratio() > 1.0);
        let shares: BTreeMap<u32, f64> =
            failing.map(|(at, band, excess)| (at, band.share_of(excess))).collect();
        let (mut count, mut largest) = (0, (0, 0.0));
        for (i, (level, element)) in (0..self.actual.len()).filter_map(|i| Some((i, self.element(i)?))) {
            let error = element.error.max;
            count += usize::from(shares.get(&level).is_some_and(|share| error > *share));
            if level == worst && error >= largest.1 {
                largest = (i, error);
            }
        }
        Found::Off { count: count.max(1), worst: largest.0, excess: Some(bands[&worst].excess(dtype)) }
    }
}

pub(super) fn within(actual: &Tensor, wanted: &Tensor, noise: &Noise<'_>, scale: Scale) -> Found {
    let dtype = noise.dtype;
    let mut sorter = Sorter {
        actual: Flat::of(actual),
        wanted: Flat::of(wanted),
        rounded: Flat::of(noise.rounded),
        exact: Flat::of(noise.exact),
        sampled: noise.sampled.map(Flat::of),
        pinned: noise.pinned,
        stored_as: actual.dtype(),
        smallest_normal: dtype.smallest_normal(),
        scale,
    };
    let mut bands = match sorter.bands() {
        Ok(bands) => bands,
        Err(found) => return found,
    };

    // What cancels to nothing, or lies beside far larger values, carries the rounding of what went in.
    let nothing = if noise.is_gradient { f64::from(f32::EPSILON) } else { 1e-12 } * scale.0;
    let vanishes = bands.values().all(|band| band.size.max <= nothing.max(dtype.smallest_normal()))
        && largest(noise.exact) <= nothing;
    let has_larger = bands.len() > 1;
    if let Some(band) = bands.get_mut(&0).filter(|_| vanishes || has_larger) {
        band.size = band.size.at_least(scale.0, band.count);
    }

    let ratios = bands.iter().map(|(level, band)| (*level, band.excess(dtype).ratio()));
    let (worst, ratio) = ratios.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    if ratio > 1.0 {
        return sorter.failure(&bands, worst, dtype);
    }
    // A few elements that cancelled by chance are noisy without making the whole result so.
    let weighty = bands
        .values()
        .rev()
        .enumerate()
        .filter(|(rank, band)| *rank == 0 || 2 * band.count >= actual.numel());
    let noisy = weighty.filter(|_| !vanishes).find_map(|(_, band)| band.too_noisy(dtype));
    Found::Settled(noisy.map_or(Comparison::Match(ratio), Comparison::TooNoisy))
}
