use ndarray::{ArrayD, Axis};

use super::*;

const MODEL: &str = "module_name: Sequential, input_size: [1, 6], no_grad: true,
    constructor_args: [{module_name: Tanh}, {module_name: Sigmoid}, {module_name: Tanh}, {module_name: Threshold, constructor_args: [5, 0]}]";

/// The model without its batch axis, with an error added after each layer. Its last layer hides them all.
fn model(names: [&'static str; 3], errors: [f32; 3]) -> impl Fn() -> Port {
    move || {
        let port = Port::new("test").forward("Sequential", move |cx| {
            let mut x: ArrayD<f32> = cx.input::<ArrayD<f32>>(0)?.remove_axis(Axis(0));
            let layers = [f32::tanh, |x: f32| 1.0 / (1.0 + (-x).exp()), f32::tanh];
            for ((name, layer), error) in names.into_iter().zip(layers).zip(errors) {
                x = cx.tap(name, x.mapv(layer) + error)?;
            }
            Ok((x * 0.0).insert_axis(Axis(0)))
        });
        ["Tanh", "Sigmoid", "Threshold"]
            .into_iter()
            .fold(port, |port, name| port.forward(name, |cx| cx.input::<ArrayD<f32>>(0)))
    }
}

const NAMES: [&str; 3] = ["0", "1", "2"];

#[test]
fn every_tap_is_compared_although_the_output_agrees() {
    let right = verdict(MODEL, model(NAMES, [0.0; 3]));
    assert!(right.status == Status::Pass && right.layers.len() == 3, "{right:#?}");
    assert_eq!(differing(&verdict(MODEL, model(NAMES, [0.0, 1e-3, 0.0]))), ["tap.1", "tap.2"]);
}

#[test]
fn the_first_layer_is_named_and_inherited_errors_are_told_apart() {
    let wrong = verdict(MODEL, model(NAMES, [1e-3, 0.0, 0.5]));
    assert_eq!(wrong.first_divergence.as_deref(), Some("0"));
    assert_eq!(wrong.wrong_layers, ["0", "2"]);
    assert_says(&wrong, Status::Mismatch, "constant offset, 0.001");
}

#[test]
fn a_layers_input_can_be_tapped() {
    let wrong = verdict(MODEL, model(["1:in", "2:in", "3:in"], [0.0, 1e-3, 0.0]));
    assert_eq!(wrong.first_divergence.as_deref(), Some("2:in"));
}

#[test]
fn a_name_that_is_unknown_or_never_arrives_fails() {
    assert_says(&verdict(MODEL, model(["0", "1:inn", "2"], [0.0; 3])), Status::Error, "did you mean `1:in`");
    assert_says(&verdict(MODEL, model(["0", "1", "1"], [0.0; 3])), Status::Error, "tapped `1#1`");
    assert_says(
        &verdict(&format!("{MODEL}, taps: ['0', '3']"), model(NAMES, [0.0; 3])),
        Status::Error,
        "never tapped `3`",
    );
}
