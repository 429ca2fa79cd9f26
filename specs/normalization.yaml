x-small: &small [{shape: [2, 3, 5], std: 0.01}]

defaults: {each: [BatchNorm1d, InstanceNorm1d], constructor_args: [3], inputs: [{shape: [2, 3, 5], mean: 1, std: 2}]}
cases:
  # At this scale the variance is close to eps, so a wrong default shows.
  - {desc: default, inputs: *small, mode: [train, eval]}
  - {dtype: [f32, f16, bf16], mode: [train, eval]}
  - {layout: [transposed, offset], mode: [train, eval]}
  - {desc: eps, options: {eps: 0.3, track_running_stats: true}, mode: [train, eval]}
  - {matrix: {affine: [true, false], track_running_stats: [true, false]}, steps: [train, eval]}
  - {desc: no_bias, options: {affine: true, bias: false}}
  - {desc: running, options: {track_running_stats: true}, steps: [train, train, eval], matrix: {momentum: [0.35, null]}}
  - {desc: initial, options: {affine: true, track_running_stats: true}, state: initial, steps: [eval, train, eval]}
  # The mean of squares minus the squared mean loses everything here.
  - {desc: large_offset, inputs: [{shape: [2, 3, 8], mean: 1000}], dtype: f32}
  # No variance at all. Rounding errors grow by 1 / sqrt(eps) here, so only zeros are exact enough in f32.
  - {desc: zeros, inputs: [{shape: [2, 3, 4], fill: 0}]}
  - {desc: constant, inputs: [{shape: [2, 3, 4], fill: 2}], dtype: f64}
  - {desc: long, constructor_args: [2], inputs: [{shape: [1, 2, 1024], mean: 1}], dtype: [f16, bf16]}
  - {desc: nan, constructor_args: [2], inputs: [{values: [[[1, 2, .nan], [1, 2, 4]]]}], no_grad: true}
  - {desc: one_value, input_size: [1, 3, 1], raises: true}
  - {desc: wrong_channels, options: {affine: true}, input_size: [2, 4, 5], raises: true}
  - {desc: too_few_channels, options: {affine: true}, input_size: [2, 2, 5], raises: true}
  - {desc: wrong_rank, input_size: [2, 3, 4, 5], raises: true}

  - {each: [BatchNorm1d], desc: rows, input_size: [5, 3], mode: [train, eval], layout: [contiguous, transposed]}
  - {each: [BatchNorm1d], desc: one_row_eval, input_size: [1, 3], mode: eval}
  - {each: [BatchNorm1d], desc: one_row, input_size: [1, 3], raises: true}
  - {each: [BatchNorm1d], desc: zero_eps, options: {eps: 0}, raises: true}
  - {each: [BatchNorm1d], desc: empty, input_size: [0, 3, 5], mode: [train, eval]}
  - {each: [InstanceNorm1d], desc: unbatched, input_size: [3, 5], options: {affine: true, track_running_stats: true}}

  # The running variance is the unbiased one: 0.9 * 1 + 0.1 * 2.
  - each: [BatchNorm1d]
    desc: unbiased_running_var
    constructor_args: [1]
    state: initial
    inputs: [{values: [[0], [2]], requires_grad: false}]
    expect: {state: {running_mean: {values: [0.1]}, running_var: {values: [1.1]}}}
---
defaults: {each: [BatchNorm2d, InstanceNorm2d], constructor_args: [3], inputs: [{shape: [2, 3, 4, 5], mean: 1, std: 2}]}
cases:
  - {desc: default, inputs: [{shape: [2, 3, 4, 5], std: 0.01}], mode: [train, eval]}
  - {dtype: [f32, f16, bf16], mode: [train, eval]}
  - {layout: [transposed, offset], mode: [train, eval]}
  - {desc: eps, options: {eps: 0.3, track_running_stats: true}, mode: [train, eval]}
  - {matrix: {affine: [true, false], track_running_stats: [true, false]}, steps: [train, eval]}
  - {desc: no_bias, options: {affine: true, bias: false}}
  - {desc: running, options: {track_running_stats: true}, steps: [train, train, eval], matrix: {momentum: [0.35, null]}}
  - {desc: initial, options: {affine: true, track_running_stats: true}, state: initial, steps: [eval, train, eval]}
  - {desc: large_offset, inputs: [{shape: [2, 3, 4, 5], mean: 1000}], dtype: f32}
  - {desc: zeros, inputs: [{shape: [2, 3, 2, 2], fill: 0}]}
  - {desc: constant, inputs: [{shape: [2, 3, 2, 2], fill: 2}], dtype: f64}
  - {desc: long, constructor_args: [2], inputs: [{shape: [1, 2, 32, 32], mean: 1}], dtype: [f16, bf16]}
  - {desc: one_value, input_size: [1, 3, 1, 1], raises: true}
  - {desc: wrong_channels, options: {affine: true}, input_size: [2, 4, 4, 5], raises: true}
  - {desc: wrong_rank, input_size: [2, 3], raises: true}

  - {each: [BatchNorm2d], desc: empty, input_size: [0, 3, 4, 5], mode: [train, eval]}
  - {each: [BatchNorm2d], desc: unbatched, input_size: [3, 3, 5], raises: true}
  - {each: [InstanceNorm2d], desc: unbatched, input_size: [3, 4, 5], options: {affine: true}}
---
defaults:
  each: [BatchNorm3d, InstanceNorm3d]
  constructor_args: [3]
  inputs: [{shape: [2, 3, 2, 4, 3], mean: 1, std: 2}]
cases:
  - {desc: default, inputs: [{shape: [2, 3, 2, 4, 3], std: 0.01}], mode: [train, eval]}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: eps, options: {eps: 0.3, track_running_stats: true}, mode: [train, eval]}
  - {matrix: {affine: [true, false], track_running_stats: [true, false]}, steps: [train, eval]}
  - {desc: no_bias, options: {affine: true, bias: false}}
  - {desc: running, options: {track_running_stats: true}, steps: [train, train, eval], matrix: {momentum: [0.35, null]}}
  - {desc: initial, options: {affine: true, track_running_stats: true}, state: initial, steps: [eval, train, eval]}
  - {desc: large_offset, inputs: [{shape: [2, 3, 2, 4, 3], mean: 1000}], dtype: f32}
  - {desc: one_value, input_size: [1, 3, 1, 1, 1], raises: true}
  - {desc: wrong_rank, input_size: [2, 3, 4], raises: true}

  - {each: [BatchNorm3d], desc: empty, input_size: [0, 3, 2, 4, 3]}
  - {each: [InstanceNorm3d], desc: unbatched, input_size: [3, 2, 4, 3], options: {affine: true}}
---
# The functions update the running statistics that they are given, in place.
x-input: &input {shape: [2, 3, 5], mean: 1, std: 2}
x-mean: &mean {shape: [3], requires_grad: false}
x-var: &var {shape: [3], fill: rand, low: 0.5, high: 1.5, requires_grad: false}

defaults: {each: [batch_norm, instance_norm], inputs: [*input, *mean, *var, {shape: [3]}, {shape: [3]}]}
cases:
  - desc: default
    inputs: [{shape: [2, 3, 5], std: 0.01}, {<<: *mean, std: 0.01}, {<<: *var, low: 0.0001, high: 0.0002}]
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: eps, kwargs: {eps: 0.3}}
  - {desc: wrong_statistics, inputs: [{shape: [2, 4, 5]}, *mean, *var], raises: true}

  - {each: [batch_norm], desc: training, kwargs: {training: true}, layout: [contiguous, offset]}
  - {each: [batch_norm], desc: momentum, kwargs: {training: true, momentum: 0.35}}
  - {each: [batch_norm], desc: no_statistics, inputs: [*input, null, null], kwargs: {training: true}}
  - {each: [batch_norm], desc: bias_alone, inputs: [*input, *mean, *var, null, {shape: [3]}]}
  - {each: [batch_norm], desc: empty, inputs: [{shape: [0, 3]}, *mean, *var]}
  - {each: [batch_norm], desc: needs_statistics, inputs: [*input, null, null], raises: true}
  - each: [batch_norm]
    desc: one_value
    inputs: [{shape: [1, 3]}, *mean, *var]
    kwargs: {training: true}
    raises: true

  - {each: [instance_norm], desc: no_statistics, inputs: [*input]}
  - {each: [instance_norm], desc: momentum, kwargs: {momentum: 0.35}}
  - {each: [instance_norm], desc: given_statistics, kwargs: {use_input_stats: false}}
  - {each: [instance_norm], desc: needs_statistics, inputs: [*input], kwargs: {use_input_stats: false}, raises: true}
---
defaults:
  each: [LayerNorm, RMSNorm, layer_norm, rms_norm]
  options: {normalized_shape: [6]}
  inputs: [{shape: [2, 3, 6], mean: 0.5}]
cases:
  - {desc: default, inputs: [{shape: [2, 3, 6], std: 0.003}]}
  - {dtype: [f64, f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: eps, options: {normalized_shape: [6], eps: 0.3}}
  - {desc: two_axes, options: {normalized_shape: [3, 6]}, layout: [contiguous, transposed]}
  - {desc: unbatched, input_size: [6]}
  - {desc: empty, input_size: [0, 6]}
  - {desc: large_offset, inputs: [{shape: [4, 6], mean: 1000}], dtype: f32}
  - {desc: zeros, inputs: [{shape: [2, 6], fill: 0}]}
  - {desc: nan, inputs: [{values: [[1, 2, 3, 4, 5, .nan], [1, 2, 3, 4, 5, 7]]}], no_grad: true}
  - {desc: wrong_shape, input_size: [2, 6, 3], raises: true}
  - {desc: too_few_axes, options: {normalized_shape: [3, 6]}, input_size: [6], raises: true}

  - {each: &modules [LayerNorm, RMSNorm], desc: one_number, options: {normalized_shape: 4}, input_size: [2, 4]}
  - {each: *modules, desc: no_affine, options: {normalized_shape: 6, elementwise_affine: false}}
  - {each: *modules, desc: initial, state: initial}
  - {each: *modules, desc: long, options: {normalized_shape: 1024}, input_size: [2, 1024], dtype: [f16, bf16]}
  # Squares of these overflow f16, though the result does not.
  - {each: *modules, desc: large, inputs: [{shape: [2, 6], std: 1000}], dtype: f16}
  - {each: [LayerNorm], desc: no_bias, options: {normalized_shape: 6, bias: false}}
  - {each: [LayerNorm], desc: constant, inputs: [{shape: [2, 6], fill: 2}], dtype: f64}

  # RMSNorm's default eps depends on the type, and shows only beside squares as small as it is.
  - {each: &rms [RMSNorm, rms_norm], desc: tiny, inputs: [{shape: [3, 6], std: 2e-8}], dtype: f64}
  - {each: *rms, desc: small, inputs: [{shape: [3, 6], std: 0.0004}], dtype: [f32, bf16]}

  - each: [layer_norm]
    desc: affine
    inputs: [{shape: [2, 3, 6]}, [3, 6], {shape: [3, 6]}, {shape: [3, 6]}]
    options: {}
  - {each: [layer_norm], desc: bias_alone, inputs: [{shape: [3, 6]}, [6], null, {shape: [6]}], options: {}}
  - {each: [rms_norm], desc: affine, inputs: [{shape: [2, 3, 6]}, [3, 6], {shape: [3, 6]}], options: {}}
  - each: [layer_norm, rms_norm]
    desc: wrong_weight
    inputs: [{shape: [3, 6]}, [6], {shape: [3]}]
    options: {}
    raises: true

  - each: [LayerNorm]
    desc: cancellation
    options: {normalized_shape: 4}
    state: initial
    inputs: [{values: [[10000, 10001, 10002, 10003]]}]
    dtype: f32
    no_grad: true
    expect: {output: {values: [[-1.341635420, -0.447211807, 0.447211807, 1.341635420]]}}
---
defaults: {module_name: GroupNorm, constructor_args: [2, 6], inputs: [{shape: [2, 6, 3, 4], mean: 0.5}]}
cases:
  - {desc: default, inputs: [{shape: [2, 6, 5], std: 0.01}]}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {eps: [0.1]}}
  - {desc: no_affine, options: {affine: false}}
  - {desc: no_bias, options: {bias: false}}
  - {constructor_args: {num_channels: 6}, matrix: {num_groups: [1, 3, 6]}}
  - {desc: initial, state: initial}
  - {desc: rows, input_size: [4, 6]}
  - {desc: empty, input_size: [0, 6, 3]}
  - {desc: large_offset, inputs: [{shape: [2, 6, 5], mean: 1000}], dtype: f32}
  - {desc: zeros, inputs: [{shape: [2, 6, 2], fill: 0}]}
  - {desc: constant, inputs: [{shape: [2, 6, 2], fill: 2}], dtype: f64}
  - {desc: long, input_size: [1, 6, 400], dtype: [f16, bf16]}
  - {desc: groups_do_not_divide, constructor_args: [4, 6], raises: true}
  - {desc: wrong_channels, input_size: [2, 4, 3], raises: true}
  - {desc: vector, input_size: [6], raises: true}
---
defaults: {functional_name: group_norm, inputs: [{shape: [2, 6, 5]}, 2, {shape: [6]}, {shape: [6]}]}
cases:
  - {desc: default, inputs: [{shape: [2, 6, 5], std: 0.01}, 3]}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {matrix: {eps: [0.1]}}
  - {desc: weight_alone, inputs: [{shape: [2, 6, 5]}, 2, {shape: [6]}]}
  - {desc: groups_do_not_divide, inputs: [{shape: [2, 6, 5]}, 4], raises: true}
---
# The default alpha is so small that only large inputs show it. An even size makes the window lopsided.
defaults:
  each: [LocalResponseNorm, CrossMapLRN2d, local_response_norm]
  options: {size: 3}
  inputs: [{shape: [2, 5, 3, 2], std: 60}]
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {options: {alpha: 0.7, beta: 0.4, k: 2.5}, input_size: [2, 5, 3, 2], matrix: {size: [2, 4, 5]}}
  - {desc: wrong_rank, input_size: [2, 5], raises: true}

  - {each: &any_rank [LocalResponseNorm, local_response_norm], desc: rank_3, inputs: [{shape: [2, 5, 3], std: 60}]}
  - {each: *any_rank, inputs: [{shape: [2, 5, 3], std: 60}], dtype: [f16, bf16]}
  - {each: *any_rank, desc: rank_5, inputs: [{shape: [2, 4, 2, 3, 2], std: 60}]}
  - {each: *any_rank, desc: wider_than_channels, options: {size: 7, alpha: 0.7}, input_size: [2, 3, 4]}
  - {each: *any_rank, desc: empty, input_size: [0, 5, 3]}
---
x-far: &far {shape: [2, 2, 6], mean: 10000}
cases:
  - {each: [batch_norm], desc: far_from_zero, inputs: [*far, null, null], kwargs: {training: true}, dtype: f32, no_grad: true}
  - {each: [group_norm], desc: far_from_zero, inputs: [*far, 2], dtype: f32, no_grad: true}
  - {each: [instance_norm], desc: far_from_zero, inputs: [*far], dtype: f32, no_grad: true}
  - {each: [instance_norm], desc: only_mean, input_size: [2, 2, 6], kwargs: {running_mean: {shape: [2]}}, raises: true}
  - {each: [instance_norm], desc: only_variance, input_size: [2, 2, 6], kwargs: {running_var: {shape: [2], fill: 1}}, raises: true}
---
defaults: {options: {affine: true}, constructor_args: [3]}
cases:
  - {each: &1d [InstanceNorm1d], desc: sliced, input_size: &line [2, 3, 4], layout: offset}
  - {each: &2d [InstanceNorm2d], desc: sliced, input_size: [2, 3, 2, 3], layout: offset}
  - {each: &3d [InstanceNorm3d], desc: sliced, input_size: [2, 3, 2, 1, 3], layout: offset}
  - {each: *1d, desc: other_width, constructor_args: [5], input_size: *line, raises: true}
  - {each: *2d, desc: other_width, constructor_args: [5], input_size: [2, 2, 2, 3], raises: true}
  - {each: *3d, desc: other_width, constructor_args: [5], input_size: [2, 2, 2, 1, 3], raises: true}
---
# The least that can be normalised.
defaults: {desc: two_values, input_size: [1, 1, 2], no_grad: true}
cases:
  - {each: [BatchNorm1d, InstanceNorm1d], constructor_args: [1]}
  - {each: [GroupNorm], constructor_args: [1, 1]}
  - {each: [LayerNorm, RMSNorm], constructor_args: [2]}
---
# Nothing holds the momentum to 1. The input varies enough for the running variance to stay positive.
x-wide: &wide {values: [[[-3, 0, 4]], [[5, -2, 1]]]}
x-statistics: &statistics [*wide, {values: [0.5], requires_grad: false}, {values: [1], requires_grad: false}]
defaults:
  desc: momentum_above_one
  constructor_args: [1]
  options: {momentum: 1.25, track_running_stats: true}
  no_grad: true
cases:
  - {each: [BatchNorm1d, InstanceNorm1d], inputs: [*wide]}
  - {each: [BatchNorm2d, InstanceNorm2d], inputs: [{values: [-3, 0, 4, 5, -2, 1], shape: [2, 1, 1, 3]}]}
  - {each: [BatchNorm3d, InstanceNorm3d], inputs: [{values: [-3, 0, 4, 5, -2, 1], shape: [2, 1, 1, 1, 3]}]}
  - {each: [batch_norm], options: {momentum: 1.25, training: true}, inputs: *statistics}
  - {each: [instance_norm], options: {momentum: 1.25}, inputs: *statistics}
