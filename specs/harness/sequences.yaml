# Most lists of sizes may be given as one number. For these, PyTorch needs a list or a tuple.
defaults: {desc: lone_number, raises: true}
cases:
  - {each: [layer_norm, rms_norm], input_size: [3, 2], extra_args: [2]}
  - {each: [view, reshape], input_size: [2, 3], kwargs: {shape: 6}}
  - {functional_name: permute, input_size: [3], kwargs: {dims: 0}}
  - {functional_name: expand, input_size: [1], kwargs: {size: 3}}
  - {each: [zeros, ones], kwargs: {size: 3}}
  - {module_name: Unflatten, constructor_args: [0, 3], input_size: [3]}
  - {module_name: ConvTranspose1d, constructor_args: [2, 3, 2], input_size: [1, 2, 4], kwargs: {output_size: 5}}
  - each: [MaxUnpool1d, max_unpool1d]
    options: {kernel_size: 2}
    inputs: [{shape: [1, 1, 2]}, {values: [[[1, 2]]], dtype: i64}]
    kwargs: {output_size: 4}
  - {functional_name: fractional_max_pool2d, input_size: [1, 2, 6, 6], kwargs: {kernel_size: 2, output_ratio: 0.5}}
  - {each: [CTCLoss, ctc_loss], input_size: [5, 1, 3], target: {values: [[1, 2]], dtype: i64}, extra_args: [5, 2]}
  - {module_name: AdaptiveLogSoftmaxWithLoss, constructor_args: [8, 5, 2], input_size: [2, 8], target: {values: [0, 3], dtype: i64}}
  - module_name: LinearCrossEntropyLoss
    constructor_args: {in_features: 4, num_classes: 5, out_features: 2}
    input_size: [3, 4]
    target: {shape: [3, 2], fill: randint, high: 5}
