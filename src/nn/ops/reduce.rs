//! Reductions. Each keeps its axes with size 1, so that the result broadcasts against the input.

use super::{larger, sign};
use crate::nn::kernels::{self, dispatch};
use crate::nn::{Var, var};
use crate::value::{Answer, require};

impl Var {
    pub fn all_axes(&self) -> Vec<usize> {
        (0..self.rank()).collect()
    }

    /// How many elements a reduction over these axes combines.
    pub fn extent(&self, axes: &[usize]) -> usize {
        axes.iter().filter_map(|&axis| self.shape.get(axis)).product()
    }

    /// The elements with those that are reduced together in one row, and the shape of the result.
    fn rows(&self, axes: &[usize]) -> Answer<(Self, Vec<usize>)> {
        let (reduced, kept): (Vec<_>, Vec<_>) = (0..self.rank()).partition(|axis| axes.contains(axis));
        let shape =
            (0..self.rank()).map(|axis| if axes.contains(&axis) { 1 } else { self.shape[axis] }).collect();
        let sizes = [self.extent(&kept), self.extent(&reduced)];
        var::count(&sizes[..1])?;
        Ok((self.detach().permute(&[kept, reduced].concat())?.reshape(&sizes)?, shape))
    }

    /// Drops the axes that a reduction kept.
    pub fn without(&self, axes: &[usize]) -> Answer<Self> {
        let kept = (0..self.rank()).filter(|axis| !axes.contains(axis));
        self.reshape(&kept.map(|axis| self.shape[axis]).collect::<Vec<_>>())
    }

    pub fn sum(&self, axes: &[usize]) -> Answer<Self> {
        let ((rows, shape), whole) = (self.rows(axes)?, self.shape.clone());
        let sums = dispatch!(&*rows.elements, |x| kernels::sum_rows(x, rows.shape[0], rows.shape[1]));
        Ok(Self::new(self.dtype(), &shape, sums).backward(self, move |g| g.expand(&whole)))
    }

    pub fn mean(&self, axes: &[usize]) -> Answer<Self> {
        Ok(self.widened().sum(axes)?.over(self.extent(axes) as f64)?.cast(self.dtype()))
    }

    /// The sum along one axis, which is dropped.
    pub fn sum_away(&self, axis: usize) -> Answer<Self> {
        self.sum(&[axis])?.without(&[axis])
    }

    /// The sum of everything, with no axes.
    pub fn total(&self) -> Answer<Self> {
        self.sum(&self.all_axes())?.reshape(&[])
    }

    /// The adjoint of broadcasting from `shape`.
    pub fn sum_to(&self, shape: &[usize]) -> Answer<Self> {
        if self.shape == shape {
            return Ok(self.clone());
        }
        require!(shape.len() <= self.rank(), "{self} is no gradient for the shape {shape:?}");
        let added = self.rank() - shape.len();
        let axes: Vec<_> =
            (0..self.rank()).filter(|&axis| axis < added || shape[axis - added] == 1).collect();
        self.sum(&axes)?.reshape(shape)
    }

    /// The difference from the mean. The second subtraction removes the rounding error of the first mean.
    pub fn centered(&self, axes: &[usize]) -> Answer<Self> {
        let rough = self.sub(&self.detach().mean(axes)?)?;
        rough.sub(&rough.mean(axes)?)
    }

    /// One number from each row of real parts, with no gradient.
    fn fold(&self, axes: &[usize], combine: &dyn Fn(&[f64]) -> f64) -> Answer<Self> {
        let (rows, shape) = self.rows(axes)?;
        let (values, length) = (rows.reals(), rows.shape[1]);
        let folded = (0..rows.shape[0]).map(|row| combine(&values[row * length..][..length]));
        Ok(Self::from_reals(self.dtype(), &shape, folded.collect()))
    }

    /// Equal maxima share the gradient.
    pub fn max(&self, axes: &[usize]) -> Answer<Self> {
        let largest = self.fold(axes, &|row| row.iter().copied().fold(f64::NEG_INFINITY, larger))?;
        let (x, y, axes) = (self.clone(), largest.clone(), axes.to_vec());
        Ok(largest.backward(self, move |g| {
            let is_largest = x.each_pair(&y, &|x, y| f64::from(x == y))?;
            g.div(&is_largest.sum(&axes)?)?.mul(&is_largest)
        }))
    }

    /// The `p`-norm. Its gradient is zero where it has none.
    pub fn norm(&self, p: f64, axes: &[usize]) -> Answer<Self> {
        let magnitude = self.abs()?;
        if p.is_infinite() {
            require!(p > 0.0 || self.extent(axes) > 0, "an empty axis has no smallest element");
            return magnitude.scale(sign(p))?.max(axes)?.scale(sign(p));
        }
        if p == 0.0 {
            return magnitude.map(|x| f64::from(x != 0.0), |_, _| 0.0)?.sum(axes);
        }
        let norm = magnitude.fold(axes, &|row| row.iter().map(|x| x.powf(p)).sum::<f64>().powf(1.0 / p))?;
        let (x, y) = (magnitude.clone(), norm.clone());
        let slope = move |x: f64, y: f64| if x == 0.0 || y == 0.0 { 0.0 } else { (x / y).powf(p - 1.0) };
        Ok(norm.backward(&magnitude, move |g| g.mul(&x.each_pair(&y, &slope)?)))
    }

    /// The values less their maximum, so that `exp` cannot overflow.
    fn below_zero(&self, axis: usize) -> Answer<Self> {
        require!(self.is_real(), "expected real floating numbers, found {self}");
        let x = self.detach().widened();
        x.sub(&x.max(&[axis])?)
    }

    pub fn softmax(&self, axis: usize) -> Answer<Self> {
        let powers = self.below_zero(axis)?.exp()?;
        let y = powers.div(&powers.sum(&[axis])?)?;
        Ok(y.cast(self.dtype()).backward(self, move |g| {
            let g = g.widened();
            y.mul(&g.sub(&g.mul(&y)?.sum(&[axis])?)?)
        }))
    }

    pub fn log_softmax(&self, axis: usize) -> Answer<Self> {
        let shifted = self.below_zero(axis)?;
        let y = shifted.sub(&shifted.exp()?.sum(&[axis])?.log()?)?;
        Ok(y.cast(self.dtype()).backward(self, move |g| {
            let g = g.widened();
            g.sub(&y.exp()?.mul(&g.sum(&[axis])?)?)
        }))
    }
}
