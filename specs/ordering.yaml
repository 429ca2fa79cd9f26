x-inputs:
  - &ties {values: [[2, 1, 2, 1, 0, 0, 2], [3, 3, 3, 3, 3, 3, 3]]}
  - &many_ties {values: [4, 7, -1, 0, 4, 7, -1, 0, 4, 7, -1, 0, 4, 7, -1, 0, 4, 7, -1, 0]}
  - &nan {values: [[1, .nan, 3, -2], [4, -.inf, .inf, 2], [.nan, 0, 5, 6]]}

defaults: {each: [sort, argsort], input_size: [3, 4, 5]}
cases:
  - {desc: default}
  - {inputs: [{values: [[0.5, -2, 7, 1, -0.25], [3, 2, -1, 4, 0]]}], dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {matrix: {dim: [0, -2], descending: [false, true]}}
  - {desc: ties, inputs: [*ties], kwargs: {stable: true}, matrix: {descending: [false, true]}}
  # Without `stable`, equal elements may come in any order.
  - {desc: many_ties, inputs: [*many_ties]}
  # Most unstable sorts are stable on a short row.
  - {desc: long_ties, inputs: [{shape: [2, 200], fill: randint, high: 5}], kwargs: {stable: true}}
  - {desc: long, input_size: [2, 300]}
  - {desc: integers, inputs: [{values: [4, -1, 7, 0], dtype: i64}]}
  - {desc: scalar, input_size: []}
  - {desc: empty, input_size: [0, 3]}
  - {desc: nan, inputs: [*nan], matrix: {descending: [false, true]}, no_grad: true}
  - {desc: axis_out_of_range, kwargs: {dim: 3}, raises: true}

  - {each: &top [topk], desc: default, kwargs: {k: 3}}
  - {each: *top, inputs: [{values: [[0.5, -2, 7, 1, -0.25], [3, 2, -1, 4, 0]]}], kwargs: {k: 3}, dtype: [f32, f16, bf16]}
  - {each: *top, kwargs: {k: 3}, layout: [transposed, offset]}
  - {each: *top, kwargs: {k: 2}, matrix: {dim: [0, -2], largest: [false, true]}}
  - {each: *top, matrix: {k: [0, 1, 5]}}
  - {each: *top, desc: in_any_order, kwargs: {k: 3, sorted: false}}
  - {each: *top, desc: ties, inputs: [*many_ties], kwargs: {k: 7}, matrix: {sorted: [true, false]}}
  - {each: *top, desc: long, input_size: [2, 300], kwargs: {k: 40}}
  - {each: *top, desc: negative, inputs: [{shape: [3, 4], mean: -9}], kwargs: {k: 2}}
  - {each: *top, desc: empty, input_size: [0, 3], kwargs: {k: 2}}
  - {each: *top, desc: nan, inputs: [*nan], kwargs: {k: 2}, matrix: {largest: [false, true]}, no_grad: true}
  - {each: *top, desc: too_many, kwargs: {k: 6}, raises: true}

  - {each: &extremes [argmax, argmin, max, min], desc: default}
  - {each: *extremes, inputs: [{values: [[0.5, -2, 7, 1], [3, 2, 4, -1]]}], kwargs: {dim: 1}, dtype: [f32, f16, bf16]}
  - {each: *extremes, kwargs: {dim: -1}, layout: [transposed, offset]}
  - {each: *extremes, desc: whole, layout: [transposed]}
  - {each: *extremes, matrix: {dim: [0, -2], keepdim: [false, true]}}
  # The first of equal elements is named, and gets the whole gradient.
  - {each: *extremes, desc: ties, inputs: [*ties], kwargs: {dim: 1}}
  # With no axis, `max` and `min` share the gradient among equal elements.
  - {each: *extremes, desc: whole_ties, inputs: [*ties]}
  - {each: *extremes, desc: negative, inputs: [{shape: [3, 4], mean: -9}], kwargs: {dim: 1}}
  - {each: *extremes, desc: positive, inputs: [{shape: [3, 4], mean: 9}], kwargs: {dim: 1}}
  - {each: *extremes, desc: long, input_size: [4, 300], kwargs: {dim: 1}}
  - {each: *extremes, desc: empty, input_size: [0, 3], kwargs: {dim: 1}}
  - {each: *extremes, desc: nan, inputs: [*nan], kwargs: {dim: 1}, no_grad: true}
  - {each: *extremes, desc: whole_nan, inputs: [*nan], no_grad: true}
  - {each: *extremes, desc: empty_axis, input_size: [3, 0], kwargs: {dim: 1}, raises: true}
  - {each: *extremes, desc: axis_out_of_range, kwargs: {dim: 3}, raises: true}
  - {each: [argmax, argmin], desc: whole, matrix: {keepdim: [true]}}
  - {each: &values [max, min], desc: of_two, inputs: [{shape: [3, 4]}, {shape: [4]}]}
  - {each: *values, desc: of_two_named, kwargs: {other: {shape: [4, 5], requires_grad: true}}}
  - {each: *values, desc: one_tensor_twice, inputs: [{shape: [3, 4]}, {same_as: inputs.0}]}
  - {each: *values, desc: of_two_equal, inputs: [{values: [1, 2, 3]}, {values: [1, 0, 4]}]}
  - {each: *values, desc: of_two_nan, inputs: [{values: [1, .nan, 3]}, {values: [.nan, 0, 4]}], no_grad: true}
