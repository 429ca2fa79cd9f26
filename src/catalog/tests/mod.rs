//! The catalog as a whole. The rules are also held against every real output in every run.

mod signatures;

use super::given::keywords;
use super::*;
use crate::value::{Args, DType, FaultKind, Mode, ModuleArg, Tensor, Value};

fn tensor(shape: &[usize]) -> Value {
    Tensor::placeholder(DType::F32, shape).unwrap().into()
}

fn positional(values: &[Value]) -> Args {
    Args::new(values.to_vec(), Default::default())
}

fn integers(numbers: &[i64]) -> Args {
    positional(&numbers.iter().map(|&number| number.into()).collect::<Vec<_>>())
}

fn module(name: &str) -> &'static Entry {
    find(Kind::Module, name).unwrap()
}

fn layer(name: &str, args: Args) -> Value {
    ModuleArg { name: name.to_owned(), args }.into()
}

#[test]
fn every_name_is_there_once() {
    let count = |kind| entries().iter().filter(|entry| entry.kind == kind).count();
    assert_eq!((count(Kind::Module), count(Kind::Function)), (139 + 1 + 17, 109 + 46 + 32));
    assert!(entries().is_sorted_by(|a, b| a.name < b.name));
    assert!(find(Kind::Function, "Linear").is_none());
}

#[test]
fn a_huge_input_takes_no_memory() {
    let layers = [layer("Conv2d", integers(&[3, 64, 7, 2, 3])), layer("MaxPool2d", integers(&[3, 2, 1]))];
    let output =
        |shape| module("Sequential").output(&positional(&layers), &positional(&[tensor(shape)]), DType::F32);
    assert_eq!(output(&[100_000, 3, 4096, 4096]).unwrap().to_string(), "f32[100000, 64, 1024, 1024]");
    assert_eq!(
        output(&[2, 4, 9, 9]).unwrap_err().message,
        "0 (Conv2d): the weight is for 3 channels, but the input f32[2, 4, 9, 9] has 4"
    );
}

#[test]
fn a_shape_that_depends_on_data_is_not_guessed() {
    let classes = positional(&[Tensor::placeholder(DType::I64, &[3]).unwrap().into()]);
    let output = find(Kind::Function, "one_hot").unwrap().output(&Args::default(), &classes, DType::F32);
    assert_eq!(output.unwrap_err().kind, FaultKind::Unsupported);
}

#[test]
fn state_tells_parameters_from_buffers() {
    let state = module("BatchNorm2d").state(&integers(&[3]), DType::F16).unwrap();
    let listed = state.iter().map(|(name, tensor)| format!("{name} {tensor} {}", tensor.requires_grad()));
    let expected = [
        "weight f16[3] true",
        "bias f16[3] true",
        "running_mean f16[3] false",
        "running_var f16[3] false",
        "num_batches_tracked i64[] false",
    ];
    assert_eq!(listed.collect::<Vec<_>>(), expected);
}

#[test]
fn a_module_is_a_function_call_where_its_options_allow() {
    let call =
        |name, options: &[(&str, Value)]| module(name).function_call(&keywords(options), &["input"]).unwrap();
    let features = ("num_features", Value::Int(3));
    let tracked = call("BatchNorm1d", std::slice::from_ref(&features)).unwrap();
    assert_eq!((tracked.function.name, tracked.counter), ("batch_norm", Some("num_batches_tracked")));
    assert_eq!(tracked.input_ranks, [2, 3]);
    assert_eq!(tracked.operands[1], ("running_mean", Operand::State("running_mean")));
    assert_eq!(tracked.operands[5], ("training", Operand::Training));

    let untracked = call("BatchNorm1d", &[features.clone(), ("track_running_stats", false.into())]).unwrap();
    assert_eq!(untracked.operands[1], ("running_mean", Operand::Constant(Value::None)));
    assert_eq!(untracked.operands[5], ("training", Operand::Constant(true.into())));
    assert!(call("BatchNorm1d", &[features, ("momentum", Value::None)]).is_none());

    let padded = call("ZeroPad2d", &[("padding", Value::Int(1))]).unwrap();
    assert_eq!(padded.operands[1], ("pad", Operand::Constant(vec![1i64; 4].into())));
}

#[test]
fn randomness_follows_the_mode_and_shows_through_containers() {
    let input = positional(&[tensor(&[2, 3, 4])]);
    let randomness = |name, options: &Args, mode| module(name).randomness(options, &input, mode);
    let none = Args::default();
    assert_eq!(
        randomness("Dropout1d", &none, Mode::Train),
        Some(Randomness::Dropout { p: 0.5, drawn_axes: 2, alpha: false })
    );
    assert_eq!(
        randomness("Dropout3d", &none, Mode::Train),
        Some(Randomness::Dropout { p: 0.5, drawn_axes: 1, alpha: false })
    );
    assert_eq!(randomness("Dropout", &none, Mode::Eval), None);
    assert_eq!(module("Dropout").randomness(&none, &positional(&[tensor(&[0, 3])]), Mode::Train), None);
    assert_eq!(randomness("Dropout", &integers(&[1]), Mode::Train), None);
    let layers = positional(&[layer("ReLU", none.clone()), layer("RReLU", none.clone())]);
    assert_eq!(randomness("Sequential", &layers, Mode::Train), Some(Randomness::Buried));
    assert_eq!(randomness("Sequential", &layers, Mode::Eval), None);
    assert_eq!(randomness("Transformer", &none, Mode::Train), Some(Randomness::Buried));
}

#[test]
fn gradients_that_are_no_derivatives_are_marked() {
    let exact = |name, options: Args| module(name).gradient_is_derivative(&options, &Args::default());
    assert!(exact("Embedding", integers(&[5, 3])));
    assert!(!exact("Embedding", integers(&[5, 3, 0])));
    assert!(!exact("Sequential", positional(&[layer("Embedding", integers(&[5, 3, 0]))])));
    assert!(!exact("CTCLoss", Args::default()));
}
