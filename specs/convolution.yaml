# Every axis has its own length and every option its own value on each axis, so that a swap shows.
defaults: {each: [Conv1d, ConvTranspose1d], constructor_args: [4, 6, 3], input_size: [2, 4, 8]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  - {desc: all_options, options: {stride: 3, padding: 1, dilation: 2, groups: 2}}
  # These strides leave tails of 1 and 2 that no window covers.
  - {matrix: {stride: [2, 3], groups: [1, 2]}}
  - {desc: depthwise, constructor_args: [4, 8, 3], options: {groups: 4}}
  - {desc: unbatched, input_size: [4, 7]}
  - {desc: empty, input_size: [0, 4, 7]}
  - {desc: long, constructor_args: [256, 2, 3], input_size: [1, 256, 4], dtype: [f16, bf16]}
  - {desc: wrong_channels, input_size: [2, 3, 8], raises: true}
  - {desc: wrong_rank, input_size: [2, 4, 8, 8], raises: true}
  - {desc: groups_do_not_divide, options: {groups: 4}, raises: true}
  - {desc: zero_stride, options: {stride: 0}, raises: true}
  - {desc: negative_padding, options: {padding: -1}, raises: true}

  - {each: [Conv1d], options: {padding: 2}, matrix: {padding_mode: [zeros, reflect, replicate, circular]}}
  # An even kernel puts the odd cell of `same` padding at the end.
  - {each: [Conv1d], constructor_args: [4, 6, 4], matrix: {padding: [same, valid], dilation: [1, 2]}}
  - {each: [Conv1d], desc: padding_wider_than_kernel, options: {padding: 4}}
  - {each: [Conv1d], desc: kernel_too_large, input_size: [2, 4, 2], raises: true}
  - {each: [Conv1d], desc: same_with_stride, options: {padding: same, stride: 2}, raises: true}

  - {each: [ConvTranspose1d], options: {stride: 3, padding: 1}, matrix: {output_padding: [1, 2]}}
  - {each: [ConvTranspose1d], desc: output_padding_by_dilation, options: {dilation: 2, output_padding: 1}}
  - {each: [ConvTranspose1d], desc: output_size, options: {stride: 3}, kwargs: {output_size: [26]}}
  - {each: [ConvTranspose1d], desc: output_size_too_large, kwargs: {output_size: [11]}, raises: true}
  - {each: [ConvTranspose1d], desc: output_padding_too_large, options: {stride: 2, output_padding: 2}, raises: true}
  - {each: [ConvTranspose1d], desc: reflect, options: {padding: 1, padding_mode: reflect}, raises: true}
---
defaults: {each: [Conv2d, ConvTranspose2d], constructor_args: [2, 4, [3, 2]], input_size: [2, 2, 6, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  - {desc: one_number_each, constructor_args: [2, 3, 3], options: {stride: 3, padding: 1, dilation: 2}}
  - {desc: all_options, options: {stride: [2, 3], padding: [1, 2], dilation: [1, 2], groups: 2}}
  - {desc: stride_and_dilation, options: {stride: [1, 2], dilation: [2, 3]}}
  - {constructor_args: [4, 6, [3, 2]], input_size: [2, 4, 6, 7], matrix: {stride: [2, 3], groups: [1, 2]}}
  - {desc: depthwise, constructor_args: [2, 2, 3], options: {groups: 2, padding: 1}}
  - {desc: pointwise, constructor_args: [2, 3, 1], matrix: {stride: [1, 2]}}
  - {desc: unbatched, input_size: [2, 6, 5]}
  - {desc: empty, input_size: [0, 2, 6, 5]}
  - {desc: long, constructor_args: [128, 2, 3], input_size: [1, 128, 4, 3], dtype: [f16, bf16]}
  # Past the tiles and blocks of a tuned kernel, and a multiple of none.
  - {desc: blocks, constructor_args: [30, 30, 3], options: {padding: 1}, input_size: [2, 30, 7, 19], dtype: [f32]}
  - {desc: far_apart, options: {stride: [40, 1], padding: [41, 30], dilation: [1, 58]}}
  - {desc: wrong_channels, input_size: [2, 3, 6, 5], raises: true}
  - {desc: wrong_rank, input_size: [6, 5], raises: true}
  - {desc: groups_do_not_divide, options: {groups: 4}, raises: true}
  - {desc: zero_dilation, options: {dilation: 0}, raises: true}
  - {desc: three_strides, options: {stride: [1, 1, 1]}, raises: true}

  - {each: [Conv2d], options: {padding: [1, 2]}, matrix: {padding_mode: [zeros, reflect, replicate, circular]}}
  - {each: [Conv2d], desc: odd, constructor_args: [2, 3, [3, 5]], matrix: {padding: [same, valid]}}
  - each: [Conv2d]
    desc: same_even
    constructor_args: [2, 3, [4, 2]]
    options: {padding: same, dilation: [1, 3]}
    matrix: {padding_mode: [zeros, reflect, replicate, circular]}
  - each: [Conv2d]
    desc: nan
    constructor_args: [1, 2, [1, 2]]
    inputs: [{values: [[[1, 2, 3, .nan]]]}]
    no_grad: true
  - {each: [Conv2d], desc: kernel_too_large, input_size: [2, 2, 2, 5], raises: true}
  - {each: [Conv2d], desc: same_with_stride, options: {padding: same, stride: [1, 2]}, raises: true}
  - {each: [Conv2d], desc: unknown_padding, options: {padding: full}, raises: true}
  - {each: [Conv2d], desc: unknown_padding_mode, options: {padding_mode: mirror}, raises: true}
  - {each: [Conv2d], desc: reflects_too_far, options: {padding: 5, padding_mode: reflect}, raises: true}

  - {each: [ConvTranspose2d], desc: output_padding, options: {stride: [2, 3], padding: [2, 0], output_padding: [1, 2]}}
  - {each: [ConvTranspose2d], options: {stride: [2, 3]}, desc: output_size, kwargs: {output_size: [14, 16]}}
  - {each: [ConvTranspose2d], options: {stride: 2}, desc: whole_output_size, kwargs: {output_size: [2, 4, 13, 11]}}
  - {each: [ConvTranspose2d], desc: output_size_too_small, kwargs: {output_size: [7, 6]}, raises: true}
  - {each: [ConvTranspose2d], desc: output_padding_too_large, options: {output_padding: [0, 1]}, raises: true}
  - {each: [ConvTranspose2d], desc: circular, options: {padding: 1, padding_mode: circular}, raises: true}
---
defaults: {each: [Conv3d, ConvTranspose3d], constructor_args: [2, 2, [2, 3, 1]], input_size: [2, 2, 4, 5, 3]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, constructor_args: [2, 3, 2], options: {bias: false}}
  - desc: all_options
    constructor_args: [2, 4, [2, 3, 2]]
    options: {stride: [1, 3, 2], padding: [2, 0, 1], dilation: [2, 1, 3], groups: 2}
  - {matrix: {stride: [3], groups: [1, 2]}}
  - {desc: unbatched, input_size: [2, 4, 5, 3]}
  - {desc: empty, input_size: [0, 2, 4, 5, 3]}
  - {desc: wrong_channels, input_size: [2, 3, 4, 5, 3], raises: true}
  - {desc: wrong_rank, input_size: [2, 5, 3], raises: true}

  - {each: [Conv3d], options: {padding: [1, 0, 2]}, matrix: {padding_mode: [reflect, replicate, circular]}}
  - {each: [Conv3d], matrix: {padding: [same, valid]}}

  - {each: [ConvTranspose3d], desc: output_padding, options: {stride: [2, 1, 3], output_padding: [1, 0, 2]}}
  - {each: [ConvTranspose3d], desc: output_size, options: {stride: [2, 1, 3]}, kwargs: {output_size: [9, 7, 9]}}
  - {each: [ConvTranspose3d], desc: no_output_size, options: {stride: [2, 1, 3]}}
  - {each: [ConvTranspose3d], desc: replicate, options: {padding_mode: replicate}, raises: true}
---
# The functions. With four channels in and out, one weight shape serves both directions.
defaults: {each: [conv1d, conv_transpose1d], inputs: [{shape: [2, 4, 8]}, {shape: [4, 4, 3]}, {shape: [4]}]}
cases:
  - {desc: default, inputs: [{shape: [2, 4, 8]}, {shape: [4, 4, 3]}]}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - desc: all_options
    inputs: [{shape: [2, 4, 8]}, {shape: [4, 2, 3]}, {shape: [4]}]
    kwargs: {stride: 3, padding: 1, dilation: 2, groups: 2}
  - {desc: unbatched, inputs: [{shape: [4, 8]}, {shape: [4, 4, 3]}]}
  - {desc: empty, inputs: [{shape: [0, 4, 8]}, {shape: [4, 4, 3]}]}
  - {desc: one_tensor_twice, inputs: [{shape: [2, 2, 5]}, {same_as: inputs.0}]}
  - {desc: wrong_bias, inputs: [{shape: [2, 4, 8]}, {shape: [4, 4, 3]}, {shape: [3]}], raises: true}
  - {each: [conv1d], matrix: {padding: [same, valid]}}
  - {each: [conv_transpose1d], desc: output_padding, kwargs: {stride: 3, output_padding: 2}}
---
defaults: {each: [conv2d, conv_transpose2d], inputs: [{shape: [2, 3, 6, 5]}, {shape: [3, 3, 3, 2]}, {shape: [3]}]}
cases:
  - {desc: default, inputs: [{shape: [2, 3, 6, 5]}, {shape: [3, 3, 3, 2]}]}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - desc: all_options
    inputs: [{shape: [2, 4, 6, 5]}, {shape: [4, 2, 3, 2]}, {shape: [4]}]
    kwargs: {stride: [2, 3], padding: [1, 2], dilation: [1, 2], groups: 2}
  - {desc: lists_of_one, kwargs: {stride: [2], padding: [1]}}
  - {desc: unbatched, inputs: [{shape: [3, 6, 5]}, {shape: [3, 3, 3, 2]}]}
  - {desc: empty, inputs: [{shape: [0, 3, 6, 5]}, {shape: [3, 3, 3, 2]}]}
  - {desc: one_tensor_twice, inputs: [{shape: [2, 2, 3, 4]}, {same_as: inputs.0}]}
  - {desc: wrong_groups, kwargs: {groups: 2}, raises: true}
  - {each: [conv2d], matrix: {padding: [same, valid]}}
  - {each: [conv2d], desc: same_with_stride, kwargs: {padding: same, stride: 2}, raises: true}
  - {each: [conv_transpose2d], desc: output_padding, kwargs: {stride: [2, 3], output_padding: [1, 2]}}
---
defaults:
  each: [conv3d, conv_transpose3d]
  inputs: [{shape: [2, 2, 4, 5, 3]}, {shape: [2, 2, 2, 3, 1]}, {shape: [2]}]
cases:
  - {desc: default, inputs: [{shape: [2, 2, 4, 5, 3]}, {shape: [2, 2, 2, 3, 1]}]}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - desc: all_options
    inputs: [{shape: [2, 2, 4, 5, 3]}, {shape: [2, 1, 2, 3, 2]}, {shape: [2]}]
    kwargs: {stride: [1, 3, 2], padding: [2, 0, 1], dilation: [2, 1, 3], groups: 2}
  - {desc: unbatched, inputs: [{shape: [2, 4, 5, 3]}, {shape: [2, 2, 2, 3, 1]}]}
  - {desc: one_tensor_twice, inputs: [{shape: [2, 2, 3, 2, 4]}, {same_as: inputs.0}]}
  - {desc: wrong_channels, inputs: [{shape: [2, 3, 4, 5, 3]}, {shape: [2, 2, 2, 3, 1]}], raises: true}
  - {each: [conv3d], matrix: {padding: [same]}}
  - {each: [conv_transpose3d], desc: output_padding, kwargs: {stride: [2, 1, 3], output_padding: [1, 0, 2]}}
---
defaults: {functional_name: conv_tbc, inputs: [{shape: [7, 2, 4]}, {shape: [3, 4, 5]}, {shape: [5]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [offset]}
  - {matrix: {pad: [1, 3]}}
  - {desc: wrong_channels, inputs: [{shape: [7, 2, 3]}, {shape: [3, 4, 5]}, {shape: [5]}], raises: true}
---
defaults: {each: [Unfold, unfold], options: {kernel_size: [3, 2]}, input_size: [2, 2, 6, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: all_options, options: {kernel_size: [3, 2], stride: [2, 3], padding: [1, 2], dilation: [1, 2]}}
  - {desc: one_number_each, options: {kernel_size: 2, stride: 3, padding: 1, dilation: 4}}
  - {desc: unbatched, input_size: [2, 6, 5]}
  - {desc: empty, input_size: [0, 2, 6, 5]}
  - {desc: kernel_too_large, input_size: [2, 2, 2, 5], raises: true}
  - {desc: wrong_rank, input_size: [6, 5], raises: true}
---
# Overlapping blocks are summed.
defaults: {each: [Fold, fold], options: {output_size: [4, 5], kernel_size: [3, 2]}, input_size: [2, 12, 8]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - desc: all_options
    options: {output_size: [6, 5], kernel_size: [3, 2], stride: [2, 3], padding: [1, 2], dilation: [1, 2]}
    input_size: [2, 12, 9]
  - {desc: one_number_each, options: {output_size: 5, kernel_size: 2, stride: 2}, input_size: [2, 8, 4]}
  - {desc: unbatched, input_size: [12, 8]}
  - {desc: empty, input_size: [0, 12, 8]}
  - {desc: wrong_block_count, input_size: [2, 12, 9], raises: true}
  - {desc: wrong_block_size, input_size: [2, 10, 8], raises: true}
---
# Cubes and squares, which stay valid when options or axes are mixed up.
x-line: &line {shape: [2, 2, 5]}
x-square: &square {shape: [2, 2, 5, 5]}
x-cube: &cube {shape: [1, 2, 5, 5, 5]}
x-1d: &1d {inputs: [*line, {shape: [2, 2, 2]}]}
x-2d: &2d {inputs: [*square, {shape: [2, 2, 2, 2]}]}
x-3d: &3d {inputs: [*cube, {shape: [2, 2, 2, 2, 2]}]}
x-plane: &plane {each: [ConvTranspose2d], constructor_args: [2, 2, 2], input_size: [2, 2, 2]}
x-space: &space {each: [ConvTranspose3d], constructor_args: [2, 2, 2], input_size: [2, 2, 2, 2]}
x-spread: &spread {desc: spread, options: {stride: 2, padding: 1, dilation: 3}}
x-extended: &extended {desc: extended, options: {stride: 3, output_padding: 2}}
x-ungrouped: &ungrouped {desc: weight_of_one_group, options: {groups: 2}, raises: true}

cases:
  - {<<: [*spread, *2d], each: [conv2d]}
  - {<<: [*spread, *3d], each: [conv3d, conv_transpose3d]}
  - {<<: *spread, each: [Conv3d, ConvTranspose3d], constructor_args: [2, 2, 2], inputs: [*cube], layout: [transposed]}
  - {<<: *2d, each: [conv2d], desc: tail, options: {stride: 2}}
  - {<<: *3d, each: [conv3d], desc: tail, options: {stride: 2}}
  - {<<: [*ungrouped, *1d], each: [conv1d]}
  - {<<: [*ungrouped, *3d], each: [conv3d]}
  - {each: [conv1d], desc: weight_of_two_groups, inputs: [*line, {shape: [2, 1, 2]}], raises: true}
  - {each: [conv2d], desc: weight_of_two_groups, inputs: [*square, {shape: [2, 1, 2, 2]}], raises: true}
  - {each: [conv3d], desc: weight_of_two_groups, inputs: [*cube, {shape: [2, 1, 2, 2, 2]}], raises: true}

  - {<<: *1d, each: [conv_transpose1d], desc: two_groups, options: {groups: 2}}
  - {<<: *3d, each: [conv_transpose3d], desc: two_groups, options: {groups: 2}}
  - {<<: [*extended, *1d], each: [conv_transpose1d]}
  - {<<: [*extended, *2d], each: [conv_transpose2d]}
  - {<<: [*extended, *3d], each: [conv_transpose3d]}
  - {<<: [*extended, *plane]}
  - {<<: [*extended, *space]}
  - {<<: *2d, each: [conv_transpose2d], desc: lopsided, options: {stride: 2, output_padding: [0, 1]}}
  - {<<: *3d, each: [conv_transpose3d], desc: lopsided, options: {stride: 2, output_padding: [0, 0, 1]}}
  - {<<: *plane, desc: lopsided, options: {stride: 3, output_padding: [0, 1]}}
  - {<<: *space, desc: lopsided, options: {stride: 3, output_padding: [0, 0, 1]}}
  - {<<: *plane, desc: lopsided_size, options: {stride: 3}, kwargs: {output_size: [5, 7]}}
  - {<<: *space, desc: least_size, options: {stride: 3}}
  - {<<: *space, desc: lopsided_size, options: {stride: 3}, kwargs: {output_size: [5, 6, 7]}}

  - {each: [conv_tbc], desc: strided, inputs: [*line, {shape: [2, 5, 3]}, {shape: [3]}], layout: [transposed]}
---
x-square: &square {output_size: 4, kernel_size: 2}
defaults: {each: [Fold, fold]}
cases:
  - {desc: other_kernel, options: {output_size: 4, kernel_size: [2, 3]}, input_size: [6, 6]}
  - {desc: lopsided_stride, options: {<<: *square, stride: [1, 2]}, input_size: [4, 6]}
  - {desc: lopsided_padding, options: {<<: *square, padding: [0, 1]}, input_size: [4, 15]}
  - {desc: lopsided_dilation, options: {<<: *square, dilation: [1, 2]}, input_size: [4, 6]}
  # Each has the number of columns that some other options give.
  - {desc: too_many_for_stride, options: {<<: *square, stride: 2}, input_size: [4, 9], raises: true}
  - {desc: too_few_for_padding, options: {<<: *square, padding: 2}, input_size: [4, 9], raises: true}
  - {desc: columns_of_dilation, options: {<<: *square, padding: 2}, input_size: [4, 16], raises: true}
  - {desc: columns_of_stride, options: *square, input_size: [4, 4], raises: true}
  - {desc: columns_of_padding, options: *square, input_size: [4, 25], raises: true}
  - {each: [Unfold, unfold], desc: other_kernel, options: {kernel_size: [1, 4]}, input_size: [2, 5, 5]}
---
# `same` padding must allow for dilation. The kernels are odd, for ports that pad both ends alike.
defaults: {desc: same_dilated, constructor_args: [2, 3, 3], options: {padding: same, dilation: 2}}
cases:
  - {each: [Conv1d], input_size: [2, 2, 7]}
  - {each: [Conv2d], input_size: [2, 2, 7, 6]}
  - {each: [Conv3d], input_size: [2, 2, 5, 6, 5]}
---
# With a dilation, the output's padding may reach the stride, and so make room for a window that has no input.
defaults: {desc: output_padding_by_dilation, options: {dilation: 2, output_padding: 1}}
cases:
  - {each: [ConvTranspose2d], constructor_args: [2, 3, 2], input_size: [2, 2, 3, 4]}
  - {each: [ConvTranspose3d], constructor_args: [2, 3, 2], input_size: [2, 2, 2, 3, 2]}
  - {each: [conv_transpose1d], inputs: [{shape: [1, 2, 4]}, {shape: [2, 3, 2]}]}
  - {each: [conv_transpose2d], inputs: [{shape: [2, 2, 3, 4]}, {shape: [2, 3, 2, 2]}]}
  - {each: [conv_transpose3d], inputs: [{shape: [2, 2, 2, 3, 2]}, {shape: [2, 3, 2, 2, 2]}]}
