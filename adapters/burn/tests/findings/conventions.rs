//! Choices on which burn and PyTorch differ.

use burn::linalg::cosine_similarity;
use burn::nn::activation::RReluConfig;
use burn::nn::attention::{MhaInput, MultiHeadAttentionConfig};
use burn::nn::conv::{Conv1dConfig, ConvTranspose1dConfig};
use burn::nn::interpolate::Interpolate1dConfig;
use burn::nn::loss::*;
use burn::nn::pool::MaxPool1dConfig;
use burn::nn::{BatchNormConfig, InstanceNormConfig, LocalResponseNormConfig, PaddingConfig1d, RnnConfig};
use burn::tensor::activation::*;
use burn::tensor::module::attention;
use burn::tensor::ops::{AttentionModuleOptions, GridSampleOptions};

use super::*;

#[test]
fn the_causal_mask_ends_at_the_last_key() {
    let options = AttentionModuleOptions { is_causal: true, ..Default::default() };
    let values = tensor([1, 1, 2, 1], &[1.0, 3.0]);
    assert_values(attention(ones([1; 4]), ones([1, 1, 2, 1]), values, None, None, options), &[2.0]);
}

#[test]
fn a_fully_masked_query_attends_equally() {
    let input = MhaInput::self_attn(ones([1, 2, 1])).mask_pad(Tensor::from_data([[true, true]], &device()));
    let module = MultiHeadAttentionConfig::new(1, 1).with_dropout(0.0).init(&device());
    assert_values(module.forward(input).weights, &[0.5; 4]);
}

#[test]
fn attention_rounds_each_step_to_bf16() {
    let column = |values: &[f32]| tensor([1, 1, values.len(), 1], values).cast(DType::BF16);
    let attend = |query| {
        attention(query, column(&[0.0, 1.0]), column(&[100.0, 101.0]), None, None, Default::default())
    };
    assert_values(gradient(column(&[1.0]), attend), &[0.1836]);
}

#[test]
fn the_scale_comes_from_the_sizes() {
    let resize = Interpolate1dConfig::new().with_scale_factor(Some(1.4)).with_align_corners(false).init();
    assert_values(resize.forward(tensor([1, 1, 4], &[0.0, 1.0, 2.0, 3.0])), &[0.0, 0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn a_scale_factor_is_an_f32() {
    let resize = Interpolate1dConfig::new().with_scale_factor(Some(0.7)).init();
    assert_eq!(resize.forward(ones([1, 1, 10])).dims(), [1, 1, 6]);
}

#[test]
fn the_batch_mean_counts_the_broadcast_batch() {
    let loss = KLDivLossConfig::new().init();
    assert_values(loss.forward(-ones([1, 1]), ones([2, 1]), Reduction::BatchMean), &[1.0]);
}

#[test]
fn the_nearest_index_is_exact() {
    let resize = Interpolate1dConfig::new().with_output_size(Some(46)).with_align_corners(false).init();
    let x = Tensor::<1, Int>::arange(0..14, &device()).float().reshape([1, 1, 14]);
    assert_values(resize.forward(x.clone()).narrow(2, 23, 1), &[7.0]);
    assert_values(gradient(x, |x| resize.forward(x).narrow(2, 23, 1)).narrow(2, 6, 2), &[0.0, 1.0]);
}

#[test]
fn the_ctc_gradient_is_the_derivative() {
    let loss = |log_probs| {
        CTCLossConfig::new().init().forward(log_probs, integers([[1]]), integers([1]), integers([1]))
    };
    assert_values(gradient(tensor([1, 1, 2], &[0.5, 0.5]).log(), loss), &[0.0, -1.0]);
}

#[test]
fn kinks_take_the_other_side() {
    assert_values(gradient(vector(&[0.0, 6.0]), relu6), &[1.0, 1.0]);
    assert_values(gradient(vector(&[-1.0, 1.0]), |x| hardtanh(x, -1.0, 1.0)), &[1.0, 1.0]);
    assert_values(gradient(vector(&[-3.0, 3.0]), |x| hard_sigmoid(x, 1.0 / 6.0, 0.5)), &[1.0 / 6.0; 2]);
    assert_values(gradient(vector(&[-3.0, 3.0]), hard_swish), &[-0.5, 1.5]);
    assert_values(gradient(vector(&[0.0]), |x| leaky_relu(x, 0.01)), &[1.0]);
    assert_values(gradient(vector(&[0.0]), |x| prelu(x, vector(&[0.25]))), &[1.0]);
    assert_values(gradient(vector(&[0.0]), |x| RReluConfig::new().init().forward(x)), &[1.0]);
    assert_values(gradient(vector(&[0.0]), selu), &[1.0507]);
    let (ranking, margin) = (MarginRankingLossConfig::new().init(), MultiMarginLossConfig::new().init());
    assert_values(gradient(ones([1]), |x| ranking.forward_no_reduction(x, ones([1]), ones([1]))), &[0.0]);
    assert_values(
        gradient(tensor([1, 2], &[1.0, 0.0]), |x| margin.forward_no_reduction(x, integers([0]))),
        &[-0.5, 0.5],
    );
}

#[test]
fn an_even_window_of_channels_looks_ahead() {
    let norm = LocalResponseNormConfig { size: 2, alpha: 2.0, beta: 1.0, k: 0.0 }.init();
    assert_values(norm.forward(tensor([1, 2, 1], &[1.0, 2.0])), &[0.2, 0.5]);
}

#[test]
fn the_first_maximum_gets_the_gradient() {
    assert_values(gradient(ones([2]), |x| x.max_dim(0)), &[1.0, 0.0]);
}

#[test]
fn a_length_below_eps_is_constant() {
    assert_values(gradient(vector(&[0.5]), |x| cosine_similarity(x, vector(&[2.0]), 0, Some(1.0))), &[1.0]);
}

#[test]
fn cosine_embedding_adds_no_eps() {
    let tiny = tensor([1, 1], &[1e-6]);
    assert_values(CosineEmbeddingLoss::new().forward(tiny.clone(), tiny, integers([-1])), &[1.0]);
}

#[test]
fn triplet_distances_add_no_eps() {
    let (loss, zero) = (TripletMarginLossConfig::new().init(), tensor([1, 2], &[0.0, 0.0]));
    let distance = |positive| loss.forward_no_reduction(zero.clone(), positive, zero);
    assert_values(gradient(tensor([1, 2], &[-1e-6, 0.0]), distance), &[-1.0, 0.0]);
}

#[test]
fn a_hinge_target_of_zero_counts_as_minus_one() {
    assert_values(
        HingeEmbeddingLossConfig::new().init().forward_no_reduction(vector(&[0.25]), vector(&[0.0])),
        &[0.75],
    );
}

#[test]
fn crossed_bounds_give_the_lower() {
    assert_values(vector(&[0.0]).clamp(1.0, -1.0), &[1.0]);
}

#[test]
fn empty_pieces_are_left_out() {
    assert_eq!(ones([2]).split_with_sizes(vec![1, 0, 1], 0).len(), 2);
    assert_eq!(ones([0]).chunk(2, 0).len(), 0);
}

#[test]
fn windows_that_do_not_fit_are_accepted() {
    let x = || ones([1, 1, 2]);
    assert_eq!(MaxPool1dConfig::new(3).init().forward(x()).dims(), [1, 1, 0]);
    assert_eq!(Conv1dConfig::new(1, 1, 3).init(&device()).forward(x()).dims(), [1, 1, 0]);
    let padded = MaxPool1dConfig::new(1).with_padding(PaddingConfig1d::Explicit(1, 1)).init();
    assert_values(padded.forward(x()), &[f32::NEG_INFINITY, 1.0, 1.0, f32::NEG_INFINITY]);
    let strided =
        Conv1dConfig::new(1, 1, 1).with_stride(2).with_padding(PaddingConfig1d::Same).init(&device());
    assert_eq!(strided.forward(x()).dims(), [1, 1, 1]);
    let extended = ConvTranspose1dConfig::new([1, 1], 1).with_padding_out(1).init(&device());
    assert_eq!(extended.forward(x()).dims(), [1, 1, 3]);
}

#[test]
fn a_single_value_is_normalised() {
    assert_values(BatchNormConfig::new(1).init(&device()).forward(ones([1, 1])), &[0.0]);
    assert_values(InstanceNormConfig::new(3).init(&device()).forward(ones([1, 3, 1])), &[0.0; 3]);
}

#[test]
fn odd_shapes_are_accepted() {
    assert_eq!(ones([2, 1, 1]).matmul(ones([1, 1, 1])).dims(), [2, 1, 1]);
    let keys = ones([1, 2, 1, 1]);
    assert_eq!(
        attention(ones([1, 4, 1, 1]), keys.clone(), keys, None, None, Default::default()).dims(),
        [1, 4, 1, 1]
    );
    assert_eq!(
        ones([1, 1, 2, 2]).grid_sample_2d(ones([1, 1, 1, 3]), GridSampleOptions::default()).dims(),
        [1; 4]
    );
    assert_eq!(MaxPool1dConfig::new(2).init().forward(ones([1, 0, 2])).dims(), [1, 0, 1]);
    let sampled = ones([1, 1, 2, 2]).grid_sample_2d(ones([2, 1, 1, 2]), GridSampleOptions::default());
    assert_eq!(sampled.dims(), [1; 4]);
    assert_eq!(RnnConfig::new(1, 1, true).init(&device()).forward(ones([1, 0, 1]), None).0.dims(), [1, 0, 1]);
    assert_values(ones([2]).sum_dims(&[0, 0]), &[2.0]);
}

#[test]
fn values_out_of_range_are_accepted() {
    assert_values(soft_shrink(vector(&[1.0]), -0.5), &[1.5]);
    assert_values(
        HuberLossConfig::new(0.0).init().forward_no_reduction(vector(&[1.0]), vector(&[0.0])),
        &[0.0],
    );
    let binary = BinaryCrossEntropyLossConfig::new().init(&device());
    assert_values(binary.forward(vector(&[1.5]), integers([1])), &[f32::NAN]);
    let gaussian = GaussianNLLLossConfig::new().with_eps(1.0).init();
    assert_values(gaussian.forward_no_reduction(ones([1]), ones([1]), vector(&[-1.0])), &[0.0]);
}

#[test]
fn other_calls_that_pytorch_refuses_are_accepted() {
    let triplet = TripletMarginLossConfig::new().with_margin(0.0).init();
    assert_values(triplet.forward_no_reduction(ones([1, 1]), ones([1, 1]), ones([1, 1])), &[0.0]);
    let too_long =
        CTCLossConfig::new().init().forward(ones([1, 1, 2]), integers([[1]]), integers([2]), integers([1]));
    assert_eq!(too_long.dims(), [1]);
    let soft_margin = |target| SoftMarginLoss::new().forward_no_reduction(ones([1]), target);
    assert_values(gradient(ones([1]), soft_margin), &[-0.2689]);
    let options = AttentionModuleOptions { is_causal: true, ..Default::default() };
    assert_values(
        attention(ones([1; 4]), ones([1; 4]), ones([1; 4]), None, Some(ones([1; 4])), options),
        &[1.0],
    );
    assert_values(half(ones([1])).mask_fill(Tensor::from_data([true], &device()), 1e6), &[f32::INFINITY]);
}

#[test]
fn the_first_of_two_equal_operands_gets_the_whole_gradient() {
    assert_values(gradient(ones([1]), |x| x.max_pair(ones([1]))), &[1.0]);
}

#[test]
fn schedules_refuse_what_is_above_one() {
    use burn::lr_scheduler::exponential::ExponentialLrSchedulerConfig as Config;
    assert!(Config::new(2.0, 0.5).init().is_err() && Config::new(0.5, 2.0).init().is_err());
}
