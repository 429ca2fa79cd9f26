# One operand. These are defined everywhere.
defaults: {each: [neg, exp, abs, sin, cos, erf], inputs: [{shape: [2, 3, 4], std: 2}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: empty, input_size: [0, 3]}
  - {desc: nan, inputs: [{values: [1, .nan, .inf, -.inf]}], no_grad: true}
  - {each: [neg, exp, abs, sin, cos], dtype: [c64, c128]}
  - {each: [sin, cos, erf], desc: large, inputs: [{values: [-1000, -100, -20, 1, 20, 100, 1000]}]}
  - {each: [abs], desc: kink, inputs: [{values: [-1, 0, 1]}]}
---
# These are real for positive operands only.
defaults: {each: [log, sqrt, rsqrt], inputs: [{shape: [2, 3, 4], fill: rand, low: 0.1, high: 4}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {dtype: [c64, c128], input_size: [2, 3, 4]}
  - {layout: [transposed, offset]}
  - {desc: empty, input_size: [0, 3]}
  - {desc: nan, inputs: [{values: [1, 0, -1, .nan, .inf]}], no_grad: true}
---
# Two operands. A broadcast operand's gradient is summed over the axes it was stretched along.
x-positive: &positive {shape: [2, 3, 4], fill: rand, low: 0.5, high: 2}
x-integers: &integers {values: [7, -7, 6, 1], dtype: i64}

defaults: {each: [add, sub, mul, div, pow], inputs: [*positive, *positive]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {layout: [transposed, offset]}
  - {desc: broadcast, inputs: [{<<: *positive, shape: [2, 1, 4]}, {<<: *positive, shape: [3, 1]}]}
  - {desc: scalar, inputs: [*positive, {<<: *positive, shape: []}]}
  - {desc: number, inputs: [*positive, -1.5]}
  - {desc: one_tensor_twice, inputs: [*positive, {same_as: inputs.0}]}
  - {desc: integers, inputs: [*integers, {values: [2, 2, 3, 4], dtype: i64}]}
  - {desc: mixed_types, inputs: [*positive, *integers]}
  - {desc: empty, inputs: [{shape: [0, 3]}, {<<: *positive, shape: [3]}]}
  - {desc: unequal_shapes, inputs: [*positive, {shape: [3]}], raises: true}

  - {each: [add, sub], matrix: {alpha: [-2.5]}}
  # The two roundings differ for negative quotients.
  - each: [div]
    inputs: [{shape: [3, 4], std: 5}, {values: [0.7, -1.3, 2, -0.5]}]
    matrix: {rounding_mode: [trunc, floor]}
  - {each: [div], desc: whole, inputs: [*integers, 2], matrix: {rounding_mode: [trunc, floor]}}
  - {each: [div], desc: nan, inputs: [{values: [1, -1, 0]}, {shape: [3], fill: 0}], no_grad: true}
  - {each: [div], desc: unknown_rounding, kwargs: {rounding_mode: ceil}, raises: true}
  - {each: [pow], desc: signed, input_size: [3, 4], matrix: {exponent: [0, 1, 2, 3]}}
  - {each: [pow], desc: number_first, inputs: [2.5, {shape: [3, 4]}]}
  - {each: [pow], desc: kink_at_zero, inputs: [{values: [0, 0, 0, 2]}, {values: [0, 1, 2, 0]}]}
---
defaults: {functional_name: clamp, input_size: [2, 3, 4], kwargs: {min: -0.5, max: 0.75}}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: min_alone, kwargs: {min: 0.25}}
  - {desc: max_alone, kwargs: {max: 0.25}}
  - {desc: crossed_bounds, kwargs: {min: 0.5, max: -0.5}}
  - desc: tensor_bounds
    inputs: [{shape: [2, 3, 4]}, {shape: [3, 1], mean: -0.5}, {shape: [4], mean: 0.5}]
    kwargs: {}
  - {desc: kinks, inputs: [{values: [-1, -0.5, 0, 0.75, 1]}]}
  - {desc: nan, inputs: [{values: [0, .nan, .inf, -.inf]}], no_grad: true}
  # The bounds are rounded to the input's type, so these lie on them and get a gradient.
  - desc: rounded_bounds
    inputs: [{values: [0.3, -0.3]}]
    kwargs: {min: -0.3, max: 0.3}
    dtype: [f16]
    tolerance: {rtol: 0, atol: 0}
  - {desc: no_bounds, kwargs: {}, raises: true}
---
x-mask: &mask {values: [[true, false, false, true], [false, false, true, true], [false, true, false, false]]}

defaults: {functional_name: where, inputs: [*mask, {shape: [2, 3, 4]}, {shape: [2, 3, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: broadcast, inputs: [*mask, {shape: [4]}, {shape: [2, 3, 1]}]}
  - {desc: number, inputs: [*mask, {shape: [3, 4]}, -2.5]}
  # What is not chosen must not leak, as it would through mask * a + (1 - mask) * b.
  - {desc: nan_not_chosen, inputs: [{values: [true, false]}, {values: [1, .nan]}, {values: [.inf, 2]}]}
  - {desc: floating_condition, inputs: [{shape: [4]}, {shape: [4]}, {shape: [4]}], raises: true}
---
x-mask: &filled {values: [[true, false, false, true], [false, false, true, true], [false, true, false, false]]}

defaults: {functional_name: masked_fill, inputs: [{shape: [2, 3, 4]}, *filled, -2.5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: infinite, inputs: [{shape: [3, 4]}, *filled, -.inf]}
  - {desc: tensor_value, inputs: [{shape: [3, 4]}, *filled, {shape: []}]}
  - {desc: input_broadcast, inputs: [{shape: [4]}, *filled, 2]}
  - {desc: vector_value, inputs: [{shape: [3, 4]}, *filled, {shape: [1]}], raises: true}
  - {desc: infinite_integer, inputs: [{shape: [3, 4], fill: 1, dtype: i64}, *filled, -.inf], raises: true}
  - {desc: large_byte, inputs: [&bytes {shape: [3, 4], fill: 1, dtype: u8}, *filled, 256], raises: true}
  - {desc: negative_byte, inputs: [*bytes, *filled, -1]}
  - {desc: negative_real_byte, inputs: [*bytes, *filled, -1.5], raises: true}
  - {desc: large_half, inputs: [{shape: [3, 4]}, *filled, -1e9], dtype: f16, raises: true}
  - {desc: unequal_shapes, inputs: [{shape: [4, 3]}, *filled, 0], raises: true}
---
defaults: {each: [tril, triu], input_size: [2, 3, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {input_size: [5, 4], matrix: {diagonal: [-2, 1, 9]}}
  - {desc: booleans, inputs: [{shape: [3, 3], fill: 1, dtype: bool}]}
  - {desc: empty, input_size: [0, 3]}
  - {desc: vector, input_size: [3], raises: true}
---
- {functional_name: clamp, desc: empty, input_size: [0, 3], kwargs: {min: 0}}
---
# The divisor's square overflows f16, though its gradient does not.
- {functional_name: div, desc: large, dtype: [f16], inputs: [&large {shape: [6], mean: 400, std: 20}, *large]}
---
# Operands of two kinds.
- {functional_name: add, desc: flag, inputs: [{shape: [3]}, true]}
- {functional_name: add, desc: double_and_complex, inputs: [{shape: [3], dtype: f64}, {shape: [3], dtype: c64}]}
