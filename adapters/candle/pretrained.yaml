- transformers: HuggingFaceTB/SmolLM2-135M-Instruct
- transformers: sentence-transformers/all-MiniLM-L6-v2
  task: encoder
