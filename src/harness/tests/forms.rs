//! Subjects that are right as they are, and wrong only when scripted, saved or lowered.

use ndarray::{Array1, Array2};

use super::*;
use crate::{Answer, Context, Layer, ShownState, Value};

const SCRIPT: &str = "import torch
from torch import nn
class Gain(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.act = nn.Parameter(torch.ones(4)), nn.Tanh()
    def forward(self, x):
        return self.act(x * self.weight)
class Twice(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Tanh(), nn.Sigmoid()
    def forward(self, x):
        return self.second(self.first(x))
";

fn of_script(keys: &str, port: impl Fn() -> Port + Send + Sync + 'static) -> Verdict {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("forms.py");
    std::fs::write(&script, SCRIPT).unwrap();
    verdict(&format!("{keys}, script: {script:?}, input_size: [3, 4]"), port)
}

fn each_element(function: fn(f32) -> f32) -> impl Fn(&Context) -> Answer<Array2<f32>> {
    move |cx| Ok(cx.input::<Array2<f32>>(0)?.mapv(function))
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// A port of the script's class that shows a copy of its weight, which each call renews.
struct Gain {
    weight: Array1<f32>,
    shown: Array1<f32>,
}

impl Layer for Gain {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        self.shown = self.weight.clone();
        Ok((cx.input::<Array2<f32>>(0)? * &self.weight).mapv(f32::tanh).into())
    }

    fn show_state(&self, state: &mut ShownState) -> Answer<()> {
        state.parameter("weight", self.shown.view());
        Ok(())
    }
}

/// It also offers the layer inside the class, so a graph could run without the port.
fn gain_port(shows_zeros_at_first: bool) -> Port {
    Port::new("test").forward("Tanh", each_element(f32::tanh)).layer("Gain", move |cx| {
        let weight: Array1<f32> = cx.state("weight")?;
        Ok(Gain { shown: if shows_zeros_at_first { Array1::zeros(4) } else { weight.clone() }, weight })
    })
}

#[test]
fn a_port_of_the_scripts_class_is_what_is_saved_and_loaded() {
    assert_eq!(of_script("module_name: Gain, save_load: true", || gain_port(false)).status, Status::Pass);
    assert_says(
        &of_script("module_name: Gain, save_load: true", || gain_port(true)),
        Status::Mismatch,
        "after it was saved and loaded; as it is it passes",
    );
}

#[test]
fn a_port_is_not_passed_by_for_a_graph() {
    for (keys, form) in [("scripted: true", "scripted"), ("lower: {at: act, to: rust}", "lowered")] {
        assert_says(
            &of_script(&format!("module_name: Gain, {keys}"), || gain_port(false)),
            Status::Unsupported,
            &format!("its own `Gain` and runs no graphs, so that cannot be {form}"),
        );
    }
}

#[test]
fn a_scripted_subject_runs_the_functions_that_it_offers_and_its_layers_for_the_rest() {
    let port = |tanh: fn(f32) -> f32| {
        move || {
            Port::new("test")
                .forward("Tanh", each_element(f32::tanh))
                .forward("Sigmoid", each_element(sigmoid))
                .forward("tanh", each_element(tanh))
        }
    };
    let case = "module_name: Twice, scripted: true";
    assert_eq!(of_script(case, port(f32::tanh)).status, Status::Pass);
    assert_says(&of_script(case, port(f32::sin)), Status::Mismatch, "optimised graph); as it is it passes");

    // This `Sigmoid` goes wrong once the function `tanh` has run, which it does only when scripted.
    let spoilt_by_function = || {
        let spoilt = std::rc::Rc::new(std::cell::Cell::new(false));
        let spoil = spoilt.clone();
        Port::new("test")
            .forward("Tanh", each_element(f32::tanh))
            .forward("Sigmoid", move |cx| each_element(if spoilt.get() { f32::sin } else { sigmoid })(cx))
            .forward("tanh", move |cx| {
                spoil.set(true);
                each_element(f32::tanh)(cx)
            })
    };
    assert_says(
        &of_script(case, spoilt_by_function),
        Status::Mismatch,
        "optimised graph); as it is it passes",
    );
}
