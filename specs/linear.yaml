defaults: {module_name: Linear, constructor_args: [5, 4], input_size: [3, 5]}
cases:
  - {desc: default}
  - {dtype: [f64, f32, f16, bf16, c64, c128]}
  - {desc: eval, mode: eval, layout: [contiguous, transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  # With equal sizes, a transposed weight still fits.
  - {desc: square, constructor_args: [4, 4], input_size: [4, 4]}
  - {desc: unbatched, input_size: [5]}
  - {desc: rank_4, input_size: [2, 3, 2, 5], layout: [contiguous, transposed, offset]}
  - {desc: called_again, steps: 3}
  - {desc: long, constructor_args: [2048, 4], input_size: [2, 2048], dtype: [f16, bf16]}
  - {desc: long_batch, constructor_args: [2, 4], input_size: [1024, 2], dtype: [f16, bf16]}
  - {desc: nan, inputs: [{values: [[1, 2, 3, 4, .nan], [1, 2, 3, 4, 5]]}], no_grad: true}
  - {desc: wrong_features, input_size: [3, 4], raises: true}
  - {desc: scalar, input_size: [], raises: true}

  - desc: empty
    input_size: [0, 5]
    expect: {shape: [0, 4], grads: {weight: {shape: [4, 5], fill: 0}, bias: {shape: [4], fill: 0}}}

  - desc: strides
    constructor_args: [2, 1, false]
    state: {weight: {values: [[1, 10]]}}
    inputs: [{values: [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}]
    layout: transposed
    expect: {output: {values: [[[21], [43]], [[65], [87]]]}}

  # A sum kept in bf16 stops growing at 256.
  - desc: long_ones
    constructor_args: [4096, 1, false]
    state: {weight: {shape: [1, 4096], fill: 1}}
    inputs: [{shape: [1, 4096], fill: 1}]
    dtype: bf16
    expect: {output: {values: [[4096]]}}
---
defaults: {functional_name: linear, inputs: [{shape: [2, 3, 5]}, {shape: [4, 5]}, {shape: [4]}]}
cases:
  - {dtype: [f64, f32, f16, bf16, c64, c128]}
  - {layout: [contiguous, transposed, offset]}
  - {desc: default, inputs: [{shape: [3, 5]}, {shape: [4, 5]}]}
  - {desc: unbatched, inputs: [{shape: [5]}, {shape: [4, 5]}, {shape: [4]}]}
  - {desc: vector_weight, inputs: [{shape: [4, 5]}, {shape: [5]}]}
  - {desc: empty, inputs: [{shape: [0, 5]}, {shape: [4, 5]}, {shape: [4]}]}
  - {desc: empty_features, inputs: [{shape: [3, 0]}, {shape: [4, 0]}, {shape: [4]}]}
  - {desc: one_tensor_twice, inputs: [{shape: [3, 5]}, {same_as: inputs.0}]}
  - {desc: wrong_features, inputs: [{shape: [3, 4]}, {shape: [4, 5]}], raises: true}
  - {desc: wrong_bias, inputs: [{shape: [3, 5]}, {shape: [4, 5]}, {shape: [5]}], raises: true}
---
defaults: {module_name: Bilinear, constructor_args: [3, 4, 5], inputs: [{shape: [2, 3]}, {shape: [2, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  - {desc: unbatched, inputs: [{shape: [3]}, {shape: [4]}]}
  - {desc: rank_3, inputs: [{shape: [2, 6, 3]}, {shape: [2, 6, 4]}]}
  - {desc: empty, inputs: [{shape: [0, 3]}, {shape: [0, 4]}]}
  - {desc: one_tensor_twice, constructor_args: [3, 3, 2], inputs: [{shape: [4, 3]}, {same_as: inputs.0}]}
  - {desc: unequal_batches, inputs: [{shape: [2, 3]}, {shape: [1, 4]}], raises: true}
  - {desc: wrong_features, inputs: [{shape: [2, 4]}, {shape: [2, 3]}], raises: true}
---
defaults: {functional_name: bilinear, inputs: [{shape: [2, 3]}, {shape: [2, 4]}, {shape: [5, 3, 4]}, {shape: [5]}]}
cases:
  - {dtype: [f32, f16, bf16]}
  - {layout: [contiguous, transposed, offset]}
  - {desc: default, inputs: [{shape: [2, 3]}, {shape: [2, 4]}, {shape: [5, 3, 4]}]}
  - {desc: one_tensor_twice, inputs: [{shape: [2, 3]}, {same_as: inputs.0}, {shape: [5, 3, 3]}]}
  - {desc: wrong_weight, inputs: [{shape: [2, 3]}, {shape: [2, 4]}, {shape: [5, 4, 3]}], raises: true}
---
defaults: {each: [matmul, bmm], inputs: [{shape: [2, 3, 5]}, {shape: [2, 5, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {layout: [transposed, offset]}
  - {desc: one_tensor_twice, inputs: [{shape: [2, 3, 3]}, {same_as: inputs.0}]}
  - {desc: empty, inputs: [{shape: [0, 3, 5]}, {shape: [0, 5, 4]}]}
  - {desc: empty_inner_axis, inputs: [{shape: [2, 3, 0]}, {shape: [2, 0, 4]}]}
  - {desc: long, inputs: [{shape: [1, 2, 1024]}, {shape: [1, 1024, 3]}], dtype: [f16, bf16]}
  - {desc: wrong_inner_axis, inputs: [{shape: [2, 3, 5]}, {shape: [2, 4, 5]}], raises: true}
  - {desc: unequal_batches, inputs: [{shape: [2, 3, 5]}, {shape: [3, 5, 4]}], raises: true}

  - {each: [matmul], desc: dot, inputs: [{shape: [5]}, {shape: [5]}]}
  - {each: [matmul], desc: matrices, inputs: [{shape: [3, 5]}, {shape: [5, 4]}]}
  - {each: [matmul], desc: vector_first, inputs: [{shape: [5]}, {shape: [2, 5, 4]}]}
  - {each: [matmul], desc: vector_second, inputs: [{shape: [2, 3, 5]}, {shape: [5]}]}
  - {each: [matmul], desc: broadcast, inputs: [{shape: [2, 1, 3, 5]}, {shape: [3, 5, 4]}]}
  - {each: [matmul], desc: scalar, inputs: [{shape: []}, {shape: [5]}], raises: true}
  - {each: [bmm], desc: no_broadcast, inputs: [{shape: [2, 3, 5]}, {shape: [1, 5, 4]}], raises: true}
  - {each: [bmm], desc: matrices, inputs: [{shape: [3, 5]}, {shape: [5, 4]}], raises: true}
---
defaults: {functional_name: addmm, inputs: [{shape: [3, 4]}, {shape: [3, 5]}, {shape: [5, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {layout: [transposed, offset]}
  - {desc: scaled, kwargs: {beta: 0.3, alpha: -1.7}}
  - {desc: broadcast, inputs: [{shape: [4]}, {shape: [3, 5]}, {shape: [5, 4]}]}
  - {desc: empty, inputs: [{shape: [4]}, {shape: [0, 5]}, {shape: [5, 4]}]}
  - {desc: empty_inner_axis, kwargs: {beta: 0.3}, inputs: [{shape: [4]}, {shape: [3, 0]}, {shape: [0, 4]}]}
  # With beta 0 the first argument is not read at all.
  - {desc: nan_ignored, kwargs: {beta: 0}, inputs: [{values: [.nan, 1]}, {shape: [3, 5]}, {shape: [5, 2]}]}
  - {desc: wrong_addend, inputs: [{shape: [3]}, {shape: [3, 5]}, {shape: [5, 4]}], raises: true}
---
defaults: {functional_name: baddbmm, inputs: [{shape: [2, 3, 4]}, {shape: [2, 3, 5]}, {shape: [2, 5, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: scaled, kwargs: {beta: 0.3, alpha: -1.7}}
  - {desc: broadcast, inputs: [{shape: [2, 1, 4]}, {shape: [2, 3, 5]}, {shape: [2, 5, 4]}]}
  - {desc: one_tensor_thrice, inputs: [{shape: [2, 3, 3]}, {same_as: inputs.0}, {same_as: inputs.0}]}
  - {desc: long, inputs: [{shape: [3]}, {shape: [1, 2, 1024]}, {shape: [1, 1024, 3]}], dtype: [f16, bf16]}
  - {desc: empty, inputs: [{shape: [4]}, {shape: [0, 3, 5]}, {shape: [0, 5, 4]}]}
  - {desc: empty_inner_axis, kwargs: {beta: 0.3}, inputs: [{shape: [4]}, {shape: [2, 3, 0]}, {shape: [2, 0, 4]}]}
  - {desc: nan, inputs: &spoilt [{values: [.nan, 1]}, {shape: [2, 3, 5]}, {shape: [2, 5, 2]}], no_grad: true}
  - {desc: nan_ignored, kwargs: {beta: 0}, inputs: *spoilt}
  - {desc: unequal_batches, inputs: [{shape: [4]}, {shape: [2, 3, 5]}, {shape: [1, 5, 4]}], raises: true}
