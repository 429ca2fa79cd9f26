//! Tensors between nnparity and burn.

use burn::prelude::*;
use burn::tensor::kind::{Basic, Kind};
use burn::tensor::{self as tensor, bf16, f16};
use nnparity::{Answer, DType, Fault};

/// A tensor as burn's, with its floating type and its layout in memory. A scalar becomes a vector of one,
/// and integers take the device's type.
pub fn to_burn<const D: usize, K: Basic>(tensor: &nnparity::Tensor, device: &Device) -> Answer<Tensor<D, K>> {
    require_rank(tensor, D)?;
    upload(tensor, !tensor.is_contiguous(), device)
}

/// A burn tensor as nnparity's. Integers become i64, as in PyTorch.
pub fn from_burn<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> nnparity::Tensor {
    download(tensor.into_data())
}

pub(crate) fn require_rank(tensor: &nnparity::Tensor, rank: usize) -> Answer<()> {
    if tensor.shape().len().max(1) == rank {
        return Ok(());
    }
    Err(Fault::unsupported(format_args!("{tensor} where burn takes {rank} axes")))
}

/// With as many leading axes of one element as make `D`, and the last two stored swapped if `transposed`.
pub(crate) fn upload<const D: usize, K: Basic>(
    tensor: &nnparity::Tensor,
    transposed: bool,
    device: &Device,
) -> Answer<Tensor<D, K>> {
    let data = data(tensor, D, K::KIND)?;
    if !tensor.dtype().is_floating() {
        return Ok(Tensor::from_data(data, device));
    }
    let options = (device, data.dtype());
    let dense = Tensor::<D, K>::from_data(data, options);
    Ok(if tensor.numel() == 0 {
        dense
    } else if transposed && D >= 2 {
        Tensor::<D, K>::from_data(dense.transpose().into_data(), options).transpose()
    } else if tensor.offset() > 0 {
        let (shape, margin) = (dense.shape(), Tensor::<1, K>::full([tensor.offset()], f32::NAN, options));
        let buffer = Tensor::cat(vec![margin.clone(), dense.reshape([tensor.numel()]), margin], 0);
        buffer.narrow(0, tensor.offset(), tensor.numel()).reshape(shape)
    } else {
        dense
    })
}

pub(crate) fn reshaped(tensor: &nnparity::Tensor, shape: &[usize]) -> Answer<nnparity::Tensor> {
    nnparity::Tensor::from_bytes(tensor.dtype(), shape, &tensor.bytes())
}

/// Drops leading axes of one element until `rank` are left. Any other axis stays, for the harness to see.
pub(crate) fn trimmed(tensor: &nnparity::Tensor, rank: usize) -> Answer<nnparity::Tensor> {
    let shape = tensor.shape();
    let added = shape[..shape.len().saturating_sub(rank)].iter().take_while(|&&size| size == 1).count();
    reshaped(tensor, &shape[added..])
}

pub(crate) fn float_type(dtype: DType) -> Answer<tensor::DType> {
    match dtype {
        DType::F64 => Ok(tensor::DType::F64),
        DType::F32 => Ok(tensor::DType::F32),
        DType::F16 => Ok(tensor::DType::F16),
        DType::Bf16 => Ok(tensor::DType::BF16),
        _ => Err(Fault::unsupported(format_args!("{dtype} as a floating type of burn"))),
    }
}

fn data(tensor: &nnparity::Tensor, rank: usize, kind: Kind) -> Answer<TensorData> {
    let Some(added) = rank.checked_sub(tensor.shape().len()) else {
        return Err(Fault::unsupported(format_args!("{tensor} where burn takes {rank} axes")));
    };
    let shape = [&vec![1; added], tensor.shape()].concat();
    Ok(match (kind, tensor.dtype()) {
        (Kind::Float, DType::F64) => TensorData::new(tensor.to_vec::<f64>()?, shape),
        (Kind::Float, DType::F32) => TensorData::new(tensor.to_vec::<f32>()?, shape),
        (Kind::Float, DType::F16) => TensorData::new(tensor.to_vec::<f16>()?, shape),
        (Kind::Float, DType::Bf16) => TensorData::new(tensor.to_vec::<bf16>()?, shape),
        (Kind::Int, DType::I64 | DType::I32 | DType::U8) => {
            TensorData::new(tensor.cast(DType::I64).to_vec::<i64>()?, shape)
        }
        (Kind::Bool, DType::Bool) => TensorData::new(tensor.to_vec::<bool>()?, shape),
        (kind, _) => return Err(Fault::unsupported(format_args!("{tensor} where burn takes {kind:?}"))),
    })
}

fn download(data: TensorData) -> nnparity::Tensor {
    let shape = data.shape().as_slice();
    let floats = |dtype| nnparity::Tensor::from_bytes(dtype, shape, data.as_bytes());
    let tensor = match data.dtype() {
        tensor::DType::F64 => floats(DType::F64),
        tensor::DType::F16 => floats(DType::F16),
        tensor::DType::BF16 => floats(DType::Bf16),
        tensor::DType::F32 | tensor::DType::Flex32 => floats(DType::F32),
        tensor::DType::QFloat(_) => nnparity::Tensor::new(shape, &data.iter::<f32>().collect::<Vec<_>>()),
        tensor::DType::Bool(_) => nnparity::Tensor::new(shape, &data.iter::<bool>().collect::<Vec<_>>()),
        _ => nnparity::Tensor::new(shape, &data.iter::<i64>().collect::<Vec<_>>()),
    };
    tensor.expect("burn's data fills its shape")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_types_survive_the_round_trip() -> Answer<()> {
        let (device, given) =
            (Device::default(), nnparity::Tensor::new(&[2, 3], &[0.0, 1.0, 2.0, 3.0, 4.0, 0.5])?);
        for dtype in [DType::F64, DType::F32, DType::F16, DType::Bf16] {
            let given = given.cast(dtype);
            assert_eq!(from_burn(to_burn::<2, Float>(&given, &device)?), given);
            assert_eq!(from_burn(upload::<2, Float>(&given, true, &device)?), given);
        }
        let (integers, flags) = (given.cast(DType::I64), given.cast(DType::Bool));
        assert_eq!(from_burn(to_burn::<2, Int>(&integers, &device)?), integers);
        assert_eq!(from_burn(to_burn::<2, Bool>(&flags, &device)?), flags);
        Ok(())
    }

    #[test]
    fn another_rank_or_kind_is_refused() -> Answer<()> {
        let (device, given) = (Device::default(), nnparity::Tensor::new(&[2], &[1.0_f32, 2.0])?);
        assert_eq!(
            to_burn::<2, Float>(&given, &device).unwrap_err().message,
            "f32[2] where burn takes 2 axes"
        );
        assert_eq!(to_burn::<1, Int>(&given, &device).unwrap_err().message, "f32[2] where burn takes Int");
        Ok(())
    }
}
