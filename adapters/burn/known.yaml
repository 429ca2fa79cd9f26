# Where burn 0.22.1 differs from PyTorch on its Flex backend. Each difference has a test in tests/findings that
# uses burn alone, and a row in docs/burn.md. Names with `_sweep` are for the draws of `sweep`.

# Wrong values

- &running_variance
  cases: ["BatchNorm*"]
  what: state.running_var
  reason: BatchNorm's running variance is the biased one.
  class: wrong_value
- &after_training
  <<: *running_variance
  cases: [BatchNorm*_affine_true_track_running_stats_true, BatchNorm*_running_momentum_0.35, BatchNorm*_initial,
          BatchNorm*_sweep*_steps*]
  what: output
- {<<: *after_training, what: grad.inputs.0}
- {<<: *after_training, what: grad.weight}

- cases: [BatchNorm1d_empty_train, BatchNorm2d_empty_train, BatchNorm3d_empty]
  what: state.running_mean
  reason: Training on an empty batch turns BatchNorm's running statistics to NaN.
  class: wrong_value

- &grouped
  cases: [Conv1d_all_options, Conv1d_stride_2_groups_2, Conv1d_stride_3_groups_2, Conv1d_sweep*_groups_*_stride_*]
  what: grad.weight
  reason: A grouped conv1d has a wrong weight gradient when its stride leaves a tail.
  class: wrong_value
- {<<: *grouped, cases: [conv1d_all_options, conv1d_sweep*_groups_*_stride_*], what: grad.inputs.1}

- &same
  cases: [Conv1d_same_dilated, Conv2d_same_dilated, Conv3d_same_dilated, Conv1d_padding_same_dilation_2,
          Conv2d_same_even_padding_mode_zeros, Conv*d_sweep*_dilation_*_padding_same*]
  what: output
  reason: Same padding ignores the dilation.
  class: wrong_value
# Where too little padding leaves less than the kernel spans, the output's size wraps round.
- {<<: *same, cases: Conv*d_sweep*_dilation_*_padding_same*, what: error, class: panic}

- cases: ["*AvgPool*_stalled*_f16", "*avg_pool*_stalled_f16", "*AvgPool*_overflowing_sum_f16",
          "*avg_pool*_overflowing_sum_f16", "*AvgPool*_sweep*_f16*", "*avg_pool*_sweep*_f16*",
          avg_pool2d_long_f16, AdaptiveAvgPool2d_long_f16, AdaptiveAvgPool3d_long_f16, adaptive_avg_pool1d_long_f16,
          adaptive_avg_pool3d_long_f16]
  what: output
  reason: Average pooling sums in f16.
  class: wrong_value

- &half_products
  cases: [conv1d_stalled_f16, conv2d_stalled_f16]
  what: output
  reason: Some convolutions and matrix products sum in f16.
  class: wrong_value
- <<: *half_products
  cases: [Linear_stalled_f16, Conv1d_stalled_f16, ConvTranspose1d_stalled_f16, Conv1d_sweep*_f16*]
  what: grad.weight

- &half_division
  cases: [softmax_long_f16, softmin_long_f16, RMSNorm_large, scaled_dot_product_attention_long_f16, softmax_sweep*_f16*,
          softmin_sweep*_f16*, RMSNorm_sweep*_f16*, rms_norm_sweep*_f16*, LocalResponseNorm_sweep*_f16*,
          local_response_norm_sweep*_f16*, Softmax_long_zeros]
  what: grad.inputs.0
  reason: A divisor's gradient is lost in f16 once its square overflows.
  class: wrong_value
- {<<: *half_division, cases: [div_large_f16, scaled_dot_product_attention_long_f16], what: grad.inputs.1}

- &half_norms
  cases: [CosineSimilarity_large_f16, PairwiseDistance_large_f16, cosine_similarity_large_f16,
          pairwise_distance_large_f16, normalize_large_f16, CosineSimilarity_sweep*_f16*, PairwiseDistance_sweep*_f16*,
          cosine_similarity_sweep*_f16*, pairwise_distance_sweep*_f16*, normalize_sweep*_f16*]
  what: output
  reason: Vector norms square in f16, which overflows or underflows.
  class: wrong_value
- {<<: *half_norms, what: grad.inputs.*}
- <<: *half_norms
  cases: [CosineSimilarity_small_f16, PairwiseDistance_small_f16, cosine_similarity_small_f16,
          pairwise_distance_small_f16, normalize_small_f16]

- &broadcast_length
  cases: [CosineSimilarity_broadcast_along_dim, cosine_similarity_broadcast_along_dim]
  what: output
  reason: Cosine similarity takes a vector's length before it is broadcast, and its products after.
  class: wrong_value
- {<<: *broadcast_length, what: grad.inputs.0}

- &near_zero
  cases: [ELU_just_below_zero_*, CELU_just_below_zero_*, SELU_just_below_zero_*, elu_just_below_zero_*,
          celu_just_below_zero_*, selu_just_below_zero_*, ELU_sweep*f16*, CELU_sweep*f16*, SELU_sweep*f16*,
          elu_sweep*f16*, celu_sweep*f16*, selu_sweep*f16*]
  what: output
  reason: ELU, CELU and SELU subtract 1 from exp(x), which cancels near zero.
  class: wrong_value

- cases: [CELU_large, CELU_large_f32, ELU_large, ELU_large_f32, SELU_large, SELU_large_f32, celu_large, celu_large_f32,
          elu_large, elu_large_f32, selu_large, selu_large_f32, ELU_sweep*_f16*, CELU_sweep*_f16*, SELU_sweep*_f16*,
          elu_sweep*_f16*, celu_sweep*_f16*, selu_sweep*_f16*]
  what: grad.inputs.0
  reason: ELU, CELU and SELU have a NaN gradient where exp overflows.
  class: wrong_value

- cases: [CosineSimilarity_kink_at_zero, PairwiseDistance_kink_at_zero, cosine_similarity_kink_at_zero,
          pairwise_distance_kink_at_zero, normalize_kink_at_zero, TripletMargin*Loss_one_tensor_twice,
          triplet_margin*_loss_one_tensor_twice, repeats::TripletMargin*Loss_sweep*,
          repeats::triplet_margin*_loss_sweep*]
  what: grad.inputs.*
  reason: The norm of a zero vector has a NaN gradient.
  class: wrong_value

- cases: pow_kink_at_zero
  what: grad.inputs.*
  reason: A power of zero has NaN or infinite gradients.
  class: wrong_value

- &broadcast_fill
  cases: masked_fill_input_broadcast
  what: grad.inputs.0
  reason: mask_fill gives a broadcast input a gradient of the mask's shape.
  class: wrong_value

- &clamped_target
  cases: [KLDivLoss_target_above_one, kl_div_target_above_one, KLDivLoss_negative_target, kl_div_negative_target]
  what: output
  reason: KLDivLoss clamps its target to between 0 and 1 inside the logarithm.
  class: wrong_value

- &no_labels
  cases: [CTCLoss_no_labels, ctc_loss_no_labels]
  what: output
  reason: CTCLoss's mean divides by a target length of zero.
  class: wrong_value

- cases: [Fold_nan, fold_nan]
  what: output
  reason: Fold spreads a NaN over its whole window.
  class: wrong_value

- &one_row
  cases: affine_grid_one_row_align_corners_true
  what: output
  reason: affine_grid_2d gives NaN for an axis of one element.
  class: wrong_value
- {<<: *one_row, what: grad.inputs.0}

- cases: var_empty_axis
  what: output
  reason: The variance of nothing is 0, not NaN.
  class: wrong_value

- cases: [max_of_two_nan, min_of_two_nan]
  what: output
  reason: max_pair and min_pair swallow a NaN in their second operand.
  class: wrong_value

# Missing gradients

- &small_variance
  cases: [GaussianNLLLoss_eps_1.2, GaussianNLLLoss_tiny_variance, gaussian_nll_loss_eps_1.2,
          gaussian_nll_loss_tiny_variance, GaussianNLLLoss_sweep*_eps_*, gaussian_nll_loss_sweep*_eps_*]
  what: grad.inputs.2
  reason: GaussianNLLLoss gives a variance below eps no gradient.
  class: missing_gradient
# In these the variance is the input again.
- <<: *small_variance
  cases: ["repeats::GaussianNLLLoss_sweep*_eps_*", "repeats::gaussian_nll_loss_sweep*_eps_*"]
  what: grad.inputs.0

# Panics

- cases: [MultiheadAttention_empty, TransformerEncoderLayer_empty, TransformerEncoder_empty,
          TransformerDecoderLayer_empty, TransformerDecoder_empty]
  what: crash
  reason: Linear on an empty batch of sequences is a segmentation fault.
  class: panic

- &two_values
  cases: [GroupNorm_two_values, InstanceNorm1d_two_values, GroupNorm_empty, InstanceNorm*_no_samples,
          group_norm_no_samples, instance_norm_no_samples]
  what: error
  reason: GroupNorm and InstanceNorm take the number of elements for the rank, and refuse two or fewer.
  class: panic

- &few_chunks
  cases: chunk_dim_1
  what: error
  reason: chunk panics when the pieces run out early, as with 4 elements in 3 chunks.
  class: panic

- cases: [CrossEntropyLoss_ignores_255, CrossEntropyLoss_sweep*_ignore_index_255*]
  what: error
  reason: CrossEntropyLoss looks up a pad token as a class before it masks it.
  class: panic

- cases: [ReflectionPad1d_empty, ReflectionPad2d_empty, ReflectionPad3d_no_samples]
  what: error
  reason: Reflection padding refuses an empty axis that it does not pad.
  class: panic

- cases: grid_sample_empty
  what: error
  reason: grid_sample_2d panics on an empty batch.
  class: panic

- cases: [Unfold_empty, unfold_empty]
  what: crash
  reason: Unfold's backward pass panics on an empty batch.
  class: panic

- cases: [reshape_empty, stack_empty]
  what: error
  reason: A size of 0 in reshape means "as before", and stack and unsqueeze_dim go through it.
  class: panic

- cases: [expand_empty, expand_no_samples, narrow_empty, meshgrid_empty]
  what: error
  reason: expand, meshgrid and narrow refuse a size of 0.
  class: panic

- cases: ["*_mode_nearest-exact", "*_sweep*_mode_nearest-exact*"]
  what: error
  reason: Flex lacks the NearestExact mode of interpolate.
  class: panic

- cases: [grid_sample_mode_nearest_*, grid_sample_ties, grid_sample_sweep*_mode_nearest*]
  what: error
  reason: With autodiff, grid_sample_2d lacks the Nearest mode.
  class: panic

- cases: [Conv3d_padding_same, Conv3d_sweep*_padding_same*]
  what: error
  reason: Conv3d lacks same padding for an even kernel.
  class: panic

- &refused
  cases: [Dropout_p_1, Dropout_inplace, dropout_p_1, dropout_inplace, dropout_trains_by_default,
          MultiheadAttention_all_dropped, TransformerEncoderLayer_all_dropped, TransformerDecoderLayer_all_dropped,
          SmoothL1Loss_beta_0, smooth_l1_loss_beta_0, Hardtanh_one_bound, hardtanh_one_bound,
          CrossEntropyLoss_zero_weight, BatchNorm*_momentum_above_one, Dropout_sweep*_p_1, dropout_sweep*_p_1*,
          MultiheadAttention_sweep*_dropout_1*, MultiheadAttention_sweep*_eval*_dropout_*,
          Transformer*Layer_sweep*_dropout_1*, SmoothL1Loss_sweep*_beta_0, SmoothL1Loss_sweep*_beta_0_*,
          smooth_l1_loss_sweep*_beta_0, smooth_l1_loss_sweep*_beta_0_*, Hardtanh_sweep*_inf*, hardtanh_sweep*_inf*,
          CrossEntropyLoss_sweep*_weight, BatchNorm*_sweep*_momentum_1.*]
  what: error
  reason: A dropout of 1, a beta of 0, an infinite bound, a class weight of 0 and a momentum above 1 are refused.
  class: panic

- cases: [cumprod_empty, flip_empty]
  what: crash
  reason: The backward pass through a flipped empty tensor reads past its end.
  class: panic

- cases: [fft.rfft_empty_signal]
  what: error
  reason: rfft divides by the length of an empty signal.
  class: panic

- cases: [stft_sweep*_hop_length_*]
  what: error
  reason: stft refuses a hop that is longer than the window.
  class: panic

# Conventions

- cases: [max_of_two_equal, min_of_two_equal]
  what: grad.inputs.*
  reason: Of two equal operands, the first gets the whole gradient.
  class: convention

- cases: [CosineAnnealingLR_sweep*, ExponentialLR_sweep*, LinearLR_sweep*]
  what: error
  reason: These schedules refuse a rate or a gamma above 1.
  class: convention

- &causal
  cases: [scaled_dot_product_attention_causal, scaled_dot_product_attention_causal_more_queries,
          scaled_dot_product_attention_causal_without_heads, scaled_dot_product_attention_sweep*_is_causal_true*]
  what: output
  reason: The causal mask is aligned at the last query and key, not the first.
  class: convention
- {<<: *causal, what: grad.inputs.*}
- {<<: *causal, cases: "scaled_dot_product_attention_*_sample*_is_causal_true"}

- &hidden_row
  cases: MultiheadAttention_row_fully_masked
  what: output.0
  reason: A query whose keys are all masked attends to them equally.
  class: convention
- {<<: *hidden_row, what: grad.*}

- &rounded_steps
  cases: [scaled_dot_product_attention_long_bf16, scaled_dot_product_attention_sweep*_bf16*]
  what: grad.inputs.*
  reason: With autodiff, attention rounds each step to bf16, where PyTorch works in f32.
  class: convention
- {<<: *rounded_steps, cases: MultiheadAttention_sweep*_bf16*_need_weights_false*, what: grad.*}

- &scale
  cases: ["*_scaled", "*_scaled_mode_*_recompute_scale_factor_null"]
  what: output
  reason: interpolate takes its scale from the sizes, as with recompute_scale_factor=True.
  class: convention
- {<<: *scale, what: grad.inputs.0}
- {<<: *scale, cases: ["*_line_rounded_scale_factor_*", "*_large_rounded", "*_bicubic_rounded"]}
- &fractional_scale
  <<: *scale
  cases: [Upsample_sweep*_scale_factor_*.*, UpsamplingNearest2d_sweep*_scale_factor_*.*,
          interpolate_sweep*_scale_factor_*.*, upsample_sweep*_scale_factor_*.*]
- {<<: *fractional_scale, what: grad.inputs.0}

- cases: [Upsample_whole_product, UpsamplingBilinear2d_whole_product, UpsamplingNearest2d_whole_product,
          interpolate_whole_product, upsample_whole_product, UpsamplingBilinear2d_sweep*_scale_factor_*1.4*,
          UpsamplingBilinear2d_sweep*_scale_factor_*0.7*]
  what: output
  reason: A scale factor is an f32, so its product with a size can fall short of a whole number.
  class: convention

- cases: [Upsample_line_on_border_f32, interpolate_line_on_border_f32, Upsample_sweep*_size_46,
          interpolate_sweep*_size_46]
  what: grad.inputs.0
  reason: On the border between two inputs, nearest interpolation takes the exact index, and PyTorch a rounded one.
  class: convention

- cases: ["CTCLoss_*", "ctc_loss_*"]
  what: grad.inputs.0
  reason: CTCLoss gives the true derivative, to which PyTorch adds exp(log_probs).
  class: convention

- &kinks
  cases: [Hardsigmoid_kinks, Hardswish_kinks, Hardtanh_kinks, Hardtanh_large, LeakyReLU_kinks, PReLU_kinks, ReLU6_kinks,
          ReLU6_kink_at_six, RReLU_kink, RReLU_drawn_at_zero, SELU_kinks, hardsigmoid_kinks, hardswish_kinks,
          hardtanh_kinks, hardtanh_large, leaky_relu_kinks, prelu_kinks, relu6_kinks, rrelu_kink, selu_kinks,
          MultiMarginLoss_kink, multi_margin_loss_kink, Hardtanh_sweep*f16*, hardtanh_sweep*f16*]
  what: grad.inputs.0
  reason: Exactly at a kink, the gradient is that of the other side.
  class: convention
- {<<: *kinks, cases: [MarginRankingLoss_kink, margin_ranking_loss_kink], what: grad.inputs.*}
# The slopes at zero show only in the gradient, but their law is reported under this name.
- {<<: *kinks, cases: RReLU_drawn_at_zero, what: output}

- &even_window
  cases: [LocalResponseNorm_size_2, LocalResponseNorm_size_4, local_response_norm_size_2, local_response_norm_size_4]
  what: output
  reason: LocalResponseNorm puts the odd channel of an even window after the centre, as ONNX does, not before.
  class: convention
- {<<: *even_window, what: grad.inputs.0}
- {<<: *even_window, cases: [LocalResponseNorm_nan, local_response_norm_nan]}

- cases: [amax_ties, max_whole_ties, min_whole_ties]
  what: grad.inputs.0
  reason: The first of equal maxima gets the whole gradient.
  class: convention

- &short_length
  cases: [CosineSimilarity_eps_2, CosineSimilarity_tiny, cosine_similarity_eps_2, cosine_similarity_tiny,
          CosineSimilarity_sweep*_eps_*, cosine_similarity_sweep*_eps_*]
  what: grad.inputs.*
  reason: A length below eps is a constant in the gradient of cosine similarity.
  class: convention

- &cosine_eps
  cases: [CosineEmbeddingLoss_tiny, cosine_embedding_loss_tiny]
  what: output
  reason: CosineEmbeddingLoss does not add 1e-12 to each squared length.
  class: convention
- {<<: *cosine_eps, what: grad.inputs.*}

- &triplet_eps
  cases: [TripletMargin*Loss_tiny, triplet_margin*_loss_tiny]
  what: grad.inputs.*
  reason: TripletMarginLoss does not add 1e-6 to each difference.
  class: convention

- &batch_mean
  cases: [KLDivLoss_broadcast_batchmean, kl_div_broadcast_batchmean]
  what: output
  reason: KLDivLoss's batch mean divides by the batch after broadcasting, not by the input's.
  class: convention
- {<<: *batch_mean, what: grad.inputs.0}

- cases: [HingeEmbeddingLoss_nan, hinge_embedding_loss_nan]
  what: output
  reason: HingeEmbeddingLoss takes any target but 1 as -1, where PyTorch adds both terms.
  class: convention

- cases: [clamp_crossed_bounds, clamp_sweep*_max_*_min_*]
  what: output
  reason: With crossed bounds, clamp gives min and not max.
  class: convention

- cases: [split_empty, split_sections, chunk_empty]
  what: output
  reason: split and chunk leave out empty pieces.
  class: convention

- cases: ["*_kernel_too_large", "*ool*d_padding_too_large", ConvTranspose*_output_padding_too_large,
          Conv*_same_with_stride, MaxPool2d_no_channels, AvgPool2d_no_channels]
  what: raises
  reason: Windows that PyTorch refuses are accepted.
  class: convention

- cases: [BatchNorm*_one_value, BatchNorm1d_one_row, InstanceNorm*_one_value, instance_norm_bare_one_value]
  what: raises
  reason: Normalising a single value is accepted.
  class: convention

- cases: [bmm_no_broadcast, scaled_dot_product_attention_groups_not_enabled, grid_sample_unequal_batches,
          grid_sample_three_coordinates, RNN_no_steps, LSTM_no_steps,
          sum_repeated_axis, mean_repeated_axis, amax_repeated_axis]
  what: raises
  reason: Shapes and axes that PyTorch refuses are accepted.
  class: convention

- cases: [Softshrink_negative_lambd, softshrink_negative_lambd, HuberLoss_zero_delta, huber_loss_zero_delta,
          TripletMargin*Loss_zero_margin, triplet_margin*_loss_zero_margin, BCELoss_input_above_one,
          binary_cross_entropy_input_above_one, GaussianNLLLoss_negative_variance, gaussian_nll_loss_negative_variance,
          CTCLoss_input_too_long, ctc_loss_input_too_long, SoftMarginLoss_target_gradient,
          soft_margin_loss_target_gradient, scaled_dot_product_attention_unfused_causal_mask,
          masked_fill_large_half]
  what: raises
  reason: Options and values that PyTorch refuses are accepted.
  class: convention

# Draws of `sweep --draws 10` that differ for their sizes or values, which a name does not show. A pattern for all such
# draws would excuse the whole module, so each is named in full.

- {<<: *no_labels, what: output, cases: ["*::CTCLoss_sweep_f32_transposed"]}
- <<: *cosine_eps
  what: output
  cases: ["*::CosineEmbeddingLoss_sweep_eval_offset", "*::cosine_embedding_loss_sweep_margin_-0.8",
          "*::cosine_embedding_loss_sweep_bf16_offset"]
- <<: *cosine_eps
  what: grad.inputs.*
  cases: ["*::CosineEmbeddingLoss_sweep_eval_offset", "*::cosine_embedding_loss_sweep_margin_-0.8",
          "*::cosine_embedding_loss_sweep_bf16_offset"]
- {<<: *short_length, what: grad.inputs.*, cases: ["*::CosineSimilarity_sweep_bf16_transposed"]}
- <<: *broadcast_length
  what: output
  cases: ["*::CosineSimilarity_sweep_f32_dim_-1", "*::CosineSimilarity_sweep_eval_offset"]
- <<: *broadcast_length
  what: grad.inputs.0
  cases: ["*::CosineSimilarity_sweep_f32_dim_-1", "*::CosineSimilarity_sweep_eval_offset"]
- {<<: *small_variance, what: grad.inputs.2, cases: ["*::GaussianNLLLoss_sweep"]}
- {<<: *two_values, what: error, cases: ["*::InstanceNorm1d_sweep_offset"]}
- <<: *batch_mean
  what: output
  cases: ["*::KLDivLoss_sweep_reduction_batchmean", "*::kl_div_sweep_bf16_reduction_batchmean"]
- <<: *batch_mean
  what: grad.inputs.0
  cases: ["*::KLDivLoss_sweep_reduction_batchmean", "*::kl_div_sweep_bf16_reduction_batchmean"]
- <<: *clamped_target
  what: output
  cases: ["*::KLDivLoss_sweep", "*::KLDivLoss_sweep_reduction_sum", "*::KLDivLoss_sweep_f16",
          "*::kl_div_sweep_transposed_reduction_sum", "*::kl_div_sweep_bf16"]
- <<: *even_window
  what: output
  cases: ["*::LocalResponseNorm_sweep_eval_offset_beta_0.4_k_2.5",
          "*::LocalResponseNorm_sweep_offset_alpha_0.7_beta_0.4_k_2.5",
          "*::LocalResponseNorm_sweep_eval_transposed_alpha_0.7_beta_0.4_k_0.75",
          "*::LocalResponseNorm_sweep_f16_eval_alpha_0.21_beta_0.4_k_2.5",
          "*::LocalResponseNorm_sweep_bf16_transposed_alpha_0.7_beta_0.4_k_5.0",
          "*::local_response_norm_sweep_transposed_alpha_1.4_beta_0.4_k_2.5",
          "*::local_response_norm_sweep_alpha_0.7_beta_0.4_k_2.5"]
- <<: *even_window
  what: grad.inputs.0
  cases: ["*::LocalResponseNorm_sweep_eval_offset_beta_0.4_k_2.5",
          "*::LocalResponseNorm_sweep_offset_alpha_0.7_beta_0.4_k_2.5",
          "*::LocalResponseNorm_sweep_eval_transposed_alpha_0.7_beta_0.4_k_0.75",
          "*::LocalResponseNorm_sweep_bf16_transposed_alpha_0.7_beta_0.4_k_5.0",
          "*::local_response_norm_sweep_transposed_alpha_1.4_beta_0.4_k_2.5",
          "*::local_response_norm_sweep_alpha_0.7_beta_0.4_k_2.5"]
- {<<: *hidden_row, what: output.*, cases: ["*::MultiheadAttention_sweep_eval_attn_mask_bias_false_key_padding_mask"]}
- {<<: *hidden_row, what: grad.*, cases: ["*::MultiheadAttention_sweep_eval_attn_mask_bias_false_key_padding_mask"]}
- <<: *refused
  what: error
  cases: ["*::TransformerDecoder_sweep_f16_tgt_is_causal_false_tgt_key_padding_mask",
          "*::TransformerEncoder_sweep_eval_mask"]
- <<: *triplet_eps
  what: grad.inputs.*
  cases: ["*::TripletMarginLoss_sweep", "*::TripletMarginLoss_sweep_bf16_margin_0.3",
          "*::TripletMarginWithDistanceLoss_sweep_margin_0.09_reduction_sum", "*::triplet_margin_loss_sweep_margin_3",
          "*::triplet_margin_with_distance_loss_sweep_offset", "*::triplet_margin_with_distance_loss_sweep_f32"]
- {<<: *one_row, what: output, cases: ["*::affine_grid_sweep_align_corners_true"]}
- {<<: *one_row, what: grad.inputs.0, cases: ["*::affine_grid_sweep_align_corners_true"]}
- <<: *few_chunks
  what: error
  cases: ["*::chunk_sweep_transposed_dim_-1", "*::chunk_sweep_f16_dim_1", "*::chunk_sweep_dim_1"]
- <<: *broadcast_fill
  what: grad.inputs.0
  cases: ["*::masked_fill_sweep_f32", "*::masked_fill_sweep", "*::masked_fill_sweep_offset"]
- {<<: *half_products, what: grad.weight, cases: ["*::Conv2d_sweep_f16"]}
- {<<: *half_products, what: grad.inputs.0, cases: ["*::ConvTranspose2d_sweep_f16"]}
- {<<: *hidden_row, what: output, cases: ["*::TransformerEncoderLayer_sweep_dropout_0_src_mask"]}
- {<<: *hidden_row, what: grad.*, cases: ["*::TransformerEncoderLayer_sweep_dropout_0_src_mask"]}

# burn has no error to return, and a panic does not show that the input was checked.
- cases: [CELU_zero_alpha, celu_zero_alpha, Hardtanh_crossed_bounds, hardtanh_crossed_bounds, PReLU_wrong_channels,
          prelu_wrong_channels, RReLU_crossed_range, rrelu_crossed_range, LogSoftmax_dim_out_of_range,
          Softmax_dim_out_of_range, Softmin_dim_out_of_range, log_softmax_dim_out_of_range, softmax_dim_out_of_range,
          softmin_dim_out_of_range, GLU_odd_length, glu_odd_length, GLU_scalar, glu_scalar, add_unequal_shapes,
          div_unequal_shapes, mul_unequal_shapes, pow_unequal_shapes, sub_unequal_shapes, masked_fill_unequal_shapes,
          tril_vector, triu_vector, MultiheadAttention_heads_do_not_divide, MultiheadAttention_wrong_features,
          MultiheadAttention_fewer_values_than_keys, scaled_dot_product_attention_wrong_key_width,
          scaled_dot_product_attention_wrong_mask, MultiheadAttention_narrow_keys, MultiheadAttention_other_values,
          Conv1d_wrong_channels, ConvTranspose1d_wrong_channels, Conv1d_groups_do_not_divide,
          ConvTranspose1d_groups_do_not_divide, Conv1d_zero_stride, ConvTranspose1d_zero_stride, Conv2d_wrong_channels,
          ConvTranspose2d_wrong_channels, Conv2d_groups_do_not_divide, ConvTranspose2d_groups_do_not_divide,
          Conv2d_zero_dilation, ConvTranspose2d_zero_dilation, Conv3d_wrong_channels, ConvTranspose3d_wrong_channels,
          conv1d_wrong_bias, conv_transpose1d_wrong_bias, conv2d_wrong_groups, conv_transpose2d_wrong_groups,
          conv3d_wrong_channels, conv_transpose3d_wrong_channels, Unfold_kernel_too_large, unfold_kernel_too_large,
          Fold_wrong_block_count, fold_wrong_block_count, Fold_wrong_block_size, fold_wrong_block_size,
          conv1d_weight_of_one_group, conv3d_weight_of_one_group, conv1d_weight_of_two_groups,
          conv2d_weight_of_two_groups, conv3d_weight_of_two_groups, Fold_too_many_for_stride, fold_too_many_for_stride,
          Fold_too_few_for_padding, fold_too_few_for_padding, Fold_columns_of_dilation, fold_columns_of_dilation,
          Fold_columns_of_stride, fold_columns_of_stride, Fold_columns_of_padding, fold_columns_of_padding,
          one_hot_too_few_classes, CosineSimilarity_unequal_shapes, PairwiseDistance_unequal_shapes,
          cosine_similarity_unequal_shapes, pairwise_distance_unequal_shapes, CosineSimilarity_axis_out_of_range,
          cosine_similarity_axis_out_of_range, normalize_axis_out_of_range, Dropout_p_above_one, dropout_negative_p,
          Embedding_index_too_large, Embedding_negative_index, embedding_index_too_large, Linear_wrong_features,
          Linear_scalar, linear_wrong_features, linear_wrong_bias, bmm_wrong_inner_axis, matmul_wrong_inner_axis,
          bmm_unequal_batches, matmul_unequal_batches, HuberLoss_unequal_shapes, L1Loss_unequal_shapes,
          MSELoss_unequal_shapes, SmoothL1Loss_unequal_shapes, huber_loss_unequal_shapes, l1_loss_unequal_shapes,
          mse_loss_unequal_shapes, smooth_l1_loss_unequal_shapes, SmoothL1Loss_negative_beta,
          smooth_l1_loss_negative_beta, KLDivLoss_unequal_shapes, kl_div_unequal_shapes,
          CrossEntropyLoss_negative_class, cross_entropy_negative_class, HingeEmbeddingLoss_unequal_shapes,
          SoftMarginLoss_unequal_shapes, hinge_embedding_loss_unequal_shapes, soft_margin_loss_unequal_shapes,
          MultiMarginLoss_cubed, multi_margin_loss_cubed, MultiMarginLoss_class_too_large,
          multi_margin_loss_class_too_large, CTCLoss_target_too_long, ctc_loss_target_too_long,
          CTCLoss_blank_out_of_range, ctc_loss_blank_out_of_range, BatchNorm1d_wrong_channels,
          InstanceNorm1d_wrong_channels, BatchNorm1d_too_few_channels, InstanceNorm1d_too_few_channels,
          BatchNorm1d_zero_eps, BatchNorm2d_wrong_channels, InstanceNorm2d_wrong_channels, batch_norm_wrong_statistics,
          LayerNorm_wrong_shape, RMSNorm_wrong_shape, layer_norm_wrong_shape, rms_norm_wrong_shape,
          layer_norm_wrong_weight, rms_norm_wrong_weight, GroupNorm_groups_do_not_divide, GroupNorm_wrong_channels,
          GroupNorm_vector, group_norm_groups_do_not_divide, LocalResponseNorm_wrong_rank,
          local_response_norm_wrong_rank, InstanceNorm1d_other_width, InstanceNorm2d_other_width,
          InstanceNorm3d_other_width, ReflectionPad1d_too_wide, ReflectionPad2d_too_wide, ReflectionPad3d_too_wide,
          pad_too_many_axes, conv_transpose2d_bare_wrong_channels, Flatten_bare_vector, AvgPool2d_zero_stride,
          MaxPool2d_zero_stride, avg_pool2d_zero_stride, max_pool2d_zero_stride, GRU_wrong_features,
          LSTM_wrong_features, RNN_wrong_features, GRU_wrong_state, RNN_wrong_state, LSTM_wrong_state,
          GRUCell_unequal_batches, RNNCell_unequal_batches, GRUCell_wrong_features, LSTMCell_wrong_features,
          RNNCell_wrong_features, LSTMCell_wrong_state, amax_axis_out_of_range, mean_axis_out_of_range,
          sum_axis_out_of_range, var_axis_out_of_range, amax_empty_axis, Upsample_no_size, interpolate_no_size,
          upsample_no_size, Upsample_size_and_scale, interpolate_size_and_scale, upsample_size_and_scale,
          UpsamplingBilinear2d_no_size, UpsamplingNearest2d_no_size, UpsamplingBilinear2d_size_beside_factor,
          UpsamplingNearest2d_size_beside_factor, Flatten_crossed_axes, flatten_crossed_axes, Flatten_axis_out_of_range,
          flatten_axis_out_of_range, Unflatten_wrong_product, Unflatten_two_inferred, PixelShuffle_wrong_channels,
          pixel_shuffle_wrong_channels, PixelUnshuffle_wrong_width, pixel_unshuffle_wrong_width, reshape_wrong_count,
          reshape_two_inferred, reshape_ambiguous_empty, transpose_axis_out_of_range, permute_repeated_axis,
          unsqueeze_axis_out_of_range, expand_axis_not_one, expand_too_few_axes, expand_new_axis_inferred,
          cat_unequal_shapes, stack_unequal_shapes, cat_axis_out_of_range, stack_axis_out_of_range, chunk_zero,
          split_zero, split_wrong_sections, narrow_past_the_end, TransformerEncoderLayer_wrong_features,
          TransformerDecoderLayer_unequal_batches, TransformerEncoder_wrong_features, TransformerDecoder_wrong_features,
          einsum_unequal_sizes, einsum_wrong_rank, einsum_unknown_letter, einsum_missing_operand,
          gather_place_too_large, gather_negative_place, gather_index_too_large, scatter_place_too_large,
          scatter_add_place_too_large, scatter_negative_place, scatter_add_negative_place, scatter_source_too_small,
          scatter_add_source_too_small, index_select_place_too_large, index_select_negative_place,
          index_add_place_too_large, index_add_wrong_source, sort_axis_out_of_range, argsort_axis_out_of_range,
          topk_too_many, argmax_empty_axis, argmin_empty_axis, max_empty_axis, min_empty_axis, argmin_axis_out_of_range,
          argmax_axis_out_of_range, max_axis_out_of_range, min_axis_out_of_range, cumsum_axis_out_of_range,
          cumprod_axis_out_of_range, flip_repeated_axis, roll_too_few_shifts]
  what: error
  reason: Invalid input is met with a panic, where PyTorch raises an error.
  class: panic
- {<<: *half_products, what: grad.weight, cases: ["*::Conv2d_sweep_f16_padding_same"]}
- <<: *hidden_row
  what: output
  cases: &masked_layer ["*::TransformerEncoderLayer_sweep_eval_offset_dim_feedforward_9_dropout_0_layer_norm_eps_0.3_norm_first_true_src_mask"]
- {<<: *hidden_row, what: grad.*, cases: *masked_layer}

- cases: [Adam_large_gradient, RMSprop_large_gradient]
  what: output
  reason: Adam and RMSprop square the gradient in f16 before they scale it, which overflows.
  class: wrong_value
