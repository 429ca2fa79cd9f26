//! The tensor that sides and the harness exchange. It holds numbers and does no arithmetic.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayBase, ArrayD, ArrayViewD, Data, Dimension, IxDyn, ShapeBuilder};
use num_complex::Complex64;

use super::dtype::Number;
use super::{Answer, DType, Element, Fault, Misread, Storage, for_element};

/// An immutable, strided view of shared memory. Cloning copies no elements.
#[derive(Clone)]
pub struct Tensor {
    dtype: DType,
    /// The shape, then the strides.
    axes: Arc<[usize]>,
    offset: usize,
    storage: Arc<Storage>,
    requires_grad: bool,
}

/// Equal for two living tensors exactly when they are [the same](Tensor::is_same).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TensorId {
    storage_address: usize,
    dtype: DType,
    offset: usize,
    axes: Arc<[usize]>,
}

/// The number of elements in a shape, or `None` if it is too large to address.
pub(crate) fn element_count(shape: &[usize]) -> Option<usize> {
    let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size.max(1)))?;
    (count <= isize::MAX as usize).then(|| shape.iter().product())
}

pub(crate) fn row_major_strides(shape: &[usize]) -> Vec<usize> {
    let mut strides = vec![1usize; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis].max(1));
    }
    strides
}

/// How many elements lie from a view's first to its last, both included.
pub(crate) fn span(shape: &[usize], strides: &[usize]) -> Option<usize> {
    if element_count(shape)? == 0 {
        return Some(0);
    }
    let mut axes = shape.iter().zip(strides);
    axes.try_fold(1usize, |span, (size, stride)| span.checked_add((size - 1).checked_mul(*stride)?))
}

impl Tensor {
    /// A tensor of the given shape, from its elements in row-major order.
    pub fn new<T: Element>(shape: &[usize], elements: &[T]) -> Answer<Self> {
        Self::from_bytes(T::DTYPE, shape, bytemuck::cast_slice(elements))
    }

    /// A tensor from the native-endian bytes of its elements in row-major order.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Answer<Self> {
        if element_count(shape).and_then(|count| count.checked_mul(dtype.size())) != Some(bytes.len()) {
            let count = bytes.len() as f64 / dtype.size() as f64;
            return Err(Fault::broke(format_args!("{count} elements do not make the shape {shape:?}")));
        }
        Self::view_of(Arc::new(Storage::copy_of(bytes)), dtype, shape, &row_major_strides(shape), 0)
    }

    /// A view of `storage`, with strides and offset in elements. Every tensor is made here, so that
    /// none reaches outside its memory.
    pub(crate) fn view_of(
        storage: Arc<Storage>,
        dtype: DType,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Answer<Self> {
        let length = span(shape, strides).filter(|_| shape.len() == strides.len());
        let end = length.and_then(|length| length.checked_add(offset)?.checked_mul(dtype.size()));
        if end.is_none_or(|end| end > storage.bytes().len()) {
            return Err(Fault::broke(format_args!(
                "a {dtype} tensor of shape {shape:?}, strides {strides:?} and offset {offset} does not fit \
                 in its {} bytes",
                storage.bytes().len()
            )));
        }
        if !storage.bytes().as_ptr().addr().is_multiple_of(dtype.real().size()) {
            return Err(Fault::broke(format_args!("the memory of a {dtype} tensor is not aligned")));
        }
        let axes = shape.iter().chain(strides).copied().collect();
        let tensor = Self { dtype, axes, offset, storage, requires_grad: false };
        if dtype == DType::Bool && tensor.spanned_bytes().iter().any(|&byte| byte > 1) {
            return Err(Fault::broke("a bool tensor holds a byte other than 0 and 1"));
        }
        Ok(tensor)
    }

    /// Zeros that take no memory, whatever the shape. Shape rules work on these.
    pub(crate) fn placeholder(dtype: DType, shape: &[usize]) -> Answer<Self> {
        let zero = Arc::new(Storage::zeroed(dtype.size()));
        Self::view_of(zero, dtype, shape, &vec![0; shape.len()], 0)
            .map_err(|_| Fault::rejected(format_args!("the shape {shape:?} has too many elements to count")))
    }

    /// A tensor of any type, from numbers in row-major order that are rounded to it.
    pub(crate) fn from_numbers(
        dtype: DType,
        shape: &[usize],
        numbers: impl IntoIterator<Item = impl Into<Complex64>>,
    ) -> Answer<Self> {
        let numbers = &mut numbers.into_iter().map(Into::into);
        Self::rounded(dtype, shape, numbers)
    }

    fn rounded(dtype: DType, shape: &[usize], numbers: &mut dyn Iterator<Item = Complex64>) -> Answer<Self> {
        for_element!(dtype, T => Self::collected(shape, numbers.map(T::narrow)))
    }

    /// Writes the elements straight into a new storage, so that a large tensor is never held twice.
    fn collected<T: Element>(shape: &[usize], mut elements: impl Iterator<Item = T>) -> Answer<Self> {
        let misfit = |count| Fault::broke(format_args!("{count} elements do not make the shape {shape:?}"));
        let most = elements.size_hint().1.unwrap_or(usize::MAX);
        let Some(wanted) = element_count(shape).filter(|&wanted| wanted <= most) else {
            return Err(misfit(most));
        };
        let mut storage = Storage::zeroed(wanted.saturating_mul(size_of::<T>()));
        let slots: &mut [T] = bytemuck::checked::cast_slice_mut(storage.bytes_mut());
        let written = slots.iter_mut().zip(&mut elements).map(|(slot, element)| *slot = element).count();
        let count = written + elements.count();
        if count != wanted {
            return Err(misfit(count));
        }
        Self::view_of(Arc::new(storage), T::DTYPE, shape, &row_major_strides(shape), 0)
    }

    /// A row-major tensor of the converted elements. `T` must be the tensor's type.
    fn converted<T: Element, U: Element>(&self, convert: impl Fn(T) -> U) -> Answer<Self> {
        let view = self.typed_view::<T>();
        match view.as_slice() {
            Some(elements) => Self::collected(self.shape(), elements.iter().map(|&x| convert(x))),
            None => Self::collected(self.shape(), view.iter().map(|&x| convert(x))),
        }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.axes[..self.axes.len() / 2]
    }

    /// The distance, in elements, between neighbours along each axis.
    pub fn strides(&self) -> &[usize] {
        &self.axes[self.axes.len() / 2..]
    }

    /// How many elements of the underlying buffer come before the first.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of elements.
    pub fn numel(&self) -> usize {
        self.shape().iter().product()
    }

    /// For an argument, whether its gradient is wanted. For state, whether it is a parameter.
    pub fn requires_grad(&self) -> bool {
        self.requires_grad
    }

    /// The same tensor with [`requires_grad`](Self::requires_grad) set.
    pub fn with_requires_grad(self, requires_grad: bool) -> Self {
        Self { requires_grad, ..self }
    }

    /// Whether the two are one tensor: an argument given twice, or tied weights.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
            && (self.dtype, self.offset, &self.axes) == (other.dtype, other.offset, &other.axes)
    }

    /// A key for finding the same tensor in a map. It does not keep the tensor alive.
    pub(crate) fn identity(&self) -> TensorId {
        let storage_address = Arc::as_ptr(&self.storage).addr();
        TensorId { storage_address, dtype: self.dtype, offset: self.offset, axes: self.axes.clone() }
    }

    pub(crate) fn storage(&self) -> &Arc<Storage> {
        &self.storage
    }

    /// Whether the elements lie in row-major order with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let mut axes = self.shape().iter().zip(self.strides()).rev();
        let packed = |inner, (&size, &stride)| (size == 1 || stride == inner).then(|| inner * size);
        self.numel() == 0 || axes.try_fold(1usize, packed).is_some()
    }

    fn spanned_bytes(&self) -> &[u8] {
        let length = span(self.shape(), self.strides()).expect("checked when the tensor was made");
        &self.storage.bytes()[self.offset * self.dtype.size()..][..length * self.dtype.size()]
    }

    fn typed_view<T: Element>(&self) -> ArrayViewD<'_, T> {
        let elements = bytemuck::checked::cast_slice(self.spanned_bytes());
        let strides = if elements.is_empty() { vec![0; self.shape().len()] } else { self.strides().to_vec() };
        ArrayViewD::from_shape(IxDyn(self.shape()).strides(IxDyn(&strides)), elements)
            .expect("checked when the tensor was made")
    }

    /// The elements' bytes in row-major order; a copy only if the tensor is not contiguous.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if self.is_contiguous() {
            return Cow::Borrowed(self.spanned_bytes());
        }
        for_element!(self.dtype, T => {
            let elements: Vec<T> = self.typed_view().iter().copied().collect();
            Cow::Owned(bytemuck::cast_slice(&elements).to_vec())
        })
    }

    /// An ndarray view with the tensor's real strides. `T` must be its type: nothing is converted.
    pub fn view<T: Element>(&self) -> Answer<ArrayViewD<'_, T>> {
        if self.dtype != T::DTYPE {
            let misread =
                (self.dtype.is_floating() && T::DTYPE.is_floating()).then_some(Misread::Precision(T::DTYPE));
            return Err(Fault {
                misread,
                ..Fault::broke(format_args!("a {} tensor was read as {}", self.dtype, T::DTYPE))
            });
        }
        Ok(self.typed_view())
    }

    /// The elements in row-major order. `T` must be the tensor's type.
    pub fn to_vec<T: Element>(&self) -> Answer<Vec<T>> {
        let view = self.view::<T>()?;
        Ok(view.as_slice().map_or_else(|| view.iter().copied().collect(), <[T]>::to_vec))
    }

    /// A row-major ndarray copy. `T` must be the tensor's type.
    pub fn to_array<T: Element>(&self) -> Answer<ArrayD<T>> {
        Ok(ArrayD::from_shape_vec(self.shape(), self.to_vec()?)?)
    }

    fn map_numbers<U>(&self, convert: impl Fn(Complex64) -> U) -> Vec<U> {
        for_element!(self.dtype, T => {
            let view = self.typed_view::<T>();
            match view.as_slice() {
                Some(elements) => elements.iter().map(|x| convert(x.widen())).collect(),
                None => view.iter().map(|x| convert(x.widen())).collect(),
            }
        })
    }

    /// The elements of any type as complex numbers, in row-major order.
    pub(crate) fn numbers(&self) -> Vec<Complex64> {
        self.map_numbers(|z| z)
    }

    /// The real parts of the elements of any type, in row-major order.
    pub(crate) fn reals(&self) -> Vec<f64> {
        self.map_numbers(|z| z.re)
    }

    /// The values rounded to another type, in row-major order; the same tensor if it has that type.
    pub fn cast(&self, dtype: DType) -> Self {
        if dtype == self.dtype {
            return self.clone();
        }
        let cast = match (self.dtype, dtype) {
            // Every narrow case makes this one, for its run in f64.
            (DType::F32, DType::F64) => self.converted::<f32, _>(f64::from),
            // Through f64, large ones would lose their last digits.
            (DType::I64, DType::U64) | (DType::U64, DType::I64) => {
                Self::from_bytes(dtype, self.shape(), &self.bytes())
            }
            _ => for_element!(self.dtype, T => {
                Self::rounded(dtype, self.shape(), &mut self.typed_view::<T>().iter().map(|x| x.widen()))
            }),
        };
        cast.expect("the shape is unchanged").with_requires_grad(self.requires_grad)
    }

    /// A row-major copy in memory of its own.
    pub(crate) fn duplicate(&self) -> Self {
        let copy = for_element!(self.dtype, T => self.converted(|x: T| x));
        copy.expect("the shape is unchanged").with_requires_grad(self.requires_grad)
    }

    /// An equal tensor with the same layout that is not [the same](Self::is_same).
    #[cfg(feature = "script")]
    pub(crate) fn relocated(&self) -> Self {
        Self { storage: Arc::new(Storage::clone(&self.storage)), ..self.clone() }
    }

    /// A view of some of the indices along an axis.
    pub(crate) fn sliced(&self, axis: usize, indices: std::ops::Range<usize>) -> Self {
        assert!(indices.end <= self.shape()[axis], "{self} has no indices {indices:?} along axis {axis}");
        let mut axes = self.axes.to_vec();
        axes[axis] = indices.len();
        let skipped = if self.numel() == 0 || indices.is_empty() { 0 } else { indices.start };
        Self { axes: axes.into(), offset: self.offset + skipped * self.strides()[axis], ..self.clone() }
    }

    /// A view with two axes swapped.
    pub(crate) fn swap_axes(&self, a: usize, b: usize) -> Self {
        let mut axes = self.axes.to_vec();
        axes.chunks_mut(self.shape().len()).for_each(|half| half.swap(a, b));
        Self { axes: axes.into(), ..self.clone() }
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> From<ArrayBase<S, D>> for Tensor {
    fn from(array: ArrayBase<S, D>) -> Self {
        let ordered = array.as_standard_layout();
        let elements = ordered.as_slice().expect("a standard layout is one slice");
        Self::new(array.shape(), elements).expect("an array's elements fill its shape")
    }
}

/// Equal type, shape and bits, whatever the layout.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype
            && self.shape() == other.shape()
            && (self.is_same(other) || self.bytes() == other.bytes())
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape())
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        if self.numel() > 64 {
            return Ok(());
        }
        for_element!(self.dtype, T => write!(f, " {:?}", self.typed_view::<T>().iter().collect::<Vec<_>>()))
    }
}
