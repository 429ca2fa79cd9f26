//! Inputs that PyTorch takes and burn does not.

use std::panic::catch_unwind;

use burn::nn::activation::HardtanhConfig;
use burn::nn::conv::{Conv1dConfig, Conv3dConfig};
use burn::nn::interpolate::{Interpolate1dConfig, InterpolateMode};
use burn::nn::loss::{CrossEntropyLossConfig, SmoothL1LossConfig};
use burn::nn::{
    BatchNormConfig, DropoutConfig, GroupNormConfig, InstanceNormConfig, LinearConfig, PaddingConfig1d,
    PaddingConfig3d, Unfold4dConfig,
};
use burn::tensor::module::attention;
use burn::tensor::ops::{self, GridSampleOptions, PadMode};

use super::*;

/// The test runs itself again, so that the fault ends another process.
#[test]
#[cfg(unix)]
fn linear_on_an_empty_batch_is_a_segmentation_fault() {
    use std::os::unix::process::ExitStatusExt;

    if std::env::var_os("MULTIPLY").is_some() {
        return drop(LinearConfig::new(6, 6).init(&device()).forward(ones([0, 3, 6])));
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.arg("is_a_segmentation_fault").env("MULTIPLY", "1").output().unwrap();
    assert_eq!(output.status.signal(), Some(11));
}

#[test]
#[should_panic(expected = "input rank for GroupNorm should be at least 3, but got 2")]
fn group_norm_of_two_values() {
    GroupNormConfig::new(1, 1).init(&device()).forward(ones([1, 1, 2]));
}

#[test]
#[should_panic(expected = "input rank for GroupNorm should be at least 3, but got 2")]
fn instance_norm_of_two_values() {
    InstanceNormConfig::new(1).init(&device()).forward(ones([1, 1, 2]));
}

#[test]
#[should_panic(expected = "overflow")]
fn same_padding_for_a_dilated_kernel_wider_than_the_input() {
    let config = Conv1dConfig::new(1, 1, 3).with_dilation(2).with_padding(PaddingConfig1d::Same);
    config.init(&device()).forward(ones([1, 1, 1]));
}

#[test]
#[should_panic(expected = "momentum must be finite and within [0, 1]")]
fn a_momentum_above_one() {
    BatchNormConfig::new(1).with_momentum(1.25).init(&device()).forward(ones([2, 1]));
}

#[test]
#[should_panic(expected = "length must be greater than 0")]
fn four_elements_in_three_chunks() {
    ones([4]).chunk(3, 0);
}

#[test]
#[should_panic(expected = "index 255 out of bounds")]
fn a_pad_token_that_is_no_class() {
    let loss = CrossEntropyLossConfig::new().with_pad_tokens(Some(vec![255])).init(&device());
    loss.forward(ones([2, 2]), integers([0, 255]));
}

#[test]
#[should_panic(expected = "Reflect padding must be less than dimension size")]
fn reflecting_an_empty_batch() {
    ones([0, 1, 3]).pad([(1, 1)], PadMode::Reflect);
}

#[test]
#[should_panic(expected = "out of range for slice of length 0")]
fn sampling_an_empty_batch() {
    ones([0, 1, 2, 2]).grid_sample_2d(ones([0, 1, 1, 2]), GridSampleOptions::default());
}

#[test]
#[should_panic(expected = "out of range for slice of length 0")]
fn the_gradient_of_unfolding_an_empty_batch() {
    gradient(ones([0, 2, 6, 5]), |x| Unfold4dConfig::new([3, 2]).init().forward(x));
}

#[test]
#[should_panic(expected = "same number of elements")]
fn stacking_empty_tensors() {
    Tensor::stack::<3>(vec![ones([0, 3]); 2], 0);
}

#[test]
fn sizes_of_zero() {
    assert!(catch_unwind(|| ones([1, 3]).expand([0, 3])).is_err());
    assert!(catch_unwind(|| ones([3]).narrow(0, 1, 0)).is_err());
}

#[test]
#[should_panic(expected = "unsupported mode NearestExact")]
fn exact_nearest_interpolation() {
    let config =
        Interpolate1dConfig::new().with_output_size(Some(2)).with_mode(InterpolateMode::NearestExact);
    config.init().forward(ones([1, 1, 1]));
}

#[test]
#[should_panic(expected = "Nearest unimplemented")]
fn nearest_sampling() {
    ones([1, 1, 2, 2]).grid_sample_2d(ones([1, 1, 1, 2]), ops::InterpolateMode::Nearest);
}

#[test]
#[should_panic(expected = "Same padding with an even kernel size is not supported")]
fn same_padding_for_an_even_kernel_in_3d() {
    Conv3dConfig::new([1, 1], [2; 3]).with_padding(PaddingConfig3d::Same).init(&device());
}

#[test]
fn options_at_the_ends_of_their_ranges() {
    assert!(catch_unwind(|| DropoutConfig::new(1.0).init()).is_err());
    assert!(catch_unwind(|| SmoothL1LossConfig::new().with_beta(0.0).init()).is_err());
    assert!(catch_unwind(|| HardtanhConfig::new().with_max_val(f64::INFINITY).init()).is_err());
    assert!(
        catch_unwind(|| CrossEntropyLossConfig::new().with_weights(Some(vec![0.0, 1.0])).init(&device()))
            .is_err()
    );
}

#[test]
fn only_without_autodiff() {
    let plain = |shape: [usize; 4]| ones(shape).inner();
    let attend = |query, key: Tensor<4>| attention(query, key.clone(), key, None, None, Default::default());
    assert!(catch_unwind(|| attend(plain([2, 1, 1, 1]), plain([1; 4]))).is_err());
    assert!(catch_unwind(|| attend(plain([1, 0, 1, 1]), plain([1, 0, 1, 1]))).is_err());
    assert!(catch_unwind(|| plain([1; 4]).clamp(1.0, -1.0)).is_err());
    assert_eq!(attend(ones([2, 1, 1, 1]), ones([1; 4])).dims(), [2, 1, 1, 1]);
    assert_eq!(attend(ones([1, 0, 1, 1]), ones([1, 0, 1, 1])).dims(), [1, 0, 1, 1]);
}

#[test]
fn empty_tensors_in_flip_cumprod_and_rfft() {
    assert!(catch_unwind(|| gradient(ones([0, 3]), |x| x.flip([1]))).is_err());
    assert!(catch_unwind(|| gradient(ones([0, 3]), |x| x.cumprod(1))).is_err());
    assert!(catch_unwind(|| burn::signal::rfft(ones([3, 0]), 1, Some(4))).is_err());
}

#[test]
#[should_panic(expected = "must be <= effective win_length")]
fn a_hop_that_is_longer_than_the_window() {
    let options = burn::signal::StftOptions { hop_length: 5, ..burn::signal::StftOptions::new(4) };
    let _ = burn::signal::stft(ones([1, 16]), None, options);
}
