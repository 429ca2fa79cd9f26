//! Makes a model's output small enough to record. Its last axis is cut into lengths that are added up, each
//! element with a sign of its own. A difference in any element then still shows, at the same size on average.
//!
//! Recordings hold folded outputs, so the rule must never change.

use crate::value::{Answer, Flat, Tensor};

/// An output with more elements is folded to about this many.
const MOST_ELEMENTS: usize = 2048;
const LEAST_WIDTH: usize = 8;

pub(super) fn folded(output: &Tensor) -> Answer<Tensor> {
    let Some((&width, leading)) = output.shape().split_last() else { return Ok(output.clone()) };
    let rows = leading.iter().product::<usize>();
    let narrow = (MOST_ELEMENTS / rows.max(1)).max(LEAST_WIDTH);
    if narrow >= width {
        return Ok(output.clone());
    }
    let (flat, mut sums) = (Flat::of(output), vec![0.0; rows * narrow]);
    for i in 0..flat.len() {
        sums[i / width * narrow + i % width % narrow] += sign(i % width, width) * flat.at(i).re;
    }
    // The signs depend on the width, so a port with another vocabulary cannot match.
    Tensor::from_numbers(output.dtype(), &[leading, &[narrow]].concat(), sums)
}

/// Plus or minus one, as if by the toss of a coin, and the same for ever.
pub(crate) fn sign(index: usize, salt: usize) -> f64 {
    let mut bits = (index as u64 ^ (salt as u64) << 32).wrapping_add(1);
    for _ in 0..2 {
        bits = bits.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bits ^= bits >> 29;
    }
    if bits.count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_logit_keeps_its_size() {
        let right: Vec<f32> = (0..30_000).map(|i| (i % 7) as f32).collect();
        let mut wrong = right.clone();
        wrong[12_345] += 0.5;
        let [right, wrong] =
            [right, wrong].map(|it| folded(&Tensor::new(&[1, 3, 10_000], &it).unwrap()).unwrap());
        assert_eq!(right.shape(), [1, 3, 682]);
        assert_eq!(right.reals().iter().zip(wrong.reals()).map(|(a, b)| (a - b).abs()).sum::<f64>(), 0.5);
    }
}
