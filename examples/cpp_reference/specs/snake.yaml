defaults:
  module_name: Snake
  constructor_args: {channels: 5}
  state_map: {frequency: alpha}

cases:
  - input_size: [7, 5]
    layout: [contiguous, transposed]

  - desc: wrong_width
    input_size: [7, 4]
    raises: true

  - desc: pinned
    constructor_args: {channels: 1}
    state: {alpha: {values: [2]}}
    inputs: [{values: [[0.7853982]]}]
    grad_output: [{values: [[1]]}]
    expect:
      output: {values: [[1.2853982]]}
      grads: {inputs.0: {values: [[1]]}, alpha: {values: [-0.25]}}
