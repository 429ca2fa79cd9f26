# The bundled models. Each has the options of released checkpoints, and is named after them where they differ.
# A length that is given here is not shrunk, so it is given at a miniature's size.

# Decoders

- {transformers: llama, config: {rms_norm_eps: 1e-5}, dtype: [f32, f16, bf16]}
- transformers: llama
  fullname: llama3
  config:
    rms_norm_eps: 1e-5
    rope_theta: 500000.0
    rope_scaling: {rope_type: llama3, factor: 8.0, low_freq_factor: 1.0, high_freq_factor: 4.0, original_max_position_embeddings: 16}
    tie_word_embeddings: true
- {transformers: mistral, config: {rms_norm_eps: 1e-5}}
- {transformers: mistral, fullname: mistral_nemo, config: {head_dim: 8, sliding_window: null, rope_theta: 1000000.0}}
- {transformers: mixtral}
# Qwen's checkpoints give a window and switch it off.
- transformers: qwen2
  config: {rope_theta: 1000000.0, sliding_window: 9, use_sliding_window: false, tie_word_embeddings: true}
- {transformers: qwen2_moe, config: {rope_theta: 1000000.0, sliding_window: 9, use_sliding_window: false}}
- {transformers: qwen3, config: {rope_theta: 1000000.0, tie_word_embeddings: true}, dtype: [f32, bf16]}
- {transformers: qwen3_moe, config: {rope_theta: 1000000.0, head_dim: 8, norm_topk_prob: true, max_window_layers: 2}}
- {transformers: gemma, config: {hidden_activation: gelu_pytorch_tanh}}
# The scores are scaled by the size of a head, except in the largest.
- {transformers: gemma2, config: {query_pre_attn_scalar: 8}, dtype: [f32, bf16]}
- {transformers: gemma2, fullname: gemma2_27b, config: {query_pre_attn_scalar: 12}}
- {transformers: gemma3_text, fullname: gemma3_1b, config: {query_pre_attn_scalar: 8, num_key_value_heads: 1}}
- transformers: gemma3_text
  fullname: gemma3_27b
  config: {query_pre_attn_scalar: 12, rope_scaling: {rope_type: linear, factor: 8.0}}
- {transformers: phi, config: {partial_rotary_factor: 0.4}}
- {transformers: phi3, config: {sliding_window: 9}}
- transformers: phi3
  fullname: phi4_mini
  config:
    hidden_size: 48
    num_attention_heads: 6
    partial_rotary_factor: 0.75
    original_max_position_embeddings: 16
    rope_scaling: {type: longrope, short_factor: [1.0, 1.0, 1.0], long_factor: [1.0, 6.0, 40.0]}
    max_position_embeddings: 512
    tie_word_embeddings: true
- {transformers: gpt2, dtype: [f32, f16]}
- {transformers: gpt_neox}
- {transformers: gpt_bigcode}
- {transformers: gpt_oss}
- {transformers: starcoder2, config: {sliding_window: 9}}
- {transformers: stablelm, config: {use_qkv_bias: true}}
- {transformers: falcon, config: {tie_word_embeddings: false}}
- {transformers: olmo, config: {clip_qkv: 8.0}}
- {transformers: olmo2, config: {rope_theta: 500000.0, rms_norm_eps: 1e-6}}
- {transformers: helium, config: {head_dim: 8, hidden_size: 48}}
- {transformers: glm4}
- transformers: granite
  config: {embedding_multiplier: 12.0, residual_multiplier: 0.22, attention_multiplier: 0.125, logits_scaling: 8.0}
- {transformers: smollm3}
- transformers: deepseek_v3
  config:
    rope_scaling: {type: yarn, factor: 40.0, beta_fast: 32.0, beta_slow: 1.0, mscale: 1.0, mscale_all_dim: 1.0, original_max_position_embeddings: 16}
    max_position_embeddings: 640
- {transformers: mamba}

# Encoders

- {transformers: bert, task: encoder, dtype: [f32, f16]}
- {transformers: distilbert, task: encoder, config: {architectures: [DistilBertForMaskedLM]}}
- transformers: roberta
  task: encoder
  config: &roberta {type_vocab_size: 1, layer_norm_eps: 1e-5, position_embedding_type: absolute}
- {transformers: xlm-roberta, task: encoder, config: *roberta}
- transformers: modernbert
  task: encoder
  config:
    architectures: [ModernBertForMaskedLM]
    global_attn_every_n_layers: 3
    global_rope_theta: 160000.0
    local_rope_theta: 10000.0
    layer_norm_eps: 1e-5
- transformers: deberta-v2
  task: encoder
  fullname: deberta_v3
  config:
    relative_attention: true
    position_buckets: 12
    pos_att_type: [p2c, c2p]
    position_biased_input: false
    share_att_key: true
    norm_rel_ebd: layer_norm

# Encoders with decoders, speech and images

- {transformers: t5, task: seq2seq}
- {transformers: t5, task: seq2seq, fullname: flan_t5, config: {feed_forward_proj: gated-gelu, tie_word_embeddings: false}}
- {transformers: bart, task: seq2seq}
- {transformers: whisper, task: speech, config: {d_model: 48, encoder_ffn_dim: 192, decoder_ffn_dim: 192}}
- {transformers: vit, task: image}
- {transformers: dinov2, task: image}
