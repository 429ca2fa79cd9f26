# After changing a case or model.py, record again from this example's folder:
#
#   nnparity record specs --reference torch --out recordings

defaults:
  script: model.py
  module_name: GatedBlock
  constructor_args: [8, 12]
  dtype: f32
  no_grad: true

cases:
  - input_size: [5, 8]
  # A wrong eps shows only on small inputs.
  - desc: small
    inputs: [{shape: [5, 8], std: 0.001}]
  - desc: eps
    constructor_kwargs: {eps: 0.1}
    input_size: [5, 8]
