# One case for each pass, then the shape rules. `nnparity check` proves all of `expect` here.
defaults: {script: graphs.py}

cases:
  - {functional_name: helpers, desc: inline, input_size: [3], expect: {nodes: [sigmoid, tanh]}}
  - {functional_name: decided, desc: constant_propagation, input_size: [1, 6], expect: {nodes: [relu, avg_pool1d]}}
  - {functional_name: repeated, desc: loop_unrolling, input_size: [3], expect: {nodes: [exp, sin, return]}}
  - {functional_name: listed, desc: eliminate_lists, input_size: [3], expect: {nodes: [cos, sin, stack]}}
  - {functional_name: unread, desc: dead_code_and_peephole, input_size: [3], expect: {nodes: [add, neg]}}

  - fullname: Holder_lift_parameters
    constructor_args:
      - {module_name: Linear, constructor_args: [3, 4]}
      - {module_name: BatchNorm1d, constructor_args: [4]}
    steps: [train, eval]
    input_size: [5, 3]
    expect: {shape: [5, 4], nodes: [linear, batch_norm]}

  - fullname: Holder_windows
    constructor_args:
      - {module_name: Conv2d, constructor_args: [2, 3, [3, 2]], constructor_kwargs: {dilation: 2}}
      - {module_name: MaxPool2d, constructor_args: [2], constructor_kwargs: {ceil_mode: true}}
      - {module_name: ZeroPad2d, constructor_args: [1]}
      - {module_name: AdaptiveAvgPool2d, constructor_args: [[null, 4]]}
    input_size: [1, 2, 9, 12]
    expect: {shape: [1, 3, 5, 4], nodes: [conv2d, max_pool2d, pad, adaptive_avg_pool2d]}

  - fullname: Holder_layer_with_no_function
    constructor_args: [{module_name: GRUCell, constructor_args: [3, 2]}]
    input_size: [4, 3]
    expect: {shape: [4, 2], nodes: [GRUCell]}

  - fullname: Holder_shapes_do_not_fit
    constructor_args: [{module_name: Linear, constructor_args: [3, 2]}]
    input_size: [4, 5]
    raises: true

  - functional_name: products
    inputs: [{shape: [4]}, {shape: [2, 3]}, {shape: [3, 4]}]
    expect: {shape: [2, 2, 3], nodes: [addmm, expand, matmul]}

  - functional_name: regrouped
    inputs: [{shape: [2, 1, 6]}, {shape: [4, 1]}]
    expect: {shape: [4, 2], nodes: [add, flatten, view, permute, chunk, cat, narrow, sum, squeeze]}

---
# A catalog entry in a generated graph.
defaults: {scripted: true, save_load: true}

cases:
  - module_name: BatchNorm1d
    constructor_args: {num_features: 2, momentum: 0.3}
    steps: [train, eval]
    input_size: [3, 2, 5]
    expect: {nodes: [batch_norm]}

  - {functional_name: gelu, input_size: [4], kwargs: {approximate: tanh}, expect: {nodes: [gelu]}}
