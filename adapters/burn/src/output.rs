//! What a call returns: burn tensors of any rank, in PyTorch's structure.

use burn::prelude::*;
use burn::tensor::Gradients;
use nnparity::{Answer, Context, DType, Fault, Value};

use crate::convert::{from_burn, reshaped, to_burn, trimmed};

/// The dot product of one output with its upstream gradient, if autodiff tracks that output.
type Weigh = Box<dyn FnOnce(&nnparity::Tensor) -> Answer<Option<Tensor<1>>>>;

/// A call's result. A burn tensor converts to it, and so does a pair, `Vec` or `Option` of them, or a dict as an
/// array of names and outputs.
pub struct Output {
    pub(crate) value: Value,
    /// One for each floating tensor of `value`, in order.
    floats: Vec<Weigh>,
}

impl Output {
    /// A tensor of one element as a scalar. burn has none, so its losses are vectors.
    pub fn scalar(tensor: Tensor<1>) -> Answer<Self> {
        Self::from(tensor).trimmed(0)
    }

    /// A tensor without the leading axes that were added for burn.
    pub(crate) fn trimmed(self, rank: usize) -> Answer<Self> {
        let value = trimmed(&self.value.to()?, rank)?.into();
        Ok(Self { value, ..self })
    }

    /// A tensor without those axes, which burn's reductions keep.
    pub(crate) fn without_axes(self, axes: &[usize]) -> Answer<Self> {
        let tensor: nnparity::Tensor = self.value.to()?;
        let kept =
            tensor.shape().iter().enumerate().filter(|&(axis, &size)| size != 1 || !axes.contains(&axis));
        let value = reshaped(&tensor, &kept.map(|(_, &size)| size).collect::<Vec<_>>())?.into();
        Ok(Self { value, ..self })
    }

    /// A tensor whose last axis holds real and imaginary parts, as complex numbers.
    pub(crate) fn into_complex(self) -> Answer<Self> {
        let pairs: nnparity::Tensor = self.value.to()?;
        let (real, shape) = (pairs.dtype(), pairs.shape().to_vec());
        let complex = match real {
            DType::F32 => DType::C64,
            DType::F64 => DType::C128,
            _ => return Err(Fault::unsupported(format_args!("complex numbers of {real}"))),
        };
        let value = nnparity::Tensor::from_bytes(complex, &shape[..shape.len() - 1], &pairs.bytes())?.into();
        let of_pairs = |weigh: Weigh| -> Weigh {
            let shape = shape.clone();
            Box::new(move |upstream| weigh(&nnparity::Tensor::from_bytes(real, &shape, &upstream.bytes())?))
        };
        Ok(Self { value, floats: self.floats.into_iter().map(of_pairs).collect() })
    }

    /// Runs burn's backward pass from the case's upstream gradients. `None` if no output is tracked.
    pub(crate) fn backward(self, cx: &Context) -> Answer<Option<Gradients>> {
        let mut terms = Vec::new();
        for (index, weigh) in self.floats.into_iter().enumerate() {
            terms.extend(weigh(&cx.upstream(index)?)?);
        }
        Ok(terms.into_iter().reduce(Tensor::add).map(|total| total.backward()))
    }

    pub(crate) fn plain(value: impl Into<Value>) -> Self {
        Self { value: value.into(), floats: Vec::new() }
    }

    fn gather(items: impl IntoIterator<Item = Self>, structure: impl FnOnce(Vec<Value>) -> Value) -> Self {
        let (values, floats): (_, Vec<_>) = items.into_iter().map(|item| (item.value, item.floats)).unzip();
        Self { value: structure(values), floats: floats.into_iter().flatten().collect() }
    }
}

impl<const D: usize> From<Tensor<D>> for Output {
    fn from(tensor: Tensor<D>) -> Self {
        let value = from_burn(tensor.clone()).into();
        let weigh = move |upstream: &nnparity::Tensor| -> Result<_, Fault> {
            if !tensor.is_tracked() {
                return Ok(None);
            }
            if upstream.numel() == 0 {
                return Ok(Some(tensor.sum()));
            }
            let upstream = to_burn(&reshaped(upstream, &tensor.dims())?, &tensor.device())?;
            Ok(Some(tensor.mul(upstream).sum()))
        };
        Self { value, floats: vec![Box::new(weigh)] }
    }
}

impl<const D: usize> From<Tensor<D, Int>> for Output {
    fn from(tensor: Tensor<D, Int>) -> Self {
        Self::plain(from_burn(tensor))
    }
}

impl<const D: usize> From<Tensor<D, Bool>> for Output {
    fn from(tensor: Tensor<D, Bool>) -> Self {
        Self::plain(from_burn(tensor))
    }
}

impl<T: Into<Self>> From<Option<T>> for Output {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::plain(Value::None), Into::into)
    }
}

impl<T: Into<Self>> From<Vec<T>> for Output {
    fn from(items: Vec<T>) -> Self {
        Self::gather(items.into_iter().map(Into::into), Value::List)
    }
}

impl<A: Into<Self>, B: Into<Self>> From<(A, B)> for Output {
    fn from((first, second): (A, B)) -> Self {
        Self::gather([first.into(), second.into()], Value::Tuple)
    }
}

impl<T: Into<Self>, const N: usize> From<[(&str, T); N]> for Output {
    fn from(entries: [(&str, T); N]) -> Self {
        let (names, items): (Vec<_>, Vec<_>) =
            entries.into_iter().map(|(name, item)| (name.to_owned(), item.into())).unzip();
        Self::gather(items, |values| Value::Map(names.into_iter().zip(values).collect()))
    }
}
