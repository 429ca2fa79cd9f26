//! Wrong outputs and state.

use candle_core::DType::{BF16, F16, F32};
use candle_nn::attention::{AttnMask, flash_attn};
use candle_nn::{BatchNorm, LayerNorm, Linear, Module, loss, ops};

use super::*;

#[test]
fn linear_misreads_a_transposed_batch() -> Result<()> {
    let x = tensor((2, 2, 2), &[1., 2., 3., 4., 5., 6., 7., 8.]).t()?.contiguous()?.t()?;
    let y = Linear::new(tensor((1, 2), &[1., 10.]), None).forward(&x);
    differs(y, &[21., 43., 65., 87.], &[21., 43., 52., 74.]);
    Ok(())
}

#[test]
fn conv_transpose1d_is_wrong_after_the_first_sample() {
    let (x, weight) = (tensor((2, 2, 1), &[1., 2., 3., 4.]), tensor((2, 1, 1), &[1., 10.]));
    differs(x.conv_transpose1d(&weight, 0, 0, 1, 1, 1), &[21., 43.], &[21., 32.]);
}

#[test]
fn conv1d_ignores_the_strides_of_its_kernel() -> Result<()> {
    let (x, weight) = (tensor((1, 2, 2), &[1000., 100., 10., 1.]), tensor((1, 2, 2), &[1., 2., 3., 4.]).t()?);
    differs(x.conv1d(&weight, 0, 1, 1, 1), &[1324.], &[1234.]);
    Ok(())
}

#[test]
fn bilinear_resizing_to_the_same_size_ignores_strides() -> Result<()> {
    let x = tensor((1, 1, 2, 2), &[1., 2., 3., 4.]).t()?;
    differs(x.upsample_bilinear2d(2, 2, false), &[1., 3., 2., 4.], &[1., 2., 3., 4.]);
    Ok(())
}

#[test]
fn attention_ignores_the_stride_of_the_last_axis() -> Result<()> {
    let (query, key) = (tensor((1, 1, 1, 2), &[1., 0.]), tensor((1, 2, 1, 2), &[0., 100., 0., 0.]));
    let query = Tensor::stack(&[&query, &query], 4)?.narrow(4, 0, 1)?.squeeze(4)?;
    let value = tensor((1, 2, 1, 2), &[1., 1., 3., 3.]);
    differs(flash_attn::<f32>(&query, &key, &value, 1., AttnMask::None, None, None), &[2., 2.], &[1., 1.]);
    Ok(())
}

#[test]
fn the_causal_mask_moves_with_the_batch_size() -> Result<()> {
    let attend = |batch: usize, queries: usize| {
        let (query, key) = (filled((batch, queries, 1, 1), 0., F32), filled((batch, 3, 1, 1), 0., F32));
        let value = tensor((1, 3, 1, 1), &[1., 3., 5.]).repeat((batch, 1, 1, 1))?;
        flash_attn::<f32>(&query, &key, &value, 1., AttnMask::causal(), None, None)?.get(0)
    };
    assert_eq!(numbers(&attend(1, 2)?), [1., 2.]);
    differs(attend(2, 2), &[1., 2.], &[2., 3.]);
    differs(attend(1, 1), &[1.], &[3.]);
    Ok(())
}

#[test]
fn binary_cross_entropy_is_nan_for_a_confident_logit() {
    differs(
        loss::binary_cross_entropy_with_logit(&tensor(1, &[17.]), &tensor(1, &[1.])),
        &[4.1399e-8],
        &[NAN],
    );
}

#[test]
fn layer_norm_loses_the_variance_far_from_zero() -> Result<()> {
    let norm = LayerNorm::new(filled(4, 1., F32), filled(4, 0., F32), 1e-5);
    let y = norm.forward(&tensor(4, &[10000., 10001., 10002., 10003.]))?;
    differs(y.get(0), &[-1.341635], &[-474.3416]);
    Ok(())
}

#[test]
fn elu_and_selu_cancel_near_zero() {
    let x = tensor(1, &[-1e-8]);
    differs(x.elu(1.), &[-1e-8], &[0.]);
    differs(ops::selu(&x, 1.673_263_2, 1.050_701), &[-1.7581e-8], &[0.]);
    differs(filled(1, -1e-3, BF16).elu(1.), &[-9.9945e-4], &[0.]);
}

#[test]
fn sums_are_kept_in_half_precision() -> Result<()> {
    differs(filled(4096, 1., BF16).sum_all(), &[4096.], &[256.]);
    differs(ops::softmax(&filled((4096, 2), 0., F16), 0)?.max_all(), &[1. / 4096.], &[1. / 2048.]);
    differs(filled((1, 1, 64, 64), 1., F16).avg_pool2d(64), &[1.], &[0.5]);
    differs(filled((4096, 1), 1., F16).t()?.matmul(&filled((4096, 1), 1., F16)), &[4096.], &[2048.]);
    differs(filled(8, 10000., F16).mean_all(), &[10000.], &[f64::INFINITY]);
    Ok(())
}

#[test]
fn maxima_swallow_nan() {
    differs(tensor(1, &[f32::NAN]).relu(), &[NAN], &[0.]);
    differs(tensor(2, &[1., f32::NAN]).max(0), &[NAN], &[1.]);
    differs(tensor((1, 1, 1, 2), &[1., f32::NAN]).max_pool2d((1, 2)), &[NAN], &[1.]);
}

#[test]
fn pow_is_nan_unless_the_base_is_positive() {
    differs(tensor(2, &[-2., 0.]).pow(&tensor(2, &[2., 0.])), &[4., 1.], &[NAN, NAN]);
}

#[test]
fn an_empty_batch_spoils_the_running_statistics() -> Result<()> {
    let norm = BatchNorm::new_no_bias(1, filled(1, 0., F32), filled(1, 1., F32), 1e-5)?;
    norm.forward_train(&filled((0, 1), 0., F32))?;
    differs(Tensor::cat(&[norm.running_mean(), norm.running_var()], 0), &[0., 1.], &[NAN, NAN]);
    Ok(())
}

#[test]
fn the_variance_of_nothing_is_zero() {
    differs(filled(0, 0., F32).var(0), &[NAN], &[0.]);
}

#[test]
fn arange_adds_up_its_rounding_errors() -> Result<()> {
    // PyTorch's has 10.
    assert_eq!(Tensor::arange_step(0f64, 1., 0.1, &Device::Cpu)?.dims(), [11]);
    Ok(())
}

#[test]
fn gather_reads_other_rows_if_the_index_has_fewer() -> Result<()> {
    let first = Tensor::new(&[[[0u32]], [[0]]], &Device::Cpu)?;
    differs(tensor((2, 2, 1), &[1., 2., 3., 4.]).gather(&first, 2), &[1., 3.], &[1., 2.]);
    Ok(())
}

#[test]
fn sorts_and_extremes_pass_over_nan() {
    let x = tensor(3, &[2., f32::NAN, 1.]);
    differs(x.arg_sort_last_dim(true), &[2., 0., 1.], &[0., 1., 2.]);
    differs(x.argmin(0), &[1.], &[2.]);
}

#[test]
fn a_nan_spoils_the_running_sums_before_it() {
    differs(tensor(2, &[1., f32::NAN]).cumsum(0), &[1., NAN], &[NAN, NAN]);
}

#[test]
fn log_sum_exp_of_infinities_is_nan() {
    differs(tensor(2, &[f32::NEG_INFINITY; 2]).log_sum_exp(0), &[f64::NEG_INFINITY], &[NAN]);
}
