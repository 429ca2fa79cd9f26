//! Tensors in both directions.

use std::cmp::Reverse;

use candle_core::backprop::GradStore;
use candle_core::{DType, Device, Tensor, Var};
use nnparity::{Answer, Fault, Port};

const DTYPES: [(nnparity::DType, DType); 8] = [
    (nnparity::DType::F64, DType::F64),
    (nnparity::DType::F32, DType::F32),
    (nnparity::DType::F16, DType::F16),
    (nnparity::DType::Bf16, DType::BF16),
    (nnparity::DType::I64, DType::I64),
    (nnparity::DType::I32, DType::I32),
    (nnparity::DType::U8, DType::U8),
    (nnparity::DType::Bool, DType::U8),
];

pub(crate) fn candle_dtype(dtype: nnparity::DType) -> Answer<DType> {
    let found = DTYPES.iter().find(|pair| pair.0 == dtype);
    found.map(|pair| pair.1).ok_or_else(|| Fault::unsupported(format_args!("candle has no {dtype}")))
}

/// A candle tensor on the CPU with the same values, lying in memory the same way. Booleans become `u8`.
pub fn to_candle(tensor: &nnparity::Tensor) -> Answer<Tensor> {
    Ok(Leaf::new(tensor, false)?.tensor)
}

/// A copy of a candle tensor. `u32`, which candle uses for indices, becomes `i64`.
pub fn from_candle(tensor: &Tensor) -> Answer<nnparity::Tensor> {
    if tensor.dtype() == DType::U32 {
        return from_candle(&tensor.to_dtype(DType::I64)?);
    }
    let lacking = || Fault::unsupported(format_args!("nnparity has no {}", tensor.dtype().as_str()));
    let (dtype, _) = DTYPES.iter().find(|pair| pair.1 == tensor.dtype()).ok_or_else(lacking)?;
    let mut bytes = Vec::new();
    tensor.write_bytes(&mut bytes)?;
    nnparity::Tensor::from_bytes(*dtype, tensor.dims(), &bytes)
}

/// Lets `tap!` take candle's tensors.
pub(crate) fn with_taps(port: Port) -> Port {
    port.tappable(from_candle, |old: &Tensor, new| Ok(to_candle(new)?.to_dtype(old.dtype())?))
}

/// A case's tensor as a view of a buffer. A variable is always contiguous, so it is the buffer that is one.
#[derive(Clone)]
pub(crate) struct Leaf {
    pub tensor: Tensor,
    pub source: nnparity::Tensor,
    buffer: Tensor,
}

impl Leaf {
    pub fn new(source: &nnparity::Tensor, is_variable: bool) -> Answer<Self> {
        let dtype = candle_dtype(source.dtype())?;
        let mut buffer = Tensor::from_raw_buffer(&source.bytes(), dtype, source.shape(), &Device::Cpu)?;
        if !source.is_contiguous() {
            buffer = buffer.permute(stored_order(source))?.force_contiguous()?;
        }
        if source.offset() > 0 {
            // NaN, so that reading outside the view spoils the result.
            let margin = Tensor::full(f32::NAN, source.offset(), &Device::Cpu)?.to_dtype(dtype)?;
            buffer = Tensor::cat(&[&margin, &buffer.flatten_all()?, &margin], 0)?;
        }
        if is_variable {
            buffer = Var::from_tensor(&buffer)?.into_inner();
        }
        Ok(Self { tensor: view_like(source, &buffer)?, source: source.clone(), buffer })
    }

    /// Takes the gradient out, so that a leaf with two names gives it once.
    pub fn take_gradient(&self, gradients: &mut GradStore) -> Answer<Option<nnparity::Tensor>> {
        let gradient = gradients.remove(&self.buffer).filter(|_| self.source.requires_grad());
        gradient.map(|buffer| from_candle(&view_like(&self.source, &buffer)?)).transpose()
    }
}

/// The axes, from the outermost in memory to the innermost.
fn stored_order(source: &nnparity::Tensor) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..source.shape().len()).collect();
    if !source.is_contiguous() {
        axes.sort_by_key(|&axis| Reverse(source.strides()[axis]));
    }
    axes
}

fn view_like(source: &nnparity::Tensor, buffer: &Tensor) -> candle_core::Result<Tensor> {
    let order = stored_order(source);
    let mut view = buffer.clone();
    if source.offset() > 0 {
        let stored: Vec<usize> = order.iter().map(|&axis| source.shape()[axis]).collect();
        view = view.narrow(0, source.offset(), source.numel())?.reshape(stored)?;
    }
    if !order.is_sorted() {
        let mut inverse: Vec<usize> = (0..order.len()).collect();
        inverse.sort_by_key(|&place| order[place]);
        view = view.permute(inverse)?;
    }
    Ok(view)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_comes_back_unchanged() {
        let numbers = nnparity::Tensor::new(&[2, 3], &[0.0, 1.0, 2.0, 3.0, 4.0, 100.0]).unwrap();
        for (dtype, _) in &DTYPES[..7] {
            let tensor = numbers.cast(*dtype);
            assert_eq!(from_candle(&to_candle(&tensor).unwrap()).unwrap(), tensor);
        }
    }

    #[test]
    fn strided_indices_arrive_in_order_as_i64() {
        let indices = Tensor::new(&[[1u32, 2], [3, 4]], &Device::Cpu).unwrap().t().unwrap();
        assert_eq!(from_candle(&indices).unwrap().to_vec::<i64>().unwrap(), [1, 3, 2, 4]);
    }
}
