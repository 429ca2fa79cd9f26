# With `--reference torch`, Python judges the compiler and the library.
defaults: {script: language.py}

cases:
  - {functional_name: arithmetic}
  - {functional_name: logic, inputs: [1, 3]}
  - {functional_name: sequences}
  - {functional_name: strings, inputs: [Word]}
  - {functional_name: loops, inputs: [7]}
  - {functional_name: calls}
  - {functional_name: slicing, input_size: [2, 3, 4], layout: [contiguous, transposed]}
  - {functional_name: picking, inputs: [{shape: [2, 3, 4]}, {values: [1, 0], dtype: i64}]}
  - {functional_name: writing, inputs: [{shape: [2, 3, 4]}, {shape: [4]}]}
  - {functional_name: in_place, input_size: [2, 3]}
  - {functional_name: changing_an_argument, inputs: [{shape: [2, 3]}, {same_as: inputs.0}]}
  - functional_name: operators
    inputs: [{shape: [2, 3]}, {values: [[-3, 1, 2], [0, 7, 1]], dtype: i64}]
    dtype: [f32, f64]
  - {functional_name: derived, input_size: [3, 4]}
  - {functional_name: branching_on_data, input_size: [2, 3]}
  - {functional_name: without_gradients, input_size: [2, 3]}
  - {functional_name: out_of_range, input_size: [2], raises: true}
  - {functional_name: raising, input_size: [2], raises: true}
  - {module_name: Averager, input_size: [2, 3], steps: [train, train, eval], save_load: true}
  - {module_name: ChannelsFirst, constructor_args: [3], input_size: [2, 3, 4]}
  - {constructor: rearranged, input_size: [4, 3], steps: 2}
  - {module_name: Initialised, state: initial, inputs: [{values: [0, 1, 2], dtype: i64}]}
  - module_name: CrossEntropyLoss
    desc: from_functions
    constructor_args_fn: some_weights
    input_fn: some_inputs
    target_fn: some_targets
