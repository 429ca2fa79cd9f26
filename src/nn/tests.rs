//! What a comparison of results cannot show. The layers' values are held against PyTorch by `specs/`.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::catalog::{self, Signature};
use crate::value::{Answer, Args, DType, Fault, Kind, Map, ModuleArg, State, Tensor, Value};

struct Nobody;

impl Outside for Nobody {
    fn tap(&mut self, _: &str, _: &Value) -> Answer<Option<Value>> {
        Err(Fault::broke("nothing is tapped"))
    }
}

fn tensor(dtype: DType, shape: &[usize], values: &[f64]) -> Tensor {
    let values = values.iter().copied().cycle().take(shape.iter().product());
    Tensor::from_numbers(dtype, shape, values).unwrap().with_requires_grad(dtype.is_floating())
}

fn args<const N: usize>(named: [(&str, Value); N]) -> Args {
    Args::new([], named.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn module(name: &str, options: &Args) -> Answer<Instance> {
    let options = Operands::from_args(options, &mut Var::from_tensor)?;
    build_module(name, options, &mut Initializer::new(DType::F64, Some(0))).map(Instance)
}

fn function(name: &str) -> Instance {
    Instance(build_function(name).unwrap())
}

/// The output, the changed arguments, and the pass.
fn call(instance: &mut Instance, args: &Args) -> Answer<(Value, Map<Tensor>, Pass)> {
    let (context, mut pass) = (Context::new(DType::F64, DType::F64, true, 0), Pass::new(true));
    let output = instance.call("", args, &mut pass, &context)?;
    let (output, changed) = pass.finish(&output, &context)?;
    Ok((output, changed, pass))
}

/// The gradients of the sum of the output.
fn gradients(output: &Value, pass: Pass) -> Answer<[Map<Tensor>; 2]> {
    let ones: Vec<_> =
        output.floating_tensors().iter().map(|y| tensor(y.dtype(), y.shape(), &[1.0])).collect();
    pass.backward(&ones, &mut Nobody)
}

fn sum(dtype: DType, values: &[f64]) -> f64 {
    let input = tensor(dtype, &[values.len()], values);
    call(&mut function("sum"), &args([("input", input.into())])).unwrap().0.to::<Tensor>().unwrap().reals()[0]
}

#[test]
fn offers_exactly_the_catalog() {
    for (kind, mut offered) in
        [(Kind::Module, Vec::from_iter(module_names())), (Kind::Function, function_names().collect())]
    {
        offered.sort();
        let listed = catalog::entries().iter().filter(|entry| entry.kind == kind);
        assert_eq!(offered, listed.map(|entry| entry.name).collect::<Vec<_>>());
    }
}

#[test]
fn f32_is_summed_in_f32() {
    assert_eq!(sum(DType::F64, &[1e8, 1.0, -1e8]), 1.0);
    assert_eq!(sum(DType::F32, &[1e8, 1.0, -1e8]), 0.0);
}

#[test]
fn half_types_are_summed_in_f32_and_rounded_once() {
    assert_eq!(sum(DType::Bf16, &[256.0, 1.0, 1.0]), 258.0);
    assert_eq!(sum(DType::Bf16, &[256.0, 1.0]), 256.0);
}

#[test]
fn a_tensor_given_twice_has_one_summed_gradient() {
    let x = tensor(DType::F64, &[2], &[3.0, -4.0]);
    let (output, _, pass) =
        call(&mut function("mul"), &args([("input", x.clone().into()), ("other", x.into())])).unwrap();
    let [arguments, _] = gradients(&output, pass).unwrap();
    assert_eq!(Vec::from_iter(arguments.keys()), ["input"]);
    assert_eq!(arguments["input"].reals(), [6.0, -8.0]);
}

#[test]
fn two_live_calls_keep_their_own_gradients() {
    let mut linear =
        module("Linear", &args([("in_features", 1usize.into()), ("out_features", 1usize.into())])).unwrap();
    let calls = [2.0, 5.0]
        .map(|x| call(&mut linear, &args([("input", tensor(DType::F64, &[1], &[x]).into())])).unwrap());
    assert_eq!(
        calls.map(|(output, _, pass)| gradients(&output, pass).unwrap()[1]["weight"].reals()),
        [[2.0], [5.0]]
    );
}

#[test]
fn tied_state_stays_tied_and_copied_layers_are_not() {
    let layer =
        args([("d_model", 2usize.into()), ("nhead", 1usize.into()), ("dim_feedforward", 2usize.into())]);
    let layer = ModuleArg { name: "TransformerEncoderLayer".to_owned(), args: layer };
    let mut encoder =
        module("TransformerEncoder", &args([("encoder_layer", layer.into()), ("num_layers", 2usize.into())]))
            .unwrap();
    let is_tied = |state: &State| state["layers.0.linear1.weight"].is_same(&state["layers.1.linear1.weight"]);
    let mut state = encoder.state().unwrap();
    assert_eq!(state["layers.0.linear1.weight"], state["layers.1.linear1.weight"]);
    assert!(!is_tied(&state));

    state["layers.1.linear1.weight"] = state["layers.0.linear1.weight"].clone();
    encoder.load(&state).unwrap();
    call(&mut encoder, &args([("src", tensor(DType::F64, &[3, 2], &[1.0, 2.0, 4.0]).into())])).unwrap();
    assert!(is_tied(&encoder.state().unwrap()));
}

#[test]
fn a_change_in_place_reaches_the_argument_through_a_view() {
    let layer = |name: &str, args| Value::from(ModuleArg { name: name.to_owned(), args });
    let layers = [layer("Flatten", args([])), layer("ReLU", args([("inplace", true.into())]))];
    let mut model = module("Sequential", &Args::new(layers, Map::new())).unwrap();
    for dtype in [DType::F64, DType::F16] {
        let (_, changed, _) =
            call(&mut model, &args([("input", tensor(dtype, &[1, 2, 1], &[-1.0, 2.0]).into())])).unwrap();
        assert_eq!(changed["input"], tensor(dtype, &[1, 2, 1], &[0.0, 2.0]));
    }
}

/// Arguments that are often nearly right, so that many get past the first checks.
fn mangled(signature: &Signature, shape: &[usize], random: &mut ChaCha8Rng) -> Args {
    const TENSORS: &[&str] = &[
        "input",
        "target",
        "weight",
        "tensor",
        "other",
        "indices",
        "offsets",
        "mask",
        "mat",
        "x",
        "hx",
        "query",
        "key",
        "value",
        "src",
        "tgt",
        "memory",
        "grid",
        "theta",
        "log",
        "anchor",
        "positive",
        "negative",
        "var",
        "running",
        "condition",
    ];
    let mut named = Map::new();
    for parameter in signature.parameters() {
        if parameter.default.is_some() && random.random_bool(0.8) {
            continue;
        }
        let integer = |random: &mut ChaCha8Rng| {
            Value::Int(*[1, 1, 1, 2, 2, 2, 2, 3, 0, -1, -2, i64::MAX, i64::MIN].choose(random).unwrap())
        };
        let is_tensor = TENSORS.iter().any(|start| parameter.name.starts_with(start))
            && !parameter.name.ends_with("size");
        let value = match random.random_range(0..10) {
            0 => [Value::None, true.into(), "same".into(), f64::NAN.into(), 1e300.into(), 0.5.into()]
                .choose(random)
                .unwrap()
                .clone(),
            kind if is_tensor => {
                let dtype =
                    *[DType::F64, DType::F64, DType::F64, DType::I64, DType::F16, DType::Bool, DType::C64]
                        .choose(random)
                        .unwrap();
                let shape = if kind < 7 { shape.to_vec() } else { mangled_shape(random) };
                tensor(if kind % 2 == 0 { DType::F64 } else { dtype }, &shape, &[0.0, 1.0, 0.5]).into()
            }
            1..=3 => Value::List((0..random.random_range(0..5)).map(|_| integer(random)).collect()),
            _ => integer(random),
        };
        named.insert(parameter.name.to_owned(), value);
    }
    Args::new([], named)
}

fn mangled_shape(random: &mut ChaCha8Rng) -> Vec<usize> {
    (0..random.random_range(0..6)).map(|_| *[0, 1, 2, 2, 2, 2, 3].choose(random).unwrap()).collect()
}

#[test]
fn mangled_arguments_never_panic() {
    let (mut random, mut accepted) = (ChaCha8Rng::seed_from_u64(0), 0);
    // A Transformer's default sizes would take seconds each.
    for entry in catalog::entries().iter().filter(|entry| entry.name != "Transformer") {
        for _ in 0..40 {
            let shape = mangled_shape(&mut random);
            let [options, arguments] =
                [&entry.constructor, &entry.call].map(|signature| mangled(signature, &shape, &mut random));
            let run = || {
                let mut instance = if entry.kind == Kind::Module {
                    module(entry.name, &options)?
                } else {
                    function(entry.name)
                };
                let (output, _, pass) = call(&mut instance, &arguments)?;
                Answer::Ok(gradients(&output, pass).err())
            };
            let case = || {
                format!(
                    "{}({})({})",
                    entry.name,
                    Value::Map(options.values.clone()),
                    Value::Map(arguments.values.clone())
                )
            };
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) {
                Ok(Ok(None)) => accepted += 1,
                Ok(Ok(Some(fault))) => panic!("{} failed in the backward pass only: {fault}", case()),
                Ok(Err(_)) => {}
                Err(_) => panic!("{} panicked", case()),
            }
        }
    }
    assert!(accepted > 300, "only {accepted} calls got past the checks");
}

#[test]
fn an_embeddings_padding_row_starts_at_zero() {
    let options = args([
        ("num_embeddings", 3_i64.into()),
        ("embedding_dim", 2_i64.into()),
        ("padding_idx", 1_i64.into()),
    ]);
    let indices = args([("input", tensor(DType::I64, &[3], &[0.0, 1.0, 2.0]).into())]);
    let (rows, ..) = call(&mut module("Embedding", &options).unwrap(), &indices).unwrap();
    let zeros: Vec<bool> = rows.to::<Tensor>().unwrap().reals().iter().map(|&x| x == 0.0).collect();
    assert_eq!(zeros, [false, false, true, true, false, false]);
}
