# Hard inputs with every option at its default, so that a side which lacks the options still meets them.
x-classes: &classes {values: [1, 4, 2, 0, 1, 3], dtype: i64}

defaults: {each: [CrossEntropyLoss, NLLLoss, cross_entropy, nll_loss], desc: all_counted, input_size: [6, 5], target: *classes}
cases:
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - desc: saturated
    each: [BCEWithLogitsLoss, MultiLabelSoftMarginLoss, binary_cross_entropy_with_logits, multilabel_soft_margin_loss]
    inputs: [{values: [[-100, -20, 1, 20, 100]]}]
    target: {values: [[0, 1, 1, 0, 1]]}
    dtype: [f64, f32]
---
# Windows that tile the input exactly, and whole factors: all that some backward passes take.
defaults: {desc: tiled, options: {kernel_size: 2}}
cases:
  - {each: [AvgPool1d, MaxPool1d, avg_pool1d, max_pool1d], input_size: [2, 3, 6]}
  - {each: [AvgPool2d, MaxPool2d, avg_pool2d, max_pool2d], input_size: [2, 3, 4, 6]}
  - {each: [AvgPool3d, MaxPool3d, avg_pool3d, max_pool3d], input_size: [2, 1, 2, 4, 6]}
  - each: [Upsample, UpsamplingNearest2d, interpolate, upsample]
    options: {scale_factor: 3}
    input_size: [2, 3, 2, 4]
    layout: [transposed, offset]
  - {each: [Upsample, interpolate, upsample], desc: tiled_line, options: {scale_factor: 3}, input_size: [2, 3, 4]}
---
# Fused attention kernels want one width, f32, and often a single sample.
x-heads: &heads {shape: [1, 2, 3, 4]}
x-more: &more {shape: [1, 2, 5, 4]}
x-batch: &batch {shape: [2, 2, 3, 4]}
x-longer: &longer {shape: [2, 2, 5, 4]}

defaults: {functional_name: scaled_dot_product_attention, dtype: f32, no_grad: true, matrix: {is_causal: [false, true]}}
cases:
  - {desc: one_sample, inputs: [*heads, *more, *more], layout: [contiguous, transposed, offset]}
  - {desc: two_samples, inputs: [*batch, *longer, *longer]}
---
# A power that is computed as exp(y * log(x)) is NaN for every negative base.
- {functional_name: pow, desc: negative_base, inputs: [{values: [-2, -1.5, 3]}, {values: [2, 3, 2], requires_grad: false}]}
# Ten steps of 0.1 add up to less than 1, which makes room for an eleventh element.
- {functional_name: arange, desc: tenths, extra_args: [0, 1, 0.1], dtype: [f64, f32]}
---
# Fused norms want one axis and all their weights, and seldom have f64.
defaults: {desc: fusable, dtype: [f32, f16, bf16], layout: [contiguous, transposed]}
cases:
  - {functional_name: layer_norm, inputs: [{shape: [2, 3, 6]}, [6], {shape: [6]}, {shape: [6]}]}
  - {functional_name: rms_norm, inputs: [{shape: [2, 3, 6]}, [6], {shape: [6]}]}
---
- each: [celu, elu, gelu, logsigmoid, mish, selu, silu, sigmoid, softplus, tanh]
  desc: large
  inputs: [{values: [-100, -20.5, 1, 20.5, 100]}]
  dtype: [f32]
---
# A row that is wholly masked by a large finite number. Its softmax is still one, which a kernel misses if it takes
# such a number for infinity, or starts its maximum at a smaller one.
x-masked: &masked {values: [[0.5, -1e9, -1, 2], [-1e9, -1e9, -1e9, -1e9], [1, 0, -1e9, -1e9]]}

defaults: {desc: row_masked, dtype: [f64, f32, bf16]}
cases:
  - {each: [Softmax, LogSoftmax, softmax, log_softmax], options: {dim: -1}, inputs: [*masked]}
  - {each: [CrossEntropyLoss, cross_entropy], inputs: [*masked], target: {values: [0, 2, 1], dtype: i64}}
  - functional_name: scaled_dot_product_attention
    inputs: [{shape: [2, 2, 3, 4]}, {shape: [2, 2, 4, 4]}, {shape: [2, 2, 4, 4]}]
    kwargs: {attn_mask: *masked}
    dtype: [f64]
  # In a narrow type the mask would swallow the scores of that row, so here they are zero anyway.
  - functional_name: scaled_dot_product_attention
    inputs: [{shape: [2, 2, 3, 4], fill: 0}, {shape: [2, 2, 4, 4]}, {shape: [2, 2, 4, 4]}]
    kwargs: {attn_mask: *masked}
    dtype: [f32, bf16]
    no_grad: true
---
# Losses that are only ever averaged, at NaN and with no rows.
x-spoilt: &spoilt {values: [[0.5, .nan, 0.25], [0.75, 0.5, 0.125]]}
x-sound: &sound {shape: [2, 3], fill: rand}
x-none: &none {shape: [0, 3]}

defaults: {desc: mean_of_nan, inputs: [*spoilt], target: *sound, no_grad: true}
cases:
  - each: [BCEWithLogitsLoss, HingeEmbeddingLoss, HuberLoss, KLDivLoss, L1Loss, MSELoss, MultiLabelSoftMarginLoss,
           PoissonNLLLoss, SmoothL1Loss, SoftMarginLoss, binary_cross_entropy_with_logits, hinge_embedding_loss,
           huber_loss, kl_div, l1_loss, mse_loss, multilabel_soft_margin_loss, poisson_nll_loss, smooth_l1_loss,
           soft_margin_loss]
  - {each: [CrossEntropyLoss, NLLLoss, cross_entropy, nll_loss], target: {values: [1, 2], dtype: i64}}
  - each: [GaussianNLLLoss, MarginRankingLoss, TripletMarginLoss, TripletMarginWithDistanceLoss,
           gaussian_nll_loss, margin_ranking_loss, triplet_margin_loss, triplet_margin_with_distance_loss]
    inputs: [*spoilt, *sound]
  - each: [BCELoss, BCEWithLogitsLoss, HingeEmbeddingLoss, KLDivLoss, MultiLabelSoftMarginLoss, PoissonNLLLoss,
           SoftMarginLoss, binary_cross_entropy, binary_cross_entropy_with_logits, hinge_embedding_loss, kl_div,
           multilabel_soft_margin_loss, poisson_nll_loss, soft_margin_loss]
    desc: mean_of_nothing
    inputs: [*none]
    target: *none
---
# Layouts, single samples and refusals, for layers whose other cases give a hidden state or an option.
defaults: {desc: bare}
cases:
  - {each: &cells [RNNCell, GRUCell, LSTMCell], constructor_args: [3, 5], input_size: [2, 3], layout: [transposed, offset]}
  - {each: *cells, desc: bare_unbatched, constructor_args: [3, 5], input_size: [3]}
  - {each: [instance_norm], input_size: [2, 3, 5], layout: [transposed, offset]}
  - {each: [instance_norm], desc: bare_one_value, input_size: [2, 3, 1], raises: true}
  - {each: [InstanceNorm1d], desc: bare_unbatched, constructor_args: [3], input_size: [3, 5]}
  - {each: [InstanceNorm2d], desc: bare_unbatched, constructor_args: [3], input_size: [3, 4, 5]}
  - {each: [InstanceNorm3d], desc: bare_unbatched, constructor_args: [3], input_size: [3, 2, 4, 5]}
  - {each: [Conv3d, ConvTranspose3d], constructor_args: [2, 3, 2], input_size: [2, 2, 3, 4, 3], layout: [transposed]}
  - {each: [conv_transpose2d], desc: bare_wrong_channels, inputs: [{shape: [2, 3, 4, 5]}, {shape: [2, 3, 2, 2]}], raises: true}
  - {each: [Flatten], desc: bare_vector, input_size: [3], raises: true}
  - each: [Transformer]
    constructor_args: {d_model: 4, nhead: 2, num_encoder_layers: 2, num_decoder_layers: 2, dim_feedforward: 6, dropout: 0}
    inputs: [{shape: [3, 2, 4]}, {shape: [4, 2, 4]}]
