# These only move values, so they go wrong through strides: each runs in every layout.
defaults: {each: [Flatten, flatten], input_size: [2, 3, 4, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {start_dim: [0, -2], end_dim: [2, -1]}}
  - {desc: scalar, options: {start_dim: 0}, input_size: []}
  - {desc: empty, input_size: [0, 3, 4]}
  - {desc: crossed_axes, options: {start_dim: 2, end_dim: 1}, raises: true}
  - {desc: axis_out_of_range, options: {end_dim: 4}, raises: true}
---
defaults: {module_name: Unflatten, constructor_args: [1, [2, 3]], input_size: [2, 6, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: inferred, constructor_args: [-1, [-1, 1, 2]]}
  - {desc: empty, input_size: [0, 6, 4]}
  - {desc: wrong_product, constructor_args: [1, [2, 2]], raises: true}
  - {desc: two_inferred, constructor_args: [1, [-1, -1]], raises: true}
---
defaults: {each: [PixelShuffle, pixel_shuffle], options: {upscale_factor: 2}, input_size: [2, 8, 3, 2]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: unbatched, options: {upscale_factor: 3}, input_size: [18, 2, 3]}
  - {desc: rank_5, input_size: [2, 3, 4, 1, 2]}
  - {desc: empty, input_size: [0, 8, 3, 2], no_grad: true}
  - {desc: wrong_channels, input_size: [2, 6, 3, 2], raises: true}
---
defaults: {each: [PixelUnshuffle, pixel_unshuffle], options: {downscale_factor: 2}, input_size: [2, 2, 6, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: unbatched, options: {downscale_factor: 3}, input_size: [2, 6, 9]}
  - {desc: rank_5, input_size: [2, 3, 1, 2, 4]}
  - {desc: wrong_width, input_size: [2, 2, 6, 5], raises: true}
---
# Two groups of three: shuffling the wrong way round gives another order.
defaults: {each: [ChannelShuffle, channel_shuffle], options: {groups: 2}, input_size: [2, 6, 3, 2]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: rank_3, options: {groups: 3}, input_size: [2, 6, 4]}
  - {desc: empty, input_size: [0, 6, 3, 2]}
  - {desc: groups_do_not_divide, options: {groups: 4}, raises: true}
  - {desc: wrong_rank, input_size: [2, 6], raises: true}
---
defaults: {each: [view, reshape], input_size: [2, 3, 4], extra_args: [[4, 6]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: loose_numbers, extra_args: [3, -1, 2]}
  - {desc: split_axis, extra_args: [[2, 3, 2, 2]], layout: [transposed, offset]}
  - {desc: to_scalar, input_size: [1, 1], extra_args: [[]]}
  - {desc: empty, input_size: [0, 4], extra_args: [[2, 0, 3]]}
  - {desc: wrong_count, extra_args: [[5, 5]], raises: true}
  - {desc: two_inferred, extra_args: [[-1, -1]], raises: true}
  - {desc: ambiguous_empty, input_size: [0, 4], extra_args: [[0, -1]], raises: true}
  - {each: [reshape], layout: [transposed, offset]}
---
defaults: {functional_name: transpose, input_size: [2, 3, 4], extra_args: [0, 2]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: last_two, extra_args: [-1, -2], layout: [contiguous, transposed, offset]}
  - {desc: same_axis, extra_args: [1, 1]}
  - {desc: scalar, input_size: [], extra_args: [0, -1]}
  - {desc: empty, input_size: [0, 3, 4]}
  - {desc: axis_out_of_range, extra_args: [0, 3], raises: true}
---
# This order is not its own inverse, which the backward pass needs.
defaults: {functional_name: permute, input_size: [2, 3, 4], extra_args: [[1, 2, 0]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: loose_numbers, input_size: [3, 3, 3], extra_args: [-1, 0, 1]}
  - {desc: empty, input_size: [0, 3, 4]}
  - {desc: repeated_axis, extra_args: [[0, 1, 1]], raises: true}
  - {desc: missing_axis, extra_args: [[1, 0]], raises: true}
---
defaults: {each: [squeeze, contiguous], input_size: [1, 2, 1, 3, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: scalar, input_size: []}
  - {desc: empty, input_size: [0, 1, 3]}
  # An axis longer than 1 stays.
  - {each: [squeeze], matrix: {dim: [0, -3, 1, [1, 2]]}}
  - {each: [squeeze], desc: axis_out_of_range, kwargs: {dim: 5}, raises: true}
---
defaults: {functional_name: unsqueeze, input_size: [2, 3, 4], kwargs: {dim: 1}}
cases:
  - {kwargs: {}, matrix: {dim: [0, 3, -1, -4]}}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: scalar, input_size: [], kwargs: {dim: 0}}
  - {desc: axis_out_of_range, kwargs: {dim: 4}, raises: true}
---
defaults: {functional_name: expand, input_size: [1, 3, 4], extra_args: [[2, 5, -1, 4]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: loose_numbers, input_size: [3, 1], extra_args: [3, 5]}
  - {desc: scalar, input_size: [], extra_args: [[2, 3]]}
  - {desc: empty, extra_args: [[0, 3, 4]]}
  - {desc: axis_not_one, extra_args: [[1, 6, 4]], raises: true}
  - {desc: too_few_axes, extra_args: [[3, 4]], raises: true}
  - {desc: new_axis_inferred, extra_args: [[-1, 1, 3, 4]], raises: true}
---
defaults: {each: [cat, stack], inputs: [[{shape: [2, 3, 4]}, {shape: [2, 3, 4]}, {shape: [2, 3, 4]}]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {matrix: {dim: [1, -1]}}
  - {desc: one_tensor, inputs: [[{shape: [2, 3]}]]}
  - {desc: one_tensor_twice, inputs: [[{shape: [2, 3]}, {same_as: inputs.0.0}]]}
  - {desc: empty, inputs: [[{shape: [0, 3]}, {shape: [0, 3]}]]}
  - {desc: no_tensors, inputs: [[]], raises: true}
  - {desc: unequal_shapes, inputs: [[{shape: [2, 3]}, {shape: [2, 4]}]], raises: true}
  - {desc: axis_out_of_range, kwargs: {dim: 4}, raises: true}
  - each: [cat]
    desc: unequal_lengths
    inputs: [[{shape: [2, 3]}, {shape: [2, 0]}, {shape: [2, 5]}]]
    kwargs: {dim: 1}
  # A tensor of shape [0] joins anything.
  - {each: [cat], desc: empty_vector, inputs: [[{shape: [0]}, {shape: [2, 3]}]], kwargs: {dim: 1}}
  - {each: [cat], desc: scalars, inputs: [[{shape: []}, {shape: []}]], raises: true}
  - {each: [stack], desc: scalars, inputs: [[{shape: []}, {shape: []}]]}
---
# 3 is a length for split and a count for chunk; both leave a shorter last piece.
defaults: {each: [split, chunk], input_size: [8, 4, 5], extra_args: [3]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {matrix: {dim: [1, -1]}}
  - {desc: more_than_length, input_size: [2, 3], extra_args: [5]}
  - {desc: empty, input_size: [0, 3]}
  - {desc: zero, extra_args: [0], raises: true}
  - {desc: scalar, input_size: [], raises: true}
  - {each: [split], desc: sections, extra_args: [[1, 0, 5, 2]]}
  - {each: [split], desc: wrong_sections, extra_args: [[1, 5]], raises: true}
---
defaults: {functional_name: narrow, input_size: [2, 6, 4], extra_args: [1, 2, 3]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: from_the_end, extra_args: [-1, -3, 2]}
  - {desc: first_axis, extra_args: [0, 1, 1]}
  - {desc: tensor_start, extra_args: [1, {values: 2, dtype: i64}, 3]}
  - {desc: empty, extra_args: [1, 6, 0]}
  - {desc: past_the_end, extra_args: [1, 4, 3], raises: true}
  - {desc: negative_length, extra_args: [1, 2, -1], raises: true}
---
- {each: [PixelShuffle, pixel_shuffle], desc: by_four, options: {upscale_factor: 4}, input_size: [16, 1, 2]}
- {each: [PixelUnshuffle, pixel_unshuffle], desc: by_four, options: {downscale_factor: 4}, input_size: [1, 4, 8]}
- {each: [view, reshape], desc: upright, input_size: [3, 4], extra_args: [[4, 3]]}
- {functional_name: permute, desc: same_order, input_size: [3, 4], extra_args: [[0, 1]]}
