//! What is refused, on which line and in which words.

use super::{read, relu_with};

#[track_caller]
fn assert_refused(contents: impl AsRef<[u8]>, line: Option<usize>, words: &str) {
    let errors = read(contents).errors;
    let said: Vec<String> = errors.iter().map(ToString::to_string).collect();
    assert!(
        matches!(&errors[..], [one] if one.line == line && one.message.contains(words)),
        "{words}: {said:#?}"
    );
}

/// The last of each case's keys is at fault.
#[track_caller]
fn assert_keys_refused(table: &[(&str, &str)]) {
    for (keys, words) in table {
        assert_refused(relu_with(keys), Some(1 + keys.lines().count()), words);
    }
}

#[test]
fn a_misspelt_name_gets_the_nearest() {
    assert_keys_refused(&[
        ("has_party: false", "`has_parity`"),
        ("dtype: flaot32", "`float32`"),
        ("mode: evl", "`eval`"),
        ("layout: strided", "contiguous, transposed, offset"),
        ("state: inital", "`initial`"),
        ("inputs: [{shape: [2], sdt: 1}]", "`std`"),
        ("inputs: [{shpae: [2]}]", "`shape`"),
        ("inputs: [{size: [2], fill: rand}]", "`shape`"),
        ("inputs: [{shape: [2], fill: randit}]", "`randint`"),
        ("constructor_args: [{modul_name: Tanh}]", "`module_name`"),
        ("expect: {outputs: 1}", "`output`"),
        ("only_with: {platform: linx}", "`linux`"),
        ("only_with: {reference: Torch}", "`torch`"),
        ("tolerance: {rtol:1}", "a space after the colon"),
    ]);
    assert_refused("case:\n  - module_name: ReLU", Some(1), "`cases`");
    assert_refused("exclude: {RelU: why}\ncases: [{module_name: ReLU}]", Some(1), "`ReLU`");
}

#[test]
fn keys_that_contradict_each_other() {
    assert_keys_refused(&[
        ("inputs: []\ninput_size: [2]", "`inputs`"),
        ("seed: 1\nseed: 1", "line 2"),
        ("functional_name: relu", "`module_name`"),
        ("raises: true\nexpect: {shape: [1]}", "`raises: true`"),
        ("no_grad: true\ngrad_output: [{shape: [1]}]", "`no_grad: true`"),
        ("no_grad: true\nexpect: {grads: {weight: {values: 1}}}", "unchecked"),
        ("steps: [train]\nmode: eval", "list of `steps`"),
        ("constructor_args: {a: 1}\nconstructor_kwargs: {a: 1}", "given twice"),
        ("constructor_args: {a: 1}\nmatrix: {a: [2]}", "line 2"),
        ("options: {a: 1}\nmatrix: {a: [2]}", "line 2"),
        ("input_fn: make", "`script`"),
        ("load: m.safetensors\nconstructor_args: [1]", "built already"),
        ("inputs: [{shape: [2], fill: rand, std: 2}]", "`std` does not go with"),
        ("inputs: [{shape: [2], high: 2}]", "need `fill: rand`"),
        ("inputs: [{values: [1], fill: 2}]", "`fill` does not go with"),
        ("inputs: [{values: [1], shape: [2]}]", "`shape` is [2]"),
        ("inputs: [{same_as: target, dtype: f32}]", "very same tensor"),
    ]);
    assert_refused("- functional_name: relu\n  constructor_args: [1]", Some(2), "is for modules");
    assert_refused("- functional_name: relu\n  kwargs: {a: 1}\n  matrix: {a: [1]}", Some(3), "line 2");
    assert_refused("- each: [ReLU, relu]\n  fullname: x", Some(2), "`desc`");
    assert_refused("- fullname: A_f32\n- {fullname: A, dtype: [f32]}", Some(2), "line 1 is named `A_f32`");
}

#[test]
fn values_that_cannot_be() {
    assert_keys_refused(&[
        ("input_size: [3, -2]", "`-2`"),
        ("input_size: [1.5]", "an integer"),
        ("inputs: {shape: [2]}", "a list"),
        ("inputs: [{values: [[1, 2], [3]]}]", "ragged"),
        ("inputs: [{values: [1, [2]]}]", "a number"),
        ("inputs: [{values: [1.5], dtype: i64}]", "cannot hold 1.5"),
        ("inputs: [{values: [256], dtype: u8}]", "cannot hold 256"),
        ("inputs: [{values: [1+2j], dtype: f64}]", "cannot hold 1+2j"),
        ("inputs: [{shape: [2], dtype: i64}]", "`fill: randint`"),
        ("inputs: [{shape: [2], fill: randint}]", "needs `high`"),
        ("inputs: [{shape: [2], fill: randint, high: 0}]", "never drawn"),
        ("inputs: [{shape: [2], fill: rand, low: 2}]", "nothing can be drawn"),
        ("inputs: [{values: [1], dtype: i64, requires_grad: true}]", "requires_grad"),
        ("expect: {output: {shape: [2]}}", "can never match"),
        ("dtype: i64", "in the tensor"),
        ("dtype: []", "no cases"),
        ("dtype: [f32, float]", "two values"),
        ("steps: 0", "from 1"),
        ("tolerance: {atol: .inf}", "finite"),
        ("tolerance: {atol: -1}", "negative"),
        ("state_map: {a: {chunk: [3, 3]}}", "count from 0"),
        ("only_with: {subject: []}", "never run"),
        ("desc: \"a\\nb\"", "one line"),
    ]);
}

#[test]
fn what_is_ambiguous() {
    assert_keys_refused(&[
        ("kwargs: {size: (3, (4, 5)), b: 1}", "write `[3, [4, 5]]`"),
        ("extra_args: [(3,)]", "write `[3,]`"),
        ("kwargs: {bias: no}", "`true` or `false`"),
        ("kwargs: {p: 0,5}", "decimal point"),
        ("kwargs: {bias=False}", "no keyword"),
        ("kwargs:\n  p: 0,5", "starts like a number"),
        ("kwargs:\n  p: 010", "starts like a number"),
        ("kwargs:\n  p: \u{2212}1", "starts like a number"),
        ("kwargs:\n  p: 99999999999999999999", "starts like a number"),
        ("kwargs:\n  p: \u{201c}same\u{201d}", "curly quotes"),
        ("kwargs:\n  p:", "no value"),
        ("constructor_args: (1, bias=False)", "looks like code"),
        ("inputs:\n- torch.randn(3)", "looks like code"),
        ("matrix:\n  stride: (1, 2)", "a list in [ ]"),
        ("only_with:\n  reference: native, torch", "a list in [ ]"),
        ("has_parity:", "no value"),
        ("seed:\u{a0}1", "U+00A0"),
        ("seed: !env SEED", "tag"),
    ]);
    assert_refused(
        "x-a: &x 1\nx-b: &x 2\nx-c: &y 3\ncases: [{fullname: A, seed: *x}]",
        Some(2),
        "defined twice",
    );
}

#[test]
fn files_that_hold_no_spec() {
    for empty in ["", "# nothing\n", "cases:\n", "[]", "---\n---\n"] {
        assert_refused(empty, None, "no cases");
    }
    assert_refused("module_name: ReLU", Some(1), "start each case with `- `");
    assert_refused("```yaml\n- module_name: ReLU\n```", Some(1), "Markdown fence");
    assert_refused("- ReLU", Some(1), "expected a case");
    assert_refused("- desc: a", Some(1), "needs `module_name`");
    assert_refused("- module_name: ReLU\n\tseed: 1", Some(2), "tab");
    assert_refused("- module_name: ReLU\n   seed: 1\n---\n- fullname: A", Some(2), "indentation");
    assert_refused("- module_name: ReLU\n  seed: *s", Some(2), "unknown anchor");
    assert_refused(b"- module_name: ReLU\n  desc: gr\xf6\xdfe", Some(2), "UTF-8");
}

#[test]
fn limits() {
    assert_refused(vec![b'\n'; (16 << 20) + 1], None, "16 MiB");
    for deep in ["{a: ".repeat(100_000), "{\"}\": ".repeat(100_000), "- ".repeat(100), "&a [*a]".to_owned()] {
        assert_refused(deep, Some(1), "64 levels");
    }
    assert_refused(
        relu_with(&format!("input_size: {}{}", "(".repeat(999), ")".repeat(999))),
        Some(2),
        "64 levels",
    );

    let long_aliases = format!("[&a {}, {}]", "x".repeat(1 << 16), "*a,".repeat(5000));
    assert_refused(long_aliases, Some(1), "5 million nodes");
    let doubling: String = (1..40).map(|n| format!(", &a{n} [*a{0}, *a{0}]", n - 1)).collect();
    assert_refused(format!("[&a0 1{doubling}]"), Some(1), "5 million nodes");

    let axes: String = (0..70).map(|n| format!("k{n}: [1, 2], ")).collect();
    assert_refused(relu_with(&format!("matrix: {{{axes}}}")), Some(1), "100,000 cases");
}

#[test]
fn all_errors_are_listed_once_with_their_lines_and_sound_cases_remain() {
    let spec = "\
defaults: {sed: 1}
cases:
  - {fullname: A, mode: evl, kwargs: {k: (1, 2)}}
  - {fullname: B}
  - fullname: C
    input_size: [3, -2]";
    let reading = read(spec);
    assert_eq!(reading.errors.iter().map(|error| error.line.unwrap()).collect::<Vec<_>>(), [1, 3, 3, 6]);
    assert_eq!(reading.cases.iter().map(|case| &case.name).collect::<Vec<_>>(), ["B"]);
    let wanted = "\
folder/spec.yaml:6: input_size: expected an integer that is not negative, found `-2`
  |
6 |     input_size: [3, -2]
  |                     ^^";
    assert_eq!(reading.errors[3].to_string(), wanted);
}

#[test]
fn the_list_of_errors_has_an_end() {
    let errors = read("- ReLU\n".repeat(5000)).errors;
    assert_eq!((errors.len(), errors[200].message.as_str()), (201, "only the first 200 errors are listed"));
}

#[test]
fn a_huge_line_is_shown_in_part() {
    let numbers = "1, ".repeat(5000);
    let shown =
        read(relu_with(&format!("inputs: [{{values: [{numbers}öne, {numbers}]}}]"))).errors[0].to_string();
    assert!(shown.len() < 500 && shown.contains("1, öne, 1"), "{shown}");
}
