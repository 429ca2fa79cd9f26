- module_name: Linear
  constructor_args: [16, 4]
  matrix: {bias: [true, false]}
  input_size: [2, 3, 16]

- module_name: Linear
  desc: wrong_width
  constructor_args: [16, 4]
  input_size: [3, 15]
  raises: true

- each: [LeakyReLU, leaky_relu]
  options: {negative_slope: 0.25}
  inputs: [{values: [-4, 0, 2]}]
  expect: {output: {values: [-1, 0, 2]}}
