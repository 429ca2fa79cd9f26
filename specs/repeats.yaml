# One tensor in two places gets the sum of two gradients.
x-inputs:
  - &first {shape: [3, 4], fill: rand, low: 0.1, high: 0.9}
  - &again {same_as: inputs.0}
  - &other {shape: [3, 4], fill: rand, low: 0.5}
  - &scale {shape: [4], requires_grad: true}
x-layer: &layer {d_model: 4, nhead: 2, dim_feedforward: 6, dropout: 0}

defaults: {desc: one_tensor_twice, inputs: [*first, *again]}
cases:
  - each: [PairwiseDistance, pairwise_distance, BCELoss, BCEWithLogitsLoss, CrossEntropyLoss, KLDivLoss,
           MultiLabelSoftMarginLoss, PoissonNLLLoss, binary_cross_entropy, binary_cross_entropy_with_logits,
           cross_entropy, kl_div, multilabel_soft_margin_loss, poisson_nll_loss]
  - {each: [GaussianNLLLoss, gaussian_nll_loss], inputs: [*first, *other, *again]}
  - {each: [MarginRankingLoss, margin_ranking_loss], inputs: [*first, *again, *other], options: {margin: 1}}
  - each: [TripletMarginLoss, TripletMarginWithDistanceLoss, triplet_margin_loss, triplet_margin_with_distance_loss]
    inputs: [*first, *other, *again]
  - {each: [where], inputs: [{values: [true, false, true, false]}, *first, {same_as: inputs.1}]}
  - {each: [batch_norm], inputs: [*first, null, null, *scale, {same_as: inputs.3}], kwargs: {training: true}}
  - {each: [instance_norm], inputs: [{shape: [2, 4, 3]}, null, null, *scale, {same_as: inputs.3}]}
  - {each: [group_norm], inputs: [{shape: [2, 4, 3]}, 2, *scale, {same_as: inputs.2}]}
  - {each: [layer_norm], inputs: [*first, [4], *scale, {same_as: inputs.2}]}
  - {each: [LSTM], constructor_args: [4, 2], inputs: [*first, {tuple: [{shape: [1, 2]}, {same_as: inputs.1.0}]}]}
  - {each: [LSTMCell], constructor_args: [4, 4], inputs: [*first, {tuple: [*again, *other]}]}
  - {each: [TransformerDecoderLayer], constructor_args: *layer}
  - {each: [TransformerDecoder], constructor_args: [{module_name: TransformerDecoderLayer, constructor_args: *layer}, 1]}
  - {each: [Transformer], constructor_args: {<<: *layer, num_encoder_layers: 1, num_decoder_layers: 1}}
