# Where dropout draws nothing: outside training, and with p at 0 or 1.
defaults:
  each: [Dropout, Dropout1d, Dropout2d, Dropout3d, AlphaDropout, FeatureAlphaDropout]
  input_size: [2, 3, 4]
cases:
  - {mode: [eval], layout: [contiguous, transposed, offset]}
  - {mode: eval, dtype: [f32, f16, bf16]}
  # With nothing to drop, the input passes through whatever its type.
  - {desc: integers, mode: eval, inputs: [{shape: [2, 3, 4], fill: randint, high: 9}]}
  - {matrix: {p: [0, 1]}}
  # The alpha dropout modules take `inplace` and ignore it.
  - {desc: inplace, options: {p: 1, inplace: true}}
  - {desc: empty, input_size: [0, 3, 4]}
  - {desc: p_above_one, options: {p: 1.5}, raises: true}
  - {each: [Dropout1d], desc: wrong_rank, input_size: [2, 3, 4, 5], mode: eval, raises: true}
---
defaults:
  each: [dropout, dropout1d, dropout2d, dropout3d, alpha_dropout, feature_alpha_dropout]
  input_size: [2, 3, 4]
cases:
  - {desc: not_training, kwargs: {training: false}}
  - {kwargs: {training: true}, matrix: {p: [0, 1]}}
  - {desc: inplace, kwargs: {p: 1, training: true, inplace: true}}
  - {desc: negative_p, kwargs: {p: -0.1}, raises: true}
  # Unlike the others, the alpha dropouts do not train unless they are told to.
  - {each: [alpha_dropout, feature_alpha_dropout], desc: default}
  - {each: [dropout, dropout1d, dropout2d, dropout3d], desc: trains_by_default, kwargs: {p: 1}}
---
- each: [dropout, dropout1d, dropout2d, dropout3d, alpha_dropout, feature_alpha_dropout]
  kwargs: {training: false}
  input_size: [2, 3, 4]
  layout: [transposed, offset]
