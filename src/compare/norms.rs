//! The L2 and maximum norms of a group of elements.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Norms {
    pub squares: f64,
    pub max: f64,
}

impl Norms {
    pub fn join(&mut self, other: Self) {
        self.squares += other.squares;
        self.max = if other.max > self.max { other.max } else { self.max };
    }

    pub fn l2(self) -> f64 {
        self.squares.sqrt()
    }

    pub fn at_least(self, size: f64, count: usize) -> Self {
        Self { squares: self.squares.max(size * size * count as f64), max: self.max.max(size) }
    }
}
