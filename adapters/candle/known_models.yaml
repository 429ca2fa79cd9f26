# Where candle-transformers differs from transformers. docs/candle.md explains each, and tests/findings shows it.

- cases: [mistral_long, starcoder2_long, gemma3_1b_long, gemma3_1b_long_cached]
  what: output
  reason: The window is one too wide.
  class: wrong_value

- cases: [mistral_cached, mistral_chunks, mistral_long_cached, starcoder2_cached, starcoder2_chunks, starcoder2_long_cached]
  what: output
  reason: The window is ignored in cached calls.
  class: wrong_value

- cases: ["gemma2_*_cached", "gemma2_*_chunks", "gemma2_*_long"]
  what: output
  reason: The window applies in every layer, is one too wide, and is ignored in cached calls.
  class: wrong_value

- cases: [qwen2_long, qwen2_long_cached, qwen2_moe_long, qwen2_moe_long_cached]
  what: output
  reason: The window applies although the config switches it off.
  class: wrong_value

- cases: [phi3_cached, phi3_chunks, phi3_long, phi3_long_cached]
  what: output
  reason: The window is ignored.
  class: wrong_value

- cases: "gemma2_27b_*"
  what: output
  reason: The scores are scaled by the head size, whatever `query_pre_attn_scalar` says.
  class: wrong_value

- cases: "phi4_mini_*"
  what: output
  reason: LongRoPE's attention factor is left out, and its factors multiply the frequencies.
  class: wrong_value

- cases: ["falcon_*", "distilbert_*", "whisper_*"]
  what: output
  reason: GELU has the tanh form.
  class: wrong_value

- cases: "bert_f16_*"
  what: output
  reason: The mask is multiplied by the least f32, which is infinite in f16.
  class: wrong_value

- cases: "t5_*"
  what: output
  reason: With tied embeddings, the output is multiplied by √d_model where it should be divided by it.
  class: wrong_value

- cases: [flan_t5_cached, flan_t5_long]
  what: output
  reason: The decoder's relative positions have buckets for both directions.
  class: wrong_value

- cases: [gemma3_1b_chunks, phi_chunks, falcon_chunks, t5_chunks, flan_t5_chunks]
  what: error
  reason: The mask has the wrong width when several tokens follow cached ones.

- cases: [falcon_batch, "falcon_*_padded", glm4_batch, "glm4_*_padded"]
  what: error
  reason: A batch of several rows fails.

- cases: "gemma3_27b_*"
  what: error
  reason: With several key heads, the cache gets a tensor that is not contiguous.
