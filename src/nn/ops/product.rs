//! Matrix products.

use super::broadcast_shapes;
use super::shape::broadcast_positions;
use crate::nn::Var;
use crate::nn::kernels::{self, dispatch};
use crate::nn::var::count;
use crate::value::{Answer, DType, require};

impl Var {
    /// The product over the last two axes; those before them broadcast. A vector counts as one row on
    /// the left and as one column on the right.
    pub fn matmul(&self, other: &Self) -> Answer<Self> {
        self.require_type_of(other)?;
        require!(self.dtype() != DType::Bool, "booleans have no matrix product");
        require!(self.rank() > 0 && other.rank() > 0, "{self} and {other} must both have an axis");
        if other.rank() == 1 {
            let product = self.matmul(&other.unsqueeze(1)?)?;
            return product.squeeze(product.rank() - 1);
        }
        let (left, [k, n]) = (self.rank() - 1, [other.size(-2)?, other.size(-1)?]);
        require!(self.shape[left] == k, "{self} and {other} cannot be multiplied");
        if other.rank() == 2 && left != 1 {
            let rows = self.regroup(0..left, &[self.shape[..left].iter().product()])?;
            return rows.matmul(other)?.regroup(0..1, &self.shape[..left]);
        }
        if left == 0 {
            return self.unsqueeze(0)?.matmul(other)?.squeeze(other.rank() - 2);
        }

        let (a, b, m) = (&self.shape[..left - 1], &other.shape[..other.rank() - 2], self.shape[left - 1]);
        let batch = broadcast_shapes(a, b)?;
        let shape = [&batch[..], &[m, n]].concat();
        count(&shape)?;
        let pairs: Vec<_> =
            broadcast_positions(a, &batch)?.into_iter().zip(broadcast_positions(b, &batch)?).collect();
        let elements = dispatch!(&*self.elements, |x| kernels::matmul(x, &other.elements, &pairs, [m, k, n]));
        let (a, b) = (self.clone(), other.clone());
        Ok(Self::new(self.dtype(), &shape, elements)
            .backward(self, move |g| g.matmul(&b.conj().t()?))
            .backward(other, move |g| a.conj().t()?.matmul(g)))
    }

    /// `x Wᵀ + b`.
    pub fn linear(&self, weight: &Self, bias: Option<Self>) -> Answer<Self> {
        weight.require_rank(&[1, 2])?;
        self.require_type_of(weight)?;
        let weight = if weight.rank() == 2 { weight.widened().t()? } else { weight.widened() };
        let product = self.widened().matmul(&weight)?;
        let Some(bias) = bias else { return Ok(product.cast(self.dtype())) };
        self.require_type_of(&bias)?;
        Ok(product.add(&bias.widened().expand(&product.shape)?)?.cast(self.dtype()))
    }
}
