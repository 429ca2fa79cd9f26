use ndarray::{Array1, Array2, Axis, concatenate};

use super::*;
use crate::{Answer, Context, Layer, Value};

const LINEAR: &str = "module_name: Linear, constructor_args: [3, 4], input_size: [5, 3]";
const HALVES: &str = "left: {from: weight, transpose: true, chunk: [0, 2]}, right: {from: weight, transpose: true, chunk: [1, 2]}";

/// Keeps its weight as two `[in, out / 2]` halves, and calls its bias `shift`.
struct Split {
    weight: Array2<f32>,
    shift: Array1<f32>,
}

impl Layer for Split {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        Ok((cx.input::<Array2<f32>>(0)?.dot(&self.weight) + &self.shift).into())
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let (x, dy): (Array2<f32>, Array2<f32>) = (cx.input(0)?, cx.upstream(0)?);
        let dw = x.t().dot(&dy);
        let (left, right) = dw.view().split_at(Axis(1), 2);
        cx.set_input_grad(0, dy.dot(&self.weight.t()))?;
        cx.set_grad("left", left)?;
        cx.set_grad("right", right)?;
        cx.set_grad("shift", dy.sum_axis(Axis(0)))
    }
}

fn split() -> Port {
    Port::new("test").layer("Linear", |cx| {
        let [left, right]: [Array2<f32>; 2] = [cx.state("left")?, cx.state("right")?];
        Ok(Split {
            weight: concatenate![Axis(1), left, right],
            shift: cx.state_or("shift", Array1::zeros(4))?,
        })
    })
}

#[test]
fn state_map_bridges_names_and_layouts_both_ways() {
    let bridged = verdict(&format!("{LINEAR}, state_map: {{{HALVES}, shift: bias}}"), split);
    assert!(bridged.status == Status::Pass && bridged.compared.backward, "{bridged:#?}");
    let swapped = HALVES.replace("[0, 2]", "[x]").replace("[1, 2]", "[0, 2]").replace("[x]", "[1, 2]");
    assert_eq!(
        verdict(&format!("{LINEAR}, state_map: {{{swapped}, shift: bias}}"), split).status,
        Status::Mismatch
    );
}

#[test]
fn what_state_map_leaves_unmapped_fails() {
    let with = |map: &str| {
        verdict(
            &format!(
                "{LINEAR}, no_grad: true, state: {{weight: {{shape: [4, 3]}}, bias: {{shape: [4], fill: 0}}}}, state_map: {{{map}}}"
            ),
            split,
        )
    };
    assert_says(&with(HALVES), Status::Error, "never read `bias`");
    assert_says(&with("left: {from: weight, chunk: [0, 2]}"), Status::Error, "a chunk of `weight` unmapped");
    assert_says(&with("shift: bais"), Status::Error, "did you mean `bias`");
}

#[test]
fn a_subject_that_takes_no_state_is_an_error() {
    let port = || Port::new("test").forward("Linear", |_| Ok(Array2::<f32>::zeros((5, 4))));
    assert_says(&verdict(LINEAR, port), Status::Error, "took none of its state");
}

#[test]
fn unread_state_is_named() {
    let port = || {
        Port::new("test").forward("Linear", |cx| {
            Ok(cx.input::<Array2<f32>>(0)?.dot(&cx.state::<Array2<f32>>("weight")?.t()))
        })
    };
    let wrong = verdict(LINEAR, port);
    assert_says(&wrong, Status::Mismatch, "never read `bias`");
    assert_says(&wrong, Status::Mismatch, "with bias=false");
}

#[test]
fn a_new_modules_ones_hide_no_ignored_weight() {
    let port = |applies: bool| {
        move || {
            Port::new("test").forward("RMSNorm", move |cx| {
                let (x, weight): (Array1<f32>, Array1<f32>) = (cx.input(0)?, cx.state("weight")?);
                let unit = &x / (x.dot(&x) / 8.0 + cx.arg::<f32>("eps")?).sqrt();
                Ok(if applies { unit * weight } else { unit })
            })
        }
    };
    let case = "module_name: RMSNorm, constructor_args: [8, 1e-6], input_size: [8], state: reference";
    assert_eq!(verdict(case, port(true)).status, Status::Pass);
    assert_says(&verdict(case, port(false)), Status::Mismatch, "with the state disturbed");
}
