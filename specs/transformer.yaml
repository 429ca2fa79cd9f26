# Tiny models: 4 features, 2 heads and 6 hidden units. Sources have 3 steps and targets 4, in batches of 2.
x-source: &source {shape: [3, 2, 4]}
x-target: &target {shape: [4, 2, 4]}
x-masks:
  - &source_mask {values: [[false, true, false], [false, false, true], [true, false, false]]}
  - &source_padding {values: [[false, false, true], [false, false, false]]}
  - &target_padding {values: [[false, false, false, true], [false, true, false, false]]}
  # Where a causal hint is given, PyTorch trusts it and does not read the mask; these masks are not causal.
  - &source_scores {shape: [3, 3]}
  - &target_scores {shape: [4, 4]}
  - &memory_scores {shape: [4, 3]}

x-layer: &layer {d_model: 4, nhead: 2, dim_feedforward: 6, dropout: 0}
x-encoder-layer: &encoder_layer {module_name: TransformerEncoderLayer, constructor_args: *layer}
x-decoder-layer: &decoder_layer {module_name: TransformerDecoderLayer, constructor_args: *layer}
x-norm: &norm {module_name: LayerNorm, constructor_args: [4]}
x-sizes: &sizes {d_model: 4, nhead: 2, num_encoder_layers: 1, num_decoder_layers: 2, dim_feedforward: 6}

x-models:
  - &encoder_step {<<: *encoder_layer, inputs: [*source]}
  - &decoder_step {<<: *decoder_layer, inputs: [*target, *source]}
  - &encoder {module_name: TransformerEncoder, constructor_args: [*encoder_layer, 2], inputs: [*source]}
  - &decoder {module_name: TransformerDecoder, constructor_args: [*decoder_layer, 2], inputs: [*target, *source]}
  - &whole {module_name: Transformer, constructor_args: {<<: *sizes, dropout: 0}, inputs: [*source, *target]}

x-checks:
  - &types {dtype: [f64, f32, f16]}
  - &layouts {desc: eval, mode: eval, layout: [contiguous, transposed, offset]}
  - &arrangements {matrix: {norm_first: [false, true], activation: [relu, gelu]}}
  - &module_activation {desc: module_activation, options: {activation: {module_name: SiLU}}}
  - &no_bias {desc: no_bias, options: {bias: false}}
  - &eps {matrix: {layer_norm_eps: [0.3]}}
  - &batch_first {desc: batch_first, options: {batch_first: true}}
  - &target_masks {desc: target_masks, kwargs: {tgt_mask: *target_scores, tgt_key_padding_mask: {shape: [2, 4]}}}
  - &target_padded {desc: target_padded, kwargs: {tgt_key_padding_mask: *target_padding}}
  - &memory_masked {desc: memory_masked, kwargs: {memory_mask: {<<: *memory_scores, requires_grad: true}}}
  - &memory_padded {desc: memory_padded, kwargs: {memory_key_padding_mask: *source_padding}}
  - &target_causal {desc: target_causal, kwargs: {tgt_mask: *target_scores, tgt_is_causal: true}}
  - &memory_causal {desc: memory_causal, kwargs: {memory_mask: *memory_scores, memory_is_causal: true}}
  - &source_padded {desc: source_padded, kwargs: {src_key_padding_mask: *source_padding}}

cases:
  - {<<: *encoder_step, desc: default, constructor_args: [4, 2], mode: eval, inputs: [{shape: [2, 1, 4]}]}
  - {<<: [*types, *encoder_step]}
  - {<<: *encoder_step, dtype: [bf16], options: {activation: gelu}}
  - {<<: [*layouts, *encoder_step]}
  - {<<: [*arrangements, *encoder_step]}
  - {<<: [*module_activation, *encoder_step]}
  - {<<: [*no_bias, *encoder_step]}
  - {<<: [*eps, *encoder_step]}
  - {<<: [*batch_first, *encoder_step]}
  - {<<: [*source_padded, *encoder_step]}
  - {<<: *encoder_step, desc: small, options: {norm_first: true}, inputs: [{<<: *source, std: 0.01}]}
  - {<<: *encoder_step, desc: masked, kwargs: {src_mask: *source_mask}}
  - {<<: *encoder_step, desc: causal, kwargs: {src_mask: *source_scores, is_causal: true}}
  - {<<: *encoder_step, desc: all_dropped, constructor_args: {<<: *layer, dropout: 1}}
  - {<<: *encoder_step, desc: unbatched, inputs: [{shape: [3, 4]}]}
  - {<<: *encoder_step, desc: empty, inputs: [{shape: [3, 0, 4]}]}
  - {<<: *encoder_step, desc: wrong_features, inputs: [{shape: [3, 2, 6]}], raises: true}
  - {<<: *encoder_step, desc: unknown_activation, options: {activation: tanh}, raises: true}

  - {<<: *decoder_step, desc: default, constructor_args: [4, 2], mode: eval, inputs: [{shape: [2, 4]}, {shape: [3, 4]}]}
  - {<<: [*types, *decoder_step]}
  - {<<: *decoder_step, dtype: [bf16], options: {activation: gelu, norm_first: true}}
  - {<<: [*layouts, *decoder_step]}
  - {<<: [*arrangements, *decoder_step]}
  - {<<: [*module_activation, *decoder_step]}
  - {<<: [*no_bias, *decoder_step]}
  - {<<: [*eps, *decoder_step]}
  - {<<: [*batch_first, *decoder_step], inputs: [{shape: [2, 4, 4]}, {shape: [2, 3, 4]}]}
  - {<<: [*target_masks, *decoder_step]}
  - {<<: [*target_padded, *decoder_step]}
  - {<<: [*memory_masked, *decoder_step]}
  - {<<: [*memory_padded, *decoder_step]}
  - {<<: [*target_causal, *decoder_step]}
  - {<<: [*memory_causal, *decoder_step]}
  - {<<: *decoder_step, desc: small, options: {norm_first: true}, inputs: [{<<: *target, std: 0.01}, *source]}
  - {<<: *decoder_step, desc: all_dropped, constructor_args: {<<: *layer, dropout: 1}}
  - {<<: *decoder_step, desc: unequal_batches, inputs: [*target, {shape: [3, 3, 4]}], raises: true}

  # Each layer of a stack has weights of its own, though all are copied from one.
  - {<<: [*types, *encoder]}
  - {<<: [*layouts, *encoder]}
  - {<<: [*source_padded, *encoder], mode: [train, eval]}
  - {<<: *encoder, desc: final_norm, options: {norm: *norm}}
  - {<<: *encoder, desc: masked, kwargs: {mask: *source_scores}}
  - {<<: *encoder, desc: causal, kwargs: {mask: *source_scores, is_causal: true}}
  - {<<: *encoder, desc: no_fast_path, options: {enable_nested_tensor: false, mask_check: false}}
  - {<<: *encoder, desc: unbatched, inputs: [{shape: [3, 4]}]}

  - {<<: [*types, *decoder]}
  - {<<: [*layouts, *decoder]}
  - {<<: [*target_masks, *decoder]}
  - {<<: [*memory_masked, *decoder]}
  - {<<: [*memory_padded, *decoder]}
  - {<<: [*target_causal, *decoder]}
  - {<<: [*memory_causal, *decoder]}
  - {<<: *decoder, desc: final_norm, options: {norm: *norm}}
  # PyTorch's copies of a decoder layer call ReLU in place of an activation that is a module.
  - <<: *decoder
    desc: module_activation
    constructor_args: [{<<: *decoder_layer, constructor_args: {<<: *layer, activation: {module_name: PReLU}}}, 2]
  - {<<: *decoder, desc: unbatched, inputs: [{shape: [4, 4]}, {shape: [3, 4]}]}

  - {<<: [*types, *whole]}
  - {<<: [*layouts, *whole]}
  - {<<: [*arrangements, *whole]}
  - {<<: [*no_bias, *whole]}
  - {<<: [*eps, *whole]}
  - {<<: [*batch_first, *whole], inputs: [{shape: [2, 3, 4]}, {shape: [2, 4, 4]}]}
  - {<<: [*source_padded, *whole]}
  - {<<: [*target_masks, *whole]}
  - {<<: [*memory_masked, *whole]}
  - {<<: [*memory_padded, *whole]}
  - {<<: [*target_causal, *whole]}
  - {<<: [*memory_causal, *whole]}
  - {<<: *whole, desc: source_masked, kwargs: {src_mask: *source_scores}}
  - {<<: *whole, desc: source_causal, kwargs: {src_mask: *source_scores, src_is_causal: true}}
  - {<<: *whole, desc: dropout_in_eval, constructor_args: *sizes, mode: eval}
  - {<<: *whole, desc: all_dropped, constructor_args: {<<: *sizes, dropout: 1}}
  - {<<: *whole, desc: unbatched, inputs: [{shape: [3, 4]}, {shape: [4, 4]}]}
  - {<<: *whole, desc: unequal_batches, inputs: [{shape: [3, 3, 4]}, *target], raises: true}
  - {<<: *whole, desc: wrong_features, constructor_args: {<<: *sizes, d_model: 6}, raises: true}
  - <<: *whole
    desc: custom_halves
    options:
      custom_encoder: {module_name: TransformerEncoder, constructor_args: [*encoder_layer, 2]}
      custom_decoder: {module_name: TransformerDecoder, constructor_args: [*decoder_layer, 1]}
  # The full default model has 44 million parameters, so its defaults are tried a few at a time.
  - <<: *whole
    desc: default_depth_and_heads
    constructor_args: {d_model: 8, dim_feedforward: 4}
    mode: eval
    inputs: [{shape: [2, 8]}, {shape: [2, 8]}]
    no_grad: true
  - <<: *whole
    desc: default_hidden_units
    mode: eval
    inputs: [{shape: [2, 4]}, {shape: [2, 4]}]
    no_grad: true
    constructor_args: {d_model: 4, nhead: 2, num_encoder_layers: 1, num_decoder_layers: 1}
  - {<<: *whole, desc: eight_features, constructor_args: {<<: *sizes, d_model: 8, dropout: 0}, inputs: [{shape: [2, 8]}, {shape: [2, 8]}]}
  - {<<: *whole, desc: wide_input, inputs: [{shape: [1, 512]}, {shape: [1, 512]}], raises: true}
  - {<<: *encoder, desc: empty, inputs: [&no_steps {shape: [3, 0, 4]}]}
  - {<<: *decoder_step, desc: empty, inputs: [*no_steps, *no_steps]}
  - {<<: *decoder, desc: empty, inputs: [*no_steps, *no_steps]}
  - {<<: *whole, desc: empty, inputs: [*no_steps, *no_steps]}
  - {<<: *encoder, desc: wrong_features, inputs: [{shape: [3, 2, 6]}], raises: true}
  - {<<: *decoder, desc: wrong_features, inputs: [{shape: [3, 2, 6]}, *source], raises: true}
  # With as many steps as samples, the wrong axis order still fits.
  - {<<: [*batch_first, *decoder_step], desc: batch_first_square, inputs: &squares [{shape: [3, 3, 4]}, {shape: [3, 3, 4]}]}
  - {<<: [*batch_first, *whole], desc: batch_first_square, inputs: *squares}
  - {<<: *decoder_step, desc: square, inputs: *squares}
  - {<<: *whole, desc: square, inputs: *squares}
  - {<<: *encoder, desc: trained_mask, kwargs: {mask: &trained {<<: *source_scores, requires_grad: true}}}
  - {<<: *whole, desc: trained_source_mask, kwargs: {src_mask: *trained}}
  - {<<: *decoder_step, desc: trained_mask, kwargs: &trained_mask {tgt_mask: {<<: *target_scores, requires_grad: true}}}
  - {<<: *decoder, desc: trained_mask, kwargs: *trained_mask}
  - {<<: *whole, desc: trained_mask, kwargs: *trained_mask}
  - {<<: *decoder_step, desc: trained_padding, kwargs: &trained_padding {tgt_key_padding_mask: {shape: [2, 4], requires_grad: true}}}
  - {<<: *decoder, desc: trained_padding, kwargs: *trained_padding}
  - {<<: *whole, desc: trained_padding, kwargs: *trained_padding}
  - {<<: *decoder_step, desc: one_hint, kwargs: {tgt_mask: *target_scores, memory_mask: *memory_scores, tgt_is_causal: true}}
  - {<<: *whole, desc: more_heads_than_features, constructor_args: {<<: *sizes, d_model: 2, nhead: 4}, raises: true}
  - <<: *whole
    desc: default_heads
    constructor_args: {d_model: 8, dim_feedforward: 4, num_encoder_layers: 1, num_decoder_layers: 1, dropout: 0}
    inputs: [{shape: [3, 8]}, {shape: [3, 8]}]
  # The default width shows in the state of a norm, and a case with all its layers would have millions of weights.
  - module_name: Transformer
    desc: default_width
    constructor_args: {nhead: 1, num_encoder_layers: 0, dim_feedforward: 1, custom_decoder: *decoder_layer}
    call: decoder
    inputs: [*target, *source]
    mode: eval
  # The default rate of dropout shows only where one of the dropouts is called alone.
  - {<<: *encoder_layer, desc: default_dropout, constructor_args: [4, 2, 6], call: dropout1, input_size: &many [60, 60, 4]}
  - {<<: *decoder_layer, desc: default_dropout, constructor_args: [4, 2, 6], call: dropout3, input_size: *many}
  - {module_name: Transformer, desc: default_dropout, constructor_args: *sizes, call: encoder.layers.0.dropout1, input_size: *many}
