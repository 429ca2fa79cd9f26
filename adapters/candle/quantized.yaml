# For `--subject candle-quantized`, which declares its own precision.
defaults: {transformers: llama, quantized: true}

cases:
  - {desc: Q8_0, config: {ggml_type: Q8_0}}
  - {desc: Q4_0, config: {ggml_type: Q4_0}}
  - {desc: Q4_K, config: {ggml_type: Q4_K}}
