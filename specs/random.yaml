# Calls that really draw. Each side is held against its distribution (docs/random.md), which takes many draws.
defaults: {each: [Dropout, AlphaDropout], input_size: [12, 10, 14]}
cases:
  - {desc: drawn}
  - {desc: drawn, dtype: [f32, f16, bf16]}
  - {desc: drawn_strided, layout: [transposed]}
  - {desc: drawn_rate, options: {p: 0.25}, steps: [train, eval, train, train]}
  - {desc: drawn_inplace, options: {inplace: true}}
---
defaults: {each: [Dropout1d, Dropout2d, FeatureAlphaDropout], input_size: [40, 36, 2]}
cases:
  - {desc: drawn}
  - {desc: drawn, dtype: [f32, bf16]}
  - {desc: drawn_rate, options: {p: 0.7}, steps: 3}
  - {each: [Dropout1d], desc: drawn_unbatched, input_size: [1440, 3]}
  - {each: [Dropout2d, FeatureAlphaDropout], desc: drawn_images, input_size: [40, 36, 2, 2]}
  - {each: [Dropout3d], desc: drawn, input_size: [40, 36, 2, 1, 2]}
  - {each: [Dropout3d], desc: drawn_unbatched, input_size: [1440, 2, 1, 2]}
---
defaults: {kwargs: {training: true}}
cases:
  - {each: [dropout, alpha_dropout], desc: drawn, input_size: [40, 36]}
  - {each: [dropout1d, feature_alpha_dropout], desc: drawn, input_size: [40, 36, 2]}
  - {each: [dropout2d], desc: drawn, input_size: [40, 36, 2, 2]}
  - {each: [dropout3d], desc: drawn, input_size: [40, 36, 2, 1, 2]}
  - {each: [rrelu], desc: drawn, input_size: [60, 60]}
---
defaults: {each: [RReLU], input_size: [60, 60]}
cases:
  - {desc: drawn}
  - {desc: drawn, dtype: [f32], layout: [transposed]}
  - {desc: drawn_range, options: {lower: 0.2, upper: 0.9}, steps: 2}
  - {desc: drawn_inplace, options: {inplace: true}}
  - {desc: drawn_at_zero, inputs: [{shape: [40, 40], fill: 0}]}
---
defaults: {each: [gumbel_softmax], input_size: [800, 4]}
cases:
  - {desc: drawn}
  - {desc: drawn, dtype: [f32], layout: [transposed]}
  - {desc: drawn, layout: [offset]}
  - {desc: drawn_cold, options: {tau: 0.4}}
  - {desc: drawn_axis, options: {dim: 1}, input_size: [40, 4, 20]}
  - {desc: drawn_hard, options: {hard: true}, input_size: [2400, 3]}
---
# Windows that overlap can give one result from two layouts, which would take far more planes to judge.
defaults: {each: [FractionalMaxPool2d, fractional_max_pool2d], input_size: [56, 52, 4, 4]}
cases:
  - {desc: drawn, options: {kernel_size: 1, output_size: 3, return_indices: true}}
  - each: [FractionalMaxPool3d, fractional_max_pool3d]
    desc: drawn
    options: {kernel_size: [1, 2, 1], output_size: [1, 1, 3]}
    input_size: [56, 52, 2, 3, 4]
    mode: eval
