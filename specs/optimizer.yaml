# A call is one step. Tiny gradients show where eps stands, and RAdam changes its rule at the sixth step.
x-gradients:
  - &tiny {shape: [3, 4], std: 1e-7}
x-halves: &halves {dtype: [f16, bf16], inputs: [{shape: [3, 4], fill: rand, low: 0.5, high: 2}], steps: 2}
x-families:
  - &with_betas [Adam, AdamW, Adamax, NAdam, RAdam]
  - &with_eps [Adam, AdamW, RMSprop, Adagrad, Adadelta, Adamax, NAdam, RAdam]

defaults: {each: [SGD, Adam, AdamW, RMSprop, Adagrad, Adadelta, Adamax, NAdam, RAdam], input_size: [3, 4], steps: 7}
cases:
  - {desc: default}
  - {dtype: [f32]}
  # A step must be large for a half type to hold it.
  - {each: [SGD, Adam, AdamW, RMSprop, Adagrad, Adamax, NAdam, RAdam], options: {lr: 0.25}, <<: *halves}
  - {each: [Adadelta], options: {eps: 0.1}, <<: *halves}
  - {desc: complex, dtype: c128}
  - {layout: [transposed, offset], steps: 2}
  - {matrix: {lr: [0.3]}}
  - {matrix: {weight_decay: [0.2]}, dtype: [f64, f32]}
  - {desc: ascending, options: {maximize: true, weight_decay: 0.2}}
  - {desc: zero_gradient, inputs: [{values: [0, 1, 0, -2]}], steps: 2}
  - {desc: empty, input_size: [0, 4], steps: 2}
  - {desc: nan, inputs: [{values: [1, .nan, -2]}], steps: 2}
  - {desc: changed_shape, steps: [{input_size: [3, 4]}, {input_size: [4, 3]}], raises: true}
  - {desc: negative_rate, options: {lr: -1}, steps: 1, raises: true}
  - {desc: negative_decay, options: {weight_decay: -1}, steps: 1, raises: true}

  - {each: *with_eps, desc: tiny_gradient, inputs: [*tiny], dtype: [f64, f32]}
  - {each: [Adam, RMSprop], desc: large_gradient, options: {lr: 0.25}, inputs: [{values: [400, -300]}], dtype: f16, steps: 2}
  - {each: *with_eps, matrix: {eps: [0.3]}}
  - {each: *with_betas, desc: betas, options: {betas: [0.6, 0.8]}, steps: 9}
  - {each: *with_betas, desc: beta_of_one, options: {betas: [0.9, 1.0]}, steps: 1, raises: true}
  - {each: [Adam, NAdam, RAdam], options: {weight_decay: 0.2}, matrix: {decoupled_weight_decay: [true]}}

  - {each: [SGD], options: {momentum: 0.9, weight_decay: 0.1}, matrix: {nesterov: [false, true]}}
  # The first step copies the gradient, undamped.
  - {each: [SGD], options: {momentum: 0.9}, matrix: {dampening: [0.3]}}
  - {each: [SGD], desc: ascending_with_momentum, options: {momentum: 0.9, maximize: true}}
  - {each: [SGD], desc: nesterov_alone, options: {nesterov: true}, steps: 1, raises: true}
  # A small second beta lets the mean square fall below its maximum.
  - {each: [Adam, AdamW], options: {betas: [0.9, 0.5]}, matrix: {amsgrad: [true]}}
  - {each: [RMSprop], options: {alpha: 0.7}, matrix: {momentum: [0, 0.8], centered: [false, true]}}
  - {each: [RMSprop], desc: centered_tiny_gradient, inputs: [*tiny], options: {centered: true, momentum: 0.8}}
  - {each: [Adagrad], matrix: {lr_decay: [0.4]}}
  - {each: [Adagrad], matrix: {initial_accumulator_value: [0.6]}}
  - {each: [Adadelta], matrix: {rho: [0.6]}}
  - {each: [NAdam], matrix: {momentum_decay: [0.3]}}

  - each: [Adam, AdamW, RAdam]
    desc: resumed
    state:
      param: {shape: [3, 4]}
      step: {values: 1000}
      exp_avg: {shape: [3, 4], std: 0.3}
      exp_avg_sq: {shape: [3, 4], fill: rand, low: 0.5}
    steps: 2
---
x-gradients:
  - &several [{shape: [3, 4]}, {shape: [5]}, {shape: []}]
  - &nan [{values: [1, .nan]}, {values: [3, -4]}]

defaults: {functional_name: clip_grad_norm_, inputs: [*several, 0.7]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: within_bound, inputs: [*several, 100]}
  - {desc: one_tensor, inputs: [{shape: [3, 4]}, 0.7]}
  # The factor is the bound over the norm plus 1e-6.
  - {desc: tiny_gradient, inputs: [[{shape: [3, 4], std: 1e-6}], 1e-6], dtype: [f64, f32]}
  - {matrix: {norm_type: [1, 3.5, .inf]}}
  - {desc: long, inputs: [[{shape: [2048], mean: 1}], 0.7], dtype: [f16, bf16]}
  - {desc: empty, inputs: [[{shape: [0, 4]}, {shape: [3]}], 0.7]}
  - {desc: nan, inputs: [*nan, 0.7]}
  - {desc: nan_refused, inputs: [*nan, 0.7], kwargs: {error_if_nonfinite: true}, raises: true}

  - {each: &value [clip_grad_value_], desc: default}
  - {each: *value, dtype: [f32, f16, bf16]}
  - {each: *value, layout: [transposed, offset]}
  - {each: *value, desc: one_tensor, inputs: [{shape: [3, 4]}, 0.4]}
  - {each: *value, desc: empty, inputs: [[{shape: [0, 4]}, {shape: [9]}], 0.2]}
  - {each: *value, desc: nan, inputs: [*nan, 0.7]}
