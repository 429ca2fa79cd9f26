defaults: {each: [zeros, ones], extra_args: [[2, 3]]}
cases:
  - {desc: default}
  - {dtype: [f32, bf16]}
  - {desc: loose_numbers, extra_args: [2, 3, 4]}
  - {desc: scalar, extra_args: [[]]}
  - {desc: empty, extra_args: [[0, 3]]}
  - {matrix: {dtype: [f16, i64, bool]}}
  - {desc: negative_size, extra_args: [[2, -1]], raises: true}
---
defaults: {each: [zeros_like, ones_like], input_size: [2, 3, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: integers, inputs: [{shape: [3], fill: randint, high: 5}]}
  - {desc: empty, input_size: [0, 3]}
  - {matrix: {dtype: [i64, bool]}}
---
# Whole numbers give i64; one floating argument gives the case's type.
defaults: {functional_name: arange}
cases:
  - {desc: default, extra_args: [5], expect: {output: {values: [0, 1, 2, 3, 4], dtype: i64}}}
  - {desc: start, extra_args: [-2, 3]}
  - {desc: step, extra_args: [1, 9, 3]}
  - {desc: downwards, extra_args: [5, -2, -2]}
  - {desc: fractions, extra_args: [0.5, 2, 0.25], dtype: [f64, f32, f16, bf16]}
  - {extra_args: [4], matrix: {dtype: [f32, i32]}}
  - {desc: empty, extra_args: [3, 3]}
  - {desc: zero_step, extra_args: [0, 3, 0], raises: true}
  - {desc: wrong_direction, extra_args: [3, 0], raises: true}
  - {desc: endless, extra_args: [0, .inf], raises: true}
---
defaults: {functional_name: one_hot, inputs: [{values: [[0, 3, 1], [2, 3, 3]], dtype: i64}]}
cases:
  - {desc: default}
  - {matrix: {num_classes: [6]}}
  - {desc: scalar, inputs: [{values: 2, dtype: i64}]}
  - {desc: empty, inputs: [&nothing {shape: [0], fill: randint, high: 3}], kwargs: {num_classes: 3}}
  - {desc: empty_without_count, inputs: [*nothing], raises: true}
  - {desc: too_few_classes, kwargs: {num_classes: 3}, raises: true}
  - {desc: negative_class, inputs: [{values: [0, -1], dtype: i64}], raises: true}
  - {desc: floating_classes, inputs: [{values: [0, 1]}], raises: true}
---
defaults: {functional_name: size, input_size: [2, 3, 4]}
cases:
  - {desc: default, layout: [contiguous, transposed]}
  - {matrix: {dim: [1, -1]}}
  - {desc: scalar, input_size: []}
  - {desc: axis_out_of_range, kwargs: {dim: 3}, raises: true}
