//! `precision` and `quantized`: right and wrong ports of a linear layer, against a reference that cannot round.

use ndarray::{Array1, Array2, s};

use super::*;
use crate::{DType, Precision, Tensor};

const LINEAR: &str = "module_name: Linear, constructor_args: [256, 64], input_size: [16, 256]";

fn in_blocks(x: &Array2<f32>, levels: f32) -> Array2<f32> {
    let mut x = x.clone();
    for mut block in x.exact_chunks_mut((1, 32)) {
        let step = block.fold(0.0, |most, x| x.abs().max(most)) / levels;
        block.mapv_inplace(|x| (x / step).round() * step);
    }
    x
}

fn rounded(x: &Array2<f32>, precision: Precision) -> Array2<f32> {
    if precision == Precision::Int8 {
        return in_blocks(x, 127.0);
    }
    let numbers = Tensor::from(x.clone()).cast(precision.like()).cast(DType::F32);
    numbers.to_array().unwrap().into_dimensionality().unwrap()
}

/// It leaves out the last `lost` terms of each sum, and holds its weight as `stored` makes it.
fn linear(precision: Precision, lost: usize, stored: fn(&Array2<f32>) -> Array2<f32>) -> Port {
    struct Linear(Array2<f32>, Array1<f32>, Precision, usize);
    impl crate::Layer for Linear {
        fn forward(&mut self, cx: &crate::Context) -> crate::Answer<crate::Value> {
            let (x, kept) = (rounded(&cx.input(0)?, self.2), s![.., ..256 - self.3]);
            Ok((x.slice(kept).dot(&self.0.slice(kept).t()) + &self.1).into())
        }
    }
    Port::new("test").layer("Linear", move |cx| {
        let (given, bias): (Array2<f32>, Array1<f32>) = (cx.state("weight")?, cx.state("bias")?);
        let weight = stored(&given);
        if weight != given {
            cx.hold("weight", weight.clone());
            cx.hold("bias", bias.clone());
        }
        Ok(Linear(weight, bias, precision, lost))
    })
}

#[test]
fn a_declared_precision_passes_its_rounding_and_nothing_more() {
    for precision in Precision::ALL {
        let spec: String = (0..10)
            .map(|seed| format!("- {{{LINEAR}, precision: {}, desc: s{seed}}}\n", precision.name()))
            .collect();
        for (lost, status) in [(0, Status::Pass), (1, Status::Mismatch)] {
            let found = verdicts(&spec, move || linear(precision, lost, Clone::clone));
            assert_eq!(found.iter().find(|verdict| verdict.status != status), None, "{precision:?}");
        }
    }
    let too_coarse =
        verdict(&format!("{LINEAR}, precision: f16"), || linear(Precision::Int8, 0, Clone::clone));
    assert_says(&too_coarse, Status::Mismatch, "set `precision: bf16`");
}

#[test]
fn a_port_may_declare_its_precision_once() {
    let port = || linear(Precision::F16, 0, Clone::clone);
    assert_says(&verdict(LINEAR, port), Status::Mismatch, "set `precision: f16`");
    assert_eq!(verdict(LINEAR, move || port().precision(Precision::F16)).status, Status::Pass);
}

#[test]
fn a_quantised_port_is_judged_on_the_weights_that_it_holds() {
    let case = format!("{LINEAR}, precision: int8, quantized: true");
    let run = |lost, stored| verdict(&case, move || linear(Precision::Int8, lost, stored));
    let right = run(0, |weight| in_blocks(weight, 7.0));
    assert_says(&right, Status::Pass, "costs a relative error of");
    let Some(crate::judge::Loss::Other { relative_error }) = right.quantization_loss else {
        panic!("{right:?}")
    };
    assert!((0.05..0.15).contains(&relative_error));
    assert_eq!(differing(&run(1, |weight| in_blocks(weight, 7.0))), ["output"]);

    let reversed = run(0, |weight| in_blocks(&weight.slice(s![..;-1, ..]).to_owned(), 7.0));
    assert_eq!(differing(&reversed), ["state.weight"]);
    assert_says(&reversed, Status::Mismatch, "`weight` has its rows in reverse order");
    assert_says(
        &run(0, |weight| in_blocks(weight, 7.0) * 1.1),
        Status::Mismatch,
        "`weight` is multiplied by 1.10",
    );
    assert_says(&run(0, Clone::clone), Status::Error, "needs the weights that the subject really holds");
}
