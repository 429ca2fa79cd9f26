defaults:
  each: [CosineSimilarity, PairwiseDistance, cosine_similarity, pairwise_distance]
  inputs: [{shape: [3, 4, 5]}, {shape: [3, 4, 5]}]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  # Cosine similarity raises each length to eps; the distance adds eps to each difference.
  - {matrix: {eps: [2]}}
  - {desc: tiny, inputs: [{shape: [6, 4], std: 5e-9}, {shape: [6, 4], std: 5e-9}]}
  - {desc: broadcast, inputs: [{shape: [3, 4, 5]}, {shape: [4, 1]}]}
  - {desc: empty, inputs: [{shape: [0, 4]}, {shape: [0, 4]}]}
  - {desc: unequal_shapes, inputs: [{shape: [3, 4]}, {shape: [3, 5]}], raises: true}

  - {each: &cosine [CosineSimilarity, cosine_similarity], matrix: {dim: [0, -1]}}
  - {each: *cosine, desc: kink_at_zero, inputs: [{shape: [2, 3], fill: 0}, {shape: [2, 3]}]}
  # A length is that of the vector after broadcasting.
  - {each: *cosine, desc: broadcast_along_dim, inputs: [{shape: [3, 4]}, {shape: [3, 1], requires_grad: false}]}
  - {each: *cosine, desc: axis_out_of_range, options: {dim: 3}, raises: true}

  - {each: &pairwise [PairwiseDistance, pairwise_distance], matrix: {p: [0, 1, 3.5, .inf, -1]}}
  - {each: *pairwise, matrix: {keepdim: [true]}}
  - {each: *pairwise, desc: unbatched, inputs: [{shape: [5]}, {shape: [5]}]}
  - each: *pairwise
    desc: kink_at_zero
    options: {eps: 0}
    inputs: [{shape: [2, 3], fill: 1}, {shape: [2, 3], fill: 1}]
---
defaults: {functional_name: pdist, input_size: [5, 3]}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {layout: [transposed, offset]}
  - {matrix: {p: [0, 0.5, 1, 1.5, 3, .inf]}}
  - {desc: one_row, input_size: [1, 3]}
  - {desc: kink_at_zero, inputs: [{values: [[1, 2], [1, 2], [0, 2]]}], matrix: {p: [1, 2]}}
  - {desc: negative_power, kwargs: {p: -1}, raises: true}
  - {desc: wrong_rank, input_size: [2, 5, 3], raises: true}
---
defaults: {functional_name: normalize, input_size: [3, 4, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {matrix: {p: [0, 1, 3.5, .inf, -1]}}
  - {matrix: {dim: [0, -1, [0, 2]]}}
  - {matrix: {eps: [2]}}
  - {desc: tiny, inputs: [{shape: [6, 4], std: 5e-13}]}
  - {desc: long, input_size: [2, 1024], dtype: [f16, bf16]}
  - {desc: kink_at_zero, inputs: [{shape: [2, 3], fill: 0}]}
  - {desc: empty, input_size: [0, 4]}
  - {desc: axis_out_of_range, input_size: [4], raises: true}
---
# The squares of these overflow f16, though the results do not.
x-large: &large_halves {shape: [3, 6], std: 400}
defaults: {desc: large, dtype: [f16], inputs: [*large_halves, *large_halves]}
cases:
  - {each: [CosineSimilarity, PairwiseDistance, cosine_similarity, pairwise_distance]}
  - {each: [normalize], inputs: [*large_halves]}
---
# The squares of these underflow f16, though the results do not.
x-small: &small_halves {values: [[1e-4, -1.5e-4, 0.8e-4]]}
defaults: {desc: small, dtype: [f16], inputs: [*small_halves, {values: [[1.2e-4, -0.7e-4, 1.6e-4]]}], no_grad: true}
cases:
  - {each: [CosineSimilarity, PairwiseDistance, cosine_similarity, pairwise_distance]}
  - {each: [normalize], inputs: [*small_halves]}
