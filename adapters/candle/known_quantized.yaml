- cases: ["llama_*_batch", "llama_*_padded"]
  what: error
  reason: With several rows, the quantised head gets a tensor that is not contiguous.
