use ndarray::{Array2, ArrayD, Axis};
use nnparity_tap::{scope, tap};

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
fn a_tapped_input_that_differs_comes_before_its_innocent_layer() {
    let wrong = verdict(MODEL, model(["1:in", "1", "2"], [1e-3, 0.0, 0.0]));
    assert_eq!(wrong.first_divergence.as_deref(), Some("1:in"));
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

const NESTED: &str = "module_name: Sequential, input_size: [2, 3], no_grad: true, taps: ['0.0', '0.1', '1'],
    constructor_args: [{module_name: Sequential, constructor_args: [{module_name: Tanh}, {module_name: Tanh}]}, {module_name: Tanh}]";

/// A model on any type of tensor that knows nothing of the harness. Its first and last layers are off by `error`.
fn nested<T: 'static>(x: T, tanh: impl Fn(T, f32) -> T, error: f32) -> T {
    let x = scope!("0", tap!("1", tanh(tap!("0", tanh(x, error)), 0.0)));
    tap!("1", tanh(x, error))
}

fn with_tanh(port: Port) -> Port {
    port.forward("Tanh", |cx| cx.input::<ArrayD<f32>>(0))
}

struct Foreign(Array2<f32>);

fn foreign(error: f32) -> Port {
    with_tanh(Port::new("test")).forward("Sequential", move |cx| {
        Ok(nested(Foreign(cx.input(0)?), |x, error| Foreign(x.0.mapv(f32::tanh) + error), error).0)
    })
}

#[test]
fn the_macro_shows_and_replaces_arrays_in_any_layout_and_registered_types() {
    fn arrays(error: f32) -> Port {
        with_tanh(Port::new("test")).forward("Sequential", move |cx| {
            let by_columns =
                cx.input::<Array2<f32>>(0)?.t().as_standard_layout().into_owned().reversed_axes();
            Ok(nested(by_columns, |x, error| x.mapv_into(f32::tanh) + error, error))
        })
    }
    fn registered(error: f32) -> Port {
        let replace = |_: &Foreign, new: &crate::Tensor| Ok(Foreign(new.to_array()?.into_dimensionality()?));
        foreign(error).tappable(|x: &Foreign| Ok(x.0.view().into()), replace)
    }
    for port in [arrays, registered] {
        assert_eq!(verdict(NESTED, move || port(0.0)).status, Status::Pass);
        assert_eq!(verdict(NESTED, move || port(0.01)).wrong_layers, ["0.0", "1"]);
    }
}

#[test]
fn a_tap_of_an_unknown_type_fails() {
    assert_says(&verdict(NESTED, || foreign(0.0)), Status::Error, "Foreign` is no `Array`");
}
