# Mistakes on purpose, for the HTML report to show.
- module_name: Mixer
  script: model.py
  constructor_args: [16, tanh]
  cpp_constructor_args: [16, none]
  input_size: [12, 8]
  dtype: f32
- {module_name: Mixer, desc: right, script: model.py, constructor_args: [16, none], input_size: [12, 8], dtype: f32}
- module_name: Conv2d
  desc: border
  constructor_args: {in_channels: 3, out_channels: 4, kernel_size: 3, padding: 1, padding_mode: reflect}
  cpp_constructor_args: {in_channels: 3, out_channels: 4, kernel_size: 3, padding: 1}
  input_size: [2, 3, 10, 10]
- {module_name: Conv2d, constructor_args: [3, 4, 3], matrix: {stride: [1, 2]}, dtype: [f32, bf16], input_size: [2, 3, 8, 8]}
- {each: [LayerNorm, RMSNorm, BatchNorm1d], constructor_args: [8], dtype: [f32, f16], input_size: [4, 8]}
- {each: [GELU, SiLU, Mish], dtype: [f32, f16], input_size: [4, 8]}
- {module_name: LSTM, constructor_args: [4, 4], input_size: [3, 4], skip: not ported yet}
