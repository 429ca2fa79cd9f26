# What max, average and power pooling share. The default stride is the kernel, and each size leaves a tail.
defaults: {each: [MaxPool1d, AvgPool1d, max_pool1d, avg_pool1d], options: {kernel_size: 3}, input_size: [2, 3, 8]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {stride: [2], padding: [0, 1], ceil_mode: [false, true]}}
  # Rounding up must not add a window that starts in the padding.
  - {desc: no_window_in_padding, options: {kernel_size: 2, padding: 1, ceil_mode: true}, input_size: [2, 3, 5]}
  - {desc: unbatched, input_size: [3, 7]}
  - {desc: empty, input_size: [0, 3, 8]}
  - {desc: nan, inputs: [{values: [[1, 2, .nan, .nan, 5, 4, 1, .inf, 2, 3, -.inf, 1]]}], no_grad: true}
  - {desc: padding_too_large, options: {kernel_size: 3, padding: 2}, raises: true}
  - {desc: kernel_too_large, input_size: [2, 3, 2], raises: true}
  - {desc: wrong_rank, input_size: [2, 3, 4, 8], raises: true}

  - {each: &max_1d [MaxPool1d, max_pool1d], desc: dilation, options: {kernel_size: 3, stride: 1, dilation: 2}}
  - {each: *max_1d, desc: indices, options: {kernel_size: 3, stride: 2, padding: 1, return_indices: true}}
  # Padding must lose against negative values.
  - {each: *max_1d, desc: negative, options: {kernel_size: 3, padding: 1}, inputs: [{shape: [2, 3, 7], mean: -9}]}
  - {each: *max_1d, desc: ties, inputs: [{values: [[1, 1, 1, 0, 2, 2]]}]}

  - each: [AvgPool1d, avg_pool1d]
    desc: padding_not_counted
    options: {kernel_size: 3, stride: 2, padding: 1, count_include_pad: false}
    matrix: {ceil_mode: [false, true]}
---
defaults:
  each: [MaxPool2d, AvgPool2d, max_pool2d, avg_pool2d]
  options: {kernel_size: [3, 2]}
  input_size: [2, 2, 8, 7]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {stride: [[2, 3]], padding: [0, [1, 0]], ceil_mode: [false, true]}}
  - {desc: one_number_each, options: {kernel_size: 3, stride: 2, padding: 1}}
  - {desc: no_window_in_padding, options: {kernel_size: 2, padding: 1, ceil_mode: true}, input_size: [2, 2, 5, 3]}
  - {desc: unbatched, input_size: [2, 7, 6]}
  - {desc: empty, input_size: [0, 2, 8, 7]}
  - desc: nan
    inputs: [{values: [[[1, 2, .nan, 1, 0, 1], [3, 4, 5, 6, .inf, 2], [5, .nan, 2, 3, 4, 5]]]}]
    no_grad: true
  - {desc: padding_too_large, options: {kernel_size: [3, 2], padding: [1, 2]}, raises: true}
  - {desc: kernel_too_large, input_size: [2, 2, 2, 7], raises: true}
  - {desc: zero_stride, options: {kernel_size: 2, stride: 0}, raises: true}
  - {each: [MaxPool2d, AvgPool2d], desc: no_channels, input_size: [2, 0, 8, 7], raises: true}
  - {desc: wrong_rank, input_size: [8, 7], raises: true}

  - each: &max_2d [MaxPool2d, max_pool2d]
    desc: dilation
    options: {kernel_size: [3, 2], stride: [1, 2], padding: [0, 1], dilation: [2, 3]}
    matrix: {return_indices: [false, true]}
  - {each: *max_2d, desc: negative, options: {kernel_size: 3, padding: 1}, inputs: [{shape: [2, 2, 4, 5], mean: -9}]}
  - {each: *max_2d, desc: ties, options: {kernel_size: 2}, inputs: [{values: [[[1, 1, 0, 2], [1, 1, 2, 2]]]}]}
  - {each: *max_2d, desc: minus_infinity, options: {kernel_size: 2}, inputs: [{shape: [1, 2, 4], fill: -.inf}]}

  - each: &average_2d [AvgPool2d, avg_pool2d]
    desc: padding_not_counted
    options: {kernel_size: [3, 4], stride: [2, 3], padding: [1, 2], count_include_pad: false}
    matrix: {ceil_mode: [false, true]}
  - {each: *average_2d, desc: divisor, options: {kernel_size: 3, padding: 1, ceil_mode: true, divisor_override: 5}}
  - {each: *average_2d, desc: zero_divisor, options: {kernel_size: 2, divisor_override: 0}, raises: true}
  - {each: [avg_pool2d], desc: short_lists, options: {kernel_size: [3], stride: [], padding: [1]}}
  - each: [AvgPool2d]
    desc: long
    options: {kernel_size: 24}
    inputs: [{shape: [1, 4, 24, 24], mean: 1}]
    dtype: [f16, bf16]

  - each: [AvgPool2d]
    desc: tail
    options: {kernel_size: 2}
    inputs: [{shape: [1, 3, 3], fill: arange}]
    grad_output: [{values: [[[4]]]}]
    expect: {output: {values: [[[2]]]}, grads: {inputs.0: {values: [[[1, 1, 0], [1, 1, 0], [0, 0, 0]]]}}}
---
defaults:
  each: [MaxPool3d, AvgPool3d, max_pool3d, avg_pool3d]
  options: {kernel_size: [2, 3, 4]}
  input_size: [2, 2, 3, 4, 6]
cases:
  - {desc: default, input_size: [2, 1, 5, 7, 9]}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {stride: [[1, 2, 3]], padding: [0, [0, 1, 2]], ceil_mode: [false, true]}}
  - {desc: no_window_in_padding, options: {kernel_size: 2, padding: 1, ceil_mode: true}, input_size: [2, 2, 3, 2, 5]}
  - {desc: unbatched, input_size: [2, 3, 4, 6]}
  - {desc: empty, input_size: [0, 2, 3, 4, 6]}
  - desc: nan
    options: {kernel_size: [2, 1, 2]}
    inputs: [{values: [[[[1, 2, 3, 4]], [[5, .nan, 7, 8]]]]}]
    no_grad: true
  - {desc: padding_too_large, options: {kernel_size: 2, padding: [0, 0, 2]}, raises: true}
  - {desc: wrong_rank, input_size: [3, 4, 6], raises: true}

  # PyTorch has no half types for 3-d average pooling on the CPU.
  - {each: &max_3d [MaxPool3d, max_pool3d], dtype: [f16, bf16]}
  - each: *max_3d
    desc: dilation
    options: {kernel_size: 2, stride: [2, 1, 1], dilation: [1, 2, 3]}
    matrix: {return_indices: [false, true]}
  - {each: *max_3d, desc: negative, options: {kernel_size: 2, padding: 1}, inputs: [{shape: [2, 2, 3, 4], mean: -9}]}
  - {each: *max_3d, desc: ties, options: {kernel_size: 2}, inputs: [{shape: [1, 2, 2, 4], fill: 1}]}

  - each: &average_3d [AvgPool3d, avg_pool3d]
    desc: padding_not_counted
    options: {kernel_size: [2, 3, 4], stride: [1, 2, 3], padding: [0, 1, 2], count_include_pad: false}
    matrix: {ceil_mode: [false, true]}
  - {each: *average_3d, desc: divisor, options: {kernel_size: 2, padding: 1, divisor_override: 5}}
---
# Power pooling takes no absolute value, so odd and fractional powers get positive inputs.
defaults: {each: [LPPool1d, lp_pool1d], options: {norm_type: 2, kernel_size: 3}, input_size: [2, 3, 8]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: underflow, options: {norm_type: 19, kernel_size: 1}, inputs: [{values: [[0.005, 1, 1, 1]]}], dtype: f16}
  - {matrix: {stride: [2], ceil_mode: [false, true]}}
  - {options: {kernel_size: 3}, inputs: [{shape: [2, 3, 7], fill: rand, low: 0.2}], matrix: {norm_type: [1, 1.5, 3]}}
  - {desc: signed_sum, options: {norm_type: 1, kernel_size: 3}}
  - {desc: unbatched, input_size: [3, 8]}
  - {desc: empty, input_size: [0, 3, 8]}
  - {desc: kink_at_zero, inputs: [{values: [[0, 0, 0, 1, 0, 2]]}]}
  - {desc: kernel_too_large, input_size: [2, 3, 2], raises: true}
---
defaults: {each: [LPPool2d, lp_pool2d], options: {norm_type: 2, kernel_size: [3, 2]}, input_size: [2, 2, 8, 7]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {stride: [[2, 3]], ceil_mode: [false, true]}}
  - {options: {kernel_size: 2}, inputs: [{shape: [2, 2, 4, 5], fill: rand, low: 0.2}], matrix: {norm_type: [1.5]}}
  - {desc: unbatched, input_size: [2, 7, 6]}
  - {desc: empty, input_size: [0, 2, 8, 7]}
  - {desc: wrong_rank, input_size: [8, 7], raises: true}
---
defaults: {each: [LPPool3d, lp_pool3d], options: {norm_type: 2, kernel_size: [2, 3, 4]}, input_size: [2, 2, 3, 4, 6]}
cases:
  - {desc: default, input_size: [2, 1, 5, 7, 9]}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {stride: [[1, 2, 3]], ceil_mode: [false, true]}}
  - {options: {kernel_size: 2}, inputs: [{shape: [2, 2, 2, 4, 5], fill: rand, low: 0.2}], matrix: {norm_type: [1.5]}}
  - {desc: unbatched, input_size: [2, 3, 4, 6]}
  - {desc: empty, input_size: [0, 2, 3, 4, 6]}
  - {desc: wrong_rank, input_size: [3, 4, 6], raises: true}
---
# Adaptive pooling. Where the output size does not divide the input's, windows overlap and differ in length.
defaults:
  each: [AdaptiveMaxPool1d, AdaptiveAvgPool1d, adaptive_max_pool1d, adaptive_avg_pool1d]
  options: {output_size: 4}
  input_size: [2, 3, 10]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {options: {}, matrix: {output_size: [1, 13]}}
  - {desc: unbatched, input_size: [3, 7]}
  - {desc: empty, input_size: [0, 3, 10]}
  - {desc: nan, inputs: [{values: [[1, .nan, .nan, 2, 3, 4, .inf, 5]]}], no_grad: true}
  - {desc: wrong_rank, input_size: [10], raises: true}
  - {desc: extra_axis, input_size: [2, 2, 3, 10], raises: true}
  - {each: &adaptive_1d [AdaptiveMaxPool1d, adaptive_max_pool1d], matrix: {return_indices: [true]}}
  - {each: *adaptive_1d, desc: ties, inputs: [{shape: [1, 6], fill: 1}]}
---
defaults:
  each: [AdaptiveMaxPool2d, AdaptiveAvgPool2d, adaptive_max_pool2d, adaptive_avg_pool2d]
  options: {output_size: [3, 4]}
  input_size: [2, 2, 7, 6]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {options: {}, matrix: {output_size: [1, [null, 8]]}}
  - {desc: unbatched, input_size: [2, 5, 6]}
  - {desc: empty, input_size: [0, 2, 7, 6]}
  - {desc: wrong_rank, input_size: [6], raises: true}
  - {desc: extra_axis, input_size: [2, 3, 2, 7, 6], raises: true}
  - {each: [AdaptiveAvgPool2d, AdaptiveMaxPool2d], desc: negative_size, options: {output_size: [-1, 2]}, raises: true}
  - {each: &adaptive_2d [AdaptiveMaxPool2d, adaptive_max_pool2d], matrix: {return_indices: [true]}}
  # A global average is a plain mean, which takes any number of leading axes. A global maximum does not.
  - &extra_axis_2d
    each: [AdaptiveAvgPool2d, adaptive_avg_pool2d]
    desc: global_extra_axis
    options: {output_size: 1}
    input_size: [2, 3, 2, 7, 6]
  - {<<: *extra_axis_2d, each: *adaptive_2d, raises: true}
  - {<<: *extra_axis_2d, desc: global_no_channels, input_size: [7, 6]}
  - {<<: *extra_axis_2d, desc: listed_no_channels, options: {output_size: [1, 1]}, input_size: [7, 6], raises: true}
  - {<<: *extra_axis_2d, desc: global, input_size: [2, 7, 6], dtype: [c64]}
  - {each: *adaptive_2d, desc: ties, inputs: [{shape: [1, 4, 6], fill: 1}]}
  - {each: *adaptive_2d, desc: nan, options: {output_size: 1}, inputs: [{values: [[[1, .nan], [3, 2]]]}], no_grad: true}
  - each: [AdaptiveAvgPool2d]
    desc: long
    options: {output_size: 1}
    inputs: [{shape: [1, 4, 24, 24], mean: 1}]
    dtype: [f16, bf16]
---
defaults:
  each: [AdaptiveMaxPool3d, AdaptiveAvgPool3d, adaptive_max_pool3d, adaptive_avg_pool3d]
  options: {output_size: [2, 3, 4]}
  input_size: [2, 2, 3, 5, 6]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {options: {}, matrix: {output_size: [1, [4, null, 2]]}}
  - {desc: unbatched, input_size: [2, 3, 5, 6]}
  - {desc: empty, input_size: [0, 2, 3, 5, 6]}
  - {desc: wrong_rank, input_size: [5, 6], raises: true}
  - {desc: extra_axis, input_size: [2, 3, 2, 3, 5, 6], raises: true}
  - {each: &adaptive_3d [AdaptiveMaxPool3d, adaptive_max_pool3d], matrix: {return_indices: [true]}}
  # A global average is a plain mean, which takes any number of leading axes. A global maximum does not.
  - &extra_axis_3d
    each: [AdaptiveAvgPool3d, adaptive_avg_pool3d]
    desc: global_extra_axis
    options: {output_size: 1}
    input_size: [2, 3, 2, 3, 5, 6]
  - {<<: *extra_axis_3d, each: *adaptive_3d, raises: true}
  - {<<: *extra_axis_3d, desc: global_no_channels, input_size: [3, 5, 6]}
  - {each: *adaptive_3d, desc: ties, inputs: [{shape: [1, 3, 4, 5], fill: 1}]}
---
# Fractional pooling is deterministic once it is given its random samples: one per plane and axis.
x-given: &given_2d {kernel_size: [3, 2], _random_samples: {shape: [2, 2, 2], fill: rand}}

defaults:
  each: [FractionalMaxPool2d, fractional_max_pool2d]
  options: {<<: *given_2d, output_size: [4, 3]}
  input_size: [2, 2, 9, 8]
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {return_indices: [true]}}
  - {options: *given_2d, matrix: {output_ratio: [[0.4, 0.7]]}}
  - {each: [FractionalMaxPool2d], options: *given_2d, matrix: {output_ratio: [0.5]}}
  # 10 * 0.7 is 7, but falls short of it with the ratio in f32.
  - {desc: whole_product, options: {<<: *given_2d, output_ratio: [0.7, 0.7]}, input_size: [2, 2, 10, 8]}
  - {options: *given_2d, matrix: {output_size: [1, 5]}}
  - desc: unbatched
    options: {kernel_size: 2, output_size: 3, _random_samples: {shape: [1, 2, 2], fill: rand}}
    input_size: [2, 7, 6]
  - desc: half
    options: {kernel_size: 2, output_size: 3, _random_samples: {shape: [2, 2, 2], fill: 0.25}}
    dtype: [f16, bf16]
  # Where the windows start is computed in the input's type.
  - desc: half_starts
    options: {kernel_size: 1, output_size: [7, 1], return_indices: true, _random_samples: {shape: [4, 8, 2], fill: rand}}
    input_size: [4, 8, 23, 1]
    dtype: [bf16]
  - {desc: no_size, options: *given_2d, raises: true}
  - {desc: output_too_large, options: {<<: *given_2d, output_size: 8}, raises: true}
---
x-given: &given_3d {kernel_size: [2, 3, 1], _random_samples: {shape: [2, 2, 3], fill: rand}}

defaults:
  each: [FractionalMaxPool3d, fractional_max_pool3d]
  options: {<<: *given_3d, output_size: [3, 2, 4]}
  input_size: [2, 2, 5, 5, 6]
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {return_indices: [true]}}
  - {options: *given_3d, matrix: {output_ratio: [[0.7, 0.5, 0.6]]}}
  - {desc: whole_product, options: {<<: *given_3d, output_ratio: [0.7, 0.5, 0.6]}, input_size: [2, 2, 10, 5, 3]}
  - desc: unbatched
    options: {kernel_size: 2, output_size: 3, _random_samples: {shape: [1, 2, 3], fill: rand}}
    input_size: [2, 6, 5, 7]
  - {desc: no_size, options: *given_3d, raises: true}
  - {desc: output_too_large, options: {<<: *given_3d, output_size: 5}, raises: true}
---
# Unpooling. No index repeats, since PyTorch leaves open which value wins then.
x-indices: &indices_1d {values: [[[1, 2, 5], [0, 3, 4]], [[0, 2, 4], [1, 3, 5]]], dtype: i64}

defaults: {each: [MaxUnpool1d, max_unpool1d], options: {kernel_size: 2}, inputs: [{shape: [2, 2, 3]}, *indices_1d]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: stride_and_padding, options: {kernel_size: 4, stride: 3, padding: 1}}
  - {desc: output_size, kwargs: {output_size: [7]}}
  - {desc: unbatched, inputs: [{shape: [2, 2]}, {values: [[1, 2], [0, 3]], dtype: i64}]}
  - {desc: empty, inputs: [{shape: [0, 2, 3]}, {shape: [0, 2, 3], fill: randint, high: 6}]}
  - {desc: index_out_of_range, inputs: [{shape: [1, 2]}, {values: [[1, 4]], dtype: i64}], raises: true}
  - {desc: output_size_too_large, kwargs: {output_size: [9]}, raises: true}
---
x-indices: &indices_2d
  values: [[[[0, 7], [13, 22]], [[9, 2], [20, 15]]], [[[5, 10], [16, 19]], [[8, 3], [12, 23]]]]
  dtype: i64

defaults:
  each: [MaxUnpool2d, max_unpool2d]
  options: {kernel_size: [3, 2]}
  inputs: [{shape: [2, 2, 2, 2]}, *indices_2d]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: stride_and_padding, options: {kernel_size: [3, 4], stride: [2, 4], padding: [0, 1]}}
  - {desc: output_size, kwargs: {output_size: [7, 5]}}
  - {desc: whole_output_size, kwargs: {output_size: [2, 2, 8, 4]}}
  - {desc: unbatched, inputs: [{shape: [2, 1, 2]}, {values: [[[4, 3]], [[9, 6]]], dtype: i64}]}
  - {desc: unequal_shapes, inputs: [{shape: [2, 2, 2, 3]}, *indices_2d], raises: true}
---
x-indices: &indices_3d {values: [[[[[0, 15]]], [[[21, 6]]]], [[[[9, 2]]], [[[13, 23]]]]], dtype: i64}

defaults:
  each: [MaxUnpool3d, max_unpool3d]
  options: {kernel_size: [2, 3, 2]}
  inputs: [{shape: [2, 2, 1, 1, 2]}, *indices_3d]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: stride_and_padding, options: {kernel_size: [4, 3, 5], stride: [1, 2, 4], padding: [1, 0, 2]}}
  - {desc: output_size, kwargs: {output_size: [3, 4, 5]}}
  - {desc: unbatched, inputs: [{shape: [1, 2, 2, 1]}, {values: [[[[1], [8]], [[14], [23]]]], dtype: i64}]}
  - {desc: unequal_shapes, inputs: [{shape: [2, 2, 1, 2, 2]}, *indices_3d], raises: true}
---
# Cubes and squares, which stay valid when options or axes are mixed up.
x-square: &square [{shape: [1, 2, 2]}, {shape: [1, 2, 2], fill: arange, dtype: i64}]
x-cube: &cube [{shape: [1, 2, 2, 2]}, {shape: [1, 2, 2, 2], fill: arange, dtype: i64}]
x-2d: &2d {kernel_size: 2, _random_samples: {shape: [1, 2, 2], fill: rand}}
x-3d: &3d {kernel_size: 2, _random_samples: {shape: [1, 2, 3], fill: rand}}
defaults: {input_size: [2, 5, 5, 5]}
cases:
  - {each: [AvgPool3d, MaxPool3d, avg_pool3d, max_pool3d], desc: lopsided, options: {kernel_size: 2, padding: [0, 0, 1]}}
  - {each: &max [MaxPool3d, max_pool3d], desc: lopsided_dilation, options: {kernel_size: 2, dilation: [1, 1, 2]}}
  - {each: *max, desc: spread, options: {kernel_size: 3, padding: 1, dilation: 2}}
  - {each: *max, desc: padding_of_two, options: {kernel_size: 4, padding: 2}}
  - {each: [LPPool1d, lp_pool1d], desc: other_kernel, options: {norm_type: 2, kernel_size: 4}, input_size: [2, 8]}

  - {each: &unpool_2d [MaxUnpool2d, max_unpool2d], desc: wide, options: {kernel_size: 4}, inputs: *square}
  - {each: &unpool_3d [MaxUnpool3d, max_unpool3d], desc: wide, options: {kernel_size: 4}, inputs: *cube}
  - {each: *unpool_3d, desc: cube, options: {kernel_size: 2}, inputs: *cube, layout: [transposed]}
  - {each: *unpool_3d, desc: lopsided, options: {kernel_size: 4, stride: [2, 3, 4], padding: [0, 0, 1]}, inputs: *cube}
  - {each: [MaxUnpool2d], desc: lopsided_size, constructor_args: [3], inputs: *square, kwargs: {output_size: [5, 7]}}
  - {each: [MaxUnpool3d], desc: lopsided_size, constructor_args: [3], inputs: *cube, kwargs: {output_size: [5, 6, 7]}}
  - {each: [max_unpool2d], desc: lopsided_size, inputs: *square, kwargs: {kernel_size: 3, output_size: [5, 7]}}
  - {each: [max_unpool3d], desc: lopsided_size, inputs: *cube, kwargs: {kernel_size: 3, output_size: [5, 6, 7]}}

  - each: &fractional_2d [FractionalMaxPool2d, fractional_max_pool2d]
    desc: ties
    options: {<<: *2d, output_size: 3}
    inputs: [{shape: [2, 5, 5], fill: 1}]
  - each: &fractional_3d [FractionalMaxPool3d, fractional_max_pool3d]
    desc: ties
    options: {<<: *3d, output_size: 2}
    inputs: [{shape: [2, 4, 4, 4], fill: 1}]
  - {each: *fractional_3d, desc: lopsided, options: {<<: *3d, kernel_size: [1, 1, 3], output_size: [1, 2, 2]}}
  # Given both, the functions go by the size, and the modules refuse.
  - {each: [fractional_max_pool2d], desc: both, options: &both_2d {<<: *2d, output_size: 3, output_ratio: [0.5, 0.5]}, input_size: [2, 5, 5]}
  - {each: [fractional_max_pool3d], desc: both, options: &both_3d {<<: *3d, output_size: 3, output_ratio: [0.5, 0.5, 0.5]}}
  - {each: [FractionalMaxPool2d], desc: both, options: *both_2d, input_size: [2, 5, 5], raises: true}
  - {each: [FractionalMaxPool3d], desc: both, options: *both_3d, raises: true}
