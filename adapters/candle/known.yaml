# Where candle 0.11 differs from PyTorch. tests/findings shows each difference with candle alone.
# Names with `_sweep` are for the draws of `sweep`.

- cases: [Linear_rank_4_transposed, Linear_strides, linear_transposed, Linear_sweep*_transposed*,
          linear_sweep*_transposed*]
  what: output
  class: wrong_value
  reason: matmul takes a batch of transposed matrices for one row-major matrix if its right operand is broadcast.

- cases: [Conv1d_default, Conv1d_f32, Conv1d_f16, Conv1d_bf16, Conv1d_eval_offset, Conv1d_no_bias, Conv1d_depthwise,
          Conv1d_padding_valid_dilation_1, conv1d_default, conv1d_f32, conv1d_f16, conv1d_bf16, conv1d_offset,
          conv1d_padding_valid, Conv1d_one_cell_transposed, Conv1d_one_cell_offset, Conv1d_one_window, Conv1d_sweep*,
          conv1d_one_tensor_twice, conv1d_sweep*]
  what: grad.inputs.0
  class: wrong_value
  reason: conv_transpose1d, which is also conv1d's input gradient, meets matmul's fault with a batch.
- cases: [ConvTranspose1d_default, ConvTranspose1d_f32, ConvTranspose1d_f16, ConvTranspose1d_bf16,
          ConvTranspose1d_eval_offset, ConvTranspose1d_no_bias, ConvTranspose1d_stride_2_groups_1,
          ConvTranspose1d_stride_3_groups_1, conv_transpose1d_default, conv_transpose1d_f32, conv_transpose1d_f16,
          conv_transpose1d_bf16, conv_transpose1d_offset, ConvTranspose1d_nan, conv_transpose1d_nan,
          ConvTranspose1d_one_cell_offset, ConvTranspose1d_one_window, conv_transpose1d_one_tensor_twice,
          ConvTranspose1d_sweep*, conv_transpose1d_sweep*]
  what: output
  class: wrong_value
  reason: conv_transpose1d, which is also conv1d's input gradient, meets matmul's fault with a batch.

- cases: [Conv1d_default, Conv1d_f32, Conv1d_f16, Conv1d_bf16, Conv1d_eval_transposed, Conv1d_eval_offset,
          Conv1d_no_bias, Conv1d_all_options, Conv1d_stride_2_groups_1, Conv1d_stride_2_groups_2,
          Conv1d_stride_3_groups_1, Conv1d_stride_3_groups_2, Conv1d_depthwise, Conv1d_padding_mode_zeros,
          Conv1d_padding_valid_dilation_1, Conv1d_padding_valid_dilation_2, Conv1d_padding_wider_than_kernel,
          Conv1d_one_cell_transposed, Conv1d_one_cell_offset, Conv1d_one_window, Conv1d_sweep*]
  what: grad.weight
  class: wrong_value
  reason: conv1d ignores the strides of its kernel, and its weight gradient has a strided one for a batch.
- cases: [Conv1d_eval_transposed, conv1d_transposed, Conv1d_sweep*_transposed*, conv1d_sweep*_transposed*]
  what: output
  class: wrong_value
  reason: conv1d ignores the strides of its kernel, and its weight gradient has a strided one for a batch.
- cases: [conv1d_default, conv1d_f32, conv1d_f16, conv1d_bf16, conv1d_transposed, conv1d_offset, conv1d_all_options,
          conv1d_padding_valid, conv1d_sweep*]
  what: grad.inputs.1
  class: wrong_value
  reason: conv1d ignores the strides of its kernel, and its weight gradient has a strided one for a batch.

- cases: [Upsample_unchanged_transposed_mode_bilinear, Upsample_unchanged_offset_mode_bilinear,
          interpolate_unchanged_transposed_mode_bilinear, interpolate_unchanged_offset_mode_bilinear,
          upsample_unchanged_transposed_mode_bilinear, upsample_unchanged_offset_mode_bilinear,
          UpsamplingBilinear2d_unchanged_transposed, UpsamplingBilinear2d_unchanged_offset,
          "*_sweep*_transposed*_mode_bilinear*_size_*", "*_sweep*_offset*_mode_bilinear*_size_*",
          UpsamplingBilinear2d_sweep*_transposed*_size_*, UpsamplingBilinear2d_sweep*_offset*_size_*]
  what: output
  class: wrong_value
  reason: Bilinear resizing to the same size returns the storage, whatever its layout.

- cases: [scaled_dot_product_attention_one_sample_transposed_is_causal_false]
  what: output
  class: wrong_value
  reason: flash_attn ignores the stride of the last axis.

- cases: [scaled_dot_product_attention_two_samples_is_causal_true, scaled_dot_product_attention_sweep*_is_causal_true*]
  what: output
  class: wrong_value
  reason: flash_attn's causal mask starts at the bottom right for a batch of 2 or more.

- cases: [MaxPool1d_ties, max_pool1d_ties, MaxPool2d_ties, max_pool2d_ties, MaxPool2d_minus_infinity,
          max_pool2d_minus_infinity, amax_ties, max_ties, min_ties, max_whole_ties, min_whole_ties]
  what: grad.inputs.0
  class: convention
  reason: Equal maxima each get the whole gradient.

- cases: [MaxPool1d_tiled, max_pool1d_tiled, MaxPool2d_tiled, max_pool2d_tiled, MaxPool1d_default, max_pool1d_default,
          MaxPool1d_f32, MaxPool1d_f16, MaxPool1d_bf16, max_pool1d_f32, max_pool1d_f16, max_pool1d_bf16,
          MaxPool1d_eval_transposed, MaxPool1d_eval_offset, max_pool1d_eval_transposed, max_pool1d_eval_offset,
          MaxPool1d_unbatched, max_pool1d_unbatched, MaxPool2d_default, max_pool2d_default, MaxPool2d_f32,
          MaxPool2d_f16, MaxPool2d_bf16, max_pool2d_f32, max_pool2d_f16, max_pool2d_bf16, MaxPool2d_eval_transposed,
          MaxPool2d_eval_offset, max_pool2d_eval_transposed, max_pool2d_eval_offset, MaxPool2d_unbatched,
          max_pool2d_unbatched, MaxPool*_sweep*, max_pool*_sweep*]
  what: grad.inputs.0
  class: wrong_value
  reason: Max pooling divides the gradient by the window's size, and misplaces it if the windows leave a tail.
- cases: [Sequential_convolutional]
  what: grad.*
  class: wrong_value
  reason: Max pooling divides the gradient by the window's size, and misplaces it if the windows leave a tail.

- cases: [Softmax_long_f16, Softmax_long_bf16, LogSoftmax_long_bf16, Softmax_long_zeros, softmax_long_f16,
          BCEWithLogitsLoss_long_f16, huber_loss_long_f16, mse_loss_long_f16, mean_overflowing_sum_f16,
          var_overflowing_sum_f16, AvgPool1d_overflowing_sum_f16, avg_pool1d_overflowing_sum_f16,
          AvgPool2d_overflowing_sum_f16, avg_pool2d_overflowing_sum_f16, HuberLoss_overflowing_sum_f16,
          SmoothL1Loss_overflowing_sum_f16, huber_loss_overflowing_sum_f16, smooth_l1_loss_overflowing_sum_f16,
          MSELoss_overflowing_sum_f16, mse_loss_overflowing_sum_f16, AvgPool2d_stalled_ones_f16, AvgPool1d_stalled_f16,
          avg_pool1d_stalled_f16, avg_pool2d_stalled_f16, sum_stalled_f16, mean_stalled_f16, sum_stalled_axis_f16,
          mean_stalled_axis_f16, MSELoss_stalled_f16, SmoothL1Loss_stalled_f16, HuberLoss_stalled_f16,
          MSELoss_long_bf16, SmoothL1Loss_long_bf16, HuberLoss_long_bf16, CrossEntropyLoss_long_bf16,
          cross_entropy_long_bf16, AvgPool2d_long_bf16, sum_long_bf16, mean_long_bf16, var_long_f16, var_long_bf16,
          AvgPool*_sweep*f16*, avg_pool*_sweep*f16*, Softmax_sweep*f16*, Softmax2d_sweep*f16*, LogSoftmax_sweep*f16*,
          softmax_sweep*f16*, log_softmax_sweep*f16*, sum_sweep*f16*, mean_sweep*f16*, var_sweep*f16*,
          MSELoss_sweep*f16*, mse_loss_sweep*f16*, HuberLoss_sweep*f16*, huber_loss_sweep*f16*, SmoothL1Loss_sweep*f16*,
          smooth_l1_loss_sweep*f16*, CrossEntropyLoss_sweep*f16*, cross_entropy_sweep*f16*, NLLLoss_sweep*f16*,
          nll_loss_sweep*f16*, BCEWithLogitsLoss_sweep*f16*, binary_cross_entropy_with_logits_sweep*f16*,
          LogSoftmax_long_f16, log_softmax_long_f16, Softmax2d_long_f16, avg_pool2d_long_f16, mean_long_f16,
          sum_long_f16, binary_cross_entropy_with_logits_long_f16, smooth_l1_loss_long_f16, logsumexp_long_*,
          logsumexp_sweep*f16*]
  what: output
  class: wrong_value
  reason: Sums are kept in half precision, where they stall or overflow.
- cases: [Softmax_long_f16, Softmax_long_bf16, LogSoftmax_long_f16, LogSoftmax_long_bf16, Softmax_long_zeros,
          softmax_long_f16, log_softmax_long_f16, Softmax2d_long_f16, CrossEntropyLoss_long_bf16,
          cross_entropy_long_bf16, var_long_bf16, Softmax_sweep*f16*, Softmax2d_sweep*f16*, LogSoftmax_sweep*f16*,
          softmax_sweep*f16*, log_softmax_sweep*f16*, var_sweep*f16*, CrossEntropyLoss_sweep*f16*,
          cross_entropy_sweep*f16*, expand_sweep*f16*, logsumexp_long_*, logsumexp_sweep*f16*]
  what: grad.inputs.0
  class: wrong_value
  reason: Sums are kept in half precision, where they stall or overflow.
- cases: [Linear_long_batch_bf16, Linear_stalled_f16, Conv1d_stalled_f16, Linear_sweep*f16*, GroupNorm_sweep*f16*,
          BatchNorm*_sweep*f16*, Conv2d_sweep*f16*, Linear_long_batch_f16, long_sums::GroupNorm_long_f16,
          GroupNorm_long_bf16]
  what: grad.bias
  class: wrong_value
  reason: Sums are kept in half precision, where they stall or overflow.
- cases: [Linear_stalled_f16, GroupNorm_long_bf16, Linear_sweep*f16*, GroupNorm_sweep*f16*, BatchNorm*_sweep*f16*,
          Conv2d_sweep*f16*]
  what: grad.weight
  class: wrong_value
  reason: Sums are kept in half precision, where they stall or overflow.
- cases: [add_stalled_f16, add_sweep*f16*]
  what: grad.inputs.1
  class: wrong_value
  reason: Sums are kept in half precision, where they stall or overflow.

- cases: [AvgPool1d_default, avg_pool1d_default, AvgPool1d_f32, AvgPool1d_f16, AvgPool1d_bf16, avg_pool1d_f32,
          avg_pool1d_f16, avg_pool1d_bf16, AvgPool1d_eval_transposed, AvgPool1d_eval_offset, avg_pool1d_eval_transposed,
          avg_pool1d_eval_offset, AvgPool1d_unbatched, avg_pool1d_unbatched, AvgPool2d_default, avg_pool2d_default,
          AvgPool2d_f32, AvgPool2d_f16, AvgPool2d_bf16, avg_pool2d_f32, avg_pool2d_f16, avg_pool2d_bf16,
          AvgPool2d_eval_transposed, AvgPool2d_eval_offset, avg_pool2d_eval_transposed, avg_pool2d_eval_offset,
          AvgPool2d_unbatched, avg_pool2d_unbatched, AvgPool2d_tail, AvgPool*_sweep*, avg_pool*_sweep*]
  what: grad.inputs.0
  class: wrong_value
  reason: Average pooling spreads the gradient over the tail that no window covers.

- &saturated
  cases: [BCEWithLogitsLoss_logit_17_f32, BCEWithLogitsLoss_saturated_f64, BCEWithLogitsLoss_saturated_f32,
          binary_cross_entropy_with_logits_saturated_f64, binary_cross_entropy_with_logits_saturated_f32]
  what: output
  class: wrong_value
  reason: The loss takes the logarithm of a sigmoid that has rounded to 0 or 1.
- cases: [BCEWithLogitsLoss_saturated_f64, BCEWithLogitsLoss_saturated_f32,
          binary_cross_entropy_with_logits_saturated_f64, binary_cross_entropy_with_logits_saturated_f32]
  what: grad.inputs.0
  class: wrong_value
  reason: The loss takes the logarithm of a sigmoid that has rounded to 0 or 1.

- cases: [LayerNorm_large_offset, LayerNorm_cancellation]
  what: output
  class: wrong_value
  reason: The fused layer norm takes the variance as the mean square less the squared mean, in f32.

- cases: [Mish_large, mish_large, Mish_large_f32, SELU_large_f32, mish_large_f32, selu_large_f32, Mish_sweep*_f16*,
          mish_sweep*_f16*]
  what: grad.inputs.0
  class: wrong_value
  reason: exp overflows in a branch that does not count, and the gradient becomes NaN.

- cases: [ELU_just_below_zero_*, elu_just_below_zero_*, SELU_just_below_zero_f32, selu_just_below_zero_f32,
          ELU_sweep*f16*, elu_sweep*f16*]
  what: output
  class: wrong_value
  reason: ELU and SELU subtract 1 from exp(x), which cancels near zero.

- cases: [GELU_default, gelu_default, GELU_eval_transposed, gelu_eval_transposed, gelu_eval_offset, GELU_near_zero,
          gelu_near_zero, GELU_approximate_none, GELU_approximate_tanh, gelu_approximate_none, gelu_approximate_tanh,
          GELU_eval_offset, GELU_large, gelu_large, GELU_scalar, GELU_sweep*, gelu_sweep*]
  what: grad.inputs.0
  class: wrong_value
  reason: GELU's gradient has constants of six digits, which shows in f64.

- cases: [div_large_f16, div_sweep*_f16*]
  what: grad.inputs.1
  class: wrong_value
  reason: A divisor's gradient squares it, which overflows f16.

- cases: [ReLU_nan, relu_nan, ReLU_nan_kept, MaxPool1d_nan, max_pool1d_nan, MaxPool2d_nan, max_pool2d_nan, amax_nan]
  what: output
  class: wrong_value
  reason: Maxima swallow NaN.

- cases: [pow_kink_at_zero, pow_negative_base]
  what: output
  class: wrong_value
  reason: pow is exp(y * log(x)), so it is NaN unless the base is positive.
- cases: [pow_negative_base]
  what: grad.inputs.0
  class: wrong_value
  reason: pow is exp(y * log(x)), so it is NaN unless the base is positive.
- cases: [pow_kink_at_zero]
  what: grad.*
  class: wrong_value
  reason: pow is exp(y * log(x)), so it is NaN unless the base is positive.

- cases: [BatchNorm1d_empty_train, BatchNorm2d_empty_train, BatchNorm3d_empty]
  what: state.running_*
  class: wrong_value
  reason: Training on an empty batch makes the running statistics NaN.

- cases: [var_empty_axis]
  what: output
  class: wrong_value
  reason: The variance of no elements is 0, not NaN.

- cases: [arange_tenths_f64, arange_sweep*_step_0.*]
  what: output
  class: wrong_value
  reason: arange adds up its step, and with it the rounding errors.

- &fused_norms
  cases: [rms_norm_long_f16, LayerNorm_stalled_f16, RMSNorm_stalled_f16, LayerNorm_f32, LayerNorm_f16, LayerNorm_bf16,
          RMSNorm_f32, RMSNorm_f16, RMSNorm_bf16, rms_norm_f32, rms_norm_f16, rms_norm_bf16, LayerNorm_large_offset,
          RMSNorm_large_offset, rms_norm_large_offset, LayerNorm_long_f16, LayerNorm_long_bf16, RMSNorm_long_f16,
          RMSNorm_long_bf16, LayerNorm_large, RMSNorm_large, RMSNorm_small_f32, RMSNorm_small_bf16, rms_norm_small_f32,
          rms_norm_small_bf16, layer_norm_fusable_f32_contiguous, layer_norm_fusable_f16_contiguous,
          layer_norm_fusable_bf16_contiguous, rms_norm_fusable_f32_contiguous, rms_norm_fusable_f16_contiguous,
          rms_norm_fusable_bf16_contiguous, LayerNorm_sweep*, RMSNorm_sweep*, layer_norm_sweep*, rms_norm_sweep*]
  what: grad.*
  class: missing_gradient
  reason: The fused norms, which contiguous input gets, have no backward pass.

- cases: [scaled_dot_product_attention_equal_widths_f32, scaled_dot_product_attention_sweep*]
  what: grad.*
  class: missing_gradient
  reason: flash_attn has no backward pass.

- cases: [Conv2d_one_number_each, Conv2d_stride_3_groups_1, Conv2d_stride_3_groups_2, Conv2d_pointwise_stride_2,
          Conv2d_sweep*_stride_*, conv2d_sweep*_stride_*]
  what: error
  class: missing_gradient
  reason: conv2d's backward pass fails if the stride leaves unequal tails on the two axes.

- cases: [ConvTranspose2d_output_padding_by_dilation, conv_transpose2d_output_padding_by_dilation,
          ConvTranspose2d_sweep*_dilation_*_output_padding_*, conv_transpose2d_sweep*_dilation_*_output_padding_*]
  what: error
  class: missing_gradient
  reason: conv_transpose2d's backward pass fails if the output's padding reaches the stride.

- cases: [pow_integers]
  what: crash
  class: panic
  reason: pow takes the logarithm of integers, which is not implemented.

- cases: [Conv1d_zero_stride, MaxPool2d_zero_stride, AvgPool2d_zero_stride, max_pool2d_zero_stride,
          avg_pool2d_zero_stride, chunk_zero]
  what: crash
  class: panic
  reason: A stride or count of zero is divided by.

- cases: [Hardtanh_large, hardtanh_large, Hardsigmoid_kinks, Hardswish_kinks, Hardtanh_kinks, LeakyReLU_kinks,
          PReLU_kinks, ReLU_kinks, ReLU6_kinks, hardtanh_kinks, leaky_relu_kinks, relu_kinks, relu6_kinks,
          ReLU6_kink_at_six, hardsigmoid_kinks, hardswish_kinks, prelu_kinks, abs_kink, clamp_kinks,
          clamp_rounded_bounds_f16, Hardsigmoid_sweep*f16*, hardsigmoid_sweep*f16*, Hardtanh_sweep*f16*,
          hardtanh_sweep*f16*]
  what: grad.inputs.0
  class: convention
  reason: "Kinks have other slopes: 1 for relu and abs, and the mean of both sides for what is made of clamps."

- cases: [Upsample_rows_kept, interpolate_rows_kept, upsample_rows_kept, "*_sweep*_mode_bilinear*_scale_factor_1.*",
          "*_sweep*_mode_bilinear*_scale_factor_*x1.*"]
  what: output
  class: convention
  reason: Bilinear resizing applies the factor to an axis that keeps its length, which PyTorch copies.

- &integers
  cases: [div_integers]
  what: output
  class: convention
  reason: Integers divide to integers.

- &chunks
  cases: [chunk_dim_1, chunk_empty, chunk_sweep*]
  what: output
  class: convention
  reason: Chunks are as even as can be, and an empty axis gives none.

- cases: [BatchNorm3d_long_f16, batch_norm_long_f16, BatchNorm1d_stalled_f16, BatchNorm1d_f16_train,
          BatchNorm1d_bf16_train, BatchNorm1d_long_f16, BatchNorm1d_long_bf16, BatchNorm2d_f16_train,
          BatchNorm2d_bf16_train, BatchNorm2d_long_f16, BatchNorm2d_long_bf16, BatchNorm3d_f16, BatchNorm3d_bf16,
          BatchNorm*_sweep*f16*, batch_norm_sweep*f16*, Sequential_sweep*f16*]
  what: error
  class: convention
  reason: Batch norm cannot train with weights in half precision.

- cases: [Embedding_eval_transposed, embedding_transposed, NLLLoss_all_counted_transposed,
          nll_loss_all_counted_transposed, Embedding_sweep*_transposed*, embedding_sweep*_transposed*,
          NLLLoss_sweep*_transposed*, nll_loss_sweep*_transposed*, Sequential_sweep*_transposed*, gather_transposed,
          gather_sweep*_transposed*, scatter_transposed, scatter_sweep*_transposed*, scatter_add_transposed,
          scatter_add_sweep*_transposed*, index_select_transposed, index_select_sweep*_transposed*,
          index_add_transposed, index_add_sweep*_transposed*, sort_transposed, sort_sweep*_transposed*,
          argsort_transposed, argsort_sweep*_transposed*, flip_transposed, flip_sweep*_transposed*]
  what: error
  class: convention
  reason: Look-ups, scatters and sorts take only a contiguous tensor.

- cases: [Softmax_empty, LogSoftmax_empty, softmax_empty, log_softmax_empty, Softmax2d_empty,
          ReplicationPad3d_no_samples, CrossEntropyLoss_empty, cross_entropy_empty, ReplicationPad1d_empty,
          ReplicationPad2d_empty, amax_empty, cat_empty_vector, argmax_empty, argmin_empty, max_empty, min_empty,
          logsumexp_empty, logsumexp_empty_axis]
  what: error
  class: convention
  reason: Maxima, minima, padding with the edge and cat refuse some empty tensors.

- cases: [Dropout_p_1, Dropout_inplace, dropout_p_1, dropout_inplace, dropout_trains_by_default, Dropout_sweep*_p_1,
          dropout_sweep*_p_1]
  what: error
  class: convention
  reason: The dropout rate must be below 1.

- cases: [Hardtanh_crossed_bounds, hardtanh_crossed_bounds, ConvTranspose1d_zero_stride, Conv1d_kernel_too_large,
          ConvTranspose1d_output_padding_too_large, Conv2d_zero_dilation, ConvTranspose2d_zero_dilation,
          Conv2d_kernel_too_large, arange_wrong_direction, HuberLoss_zero_delta, huber_loss_zero_delta,
          BatchNorm1d_one_value, BatchNorm1d_wrong_rank, BatchNorm1d_one_row, BatchNorm1d_zero_eps,
          BatchNorm2d_one_value, BatchNorm2d_wrong_rank, BatchNorm2d_unbatched, BatchNorm3d_one_value,
          BatchNorm3d_wrong_rank, batch_norm_one_value, ReplicationPad1d_wrong_rank, ReplicationPad2d_wrong_rank,
          MaxPool2d_no_channels, AvgPool2d_no_channels, mean_integers, Flatten_crossed_axes, flatten_crossed_axes,
          flip_repeated_axis]
  what: raises
  class: convention
  reason: candle does not check this, and gives a result.

- cases: [scatter_default, scatter_f32, scatter_f16, scatter_bf16, scatter_offset, scatter_first_axis,
          scatter_negative_axis, scatter_one_tensor_twice, scatter_sweep*, scatter_add_one_tensor_twice,
          scatter_add_sweep*]
  what: grad.inputs.0
  class: wrong_value
  reason: scatter and scatter_add each have the other's gradient for the input.
- cases: [scatter_add_default, scatter_add_f32, scatter_add_f16, scatter_add_bf16, scatter_add_offset,
          scatter_add_first_axis, scatter_add_negative_axis, scatter_add_empty, scatter_add_repeats, scatter_add_sweep*]
  what: error
  class: missing_gradient
  reason: scatter_add's backward pass fails unless the index has the input's shape.

- &fewer_rows
  cases: [gather_fewer_rows]
  what: output
  class: wrong_value
  reason: gather reads other rows if the index has fewer than the input, along an axis between the first and `dim`.
- cases: [gather_smaller_index, gather_middle_axis, gather_fewer_rows, gather_sweep*]
  what: error
  class: missing_gradient
  reason: gather's backward pass fails if the index is smaller than the input along another axis.

- cases: ["*sort_nan_descending_*", argmax_*nan, argmin_*nan, max_nan, min_nan, max_whole_nan, min_whole_nan,
          max_of_two_nan, min_of_two_nan]
  what: output*
  class: wrong_value
  reason: Sorts, maxima and minima pass over NaN, and leave it anywhere.

- cases: [cumsum_nan]
  what: output
  class: wrong_value
  reason: cumsum is a matrix product, so a NaN spoils the sums before it too.

- cases: [logsumexp_infinite]
  what: output
  class: wrong_value
  reason: log_sum_exp subtracts an infinite maximum from itself.

- cases: [meshgrid_three_indexing_xy, meshgrid_sweep*_indexing_xy]
  what: output.*
  class: convention
  reason: meshgrid reverses all the axes for xy indexing, where PyTorch swaps the first two.

- cases: [SGD_empty, AdamW_empty]
  what: error
  class: convention
  reason: An optimiser cannot set a variable with no elements.

# Draws of `sweep --draws 10` that differ for their sizes or values, which a name does not show. A pattern for all such
# draws would excuse the whole module, so each is named in full.

- {<<: *saturated, what: output, cases: ["*::BCEWithLogitsLoss_sweep_f32_reduce_true_size_average_true"]}
- {<<: *saturated, what: grad.inputs.0, cases: ["*::BCEWithLogitsLoss_sweep_f32_reduce_true_size_average_true"]}
- {<<: *fused_norms, what: grad.*, cases: ["*::Sequential_sweep_f32_eval_offset"]}
- {<<: *fewer_rows, cases: ["*::gather_sweep"]}
- {<<: *chunks, what: output.*, cases: ["*::chunk_sweep_f32_dim_1"]}
- {<<: *integers, what: output, cases: ["*::div_sweep", "*::div_sweep_bf16"]}
- cases: ["*::scaled_dot_product_attention_sweep_f32_transposed_is_causal_true"]
  what: error
  class: convention
  reason: flash_attn's causal mask needs at least as many keys as queries.
