# Options that leave nothing to compute invite a fast path, and a fast path tends to forget the strides.
x-inputs:
  - &lines {shape: [2, 3, 4]}
  - &images {shape: [2, 2, 3, 4]}
  - &volumes {shape: [2, 2, 2, 3, 4]}

defaults: {desc: unchanged, layout: [transposed, offset], inputs: [*images]}
cases:
  - {each: &resizing [Upsample, interpolate, upsample], options: {size: [3, 4]}, matrix: {mode: [nearest, bilinear, bicubic]}}
  - {each: *resizing, desc: same_line, options: {size: 4}, inputs: [*lines], matrix: {mode: [nearest, linear]}}
  - {each: *resizing, desc: same_volume, options: {size: [2, 3, 4], mode: trilinear}, inputs: [*volumes]}
  - {each: [UpsamplingBilinear2d, UpsamplingNearest2d], options: {size: [3, 4]}}

  - {each: [AvgPool1d, MaxPool1d, avg_pool1d, max_pool1d], options: &one {kernel_size: 1}, inputs: [*lines]}
  - {each: [AvgPool2d, MaxPool2d, Unfold, avg_pool2d, max_pool2d, unfold], options: *one}
  - {each: [AvgPool3d, MaxPool3d, avg_pool3d, max_pool3d], options: *one, inputs: [*volumes]}
  - each: [AdaptiveAvgPool1d, AdaptiveMaxPool1d, adaptive_avg_pool1d, adaptive_max_pool1d]
    options: {output_size: 4}
    inputs: [*lines]
  - each: [AdaptiveAvgPool2d, AdaptiveMaxPool2d, adaptive_avg_pool2d, adaptive_max_pool2d]
    options: {output_size: [3, 4]}
  - each: [AdaptiveAvgPool3d, AdaptiveMaxPool3d, adaptive_avg_pool3d, adaptive_max_pool3d]
    options: {output_size: [2, 3, 4]}
    inputs: [*volumes]

  - {each: [CircularPad1d, ReflectionPad1d, ReplicationPad1d, ZeroPad1d], constructor_args: [0], inputs: [*lines]}
  - {each: [CircularPad2d, ReflectionPad2d, ReplicationPad2d, ZeroPad2d], constructor_args: [0]}
  - {each: [CircularPad3d, ReflectionPad3d, ReplicationPad3d, ZeroPad3d], constructor_args: [0]}
  - {each: [ConstantPad1d, ConstantPad2d, ConstantPad3d], constructor_args: [0, 0.5]}
  - {each: [pad], extra_args: [[0, 0]]}

  - {each: [PixelShuffle, pixel_shuffle], options: {upscale_factor: 1}}
  - {each: [PixelUnshuffle, pixel_unshuffle], options: {downscale_factor: 1}}
  - {each: [ChannelShuffle, channel_shuffle], options: {groups: 1}}
  - {each: [Dropout, Dropout2d, AlphaDropout, FeatureAlphaDropout, dropout, dropout2d], options: {p: 0}}
---
# A convolution is a plain matrix product if its kernel is one cell, or if it has a single window.
x-strided: &strided {stride: 2}
cases:
  - {each: [Conv1d, ConvTranspose1d], desc: one_cell, constructor_args: [3, 4, 1], input_size: [2, 3, 5], layout: &both [transposed, offset]}
  - {each: [Conv2d, ConvTranspose2d], desc: one_cell, constructor_args: [3, 4, 1], input_size: [2, 3, 2, 5], layout: *both}
  - {each: [Conv3d, ConvTranspose3d], desc: one_cell, constructor_args: [3, 4, 1], input_size: [2, 3, 2, 1, 5], layout: *both}

  - {each: [Conv1d], desc: one_window, constructor_args: [3, 4, 2], options: *strided, input_size: [2, 3, 2]}
  - {each: [Conv2d], desc: one_window, constructor_args: [3, 4, 2], options: *strided, input_size: [2, 3, 2, 2]}
  - {each: [Conv3d], desc: one_window, constructor_args: [3, 4, 2], options: *strided, input_size: [2, 3, 2, 2, 2]}
  - {each: [ConvTranspose1d], desc: one_window, constructor_args: [3, 4, 2], options: *strided, input_size: [2, 3, 1]}
  - {each: [ConvTranspose2d], desc: one_window, constructor_args: [3, 4, 2], options: *strided, input_size: [2, 3, 1, 1]}
  - {each: [ConvTranspose3d], desc: one_window, constructor_args: [3, 4, 2], options: *strided, input_size: [2, 3, 1, 1, 1]}
