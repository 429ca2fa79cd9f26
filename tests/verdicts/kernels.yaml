# Fair and wrong forms of modules, against PyTorch. `.ci/full verdicts` runs them under several seeds.
x-forms:
  - &narrow {cpp_constructor_args: [pytorch, 2], input_size: [3, 2]}
  - &wide {cpp_constructor_args: [pytorch, 4096], input_size: [8, 4096]}
  - &usual {cpp_constructor_args: [pytorch, 768], input_size: [64, 768]}
  - &vocabulary {inputs: [{shape: [2, 50257], std: 3}]}
  - &words {input_size: [4, 16], target: {shape: [4], fill: randint, high: 32000}}
  - &images {input_size: [2, 32, 16, 16]}
  - &attention {inputs: [{shape: [128, 64]}, {shape: [128, 64]}, {shape: [128, 64]}]}
  - &scores {inputs: [{shape: [32, 64]}, {shape: [32, 64]}]}

defaults: {script: kernels.py, cpp_constructor_args: [pytorch], dtype: [f32]}
cases:
  - {<<: *vocabulary, module_name: Softmax, desc: loop, constructor_args: [loop]}
  - {module_name: Softmax, desc: loop_2048, constructor_args: [loop], inputs: [{shape: [1, 2048], std: 3}]}
  - {module_name: Softmax, desc: each_step, constructor_args: [each_step], input_size: [16, 512], dtype: [f32, f16, bf16]}
  - {module_name: Softmax, desc: two_values, constructor_args: [each_step], input_size: [1, 2], dtype: [f32, f16, bf16]}
  - {<<: *words, module_name: NextWord, desc: loop, constructor_args: [loop]}
  - {<<: *wide, module_name: Norm, desc: loop, constructor_args: [loop, 4096]}
  - {module_name: Norm, desc: loop_offset, constructor_args: [loop, 4096], cpp_constructor_args: [pytorch, 4096], inputs: [{shape: [2, 4096], mean: 30}]}
  - {<<: *usual, module_name: Norm, desc: each_step, constructor_args: [each_step, 768], dtype: [f16, bf16]}
  - {<<: *narrow, module_name: Norm, desc: two_values, constructor_args: [each_step, 2], dtype: [f32, f16, bf16]}
  - {module_name: Mean, desc: equal_terms, constructor_args: [loop], inputs: [{shape: [2, 20000], fill: 0.1}]}
  - {module_name: Mean, desc: positive_terms, constructor_args: [loop], inputs: [{shape: [100000], fill: rand}]}
  - {module_name: Mean, desc: as_number, constructor_args: [as_number], cpp_constructor_args: [pytorch_as_number], input_size: [999], no_grad: true}
  - {module_name: Prefixes, desc: loop, constructor_args: [loop], inputs: [{shape: [2, 8192], fill: rand}]}
  - {<<: *wide, module_name: Dense, desc: loop, constructor_args: [loop, 4096]}
  - {<<: *images, module_name: ConvNorm, desc: fourier, constructor_args: [fourier]}
  - {<<: *images, module_name: ConvNorm, desc: folded, constructor_args: [folded], mode: eval, dtype: [f32, f16, bf16]}
  - {module_name: Gate, desc: by_tanh, constructor_args: [by_tanh], inputs: [{shape: [8, 512], std: 8}], dtype: [f64, f32, bf16]}
  - {module_name: Gelu, desc: by_erfc, constructor_args: [by_erfc], inputs: [{shape: [8, 512], std: 4}], dtype: [f64, f32, f16]}
  - {module_name: Leaky, desc: by_maximum, constructor_args: [by_maximum], input_size: [8, 64], dtype: [f32, bf16]}
  - {module_name: Moment, desc: f32_constants, constructor_args: [f32_constants], input_size: [8, 64]}
  - {module_name: Ranks, desc: last_of_ties, constructor_args: [last_of_ties], input_size: [4, 8000], dtype: [f16, bf16], no_grad: true}
  - {<<: *attention, module_name: Windowed, desc: divided_last, constructor_args: [divided_last], dtype: [f32, f16, bf16]}
  - {module_name: Rotary, desc: by_exp, constructor_args: [by_exp], input_size: [16, 64], dtype: [f64, f32, bf16]}
  - {<<: *scores, module_name: Masked, desc: scaled_first, constructor_args: [scaled_first], dtype: [f32, bf16]}
---
x-forms:
  - &wide {cpp_constructor_args: [pytorch, 4096], input_size: [8, 4096]}
  - &usual {cpp_constructor_args: [pytorch, 768], input_size: [64, 768]}
  - &vocabulary {inputs: [{shape: [2, 50257], std: 3}]}

defaults: {script: kernels.py, cpp_constructor_args: [pytorch], dtype: [f32], has_parity: false, no_grad: true}
cases:
  - {<<: *vocabulary, module_name: Softmax, desc: first_class_lost, constructor_args: [first_class_lost], dtype: [f64, f32]}
  - {<<: *vocabulary, module_name: Softmax, desc: floored, constructor_args: [floored]}
  - {module_name: NextWord, desc: smoothed, constructor_args: [smoothed], input_size: [4, 16], target: {shape: [4], fill: randint, high: 32000}, no_grad: false}
  - {<<: *wide, module_name: Norm, desc: small_eps, constructor_args: [small_eps, 4096]}
  - {<<: *usual, module_name: Norm, desc: root_in_f32, constructor_args: [root_in_f32, 768], dtype: [f64]}
  - {module_name: Mean, desc: one_short, constructor_args: [one_short], inputs: [{shape: [8, 4096], fill: rand}]}
  - {<<: *usual, module_name: Dense, desc: one_row_off, constructor_args: [one_row_off, 768], dtype: [f16, bf16]}
  - {<<: *usual, module_name: Dense, desc: offset, constructor_args: [offset, 768], dtype: [f16, bf16]}
  - {module_name: ConvNorm, desc: corner_lost, constructor_args: [corner_lost], input_size: [2, 32, 16, 16], dtype: [f32, f16, bf16]}
  - {module_name: Gelu, desc: by_tanh, constructor_args: [by_tanh], input_size: [8, 512]}
  - {module_name: Leaky, desc: relu, constructor_args: [relu], input_size: [16, 768], dtype: [f16, bf16]}
  - {module_name: Leaky, desc: relu_small, constructor_args: [relu], input_size: [4, 16], dtype: [f16, bf16]}
  - {module_name: Ranks, desc: best_lost, constructor_args: [best_lost], input_size: [4, 8000], dtype: [f32, f16, bf16]}
  - {module_name: Windowed, desc: one_too_wide, constructor_args: [one_too_wide], inputs: [{shape: [128, 64]}, {shape: [128, 64]}, {shape: [128, 64]}], dtype: [f32, f16, bf16]}
  - {module_name: Rotary, desc: rates_in_f16, constructor_args: [rates_in_f16], input_size: [16, 64], dtype: [f32, bf16]}
  - {module_name: Masked, desc: too_large, constructor_args: [too_large], inputs: [{shape: [32, 64]}, {shape: [32, 64]}], dtype: [f32, f16, bf16]}
