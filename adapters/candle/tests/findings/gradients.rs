//! Wrong and missing gradients.

use candle_core::DType::{F32, F64};
use candle_nn::attention::{AttnMask, flash_attn};
use candle_nn::{LayerNorm, Module, RmsNorm, ops};

use super::*;

#[test]
fn conv1d_has_a_wrong_weight_gradient() {
    let (x, upstream) = (tensor((2, 1, 1), &[1., 10.]), tensor((2, 2, 1), &[1., 2., 3., 4.]));
    let of_weight = gradient(&filled((2, 1, 1), 1., F32), |weight| x.conv1d(weight, 0, 1, 1, 1)? * &upstream);
    differs(of_weight, &[31., 42.], &[21., 43.]);
}

#[test]
fn conv1d_has_a_wrong_input_gradient() {
    let (weight, upstream) = (tensor((2, 1, 1), &[1., 10.]), tensor((2, 2, 1), &[1., 2., 3., 4.]));
    let of_input = gradient(&filled((2, 1, 1), 1., F32), |x| x.conv1d(&weight, 0, 1, 1, 1)? * &upstream);
    differs(of_input, &[21., 43.], &[21., 32.]);
}

#[test]
fn max_pooling_divides_the_gradient_by_the_window() {
    let x = tensor((1, 1, 2, 2), &[1., 2., 3., 4.]);
    differs(gradient(&x, |x| x.max_pool2d(2)), &[0., 0., 0., 1.], &[0., 0., 0., 0.25]);
}

#[test]
fn pooling_spreads_the_gradient_over_the_tail() {
    let x = filled((1, 1, 1, 3), 1., F32);
    differs(gradient(&x, |x| x.avg_pool2d((1, 2))), &[0.5, 0.5, 0.], &[0.5, 0.5, 0.5]);
}

#[test]
fn nearest_upsampling_overwrites_the_gradient_of_another_use() {
    let twice = |x: &Tensor| x.upsample_nearest2d(2, 2)?.sum_all()? + x.sum_all()?;
    differs(gradient(&filled((1, 1, 1, 1), 1., F32), twice), &[5.], &[4.]);
}

#[test]
fn mish_and_selu_have_nan_gradients_for_large_inputs() {
    let x = tensor(1, &[100.]);
    differs(gradient(&x, ops::mish), &[1.], &[NAN]);
    differs(gradient(&x, |x| ops::selu(x, 1.673_263_2, 1.050_701)), &[1.050701], &[NAN]);
}

#[test]
fn the_square_of_a_divisor_overflows() {
    let x = filled(1, 256., DType::F16);
    differs(gradient(&x, |divisor| &x / divisor), &[-1. / 256.], &[0.]);
}

#[test]
fn the_gradient_of_gelu_has_six_digits() -> Result<()> {
    let slope = |f: fn(&Tensor) -> Result<Tensor>| {
        Ok::<_, candle_core::Error>(numbers(&gradient(&filled(1, 1., F64), f)?.unwrap())[0])
    };
    for (pytorch, candle) in
        [(1.0833154705876864, slope(Tensor::gelu_erf)?), (1.0829640838457826, slope(Tensor::gelu)?)]
    {
        assert!((1e-8..1e-6).contains(&(candle - pytorch).abs()), "{candle}");
    }
    Ok(())
}

#[test]
fn layer_norm_with_a_bias_has_no_gradient_for_contiguous_input() -> Result<()> {
    let (norm, x) =
        (LayerNorm::new(tensor(2, &[1., 2.]), tensor(2, &[0., 0.]), 1e-5), tensor((2, 2), &[1., 2., 4., 8.]));
    assert!(gradient(&x, |x| norm.forward(x))?.is_none());
    assert!(gradient(&x, |x| norm.forward(&x.t()?))?.is_some());
    Ok(())
}

#[test]
fn rms_norm_has_no_gradient_for_contiguous_input() -> Result<()> {
    let (norm, x) = (RmsNorm::new(tensor(2, &[1., 2.]), 1e-5), tensor((2, 2), &[1., 2., 4., 8.]));
    assert!(gradient(&x, |x| norm.forward(x))?.is_none());
    assert!(gradient(&x, |x| norm.forward_diff(x))?.is_some());
    Ok(())
}

#[test]
fn attention_has_no_gradient() -> Result<()> {
    let attend = |x: &Tensor| flash_attn::<f32>(x, x, x, 1., AttnMask::None, None, None);
    assert!(gradient(&filled((1, 1, 1, 1), 1., F32), attend)?.is_none());
    Ok(())
}

#[test]
fn conv2d_has_no_backward_pass_if_the_stride_leaves_unequal_tails() {
    let weight = filled((1, 1, 1, 1), 1., F32);
    fails(
        gradient(&filled((1, 1, 2, 1), 1., F32), |x| x.conv2d(&weight, 0, 2, 1, 1)),
        "shape mismatch in add",
    );
}

#[test]
fn conv_transpose2d_has_no_backward_pass_if_the_output_padding_reaches_the_stride() {
    let weight = filled((1, 1, 1, 1), 1., F32);
    fails(gradient(&weight, |x| x.conv_transpose2d(&weight, 0, 1, 1, 2)), "shape mismatch in add");
}

#[test]
fn scatter_and_scatter_add_have_each_others_gradient() -> Result<()> {
    let (x, twice_first) = (filled(2, 1., F32), Tensor::new(&[0u32, 0], &Device::Cpu)?);
    differs(gradient(&x, |input| input.scatter(&twice_first, &x, 0)), &[0., 1.], &[1., 1.]);
    differs(gradient(&x, |input| input.scatter_add(&twice_first, &x, 0)), &[1., 1.], &[0., 1.]);
    Ok(())
}

#[test]
fn a_smaller_index_fails_in_the_backward_pass() -> Result<()> {
    let (x, first) = (filled((2, 2), 1., F32), Tensor::new(&[[0u32], [0]], &Device::Cpu)?);
    assert!(gradient(&x, |x| x.scatter_add(&first, &filled((2, 1), 1., F32), 1)).is_err());
    assert!(gradient(&x, |x| x.gather(&first.narrow(0, 0, 1)?, 1)).is_err());
    Ok(())
}
