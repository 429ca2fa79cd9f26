# `lower`, in each arrangement. With a built-in subject, each case also runs eager and scripted.

# A whole module
defaults:
  script: backends.py
  module_name: Polar
  inputs: [{values: [3.0, -8.0]}, {values: [4.0, 6.0]}]
  save_load: true
cases:
  - desc: pinned
    lower: {to: native, compile_spec: {forward: {level: 2, fuse: [mul, add], cache: {on: true, path: null}}}}
    expect: {output: [{values: [5.0, 10.0]}, {values: [1.3333333333333333, -0.75]}]}
  - desc: methods
    call: [radius, slope]
    lower: {to: native, compile_spec: {radius: {}, slope: {limit: .nan}}}
  - desc: to_rust
    lower: {to: rust}
---
# A submodule
defaults: {script: backends.py, module_name: Tower, input_size: [4, 3]}
cases:
  - desc: stage
    steps: [train, train, eval]
    save_load: true
    lower: {at: stage, to: native}
  - {desc: stage_to_rust, lower: {at: stage, to: rust}}
  - {desc: stage_in_f32, dtype: f32, lower: {at: stage, to: native}}
  - {desc: method_from_outside, lower: {at: polar, to: native, compile_spec: {forward: {}, radius: {}}}}
  - {desc: called_twice, call: twice, lower: {at: stage, to: native}}
  - {desc: called_directly, call: stage, lower: {at: stage, to: native}}
  - {desc: under_no_grad, call: with_a_target, lower: {at: stage, to: native}}
  - {desc: tied_across, constructor_args: [true], lower: {at: stage, to: native}}
  - {desc: inner_layer, lower: {at: stage.norm, to: native}}
  - {desc: layer_in_place, lower: {at: stage.clip, to: native}}
  - {desc: rejected_beyond, input_size: [1, 3], raises: true, lower: {at: stage, to: native}}
  - {desc: to_torch, only_with: {reference: torch}, lower: {at: stage, to: torch}}
---
defaults: {script: backends.py, input_size: [4, 3]}
cases:
  - {module_name: Aliased, lower: {at: second, to: native}}
  - {fullname: hooked_stage, constructor: hooked, save_load: true, lower: {at: stage, to: native}}
---
# The catalog, with no script
defaults: {input_size: [4, 3], save_load: true}
cases:
  - {module_name: BatchNorm1d, constructor_args: [3], lower: {to: native}}
  - {functional_name: gelu, lower: {to: native}}
  - module_name: Sequential
    constructor_args: [{module_name: Linear, constructor_args: [3, 2]}, {module_name: PReLU}]
    lower: {at: "1", to: native}
