//! Arithmetic on shapes and types.

use std::fmt;

use crate::value::{Answer, DType, Fault, FromValue, Tensor, Value, require};

/// Sizes and options fit in 64 bits, so neither a difference nor the product of two overflows this.
pub(super) type Size = i128;

/// A tensor without its elements.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shaped {
    pub dtype: DType,
    pub shape: Vec<Size>,
}

impl Shaped {
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn numel(&self) -> Size {
        product(&self.shape)
    }

    /// The shape before its last `count` axes, and those axes. It must have that many.
    pub fn split_last(&self, count: usize) -> (&[Size], &[Size]) {
        self.shape.split_at(self.rank() - count)
    }

    /// The size of the last axis; 1 for a scalar.
    pub fn last(&self) -> Size {
        self.shape.last().copied().unwrap_or(1)
    }

    /// The size of an axis; 1 for a scalar's.
    pub fn size(&self, axis: usize) -> Size {
        self.shape.get(axis).copied().unwrap_or(1)
    }

    pub fn typed(&self, dtype: DType) -> Self {
        Self { dtype, shape: self.shape.clone() }
    }

    pub fn placeholder(&self) -> Answer<Tensor> {
        require!(self.shape.iter().all(|&size| size >= 0), "the shape {:?} has a negative size", self.shape);
        let sizes: Vec<_> = self.shape.iter().map(|&size| size.try_into().unwrap_or(usize::MAX)).collect();
        Tensor::placeholder(self.dtype, &sizes)
    }

    pub fn value(&self) -> Answer<Value> {
        self.placeholder().map(Value::Tensor)
    }

    /// A result of this type, whose shape is these parts in a row.
    pub fn resized(&self, parts: &[&[Size]]) -> Answer<Value> {
        Self { dtype: self.dtype, shape: parts.concat() }.value()
    }

    /// A result with another size along one axis. A scalar stays one.
    pub fn with_size(&self, axis: usize, size: Size) -> Answer<Value> {
        let mut resized = self.clone();
        resized.shape.get_mut(axis).into_iter().for_each(|old| *old = size);
        resized.value()
    }

    /// Without these axes, or with size 1 along them.
    pub fn reduced(&self, axes: &[usize], keep: bool) -> Self {
        let size = |(axis, &size)| if axes.contains(&axis) { keep.then_some(1) } else { Some(size) };
        Self { dtype: self.dtype, shape: self.shape.iter().enumerate().filter_map(size).collect() }
    }

    /// What an element-wise operation on the two gives.
    pub fn with(&self, other: &Self) -> Answer<Self> {
        let dtype = match (self.rank(), other.rank()) {
            (1.., 0) => promote_weakly(self.dtype, other.dtype),
            (0, 1..) => promote_weakly(other.dtype, self.dtype),
            _ => promote(self.dtype, other.dtype),
        };
        Ok(Self { dtype, shape: broadcast(&self.shape, &other.shape)? })
    }
}

impl fmt::Display for Shaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}

impl FromValue for Shaped {
    fn from_value(value: &Value) -> Answer<Self> {
        let tensor: Tensor = value.to()?;
        Ok(Self { dtype: tensor.dtype(), shape: tensor.shape().iter().map(|&size| size as Size).collect() })
    }
}

impl FromValue for Size {
    fn from_value(value: &Value) -> Answer<Self> {
        if matches!(value, Value::Tensor(_)) {
            return Err(depends_on_data("a size given as a tensor"));
        }
        value.to::<i64>().map(Self::from)
    }
}

impl FromValue for DType {
    fn from_value(value: &Value) -> Answer<Self> {
        let unknown = || Fault::rejected(format_args!("expected a type such as \"f32\", found {value}"));
        Self::from_name(&value.to::<String>()?).ok_or_else(unknown)
    }
}

pub(super) fn depends_on_data(cause: &str) -> Fault {
    Fault::unsupported(format_args!("with {cause}, the shape depends on data"))
}

/// Stops at 2^64, past any size, so that the result can be multiplied by one more.
pub(super) fn product(sizes: &[Size]) -> Size {
    let most = Size::from(u64::MAX);
    sizes.iter().fold(1, |product: Size, &size| product.saturating_mul(size).clamp(-most, most))
}

/// Where an axis is, given that negative ones count from the end. A scalar has the axes 0 and -1.
pub(super) fn axis(dim: Size, rank: usize) -> Answer<usize> {
    let count = rank.max(1) as Size;
    require!((-count..count).contains(&dim), "there is no axis {dim} in a tensor with {rank} axes");
    Ok(dim.rem_euclid(count) as usize)
}

pub(super) fn distinct_axes(dims: &[Size], rank: usize) -> Answer<Vec<usize>> {
    let mut axes = Vec::new();
    for &dim in dims {
        let next = axis(dim, rank)?;
        require!(!axes.contains(&next), "axis {next} is repeated in {dims:?}");
        axes.push(next);
    }
    Ok(axes)
}

pub(super) fn broadcast(a: &[Size], b: &[Size]) -> Answer<Vec<Size>> {
    let (mut shape, shorter) = if a.len() < b.len() { (b.to_vec(), a) } else { (a.to_vec(), b) };
    for (size, &other) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
        require!(*size == other || *size == 1 || other == 1, "the shapes {a:?} and {b:?} do not broadcast");
        *size = if *size == 1 { other } else { *size };
    }
    Ok(shape)
}

/// Boolean, integer, real, complex.
fn category(dtype: DType) -> u8 {
    u8::from(dtype != DType::Bool) + u8::from(dtype.is_floating()) + u8::from(dtype.is_complex())
}

/// The type that holds both.
pub(super) fn promote(a: DType, b: DType) -> DType {
    match (a, b) {
        (DType::F16, DType::Bf16) | (DType::Bf16, DType::F16) => DType::F32,
        _ if a.is_floating() && b.is_floating() && a.is_complex() != b.is_complex() => {
            promote(a.complex(), b.complex())
        }
        _ => std::cmp::max_by_key(a, b, |&dtype| (category(dtype), dtype.size())),
    }
}

/// The type of a result where `weak` is a scalar's, which counts only if it is of a higher category.
pub(super) fn promote_weakly(strong: DType, weak: DType) -> DType {
    match category(weak) > category(strong) {
        true if strong.is_floating() => strong.complex(),
        true => weak,
        false => strong,
    }
}
