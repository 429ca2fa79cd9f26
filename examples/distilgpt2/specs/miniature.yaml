# After changing this file or miniature.py, record again from this example's folder:
#
#   nnparity record specs/miniature.yaml --reference torch --out recordings

- script: miniature.py
  constructor: gpt2
  state: random
  mode: eval
  inputs: [{shape: [1, 6], fill: randint, high: 32}]
  dtype: f32
  no_grad: true
  taps: [transformer.h.0.ln_1, transformer.ln_f]
