//! Panics, errors on what PyTorch computes, and results for what it rejects.

use candle_core::DType::{F16, F32, I64};
use candle_nn::{BatchNorm, Embedding, Module, loss, ops};

use super::*;

#[test]
#[should_panic(expected = "no unary function for i64")]
fn pow_panics_on_integers() {
    let _ = filled(1, 6., I64).pow(&filled(1, 2., I64));
}

#[test]
#[should_panic(expected = "divide by zero")]
fn conv1d_panics_on_a_stride_of_zero() {
    let x = filled((1, 1, 1), 1., F32);
    let _ = x.conv1d(&x, 0, 0, 1, 1);
}

#[test]
#[should_panic(expected = "divide by zero")]
fn pooling_panics_on_a_stride_of_zero() {
    let _ = filled((1, 1, 1, 1), 1., F32).max_pool2d_with_stride(1, 0);
}

#[test]
#[should_panic(expected = "divide by zero")]
fn chunk_panics_on_a_count_of_zero() {
    let _ = filled(1, 1., F32).chunk(0, 0);
}

#[test]
fn batch_norm_cannot_train_in_half_precision() -> Result<()> {
    let norm = BatchNorm::new_no_bias(1, filled(1, 0., F16), filled(1, 1., F16), 1e-5)?;
    fails(norm.forward_train(&filled((2, 1), 1., F16)), "dtype mismatch in add");
    Ok(())
}

#[test]
fn look_ups_need_a_contiguous_table() -> Result<()> {
    let (table, indices) = (filled((2, 2), 1., F32).t()?, filled(2, 0., I64));
    fails(loss::nll(&table, &indices), "only supports contiguous");
    fails(Embedding::new(table, 2).forward(&indices), "only supports contiguous");
    Ok(())
}

#[test]
fn some_operations_refuse_an_empty_batch() {
    let empty = filled((0, 2), 0., F32);
    fails(empty.max(1), "empty tensor");
    fails(ops::softmax(&empty, 1), "empty tensor");
    fails(empty.pad_with_same(1, 1, 1), "empty tensor");
    fails(Tensor::cat(&[filled(0, 0., F32), filled((2, 3), 0., F32)], 1), "out of range");
}

#[test]
fn dropout_refuses_a_rate_of_one() {
    fails(ops::dropout(&filled(1, 1., F32), 1.), "has to be in [0, 1)");
}

#[test]
fn batch_norm_trains_on_one_value_and_spoils_its_variance() -> Result<()> {
    let norm = BatchNorm::new_no_bias(1, filled(1, 0., F32), filled(1, 1., F32), 1e-5)?;
    norm.forward_train(&filled((1, 1), 2., F32))?;
    assert!(numbers(norm.running_var())[0].is_nan());
    Ok(())
}

#[test]
fn arguments_that_pytorch_rejects_give_a_result() -> Result<()> {
    let (line, image) = (filled((1, 1, 2), 1., F32), filled((1, 1, 2, 2), 1., F32));
    assert_eq!(line.conv1d(&filled((1, 1, 3), 1., F32), 0, 1, 1, 1)?.dims(), [1, 1, 0]);
    assert_eq!(line.conv_transpose1d(&line, 0, 0, 0, 1, 1)?.dims(), [1, 1, 2]);
    assert_eq!(line.conv_transpose1d(&line, 0, 2, 2, 1, 1)?.dims(), [1, 1, 6]);
    assert_eq!(image.conv2d(&image, 0, 1, 0, 1)?.dims(), [1, 1, 2, 2]);
    assert_eq!(filled((1, 0, 2, 2), 1., F32).max_pool2d(2)?.dims(), [1, 0, 1, 1]);
    assert_eq!(image.conv_transpose2d(&image, 0, 0, 1, 0)?.dims(), [1, 1, 2, 2]);
    let no_eps = BatchNorm::new_no_bias(1, filled(1, 0., F32), filled(1, 1., F32), 0.)?;
    assert_eq!(no_eps.forward_train(&line)?.dims(), [1, 1, 2]);
    assert_eq!(no_eps.forward_train(&image)?.dims(), [1, 1, 2, 2]);
    assert_eq!(filled(2, 1., F32).pad_with_same(0, 1, 1)?.dims(), [4]);
    assert_eq!(line.flatten(2, 1)?.dims(), [1, 1, 2]);
    assert_eq!(Tensor::arange(3i64, 0, &Device::Cpu)?.dims(), [0]);
    assert_eq!(numbers(&line.clamp(1., -1.)?), [-1., -1.]);
    assert_eq!(numbers(&loss::huber(&line, &line, 0.)?), [0.]);
    assert_eq!(numbers(&filled(2, 3., I64).mean_all()?), [0.]);
    Ok(())
}

#[test]
fn an_empty_variable_cannot_be_set() -> Result<()> {
    let empty = Var::from_tensor(&filled(0, 0., F32))?;
    assert!(empty.set(&(empty.as_tensor() - 1.)?).is_err());
    Ok(())
}
