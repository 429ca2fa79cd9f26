# Sequences of 4 steps in batches of 2, with 3 features and 5 hidden units. Random biases tell the gates apart,
# and show whether GRU's reset gate applies before or after the hidden bias.
x-sequence: &sequence {shape: [4, 2, 3]}
x-one: &one_layer {shape: [1, 2, 5]}
x-four: &four_layers {shape: [4, 2, 5]}
x-deep: &deep {num_layers: 2, bidirectional: true}

defaults: {each: [RNN, GRU, LSTM], constructor_args: [3, 5], inputs: [*sequence]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  - {matrix: {num_layers: [1, 3], bidirectional: [false, true]}}
  - {matrix: {batch_first: [true]}}
  # Nothing is carried from one call to the next.
  - {desc: called_again, steps: 2}
  - {desc: dropout_in_eval, options: {num_layers: 2, dropout: 0.5}, mode: eval}
  # Dropout falls between layers, never after the last.
  - {desc: all_dropped, options: {dropout: 1}, matrix: {num_layers: [1, 2]}}
  - {desc: one_step, input_size: [1, 2, 3]}
  - {desc: unbatched, input_size: [4, 3], matrix: {batch_first: [false, true]}}
  - {desc: empty, input_size: [4, 0, 3]}
  - {desc: large, inputs: [{shape: [2, 2, 3], fill: 1000}], dtype: f32}
  - {desc: no_steps, input_size: [0, 2, 3], raises: true}
  - {desc: wrong_features, input_size: [4, 2, 5], raises: true}
  - {desc: wrong_rank, input_size: [4, 2, 2, 3], raises: true}
  - {desc: no_layers, options: {num_layers: 0}, raises: true}
  - {desc: dropout_above_one, options: {num_layers: 2, dropout: 1.5}, raises: true}

  # The state has its batch second, even with `batch_first`.
  - {each: &one_state [RNN, GRU], desc: state, inputs: [*sequence, *one_layer], layout: [contiguous, transposed]}
  - {each: *one_state, desc: deep_state, options: *deep, inputs: [*sequence, *four_layers]}
  - {each: *one_state, desc: batch_first_state, options: {batch_first: true}, inputs: [{shape: [2, 4, 3]}, *one_layer]}
  - {each: *one_state, desc: unbatched_state, options: *deep, inputs: [{shape: [4, 3]}, {shape: [4, 5]}]}
  - {each: *one_state, desc: wrong_state, inputs: [*sequence, *four_layers], raises: true}

  - {each: [RNN], options: *deep, matrix: {nonlinearity: [tanh, relu]}}
  - {each: [RNN], desc: unknown_nonlinearity, options: {nonlinearity: gelu}, raises: true}

  - each: [LSTM]
    desc: state
    inputs: [*sequence, {tuple: [*one_layer, *one_layer]}]
    layout: [contiguous, transposed]
  - {each: [LSTM], desc: deep_state, options: *deep, inputs: [*sequence, {tuple: [*four_layers, *four_layers]}]}
  - each: [LSTM]
    desc: batch_first_state
    options: {batch_first: true}
    inputs: [{shape: [2, 4, 3]}, {tuple: [*one_layer, *one_layer]}]
  - {each: [LSTM], desc: unbatched_state, inputs: [{shape: [4, 3]}, {tuple: [{shape: [1, 5]}, {shape: [1, 5]}]}]}
  - {each: [LSTM], desc: projected, options: {proj_size: 2}, matrix: {bias: [true, false]}}
  - each: [LSTM]
    desc: deep_projected
    options: {<<: *deep, proj_size: 3}
    inputs: [*sequence, {tuple: [{shape: [4, 2, 3]}, *four_layers]}]
  - {each: [LSTM], desc: wrong_state, inputs: [*sequence, {tuple: [*one_layer, *four_layers]}], raises: true}
  - {each: [LSTM], desc: projection_too_large, options: {proj_size: 5}, raises: true}
---
x-step: &step {shape: [2, 3]}
x-hidden: &hidden {shape: [2, 5]}

defaults: {each: [RNNCell, GRUCell], constructor_args: [3, 5], inputs: [*step, *hidden]}
cases:
  - {desc: state}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  - {desc: unbatched, inputs: [{shape: [3]}, {shape: [5]}]}
  - {desc: unequal_batches, inputs: [*step, {shape: [3, 5]}], raises: true}
  - {each: [RNNCell], matrix: {nonlinearity: [relu]}}
  - {each: [RNNCell], desc: unknown_nonlinearity, options: {nonlinearity: gelu}, raises: true}

  - {each: &cells [RNNCell, GRUCell, LSTMCell], desc: default, inputs: [*step]}
  - {each: *cells, desc: empty, input_size: [0, 3]}
  - {each: *cells, desc: large, inputs: [{shape: [2, 3], fill: -1000}], dtype: f32}
  - {each: *cells, desc: wrong_features, input_size: [2, 5], raises: true}
  - {each: *cells, desc: wrong_rank, input_size: [4, 2, 3], raises: true}
---
defaults:
  module_name: LSTMCell
  constructor_args: [3, 5]
  inputs: [{shape: [2, 3]}, {tuple: [{shape: [2, 5]}, {shape: [2, 5]}]}]
cases:
  - {desc: state}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_bias, options: {bias: false}}
  - {desc: unbatched, inputs: [{shape: [3]}, {tuple: [{shape: [5]}, {shape: [5]}]}]}
  - {desc: wrong_state, inputs: [{shape: [2, 3]}, {tuple: [{shape: [2, 5]}, {shape: [2, 4]}]}], raises: true}
