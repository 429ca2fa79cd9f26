//! Wrong values and missing gradients.

use burn::linalg::{cosine_similarity, l2_norm};
use burn::nn::conv::Conv1dConfig;
use burn::nn::loss::{CTCLossConfig, GaussianNLLLossConfig, KLDivLossConfig, Reduction};
use burn::nn::pool::AvgPool2dConfig;
use burn::nn::{BatchNormConfig, Fold4dConfig, PaddingConfig1d, RmsNormConfig};
use burn::optim::{AdamConfig, Optimizer, RmsPropConfig};
use burn::tensor::activation::{celu, elu, selu};
use burn::tensor::grid::affine_grid_2d;
use burn::tensor::module::{conv1d, linear};
use burn::tensor::ops::ConvOptions;

use super::*;

const NAN: f32 = f32::NAN;

#[test]
fn the_running_variance_is_biased() {
    let norm = BatchNormConfig::new(1).init(&device());
    norm.forward(tensor([2, 1], &[0.0, 2.0]));
    assert_values(norm.running_var.value_sync(), &[1.0]);
}

#[test]
fn an_empty_batch_spoils_the_running_statistics() {
    let norm = BatchNormConfig::new(1).init(&device());
    norm.forward(ones([0, 1]));
    assert_values(norm.running_mean.value_sync(), &[NAN]);
}

#[test]
fn a_grouped_conv1d_with_a_tail_has_a_wrong_weight_gradient() {
    let x = tensor([1, 4, 2], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    let options = ConvOptions::new([2], [0], [1], 2);
    assert_values(
        gradient(ones([2, 2, 1]), |weight| conv1d(x, weight, None, options)),
        &[1.0, 2.0, 5.0, 6.0],
    );
}

#[test]
fn same_padding_ignores_dilation() {
    let conv =
        Conv1dConfig::new(1, 1, 3).with_dilation(2).with_padding(PaddingConfig1d::Same).init(&device());
    assert_eq!(conv.forward(ones([1, 1, 7])).dims(), [1, 1, 5]);
}

#[test]
fn average_pooling_sums_in_f16() {
    assert_values(AvgPool2dConfig::new([64, 64]).init().forward(half(ones([1, 1, 64, 64]))), &[0.5]);
}

#[test]
fn some_products_sum_in_f16() {
    let line = half(ones([1, 1, 4096]));
    assert_values(conv1d(line.clone(), line, None, ConvOptions::new([1], [0], [1], 1)), &[2048.0]);
    assert_values(
        gradient(half(ones([1, 1])), |weight| linear(half(ones([4096, 1])), weight, None)),
        &[2048.0],
    );
}

#[test]
fn a_large_divisor_has_no_gradient_in_f16() {
    assert_values(gradient(half(vector(&[400.0])), |divisor| half(vector(&[400.0])) / divisor), &[0.0]);
}

#[test]
fn norms_overflow_in_f16() {
    assert_values(l2_norm(half(vector(&[300.0, 400.0])), 0), &[f32::INFINITY]);
}

#[test]
fn norms_underflow_in_f16() {
    assert_values(l2_norm(half(vector(&[1e-4])), 0), &[0.0]);
}

#[test]
fn a_broadcast_cosine_exceeds_one() {
    assert_values(cosine_similarity(ones([4]), ones([1]), 0, None), &[2.0]);
}

#[test]
fn exponential_units_cancel_near_zero() {
    assert_values(elu(vector(&[-1e-8]), 1.0), &[0.0]);
    assert_values(celu(vector(&[-1e-8]), 1.0), &[0.0]);
    assert_values(selu(vector(&[-1e-8])), &[0.0]);
    assert_values(elu(vector(&[-1e-3]).cast(DType::BF16), 1.0), &[0.0]);
}

#[test]
fn exponential_units_have_a_nan_gradient_at_100() {
    assert_values(gradient(vector(&[100.0]), |x| elu(x, 1.0)), &[NAN]);
    assert_values(gradient(vector(&[100.0]), |x| celu(x, 1.0)), &[NAN]);
    assert_values(gradient(vector(&[100.0]), selu), &[NAN]);
}

#[test]
fn the_norm_of_zero_has_a_nan_gradient() {
    assert_values(gradient(vector(&[0.0]), |x| l2_norm(x, 0)), &[NAN]);
}

#[test]
fn a_power_of_zero_has_nan_gradients() {
    assert_values(gradient(vector(&[0.0]), |base| base.powf(vector(&[0.0]))), &[NAN]);
    assert_values(gradient(vector(&[2.0]), |exponent| vector(&[0.0]).powf(exponent)), &[NAN]);
}

#[test]
fn mask_fill_does_not_reduce_a_broadcast_gradient() {
    let mask = Tensor::<2, Bool>::from_data([[false], [false]], &device());
    assert_eq!(gradient(ones([1, 1]), |x| x.mask_fill(mask, 0.0)).dims(), [2, 1]);
}

#[test]
fn kl_divergence_clamps_its_target() {
    let loss = KLDivLossConfig::new().init();
    assert_values(loss.forward_no_reduction(vector(&[0.0, 0.0]), vector(&[2.0, -1.0])), &[0.0, 87.34]);
}

#[test]
fn the_mean_ctc_loss_of_no_labels_is_infinite() {
    let (log_probs, loss) = (tensor([1, 1, 2], &[0.5, 0.5]).log(), CTCLossConfig::new().init());
    let mean = loss.forward_with_reduction(
        log_probs,
        integers([[1]]),
        integers([1]),
        integers([0]),
        Reduction::Mean,
    );
    assert_values(mean, &[f32::INFINITY]);
}

#[test]
fn fold_spreads_nan() {
    assert_values(
        Fold4dConfig::new([1, 2], [1, 2]).init().forward(tensor([1, 2, 1], &[NAN, 1.0])),
        &[NAN, NAN],
    );
}

#[test]
fn an_affine_grid_of_one_point_is_nan() {
    assert_values(affine_grid_2d(tensor([1, 2, 3], &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0]), [1; 4]), &[NAN, NAN]);
}

#[test]
fn the_variance_of_nothing_is_zero() {
    assert_values(ones([1, 0]).var(1), &[0.0]);
}

#[test]
fn a_variance_below_eps_has_no_gradient() {
    let loss = GaussianNLLLossConfig::new().with_eps(1.0).init();
    assert_values(
        gradient(vector(&[0.5]), |var| loss.forward_no_reduction(vector(&[0.0]), vector(&[0.0]), var)),
        &[0.0],
    );
}

#[test]
fn some_f64_arithmetic_is_done_in_f32() {
    let double = |value: f64| Tensor::<1>::from_data([value], (&device(), DType::F64));
    let mut norm = RmsNormConfig::new(1).with_epsilon(1e-30).init(&device());
    norm.gamma = burn::module::Param::from_tensor(double(1.0));
    assert_eq!(norm.forward(double(1.0 + 1e-9)).into_scalar::<f64>(), 1.0 + 1e-9);
    assert_eq!(gradient(double(1.0), |x| x / 3.0).into_scalar::<f64>(), f64::from(1.0_f32 / 3.0));
}

#[test]
fn the_larger_of_a_number_and_nan_is_the_number() {
    assert_values(vector(&[1.0]).max_pair(vector(&[f32::NAN])), &[1.0]);
    assert_values(vector(&[1.0]).min_pair(vector(&[f32::NAN])), &[1.0]);
}

#[test]
fn a_large_gradient_in_f16_moves_nothing() {
    let (param, gradient) = (half(vector(&[1.0])), half(vector(&[400.0])));
    assert_values(AdamConfig::new().build().step(0.25, param.clone(), gradient.clone(), None).0, &[1.0]);
    assert_values(RmsPropConfig::new().build().step(0.25, param, gradient, None).0, &[1.0]);
}
