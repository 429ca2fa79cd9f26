defaults: {module_name: Identity, input_size: [2, 3, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64, c128]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: ignores_arguments, constructor_args: [54, true]}
  - {desc: empty, input_size: [0, 3]}
---
x-layers:
  - &first {module_name: Linear, constructor_args: [5, 6]}
  - &tanh {module_name: Tanh}
  - &last {module_name: Linear, constructor_args: [6, 4]}

defaults: {module_name: Sequential, constructor_args: [*first, *tanh, *last], input_size: [3, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: no_layers, constructor_args: []}
  # State is named after each layer's position or key, at every depth.
  - {desc: named, constructor_args: [{hidden: *first, squash: *tanh, head: *last}]}
  - {desc: nested, constructor_args: [{module_name: Sequential, constructor_args: [*first, *tanh]}, *last]}
  - {desc: unbatched, input_size: [5]}
  - {desc: empty, input_size: [0, 5]}
  - {desc: layers_do_not_fit, constructor_args: [*first, *first], raises: true}

  # An in-place layer changes what the layer before it returned, or else the input itself.
  - {desc: inplace_inside, constructor_args: [*first, &relu {module_name: ReLU, constructor_args: [true]}, *last]}
  - {desc: inplace_first, constructor_args: [*relu, *first]}

  # The mode must reach every layer.
  - {desc: dropout_in_eval, constructor_args: [*first, {module_name: Dropout}, *last], mode: eval}
  - desc: convolutional
    constructor_args:
      - {module_name: Conv2d, constructor_args: [2, 3, 3], constructor_kwargs: {padding: 1, bias: false}}
      - {module_name: BatchNorm2d, constructor_args: [3]}
      - {module_name: ReLU}
      - {module_name: MaxPool2d, constructor_args: [2]}
      - {module_name: Flatten}
      - {module_name: Linear, constructor_args: [18, 4]}
    input_size: [2, 2, 4, 6]
    steps: [train, train, eval]

  - desc: from_tokens
    constructor_args:
      - {module_name: Embedding, constructor_args: [7, 5]}
      - {module_name: LayerNorm, constructor_args: [5]}
      - *first
      - {module_name: GELU}
      - {module_name: Softmax, constructor_args: [-1]}
    inputs: [{shape: [2, 4], fill: randint, high: 7}]
