defaults:
  module_name: Softplus
  input_size: [4, 33]

cases:
  - layout: [contiguous, transposed, offset]
  - desc: options
    matrix: {beta: [0.5, 2], threshold: [1, 20]}
  - desc: large
    inputs: [{shape: [64], std: 50}]
  - desc: empty
    input_size: [0, 3]
