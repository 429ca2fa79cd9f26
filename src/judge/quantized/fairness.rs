//! Whether one tensor can be another after rounding, and if not, what happened to it.

use crate::value::{DType, Precision, State, Tensor};

/// Two bits for each weight lose about a third. Mixing weights up loses more than all.
const LARGEST_ERROR: f64 = 0.5;
/// As much as one rounding to bf16 can be off.
const FINE: f64 = 0.004;
/// A part is looked at by itself if its error is this many times the usual one.
const STANDS_OUT: f64 = 4.0;

/// Sums over some held numbers and their originals.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    originals: f64,
    squares: f64,
    /// Of the errors, and of their products with the originals.
    errors: f64,
    along: f64,
    largest: f64,
}

impl Sums {
    fn add(&mut self, held: f32, original: f32) {
        // An infinity that is kept is no error.
        if held == original && !held.is_finite() {
            return;
        }
        let (error, original) = (f64::from(held) - f64::from(original), f64::from(original));
        self.count += 1.0;
        self.originals += original;
        self.squares += original * original;
        self.errors += error * error;
        self.along += error * original;
        self.largest = self.largest.max(original.abs());
    }

    fn of(pairs: impl Iterator<Item = (f32, f32)>) -> Self {
        let mut sums = Self::default();
        pairs.for_each(|(held, original)| sums.add(held, original));
        sums
    }

    fn mean_square(&self) -> f64 {
        self.errors / self.count.max(1.0)
    }

    fn factor(&self) -> f64 {
        1.0 + self.along / self.squares
    }

    /// The error that no common factor explains, as a share of the original.
    fn scatter(&self) -> f64 {
        (self.errors / self.squares - (self.factor() - 1.0).powi(2)).max(0.0).sqrt()
    }

    /// Weights near one, as a norm's are, differ from each other by far less than their size.
    fn is_far_off(&self) -> bool {
        let spread = self.squares - self.originals.powi(2) / self.count;
        let most = (LARGEST_ERROR.powi(2) * spread).max((3.0 * FINE).powi(2) * self.squares);
        self.errors > most || self.errors.is_nan()
    }

    /// Rounding has no direction, except that scales which are fitted shrink a tensor by the square of its error.
    fn is_scaled(&self) -> bool {
        let scatter = self.scatter();
        (self.factor() - 1.0).abs() > FINE + scatter * (0.05 + scatter + 5.0 / self.count.sqrt())
    }

    fn flaw(&self) -> Option<String> {
        if self.is_scaled() && self.scatter() < LARGEST_ERROR * self.factor().abs() {
            return Some(format!("is {:.3} times the original", self.factor()));
        }
        let share = 100.0 * (self.errors / self.squares).sqrt();
        (self.is_far_off() || self.is_scaled()).then(|| format!("is off by {share:.0}% of its size"))
    }
}

fn elements(tensor: &Tensor) -> Vec<f32> {
    tensor.cast(DType::F32).to_vec().unwrap_or_default()
}

/// Says what no rounding would do, if the held tensor has that.
pub(super) fn flaw(held: &Tensor, original: &Tensor) -> Option<String> {
    if held.shape() != original.shape() {
        return Some(format!("its shape is {:?}, and not {:?}", held.shape(), original.shape()));
    }
    let width = original.shape().last().map_or(1, |width| *width.max(&1));
    let (held, original) = (elements(held), elements(original));
    let pairs = || held.iter().copied().zip(original.iter().copied());
    if let Some(flaw) = Sums::of(pairs()).flaw() {
        return Some(format!("it {flaw}"));
    }
    // A lost row or tail is a small share of the whole, and would pass for a coarser rounding.
    let [mut rows, mut columns] = [held.len() / width, width].map(|count| vec![Sums::default(); count]);
    let mut blocks = vec![Sums::default(); held.len().div_ceil(Precision::BLOCK)];
    for (i, (held, original)) in pairs().enumerate() {
        for part in [&mut rows[i / width], &mut columns[i % width], &mut blocks[i / Precision::BLOCK]] {
            part.add(held, original);
        }
    }
    // Beside an outlier that sets the scale, small weights fairly round to nothing.
    let step_in = |row: usize| rows[row].largest / 6.0;
    let largest_step = (0..rows.len()).map(step_in).fold(0.0, f64::max);
    odd_part("row", &rows, |_| 0.0)
        .or_else(|| odd_part("column", &columns, |_| if rows.len() > 1 { 0.0 } else { largest_step }))
        .or_else(|| odd_part("block", &blocks, |block| step_in(block * Precision::BLOCK / width)))
}

/// `least` is the error that a part may have in any case.
fn odd_part(noun: &str, parts: &[Sums], least: impl Fn(usize) -> f64) -> Option<String> {
    let mut errors: Vec<f64> = parts.iter().map(Sums::mean_square).collect();
    errors.sort_unstable_by(f64::total_cmp);
    let usual = errors.get(parts.len() / 2)?.sqrt();
    let stands_out =
        |(i, part): &(usize, &Sums)| part.mean_square().sqrt() > (STANDS_OUT * usual).max(least(*i));
    let mut odd = parts.iter().enumerate().filter(stands_out);
    odd.find_map(|(i, part)| {
        // A few numbers show no factor, so only an error as large as they are counts.
        let is_lost = part.errors > LARGEST_ERROR * part.squares;
        Some(format!("{noun} {i} {}", part.flaw().filter(|_| is_lost || part.count >= 64.0)?))
    })
}

/// The mistake of a converter with which the held tensor of this name would be a fair rounding.
pub(super) fn cause(name: &str, held: &State, given: &State) -> Option<String> {
    let (tensor, original) = (&held[name], &given[name]);
    let rounds = |other: &Tensor| flaw(tensor, other).is_none();
    if let Some(other) =
        given.keys().find(|other| given[*other].shape() == tensor.shape() && rounds(&given[*other]))
    {
        return Some(match held.get(other).is_some_and(|held| flaw(held, original).is_none()) {
            true => format!("`{name}` and `{other}` are swapped"),
            false => format!("`{name}` holds the values of `{other}`"),
        });
    }
    let &[.., rows, width] = &[&[1, 1], original.shape()].concat()[..] else { return None };
    let numbers = elements(original);
    let remade = |number: &dyn Fn(usize) -> f32| {
        let numbers: Vec<f32> = (0..numbers.len()).map(number).collect();
        Tensor::new(tensor.shape(), &numbers).is_ok_and(|other| rounds(&other))
    };
    let with_rows = |row: &dyn Fn(usize) -> usize| {
        rows * width == numbers.len() && remade(&|i| numbers[row(i / width) * width + i % width])
    };
    let pairs_otherwise = |size: usize| {
        with_rows(&|row| super::ggml::row_in_halves(row, size))
            || with_rows(&|row| row / size * size + row % (size / 2) * 2 + row % size / (size / 2))
    };
    let sums = Sums::of(elements(tensor).into_iter().zip(numbers.iter().copied()));
    let words = if (4..=256).step_by(2).filter(|size| rows % size == 0).any(pairs_otherwise) {
        "has each head's rows in the order for RoPE's other pairing: q and k are permuted wrongly, or not at all"
            .to_owned()
    } else if rows * width == numbers.len() && remade(&|i| numbers[i % rows * width + i / rows]) {
        "is transposed".to_owned()
    } else if with_rows(&|row| rows - 1 - row) {
        "has its rows in reverse order".to_owned()
    } else if with_rows(&|row| (row + rows / 2) % rows) {
        "has its two halves swapped".to_owned()
    } else if let Some(offset) = [1.0, -1.0].into_iter().find(|offset| remade(&|i| numbers[i] + offset)) {
        format!("is off by {offset:+}, as for a norm that adds one to its weight")
    } else if remade(&|i| numbers[i] * sums.factor() as f32) {
        format!("is multiplied by {:.2}", sums.factor())
    } else {
        return None;
    };
    Some(format!("`{name}` {words}"))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    const WIDTH: usize = 256;

    fn drawn(shape: &[usize], mean: f32) -> Tensor {
        let mut generator = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let number = |_: usize| mean + 0.1 * generator.sample::<f32, _>(rand_distr::StandardNormal);
        Tensor::new(shape, &(0..shape.iter().product()).map(number).collect::<Vec<_>>()).unwrap()
    }

    fn changed(tensor: &Tensor, change: impl Fn(usize, f32) -> f32) -> Tensor {
        let numbers: Vec<f32> = elements(tensor).into_iter().enumerate().map(|(i, x)| change(i, x)).collect();
        Tensor::new(tensor.shape(), &numbers).unwrap()
    }

    fn rounded(tensor: &Tensor, block: usize, levels: f32) -> Tensor {
        let largest = |block: &[f32]| block.iter().fold(0.0, |most, x| x.abs().max(most));
        let steps: Vec<f32> = elements(tensor).chunks(block).map(|block| largest(block) / levels).collect();
        changed(tensor, |i, x| (x / steps[i / block]).round() * steps[i / block])
    }

    #[test]
    fn any_usual_rounding_is_fair() {
        let matrix = drawn(&[64, WIDTH], 0.0);
        let with_outliers = changed(&matrix, |i, x| if i % 5000 == 7 { 3.0 } else { x });
        for (block, levels) in [(32, 127.0), (32, 7.0), (32, 3.0), (WIDTH, 7.0), (64 * WIDTH, 127.0)] {
            for original in [&matrix, &with_outliers, &drawn(&[WIDTH], 0.0)] {
                assert_eq!(flaw(&rounded(original, block, levels), original), None, "{block}, {levels}");
            }
        }
        let norm = drawn(&[WIDTH], 1.0);
        assert_eq!(flaw(&norm.cast(DType::Bf16), &norm), None);
    }

    #[test]
    fn a_small_part_that_is_wrong_does_not_pass_for_rounding() {
        let original = drawn(&[64, WIDTH], 0.0);
        let held = rounded(&original, 32, 7.0);
        let lost = |is_lost: fn(usize) -> bool| changed(&held, |i, x| if is_lost(i) { 0.0 } else { x });
        let found = |held: Tensor| flaw(&held, &original).unwrap_or_default();
        assert!(found(lost(|i| i / WIDTH == 63)).starts_with("row 63"));
        assert!(found(lost(|i| i % WIDTH == 255)).starts_with("column 255"));
        assert!(found(lost(|i| i >= 64 * WIDTH - 32)).starts_with("block 511"));
        assert!(found(changed(&held, |_, x| 1.05 * x)).starts_with("it is 1.05"));
        assert!(!found(changed(&held, |i, x| if i == 9 { f32::NAN } else { x })).is_empty());
    }

    #[test]
    fn another_norms_weight_is_no_rounding() {
        let norm = drawn(&[WIDTH], 1.0);
        assert!(flaw(&changed(&norm, |_, x| 2.0 - x), &norm).is_some());
    }
}
