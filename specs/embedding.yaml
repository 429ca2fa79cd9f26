# Indices repeat, so a gradient that is overwritten instead of summed shows.
x-indices: &indices {values: [[1, 4, 1, 0], [6, 1, 4, 2]], dtype: i64}

defaults: {module_name: Embedding, constructor_args: [7, 4], inputs: [*indices]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {padding_idx: [0, 1, -3]}}
  # Rows that are looked up and too long are shortened in the weight itself.
  - {matrix: {max_norm: [0.6]}, steps: 2}
  - {options: {max_norm: 0.4}, matrix: {norm_type: [1, 3.5, .inf]}}
  - {matrix: {scale_grad_by_freq: [true]}}
  - {matrix: {sparse: [true]}}
  - {desc: given_weight, options: {_weight: {shape: [7, 4]}}, state: initial, matrix: {_freeze: [false, true]}}
  - {desc: i32_indices, inputs: [{<<: *indices, dtype: i32}]}
  - {desc: scalar, inputs: [{values: 3, dtype: i64}]}
  - {desc: rank_3, inputs: [{shape: [2, 3, 5], fill: randint, high: 7}]}
  - {desc: empty, inputs: [{shape: [0, 3], fill: randint, high: 7}]}
  - {desc: index_too_large, inputs: [{values: [0, 7], dtype: i64}], raises: true}
  - {desc: negative_index, inputs: [{values: [0, -1], dtype: i64}], raises: true}
  - {desc: floating_indices, inputs: [{values: [0, 1]}], raises: true}
  - {desc: padding_out_of_range, options: {padding_idx: 7}, raises: true}
---
x-indices: &rows {values: [[1, 4, 1, 0], [6, 1, 4, 2]], dtype: i64}

defaults: {each: [embedding, embedding_bag], inputs: [*rows, {shape: [7, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {matrix: {padding_idx: [1, -3]}}
  - {matrix: {max_norm: [1.5]}}
  - {matrix: {max_norm: [1.5], norm_type: [1]}}
  - {matrix: {sparse: [true]}}
  # Only the backward pass rejects this.
  - {desc: sparse_by_frequency, kwargs: {sparse: true, scale_grad_by_freq: true}, no_grad: true}
  - {desc: index_too_large, inputs: [*rows, {shape: [6, 4]}], raises: true}
  - {each: [embedding], matrix: {scale_grad_by_freq: [true]}}
  - {each: [embedding], desc: empty, inputs: [{shape: [0], fill: randint, high: 7}, {shape: [7, 4]}]}
  - {each: [embedding], desc: weight_of_rank_3, inputs: [*rows, {shape: [7, 4, 2]}], raises: true}
---
# Bags of 3, 0, 1 and 4 indices. An empty bag gives zeros in every mode.
x-flat: &flat {values: [1, 4, 1, 0, 6, 1, 4, 2], dtype: i64}
x-offsets: &offsets {values: [0, 3, 3, 4], dtype: i64}
x-closed: &closed {values: [0, 3, 4, 8], dtype: i64}
x-every-mode: &every_mode {mode: [sum, mean, max]}

defaults: {module_name: EmbeddingBag, constructor_args: [7, 4], inputs: [*flat, *offsets]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: *every_mode}
  - {desc: rows, inputs: [{shape: [3, 4], fill: randint, high: 7}], matrix: *every_mode}
  # Padding does not count towards the mean, and cannot be the maximum.
  - {desc: padded, options: {padding_idx: 1}, matrix: *every_mode}
  - {desc: only_padding, options: {padding_idx: -7}, matrix: *every_mode}
  - {desc: last_offset, options: {include_last_offset: true}, inputs: [*flat, *closed], matrix: *every_mode}
  # The last bag runs to the end all the same. In other types PyTorch's sum and mean are not consistent here.
  - desc: early_last_offset
    options: {include_last_offset: true}
    inputs: [*flat, {values: [0, 3, 6], dtype: i64}]
    matrix: *every_mode
  - {desc: weighted, options: {mode: sum}, inputs: [*flat, *offsets, {shape: [8]}], matrix: {padding_idx: [null, 4]}}
  - {matrix: {max_norm: [0.6]}}
  - {matrix: {max_norm: [0.6], norm_type: [1]}}
  - {desc: by_frequency, options: {scale_grad_by_freq: true}, inputs: [{values: [[0, 2], [2, 2]], dtype: i64}]}
  - {matrix: {sparse: [true]}}
  - {desc: given_weight, options: {_weight: {shape: [7, 4]}}, state: initial}
  - {desc: i32_indices, inputs: [{<<: *flat, dtype: i32}, {<<: *offsets, dtype: i32}]}
  - {desc: empty, inputs: [{shape: [0], fill: randint, high: 7}, {values: [0, 0], dtype: i64}]}
  - {desc: no_offsets, inputs: [*flat], raises: true}
  - {desc: rows_with_offsets, inputs: [{shape: [4, 2], fill: randint, high: 7}, *offsets], raises: true}
  - {desc: first_offset_not_zero, inputs: [*flat, {values: [1, 3], dtype: i64}], raises: true}
  - {desc: weighted_mean, inputs: [*flat, *offsets, {shape: [8]}], raises: true}
  - {desc: max_by_frequency, options: {mode: max, scale_grad_by_freq: true}, raises: true}
  - {desc: unknown_mode, options: {mode: min}, raises: true}
---
x-flat: &bagged {values: [1, 4, 1, 0, 6, 1, 4, 2], dtype: i64}

defaults: {functional_name: embedding_bag, inputs: [*bagged, {shape: [7, 4]}, {values: [0, 3, 3, 8], dtype: i64}]}
cases:
  - {matrix: {mode: [sum, mean, max], include_last_offset: [false, true]}}
  - {desc: weighted, kwargs: {mode: sum, per_sample_weights: {shape: [8], requires_grad: true}}}
  - desc: by_frequency
    kwargs: {scale_grad_by_freq: true}
    inputs: [{values: [[0, 2], [2, 2]], dtype: i64}, {shape: [3, 4]}]
  - desc: weighted_rows
    inputs: [{shape: [3, 2], fill: randint, high: 7}, {shape: [7, 4]}]
    kwargs: {mode: sum, per_sample_weights: {shape: [3, 2], requires_grad: true}}
  - {desc: wrong_weights, kwargs: {mode: sum, per_sample_weights: {shape: [7]}}, raises: true}
---
- functional_name: embedding_bag
  desc: offsets_beside_rows
  inputs: [{shape: [2, 3], fill: randint, high: 5}, {shape: [5, 2]}, {values: [0, 3], dtype: i64}]
  raises: true
