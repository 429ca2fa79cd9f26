//! The rule for narrow types: the subject may be a few times as far from the exact result as the
//! reference is.

use std::collections::BTreeMap;

use super::{Comparison, Excess, Found, Measure, Scale, equally_finite, modulus};
use crate::value::{DType, Tensor};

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
    pub spread: Option<&'a Tensor>,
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

/// The L2 and maximum norms of a stream of sizes.
#[derive(Clone, Copy, Default)]
struct Norms {
    squares: f64,
    max: f64,
}

impl Norms {
    fn add(&mut self, size: f64) {
        self.squares += size * size;
        self.max = self.max.max(size);
    }

    fn l2(self) -> f64 {
        self.squares.sqrt()
    }

    fn at_least(self, size: f64, count: usize) -> Self {
        Self { squares: self.squares.max(size * size * count as f64), max: self.max.max(size) }
    }
}

/// Elements of about one magnitude.
#[derive(Default)]
struct Band {
    /// Each element's position and error.
    errors: Vec<(usize, f64)>,
    error: Norms,
    size: Norms,
    noise: Norms,
    from_rounded: Norms,
}

impl Band {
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

    fn elements_over(&self, excess: Excess) -> usize {
        let share = if excess.measure == Measure::L2Norm { (self.errors.len() as f64).sqrt() } else { 1.0 };
        self.errors.iter().filter(|(_, error)| *error > excess.limit / share).count()
    }
}

pub(super) fn within(actual: &Tensor, wanted: &Tensor, noise: &Noise<'_>, scale: Scale) -> Found {
    let (actual, wanted) = (actual.numbers(), wanted.numbers());
    let (rounded, exact) = (noise.rounded.numbers(), noise.exact.numbers());
    let spread = noise.spread.map(Tensor::reals);
    let centres = if noise.pinned { &wanted } else { &exact };

    let misplaced =
        |&i: &usize| !equally_finite(actual[i], centres[i]) && !equally_finite(actual[i], wanted[i]);
    if let Some(found) = Found::at_places((0..actual.len()).filter(misplaced)) {
        return found;
    }

    let mut bands: BTreeMap<u32, Band> = BTreeMap::new();
    for i in (0..actual.len()).filter(|&i| actual[i].is_finite()) {
        let centre = if centres[i].is_finite() { centres[i] } else { wanted[i] };
        let (size, error) = (modulus(centre), modulus(actual[i] - centre));
        // Where the reference overflowed, it says nothing of the noise.
        let known = |distance: f64| if distance.is_finite() { distance } else { 0.0 };
        let moved = spread.as_ref().map_or(0.0, |spread| known(spread[i]));
        let level = if size < scale.0 * BAND_RATIO { 0 } else { (size / scale.0).log(BAND_RATIO) as u32 };
        let band = bands.entry(level).or_default();
        band.errors.push((i, error));
        band.error.add(error);
        band.size.add(size.max(noise.dtype.smallest_normal()));
        band.noise.add(known(modulus(rounded[i] - exact[i])).max(moved));
        band.from_rounded.add(if wanted[i].is_finite() { modulus(actual[i] - wanted[i]) } else { error });
    }

    // What cancels to nothing, or lies beside far larger values, carries the rounding of what went in.
    let nothing = if noise.is_gradient { f64::from(f32::EPSILON) } else { 1e-12 } * scale.0;
    let vanishes = exact.iter().all(|&z| !z.is_finite() || modulus(z) <= nothing)
        && bands.values().all(|band| band.size.max <= nothing.max(noise.dtype.smallest_normal()));
    let has_larger = bands.len() > 1;
    if let Some(band) = bands.get_mut(&0).filter(|_| vanishes || has_larger) {
        band.size = band.size.at_least(scale.0, band.errors.len());
    }

    let judged: Vec<(&Band, Excess)> = bands.values().map(|band| (band, band.excess(noise.dtype))).collect();
    let Some(&(worst, excess)) = judged.iter().max_by(|a, b| a.1.ratio().total_cmp(&b.1.ratio())) else {
        return Found::Settled(Comparison::Match(0.0));
    };
    if excess.ratio() > 1.0 {
        let failing = judged.iter().filter(|(_, excess)| excess.ratio() > 1.0);
        let count = failing.map(|(band, excess)| band.elements_over(*excess)).sum::<usize>().max(1);
        let worst = worst.errors.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(i, _)| *i);
        return Found::Off { count, worst, excess: Some(excess) };
    }
    // A few elements that cancelled by chance are noisy without making the whole result so.
    let weighty = bands
        .values()
        .rev()
        .enumerate()
        .filter(|(rank, band)| *rank == 0 || 2 * band.errors.len() >= actual.len());
    let noisy = weighty.filter(|_| !vanishes).find_map(|(_, band)| band.too_noisy(noise.dtype));
    Found::Settled(noisy.map_or(Comparison::Match(excess.ratio()), Comparison::TooNoisy))
}
