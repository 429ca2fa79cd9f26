//! Small pictures of two tensors that differ, for the HTML report.

use std::fmt::Write;

use num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::compare::Difference;
use crate::plan::{Key, Part};
use crate::value::Tensor;

const MOST_CELLS: usize = 2048;
const MOST_PER_CASE: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeatMap {
    pub what: String,
    pub dtype: String,
    pub shape: Vec<usize>,
    /// How many planes, rows and columns of cells there are. A plane is the last two axes.
    pub grid: [usize; 3],
    /// `position subject reference difference;` for each cell. A cell that stands for several elements
    /// shows the one that differs most, so that a single wrong element is never lost.
    pub cells: String,
}

impl HeatMap {
    /// `None` unless both have the same number of elements, and some.
    pub fn of(what: &Key, subject: &Tensor, reference: &Tensor) -> Option<Self> {
        let (shape, count) = (reference.shape(), reference.numel());
        if count == 0 || subject.numel() != count {
            return None;
        }
        let from_last = |axis: usize| shape.iter().rev().nth(axis).copied().unwrap_or(1);
        let (rows, columns) = (from_last(1), from_last(0));
        let sizes = [count / (rows * columns), rows, columns];
        let grid = grid_for(sizes);
        let bin = |axis: usize, index: usize| index * grid[axis] / sizes[axis];

        let (actual, wanted) = (subject.numbers(), reference.numbers());
        let mut worst = vec![(0, -1.0); grid.iter().product()];
        for (at, (&a, &b)) in actual.iter().zip(&wanted).enumerate() {
            let row = bin(0, at / columns / rows) * grid[1] + bin(1, at / columns % rows);
            let cell = &mut worst[row * grid[2] + bin(2, at % columns)];
            let distance = difference(a, b).norm();
            let distance = if distance.is_nan() { f64::INFINITY } else { distance };
            if distance > cell.1 {
                *cell = (at, distance);
            }
        }

        let is_complex = subject.dtype().is_complex() || reference.dtype().is_complex();
        let real = |z: Complex64| if is_complex { z.norm() } else { z.re };
        let mut cells = String::new();
        for (at, _) in worst {
            let (a, b) = (actual[at], wanted[at]);
            let _ = write!(cells, "{at} {:.7e} {:.7e} {:.2e};", real(a), real(b), real(difference(a, b)));
        }
        let dtype = reference.dtype().to_string();
        Some(Self { what: what.to_string(), dtype, shape: shape.to_vec(), grid, cells })
    }
}

/// Equal infinities and two NaNs do not differ.
fn difference(a: Complex64, b: Complex64) -> Complex64 {
    if a == b || (a.is_nan() && b.is_nan()) { Complex64::ZERO } else { a - b }
}

/// Halves the longest axis until the cells are few enough.
fn grid_for(mut sizes: [usize; 3]) -> [usize; 3] {
    while sizes.iter().product::<usize>() > MOST_CELLS {
        let longest = (0..3).rev().max_by_key(|&axis| sizes[axis]).unwrap_or(0);
        sizes[longest] = sizes[longest].div_ceil(2);
    }
    sizes
}

impl Outcome {
    /// Pictures of the first results in which the sides differ, as many as the verdict has room for.
    pub fn heat_maps(&self) -> Vec<HeatMap> {
        let pictured = self.verdict.between_sides().filter(|mismatch| {
            matches!(mismatch.difference, Difference::Elements(_))
                && (mismatch.what.part != Part::Tap || self.verdict.first_divergence.is_none())
        });
        let maps = pictured.filter_map(|mismatch| {
            let [actual, wanted] = self.tensors_of(mismatch)?;
            HeatMap::of(&mismatch.what, &actual, &wanted)
        });
        maps.take(MOST_PER_CASE.saturating_sub(self.verdict.heat_maps.len())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_element_shows_in_a_large_tensor() {
        let shape = [3, 5, 70, 90];
        let right = vec![1.0f32; shape.iter().product()];
        for (wrong, shown) in [(1.5, "1.5000000e0 1.0000000e0 5.00e-1"), (f32::NAN, "NaN 1.0000000e0 NaN")] {
            let mut values = right.clone();
            values[54_321] = wrong;
            let [subject, reference] = [&values, &right].map(|values| Tensor::new(&shape, values).unwrap());
            let map = HeatMap::of(&Key::OUTPUT, &subject, &reference).unwrap();
            let cells: Vec<&str> = map.cells.split_terminator(';').collect();
            assert!(cells.len() == map.grid.iter().product::<usize>() && cells.len() <= MOST_CELLS);
            let differing: Vec<_> = cells.into_iter().filter(|cell| !cell.ends_with(" 0.00e0")).collect();
            assert_eq!(differing, [format!("54321 {shown}")]);
        }
    }
}
