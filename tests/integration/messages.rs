//! What a user reads for each kind of verdict.

use crate::support::Project;

fn printed(spec: &str) -> String {
    let run = Project::with(&[("specs/demo.yaml", spec)]).nnparity("run --jobs 1");
    run.stdout.replace(concat!("nnparity ", env!("CARGO_PKG_VERSION")), "nnparity VERSION")
}

#[test]
fn a_mismatch() {
    insta::assert_snapshot!(printed(
        "- module_name: SampleModule
  constructor_args: [false, false]
  state: initial
  inputs: [{shape: [3, 4], fill: arange}]
  grad_output: [{shape: [3, 4], fill: arange}]
  dtype: [f64, f32]
"
    ));
}

#[test]
fn expected_mismatches_and_skips() {
    insta::assert_snapshot!(printed(
        "defaults: {module_name: SampleModule, constructor_args: [false, false], input_size: [3, 4]}
exclude: {SampleModule_excluded: too slow for now}
cases:
  - {desc: known, has_parity: false}
  - {desc: mended, has_parity: false, constructor_args: [true, false]}
  - {desc: skipped, skip: waiting for a fix upstream}
  - {desc: unbuilt, test_cpp_api_parity: false}
  - {desc: elsewhere, only_with: {reference: torch}}
  - {desc: excluded}
"
    ));
}

#[test]
fn unmet_expectations() {
    insta::assert_snapshot!(printed(
        "defaults: {module_name: ReLU, inputs: [{values: [-1, 2]}]}
cases:
  - {desc: value, expect: {output: {values: [0, 2.001]}}}
  - {desc: nan, expect: {output: {values: [.nan, 2]}}}
  - {desc: structure, expect: {output: [{values: [0, 2]}]}}
  - {desc: shape, expect: {shape: [1, 2]}}
  - {desc: unknown_name, expect: {grads: {input.0: {values: [0, 1]}}}}
  - {desc: accepted, raises: true}
"
    ));
}

#[test]
fn errors_and_what_to_change() {
    insta::assert_snapshot!(printed(
        "- {module_name: Linear, desc: unfit, constructor_args: [4, 2], input_size: [3, 5], has_parity: false}
- {module_name: CrossEntropyLoss, input_size: [2, 3], target: {values: [0, 2]}}
- {module_name: Linear, desc: partial_state, constructor_args: [1, 1], input_size: [1], state: {weight: {values: [[2]]}}}
- {module_name: Linear, desc: random_start, constructor_args: [4, 2], input_size: [4], state: initial}
- {module_name: Sequential, constructor_args: [{module_name: Dropout}], input_size: [64]}
"
    ));
}
