//! The tensor that the Rust modules compute with.

use std::borrow::Cow;
use std::rc::Rc;

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::kernels::Elements;
use super::tape::Slot;
use crate::value::{Answer, DType, Fault, Tensor, element_count, require};

/// More elements than this are refused, not allocated.
const MOST_ELEMENTS: usize = 1 << 31;

/// The number of elements in a tensor that is about to be made.
pub(super) fn count(shape: &[usize]) -> Answer<usize> {
    element_count(shape).filter(|&count| count <= MOST_ELEMENTS).ok_or_else(|| {
        Fault::broke(format_args!("a tensor of shape {shape:?} has more than {MOST_ELEMENTS} elements"))
    })
}

/// The type itself, if there is arithmetic for it.
pub(crate) fn computable(dtype: DType) -> Answer<DType> {
    match DType::RARE.contains(&dtype) {
        true => Err(Fault::unsupported(format_args!("the type {dtype}"))),
        false => Ok(dtype),
    }
}

/// An immutable row-major tensor, with its place on a tape if a gradient flows through it.
#[derive(Clone)]
pub(crate) struct Var {
    dtype: DType,
    pub(super) shape: Vec<usize>,
    pub(super) elements: Rc<Elements>,
    pub(super) slot: Option<Slot>,
}

impl Var {
    /// Rounds the elements to `dtype`, for which they must be the right variant.
    pub(super) fn new(dtype: DType, shape: &[usize], mut elements: Elements) -> Self {
        match (&mut elements, dtype) {
            (Elements::F32(x), DType::F16) => x.iter_mut().for_each(|x| *x = f16::from_f32(*x).to_f32()),
            (Elements::F32(x), DType::Bf16) => x.iter_mut().for_each(|x| *x = bf16::from_f32(*x).to_f32()),
            (Elements::Int(x), DType::I32) => x.iter_mut().for_each(|x| *x = i64::from(*x as i32)),
            (Elements::Int(x), DType::U8) => x.iter_mut().for_each(|x| *x = i64::from(*x as u8)),
            (Elements::Int(x), DType::Bool) => x.iter_mut().for_each(|x| *x = i64::from(*x != 0)),
            _ => {}
        }
        Self { dtype, shape: shape.to_vec(), elements: Rc::new(elements), slot: None }
    }

    pub(super) fn from_reals(dtype: DType, shape: &[usize], values: Vec<f64>) -> Self {
        let elements = match dtype {
            DType::F64 => Elements::F64(values),
            DType::F32 | DType::F16 | DType::Bf16 => {
                Elements::F32(values.iter().map(|&x| x as f32).collect())
            }
            DType::C64 => Elements::C64(values.iter().map(|&x| (x as f32).into()).collect()),
            DType::C128 => Elements::C128(values.iter().map(|&x| x.into()).collect()),
            DType::Bool => Elements::Int(values.iter().map(|&x| i64::from(x != 0.0)).collect()),
            _ => Elements::Int(values.iter().map(|&x| x as i64).collect()),
        };
        Self::new(dtype, shape, elements)
    }

    pub(super) fn from_complexes(dtype: DType, shape: &[usize], values: Vec<Complex64>) -> Self {
        let narrow = |z: &Complex64| Complex32::new(z.re as f32, z.im as f32);
        match dtype {
            DType::C128 => Self::new(dtype, shape, Elements::C128(values)),
            DType::C64 => Self::new(dtype, shape, Elements::C64(values.iter().map(narrow).collect())),
            _ => Self::from_reals(dtype, shape, values.iter().map(|z| z.re).collect()),
        }
    }

    pub(super) fn from_integers(shape: &[usize], values: Vec<i64>) -> Self {
        Self::new(DType::I64, shape, Elements::Int(values))
    }

    pub fn scalar(dtype: DType, value: f64) -> Self {
        Self::from_reals(dtype, &[], vec![value])
    }

    pub fn full(dtype: DType, shape: &[usize], value: f64) -> Answer<Self> {
        Ok(Self::from_reals(dtype, shape, vec![value; count(shape)?]))
    }

    /// Other values, with this tensor's type and shape and no gradient.
    pub(super) fn like(&self, values: Vec<f64>) -> Self {
        Self::from_reals(self.dtype, &self.shape, values)
    }

    pub fn from_tensor(tensor: &Tensor) -> Answer<Self> {
        let (dtype, shape) = (computable(tensor.dtype())?, tensor.shape());
        count(shape)?;
        Ok(match dtype {
            DType::F32 => Self::new(dtype, shape, Elements::F32(tensor.to_vec()?)),
            DType::F64 => Self::new(dtype, shape, Elements::F64(tensor.to_vec()?)),
            DType::I64 => Self::from_integers(shape, tensor.to_vec()?),
            _ => Self::from_complexes(dtype, shape, tensor.numbers()),
        })
    }

    pub fn to_tensor(&self) -> Answer<Tensor> {
        let tensor = match &*self.elements {
            Elements::F32(x) => Tensor::new(&self.shape, x),
            Elements::F64(x) => Tensor::new(&self.shape, x),
            Elements::C64(x) => Tensor::new(&self.shape, x),
            Elements::C128(x) => Tensor::new(&self.shape, x),
            Elements::Int(x) => Tensor::new(&self.shape, x),
        };
        Ok(tensor?.cast(self.dtype))
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn numel(&self) -> usize {
        self.shape.iter().product()
    }

    /// The axis that `dim` names, counting from the end if it is negative. A scalar has one, as in PyTorch.
    pub(super) fn axis(&self, dim: i64) -> Answer<usize> {
        wrap(dim, self.rank().max(1))
    }

    /// The size of an axis.
    pub(super) fn size(&self, dim: i64) -> Answer<usize> {
        Ok(self.shape[wrap(dim, self.rank())?])
    }

    pub(super) fn is_real(&self) -> bool {
        self.dtype.is_floating() && !self.dtype.is_complex()
    }

    pub(super) fn is_half(&self) -> bool {
        matches!(self.dtype, DType::F16 | DType::Bf16)
    }

    /// The real parts of the elements.
    pub(super) fn reals(&self) -> Cow<'_, [f64]> {
        match &*self.elements {
            Elements::F64(x) => Cow::Borrowed(x),
            Elements::F32(x) => x.iter().map(|&x| f64::from(x)).collect(),
            Elements::C64(x) => x.iter().map(|z| f64::from(z.re)).collect(),
            Elements::C128(x) => x.iter().map(|z| z.re).collect(),
            Elements::Int(x) => x.iter().map(|&x| x as f64).collect(),
        }
    }

    pub(super) fn complexes(&self) -> Cow<'_, [Complex64]> {
        match &*self.elements {
            Elements::C128(x) => Cow::Borrowed(x),
            Elements::C64(x) => x.iter().map(|z| Complex64::new(z.re.into(), z.im.into())).collect(),
            _ => self.reals().iter().map(|&x| x.into()).collect(),
        }
    }

    pub(super) fn integers(&self) -> Answer<&[i64]> {
        match &*self.elements {
            Elements::Int(x) => Ok(x),
            _ => Err(Fault::rejected(format_args!("expected a tensor of integers, found {self}"))),
        }
    }

    /// The elements as positions in an axis of this size.
    pub(super) fn positions(&self, size: usize) -> Answer<Vec<usize>> {
        self.integers()?.iter().map(|&index| position(index, size)).collect()
    }

    /// A number as this tensor's type holds it, so that comparing them finds ties.
    pub(super) fn rounded(&self, number: f64) -> f64 {
        if self.is_real() { Self::scalar(self.dtype, number).reals()[0] } else { number }
    }

    /// Whether the two are views of the same elements.
    pub fn shares_elements(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.elements, &other.elements)
    }

    /// Equal for two living variables exactly when they [share their elements](Self::shares_elements).
    pub(super) fn address(&self) -> usize {
        Rc::as_ptr(&self.elements).addr()
    }

    /// The same values, through which no gradient flows.
    pub fn detach(&self) -> Self {
        Self { slot: None, ..self.clone() }
    }

    pub fn cast(&self, dtype: DType) -> Self {
        let cast = match &*self.elements {
            _ if dtype == self.dtype => return self.clone(),
            Elements::F32(_) if dtype == DType::F32 => self.relabelled(dtype),
            Elements::Int(x) if !dtype.is_floating() => {
                Self::new(dtype, &self.shape, Elements::Int(x.clone()))
            }
            _ if self.dtype.is_complex() => Self::from_complexes(dtype, &self.shape, self.complexes().into()),
            _ => Self::from_reals(dtype, &self.shape, self.reals().into()),
        };
        cast.passing_to(self)
    }

    /// The same elements under another type, which must hold them exactly and in the same variant.
    pub(super) fn relabelled(&self, dtype: DType) -> Self {
        Self { dtype, ..self.detach() }
    }

    /// The tensor in the type that its arithmetic is done in.
    pub(super) fn widened(&self) -> Self {
        if self.is_half() { self.cast(DType::F32) } else { self.clone() }
    }

    pub(super) fn require_type_of(&self, other: &Self) -> Answer<()> {
        require!(self.dtype == other.dtype, "{self} and {other} must have the same type");
        Ok(())
    }

    pub(super) fn require_shape(&self, name: &str, shape: &[usize]) -> Answer<()> {
        require!(self.shape == shape, "`{name}` must have the shape {shape:?}, but is {self}");
        Ok(())
    }

    pub(super) fn require_rank(&self, ranks: &[usize]) -> Answer<()> {
        require!(ranks.contains(&self.rank()), "expected a number of axes in {ranks:?}, found {self}");
        Ok(())
    }
}

/// An index that may count from the end.
pub(super) fn wrap(index: i64, size: usize) -> Answer<usize> {
    let wrapped = if index < 0 { index + size as i64 } else { index };
    require!((0..size as i64).contains(&wrapped), "{index} is out of range for {size}");
    Ok(wrapped as usize)
}

/// An index that may not.
pub(super) fn position(index: i64, size: usize) -> Answer<usize> {
    require!((0..size as i64).contains(&index), "the index {index} is out of range for a size of {size}");
    Ok(index as usize)
}

impl std::fmt::Display for Var {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}
