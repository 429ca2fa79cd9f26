# A sum that is kept in half precision stops growing long before these do.
x-inputs:
  - &row {shape: [2, 1024], fill: rand}
  - &line {shape: [2, 2, 512], fill: rand}
  - &image {shape: [1, 2, 24, 24], fill: rand}
  - &volume {shape: [1, 2, 8, 8, 8], fill: rand}
  - &shares {shape: [2, 512], fill: rand, low: 0.1, high: 0.9}

defaults: {desc: long, dtype: [f16], inputs: [*row]}
cases:
  - {each: [softmax, softmin, log_softmax], options: {dim: 1}}
  - {each: [Softmax2d], input_size: [512, 2, 1]}
  - {each: [linear, CosineSimilarity, PairwiseDistance, cosine_similarity, pairwise_distance], inputs: [*row, *row]}
  - {each: [addmm], inputs: [{shape: [2]}, *row, {shape: [1024, 2]}]}
  - {each: [Bilinear], constructor_args: [1024, 2, 2], inputs: [*row, {shape: [2, 2]}]}
  - {each: [bilinear], inputs: [*row, {shape: [2, 2]}, {shape: [2, 1024, 2]}]}
  - {each: [scaled_dot_product_attention], inputs: [{shape: [2, 2]}, {shape: [512, 2]}, {shape: [512, 2], fill: rand}]}

  - {each: [Conv1d, ConvTranspose1d], constructor_args: [512, 2, 1], input_size: [512, 2]}
  - {each: [Conv2d, ConvTranspose2d], constructor_args: [512, 2, 1], input_size: [512, 1, 2]}
  - {each: [Conv3d, ConvTranspose3d], constructor_args: [512, 2, 1], input_size: [512, 1, 1, 2]}
  - {each: [conv1d], inputs: [{shape: [512, 2]}, {shape: [2, 512, 1]}]}
  - {each: [conv2d], inputs: [{shape: [512, 1, 2]}, {shape: [2, 512, 1, 1]}]}
  - {each: [conv3d], inputs: [{shape: [512, 1, 1, 2]}, {shape: [2, 512, 1, 1, 1]}]}
  - {each: [conv_transpose1d], inputs: [{shape: [512, 2]}, {shape: [512, 2, 1]}]}
  - {each: [conv_transpose2d], inputs: [{shape: [512, 1, 2]}, {shape: [512, 2, 1, 1]}]}
  - {each: [conv_transpose3d], inputs: [{shape: [512, 1, 1, 2]}, {shape: [512, 2, 1, 1, 1]}]}

  - {each: [AvgPool1d, avg_pool1d], options: {kernel_size: 512}}
  - {each: [avg_pool2d], options: {kernel_size: 24}, inputs: [*image]}
  - {each: [AdaptiveAvgPool1d, adaptive_avg_pool1d], options: {output_size: 2}}
  - {each: [adaptive_avg_pool2d], options: {output_size: 1}, inputs: [*image]}
  - {each: [AdaptiveAvgPool3d, adaptive_avg_pool3d], options: {output_size: 1}, inputs: [*volume]}

  - {each: [BatchNorm3d, InstanceNorm3d], constructor_args: [2], inputs: [*volume]}
  - {each: [GroupNorm], constructor_args: [1, 2], inputs: [*line]}
  - {each: [group_norm], inputs: [*line, 1]}
  - {each: [batch_norm], inputs: [*line, null, null], kwargs: {training: true}}
  - {each: [instance_norm], inputs: [*line]}
  - {each: [layer_norm, rms_norm], inputs: [*row, [1024]]}

  - each: [BCELoss, BCEWithLogitsLoss, KLDivLoss, binary_cross_entropy, binary_cross_entropy_with_logits, huber_loss,
           kl_div, l1_loss, mse_loss, smooth_l1_loss]
    inputs: [*shares]
    target: *shares
  - {each: [NLLLoss, nll_loss], inputs: [{shape: [512, 2], fill: rand}], target: {shape: [512], fill: randint, high: 2}}
---
# Each mean fits in f16, but the sum behind it passes 65,504.
x-inputs:
  - &big_line {shape: [1, 2, 16], mean: 10000, std: 100}
  - &big_image {shape: [1, 2, 4, 4], mean: 10000, std: 100}

defaults: {desc: overflowing_sum, dtype: [f16], no_grad: true, inputs: [*big_line]}
cases:
  - {each: [mean]}
  - {each: [var], inputs: [{shape: [32], std: 80}]}
  - {each: [AvgPool1d, avg_pool1d], options: {kernel_size: 16}}
  - {each: [AvgPool2d, avg_pool2d], options: {kernel_size: 4}, inputs: [*big_image]}
  - {each: [AdaptiveAvgPool1d, adaptive_avg_pool1d], options: {output_size: 2}}
  - {each: [AdaptiveAvgPool2d, adaptive_avg_pool2d], options: {output_size: 1}, inputs: [*big_image]}
  - {each: [HuberLoss, L1Loss, SmoothL1Loss, huber_loss, l1_loss, smooth_l1_loss], target_size: [1, 2, 16]}
  - {each: [MSELoss, mse_loss], inputs: [{shape: [32], mean: 100}], target_size: [32]}
---
# A sum kept in f16 stops at 2,048, where a term below 1 no longer changes it. These sums come to about 3,000.
x-terms:
  - &terms {shape: [1, 4096], fill: rand, low: 0.5, high: 1}
  - &terms_1d {<<: *terms, shape: [1, 1, 4096]}
  - &terms_2d {<<: *terms, shape: [1, 1, 64, 64]}
  - &terms_3d {<<: *terms, shape: [1, 1, 16, 16, 16]}
  - &ones {shape: [1, 4096], fill: 1}
defaults: {desc: stalled, dtype: [f16], inputs: [*terms]}
cases:
  - each: [AvgPool2d]
    desc: stalled_ones
    options: {kernel_size: 64}
    inputs: [{shape: [1, 1, 64, 64], fill: 1}]
    expect: {output: {shape: [1, 1, 1, 1], fill: 1}}
  - {each: [AvgPool1d, avg_pool1d], options: {kernel_size: 4096}, inputs: [*terms_1d]}
  - {each: [avg_pool2d], options: {kernel_size: 64}, inputs: [*terms_2d]}
  - {each: [AdaptiveAvgPool1d, adaptive_avg_pool1d], options: {output_size: 1}, inputs: [*terms_1d]}
  - {each: [AdaptiveAvgPool2d, adaptive_avg_pool2d], options: {output_size: 1}, inputs: [*terms_2d]}
  - {each: [AdaptiveAvgPool3d, adaptive_avg_pool3d], options: {output_size: 1}, inputs: [*terms_3d]}
  - {each: [LPPool1d], options: {norm_type: 1, kernel_size: 4096}, inputs: [*terms_1d]}
  - {each: [LPPool2d], options: {norm_type: 1, kernel_size: 64}, inputs: [*terms_2d]}
  - {each: [sum, mean]}
  - {each: [sum, mean], desc: stalled_axis, inputs: [{<<: *terms, shape: [4096, 2]}], options: {dim: 0}}
  - {each: [linear], inputs: [*terms, *ones]}
  - {each: [matmul], inputs: [*terms, {<<: *ones, shape: [4096, 1]}]}
  - {each: [conv1d], inputs: [*terms_1d, {<<: *ones, shape: [1, 1, 4096]}]}
  - {each: [conv2d], inputs: [*terms_2d, {<<: *ones, shape: [1, 1, 64, 64]}]}
  - {each: [conv3d], inputs: [*terms_3d, {<<: *ones, shape: [1, 1, 16, 16, 16]}]}
  - {each: [L1Loss, MSELoss, SmoothL1Loss, HuberLoss], target: {shape: [1, 4096], fill: 1.75}}
  - {each: [PairwiseDistance], options: {p: 1}, inputs: [*terms, {shape: [1, 4096], fill: 0}]}
  - {each: [BatchNorm1d, InstanceNorm1d], constructor_args: [1], inputs: [*terms_1d]}
  - {each: [GroupNorm], constructor_args: [1, 1], inputs: [*terms_1d]}
  - {each: [LayerNorm, RMSNorm], constructor_args: [4096]}
  # The same in the backward pass, where one element is used 4,096 times.
  - {each: [Linear], constructor_args: [1, 1], inputs: [&column {<<: *terms, shape: [4096, 1]}], grad_output: [*column]}
  - {each: [Conv1d, ConvTranspose1d], constructor_args: [1, 1, 1], inputs: [*terms_1d], grad_output: [*terms_1d]}
  - {each: [add], inputs: [*terms, {shape: [1]}], grad_output: [*terms]}
