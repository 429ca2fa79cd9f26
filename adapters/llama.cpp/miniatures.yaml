# `ggml_type` is no option of transformers, and so reaches the converter.
defaults: {transformers: llama, quantized: true}

cases:
  - {desc: F32, config: {ggml_type: F32}}
  - {desc: F16, config: {ggml_type: F16}, precision: f16}
  - {desc: Q8_0, config: {ggml_type: Q8_0}, precision: int8}
  - {desc: Q4_0, config: {ggml_type: Q4_0}, precision: int8}
  - {desc: Q4_K_M, config: {ggml_type: Q4_K_M}, precision: int8}
