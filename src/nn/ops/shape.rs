//! Operations that move elements. All but `cat` come down to `select` and its adjoint, `scatter`.

use std::rc::Rc;

use crate::nn::Var;
use crate::nn::kernels::{self, dispatch};
use crate::nn::var::count;
use crate::value::{Answer, Fault, element_count, require, row_major_strides};

pub(in crate::nn) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Answer<Vec<usize>> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        require!(*size == other || *size == 1 || other == 1, "the shapes {a:?} and {b:?} do not broadcast");
        *size = if *size == 1 { other } else { *size };
    }
    Ok(shape)
}

/// Where each element of a strided view lies, in row-major order.
fn strided_positions(shape: &[usize], strides: &[usize]) -> Answer<Vec<usize>> {
    if count(shape)? == 0 {
        return Ok(Vec::new());
    }
    let mut positions = vec![0];
    for (&size, &stride) in shape.iter().zip(strides).rev() {
        let block = positions.len();
        for i in 1..size {
            positions.extend_from_within(..block);
            if stride > 0 {
                positions[i * block..].iter_mut().for_each(|position| *position += i * stride);
            }
        }
    }
    Ok(positions)
}

/// For each element of `to`, the element of `from` that is broadcast there.
pub(super) fn broadcast_positions(from: &[usize], to: &[usize]) -> Answer<Vec<usize>> {
    require!(broadcast_shapes(from, to)? == to, "the shape {from:?} does not broadcast to {to:?}");
    let mut strides = vec![0; to.len() - from.len()];
    strides.extend(
        row_major_strides(from).iter().zip(from).map(|(&stride, &n)| if n == 1 { 0 } else { stride }),
    );
    strided_positions(to, &strides)
}

impl Var {
    pub fn reshape(&self, shape: &[usize]) -> Answer<Self> {
        require!(element_count(shape) == Some(self.numel()), "{self} cannot take the shape {shape:?}");
        let (mut reshaped, old) = (self.detach(), self.shape.clone());
        reshaped.shape = shape.to_vec();
        Ok(reshaped.backward(self, move |g| g.reshape(&old)))
    }

    /// Replaces a range of axes by others that hold as many elements.
    pub fn regroup(&self, axes: std::ops::Range<usize>, sizes: &[usize]) -> Answer<Self> {
        require!(axes.start <= axes.end && axes.end <= self.rank(), "{self} has too few axes");
        self.reshape(&[&self.shape[..axes.start], sizes, &self.shape[axes.end..]].concat())
    }

    /// Merges the axes from `first` on into one.
    pub fn flatten_from(&self, first: usize) -> Answer<Self> {
        self.regroup(first..self.rank(), &[self.shape.iter().skip(first).product()])
    }

    pub fn unsqueeze(&self, axis: usize) -> Answer<Self> {
        self.regroup(axis..axis, &[1])
    }

    pub fn squeeze(&self, axis: usize) -> Answer<Self> {
        self.regroup(axis..axis + 1, &[])
    }

    /// A vector of one value per channel, shaped to broadcast along axis 1 of a tensor of this rank.
    pub fn per_channel(&self, rank: usize) -> Answer<Self> {
        self.reshape(&[vec![self.numel()], vec![1; rank.saturating_sub(2)]].concat())
    }

    /// The shape with one axis resized, and the sizes before, of and after that axis.
    fn around(&self, axis: usize, size: usize) -> Answer<(Vec<usize>, [usize; 3])> {
        require!(axis < self.rank(), "{self} has no axis {axis}");
        let mut shape = self.shape.clone();
        shape[axis] = size;
        let outer = if count(&shape)? == 0 { 0 } else { shape[..axis].iter().product() };
        let inner = if outer == 0 { 0 } else { shape[axis + 1..].iter().product() };
        Ok((shape, [outer, self.shape[axis], inner]))
    }

    /// The slices at these positions of an axis; zeros for `OUTSIDE`.
    pub fn select(&self, axis: usize, positions: &Rc<Vec<usize>>) -> Answer<Self> {
        let (shape, sizes) = self.around(axis, positions.len())?;
        let elements = dispatch!(&*self.elements, |x| kernels::select(x, sizes, positions));
        let positions = positions.clone();
        Ok(Self::new(self.dtype(), &shape, elements)
            .backward(self, move |g| g.scatter(axis, &positions, sizes[1])))
    }

    /// Adds the slices along an axis into zeros of the given size, each at its position.
    pub fn scatter(&self, axis: usize, positions: &Rc<Vec<usize>>, size: usize) -> Answer<Self> {
        let (shape, [outer, length, inner]) = self.around(axis, size)?;
        require!(length == positions.len(), "{self} does not have {} slices", positions.len());
        let elements = dispatch!(&*self.elements, |x| kernels::scatter(x, [outer, size, inner], positions));
        let positions = positions.clone();
        Ok(Self::new(self.dtype(), &shape, elements).backward(self, move |g| g.select(axis, &positions)))
    }

    /// The slices at these positions of an axis.
    pub fn index_select(&self, axis: usize, positions: Vec<usize>) -> Answer<Self> {
        let size = self.size(axis as i64)?;
        require!(positions.iter().all(|&position| position < size), "an index is out of range for {self}");
        self.select(axis, &Rc::new(positions))
    }

    /// The elements at these row-major positions, in the given shape.
    pub fn take(&self, positions: Vec<usize>, shape: &[usize]) -> Answer<Self> {
        self.flatten_from(0)?.select(0, &Rc::new(positions))?.reshape(shape)
    }

    /// Runs `batched` on a tensor that has `rank` axes, or one fewer because it is a lone sample.
    pub fn as_batch(&self, rank: usize, batched: &dyn Fn(&Self) -> Answer<Self>) -> Answer<Self> {
        self.require_rank(&[rank - 1, rank])?;
        if self.rank() == rank { batched(self) } else { batched(&self.unsqueeze(0)?)?.squeeze(0) }
    }

    /// The sizes of the last `rank` axes of an image or a batch of them, in which only the batch may be empty.
    pub fn plane(&self, rank: usize) -> Answer<&[usize]> {
        self.require_rank(&[rank + 1, rank + 2])?;
        require!(!self.shape[self.rank() - rank - 1..].contains(&0), "only the batch of {self} may be empty");
        Ok(&self.shape[self.rank() - rank..])
    }

    pub fn narrow(&self, axis: usize, start: usize, length: usize) -> Answer<Self> {
        require!(
            start.saturating_add(length) <= self.size(axis as i64)?,
            "{self} has no {length} slices from {start}"
        );
        self.select(axis, &Rc::new((start..start + length).collect()))
    }

    /// One slice, without the axis.
    pub fn at(&self, axis: usize, index: usize) -> Answer<Self> {
        self.narrow(axis, index, 1)?.squeeze(axis)
    }

    /// The `index`th of `parts` equal pieces of an axis.
    pub fn part(&self, axis: usize, index: usize, parts: usize) -> Answer<Self> {
        let length = self.size(axis as i64)? / parts;
        self.narrow(axis, index * length, length)
    }

    pub fn permute(&self, order: &[usize]) -> Answer<Self> {
        let inverse: Vec<usize> =
            (0..self.rank()).filter_map(|axis| order.iter().position(|&a| a == axis)).collect();
        require!(
            order.len() == self.rank() && inverse.len() == order.len(),
            "{order:?} is no order of the axes of {self}"
        );
        let reordered = |sizes: &[usize]| order.iter().map(|&axis| sizes[axis]).collect::<Vec<_>>();
        let shape = reordered(&self.shape);
        if order.iter().filter(|&&axis| self.shape[axis] != 1).is_sorted() {
            return self.reshape(&shape);
        }
        let positions = strided_positions(&shape, &reordered(&row_major_strides(&self.shape)))?;
        Ok(self.detach().take(positions, &shape)?.backward(self, move |g| g.permute(&inverse)))
    }

    pub fn transpose(&self, a: usize, b: usize) -> Answer<Self> {
        require!(a.max(b) < self.rank(), "{self} has no axis {}", a.max(b));
        let mut order: Vec<usize> = (0..self.rank()).collect();
        order.swap(a, b);
        self.permute(&order)
    }

    /// Swaps the last two axes.
    pub fn t(&self) -> Answer<Self> {
        self.transpose(self.axis(-2)?, self.axis(-1)?)
    }

    pub fn expand(&self, shape: &[usize]) -> Answer<Self> {
        if self.shape == shape {
            return Ok(self.clone());
        }
        Ok(self.detach().take(broadcast_positions(&self.shape, shape)?, shape)?.passing_to(self))
    }

    /// Joins tensors of one type along an axis.
    pub fn cat(parts: &[Self], axis: usize) -> Answer<Self> {
        let (first, others) =
            parts.split_first().ok_or_else(|| Fault::rejected("there is nothing to join"))?;
        for part in parts {
            first.require_type_of(part)?;
            let fits = part.rank() == first.rank()
                && (0..part.rank()).all(|a| a == axis || part.shape[a] == first.shape[a]);
            require!(fits && axis < part.rank(), "{first} and {part} cannot be joined along axis {axis}");
        }
        let (shape, [rows, ..]) = first.around(axis, parts.iter().map(|part| part.shape[axis]).sum())?;
        let others: Vec<_> = others.iter().map(|part| &*part.elements).collect();
        let elements = dispatch!(&*first.elements, |x| kernels::concatenate(x, &others, rows));
        let (mut joined, mut start) = (Self::new(first.dtype(), &shape, elements), 0);
        for part in parts {
            let length = part.shape[axis];
            joined = joined.backward(part, move |g| g.narrow(axis, start, length));
            start += length;
        }
        Ok(joined)
    }

    pub fn stack(parts: &[Self], axis: usize) -> Answer<Self> {
        Self::cat(&parts.iter().map(|part| part.unsqueeze(axis)).collect::<Answer<Vec<_>>>()?, axis)
    }
}
