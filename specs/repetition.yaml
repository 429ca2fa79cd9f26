x-nan: &nan {values: [[1, .nan, 3], [4, 5, .inf]]}

defaults: {input_size: [3, 4, 5]}
cases:
  - {each: &flip [flip], desc: default, kwargs: &one {dims: [1]}}
  - {each: *flip, kwargs: *one, dtype: [f32, f16, bf16, c64]}
  - {each: *flip, kwargs: *one, layout: [transposed, offset]}
  - {each: *flip, matrix: {dims: [[-1], [0, -1], []]}}
  - {each: *flip, desc: empty, input_size: [0, 3], kwargs: *one}
  - {each: *flip, desc: nan, inputs: [*nan], kwargs: *one, no_grad: true}
  - {each: *flip, desc: repeated_axis, kwargs: {dims: [1, -2]}, raises: true}

  # With no axis, the elements move as if the tensor were flat.
  - {each: &roll [roll], desc: default, kwargs: {shifts: 7}}
  - {each: *roll, kwargs: &shifted {shifts: 1, dims: 1}, dtype: [f32, f16, bf16, c64]}
  - {each: *roll, kwargs: *shifted, layout: [transposed, offset]}
  - {each: *roll, desc: flat, kwargs: {shifts: 7}, layout: [transposed, offset]}
  - {each: *roll, kwargs: {dims: -1}, matrix: {shifts: [-2, 0, 13, -13]}}
  - {each: *roll, desc: two_axes, kwargs: {shifts: [1, -2], dims: [0, 2]}}
  - {each: *roll, desc: one_axis_twice, kwargs: {shifts: [1, 2], dims: [2, 2]}}
  - {each: *roll, desc: empty, input_size: [0, 3], kwargs: {shifts: 1}}
  - {each: *roll, desc: nan, inputs: [*nan], kwargs: {shifts: 1}, no_grad: true}
  - {each: *roll, desc: too_few_shifts, kwargs: {shifts: [1], dims: [0, 1]}, raises: true}

  - {each: &tile [tile], desc: default, kwargs: &counts {dims: [2, 1, 3]}}
  - {each: *tile, kwargs: *counts, dtype: [f32, f16, bf16, c64]}
  - {each: *tile, kwargs: *counts, layout: [transposed, offset]}
  - {each: *tile, input_size: [2, 3], matrix: {dims: [[2], [3, 1, 2], [0, 2]]}}
  - {each: *tile, desc: empty, input_size: [0, 3], kwargs: *counts}
  - {each: *tile, desc: nan, inputs: [*nan], kwargs: *counts, no_grad: true}
  - {each: *tile, desc: negative_count, kwargs: {dims: [-1]}, raises: true}

  - {each: &repeat [repeat_interleave], desc: default, kwargs: {repeats: 2}}
  - {each: *repeat, kwargs: &along {repeats: 3, dim: 1}, dtype: [f32, f16, bf16, c64]}
  - {each: *repeat, kwargs: *along, layout: [transposed, offset]}
  - {each: *repeat, kwargs: {repeats: 2}, matrix: {dim: [0, -1]}}
  - {each: *repeat, desc: counts, kwargs: {repeats: &each {values: [2, 0, 1, 3], dtype: i64}, dim: 1}}
  - {each: *repeat, desc: one_count, kwargs: {repeats: {values: [2], dtype: i64}, dim: 1}}
  - {each: *repeat, desc: known_size, kwargs: {repeats: *each, dim: 1, output_size: 6}}
  - {each: *repeat, desc: empty, input_size: [0, 3], kwargs: *along}
  - {each: *repeat, desc: nan, inputs: [*nan], kwargs: *along, no_grad: true}
  - {each: *repeat, desc: wrong_size, kwargs: {repeats: 2, dim: 1, output_size: 7}, raises: true}
  - {each: *repeat, desc: too_many_counts, kwargs: {repeats: *each, dim: 0}, raises: true}
  - {each: *repeat, desc: negative_count, kwargs: {repeats: -1, dim: 0}, raises: true}
---
defaults: {functional_name: meshgrid, inputs: [{shape: [3]}, {shape: [4]}]}
cases:
  - {desc: default}
  - {kwargs: {indexing: xy}, dtype: [f32, f16, bf16]}
  - {layout: [offset]}
  - {desc: three, inputs: [{shape: [2]}, {shape: [3]}, {shape: [4]}], matrix: {indexing: [xy, ij]}}
  - {desc: list, inputs: [[{shape: [3]}, {shape: []}]], kwargs: {indexing: xy}}
  - {desc: one_tensor_twice, inputs: [{shape: [3]}, {same_as: inputs.0}], kwargs: {indexing: xy}}
  - {desc: empty, inputs: [{shape: [0]}, {shape: [4]}]}
  - {desc: nan, inputs: [{values: [1, .nan]}, {shape: [3]}], no_grad: true}
  - {desc: matrix, inputs: [{shape: [3, 2]}, {shape: [4]}], raises: true}
  - {desc: unknown_indexing, kwargs: {indexing: yx}, raises: true}
