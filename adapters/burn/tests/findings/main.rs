//! Each difference in `known.yaml`, shown with burn alone. A test here fails when burn changes.
//! docs/burn.md has PyTorch's values beside these.

mod conventions;
mod panics;
mod values;

use burn::prelude::*;
use burn::tensor::DType;

fn device() -> Device {
    Device::flex().autodiff()
}

fn tensor<const D: usize>(shape: [usize; D], values: &[f32]) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values.to_vec(), shape), &device())
}

fn vector(values: &[f32]) -> Tensor<1> {
    tensor([values.len()], values)
}

fn integers<const D: usize>(values: impl Into<TensorData>) -> Tensor<D, Int> {
    Tensor::from_data(values, &device())
}

fn ones<const D: usize>(shape: [usize; D]) -> Tensor<D> {
    Tensor::ones(shape, &device())
}

fn half<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    x.cast(DType::F16)
}

/// The gradient of the sum of `f(x)`.
fn gradient<const D: usize, const E: usize>(
    x: Tensor<D>,
    f: impl FnOnce(Tensor<D>) -> Tensor<E>,
) -> Tensor<D> {
    let x = x.require_grad();
    x.grad(&f(x.clone()).sum().backward()).unwrap()
}

fn values<const D: usize>(x: Tensor<D>) -> Vec<f32> {
    x.into_data().iter::<f32>().collect()
}

/// To three digits. NaN equals NaN.
#[track_caller]
fn assert_values<const D: usize>(x: Tensor<D>, expected: &[f32]) {
    let found = values(x);
    let is_close = |(&a, &b): (&f32, &f32)| {
        a == b || (a.is_nan() && b.is_nan()) || (b.is_finite() && (a - b).abs() <= 1e-3 * b.abs())
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not {expected:?}"
    );
}
