- module_name: Gated
  desc: keywords_and_two_outputs
  script: models.py
  input_size: [2, 3]
  kwargs: {gate: {shape: [2, 4], requires_grad: true}, scale: 0.5}
- {module_name: Tied, desc: loaded_under_one_name, script: models.py, inputs: [{values: [1, 4, 1], dtype: i64}]}
- {module_name: BatchNorm1d, desc: buffers, constructor_args: [3], input_size: [4, 3], steps: [train, train, eval]}

# The bias is zero and no gradient is compared, so only the state shows that it was never loaded.
- module_name: Linear
  desc: forgets_its_bias
  constructor_args: [3, 4]
  state: {weight: {shape: [4, 3]}, bias: {shape: [4], fill: 0}}
  input_size: [2, 3]
  no_grad: true
  has_parity: false

- {functional_name: matmul, desc: one_tensor_twice, inputs: [{shape: [3, 3]}, {same_as: inputs.0}], layout: [transposed, offset]}
- {functional_name: matmul, desc: an_error_is_a_rejection, inputs: [{shape: [2, 3]}, {shape: [2, 3]}], raises: true}
