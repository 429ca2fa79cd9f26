# Each case is a test. Editing this file compiles nothing.
- module_name: LeakyReLU
  input_size: [4, 8]

- module_name: LeakyReLU
  matrix: {negative_slope: [0.2, -1.5]}
  input_size: [2, 3, 5]
