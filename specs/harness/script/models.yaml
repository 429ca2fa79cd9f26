# Each model runs eagerly and as an optimised graph.
defaults: {script: models.py}

cases:
  - module_name: MLP
    constructor_args: {sizes: [6, 5, 4, 3], drop: 0.5}
    mode: eval
    input_size: [2, 2, 3]
    expect: {shape: [2, 3], nodes: [view, linear, tanh, dropout, linear, tanh, linear, log_softmax]}

  - module_name: ResNet
    constructor_args: [[2, 1]]
    steps: [train, eval]
    input_size: [2, 3, 17, 14]
    expect: {shape: [2, 5], nodes: [max_pool2d, batch_norm, add, adaptive_avg_pool2d, linear]}

  - module_name: UNet
    input_size: [1, 1, 9, 11]
    expect: {shape: [1, 2, 18, 22], nodes: [group_norm, max_pool2d, conv_transpose2d, cat, interpolate]}

  - fullname: GPT_next_word
    constructor_args: [11]
    dtype: f32
    inputs: [{shape: [2, 5], fill: randint, high: 11}]
    expect: {shape: [2, 1, 11]}

  - fullname: GPT_loss
    save_load: true
    constructor_args: [11]
    inputs: [{shape: [2, 5], fill: randint, high: 11}, {shape: [2, 5], fill: randint, low: -1, high: 11}]

  - fullname: GPT_too_long
    constructor_args: [11]
    inputs: [{shape: [1, 9], fill: randint, high: 11}]
    raises: true

  - module_name: ViT
    constructor_args: [8, 4]
    input_size: [2, 3, 8, 8]
    expect: {shape: [2, 8]}

  - module_name: LlamaBlock
    constructor_args: [16, 4, 2]
    dtype: [f32, f64]
    input_size: [2, 5, 16]
    expect: {shape: [2, 5, 16], nodes: [rsqrt, scaled_dot_product_attention, silu]}
