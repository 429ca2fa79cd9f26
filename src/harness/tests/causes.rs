use ndarray::{Array1, Array2, ArrayD, Axis, s};

use super::*;
use crate::{Answer, Context};

fn cause(
    name: &'static str,
    rest: &str,
    forward: fn(&Context, Array2<f32>) -> Answer<Array2<f32>>,
) -> Verdict {
    let port = move || Port::new("test").forward(name, move |cx| forward(cx, cx.input(0)?));
    let found = verdict(&format!("module_name: {name}, inputs: [{{shape: [4, 4], std: 0.1}}], {rest}"), port);
    assert_eq!(found.status, Status::Mismatch, "{found:#?}");
    found
}

#[track_caller]
fn assert_cause(verdict: Verdict, text: &str) {
    assert!(verdict.cause.as_ref().is_some_and(|cause| cause.contains(text)), "{verdict:#?}");
}

fn normalised(cx: &Context, x: Array2<f32>, freedom: f32, eps: f32) -> Answer<Array2<f32>> {
    let centred = &x - &x.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let deviation =
        x.var_axis(Axis(1), freedom).mapv(|variance| (variance + eps).sqrt()).insert_axis(Axis(1));
    Ok(centred / deviation * cx.state::<Array1<f32>>("weight")? + cx.state::<Array1<f32>>("bias")?)
}

fn leaky(x: Array2<f32>, slope: f32) -> Answer<Array2<f32>> {
    Ok(x.mapv(|x| x.max(slope * x)))
}

#[test]
fn options_are_named_and_fitted() {
    assert_cause(
        cause("LeakyReLU", "options: {negative_slope: 0.3}", |_, x| leaky(x, 0.01)),
        "negative_slope ignored",
    );
    assert_cause(cause("LeakyReLU", "", |_, x| leaky(x, 0.17)), "negative_slope=0.17");
    assert_cause(
        cause("LayerNorm", "constructor_args: [4]", |cx, x| normalised(cx, x, 0.0, 1e-6)),
        "eps=1e-06",
    );
    assert_cause(
        cause("LayerNorm", "constructor_args: [4]", |cx, x| normalised(cx, x, 0.0, 3e-3)),
        "eps=0.003",
    );
    assert_cause(
        cause("Softmax", "constructor_args: [1]", |_, x| Ok(x.exp() / x.exp().sum_axis(Axis(0)))),
        "dim=0",
    );
}

#[test]
fn mistakes_in_the_formula_are_named() {
    assert_cause(
        cause("LayerNorm", "constructor_args: [4]", |cx, x| normalised(cx, x, 1.0, 1e-5)),
        "unbiased variance",
    );
    assert_cause(
        cause("Linear", "constructor_args: [4, 4, false]", |cx, x| {
            Ok(x.dot(&cx.state::<Array2<f32>>("weight")?))
        }),
        "weight transposed",
    );
    assert_cause(cause("SiLU", "", |_, x| leaky(x, 0.0)), "computes ReLU");
    assert_cause(cause("Tanh", "", |_, x| Ok(x.tanh().reversed_axes())), "axes permuted");
    assert_cause(cause("Tanh", "", |_, x| Ok(x.tanh() * 1.5)), "constant factor, 1.5");
    assert_cause(
        cause("Tanh", "", |_, x| Ok(x.tanh() * ndarray::array![[1.0], [0.0], [0.0], [0.0]])),
        "only the first sample",
    );
}

#[test]
fn mistakes_in_shapes_and_reading_are_named() {
    let of = |forward: fn(Array2<f32>) -> ArrayD<f32>| {
        let port = move || Port::new("test").forward("Softmax", move |cx| Ok(forward(cx.input(0)?)));
        verdict("module_name: Softmax, constructor_args: [0], input_size: [4, 3]", port)
    };
    fn softmax(x: &Array2<f32>) -> ArrayD<f32> {
        (x.exp() / x.exp().sum_axis(Axis(0))).into_dyn()
    }
    assert_cause(of(|x| softmax(&x).insert_axis(Axis(0))), "with a batch axis added");
    assert_cause(of(|x| softmax(&x.select(Axis(0), &[0; 4]))), "only the first sample of inputs.0 read");
}

#[test]
fn an_edge_is_named_only_if_the_sides_agree_away_from_it() {
    let softplus = |input: &str, factor: f32| {
        let forward = move |x: ArrayD<f32>| {
            if x.is_empty() { ArrayD::zeros(vec![1]) } else { x.exp().mapv(f32::ln_1p) * factor }
        };
        let port = move || Port::new("test").forward("Softplus", move |cx| Ok(forward(cx.input(0)?)));
        verdict(&format!("module_name: Softplus, inputs: [{input}]"), port)
    };
    for (input, words) in [("{values: [1, -2, 100]}", "an overflow"), ("{shape: [0]}", "an empty input")] {
        assert_cause(softplus(input, 1.0), words);
        assert_eq!(softplus(input, 1.1).cause, None);
    }
}

/// The cause that is named when the subject gives this output, whatever its input.
fn cause_of_giving<T: crate::Element>(name: &'static str, rest: &str, output: ArrayD<T>) -> Option<String> {
    let port = move || {
        let output = output.clone();
        Port::new("test").forward(name, move |_| Ok(output.clone()))
    };
    let found = verdict(&format!("module_name: {name}, {rest}"), port);
    assert_eq!(found.status, Status::Mismatch, "{found:#?}");
    found.cause
}

#[test]
fn a_result_with_no_finite_number_confirms_nothing() {
    let pool = "constructor_args: [2], input_size: [0, 3, 6]";
    assert_eq!(cause_of_giving("AvgPool1d", pool, ArrayD::<f32>::zeros(vec![0, 3, 5])), None);
    let norm = "constructor_args: [2, 1.0e-5, false], inputs: [{values: [3, 3]}]";
    assert_eq!(cause_of_giving("LayerNorm", norm, ArrayD::from_elem(vec![2], f32::NAN)), None);
}

#[test]
fn an_absent_output_is_not_one_of_zeros() {
    let pool = "constructor_args: [2], input_size: [1, 3, 6]";
    assert_eq!(cause_of_giving("MaxPool1d", pool, ArrayD::<f32>::zeros(vec![1, 3, 2])), None);
}

#[test]
fn integers_are_offset_only_by_a_whole_number() {
    let of = |output: [i64; 4]| {
        let input = "inputs: [{values: [3, -4, 2, 0], dtype: i64}]";
        cause_of_giving("Identity", input, ndarray::arr1(&output).into_dyn())
    };
    assert_eq!(of([3, -3, 2, 0]), None);
    assert!(of([4, -3, 3, 1]).is_some_and(|cause| cause.contains("offset, 1.0")));
}

#[test]
fn an_unknown_mistake_gets_a_pattern_and_no_cause() {
    let found = cause("Tanh", "", |_, mut x| {
        x.slice_mut(s![3, ..]).mapv_inplace(|x| x * x + 1.0);
        Ok(x.tanh())
    });
    assert_eq!(found.cause, None);
    assert_says(&found, Status::Mismatch, "only in the last row");
}
