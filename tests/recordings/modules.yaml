# Every module of the catalog, as PyTorch computes it. The tests hold both built-in sides against the
# recordings in torch/, with no Python. After changing a case, record it again:
#
#   nnparity record tests/recordings --reference torch --out tests/recordings/torch

defaults:
  dtype: f64

cases:
  # Activations
  - each: [CELU, ELU, GELU, GLU, Hardshrink, Hardsigmoid, Hardswish, Hardtanh, LeakyReLU, LogSigmoid, Mish]
    inputs: [{shape: [4, 8], std: 4}]
  - each: [ReLU, ReLU6, SELU, SiLU, Sigmoid, Softplus, Softshrink, Softsign, Tanh, Tanhshrink]
    inputs: [{shape: [4, 8], std: 4}]
  - each: [LogSoftmax, Softmax, Softmin]
    constructor_args: [1]
    input_size: [2, 3, 4]
  - {module_name: Softmax2d, input_size: [2, 3, 2, 2]}
  - {module_name: Threshold, constructor_args: [0.3, -2], input_size: [4, 8]}
  - {module_name: PReLU, constructor_args: [3], input_size: [2, 3, 4]}
  - {module_name: RReLU, input_size: [4, 8], mode: eval}
  - {module_name: GELU, desc: tanh, constructor_args: {approximate: tanh}, input_size: [4, 8]}
  - {module_name: ReLU, desc: inplace, constructor_args: {inplace: true}, input_size: [4, 8]}

  # Dropout
  - each: [Dropout, Dropout1d, AlphaDropout, FeatureAlphaDropout]
    mode: eval
    input_size: [2, 3, 4]
  - {module_name: Dropout2d, input_size: [2, 2, 5, 6], mode: eval}
  - {module_name: Dropout3d, input_size: [1, 2, 4, 5, 4], mode: eval}
  - {each: [Dropout, AlphaDropout], desc: drawn, input_size: [40, 40]}

  # Linear layers, embeddings and containers
  - module_name: Linear
    constructor_args: [4, 3]
    input_size: [2, 5, 4]
    dtype: [f64, f32, f16, bf16, c64, c128]
  - {module_name: Linear, desc: bad_input, constructor_args: [4, 3], input_size: [2, 5], raises: true}
  - {module_name: Bilinear, constructor_args: [3, 4, 2], inputs: [{shape: [5, 3]}, {shape: [5, 4]}]}
  - module_name: Embedding
    constructor_args: [6, 3]
    constructor_kwargs: {padding_idx: 1}
    inputs: [{values: [[0, 1, 5], [2, 2, 1]], dtype: i64}]
  - module_name: EmbeddingBag
    constructor_args: [6, 3]
    inputs: [{values: [0, 1, 5, 2, 2], dtype: i64}, {values: [0, 2], dtype: i64}]
  - {module_name: Identity, input_size: [2, 3]}
  - module_name: Sequential
    constructor_args: [{module_name: Linear, constructor_args: [4, 3]}, {module_name: Tanh}]
    input_size: [2, 4]
  - {module_name: SampleModule, constructor_args: [true, true], input_size: [3, 4]}

  # Convolutions
  - module_name: Conv1d
    constructor_args: [2, 4, 2]
    constructor_kwargs: {stride: 2, padding: 1, groups: 2}
    input_size: [2, 2, 7]
  - module_name: ConvTranspose1d
    constructor_args: [2, 1, 2]
    constructor_kwargs: {stride: 2, padding: 1, output_padding: 1}
    input_size: [2, 2, 7]
  - module_name: Conv2d
    constructor_args: [2, 4, 2]
    constructor_kwargs: {stride: 2, padding: 1, groups: 2}
    input_size: [2, 2, 5, 6]
  - module_name: ConvTranspose2d
    constructor_args: [2, 1, 2]
    constructor_kwargs: {stride: 2, padding: 1, output_padding: 1}
    input_size: [2, 2, 5, 6]
  - module_name: Conv3d
    constructor_args: [2, 4, 2]
    constructor_kwargs: {stride: 2, padding: 1, groups: 2}
    input_size: [1, 2, 4, 5, 4]
  - module_name: ConvTranspose3d
    constructor_args: [2, 1, 2]
    constructor_kwargs: {stride: 2, padding: 1, output_padding: 1}
    input_size: [1, 2, 2, 3, 2]
  - module_name: Conv2d
    desc: reflect
    constructor_args: [2, 3, 3]
    constructor_kwargs: {padding: same, padding_mode: reflect}
    input_size: [2, 2, 5, 6]
    dtype: f32
  - module_name: Unfold
    constructor_args: [2]
    constructor_kwargs: {stride: 2, padding: 1}
    input_size: [2, 2, 5, 6]
  - {module_name: Fold, constructor_args: [[3, 4], 2], input_size: [2, 8, 6]}

  # Pooling
  - each: [AvgPool1d, MaxPool1d]
    constructor_args: {kernel_size: 3, stride: 2, padding: 1, ceil_mode: true}
    input_size: [2, 2, 7]
  - each: [AdaptiveAvgPool1d, AdaptiveMaxPool1d]
    constructor_args: [3]
    input_size: [2, 2, 7]
  - {module_name: LPPool1d, constructor_args: [2, 2], input_size: [2, 2, 7]}
  - module_name: MaxUnpool1d
    constructor_args: [2]
    inputs: [{shape: [1, 1, 3]}, {values: [[[1, 2, 5]]], dtype: i64}]
  - each: [AvgPool2d, MaxPool2d]
    constructor_args: {kernel_size: 3, stride: 2, padding: 1, ceil_mode: true}
    input_size: [2, 2, 5, 6]
  - each: [AdaptiveAvgPool2d, AdaptiveMaxPool2d]
    constructor_args: [3]
    input_size: [2, 2, 5, 6]
  - {module_name: LPPool2d, constructor_args: [2, 2], input_size: [2, 2, 5, 6]}
  - module_name: MaxUnpool2d
    constructor_args: [2]
    inputs: [{shape: [1, 1, 1, 3]}, {values: [[[[1, 8, 5]]]], dtype: i64}]
  - each: [AvgPool3d, MaxPool3d]
    constructor_args: {kernel_size: 3, stride: 2, padding: 1, ceil_mode: true}
    input_size: [1, 2, 4, 5, 4]
  - each: [AdaptiveAvgPool3d, AdaptiveMaxPool3d]
    constructor_args: [3]
    input_size: [1, 2, 4, 5, 4]
  - {module_name: LPPool3d, constructor_args: [2, 2], input_size: [1, 2, 4, 5, 4]}
  - module_name: MaxUnpool3d
    constructor_args: [2]
    inputs: [{shape: [1, 1, 1, 1, 3]}, {values: [[[[[1, 8, 5]]]]], dtype: i64}]
  - module_name: FractionalMaxPool2d
    constructor_args: [2]
    constructor_kwargs: {output_size: 3, _random_samples: {shape: [2, 2, 2], fill: rand}}
    input_size: [2, 2, 5, 6]
  - module_name: FractionalMaxPool3d
    constructor_args: [2]
    constructor_kwargs: {output_size: 2, _random_samples: {shape: [1, 2, 3], fill: rand}}
    input_size: [1, 2, 4, 5, 4]

  # Padding, reshaping and resampling
  - each: [CircularPad1d, ReflectionPad1d, ReplicationPad1d, ZeroPad1d]
    constructor_args: [[1, 2]]
    input_size: [2, 2, 7]
  - {module_name: ConstantPad1d, constructor_args: [[1, 2], 1.5], input_size: [2, 2, 7]}
  - each: [CircularPad2d, ReflectionPad2d, ReplicationPad2d, ZeroPad2d]
    constructor_args: [[1, 2, 0, 1]]
    input_size: [2, 2, 5, 6]
  - {module_name: ConstantPad2d, constructor_args: [[1, 2, 0, 1], 1.5], input_size: [2, 2, 5, 6]}
  - each: [CircularPad3d, ReflectionPad3d, ReplicationPad3d, ZeroPad3d]
    constructor_args: [[1, 2, 0, 1, 1, 0]]
    input_size: [1, 2, 2, 3, 3]
  - {module_name: ConstantPad3d, constructor_args: [[1, 2, 0, 1, 1, 0], 1.5], input_size: [1, 2, 2, 3, 3]}
  - {module_name: Flatten, input_size: [2, 3, 4]}
  - {module_name: Unflatten, constructor_args: [1, [2, 3]], input_size: [2, 6]}
  - each: [ChannelShuffle, PixelShuffle, PixelUnshuffle]
    constructor_args: [2]
    input_size: [1, 8, 2, 4]
  - each: [UpsamplingBilinear2d, UpsamplingNearest2d]
    constructor_args: [[5, 7]]
    input_size: [1, 2, 3, 4]
  - {module_name: Upsample, constructor_args: {scale_factor: 1.5, mode: bicubic}, input_size: [1, 2, 3, 4]}

  # Normalisation
  - each: [BatchNorm1d, InstanceNorm1d]
    constructor_args: {num_features: 2, affine: true, track_running_stats: true}
    input_size: [2, 2, 7]
    steps: [train, eval]
  - each: [BatchNorm2d, InstanceNorm2d]
    constructor_args: {num_features: 2, affine: true, track_running_stats: true}
    input_size: [2, 2, 5, 6]
    steps: [train, eval]
  - each: [BatchNorm3d, InstanceNorm3d]
    constructor_args: {num_features: 2, affine: true, track_running_stats: true}
    input_size: [2, 2, 2, 3, 2]
    steps: [train, eval]
  - each: [LayerNorm, RMSNorm]
    constructor_args: [6]
    inputs: [{shape: [4, 6], std: 0.01}]
    dtype: [f64, f32]
  - {module_name: GroupNorm, constructor_args: [2, 4], input_size: [2, 4, 3]}
  - each: [CrossMapLRN2d, LocalResponseNorm]
    constructor_args: [3]
    input_size: [1, 5, 2, 2]

  # Distances and losses
  - each: [CosineSimilarity, PairwiseDistance]
    inputs: [{shape: [3, 5]}, {shape: [3, 5]}]
  - each: [HuberLoss, L1Loss, MSELoss, SmoothL1Loss]
    input_size: [3, 5]
    target_size: [3, 5]
  - each: [BCEWithLogitsLoss, KLDivLoss, MultiLabelSoftMarginLoss, PoissonNLLLoss]
    input_size: [3, 5]
    target: {shape: [3, 5], fill: rand}
  - {module_name: BCELoss, inputs: [{shape: [3, 5], fill: rand}], target: {shape: [3, 5], fill: rand}}
  - each: [CrossEntropyLoss, MultiMarginLoss, NLLLoss]
    input_size: [3, 5]
    target: &classes {values: [4, 0, 2], dtype: i64}
  - each: [HingeEmbeddingLoss, SoftMarginLoss]
    input_size: [6]
    target: &signs {values: [1, -1, -1, 1, -1, 1]}
  - {module_name: MarginRankingLoss, inputs: [{shape: [6]}, {shape: [6]}], target: *signs}
  - {module_name: CosineEmbeddingLoss, inputs: [{shape: [6, 3]}, {shape: [6, 3]}], target: *signs}
  - module_name: MultiLabelMarginLoss
    input_size: [2, 4]
    target: {values: [[3, 0, -1, 1], [1, -1, 0, 0]], dtype: i64}
  - each: [TripletMarginLoss, TripletMarginWithDistanceLoss]
    inputs: [{shape: [4, 3]}, {shape: [4, 3]}, {shape: [4, 3]}]
  - module_name: GaussianNLLLoss
    input_size: [3, 5]
    target_size: [3, 5]
    extra_args: [{shape: [3, 5], fill: rand, low: 0.5, high: 2}]
  - module_name: CTCLoss
    inputs: [{shape: [6, 2, 4], then: [{functional_name: log_softmax, kwargs: {dim: 2}}]}]
    target: {values: [[1, 1, 3], [2, 3, 0]], dtype: i64}
    extra_args: [[6, 5], [3, 2]]
  - {module_name: LinearCrossEntropyLoss, constructor_args: [4, 5], input_size: [3, 4], target: *classes}
  - module_name: AdaptiveLogSoftmaxWithLoss
    constructor_args: [8, 5, [2, 4]]
    constructor_kwargs: {div_value: 2.0}
    input_size: [3, 8]
    target: *classes

  # Recurrent layers
  - each: [GRUCell, LSTMCell, RNNCell]
    constructor_args: [3, 2]
    input_size: [2, 3]
  - each: [GRU, LSTM, RNN]
    constructor_args: {input_size: 3, hidden_size: 2, num_layers: 2, bidirectional: true}
    input_size: [4, 2, 3]

  # Attention and transformers
  - module_name: MultiheadAttention
    constructor_args: [4, 2]
    inputs: [{shape: [3, 2, 4]}, {shape: [5, 2, 4]}, {same_as: inputs.1}]
  - {module_name: TransformerEncoderLayer, constructor_args: &layer [4, 2, 6, 0.0], input_size: [3, 2, 4]}
  - module_name: TransformerEncoder
    constructor_args: [{module_name: TransformerEncoderLayer, constructor_args: *layer}, 2]
    input_size: [3, 2, 4]
  - module_name: TransformerDecoderLayer
    constructor_args: *layer
    inputs: &two_sequences [{shape: [3, 2, 4]}, {shape: [5, 2, 4]}]
  - module_name: TransformerDecoder
    constructor_args: [{module_name: TransformerDecoderLayer, constructor_args: *layer}, 1]
    inputs: *two_sequences
  - {module_name: Transformer, constructor_args: [4, 2, 1, 1, 6, 0.0], inputs: *two_sequences}

  # Optimisers and schedules
  - each: [SGD, Adam, AdamW, RMSprop, Adagrad, Adadelta, Adamax, NAdam, RAdam]
    constructor_args: {weight_decay: 0.1}
    input_size: [3]
    steps: 2
  - {each: [LinearLR, PolynomialLR], constructor_args: [0.5], steps: 3}
  - {each: [StepLR, CosineAnnealingLR, CosineAnnealingWarmRestarts], constructor_args: [0.5, 2], steps: 3}
  - {module_name: MultiStepLR, constructor_args: [0.5, [1]], steps: 2}
  - {module_name: ExponentialLR, constructor_args: [0.5, 0.8], steps: 2}
  - {module_name: OneCycleLR, constructor_args: [0.1, 0.8, 8], steps: 3}
