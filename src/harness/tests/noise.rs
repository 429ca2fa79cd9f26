//! Correct ports that a bare noise ratio rejects now and then, each beside a wrong one that must fail.

use ndarray::{Array2, ArrayD, Axis, arr0};

use super::*;
use crate::{Answer, Context, Layer, Value};

fn over_seeds(case: &str, seeds: usize, port: impl Fn() -> Port + Send + Sync + 'static) -> Vec<Verdict> {
    verdicts(&(0..seeds).map(|seed| format!("- {{{case}, desc: s{seed}}}\n")).collect::<String>(), port)
}

#[track_caller]
fn assert_all(verdicts: &[Verdict], status: Status) {
    assert_eq!(verdicts.iter().find(|verdict| verdict.status != status), None);
}

#[test]
fn a_call_that_narrows_its_result_is_judged_in_the_narrow_type() {
    let sum = |error: f32| {
        move || {
            Port::new("test").dtypes([crate::DType::F64]).forward("sum", move |cx| {
                let terms = cx.input::<crate::Tensor>(0)?.to_vec::<f64>()?;
                let total = terms.iter().rev().map(|&x| x as f32).sum::<f32>() + error;
                crate::Tensor::new(&[], &[total])
            })
        }
    };
    let case = "functional_name: sum, input_size: [8, 15], kwargs: {dtype: f32}";
    assert_all(&over_seeds(case, 100, sum(0.0)), Status::Pass);
    assert_all(&over_seeds(case, 5, sum(1e-3)), Status::Mismatch);
}

fn layer_norm(variance: fn(&[f32], f32) -> f32) -> impl Fn() -> Port {
    move || {
        Port::new("test").forward("layer_norm", move |cx| {
            let mut x: Array2<f32> = cx.input(0)?;
            for mut row in x.axis_iter_mut(Axis(0)) {
                let mean = row.iter().rev().sum::<f32>() / row.len() as f32;
                let scale = (variance(&row.to_vec(), mean) + 1e-5).sqrt().recip();
                row.mapv_inplace(|x| x * scale - mean * scale);
            }
            Ok(x)
        })
    }
}

fn two_passes(row: &[f32], mean: f32) -> f32 {
    row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / row.len() as f32
}

#[test]
fn a_large_offset_excuses_rounding_but_not_cancellation() {
    let case = "functional_name: layer_norm, inputs: [{shape: [1, 8], mean: 1000}], extra_args: [[8]]";
    assert_all(&over_seeds(case, 60, layer_norm(two_passes)), Status::Pass);
    let one_pass =
        |row: &[f32], mean: f32| row.iter().map(|x| x * x).sum::<f32>() / row.len() as f32 - mean * mean;
    let wide = case.replace("[1, 8]", "[4, 8]");
    assert_all(&over_seeds(&wide, 20, layer_norm(one_pass)), Status::Mismatch);
}

#[test]
fn a_constant_row_that_was_written_out_is_no_false_alarm() {
    let case = "functional_name: layer_norm, inputs: [{shape: [1, 7], fill: 2.3}], extra_args: [[7]]";
    assert_all(&over_seeds(case, 5, layer_norm(two_passes)), Status::Pass);
}

#[test]
fn one_number_is_no_false_alarm_when_the_reference_is_lucky() {
    let sum = |skipped| {
        move || {
            Port::new("test").forward("sum", move |cx| {
                Ok(arr0(
                    cx.input::<ArrayD<f32>>(0)?
                        .into_iter()
                        .collect::<Vec<_>>()
                        .iter()
                        .rev()
                        .skip(skipped)
                        .sum::<f32>(),
                ))
            })
        }
    };
    let case = "functional_name: sum, input_size: [200]";
    assert_all(&over_seeds(case, 200, sum(0)), Status::Pass);
    assert_all(&over_seeds(case, 20, sum(1)), Status::Mismatch);
}

/// Hardtanh, with its upper bound at this value in the backward pass.
struct Clamp(f32);

impl Layer for Clamp {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        Ok(cx.input::<ArrayD<f32>>(0)?.mapv(|x| x.clamp(-1.0, 1.0)).into())
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let inside = cx.input::<ArrayD<f32>>(0)?.mapv(|x| f32::from(-1.0 < x && x < self.0));
        cx.set_input_grad(0, inside * cx.upstream::<ArrayD<f32>>(0)?)
    }
}

#[test]
fn a_draw_within_rounding_of_a_kink_is_drawn_again_but_a_written_kink_is_judged() {
    let port = |bound| move || Port::new("test").layer("Hardtanh", move |_| Ok(Clamp(bound)));
    let near = 1.0 + 2.0 * f32::EPSILON;
    let drawn =
        over_seeds("module_name: Hardtanh, inputs: [{shape: [16], mean: 1, std: 2e-5}]", 60, port(near));
    assert_all(&drawn, Status::Pass);
    assert!(drawn.iter().any(|verdict| verdict.notes.iter().any(|note| note.contains("draw 2"))));
    assert_all(
        &over_seeds("module_name: Hardtanh, inputs: [{values: [0.5, 1, 2]}]", 20, port(near)),
        Status::Mismatch,
    );
    assert_all(&over_seeds("module_name: Hardtanh, input_size: [64]", 20, port(2.0)), Status::Mismatch);
}
