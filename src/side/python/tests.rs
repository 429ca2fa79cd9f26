//! What the worker does that no report shows. `tests/integration/pytorch.rs` has the rest.

use std::sync::LazyLock;
use std::time::Duration;

use crate::side::{Build, Call, CallId, Gradients, Host, InstanceId, Lease, NoHost, Pool, Side, Sides};
use crate::value::{Answer, Args, DType, FaultKind, Kind, Layout, Map, Tensor, Value};

static TORCH: LazyLock<Pool> =
    LazyLock::new(|| Pool::open(&Sides::default(), "torch", false, Duration::from_secs(120)).unwrap());

fn from_script(kind: Kind, name: &str) -> Build {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/pytorch/probes.py");
    Build { script: Some(script.into()), ..Build::new(kind, name, DType::F64) }
}

fn built(build: &Build) -> (Lease<'static>, InstanceId) {
    let mut side = TORCH.lease("test").unwrap();
    let instance = side.build(build).unwrap();
    (side, instance)
}

fn vector(numbers: &[f64]) -> Tensor {
    Tensor::new(&[numbers.len()], numbers).unwrap().with_requires_grad(true)
}

fn call_with(inputs: &[&Tensor]) -> Call {
    let args = Args::new(inputs.iter().map(|&input| input.clone().into()), Map::new());
    Call { args, grad: true, ..Call::default() }
}

/// The output, and the gradients for an upstream of ones.
fn both_passes(build: &Build, call: &Call, host: &mut dyn Host) -> (Vec<f64>, Gradients) {
    let (mut side, instance) = built(build);
    let called = side.call(instance, call, host).unwrap();
    let output = called.output.floating_tensors()[0].reals();
    let gradients = side.backward(called.id, &[vector(&vec![1.0; output.len()])], host).unwrap();
    (output, gradients.unwrap())
}

#[derive(Default)]
struct Taps {
    seen: Vec<(String, Vec<f64>)>,
    layers: Map<String>,
    replacements: Map<Value>,
}

impl Host for Taps {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        match name.strip_suffix(":module") {
            Some(path) => drop(self.layers.insert(path.to_owned(), value.to_string())),
            None => self.seen.push((name.to_owned(), value.floating_tensors()[0].reals())),
        }
        Ok(self.replacements.get(name).cloned())
    }
}

fn traced_residual(taps: &mut Taps) -> (Vec<f64>, Vec<f64>) {
    let call = Call { trace: true, ..call_with(&[&vector(&[-1.0, 2.0])]) };
    let (output, gradients) = both_passes(&from_script(Kind::Module, "Residual"), &call, taps);
    (output, gradients.arguments["0"].reals())
}

#[test]
#[ignore = "needs PyTorch"]
fn traces_both_passes_of_a_model_that_works_in_place() {
    let mut taps = Taps::default();
    assert_eq!(traced_residual(&mut taps), (vec![0.0, 8.0], vec![0.0, 4.0]));
    let expected = [
        ("scale:in", [-1.0, 2.0]),
        ("scale", [-3.0, 6.0]),
        ("relu:in", [-3.0, 6.0]),
        ("relu", [0.0, 6.0]),
        ("relu#1:in", [-1.0, 8.0]),
        ("relu#1", [0.0, 8.0]),
        ("relu#1:grad", [1.0, 1.0]),
        ("relu#1:in:grad", [0.0, 1.0]),
        ("relu:grad", [0.0, 1.0]),
        ("relu:in:grad", [0.0, 1.0]),
        ("scale:grad", [0.0, 1.0]),
        // Without the 1 that reaches the same tensor through the shortcut.
        ("scale:in:grad", [0.0, 3.0]),
    ];
    assert_eq!(taps.seen, expected.map(|(name, numbers)| (name.to_owned(), numbers.to_vec())));
    assert_eq!(taps.layers.keys().collect::<Vec<_>>(), ["relu", "relu#1"]);
    assert_eq!(taps.layers["relu"], r#"{module_name: "ReLU", args: {inplace: true}, positional: 0}"#);
}

#[test]
#[ignore = "needs PyTorch"]
fn goes_on_with_a_replaced_value_or_gradient() {
    let replacements = [("scale", [5.0, 7.0]), ("scale:grad", [10.0, 20.0])];
    let replacements = replacements.map(|(name, numbers)| (name.to_owned(), vector(&numbers).into()));
    let mut taps = Taps { replacements: replacements.into(), ..Taps::default() };
    assert_eq!(traced_residual(&mut taps), (vec![4.0, 9.0], vec![31.0, 61.0]));
}

#[test]
#[ignore = "needs PyTorch"]
fn runs_a_delegated_submodule_through_the_host() {
    struct Elsewhere;
    impl Host for Elsewhere {
        fn delegate(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
            assert_eq!((path, args.get::<Tensor>("0")?.reals()), ("scale", vec![-1.0, 2.0]));
            Ok((CallId(7), vector(&[5.0, -7.0]).into()))
        }
        fn delegate_backward(&mut self, call: CallId, upstream: &[Tensor]) -> Answer<Map<Tensor>> {
            assert_eq!((call, upstream[0].reals()), (CallId(7), vec![1.0, 0.0]));
            Ok(Map::from([("0".to_owned(), vector(&[10.0, 20.0]))]))
        }
    }
    let build = Build { delegated: vec!["scale".to_owned()], ..from_script(Kind::Module, "Residual") };
    let (output, gradients) = both_passes(&build, &call_with(&[&vector(&[-1.0, 2.0])]), &mut Elsewhere);
    assert_eq!((output, gradients.arguments["0"].reals()), (vec![4.0, 2.0], vec![11.0, 21.0]));
}

#[test]
#[ignore = "needs PyTorch"]
fn layouts_aliases_and_ties_reach_the_module() {
    let matrix = Tensor::new(&[2, 3], &[0.0f64; 6]).unwrap().with_requires_grad(true);
    let (weight, input) = (Layout::Transposed.apply(&matrix), Layout::Offset.apply(&matrix));
    let state = Map::from([("weight".to_owned(), weight.clone()), ("tied".to_owned(), weight)]);
    let (mut side, instance) = built(&Build { state: Some(state), ..from_script(Kind::Module, "Memory") });
    let called = side.call(instance, &call_with(&[&input, &input]), &mut NoHost).unwrap();
    assert_eq!(called.output.to_string(), "{strides: (1, 2), tied: true, offset: 3, aliased: true}");
    let state = side.state(instance).unwrap().unwrap();
    assert!(state["weight"].is_same(&state["tied"]) && state["weight"].requires_grad());
}

#[test]
#[ignore = "needs PyTorch"]
fn each_backward_pass_reports_its_own_call_alone() {
    let (mut side, instance) = built(&from_script(Kind::Module, "Residual"));
    let calls = [1.0, 5.0].map(|x| side.call(instance, &call_with(&[&vector(&[x])]), &mut NoHost).unwrap());
    let gradients =
        calls.map(|call| side.backward(call.id, &[vector(&[1.0])], &mut NoHost).unwrap().unwrap());
    assert_eq!(gradients.map(|found| found.parameters["scale.factor"].reals()), [[1.0], [5.0]]);
}

#[test]
#[ignore = "needs PyTorch"]
fn changes_to_arguments_are_found_by_their_bits() {
    let (mut side, instance) = built(&Build::new(Kind::Function, "abs_", DType::F64));
    let mut changes =
        |x| side.call(instance, &call_with(&[&vector(&[x])]), &mut NoHost).unwrap().changed.len();
    assert_eq!([changes(1.0), changes(f64::NAN), changes(-0.0)], [0, 0, 1]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_model_takes_the_type_of_the_build_and_keeps_its_mode() {
    let build = Build { case_dtype: DType::F16, ..from_script(Kind::Constructor, "pretrained") };
    let (mut side, instance) = built(&build);
    let state = side.state(instance).unwrap().unwrap();
    assert_eq!([state["1.weight"].dtype(), state["steps"].dtype()], [DType::F64, DType::I64]);
    let output = side.call(instance, &call_with(&[&vector(&[1e-4])]), &mut NoHost).unwrap().output;
    let with_narrow_eps = 1e-4 / (1e-8 + f64::from(f32::EPSILON)).sqrt();
    assert!((output.floating_tensors()[0].reals()[0] - with_narrow_eps).abs() < 1e-12, "{output:?}");
}

#[test]
#[ignore = "needs PyTorch"]
fn a_missing_kernel_is_unsupported_but_a_wrong_type_is_rejected() {
    let fault = |dtype: DType| {
        let (mut side, instance) = built(&Build::new(Kind::Function, "gelu", DType::F64));
        side.call(instance, &call_with(&[&vector(&[1.0]).cast(dtype)]), &mut NoHost).unwrap_err().kind
    };
    assert_eq!([fault(DType::C128), fault(DType::I64)], [FaultKind::Unsupported, FaultKind::Rejected]);
}
