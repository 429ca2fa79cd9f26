//! What sound specs are read as.

use std::path::Path;

use num_complex::Complex64;

use super::{cases, meanings, read, relu_with};
use crate::spec::{Case, Chunk, Fill, Origin, Recipe, StateRule, StateSource, TensorRecipe, Tolerance};
use crate::value::{DType, Kind, Layout, Mode, Tensor, Value};

#[track_caller]
fn relu(keys: &str) -> Case {
    cases(relu_with(keys)).remove(0)
}

#[track_caller]
fn input(tensor: &str) -> TensorRecipe {
    let Recipe::Tensor(tensor) = relu(&format!("inputs: [{tensor}]")).inputs.remove(0) else { panic!() };
    *tensor
}

fn names(spec: &str) -> Vec<String> {
    cases(spec).into_iter().map(|case| case.name).collect()
}

fn plain(value: impl Into<Value>) -> Recipe {
    Recipe::Plain(value.into())
}

#[test]
fn lists_expand_in_the_order_of_the_table_then_the_matrix() {
    let spec = "
- module_name: Conv2d
  desc: d
  matrix: {stride: [1, [2, 3]], padding_mode: [zeros], eps: [0.00001], bias: [None]}
  layout: [offset]
  mode: eval
  steps: 2
  dtype: [float32, f64]
  call: [a.b]
  cpp_constructor_args: [1]";
    let cases = cases(spec);
    let rest = "padding_mode_zeros_eps_1e-5_bias_null";
    let wanted = [("f32", "1"), ("f32", "2x3"), ("f64", "1"), ("f64", "2x3")]
        .map(|(dtype, stride)| format!("spec::Conv2d_d_a.b_{dtype}_offset_stride_{stride}_{rest}"));
    assert_eq!(cases.iter().map(Case::test_name).collect::<Vec<_>>(), wanted);
    let case = &cases[2];
    assert_eq!((case.dtype, case.layout, case.call.as_str()), (Some(DType::F64), Layout::Offset, "a.b"));
    assert_eq!(case.steps, [Some(Mode::Eval); 2]);
    for arguments in [&case.constructor, case.reference_constructor.as_ref().unwrap()] {
        assert_eq!(arguments.keywords["stride"].value, plain(1_i64));
    }
}

#[test]
fn tensors_in_a_matrix_are_told_apart() {
    let spec = relu_with("matrix: {w: [{shape: [3]}, {shape: [3], std: 2}], b: [null, {values: [1, 2]}]}");
    assert_eq!(names(&spec)[..2], ["ReLU_w_tensor3_0_b_null", "ReLU_w_tensor3_0_b_tensor2"]);
}

#[test]
fn each_and_options_serve_modules_and_functions() {
    let cases = cases("- {each: [nn.ELU, F.elu], desc: d, options: {alpha: 2}}");
    let kinds: Vec<_> = cases.iter().map(|case| (case.name.as_str(), case.kind)).collect();
    assert_eq!(kinds, [("ELU_d", Kind::Module), ("elu_d", Kind::Function)]);
    assert_eq!(cases[0].constructor.keywords["alpha"].value, cases[1].kwargs["alpha"].value);
    assert!(cases[0].kwargs.is_empty() && cases[1].constructor.keywords.is_empty());
}

#[test]
fn a_key_replaces_its_default_whole_in_any_form() {
    let with_defaults = "
defaults: {module_name: ReLU, inputs: [{shape: [1]}], kwargs: {a: 1}, state: initial, seed: 3}
cases:
  - {input_size: [2], kwargs: {b: 2}, seed: null}
  - {functional_name: relu}
---
- module_name: Tanh";
    let spelt_out = "
- {module_name: ReLU, inputs: [{shape: [2]}], kwargs: {b: 2}, state: initial}
- {functional_name: relu, input_size: [1], kwargs: {a: 1}, seed: 3}
- {module_name: Tanh}";
    assert_eq!(meanings(with_defaults), meanings(spelt_out));
}

#[test]
fn merge_keys_chain_and_the_nearest_wins() {
    let merged = "
x-a: &a {module_name: ReLU, seed: 1, desc: a}
x-b: &b {<<: *a, seed: 2}
x-c: &c {seed: 3, dtype: f32}
cases: [{desc: own, <<: [*b, *c]}]";
    assert_eq!(meanings(merged), meanings(relu_with("desc: own\nseed: 2\ndtype: f32")));
}

#[test]
fn anchors_are_known_from_text_that_looks_like_them() {
    let spec = "
# &a &a [[[
- module_name: ReLU
  input_size: &a [1]
  skip: it's one &a
    'and &a another
  desc: \"\\\" &a\"
- module_name: Tanh
  skip: |
    &a \"
    \t&a
  input_size: *a
---
- {module_name: GELU, input_size: &a [2], target_size: *a}";
    assert_eq!(names(spec), ["ReLU_\" &a", "Tanh", "GELU"]);
}

#[test]
fn every_skip_gives_its_reason() {
    let spec = "
exclude: {A: whole, B_f32: one}
cases:
  - {fullname: A, dtype: [f32, f64]}
  - {fullname: B, dtype: [f32, f64]}
  - {fullname: C, skip: later}
  - {fullname: D, skip: false}
  - {fullname: E, test_cpp_api_parity: false}";
    let cases = cases(spec);
    let reasons: Vec<_> = cases.iter().map(|case| case.skip.as_deref().unwrap_or("-")).collect();
    assert_eq!(reasons, ["whole", "whole", "one", "-", "later", "-", "test_cpp_api_parity: false"]);
    assert_eq!(cases.iter().map(|case| case.line).collect::<Vec<_>>(), [4, 4, 5, 5, 6, 7, 8]);
}

#[test]
fn python_habits_mean_their_clean_forms() {
    let pairs = [
        (
            "constructor_args: (2, (3,), (4), [5, None], 'a, b', False)",
            "constructor_args: [2, [3], 4, [5, null], 'a, b', false]",
        ),
        ("constructor_args: {size: '(3, 4)'}", "constructor_args: {size: [3, 4]}"),
        (
            "extra_args: [1_000, 1e-5, -inf, float('nan'), math.inf, .5, 0x10]",
            "extra_args: [1000, 0.00001, -.inf, .nan, .inf, 0.5, 16]",
        ),
        ("kwargs: {dtype: torch.long, activation: F.relu}", "kwargs: {activation: relu, dtype: i64}"),
        ("input_size: (3, 4)", "inputs: [{shape: [3, 4], fill: randn, std: 1}]"),
        ("target_size: 3", "target: {shape: [3]}"),
        ("inputs: [{values: [1, 2]}]", "inputs: [{values: [1.0, '2']}]"),
        ("dtype: cdouble\nno_grad: yes", "dtype: c128\nno_grad: true"),
        ("state: {file: .\\weights\\w.npy}", "state: {file: weights/w.npy}"),
        ("seed:\t1\t# why\n\t", "seed: 1"),
    ];
    for (habit, clean) in pairs {
        assert_eq!(meanings(relu_with(habit)), meanings(relu_with(clean)), "{habit}");
    }
    assert_eq!(
        names("- module_name: torch.nn.Linear\n- functional_name: torch.nn.functional.relu"),
        ["Linear", "relu"]
    );
}

#[test]
fn text_stays_text() {
    assert_eq!(names(&relu_with("desc: 1.10")), ["ReLU_1.10"]);
    assert_eq!(names(&relu_with("desc: None")), ["ReLU_None"]);
    assert_eq!(
        relu("extra_args: [none, 'None', '1', !!str 2]").extra_args,
        ["none", "None", "1", "2"].map(plain)
    );
    assert_eq!(names(&relu_with("desc: null")), ["ReLU"]);
    assert_eq!(relu("skip: 10\u{a0}MB").skip.unwrap(), "10\u{a0}MB");
    let file = Origin::File { path: "folder/1e5".into(), key: Some("0.10".into()) };
    assert_eq!(input("{file: 1e5, key: 0.10}").origin, file);

    let script =
        relu("script: a.py\ninputs: [None, 1_000, (a), 4]\nexpect: {output: inf}\nextra_args: [None]");
    assert_eq!(script.inputs, [plain("None"), plain("1_000"), plain("(a)"), plain(4_i64)]);
    assert_eq!(script.expect.output.unwrap().value, plain("inf"));
    assert_eq!(script.extra_args, [plain(Value::None)]);

    let lower = relu("lower: {to: native, compile_spec: {forward: {a: None, b: '2', c: {shape: [2]}}}}")
        .lower
        .unwrap();
    assert_eq!(
        Value::from(lower.value.compile_spec).to_string(),
        r#"{forward: {a: "None", b: "2", c: {shape: [2]}}}"#
    );
}

#[test]
fn written_tensors_keep_their_exact_values() {
    let complex = [Complex64::new(1.0, -2e-3), Complex64::new(0.0, 3.0), Complex64::new(4.0, 0.0)];
    let tensors = [
        ("[[9007199254740993], [-1]]", Tensor::new(&[2, 1], &[9007199254740993_i64, -1])),
        ("[true, False]", Tensor::new(&[2], &[true, false])),
        ("-0.0", Tensor::new(&[], &[-0.0])),
        ("['(1-2e-3j)', 3j, 4]", Tensor::new(&[3], &complex)),
        ("[[], []]", Tensor::new::<f64>(&[2, 0], &[])),
        ("[1, 2.5], shape: [2, 1]", Tensor::new(&[2, 1], &[1.0, 2.5])),
    ];
    for (values, tensor) in tensors {
        assert_eq!(input(&format!("{{values: {values}}}")).origin, Origin::Values(tensor.unwrap()));
    }
}

#[test]
fn fills_have_their_defaults() {
    let fills = [
        ("mean: 2", Fill::Normal { mean: 2.0, std: 1.0 }),
        ("fill: rand, low: -1", Fill::Uniform { low: -1.0, high: 1.0 }),
        ("fill: randint, high: 5", Fill::Integers { low: 0, high: 5 }),
        ("fill: arange", Fill::Arange),
        ("fill: -inf", Fill::Constant(f64::NEG_INFINITY.into())),
    ];
    for (keys, fill) in fills {
        assert_eq!(input(&format!("{{shape: [2], {keys}}}")).origin, Origin::Drawn { shape: vec![2], fill });
    }
}

#[test]
fn mappings_are_dictionaries_unless_they_are_a_form() {
    for mapping in ["{query: 1, key: 2, value: 3}", "{value: {shape: [2]}}", "{mapping: {shape: 1}}"] {
        assert!(matches!(relu(&format!("inputs: [{mapping}]")).inputs[0], Recipe::Map(_)), "{mapping}");
    }
}

#[test]
fn state_and_its_rules() {
    let case = relu(
        "state_map: {a: w, b: {from: w, transpose: true, chunk: [1, 3]}, c: {transpose: [0, 2], chunk: {index: 0, count: 2, dim: -1}}}",
    );
    let rule = |from: &str, transpose, chunk| StateRule { from: from.into(), transpose, chunk };
    assert_eq!(case.state_map["a"].value, rule("w", None, None));
    assert_eq!(
        case.state_map["b"].value,
        rule("w", Some([-2, -1]), Some(Chunk { index: 1, count: 3, dim: 0 }))
    );
    assert_eq!(
        case.state_map["c"].value,
        rule("c", Some([0, 2]), Some(Chunk { index: 0, count: 2, dim: -1 }))
    );

    let loaded = cases("- load: out/Net.safetensors").remove(0);
    assert_eq!((loaded.name.as_str(), loaded.state.value), ("Net", StateSource::Reference));
    assert_eq!(loaded.load.unwrap().value, Path::new("folder/out/Net.safetensors"));
    assert_eq!(relu("tolerance: {atol: 1e-3}").tolerance, Some(Tolerance { rtol: 0.0, atol: 1e-3 }));
    assert_eq!(relu("only_with: {platform: [Darwin, arm64]}").only_with.platform, ["macos", "aarch64"]);
}

#[test]
fn pasted_cpp_gives_one_warning() {
    let pasted =
        "cpp_constructor_args: torch::nn::ReLUOptions().inplace(true)\ncpp_input_args: ['torch::randn({2})']";
    let reading = read(relu_with(pasted) + &relu_with(&format!("desc: again\n{pasted}")));
    assert_eq!((reading.errors.len(), reading.warnings.len(), reading.warnings[0].line), (0, 1, Some(2)));
    assert_eq!(reading.cases[0].reference_constructor, None);
}

/// If this has to change, every recording goes stale.
#[test]
fn the_definition_keeps_its_spelling() {
    let keys = "
constructor_args: [1, 0.5, {module_name: Tanh}]
kwargs: {b: x, a: {file: t.npy}}
inputs: [{values: [true]}, {same_as: inputs.0}]
target: {shape: [2], fill: randint, high: 3, dtype: i32}
steps: [train, eval]
tolerance: {atol: 1}";
    let wanted = r#"module_name: ReLU
constructor_args: [1, 0x3fe0000000000000, Tanh([]{})]{}
state: random
inputs: [<[1] bool 4bf5122f344554c53bde2ebb8cd2b7e3d1600ad631c385a5d7cce23c7785459a>, <same_as "inputs.0">]
target: <[2] randint 0 3, i32>
kwargs: {"a": <"t.npy" "">, "b": "x"}
steps: train eval
"#;
    assert_eq!(&*relu(keys).definition, wanted);
}

#[test]
fn the_manual_names_every_key_and_its_examples_are_sound() {
    let manual = include_str!("../../../docs/specs.md");
    for key in crate::spec::fields::KEYS {
        assert!(manual.contains(&format!("`{key}`")), "{key}");
    }
    let examples = manual.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    assert_eq!(examples.map(|example| cases(example).len()).collect::<Vec<_>>(), [4, 4, 1, 1]);
}
