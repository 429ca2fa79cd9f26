# The forms in layers.py, which are all fair.
defaults: {dtype: [f32]}
cases:
  - {module_name: GroupNorm, constructor_args: [2, 4], input_size: [3, 4], dtype: [f32, f16, bf16]}
  - {module_name: GroupNorm, desc: eight_values, constructor_args: [1, 8], input_size: [1, 8], dtype: [f32, f16, bf16]}
  - {module_name: Softmax, constructor_args: [-1], input_size: [1, 2], dtype: [f32, f16, bf16]}
  - {module_name: Softmax, desc: long, constructor_args: [-1], inputs: [{shape: [4, 4096], std: 3}], dtype: [f32, f16, bf16]}
  - {module_name: Conv1d, constructor_args: [16, 8, 65], input_size: [2, 16, 1024], dtype: [f64, f32]}
  - {module_name: BatchNorm1d, constructor_args: [8], options: {momentum: 0.999}, input_size: [16, 8], dtype: [f64, f32]}
  - {each: [Sigmoid, Softplus], inputs: [{shape: [8, 512], std: 4}], dtype: [f64, f32, bf16]}
  - {module_name: AdaptiveAvgPool1d, constructor_args: [1], inputs: [{shape: [1, 2, 50000], fill: 0.1}]}
  - {module_name: L1Loss, inputs: [{shape: [200, 100], fill: 0.7}], target: {shape: [200, 100], fill: 0.4}}
  - module_name: Linear
    constructor_args: [8192, 2]
    inputs: [{shape: [2, 8192], fill: 0.3}]
    state: {weight: {shape: [2, 8192], fill: 0.7}, bias: {shape: [2]}}
