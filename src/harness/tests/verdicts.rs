use ndarray::ArrayD;

use super::*;
use crate::{Answer, Context, Fault, Layer, Value};

const TANH: &str = "module_name: Tanh, input_size: [3, 4]";

/// `tanh` times `scale`, and a backward pass that is right for a `slope` of 1 and fails for none.
struct Tanh {
    scale: f32,
    slope: Option<f32>,
}

impl Layer for Tanh {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        Ok(cx.input::<ArrayD<f32>>(0)?.mapv(|x| self.scale * x.tanh()).into())
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let slope = self.slope.ok_or_else(|| Fault::broke("out of memory"))?;
        let derivative = cx.input::<ArrayD<f32>>(0)?.mapv(|x| slope * (1.0 - x.tanh().powi(2)));
        cx.set_input_grad(0, derivative * cx.upstream::<ArrayD<f32>>(0)?)
    }
}

fn tanh(scale: f32, slope: Option<f32>) -> impl Fn() -> Port {
    move || Port::new("test").layer("Tanh", move |_| Ok(Tanh { scale, slope }))
}

#[test]
fn a_forward_only_side_passes_and_the_report_says_so() {
    let port = || Port::new("test").forward("Tanh", |cx| Ok(cx.input::<ArrayD<f32>>(0)?.mapv(f32::tanh)));
    assert_says(&verdict(TANH, port), Status::Pass, "forward only");
}

#[test]
fn what_a_spec_writes_out_is_never_passed_unchecked() {
    let port = || {
        let forward = |cx: &Context| Ok(cx.input::<ArrayD<f32>>(0)?.mapv(f32::tanh));
        Port::new("test").forward("Tanh", forward).forward("PReLU", move |cx| {
            let slope = cx.state::<ArrayD<f32>>("weight")?[0];
            Ok(cx.input::<ArrayD<f32>>(0)?.mapv(|x| x.max(0.0) + slope * x.min(0.0)))
        })
    };
    let (zero, upstream) = ("inputs: [{values: [0]}]", "grad_output: [{values: [1]}]");
    let (gradients, slope) = ("expect: {grads: {inputs.0: {values: [1]}}}", "{weight: {values: [0.5]}}");
    for (case, what) in [
        (format!("module_name: Tanh, {zero}, {upstream}"), "`grad_output`"),
        (format!("module_name: Tanh, {zero}, {upstream}, {gradients}"), "`expect.grads`"),
        (format!("module_name: PReLU, {zero}, state: {slope}, expect: {{state: {slope}}}"), "`expect.state"),
    ] {
        assert_says(&verdict(&case, port), Status::Unsupported, what);
    }
}

#[test]
fn a_subject_that_is_wrong_every_second_time_fails() {
    for wrong_turn in [0, 1] {
        let calls = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
        let port = move || {
            let calls = calls.clone();
            Port::new("test").forward("Tanh", move |cx| {
                let is_wrong = calls.fetch_add(1, std::sync::atomic::Ordering::SeqCst) % 2 == wrong_turn;
                Ok(cx.input::<ArrayD<f32>>(0)?.mapv(|x| if is_wrong { x } else { x.tanh() }))
            })
        };
        assert_says(&verdict(TANH, port), Status::Mismatch, "differs from itself");
    }
}

#[test]
fn an_f64_port_that_computes_in_f32_fails_but_a_written_number_may_be_short() {
    let port = |narrows: bool| {
        move || {
            Port::new("test").dtypes([crate::DType::F64]).forward("Tanh", move |cx| {
                Ok(cx
                    .input::<ArrayD<f64>>(0)?
                    .mapv(|x| if narrows { (x as f32).tanh().into() } else { x.tanh() }))
            })
        }
    };
    assert_says(&verdict(TANH, port(true)), Status::Mismatch, "computes in f32");
    let written = "module_name: Tanh, inputs: [{values: [1]}], expect: {output: {values: [0.7615942]}}";
    assert_eq!(verdict(written, port(false)).status, Status::Pass);
}

#[test]
fn a_tolerance_holds_for_integers() {
    let status = |atol: u32| {
        let case = "module_name: Identity, inputs: [{values: [169], dtype: u8}]";
        let port = || Port::new("test").forward("Identity", |_| crate::Tensor::new(&[1], &[171_u8]));
        verdict(&format!("{case}, tolerance: {{atol: {atol}}}"), port).status
    };
    assert_eq!([status(2), status(1)], [Status::Pass, Status::Mismatch]);
}

#[test]
fn the_forward_comparison_stands_when_the_backward_pass_fails() {
    assert_says(&verdict(TANH, tanh(1.0, None)), Status::Error, "out of memory");
    let wrong = verdict(TANH, tanh(2.0, None));
    assert_says(&wrong, Status::Mismatch, "out of memory");
    assert_eq!(differing(&wrong), ["output"]);
    assert_says(
        &verdict(&format!("{TANH}, has_parity: false"), tanh(2.0, None)),
        Status::Error,
        "out of memory",
    );
}

#[test]
fn finite_differences_say_whose_gradient_is_wrong() {
    let wrong = verdict(TANH, tanh(1.0, Some(0.9)));
    assert_eq!(differing(&wrong), ["grad.inputs.0"]);
    assert_says(&wrong, Status::Mismatch, "the subject's is wrong, and the reference's is right");
}

#[test]
fn gradcheck_needs_no_reference() {
    let own =
        |slope| move || Port::new("test").layer("Own", move |_| Ok(Tanh { scale: 3.0, slope: Some(slope) }));
    let case = "module_name: Own, input_size: [3, 4], gradcheck: true";
    assert_eq!(verdict(case, own(3.0)).status, Status::Pass);
    assert_eq!(differing(&verdict(case, own(2.7))), ["grad.inputs.0"]);
    assert_says(
        &verdict(&format!("{case}, no_grad: true"), own(3.0)),
        Status::Inconclusive,
        "no backward pass",
    );
}

#[test]
fn only_a_rejection_satisfies_raises() {
    let failing = |fault: fn() -> Fault| {
        move || Port::new("test").forward("Softmax", move |_| Err::<Value, _>(fault()))
    };
    let status = |fault| {
        verdict("module_name: Softmax, constructor_args: [5], input_size: [3], raises: true", failing(fault))
            .status
    };
    assert_eq!(status(|| Fault::rejected("no such axis")), Status::Pass);
    assert_eq!(status(|| Fault::unsupported("not yet")), Status::Unsupported);
    assert_eq!(status(|| Fault::broke("oops")), Status::Error);
    assert_eq!(status(|| panic!("index out of bounds")), Status::Crashed);
}

#[test]
fn a_result_in_another_type_is_a_mismatch() {
    let port = || {
        Port::new("test").forward("Tanh", |cx| Ok(cx.input::<ArrayD<f32>>(0)?.mapv(|x| f64::from(x).tanh())))
    };
    let wrong = verdict(TANH, port);
    assert_eq!(differing(&wrong), ["output"]);
    assert_eq!(wrong.cause, None);
}

#[test]
fn a_random_reference_passes_no_subject() {
    let zeros = |cx: &Context| Ok(cx.input::<ArrayD<f32>>(0)? * 0.0);
    let port = move || Port::new("test").forward("Sequential", zeros).forward("Dropout", zeros);
    let case = "module_name: Sequential, constructor_args: [{module_name: Dropout}], input_size: [64]";
    assert_says(&verdict(case, port), Status::Inconclusive, "`mode: eval`");
}
