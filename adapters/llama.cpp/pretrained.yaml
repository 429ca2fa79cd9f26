defaults: {transformers: HuggingFaceTB/SmolLM2-135M-Instruct, quantized: true, precision: int8}

cases:
  - {desc: Q8_0, config: {ggml_type: Q8_0}}
  - {desc: Q4_0, config: {ggml_type: Q4_0}}
