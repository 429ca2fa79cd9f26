# Each case draws its own passage.
defaults:
  script: pretrained.py
  constructor: gpt2
  input_fn: passage
  dtype: f32
  no_grad: true
  # Every tap that arrives is compared. These must arrive.
  taps: [transformer.h.0.ln_1, transformer.ln_f]

cases: [
  {desc: a}, {desc: b}, {desc: c}, {desc: d}, {desc: e}, {desc: f}, {desc: g}, {desc: h}, {desc: i}, {desc: j},
  {desc: k}, {desc: l}, {desc: m}, {desc: n}, {desc: o}, {desc: p}, {desc: q}, {desc: r}, {desc: s}, {desc: t},
]
