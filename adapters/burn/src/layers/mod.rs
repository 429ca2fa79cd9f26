//! burn's own modules and functions under PyTorch's names.
//!
//! Names, defaults and the order of axes are translated. What burn lacks is `unsupported`, and what it gets
//! wrong stays wrong.

/// Evaluates `$body` with the constant `$d` set to `$rank`, since burn's ranks are part of its types.
macro_rules! ranked {
    ($rank:expr, $d:ident => $body:expr) => {
        ranked!($rank, $d => $body, 1 2 3 4 5)
    };
    ($rank:expr, $d:ident => $body:expr, $($each:literal)+) => {
        match usize::max($rank, 1) {
            $($each => {
                const $d: usize = $each;
                $body
            })+
            rank => return lacks(format_args!("tensors of {rank} axes here")),
        }
    };
}

/// The output of `$body` for the argument `input` of any rank. It has as many axes.
macro_rules! map_input {
    ($call:expr, |$x:ident| $body:expr) => {{
        let rank = $call.rank("input")?;
        ranked!(rank, D => {
            let $x = $call.float::<D>("input")?;
            Output::from($body).trimmed(rank)
        })
    }};
}

mod activation;
mod arguments;
mod arithmetic;
mod attention;
mod convolution;
mod indexing;
mod linear;
mod loss;
mod normalization;
mod ordering;
mod pooling;
mod recurrent;
mod resampling;
mod reshaping;
mod spectral;
mod training;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use arguments::lacks;
use burn::prelude::*;
use burn::tensor::FloatDType;
use nnparity::{Answer, DType, Fault, Port, Value};

use crate::convert::float_type;
use crate::port::{Inference, Training};
use crate::{Call, Output};

type Mapping = fn(&Call) -> Answer<Output>;

/// PyTorch's names, with spaces between them, and how burn computes them.
type Table = &'static [(&'static str, Mapping)];

const TABLES: [Table; 14] = [
    activation::TABLE,
    arithmetic::TABLE,
    attention::TABLE,
    convolution::TABLE,
    indexing::TABLE,
    linear::TABLE,
    loss::TABLE,
    normalization::TABLE,
    ordering::TABLE,
    pooling::TABLE,
    recurrent::TABLE,
    resampling::TABLE,
    reshaping::TABLE,
    spectral::TABLE,
];

/// burn's own modules and functions on its default device, forward and backward.
///
/// It runs f32, f16 and bf16. With `NNPARITY_BURN_F64` set, it makes f64 the device's type and runs that alone.
pub fn port() -> Port {
    mappings().fold(training::with_training(empty("burn 0.22")), |port, (name, mapping)| {
        port.layer(name, move |cx| Ok(Training::new(Rc::new(move |call| run(mapping, call)), cx)))
    })
}

/// The same without autodiff, and so forward only. A backend may take other kernels then.
pub fn inference_port() -> Port {
    mappings().fold(empty("burn 0.22, without autodiff"), |port, (name, mapping)| {
        port.layer(name, move |cx| Ok(Inference::new(Rc::new(move |call| run(mapping, call)), cx)))
    })
}

fn mappings() -> impl Iterator<Item = (&'static str, Mapping)> {
    TABLES
        .into_iter()
        .flatten()
        .flat_map(|&(names, mapping)| names.split(' ').map(move |name| (name, mapping)))
}

fn empty(name: &str) -> Port {
    let mut device = Device::default();
    if std::env::var_os("NNPARITY_BURN_F64").is_some() {
        // This fails if it was done before, or if the device lacks f64. Either way the type below tells.
        let _ = device.configure(FloatDType::F64);
        return Port::new(name)
            .dtypes((device.settings().float_dtype == FloatDType::F64).then_some(DType::F64));
    }
    let is_there = |&dtype: &DType| float_type(dtype).is_ok_and(|dtype| device.supports_dtype(dtype));
    Port::new(name).dtypes([DType::F32, DType::F16, DType::Bf16].into_iter().filter(is_there))
}

fn run(mapping: impl FnOnce(&Call) -> Answer<Output>, call: &Call) -> Answer<Output> {
    let output = guarded(|| mapping(call))?;
    call.require_all_read()?;
    Ok(output)
}

/// burn refuses an input by panicking, but a bug panics too. So a panic is an error, and never a rejection.
fn guarded(compute: impl FnOnce() -> Answer<Output>) -> Answer<Output> {
    catch_unwind(AssertUnwindSafe(compute)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let words: Vec<_> = text.unwrap_or("no message").split_whitespace().collect();
        Err(Fault::broke(format_args!("burn panicked: {}", words.join(" "))))
    })
}
