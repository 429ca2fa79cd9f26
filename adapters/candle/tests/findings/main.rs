//! Each finding of `docs/candle.md`, shown with candle alone. A test fails once candle agrees with PyTorch.

mod conventions;
mod gradients;
#[cfg(feature = "transformers")]
mod models;
mod refusals;
mod values;

use candle_core::{DType, Device, Result, Shape, Tensor, Var};

const NAN: f64 = f64::NAN;

fn tensor(shape: impl Into<Shape>, values: &[f32]) -> Tensor {
    Tensor::from_slice(values, shape.into(), &Device::Cpu).unwrap()
}

fn filled(shape: impl Into<Shape>, value: f32, dtype: DType) -> Tensor {
    Tensor::full(value, shape, &Device::Cpu).unwrap().to_dtype(dtype).unwrap()
}

/// The gradient of the sum of `f(x)`, if candle gives one.
fn gradient(x: &Tensor, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Option<Tensor>> {
    let x = Var::from_tensor(x)?;
    Ok(f(&x)?.sum_all()?.backward()?.remove(&x))
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    tensor.flatten_all().unwrap().to_dtype(DType::F64).unwrap().to_vec1().unwrap()
}

/// Holds that the result is `candle`'s value, to five digits, and not `pytorch`'s.
#[track_caller]
fn differs(result: Result<impl Into<Option<Tensor>>>, pytorch: &[f64], candle: &[f64]) {
    let actual = numbers(&result.unwrap().into().expect("there is no gradient"));
    let near = |(a, b): (&f64, &f64)| a == b || (a / b - 1.0).abs() < 1e-5 || (a.is_nan() && b.is_nan());
    let is = |values: &[f64]| values.len() == actual.len() && actual.iter().zip(values).all(near);
    assert!(!is(pytorch), "candle now agrees with PyTorch");
    assert!(is(candle), "candle now gives {actual:?}");
}

#[track_caller]
fn fails<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
