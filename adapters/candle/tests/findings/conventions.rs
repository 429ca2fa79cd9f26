//! Other choices, each as good as PyTorch's.

use candle_core::DType::{F32, I64};
use candle_nn::{GRUConfig, RNN, VarBuilder, ops};

use super::*;

#[test]
fn slopes_at_kinks() {
    let zero = tensor(1, &[0.]);
    differs(gradient(&zero, Tensor::relu), &[0.], &[1.]);
    differs(gradient(&zero, Tensor::abs), &[0.], &[1.]);
    differs(gradient(&zero, |x| x.clamp(0., 6.)), &[1.], &[0.5]);
    differs(gradient(&zero, |x| ops::leaky_relu(x, 0.2)), &[0.2], &[0.6]);
}

#[test]
fn equal_maxima_each_get_the_whole_gradient() {
    let x = filled((1, 1, 1, 2), 1., F32);
    differs(gradient(&x, |x| x.max(3)), &[0.5, 0.5], &[1., 1.]);
    differs(gradient(&x, |x| x.max_pool2d((1, 2))), &[1., 0.], &[1., 1.]);
}

#[test]
fn an_axis_that_keeps_its_length_is_still_scaled() {
    let resized = tensor((1, 1, 2, 1), &[0., 1.]).upsample_bilinear2d_with_scale(1.25, 2., false);
    differs(resized, &[0., 0., 1., 1.], &[0., 0., 0.7, 0.7]);
}

#[test]
fn integers_divide_to_integers() {
    differs(filled(1, 7., I64) / filled(1, 2., I64), &[3.5], &[3.]);
}

#[test]
fn chunks_are_as_even_as_can_be() -> Result<()> {
    let lengths: Vec<usize> = filled(4, 0., F32).chunk(3, 0)?.iter().map(Tensor::elem_count).collect();
    // PyTorch's are 2 and 2.
    assert_eq!(lengths, [2, 1, 1]);
    assert!(filled(0, 0., F32).chunk(3, 0)?.is_empty());
    Ok(())
}

#[test]
fn gru_joins_its_steps_into_the_last_axis() -> Result<()> {
    let gru = candle_nn::gru(1, 5, GRUConfig::default(), VarBuilder::zeros(F32, &Device::Cpu))?;
    // PyTorch's output, and that of candle's LSTM, is [2, 3, 5].
    assert_eq!(gru.states_to_tensor(&gru.seq(&filled((2, 3, 1), 1., F32))?)?.dims(), [2, 15]);
    Ok(())
}

#[test]
fn xy_indexing_reverses_all_axes() -> Result<()> {
    // PyTorch's is [3, 2, 4].
    assert_eq!(Tensor::meshgrid(&[2, 3, 4].map(|size| filled(size, 0., F32)), true)?[0].dims(), [4, 3, 2]);
    Ok(())
}
