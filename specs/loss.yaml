# Losses of a prediction and a target of the same shape.
x-wide: &wide {shape: [3, 4, 2], std: 1.5}

defaults:
  each: [L1Loss, MSELoss, SmoothL1Loss, HuberLoss, l1_loss, mse_loss, smooth_l1_loss, huber_loss]
  inputs: [*wide]
  target_size: [3, 4, 2]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {desc: target_gradient, target: {shape: [3, 4, 2], requires_grad: true}}
  - {desc: broadcast, target: {shape: [4, 1], requires_grad: true}}
  - {desc: empty, input_size: [0, 3], target_size: [0, 3]}
  - {desc: kinks, inputs: [{values: [2, 3, 1, 2.5]}], target: {shape: [4], fill: 2}}
  - {desc: unequal_shapes, target_size: [3, 4, 3], raises: true}
  - {desc: unknown_reduction, options: {reduction: max}, raises: true}

  - each: &distances [L1Loss, MSELoss, SmoothL1Loss, HuberLoss]
    desc: nan
    options: {reduction: none}
    inputs: [{values: [1, .nan, .inf]}]
    target_size: [3]
    no_grad: true
  - {each: *distances, desc: scalar, input_size: [], target_size: []}
  - {each: *distances, desc: long, input_size: [2048], target_size: [2048], dtype: [bf16]}

  # The deprecated flags override `reduction`.
  - {each: &flagged [L1Loss, MSELoss, SmoothL1Loss, l1_loss, mse_loss, smooth_l1_loss], matrix: {size_average: [false]}}
  - {each: *flagged, matrix: {reduce: [false]}}

  - {each: [SmoothL1Loss, smooth_l1_loss], matrix: {beta: [0, 0.4, 2.5]}}
  - {each: [SmoothL1Loss, smooth_l1_loss], desc: negative_beta, options: {beta: -1}, raises: true}
  - {each: [HuberLoss, huber_loss], matrix: {delta: [0.4, 2.5]}}
  - {each: [HuberLoss, huber_loss], desc: zero_delta, options: {delta: 0}, raises: true}
  - each: &weighable [l1_loss, mse_loss, huber_loss]
    desc: weighted
    options: {weight: {shape: [3, 4, 2], fill: rand, low: 0.5, high: 3, requires_grad: true}}
    matrix: {reduction: [none, mean, sum]}
  - {each: *weighable, desc: wrong_weight, options: {weight: {shape: [2], fill: rand}}, raises: true}

  - each: [L1Loss]
    desc: kink_at_zero
    options: {reduction: sum}
    inputs: [{values: [1, 2, 3]}]
    target: {shape: [3], fill: 2}
    grad_output: [{values: 1}]
    expect: {output: {values: 2}, grads: {inputs.0: {values: [-1, 0, 1]}}}
---
# Losses that take any target from 0 to 1.
x-probabilities: &probabilities {shape: [3, 4], fill: rand, low: 0.05, high: 0.95}
x-weight: &label_weight {shape: [4], fill: rand, low: 0.5, high: 3}

defaults:
  each: [BCELoss, BCEWithLogitsLoss, MultiLabelSoftMarginLoss, KLDivLoss, PoissonNLLLoss, binary_cross_entropy,
         binary_cross_entropy_with_logits, multilabel_soft_margin_loss, kl_div, poisson_nll_loss]
  inputs: [*probabilities]
  target: *probabilities
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  - {desc: target_gradient, target: {<<: *probabilities, requires_grad: true}}
  - {desc: hard_labels, target: {values: [[0, 1, 1, 0], [1, 0, 0, 0], [1, 1, 0, 1]]}}
  - {desc: unbatched, inputs: [{<<: *probabilities, shape: [4]}], target: {<<: *probabilities, shape: [4]}}
  - {desc: empty, input_size: [0, 4], target_size: [0, 4], options: {reduction: sum}}
  - {desc: unequal_shapes, target: {<<: *probabilities, shape: [3, 5]}, raises: true}

  - each: [BCELoss, BCEWithLogitsLoss, MultiLabelSoftMarginLoss, binary_cross_entropy,
           binary_cross_entropy_with_logits, multilabel_soft_margin_loss]
    desc: weighted
    options: {weight: *label_weight}
    matrix: {reduction: [none, mean]}

  # The logarithm is cut off at -100, and the gradient's denominator at 1e-12.
  - each: &bce [BCELoss, binary_cross_entropy]
    desc: saturated
    options: {reduction: none}
    inputs: [{values: [0, 1, 0, 1]}]
    target: {values: [0, 0, 1, 1]}
    expect: {output: {values: [0, 100, 100, 0]}}
  - {each: *bce, desc: input_above_one, inputs: [{values: [0.5, 1.5]}], target: {values: [0, 1]}, raises: true}
  - {each: *bce, desc: target_above_one, inputs: [{values: [0.5, 0.5]}], target: {values: [0, 2]}, raises: true}
  - {each: *bce, desc: no_broadcast, target: {<<: *probabilities, shape: [4]}, raises: true}

  - each: &logits [BCEWithLogitsLoss, MultiLabelSoftMarginLoss, binary_cross_entropy_with_logits,
                   multilabel_soft_margin_loss]
    desc: signed
    inputs: [{shape: [3, 4], std: 3}]
  - each: *logits
    desc: large
    options: {reduction: none}
    inputs: [{values: [[-1000, -100, -20, 1], [20, 100, 1000, -1], [-1000, -100, 100, 1000]]}]
    target: {values: [[1, 1, 1, 1], [0, 0, 0, 0], [0, 0, 1, 1]]}
    dtype: [f64, f32]
  - each: &with_logits [BCEWithLogitsLoss, binary_cross_entropy_with_logits]
    desc: positives_weighted
    options: {pos_weight: *label_weight}
    inputs: [{shape: [3, 4], std: 3}]
    target: {<<: *probabilities, requires_grad: true}
    matrix: {reduction: [none, mean]}
  - {each: *with_logits, desc: both_weights, options: {pos_weight: *label_weight, weight: *probabilities}}
  - {each: *with_logits, desc: no_broadcast, target: {<<: *probabilities, shape: [4]}, raises: true}
  - each: [BCEWithLogitsLoss]
    desc: logit_17
    inputs: [{values: [17]}]
    target: {values: [1]}
    no_grad: true
    dtype: [f64, f32]
    expect: {output: {values: 4.139937633e-8}}

  - {each: &kl [KLDivLoss, kl_div], matrix: {reduction: [batchmean]}, input_size: [3, 4]}
  # In the function, `batchmean` still divides what the deprecated flags give. In the module it does not.
  - {each: *kl, desc: flagged_batchmean, options: {reduction: batchmean}, matrix: {reduce: [false, true]}}
  - {each: *kl, desc: log_target, options: {log_target: true}, target: {shape: [3, 4], requires_grad: true}}
  # The batch is the input's, not the one after broadcasting.
  - {each: *kl, desc: broadcast_batchmean, options: {reduction: batchmean}, inputs: [{shape: [1, 4]}]}

  # Stirling's term is added only where the target exceeds 1.
  - {each: &poisson [PoissonNLLLoss, poisson_nll_loss], desc: counts, target: &counts {values: [0, 1, 2, 7]}}
  - {each: *poisson, desc: full, options: {full: true}, target: *counts}
  - each: *poisson
    desc: rates
    options: {log_input: false}
    inputs: [{shape: [3, 4], fill: rand, low: 1e-8, high: 1e-7}]
  - {each: *poisson, desc: eps, options: {log_input: false, eps: 0.2}}
---
# Class indices. The target holds the default `ignore_index`, so the mean's denominator is not the batch size.
x-weight: &class_weight {shape: [5], fill: rand, low: 0.5, high: 3}
x-classes: &classes {values: [1, 4, -100, 0, 1, 3], dtype: i64}
x-plain: &plain_classes {values: [1, 4, 2, 0, 1, 3], dtype: i64}
x-soft: &soft {shape: [6, 5], then: [{functional_name: softmax, kwargs: {dim: 1}}]}

defaults: {each: [CrossEntropyLoss, NLLLoss, cross_entropy, nll_loss], input_size: [6, 5], target: *classes}
cases:
  - {desc: default}
  - {desc: nothing_ignored, target: *plain_classes}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  - {desc: weighted, options: {weight: *class_weight}, matrix: {reduction: [none, mean, sum]}}
  - {target: *plain_classes, matrix: {ignore_index: [1]}}
  - desc: spatial
    options: {weight: *class_weight, ignore_index: 2}
    input_size: [2, 5, 3, 4]
    target: {shape: [2, 3, 4], fill: randint, high: 5}
    matrix: {reduction: [none, mean]}
  - {desc: sequence, input_size: [2, 5, 3], target: {shape: [2, 3], fill: randint, high: 5}, layout: transposed}
  - {desc: unbatched, input_size: [5], target: {values: 3, dtype: i64}}
  - {desc: empty, input_size: [0, 5], target: {shape: [0], fill: randint, high: 5}}
  - {desc: all_ignored_is_nan, input_size: [2, 5], target: {values: [-100, -100], dtype: i64}}
  - {desc: class_too_large, input_size: [6, 4], raises: true}
  - {desc: negative_class, input_size: [2, 5], target: {values: [0, -1], dtype: i64}, raises: true}
  - {desc: unequal_batches, input_size: [5, 5], raises: true}
  - {desc: floating_classes, target: {values: [1, 4, 2, 0, 1, 3]}, raises: true}
  - {desc: wrong_weight, options: {weight: {shape: [4], fill: rand}}, raises: true}

  - {each: &entropy [CrossEntropyLoss, cross_entropy], matrix: {label_smoothing: [0.2]}}
  - each: *entropy
    desc: smoothed_and_weighted
    options: {label_smoothing: 0.2, weight: *class_weight}
    matrix: {reduction: [none, mean, sum]}
  - {each: *entropy, desc: probabilities, target: {<<: *soft, requires_grad: true}}
  - each: *entropy
    desc: probabilities_weighted
    options: {label_smoothing: 0.2, weight: *class_weight}
    target: *soft
    matrix: {reduction: [none, mean]}
  - {each: *entropy, desc: probabilities_spatial, input_size: [2, 5, 3], target: {shape: [2, 5, 3], fill: rand}}
  - each: *entropy
    desc: large
    inputs: [{values: [[1000, 999, -1000], [-100, -101, -120], [20, 100, 99]]}]
    target: {values: [1, 2, 0], dtype: i64}
    dtype: [f64, f32]
  - {each: *entropy, desc: infinite_mask, inputs: [{values: [[1, -.inf, 2]]}], target: {values: [0], dtype: i64}}
  - {each: *entropy, desc: long, input_size: [4, 1024], target: {shape: [4], fill: randint, high: 1024}, dtype: [bf16]}
  - {each: *entropy, desc: smoothing_above_one, options: {label_smoothing: 1.5}, raises: true}
  - {each: *entropy, desc: probabilities_ignored, options: {ignore_index: 1}, target: *soft, raises: true}
---
x-weight: &logit_weight {shape: [5], fill: rand, low: 0.5, high: 3}

defaults:
  module_name: LinearCrossEntropyLoss
  constructor_args: [3, 5]
  input_size: [6, 3]
  target: {values: [1, 4, -100, 0, 1, 3], dtype: i64}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {bias: [true]}}
  - {desc: weighted, options: {weight: *logit_weight}, matrix: {reduction: [none, mean, sum]}}
  - {target: {values: [1, 4, 2, 0, 1, 3], dtype: i64}, matrix: {ignore_index: [1]}}
  - {matrix: {label_smoothing: [0.2]}}
  - {desc: spatial, options: {out_features: [4, 2], bias: true}, target: {shape: [6, 4, 2], fill: randint, high: 5}}
  - {desc: probabilities, target: {shape: [6, 5], fill: rand, requires_grad: true}}
  - {desc: unbatched, input_size: [3], target: {values: 2, dtype: i64}}
  - {desc: wrong_features, input_size: [6, 4], raises: true}
  - {desc: wrong_weight, options: {weight: {shape: [4], fill: rand}}, raises: true}
  - {desc: negative_smoothing, options: {label_smoothing: -0.1}, raises: true}
---
defaults:
  functional_name: linear_cross_entropy
  inputs: [{shape: [6, 3]}, {shape: [5, 3]}]
  target: {values: [1, 4, -100, 0, 1, 3], dtype: i64}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {desc: bias, kwargs: {linear_bias: {shape: [5], requires_grad: true}}}
  - desc: weighted
    kwargs: {weight: {shape: [5], fill: rand, low: 0.5, high: 3}}
    matrix: {reduction: [none, mean, sum]}
  - {target: {values: [1, 4, 2, 0, 1, 3], dtype: i64}, matrix: {ignore_index: [1]}}
  - {matrix: {label_smoothing: [0.2]}}
  - {desc: spatial, inputs: [{shape: [6, 3]}, {shape: [5, 2, 3]}], target: {shape: [6, 2], fill: randint, high: 5}}
  - {desc: probabilities, target: {shape: [6, 5], fill: rand, requires_grad: true}}
  - {desc: wrong_features, inputs: [{shape: [6, 3]}, {shape: [5, 4]}], raises: true}
---
# The target reaches the head and both clusters, at their first and last classes.
defaults:
  module_name: AdaptiveLogSoftmaxWithLoss
  constructor_args: [16, 9, [3, 6]]
  input_size: [7, 16]
  target: {values: [0, 2, 3, 5, 6, 8, 3], dtype: i64}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {div_value: [1.5]}}
  - {matrix: {head_bias: [true]}}
  - {desc: one_cluster, constructor_args: [16, 9, [4]]}
  - {desc: cluster_unused, target: {values: [0, 2, 1, 7, 6, 8, 0], dtype: i64}}
  - {desc: unbatched, input_size: [16], target: {values: 4, dtype: i64}}
  - {desc: class_too_large, constructor_args: [16, 8, [3, 6]], raises: true}
  - {desc: cutoffs_out_of_order, constructor_args: [16, 9, [6, 3]], raises: true}
  - {desc: unequal_batches, input_size: [6, 16], raises: true}
---
# Margin losses whose targets are 1 and -1.
defaults:
  each: [SoftMarginLoss, HingeEmbeddingLoss, soft_margin_loss, hinge_embedding_loss]
  inputs: [{shape: [3, 4], fill: rand, low: -1, high: 2.5}]
  target: {values: [[1, -1, -1, -1], [-1, 1, -1, -1], [-1, -1, 1, 1]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  - {desc: scalar, input_size: [], target: {values: -1}}
  - {desc: empty, input_size: [0, 4], target_size: [0, 4], options: {reduction: sum}}
  - {desc: unequal_shapes, input_size: [3, 5], raises: true}
  - {each: &hinge [HingeEmbeddingLoss, hinge_embedding_loss], matrix: {margin: [1.8]}}
  - {each: *hinge, desc: kink, inputs: [{values: [1, 1, 0]}], target: {values: [-1, 1, -1]}}
  # PyTorch's own formula overflows past 88 in f32, so this stops short of it.
  - each: [SoftMarginLoss, soft_margin_loss]
    desc: large
    inputs: [{values: [-80, -20, 20, 80]}]
    target: {values: [1, 1, 1, -1]}
  - each: [SoftMarginLoss, soft_margin_loss]
    desc: target_gradient
    target: {shape: [3, 4], requires_grad: true}
    raises: true
---
defaults:
  each: [MarginRankingLoss, margin_ranking_loss]
  inputs: [{shape: [3, 4]}, {shape: [3, 4]}]
  target: {values: [[1, -1, -1, 1], [-1, 1, -1, -1], [1, -1, 1, 1]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {margin: [0.7], reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  - {desc: broadcast, inputs: [{shape: [3, 1]}, {shape: [1, 4]}]}
  - {desc: target_gradient, target: {shape: [3, 4], requires_grad: true}}
  - {desc: kink, inputs: [{values: [1, 2, 3]}, {values: [1, 2, 4]}], target: {values: [1, -1, 1]}}
  - {desc: unequal_ranks, inputs: [{shape: [3, 4]}, {shape: [4]}], raises: true}
---
defaults:
  each: [CosineEmbeddingLoss, cosine_embedding_loss]
  inputs: [{shape: [8, 3], mean: 0.5}, {shape: [8, 3], mean: 0.5}]
  target: {values: [1, -1, -1, 1, -1, -1, -1, -1]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {margin: [-0.4], reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  # 1e-12 is added to each squared length.
  - {desc: tiny, inputs: [{shape: [8, 3], std: 1e-6}, {shape: [8, 3], std: 1e-6}]}
  # That constant is an f32, which shows where a gradient nearly cancels.
  - desc: tiny_and_cancelling
    inputs: [{values: [[1, 1]]}, {values: [[1e-6, 3e-6]]}]
    target: {values: [1]}
    dtype: f64
    tolerance: {rtol: 1e-11, atol: 0}
  - {desc: unbatched, inputs: [{shape: [5]}, {shape: [5]}], target: {values: 1}}
  # Unlike in cosine similarity, a length is that of the vector before broadcasting.
  - {desc: broadcast, inputs: [{shape: [8, 3], mean: 0.5}, {shape: [1, 1], mean: 0.5, requires_grad: false}]}
  - {desc: target_of_rank_2, target: {shape: [8, 1], fill: 1}, raises: true}
---
x-weight: &margin_weight {shape: [5], fill: rand, low: 0.5, high: 3}

defaults: {each: [MultiMarginLoss, multi_margin_loss], input_size: [4, 5], target: {values: [1, 4, 0, 1], dtype: i64}}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  - {desc: weighted, options: {margin: 0.4, weight: *margin_weight}, matrix: {p: [1, 2]}}
  - {desc: unbatched, input_size: [5], target: {values: 2, dtype: i64}}
  - {desc: scalar, input_size: [], target: {values: 0, dtype: i64}}
  - {desc: empty, input_size: [0, 5], target: {shape: [0], fill: randint, high: 5}, options: {reduction: none}}
  - {desc: kink, inputs: [{values: [[2, 1, 3]]}], target: {values: [0], dtype: i64}}
  - {desc: cubed, options: {p: 3}, raises: true}
  - {desc: class_too_large, input_size: [4, 4], raises: true}
---
# A row's labels end at its first -1, whatever follows.
defaults:
  each: [MultiLabelMarginLoss, multilabel_margin_loss]
  input_size: [4, 5]
  target: {values: [[3, 0, -1, 1, 2], [4, -1, 0, 0, 0], [-1, 2, 1, 0, 3], [0, 1, 2, 4, -1]], dtype: i64}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {matrix: {size_average: [false]}}
  - {matrix: {reduce: [false]}}
  - {desc: repeated_label, input_size: [1, 5], target: {values: [[2, 2, 0, -1, 0]], dtype: i64}}
  - {desc: unbatched, input_size: [4], target: {values: [3, 0, -1, 1], dtype: i64}}
  - {desc: kink, inputs: [{values: [2, 1, 3]}], target: {values: [0, -1, -1], dtype: i64}}
  - {desc: class_too_large, input_size: [3], target: {values: [3, 0, -1], dtype: i64}, raises: true}
  - {desc: unequal_shapes, input_size: [4, 6], raises: true}
---
x-point: &point {shape: [8, 4]}

defaults:
  each: [TripletMarginLoss, TripletMarginWithDistanceLoss, triplet_margin_loss, triplet_margin_with_distance_loss]
  inputs: [*point, *point, *point]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {margin: [0.3], reduction: [none, sum]}}
  - {matrix: {swap: [true]}}
  # At this scale the 1e-6 that is added to each difference shows.
  - {desc: tiny, inputs: [&tiny {shape: [8, 4], std: 1e-5}, *tiny, *tiny]}
  - {desc: unbatched, inputs: [{shape: [4]}, {shape: [4]}, {shape: [4]}], options: {margin: 5}}
  - {desc: unequal_ranks, inputs: [*point, *point, {shape: [4]}], raises: true}
  - {desc: zero_margin, options: {margin: 0}, raises: true}

  - {each: &by_norm [TripletMarginLoss, triplet_margin_loss], matrix: {p: [1, 3]}}
  - {each: *by_norm, matrix: {eps: [0.3]}}
  - {each: *by_norm, matrix: {size_average: [false]}}
  - {each: *by_norm, matrix: {reduce: [false]}}
  - each: &by_function [TripletMarginWithDistanceLoss, triplet_margin_with_distance_loss]
    desc: manhattan
    options: {distance_function: {module_name: PairwiseDistance, constructor_args: [1]}, swap: true}
  - {each: *by_function, desc: cosine, options: {distance_function: {module_name: CosineSimilarity}}}
---
x-mean: &predicted {shape: [3, 4]}
x-variance: &variance {shape: [3, 4], fill: rand, low: 0.3, high: 2}

defaults: {each: [GaussianNLLLoss, gaussian_nll_loss], inputs: [*predicted, *predicted, *variance]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {full: [true], reduction: [none, sum]}}
  # A variance below eps is raised to it, and still gets a gradient.
  - {matrix: {eps: [1.2]}}
  - {desc: tiny_variance, inputs: [*predicted, *predicted, {<<: *variance, low: 0, high: 2e-6}]}
  - {desc: variance_per_row, inputs: [*predicted, *predicted, {<<: *variance, shape: [3]}]}
  - {desc: variance_column, inputs: [*predicted, *predicted, {<<: *variance, shape: [3, 1]}]}
  - {desc: variance_number, inputs: [*predicted, *predicted, 0.7]}
  - {desc: target_broadcast, inputs: [*predicted, {shape: [4]}, *variance]}
  - {desc: negative_variance, inputs: [*predicted, *predicted, {shape: [3, 4], fill: -1}], raises: true}
  - {desc: wrong_variance, inputs: [*predicted, *predicted, {<<: *variance, shape: [4]}], raises: true}
---
# The first target repeats a label, which forces a blank between the two. Lengths differ within the batch.
x-log-probs: &log_probs {shape: [6, 3, 5], then: [{functional_name: log_softmax, kwargs: {dim: -1}}]}
x-labels: &labels {values: [[1, 1, 2], [3, 2, 1], [2, 3, 3]], dtype: i64}

defaults: {each: [CTCLoss, ctc_loss], inputs: [*log_probs], target: *labels, extra_args: [[6, 5, 4], [3, 2, 1]]}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {matrix: {reduction: [none, sum]}}
  - {matrix: {blank: [4]}}
  - {desc: tensor_lengths, extra_args: [{values: [6, 5, 4], dtype: i64}, {values: [3, 2, 1], dtype: i64}]}
  - {desc: concatenated, target: {values: [1, 1, 2, 3, 2, 2], dtype: i64}}
  - {desc: no_labels, extra_args: [[6, 5, 4], [3, 0, 1]]}
  - desc: unbatched
    inputs: [{<<: *log_probs, shape: [6, 5]}]
    target: {values: [1, 3], dtype: i64}
    extra_args: [{values: 6, dtype: i64}, {values: 2, dtype: i64}]
  # Products of these probabilities underflow f32 unless they are kept as logarithms.
  - {desc: unlikely, inputs: [{<<: *log_probs, shape: [60, 3, 5], std: 3}], extra_args: [[60, 50, 40], [3, 2, 1]]}
  # Three steps cannot spell 1, blank, 1, 2.
  - {desc: infinite, extra_args: &impossible [[3, 5, 4], [3, 2, 1]], options: {reduction: none}, no_grad: true}
  - {desc: infinity_zeroed, extra_args: *impossible, options: {zero_infinity: true}}
  - {desc: input_too_long, extra_args: [[7, 5, 4], [3, 2, 1]], raises: true}
  - {desc: target_too_long, extra_args: [[6, 5, 4], [4, 2, 1]], raises: true}
  - {desc: blank_out_of_range, options: {blank: 5}, raises: true}
---
x-none: &none {shape: [0, 4]}
x-huge: &huge {shape: [3, 4], std: 300}
x-classes: &classes {values: [1, 0, 3], dtype: i64}
x-no-classes: &no_classes {shape: [0], fill: randint, high: 4}
cases:
  - each: [GaussianNLLLoss, MarginRankingLoss, TripletMarginLoss, TripletMarginWithDistanceLoss,
           gaussian_nll_loss, margin_ranking_loss, triplet_margin_loss, triplet_margin_with_distance_loss]
    desc: no_rows
    inputs: [*none, *none, *none]
  - {each: [CosineEmbeddingLoss, cosine_embedding_loss], desc: no_rows, inputs: [*none, *none], target_size: [0]}
  # Here PyTorch's mean of nothing is uninitialised memory.
  - each: [MultiLabelMarginLoss, multilabel_margin_loss]
    desc: no_rows
    options: {reduction: none}
    inputs: [*none]
    target: {<<: *no_classes, shape: [0, 4]}
  - {each: [LinearCrossEntropyLoss], desc: no_rows, constructor_args: [4, 5], inputs: [*none], target: *no_classes}
  - {each: [linear_cross_entropy], desc: no_rows, inputs: [*none, {shape: [5, 4]}], target: *no_classes}

  - {each: [AdaptiveLogSoftmaxWithLoss], desc: huge, constructor_args: [4, 5, [2]], inputs: [*huge], target: *classes}
  - {each: [LinearCrossEntropyLoss], desc: huge, constructor_args: [4, 5], inputs: [*huge], target: *classes}
  - {each: [linear_cross_entropy], desc: huge, inputs: [*huge, {shape: [5, 4]}], target: *classes}
  - {each: [SoftMarginLoss, soft_margin_loss], desc: huge, inputs: [{values: [100, -100, 1]}], target: {values: [1, 1, -1]}}

  - each: [cross_entropy, multilabel_soft_margin_loss]
    desc: trained_weight
    inputs: [{shape: [3, 4]}, {shape: [3, 4], fill: rand}, {shape: [4], fill: rand}]
  - each: [LinearCrossEntropyLoss]
    desc: target_without_axes
    constructor_args: {in_features: 4, num_classes: 5, out_features: [2]}
    input_size: [3, 4]
    target: *classes
    raises: true
  - each: [LinearCrossEntropyLoss]
    desc: target_with_axes
    constructor_args: [4, 5]
    input_size: [3, 4]
    target: {shape: [3, 4, 2], fill: randint, high: 5}
    raises: true
---
# Each option alone, on plain targets, so that a port without the others is still judged on it.
x-labels: &hard_labels {values: [[0, 1, 1, 0], [1, 0, 1, 1], [0, 0, 1, 0]]}
defaults: {each: [CrossEntropyLoss, cross_entropy], input_size: [4, 3], target: {values: [1, 2, 0, 1], dtype: i64}}
cases:
  - {desc: only_weighted, options: {weight: {values: [0.5, 2, 1.25]}}}
  - {desc: only_smoothed, options: {label_smoothing: 0.25}}
  - {desc: only_smoothed_and_weighted, options: {label_smoothing: 0.25, weight: {values: [0.5, 2, 1.25]}}}
  - {each: &any_class [CrossEntropyLoss, NLLLoss], desc: zero_weight, options: {weight: {values: [0, 2, 1.25]}}}
  # Segmentation masks mark unlabelled pixels so.
  - {each: *any_class, desc: ignores_255, options: {ignore_index: 255}, target: {values: [1, 255, 0, 2], dtype: i64}}
  - each: [BCELoss, BCEWithLogitsLoss]
    desc: hard_labels_weighted
    options: {weight: {values: [0.5, 2, 1.25, 3]}}
    inputs: [{shape: [3, 4], fill: rand, low: 0.1, high: 0.9}]
    target: *hard_labels
  # A target need not be a distribution.
  - {each: [KLDivLoss, kl_div], desc: target_above_one, target: {shape: [4, 3], fill: rand, low: 0.5, high: 3}}
  - each: [KLDivLoss, kl_div]
    desc: negative_target
    options: {reduction: none}
    inputs: [{values: [-1, -2]}]
    target: {values: [0.5, -0.5]}
    no_grad: true
---
defaults:
  module_name: AdaptiveLogSoftmaxWithLoss
  constructor_args: [8, 10, [3, 6]]
  options: {div_value: 2.0}
  input_size: [4, 8]
cases:
  - {desc: log_prob, call: log_prob}
  - {desc: log_prob_with_bias, call: log_prob, options: {div_value: 2.0, head_bias: true}}
  - {desc: predict, call: predict, input_size: [20, 8]}
