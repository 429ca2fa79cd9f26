# Activations that work element by element and need no argument.
defaults:
  each: [
    CELU, ELU, GELU, Hardshrink, Hardsigmoid, Hardswish, Hardtanh, LeakyReLU, LogSigmoid, Mish, PReLU, ReLU, ReLU6,
    SELU, SiLU, Sigmoid, Softplus, Softshrink, Softsign, Tanh, Tanhshrink,
    celu, elu, gelu, hardshrink, hardsigmoid, hardswish, hardtanh, leaky_relu, logsigmoid, mish, relu, relu6,
    selu, silu, sigmoid, softplus, softshrink, softsign, tanh, tanhshrink]
  # Wide enough to reach every piece of the piecewise ones.
  inputs: [{shape: [2, 5, 7], fill: rand, low: -7, high: 8}]

cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: near_zero, inputs: [{shape: [3, 8], std: 0.4}]}
  - {desc: empty, input_size: [0, 3]}

  # exp overflows at 89 in f32 and at 710 in f64. Softplus turns linear above 20.
  - desc: large
    inputs: [{values: [-1000, -100, -20.5, -12, 1, 12, 19.5, 20.5, 100, 1000]}]

  - each: [CELU, ELU, GELU, LogSigmoid, Mish, SELU, SiLU, Sigmoid, Softplus, Tanh]
    desc: large
    inputs: [{values: [-100, -20.5, 1, 20.5, 100]}]
    dtype: [f32]

  # exp(x) - 1 loses its digits here, where expm1 keeps them.
  - each: [CELU, ELU, SELU, Tanh, celu, elu, selu, tanh]
    desc: just_below_zero
    inputs: [{values: [-1e-3, -7e-4, -3e-4]}]
    dtype: [f32, bf16]

  # PyTorch's own gradient at NaN depends on the processor, so these are forward only.
  - {desc: nan, inputs: [{values: [1, .nan, -2, 4, .nan]}], no_grad: true}
  - each: [CELU, ELU, Hardshrink, Hardsigmoid, Hardtanh, LeakyReLU, LogSigmoid, PReLU, ReLU, ReLU6, SELU, Sigmoid,
           Softplus, Softshrink, Tanh, Tanhshrink]
    desc: infinite
    inputs: [{values: [1, .inf, -2, -.inf]}]
    no_grad: true

  - each: [CELU, ELU, Hardshrink, Hardsigmoid, Hardswish, Hardtanh, LeakyReLU, LogSigmoid, PReLU, ReLU, ReLU6, SELU,
           Softshrink, Softsign, hardtanh, leaky_relu, relu, relu6]
    desc: kinks
    inputs: [{values: [-3, -1, -0.5, 0, 0.25, 0.5, 1, 3, 6]}]

  - each: [CELU, ELU, Hardsigmoid, Hardswish, Hardtanh, LeakyReLU, Mish, ReLU, ReLU6, SELU, SiLU,
           celu, elu, hardsigmoid, hardswish, hardtanh, leaky_relu, mish, relu, relu6, selu, silu]
    desc: inplace
    options: {inplace: true}

  - {each: [GELU, PReLU, ReLU, Sigmoid, Softplus], desc: scalar, input_size: []}
  # Drawn near zero, away from the poles on the imaginary axis.
  - each: [Sigmoid, Softsign, Tanh, Tanhshrink, sigmoid, softsign, tanh, tanhshrink]
    inputs: [{shape: [3, 8], std: 0.4}]
    dtype: [c64, c128]

  - {each: [CELU, ELU, celu, elu], matrix: {alpha: [0.4, 2.5]}}
  - {each: [GELU, gelu], matrix: {approximate: [none, tanh]}}
  - {each: [GELU], desc: tanh, options: {approximate: tanh}, dtype: [f32, f16, bf16]}
  - {each: [GELU], desc: tanh_large, options: {approximate: tanh}, inputs: [{values: [-1000, -20, 1, 100]}], dtype: f32}
  - {each: [Hardshrink, Softshrink, hardshrink, softshrink], matrix: {lambd: [0, 2.5]}}
  - {each: [Hardtanh, hardtanh], desc: bounds, options: {min_val: -2.5, max_val: 4}}
  - {each: [Hardtanh], desc: deprecated_bounds, options: {min_value: -2.5, max_value: 4}}
  - {each: [LeakyReLU, leaky_relu], matrix: {negative_slope: [0.3, 1.5, -0.5]}}
  # The threshold applies to beta * x, not to x.
  - {each: [Softplus, softplus], matrix: {beta: [0.5, 2], threshold: [3]}}
  - {each: [Softplus, softplus], matrix: {beta: [-1.5]}}
  - {each: [Softplus, softplus], desc: kink, options: {threshold: 2}, inputs: [{values: [1.5, 2, 2.5]}]}
  # Only around 20, and only in f64, does the default threshold show.
  - each: [Softplus, softplus]
    desc: default_threshold
    options: {beta: 0.001}
    dtype: f64
    inputs: [{values: [10000, 15000, 19500, 20500, 30000]}]
    tolerance: {rtol: 1e-12, atol: 1e-12}

  - {each: [CELU, celu], desc: zero_alpha, options: {alpha: 0}, raises: true}
  - {each: [GELU, gelu], desc: unknown_form, options: {approximate: sigmoid}, raises: true}
  - {each: [Hardtanh, hardtanh], desc: crossed_bounds, options: {min_val: 1, max_val: -1}, raises: true}
  # `lambd` is rounded to the input's type, so these lie on it. The result in f64 differs, hence the tolerance.
  - each: [hardshrink, softshrink]
    desc: rounded_lambd
    options: {lambd: 0.3}
    inputs: [{values: [0.3, -0.3, 0.1]}]
    dtype: [bf16]
    tolerance: {rtol: 0, atol: 0.002}
  - {each: [Softshrink, softshrink], desc: negative_lambd, options: {lambd: -0.5}, raises: true}

  - {each: [PReLU], desc: per_channel, options: {num_parameters: 5}, layout: [contiguous, transposed]}
  - {each: [PReLU], desc: per_column, options: {num_parameters: 4}, input_size: [4, 4]}
  - {each: [PReLU], desc: initial, state: initial}
  - {each: [PReLU], desc: initial_given, options: {num_parameters: 5, init: -0.6}, state: initial}
  - {each: [PReLU], desc: wrong_channels, options: {num_parameters: 7}, raises: true}

  - each: [ReLU6]
    desc: kink_at_six
    inputs: [{values: [0, 3, 6]}]
    grad_output: [{shape: [3], fill: 1}]
    expect: {output: {values: [0, 3, 6]}, grads: {inputs.0: {values: [0, 1, 0]}}}
  - {each: [ReLU], desc: nan_kept, inputs: [{values: [.nan, -1]}], no_grad: true, expect: {output: {values: [.nan, 0]}}}
---
defaults: {functional_name: prelu, inputs: [{shape: [2, 3, 4, 5]}, {shape: [3]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: shared_slope, inputs: [{shape: [2, 3, 4]}, {shape: [1]}]}
  - {desc: vector, inputs: [{shape: [8]}, {shape: []}]}
  - {desc: empty, inputs: [{shape: [0, 3]}, {shape: [3]}]}
  - {desc: wrong_channels, inputs: [{shape: [2, 3, 4]}, {shape: [4]}], raises: true}
---
defaults: {each: [Threshold, threshold], options: {threshold: 0.5, value: -3}, input_size: [2, 3, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: inplace, options: {threshold: -0.25, value: 2, inplace: true}}
  - {desc: empty, input_size: [0, 3]}
  - {desc: kink, inputs: [{values: [0, 0.5, 1]}]}
  - {desc: nan, inputs: [{values: [0, .nan, .inf, -.inf]}], no_grad: true}
---
# Outside training, RReLU is a leaky ReLU whose slope is the middle of its range.
defaults: {each: [RReLU, rrelu], mode: eval, input_size: [2, 3, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, bf16]}
  - {layout: [transposed, offset]}
  - {desc: range, options: {lower: 0.2, upper: 0.9}}
  - {desc: inplace, options: {inplace: true}}
  - {desc: empty, input_size: [0, 3]}
  - {desc: kink, inputs: [{values: [-1, 0, 1]}]}
  - {desc: crossed_range, options: {lower: 0.5, upper: 0.2}, raises: true}
---
# The softmax family. No two axes have one length, so a wrong `dim` cannot hide.
defaults:
  each: [Softmax, Softmin, LogSoftmax, softmax, softmin, log_softmax]
  options: {dim: 1}
  input_size: [2, 5, 3]

cases:
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {options: {}, matrix: {dim: [0, 1, -1]}}
  # With no `dim`, PyTorch takes axis 0 at ranks 0, 1 and 3, and axis 1 otherwise.
  - {desc: default, options: {}, input_size: [3, 5]}
  - {desc: default_rank_3, options: {}}
  - {desc: default_rank_4, options: {}, input_size: [2, 3, 4, 5]}
  - {desc: scalar, options: {dim: 0}, input_size: []}
  - {desc: empty, input_size: [0, 4]}
  - {desc: large, inputs: [{values: [[1000, 999, 998], [-1000, -1001, -998], [100, -20, 99]]}]}
  - {desc: long, input_size: [2, 2048], dtype: [f16, bf16], each: [Softmax, Softmin, LogSoftmax]}
  - {desc: nan, inputs: [{values: [[1, 2, .nan], [1, 2, 3], [.inf, 0, 1], [0, -.inf, 1]]}], no_grad: true}
  - {desc: dim_out_of_range, options: {dim: 3}, raises: true}

  - {each: [Softmax, softmax], desc: infinite_mask, inputs: [{values: [[0.5, -.inf, 1], [-.inf, 2, -1]]}]}
  - {each: [softmax, softmin, log_softmax], desc: widened, options: {dim: 1, dtype: f32}, dtype: f16}
  - {each: [softmax, softmin, log_softmax], desc: to_f64, options: {dim: 1, dtype: f64}, dtype: f32, no_grad: true}

  # A sum kept in f16 stops growing at 2,048.
  - each: [Softmax]
    desc: long_zeros
    inputs: [{shape: [1, 4096], fill: 0}]
    dtype: f16
    expect: {output: {shape: [1, 4096], fill: 0.000244140625}}
---
defaults: {module_name: Softmax2d, input_size: [2, 3, 4, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: unbatched, input_size: [3, 4, 5]}
  - {desc: empty, input_size: [0, 3, 4, 5]}
  - {desc: large, inputs: [{shape: [2, 3, 2, 2], mean: 1000}]}
  - {desc: wrong_rank, input_size: [3, 4], raises: true}
---
defaults: {each: [GLU, glu], input_size: [2, 4, 6]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {dim: [0, -2]}}
  - {desc: empty, input_size: [0, 4]}
  - {desc: large, inputs: [{values: [1, 2, 3, 4, -1000, -100, 100, 1000]}]}
  - {desc: odd_length, input_size: [2, 5], raises: true}
  - {desc: scalar, input_size: [], raises: true}
---
defaults: {desc: kinks, inputs: [{values: [-3, -0.5, 0, 0.5, 3]}]}
cases:
  - {each: [hardshrink, hardsigmoid, hardswish, selu, softshrink]}
  - {each: [ELU, elu], desc: kink_of_alpha, options: {alpha: 0.4}}
  - {each: [prelu], extra_args: [{shape: [1]}]}
  - {each: [PReLU], desc: two_channels, input_size: [3, 2]}
---
- {each: [Hardtanh, hardtanh], desc: one_bound, options: {min_val: -0.5, max_val: .inf}, input_size: [3, 8]}
