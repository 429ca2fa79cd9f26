//! Complex numbers as pairs, and the discrete Fourier transform.

use std::f64::consts::PI;

use num_complex::Complex64;

use crate::nn::Var;
use crate::value::{Answer, require};

impl Var {
    /// The real and imaginary parts along a new last axis.
    pub fn as_pairs(&self) -> Answer<Self> {
        let parts = self.complexes().iter().flat_map(|z| [z.re, z.im]).collect();
        let pairs = Self::from_reals(self.dtype().real(), &[self.shape(), &[2]].concat(), parts);
        Ok(pairs.backward(self, Self::paired))
    }

    /// The reverse of [`Self::as_pairs`].
    pub fn paired(&self) -> Answer<Self> {
        require!(
            self.is_real() && self.shape.last() == Some(&2),
            "{self} is no tensor of pairs of real numbers"
        );
        let numbers = self.reals().chunks(2).map(|pair| Complex64::new(pair[0], pair[1])).collect();
        let joined = Self::from_complexes(self.dtype().complex(), &self.shape[..self.rank() - 1], numbers);
        Ok(joined.backward(self, Self::as_pairs))
    }

    /// Each row's sums of `x[j] * exp(sign * 2πi * j * k / n)`, for a `sign` of 1 or -1.
    pub fn fourier(&self, sign: f64) -> Answer<Self> {
        let numbers = self.complexes();
        let rows = numbers.chunks(self.size(-1)?.max(1)).flat_map(|row| transformed(row, sign));
        let sums = Self::from_complexes(self.dtype().complex(), &self.shape, rows.collect());
        Ok(sums.backward(self, move |g| g.fourier(-sign)))
    }
}

/// A length that is no power of two becomes a convolution of such a length, as Bluestein showed.
fn transformed(row: &[Complex64], sign: f64) -> Vec<Complex64> {
    let n = row.len();
    if n.is_power_of_two() {
        return by_halves(row, sign);
    }
    let chirp: Vec<_> =
        (0..n).map(|k| Complex64::cis(sign * PI * (k * k % (2 * n)) as f64 / n as f64)).collect();
    let padded = (2 * n).next_power_of_two();
    let (mut signal, mut kernel) = (vec![Complex64::ZERO; padded], vec![Complex64::ZERO; padded]);
    for (k, turn) in chirp.iter().enumerate() {
        signal[k] = row[k] * turn;
        (kernel[k], kernel[(padded - k) % padded]) = (turn.conj(), turn.conj());
    }
    let spectra = by_halves(&signal, -1.0).into_iter().zip(by_halves(&kernel, -1.0));
    let convolved = by_halves(&spectra.map(|(a, b)| a * b).collect::<Vec<_>>(), 1.0);
    chirp.iter().zip(convolved).map(|(turn, sum)| turn * sum / padded as f64).collect()
}

/// For a length that is a power of two.
fn by_halves(row: &[Complex64], sign: f64) -> Vec<Complex64> {
    if row.len() < 2 {
        return row.to_vec();
    }
    let half = |first| by_halves(&row.iter().copied().skip(first).step_by(2).collect::<Vec<_>>(), sign);
    let (mut low, mut high) = (half(0), half(1));
    for (k, (even, odd)) in low.iter_mut().zip(&mut high).enumerate() {
        let turned = *odd * Complex64::cis(sign * 2.0 * PI * k as f64 / row.len() as f64);
        (*even, *odd) = (*even + turned, *even - turned);
    }
    [low, high].concat()
}
