# NaN must come through wherever it does in PyTorch. Forward only, as gradients at NaN depend on the processor.
# About one element in ten is NaN here, the first at position 3.
x-spoilt: &nan
  fill: arange
  then: [{functional_name: cos}, {functional_name: add, kwargs: {other: 0.95}}, {functional_name: log}]
x-inputs:
  - &rows {<<: *nan, shape: [3, 4]}
  - &lines {<<: *nan, shape: [2, 2, 6]}
  - &images {<<: *nan, shape: [2, 2, 4, 4]}
  - &volumes {<<: *nan, shape: [2, 2, 4, 4, 4]}
  - &steps {<<: *nan, shape: [3, 2, 4]}
  - &sound {shape: [3, 4]}
  - &labels {shape: [3, 4], fill: rand}
  - &classes {values: [1, 0, 3], dtype: i64}
  - &places {fill: arange, dtype: i64}
  - &mask {values: [false, true, false, false]}
x-layer: &layer {d_model: 4, nhead: 2, dim_feedforward: 6, dropout: 0}

defaults: {desc: nan, no_grad: true, inputs: [*rows]}
cases:
  - each: [GLU, glu, normalize, pdist, triu, Identity, Flatten, flatten, contiguous, squeeze]
  - {each: [tril], inputs: [{<<: *nan, shape: [4, 3]}]}
  - {each: [gumbel_softmax], inputs: [{<<: *nan, shape: [1400, 4]}]}
  - each: [RReLU, Dropout, Dropout1d, Dropout2d, Dropout3d, AlphaDropout, FeatureAlphaDropout]
    mode: eval
  - each: [rrelu, dropout, dropout1d, dropout2d, dropout3d, alpha_dropout, feature_alpha_dropout]
    kwargs: {training: false}
  - {each: [Sequential], constructor_args: [{module_name: Tanh}]}
  - {each: [Softmax2d], inputs: [*images]}
  - {each: [prelu], extra_args: [{shape: [4]}]}

  - each: [add, sub, mul, div, linear, CosineSimilarity, PairwiseDistance, cosine_similarity, pairwise_distance]
    inputs: [*rows, *sound]
  - {each: [pow], extra_args: [2]}
  - {each: [masked_fill], extra_args: [*mask, 1]}
  - {each: [where], inputs: [*mask, *sound, *rows]}
  - {each: [matmul, bmm], inputs: [*steps, {shape: [3, 4, 2]}]}
  - {each: [addmm], inputs: [{shape: [2]}, *rows, {shape: [4, 2]}]}
  - {each: [Bilinear], constructor_args: [4, 4, 2], inputs: [*rows, *sound]}
  - {each: [bilinear], inputs: [*rows, *sound, {shape: [2, 4, 4]}]}
  - {each: [embedding, embedding_bag], inputs: [{values: [[0, 1], [2, 1]], dtype: i64}, *rows]}

  - {each: [view, reshape], extra_args: [[2, 6]]}
  - {each: [expand], extra_args: [[2, 3, 4]]}
  - {each: [permute, transpose], extra_args: [1, 0]}
  - {each: [split, chunk, unsqueeze], extra_args: [2]}
  - {each: [cat, stack], inputs: [[*rows, *sound]]}
  - {each: [Unflatten], constructor_args: [1, [2, 2]]}
  - {each: [ChannelShuffle, channel_shuffle], options: {groups: 2}, inputs: [*images]}
  - {each: [PixelShuffle, pixel_shuffle], options: {upscale_factor: 2}, inputs: [{<<: *nan, shape: [4, 2, 3]}]}
  - {each: [PixelUnshuffle, pixel_unshuffle], options: {downscale_factor: 2}, inputs: [*images]}

  - {each: [CircularPad1d, ReflectionPad1d, ReplicationPad1d, ZeroPad1d], constructor_args: [1]}
  - {each: [CircularPad2d, ReflectionPad2d, ReplicationPad2d, ZeroPad2d], constructor_args: [1], inputs: [*lines]}
  - {each: [CircularPad3d, ReflectionPad3d, ReplicationPad3d, ZeroPad3d], constructor_args: [1], inputs: [*images]}
  - {each: [ConstantPad1d, ConstantPad2d, ConstantPad3d], constructor_args: [1, 0.5], inputs: [*lines]}
  - {each: [pad], extra_args: [[1, 2]]}

  - {each: [Conv1d, ConvTranspose1d], constructor_args: [2, 3, 2], inputs: [*lines]}
  - {each: [ConvTranspose2d], constructor_args: [2, 3, 2], inputs: [*images]}
  - {each: [Conv3d, ConvTranspose3d], constructor_args: [2, 3, 2], inputs: [*volumes]}
  - {each: [conv1d, conv_transpose1d], inputs: [*lines, {shape: [2, 2, 2]}]}
  - {each: [conv2d, conv_transpose2d], inputs: [*images, {shape: [2, 2, 1, 2]}]}
  - {each: [conv3d, conv_transpose3d], inputs: [*volumes, {shape: [2, 2, 1, 1, 2]}]}
  - {each: [conv_tbc], inputs: [*steps, {shape: [2, 4, 3]}, {shape: [3]}]}
  - {each: [Unfold, unfold], options: {kernel_size: 2}, inputs: [*images]}
  - {each: [Fold, fold], options: {output_size: 3, kernel_size: 2}, inputs: [{<<: *nan, shape: [2, 4, 4]}]}

  - {each: [AdaptiveAvgPool2d, adaptive_avg_pool2d], options: {output_size: 3}, inputs: [*images]}
  - each: [AdaptiveAvgPool3d, AdaptiveMaxPool3d, adaptive_avg_pool3d, adaptive_max_pool3d]
    options: {output_size: 3}
    inputs: [*volumes]
  - {each: [LPPool1d, lp_pool1d], options: &power {norm_type: 2, kernel_size: 2}, inputs: [*lines]}
  - {each: [LPPool2d, lp_pool2d], options: *power, inputs: [*images]}
  - {each: [LPPool3d, lp_pool3d], options: *power, inputs: [*volumes]}
  - each: [FractionalMaxPool2d, fractional_max_pool2d]
    options: {kernel_size: 2, output_size: 2, _random_samples: {shape: [2, 2, 2], fill: rand}}
    inputs: [*images]
  - each: [FractionalMaxPool3d, fractional_max_pool3d]
    options: {kernel_size: 2, output_size: 2, _random_samples: {shape: [2, 2, 3], fill: rand}}
    inputs: [*volumes]
  - each: [MaxUnpool1d, max_unpool1d]
    options: {kernel_size: 2}
    inputs: [{<<: *nan, shape: [1, 5]}, {<<: *places, shape: [1, 5]}]
  - each: [MaxUnpool2d, max_unpool2d]
    options: {kernel_size: 2}
    inputs: [{<<: *nan, shape: [1, 2, 3]}, {<<: *places, shape: [1, 2, 3]}]
  - each: [MaxUnpool3d, max_unpool3d]
    options: {kernel_size: 2}
    inputs: [{<<: *nan, shape: [1, 1, 2, 3]}, {<<: *places, shape: [1, 1, 2, 3]}]

  - each: [Upsample, UpsamplingBilinear2d, UpsamplingNearest2d, interpolate, upsample]
    options: {size: [6, 8]}
    inputs: [*images]
  - {each: [grid_sample], inputs: [*images, {shape: [2, 5, 5, 2], fill: rand, low: -1}]}
  - {each: [affine_grid], inputs: [{<<: *nan, shape: [2, 2, 3]}, [2, 1, 3, 4]]}

  - {each: [BatchNorm2d, InstanceNorm2d, LocalResponseNorm, CrossMapLRN2d], constructor_args: [2], inputs: [*images]}
  - {each: [BatchNorm3d, InstanceNorm3d], constructor_args: [2], inputs: [*volumes]}
  - {each: [GroupNorm], constructor_args: [2, 4]}
  - {each: [group_norm, local_response_norm], inputs: [*lines, 2]}
  - {each: [batch_norm], extra_args: [null, null], kwargs: {training: true}}
  - {each: [instance_norm], inputs: [*lines]}

  - {each: [RNN, GRU, LSTM, RNNCell, GRUCell, LSTMCell], constructor_args: [4, 3]}
  - {each: [MultiheadAttention], constructor_args: [4, 2], inputs: [*rows, *sound, *sound]}
  - {each: [scaled_dot_product_attention], inputs: [*sound, *sound, *rows]}
  - {each: [TransformerEncoderLayer], constructor_args: *layer}
  - {each: [TransformerDecoderLayer], constructor_args: *layer, inputs: [*rows, *sound]}
  - {each: [TransformerEncoder], constructor_args: [{module_name: TransformerEncoderLayer, constructor_args: *layer}, 1]}
  - each: [TransformerDecoder]
    constructor_args: [{module_name: TransformerDecoderLayer, constructor_args: *layer}, 1]
    inputs: [*rows, *sound]
  - each: [Transformer]
    constructor_args: {<<: *layer, num_encoder_layers: 1, num_decoder_layers: 1}
    inputs: [*rows, *sound]

  - each: [BCEWithLogitsLoss, CrossEntropyLoss, HingeEmbeddingLoss, KLDivLoss, MultiLabelSoftMarginLoss, PoissonNLLLoss,
           SoftMarginLoss, binary_cross_entropy_with_logits, cross_entropy, hinge_embedding_loss, huber_loss, kl_div,
           l1_loss, mse_loss, multilabel_soft_margin_loss, poisson_nll_loss, smooth_l1_loss, soft_margin_loss]
    options: &each {reduction: none}
    target: *labels
  - each: [GaussianNLLLoss, MarginRankingLoss, TripletMarginLoss, TripletMarginWithDistanceLoss,
           gaussian_nll_loss, margin_ranking_loss, triplet_margin_loss, triplet_margin_with_distance_loss]
    options: *each
    inputs: [*rows, *sound, *labels]
  - {each: [CosineEmbeddingLoss, cosine_embedding_loss], inputs: [*rows, *sound], target: {values: [1, -1, 1]}}
  - {each: [AdaptiveLogSoftmaxWithLoss], constructor_args: [4, 5, [2]], target: *classes}
  - {each: [LinearCrossEntropyLoss], constructor_args: [4, 5], target: *classes}
  - {each: [linear_cross_entropy], inputs: [*rows, {shape: [5, 4]}], target: *classes}
  - {each: [CTCLoss, ctc_loss], inputs: [*steps, {values: [[3], [1]], dtype: i64}, [3, 3], [1, 1]]}
