//! The whole numbers of a case: integer options and the sizes of axes. Which of them must agree is
//! written nowhere, so equal ones are changed together in several ways, and the shape rules choose.

use ndarray::{ArrayD, Dimension};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::draft::Draft;
use crate::spec::{Origin, Recipe};
use crate::value::{Tensor, Value};

/// A change leaves a case's tensors below this many bytes, or no larger than they were.
pub(super) const LIGHT: u128 = 1 << 16;

#[derive(Clone, Debug)]
pub(super) struct Number {
    pub argument: String,
    /// For the size of an axis: how many axes come before it, and how many after.
    pub axis: Option<[usize; 2]>,
    pub value: i64,
}

/// New values, by position among a draft's numbers.
pub(super) type Change = Vec<(usize, i64)>;

/// Gives a new value, from a number's name, axis and value.
type Renumber<'a> = dyn FnMut(&str, Option<[usize; 2]>, i64) -> i64 + 'a;

impl Draft {
    fn map_numbers(&mut self, change: &mut Renumber<'_>) {
        self.each_leaf(&mut |name, leaf| {
            let mut resized = |shape: &[usize]| -> Vec<usize> {
                let axes = shape.iter().enumerate().map(|(i, &size)| ([i, shape.len() - 1 - i], size));
                axes.map(|(axis, size)| change(name, Some(axis), size as i64).max(0) as usize).collect()
            };
            match leaf {
                Recipe::Tensor(tensor) => match &mut tensor.origin {
                    Origin::Drawn { shape, .. } => *shape = resized(shape),
                    Origin::Values(values) if values.numel() > 0 => {
                        *values = tiled(values, &resized(values.shape()));
                    }
                    _ => {}
                },
                Recipe::Plain(Value::Int(number)) => *number = change(name, None, *number),
                _ => {}
            }
        });
    }

    pub fn numbers(&self) -> Vec<Number> {
        let mut numbers = Vec::new();
        self.clone().map_numbers(&mut |name, axis, value| {
            numbers.push(Number { argument: name.to_owned(), axis, value });
            value
        });
        numbers
    }

    pub fn with(&self, change: &Change) -> Self {
        let mut positions = 0..;
        self.changed(|draft| {
            draft.map_numbers(&mut |_, _, value| {
                let position = positions.next();
                change.iter().find(|(at, _)| Some(*at) == position).map_or(value, |(_, new)| *new)
            });
        })
    }

    /// The draft if its shapes fit, else one with other sizes that do. The argument `kept` stays as it is.
    pub fn repaired(self, kept: &str, tries: usize, generator: &mut ChaCha8Rng) -> Option<Self> {
        if self.weight().is_some() {
            return Some(self);
        }
        let numbers = self.numbers();
        let is_size = |number: &Number| {
            number.argument != kept
                && (number.axis.is_some()
                    || self.argument(&number.argument).is_some_and(|a| !a.is_optional()))
        };
        let sizes: Vec<usize> = (0..numbers.len()).filter(|&at| is_size(&numbers[at])).collect();
        let factors: Vec<i64> = numbers.iter().filter(|n| n.argument == kept).map(|n| n.value).collect();
        (0..tries).find_map(|_| {
            let factor = factors.choose(generator).map_or(2, |factor| (*factor).clamp(2, 8));
            let mut change = Change::new();
            for _ in 0..generator.random_range(1..=2) {
                let at = *sizes.choose(generator)?;
                let old = numbers[at].value;
                let new =
                    *[old.saturating_mul(factor), factor, generator.random_range(1..=9)].choose(generator)?;
                change.extend(ways(&numbers, at, new).choose(generator)?);
            }
            change.retain(|(at, _)| sizes.contains(at));
            Some(self.with(&change)).filter(|draft| draft.weight().is_some_and(|bytes| bytes <= LIGHT))
        })
    }
}

/// The ways to make one number `new`: alone first, then with more and more of those that may be tied to it.
pub(super) fn ways(numbers: &[Number], at: usize, new: i64) -> Vec<Change> {
    let old = numbers[at].value;
    let equal: Vec<usize> = (0..numbers.len()).filter(|&i| numbers[i].value == old).collect();
    let together = |tied: &dyn Fn(usize) -> bool| -> Change {
        equal.iter().filter(|&&i| i == at || tied(i)).map(|&i| (i, new)).collect()
    };
    let mut ways = vec![together(&|_| true), together(&|i| numbers[i].axis.is_some())];
    for &other in &equal {
        ways.push(together(&|i| i == other));
        for (end, distance) in numbers[other].axis.into_iter().flatten().enumerate() {
            ways.push(together(&|i| numbers[i].axis.is_some_and(|axis| axis[end] == distance)));
        }
    }
    if old > 1 {
        let multiples = (0..numbers.len()).filter(|&i| numbers[i].value > 0 && numbers[i].value % old == 0);
        ways.push(multiples.map(|i| (i, (numbers[i].value / old).saturating_mul(new))).collect());
    }
    ways.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    ways.dedup();
    ways
}

/// Written-out values, cut off or repeated along each axis: labels stay labels, and masks stay masks.
fn tiled(values: &Tensor, shape: &[usize]) -> Tensor {
    if values.shape() == shape {
        return values.clone();
    }
    let old = values.numbers();
    let new = ArrayD::from_shape_fn(shape, |index| {
        old[index.slice().iter().zip(values.shape()).fold(0, |flat, (i, size)| flat * size + i % size)]
    });
    Tensor::from_numbers(values.dtype(), shape, new).expect("there is a number for each element")
}
