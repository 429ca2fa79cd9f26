use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{cases, meanings, read, relu_with};
use crate::spec::{Origin, Recipe};
use crate::value::{Tensor, Value};

const SPEC: &str = r#"x-base: &base {module_name: Linear, constructor_args: [2, 3]}
defaults:
  dtype: [f32, double]
exclude: {Linear_größe: "not \"yet\""}
cases:
  - <<: *base
    desc: größe
    inputs: [{values: [[1, "2+3j"]]}, {same_as: inputs.0}]
    state_map: {w: {from: weight, chunk: [0, 3]}}
  - each: [F.elu, ELU]  # both
    matrix: {alpha: [1e-5, [1, None]]}
    input_size: (2, 3)
    skip: >
      a reason
    expect: {output: {shape: [2], fill: -inf}}
---
- {fullname: A_b, target: {shape: [2], fill: randint, high: 3, then: [{functional_name: abs}]}}
"#;

const PIECES: [&str; 34] = [
    "\n",
    "\t",
    " ",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    ",",
    ": ",
    "- ",
    "? ",
    "#",
    "'",
    "\"",
    "\\",
    "&base ",
    "*base",
    "<<: ",
    "|",
    "!",
    "!!int ",
    "---\n",
    "é",
    "\u{feff}",
    "\u{a0}",
    "None",
    "-",
    "1e999",
    "_",
    "j",
    "`",
    "9223372036854775808",
];

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// A value, as YAML and as Python would spell it.
fn spelt_value() -> impl Strategy<Value = (Recipe, String, String)> {
    let plain = |value: Value, python: String| (Recipe::Plain(value.clone()), value.to_string(), python);
    let leaf = prop_oneof![
        Just(plain(Value::None, "None".into())),
        any::<bool>().prop_map(move |flag| plain(flag.into(), if flag { "True" } else { "False" }.into())),
        any::<i64>().prop_map(move |n| plain(n.into(), n.to_string())),
        any::<f64>().prop_map(move |x| plain(x.into(), format!("{x:e}"))),
        "[a-z0-9 ,(\\[]{0,6}".prop_map(move |text| plain(text.clone().into(), format!("'{text}'"))),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop::collection::vec(inner, 0..3).prop_map(|items| {
            let yaml: String = items.iter().map(|item| format!("{}, ", item.1)).collect();
            let python: String = items.iter().map(|item| format!("{},", item.2)).collect();
            let tuple = Recipe::Tuple(items.into_iter().map(|item| item.0).collect());
            (tuple, format!("{{tuple: [{yaml}]}}"), format!("({python})"))
        })
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_damaged_spec_gives_cases_or_errors_that_point_into_it(
        edits in prop::collection::vec((any::<Index>(), 0..4usize, select(&PIECES[..])), 1..4),
    ) {
        let mut text: Vec<char> = SPEC.chars().collect();
        for (place, removed, piece) in edits {
            let start = place.index(text.len());
            text.splice(start..(start + removed).min(text.len()), piece.chars());
        }
        let text: String = text.into_iter().collect();
        let reading = read(&text);
        prop_assert!(!reading.cases.is_empty() || !reading.errors.is_empty());
        for error in reading.errors {
            prop_assert!(error.to_string().starts_with("folder/spec.yaml:"));
            prop_assert!(error.line.is_none_or(|line| (1..=text.lines().count() + 1).contains(&line)), "{error}");
        }
    }

    #[test]
    fn bytes_that_are_no_spec_are_refused(bytes in prop::collection::vec(any::<u8>(), 0..64)) {
        prop_assert!(read(bytes).errors[0].to_string().starts_with("folder/spec.yaml:"));
    }

    #[test]
    fn a_value_is_read_back_in_both_spellings((value, yaml, python) in spelt_value()) {
        for arguments in [format!("[{yaml}]"), format!("({python},)")] {
            let read = cases(relu_with(&format!("extra_args: {arguments}"))).remove(0).extra_args;
            prop_assert_eq!(read, std::slice::from_ref(&value));
        }
    }

    #[test]
    fn written_numbers_keep_every_bit(numbers in prop::collection::vec(any::<f64>(), 1..6)) {
        let case = cases(relu_with(&format!("target: {{values: [{numbers:?}]}}"))).remove(0);
        let Some(Recipe::Tensor(tensor)) = case.loss_target else { panic!("not a tensor") };
        prop_assert_eq!(tensor.origin, Origin::Values(Tensor::new(&[1, numbers.len()], &numbers).unwrap()));
    }
}

#[test]
fn no_encoding_or_line_end_changes_a_meaning_or_a_line() {
    let lines = |bytes: &[u8]| cases(bytes).iter().map(|case| case.line).collect::<Vec<_>>();
    for (mark, line_end) in [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n"), ("\u{feff}", "\r")] {
        let text = mark.to_owned() + &SPEC.replace('\n', line_end);
        let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        let mut encoded: Vec<Vec<u8>> = vec![text.clone().into_bytes()];
        if !mark.is_empty() {
            encoded.extend([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]);
        }
        for bytes in encoded {
            assert_eq!(meanings(&bytes), meanings(SPEC));
            assert_eq!(lines(&bytes), [6, 6, 10, 10, 10, 10, 10, 10, 10, 10, 17]);
        }
    }
}

#[test]
fn bytes_that_are_no_text_are_refused_with_their_line() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (bytes, line, cause) in [
        (b"a\r\nb\rcaf\xe9".to_vec(), 3, "not UTF-8"),
        ([utf16("\u{feff}a\n"), vec![0, 0xD8]].concat(), 2, "not UTF-16"),
        (utf16("a\nb"), 1, "no byte-order mark"),
    ] {
        let (found, message) = crate::spec::plain_text(&bytes).unwrap_err();
        assert!(found == Some(line) && message.contains(cause), "{found:?}: {message}");
    }
}

#[test]
fn text_may_start_with_a_closed_parenthesis() {
    for reason in ["(todo) fix", "(a (b)) c (d)", "(todo)"] {
        let spec = format!("- {{module_name: ReLU, input_size: [2], skip: {reason}}}");
        assert_eq!(cases(spec)[0].skip.as_deref(), Some(reason));
    }
}
