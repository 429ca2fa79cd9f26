# 3 queries meet 4 keys in batches of 2, through 2 heads of 3 features. Here `true` in a mask means "do not attend".
x-query: &query {shape: [3, 2, 6]}
x-key: &key {shape: [4, 2, 6]}
x-padding: &padding {values: [[false, false, false, true], [false, true, false, false]]}
x-hidden: &hidden {values: [[false, true, false, false], [true, false, false, true], [false, false, true, false]]}
x-causal: &causal {values: [[false, true, true], [false, false, true], [false, false, false]]}
x-itself: &itself [*query, {same_as: inputs.0}, {same_as: inputs.0}]

defaults: {module_name: MultiheadAttention, constructor_args: [6, 2], inputs: [*query, *key, *key]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {constructor_args: [6], matrix: {num_heads: [1, 3]}}
  - {desc: no_bias, options: {bias: false}}
  - {desc: self, inputs: *itself, mode: [train, eval]}
  - {desc: key_is_value, inputs: [*query, *key, {same_as: inputs.1}]}
  - {desc: own_widths, options: {kdim: 5, vdim: 7}, inputs: [*query, {shape: [4, 2, 5]}, {shape: [4, 2, 7]}]}
  - {desc: own_value_width, options: {vdim: 7, bias: false}, inputs: [*query, *key, {shape: [4, 2, 7]}]}
  - desc: batch_first
    options: {batch_first: true}
    inputs: [{shape: [2, 3, 6]}, {shape: [2, 4, 6]}, {shape: [2, 4, 6]}]
  - {desc: dropout_in_eval, options: {dropout: 0.5}, mode: eval}
  - {desc: all_dropped, options: {dropout: 1}}
  - {desc: no_weights, kwargs: {need_weights: false}}
  - {desc: weights_per_head, kwargs: {average_attn_weights: false}}

  - {desc: padded, kwargs: {key_padding_mask: *padding}}
  - {desc: padded_by_addition, kwargs: {key_padding_mask: {shape: [2, 4], requires_grad: true}}}
  - {desc: masked, kwargs: {attn_mask: *hidden}}
  - {desc: masked_by_addition, kwargs: {attn_mask: {shape: [3, 4], requires_grad: true}}}
  # The first axis counts heads within samples.
  - {desc: masked_per_head, kwargs: {attn_mask: {shape: [4, 3, 4]}}}
  - {desc: both_masks_no_weights, kwargs: {attn_mask: *hidden, key_padding_mask: *padding, need_weights: false}}
  # An added key is never masked.
  - desc: both_masks
    kwargs: {attn_mask: *hidden, key_padding_mask: *padding}
    matrix: {add_bias_kv: [false, true], add_zero_attn: [false, true]}
  - {desc: causal, inputs: *itself, kwargs: {attn_mask: *causal, is_causal: true}}
  # With no weights to return, PyTorch trusts the hint and does not read the mask.
  - {desc: causal_hint, inputs: *itself, kwargs: {attn_mask: {shape: [3, 3]}, is_causal: true, need_weights: false}}

  - {desc: unbatched, inputs: &unbatched [{shape: [3, 6]}, {shape: [4, 6]}, {shape: [4, 6]}]}
  - desc: unbatched_masks
    inputs: *unbatched
    kwargs: {attn_mask: {shape: [2, 3, 4]}, key_padding_mask: {shape: [4]}, average_attn_weights: false}
  - {desc: empty, inputs: [{shape: [3, 0, 6]}, {shape: [4, 0, 6]}, {shape: [4, 0, 6]}]}
  - {desc: heads_do_not_divide, constructor_args: [6, 4], raises: true}
  - {desc: wrong_features, inputs: [{shape: [3, 2, 4]}, *key, *key], raises: true}
  - {desc: fewer_values_than_keys, inputs: [*query, *key, *query], raises: true}
  - {desc: wrong_mask, kwargs: {attn_mask: {shape: [4, 3]}}, raises: true}
  - {desc: wrong_padding, kwargs: {key_padding_mask: {shape: [4, 2]}}, raises: true}
  - {desc: causal_without_mask, kwargs: {is_causal: true}, raises: true}
---
# Here `true` in a mask means "attend", and values are wider than keys.
x-query: &queries {shape: [2, 2, 3, 5]}
x-key: &keys {shape: [2, 2, 4, 5]}
x-value: &values {shape: [2, 2, 4, 6]}

defaults: {functional_name: scaled_dot_product_attention, inputs: [*queries, *keys, *values]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: equal_widths, inputs: [*queries, *keys, *keys], dtype: [f64, f32, bf16]}
  - {desc: self, inputs: [*queries, {same_as: inputs.0}, {same_as: inputs.0}]}
  - {matrix: {scale: [0.9]}}
  - {matrix: {dropout_p: [1]}}
  # The causal mask starts at the top left, whichever of the two is longer.
  - {desc: causal, kwargs: {is_causal: true}}
  - {desc: causal_more_queries, inputs: [{shape: [2, 2, 6, 5]}, *keys, *values], kwargs: {is_causal: true}}
  - desc: causal_without_heads
    inputs: [{shape: [2, 3, 5]}, {shape: [2, 4, 5]}, {shape: [2, 4, 6]}]
    kwargs: {is_causal: true}
  - desc: masked
    kwargs: {attn_mask: {values: [[true, false, true, true], [false, true, true, false], [true, true, false, true]]}}
  - {desc: masked_by_addition, kwargs: {attn_mask: {shape: [2, 1, 3, 4], requires_grad: true}}}
  - {desc: infinite_mask, kwargs: {attn_mask: {values: [[0, -.inf, 1, -.inf]]}}}
  # A query that may attend to nothing gives zeros, not NaN.
  - {desc: row_fully_masked, kwargs: {attn_mask: {values: [[true], [false], [true]]}}}
  # Neighbouring query heads share a key head.
  - {desc: grouped, inputs: [{shape: [2, 6, 3, 5]}, *keys, *values], kwargs: {enable_gqa: true}}
  - {desc: broadcast, inputs: [*queries, {shape: [2, 1, 4, 5]}, {shape: [4, 6]}]}
  - {desc: unbatched, inputs: [{shape: [3, 5]}, {shape: [4, 5]}, {shape: [4, 6]}]}
  - {desc: empty, inputs: [{shape: [0, 3, 5]}, {shape: [0, 4, 5]}, {shape: [0, 4, 6]}]}
  - {desc: large, inputs: [{values: [[100], [-100]]}, {values: [[10], [9.984375], [-10]]}, {shape: [3, 4]}]}
  - {desc: long, inputs: [{shape: [2, 2]}, {shape: [1024, 2]}, {shape: [1024, 2], mean: 1}], dtype: [f16, bf16]}
  - {desc: groups_not_enabled, inputs: [{shape: [2, 6, 3, 5]}, *keys, *values], raises: true}
  - {desc: wrong_key_width, inputs: [*queries, *values, *values], raises: true}
  - {desc: wrong_mask, kwargs: {attn_mask: {shape: [4, 3]}}, raises: true}
---
x-steps: &steps {shape: [3, 2, 6]}
defaults: {module_name: MultiheadAttention, constructor_args: [6, 2], inputs: [*steps, *steps, *steps]}
cases:
  - {desc: batch_first_square, options: {batch_first: true}}
  - {desc: mask_without_weights, kwargs: {attn_mask: {shape: [3, 3]}, need_weights: false}}
  - {desc: large, inputs: [{<<: *steps, std: 200}, *steps, *steps]}
  - {desc: wide_keys, options: {kdim: 5}, raises: true}
  - {desc: wide_values, options: {vdim: 7}, raises: true}
  - {desc: narrow_keys, inputs: [*steps, {shape: [3, 2, 5]}, *steps], raises: true}
  - {desc: other_values, inputs: [*steps, *steps, {shape: [3, 2, 7]}], raises: true}
---
- functional_name: scaled_dot_product_attention
  desc: more_groups_than_heads
  inputs: [{shape: [2, 1, 3, 4]}, {shape: [2, 2, 3, 4]}, {shape: [2, 2, 3, 4]}]
  kwargs: {enable_gqa: true}
  raises: true
---
# Only PyTorch's fused kernel takes a mask beside is_causal, and it needs a batch of heads.
defaults:
  functional_name: scaled_dot_product_attention
  kwargs: {attn_mask: {shape: [3, 3], requires_grad: false}, is_causal: true}
cases:
  - {desc: fused_causal_mask, inputs: [&heads {shape: [1, 2, 3, 4]}, *heads, *heads]}
  - {desc: unfused_causal_mask, inputs: [&no_heads {shape: [2, 3, 4]}, *no_heads, *no_heads], raises: true}
---
# With no weights to return, a query that may attend to nothing gets a context of zeros.
- module_name: MultiheadAttention
  desc: row_fully_masked
  constructor_args: [6, 2]
  inputs: [{shape: [2, 2, 6]}, {shape: [3, 2, 6]}, {shape: [3, 2, 6]}]
  kwargs: {attn_mask: {values: [[false, true, false], [true, true, true]]}, need_weights: false}
