//! Steps with arguments of their own, and the keys that say which part of a result counts.

use crate::support::Project;

const CARRIED: &str = "
- module_name: GRU
  constructor_args: [3, 4]
  select: 0[-1]
  steps:
    - input_size: [5, 2, 3]
    - inputs: [{shape: [1, 2, 3]}, {result: output.1}]
";

const MODEL: &str = "
import torch
from torch import nn

class Cache:
    def __init__(self, total):
        self.parts = [total]

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Linear(3, 3), nn.Linear(3, 3)])
        self.unused = nn.Linear(1, 1)

    def forward(self, x, mask=None, cache=None):
        y = self.blocks[1](self.blocks[0](x)) + (cache.parts[0] if cache else 0)
        return {'y': y, 'cache': Cache(y.sum(1, keepdim=True))}
";

const PORT: &str = "
import numpy as np

class Net:
    def __init__(self, w0, b0, w1, b1):
        self.w = dict(w0=w0, b0=b0, w1=w1, b1=b1)

    def __call__(self, x, mask=None, cache=None):
        w = self.w
        y = (x @ w['w0'] + w['b0']) @ w['w1'] + w['b1'] + (cache() if cache else 0)
        y = y if mask is None else np.where(mask[..., None] != 0, y, np.float32('nan'))
        return {'y': y, 'cache': lambda: y.sum(1, keepdims=True)}

    def state(self):
        return self.w
";

const MAPPED: &str = "
defaults:
  module_name: Net
  script: model.py
  ignore_state: unused.*
  state_map: {'w{i}': {from: 'blocks.{i}.weight', transpose: true}, 'b{i}': 'blocks.{i}.bias'}
  select: y
cases:
";

fn with_port(case: &str) -> Project {
    Project::with(&[("a.yaml", &format!("{MAPPED}  - {case}")), ("model.py", MODEL), ("port.py", PORT)])
}

const RUN_PORT: &str = "run a.yaml --subject python:port.py --reference torch";

#[test]
fn a_step_takes_what_the_one_before_returned() {
    let project = Project::with(&[("a.yaml", CARRIED)]);
    let (run, cases) = project.reported("run a.yaml");
    run.expect(0, &[]);
    assert_eq!(cases[0]["compared"]["backward"], true);
    project.nnparity("record a.yaml --out kept").expect(0, &[]);
    project.nnparity("run a.yaml --reference recording:kept").expect(0, &[]);
    project.write("a.yaml", &CARRIED.replace("[1, 2, 3]", "[2, 2, 3]"));
    project.nnparity("run a.yaml --reference recording:kept").expect(1, &["is stale"]);
}

#[test]
fn only_the_selected_part_is_compared_and_gets_a_gradient() {
    let spec = "- {module_name: Threshold, constructor_args: [0, 5], cpp_constructor_args: [0, 7], select: 'SELECT',\n   \
                inputs: [{values: [[1, -1], [2, -2]]}], grad_output: {values: [3, 4]},\n   \
                expect: {grads: {inputs.0: {values: GRADIENT}}}}";
    let run = |select, gradient| {
        Project::with(&[("a.yaml", &spec.replace("SELECT", select).replace("GRADIENT", gradient))])
            .nnparity("run a.yaml")
    };
    run("[:, 0]", "[[3, 0], [4, 0]]").expect(0, &[]);
    run("[..., -1]", "[[0, 0], [0, 0]]").expect(1, &["mismatch", "output: 2 of 2"]);
    run("logits", "[0]").expect(1, &["`select: logits` does not fit its output"]);
}

#[test]
fn mistakes_in_these_keys_are_named() {
    let relu = |keys: &str| {
        Project::with(&[("a.yaml", &format!("- {{module_name: ReLU, {keys}}}"))]).nnparity("run a.yaml")
    };
    relu("inputs: [{result: output}]").expect(2, &["a.yaml:1", "only a later one of `steps`"]);
    relu("input_size: [2], steps: [{}, {inputs: [{result: output.3}]}]")
        .expect(1, &["returned no `output.3`"]);
    relu("input_size: [2], steps: [{input_sise: [2]}]").expect(2, &["did you mean `input_size`?"]);
    relu("input_size: [2], mask: inputs.1").expect(2, &["`mask` names `inputs.1`"]);
    relu("input_size: [2], select: 'a[1:2:0]'").expect(2, &["as in numpy"]);
    relu("inputs: [{values: [0, 0]}], mask: inputs.0").expect(1, &["inconclusive", "nothing was compared"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn an_object_that_cannot_travel_goes_from_step_to_step() {
    let steps =
        "steps: [{input_size: [2, 4, 3]}, {input_size: [2, 1, 3], kwargs: {cache: {result: output.cache}}}]";
    with_port(steps).nnparity(RUN_PORT).expect(0, &[]);
    with_port(steps).nnparity("run a.yaml --subject torch --reference torch").expect(1, &["never read"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn masked_places_and_ignored_state_do_not_count() {
    let inputs = "inputs: [{shape: [2, 3, 3]}, {values: [[1, 1, 0], [1, 1, 1]], dtype: i64}]";
    with_port(&format!("{{{inputs}, mask: inputs.1}}")).nnparity(RUN_PORT).expect(0, &[]);
    with_port(&format!("{{{inputs}}}")).nnparity(RUN_PORT).expect(1, &["first at [0, 2, 0]"]);
    with_port(&format!("{{{inputs}, mask: inputs.1, ignore_state: null}}"))
        .nnparity(RUN_PORT)
        .expect(1, &["unused.weight"]);
}
