defaults: {each: [sum, mean, var, amax], input_size: [3, 4, 5]}
cases:
  - {desc: default}
  - {kwargs: {dim: 1}, dtype: [f32, f16, bf16]}
  - {kwargs: {dim: -1}, layout: [transposed, offset]}
  - {matrix: {dim: [0, [0, -1]], keepdim: [false, true]}}
  - {desc: empty, input_size: [0, 3], kwargs: {dim: 1}}
  - {desc: nan, inputs: [{values: [[1, 2, .nan], [1, 2, 4]]}], kwargs: {dim: 1}, no_grad: true}
  - {desc: axis_out_of_range, kwargs: {dim: 3}, raises: true}
  - {desc: repeated_axis, kwargs: {dim: [1, -2]}, raises: true}

  - each: &sums [sum, mean, var]
    desc: long
    inputs: [{shape: [2, 2048], mean: 1}]
    kwargs: {dim: 1}
    dtype: [f16, bf16]
  - {each: *sums, desc: empty_axis, input_size: [3, 0], kwargs: {dim: 1}}
  - {each: [sum, mean], kwargs: {dim: 1}, dtype: [c64]}
  - {each: [sum, mean], desc: widened, kwargs: {dim: 1, dtype: f32}, dtype: f16}
  - {each: [sum, mean], desc: narrowed, kwargs: {dtype: f32}}
  - {each: [sum, mean], desc: to_f64, kwargs: {dim: 1, dtype: f64}, dtype: f32, no_grad: true}
  - {each: [sum, mean, amax], desc: scalar, input_size: [], kwargs: {dim: 0}}
  - {each: [sum], desc: booleans, inputs: [{values: [true, false, true]}]}
  - {each: [sum, mean, amax], desc: no_axes_means_all, kwargs: {dim: []}}
  - {each: [mean], desc: integers, inputs: [{values: [1, 2], dtype: i64}], raises: true}

  - {each: [var], kwargs: {dim: 1}, matrix: {correction: [0, 1.3]}}
  - {each: [var], kwargs: {dim: 1}, matrix: {unbiased: [false]}}
  - {each: [var], desc: two_corrections, kwargs: {unbiased: true, correction: 1}, raises: true}
  - {each: [var], desc: large_offset, inputs: [{shape: [4, 8], mean: 1000}], kwargs: {dim: 1}, dtype: f32}

  # Equal maxima share the gradient evenly, unlike in max pooling.
  - {each: [amax], desc: ties, inputs: [{values: [[2, 1, 2], [3, 3, 3]]}], kwargs: {dim: 1}}
  - {each: [amax], desc: negative, inputs: [{shape: [3, 4], mean: -9}], kwargs: {dim: 1}}
  - {each: [amax], desc: empty_axis, input_size: [3, 0], kwargs: {dim: 1}, raises: true}
---
defaults: {each: [cumsum, cumprod, logsumexp], input_size: [3, 4, 5], kwargs: {dim: 1}}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {kwargs: {dim: -1}, layout: [transposed, offset]}
  - {kwargs: null, matrix: {dim: [0, -2]}}
  - {desc: scalar, input_size: [], kwargs: {dim: 0}}
  - {desc: empty, input_size: [0, 3]}
  - {desc: empty_axis, input_size: [3, 0]}
  - {desc: nan, inputs: [{values: [[1, .nan, 2], [1, 2, 4]]}], no_grad: true}
  - {desc: axis_out_of_range, kwargs: {dim: 3}, raises: true}

  - {each: &running [cumsum, cumprod], dtype: [c64]}
  - {each: *running, desc: widened, kwargs: {dim: 1, dtype: f32}, dtype: f16}
  - {each: *running, desc: narrowed, kwargs: {dim: 1, dtype: f32}}
  - {each: *running, desc: integers, inputs: [{values: [[2, -1, 3]], dtype: i64}]}
  - {each: [cumsum], desc: booleans, inputs: [{values: [[true, false, true]]}]}
  - {each: [cumsum, logsumexp], desc: long, inputs: [{shape: [2, 2048], mean: 1}], dtype: [f16, bf16]}
  # The gradient cannot be found by dividing the product.
  - {each: [cumprod], desc: zeros, inputs: [{values: [[2, 0, 3, 4], [2, 0, 3, 0], [0, 1.5, -2, 3]]}]}

  - {each: [logsumexp], kwargs: null, matrix: {dim: [0, [0, -1]], keepdim: [true]}}
  - {each: [logsumexp], desc: two_axes, kwargs: {dim: [0, 2]}}
  - {each: [logsumexp], desc: large, inputs: [{shape: [3, 4], mean: 1000}], dtype: [f64, f32]}
  - {each: [logsumexp], desc: very_negative, inputs: [{shape: [3, 4], mean: -1000}], dtype: [f64, f32]}
  - {each: [logsumexp], desc: infinite, inputs: [{values: [[-.inf, -.inf], [1, -.inf], [1, .inf]]}], no_grad: true}
