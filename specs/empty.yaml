# Batches of no sample, and samples with no batch, for what the families' own files leave out.
x-inputs:
  - &rows {shape: [0, 4]}
  - &lines {shape: [0, 2, 4]}
  - &images {shape: [0, 2, 4, 4]}
  - &volumes {shape: [0, 2, 4, 4, 4]}
  - &indices {fill: randint, high: 2}
  - &mask {values: [false, true, false, false]}

defaults: {desc: no_samples, inputs: [*lines]}
cases:
  - {each: [dropout, dropout1d, dropout2d, dropout3d, alpha_dropout, feature_alpha_dropout, gumbel_softmax]}
  - {each: [InstanceNorm1d], constructor_args: [2]}
  - {each: [InstanceNorm2d, CrossMapLRN2d], constructor_args: [2], inputs: [*images], no_grad: true}
  - {each: [InstanceNorm3d, CircularPad3d, ReflectionPad3d, ReplicationPad3d, ZeroPad3d], constructor_args: [2], inputs: [*volumes]}
  - {each: [instance_norm]}
  - {each: [group_norm, unsqueeze], extra_args: [2]}
  - {each: [pad], extra_args: [[1, 2]]}
  - {each: [expand], extra_args: [[3, 0, 2, 4]]}
  - {each: [narrow], extra_args: [2, 1, 2]}
  - {each: [masked_fill], extra_args: [*mask, 1]}
  - {each: [where], inputs: [*mask, *rows, *rows]}
  - {each: [pdist], inputs: [*rows], no_grad: true}
  - {each: [upsample], options: {size: 6}}
  - {each: [PixelUnshuffle, pixel_unshuffle], options: {downscale_factor: 1}, inputs: [*images]}
  - {each: [bilinear], inputs: [*rows, *rows, {shape: [2, 4, 4]}]}
  - {each: [conv3d, conv_transpose3d], inputs: [*volumes, {shape: [2, 2, 1, 2, 3]}]}
  - {each: [AdaptiveLogSoftmaxWithLoss], constructor_args: [4, 5, [2]], inputs: [*rows], target: {<<: *indices, shape: [0]}}
  - {each: [FractionalMaxPool2d, fractional_max_pool2d], options: &halving {kernel_size: 2, output_size: 2}, inputs: [*images]}
  - {each: [FractionalMaxPool3d, fractional_max_pool3d], options: *halving, inputs: [*volumes]}
  - {each: [MaxUnpool2d, max_unpool2d], options: {kernel_size: 2}, inputs: [*images, {<<: *images, dtype: i64, fill: 0}]}
  - {each: [MaxUnpool3d, max_unpool3d], options: {kernel_size: 2}, inputs: [*volumes, {<<: *volumes, dtype: i64, fill: 0}]}

  - {each: [ConstantPad1d], desc: no_batch, constructor_args: [1, 0.5], input_size: [2, 5]}
  - {each: [UpsamplingNearest2d], desc: three_axes, options: {size: 6}, input_size: [2, 3, 4]}
  - {each: [dropout3d], desc: no_batch, options: {p: 1}, input_size: [2, 3, 2, 4]}
