//! The L2 and maximum norms, of single sizes or of whole blocks.

/// Independent partial results, which the compiler keeps in vector registers.
const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Norms {
    squares: f64,
    pub max: f64,
}

impl Norms {
    /// Of `size(a, b)` for each pair. A size that is not finite shows in [`is_finite`](Self::is_finite).
    pub fn of(a: &[f64], b: &[f64], size: impl Fn(f64, f64) -> f64) -> Self {
        let (mut squares, mut max) = ([0.0; LANES], [0.0; LANES]);
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                let size = size(a[lane], b[lane]);
                squares[lane] += size * size;
                max[lane] = if size > max[lane] { size } else { max[lane] };
            }
        }
        let mut norms = Self { squares: squares.iter().sum(), max: max.into_iter().fold(0.0, f64::max) };
        a_rest.iter().zip(b_rest).for_each(|(&a, &b)| norms.add(size(a, b)));
        norms
    }

    pub fn between(a: &[f64], b: &[f64]) -> Self {
        Self::of(a, b, |a, b| (a - b).abs())
    }

    pub fn add(&mut self, size: f64) {
        self.join(Self { squares: size * size, max: size });
    }

    pub fn join(&mut self, other: Self) {
        self.squares += other.squares;
        self.max = self.max.max(other.max);
    }

    pub fn is_finite(self) -> bool {
        self.squares.is_finite()
    }

    pub fn l2(self) -> f64 {
        self.squares.sqrt()
    }

    pub fn at_least(self, size: f64, count: usize) -> Self {
        Self { squares: self.squares.max(size * size * count as f64), max: self.max.max(size) }
    }
}
