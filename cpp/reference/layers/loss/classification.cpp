// Losses that are the negative log-probability of the right class.
#include <algorithm>

#include "loss.hpp"

namespace ref {
namespace {

int class_axis(const Tensor& x) { return x.rank() == 1 ? 0 : 1; }

// [samples..., classes]
Tensor classes_last(const Tensor& x) {
  return with_rank(x, 1, INT32_MAX).rank() == 1 ? x : permute(x, Shape{0} + range(2, x.rank()) + Shape{1});
}

Tensor sum_of_classes(const Tensor& x) { return squeeze(sum(x, {-1}), -1); }

Tensor class_weights(const Args& args, const Tensor& scores) {
  if (!args.has("weight")) return full({scores.size(-1)}, 1, scores.dtype());
  require_shape(args.tensor("weight"), {scores.size(-1)}, "weight");
  return args.tensor("weight");
}

// With `smoothing`, that share of each target is spread over all classes.
Tensor of_class_indices(const Args& args, const Tensor& log_probabilities, double smoothing) {
  Tensor scores = classes_last(widen(real_only(log_probabilities))), target = args.tensor("target");
  require(target.dtype() == DType::I64 || (target.dtype() == DType::U8 && scores.rank() <= 2),
          "class indices must be i64, not {}", name_of(target.dtype()));
  if (scores.rank() == 1 && target.shape() == Shape{1}) target = reshape(target, {});
  require_shape(target, slice(scores.shape(), 0, -1), "target");
  require_type(constant(args, "weight"), log_probabilities.dtype(), "weight");
  target = cast(target, DType::I64);
  Tensor counts = target != args.integer("ignore_index", -100), weights = widen(class_weights(args, scores));
  require(!any(counts & ((target < 0) | (target >= scores.size(-1)))), "a target is not among {} classes",
          scores.size(-1));

  target = where(counts, target, -1);
  Tensor own_weights = take(weights, 0, target);
  Tensor losses = -squeeze(gather(scores, unsqueeze(target, -1)), -1) * own_weights;
  if (smoothing > 0) {
    losses = (1 - smoothing) * losses - smoothing / scores.size(-1) * sum_of_classes(scores * weights);
  }
  losses = where(counts, losses, 0);
  DType type = log_probabilities.dtype();
  return reduction_of(args) == "mean" ? cast(sum(losses) / sum(own_weights), type)
                                      : reduced(args, losses, type);
}

Value nll_loss(const Args& args) { return of_class_indices(args, args.tensor("input"), 0); }

Value cross_entropy(const Args& args) {
  Tensor x = args.tensor("input"), target = args.tensor("target");
  double smoothing = std::max(args.real("label_smoothing", 0), 0.0);
  require(smoothing <= 1, "label_smoothing cannot be {}", smoothing);
  Tensor log_probabilities = log_softmax(x, class_axis(x));
  if (target.shape() != x.shape()) return of_class_indices(args, log_probabilities, smoothing);

  require(args.integer("ignore_index", -100) < 0, "ignore_index needs class indices, not probabilities");
  Tensor scores = classes_last(log_probabilities), shares = classes_last(real_only(target));
  if (smoothing > 0) shares = shares * (1 - smoothing) + smoothing / scores.size(-1);
  Tensor terms = scores * shares * class_weights(args, scores);
  if (x.numel() == 0 && reduction_of(args) == "mean") return mean(terms);
  return reduced(args, -sum_of_classes(widen(terms)), terms.dtype());
}

// Its `options` only choose how PyTorch saves memory.
Value linear_cross_entropy(const Args& given) {
  Tensor x = with_rank(given.tensor("input"), 1, 2), bias = given.optional_tensor("linear_bias");
  Tensor weight = with_rank(given.tensor("linear_weight"), 2, x.rank() == 1 ? 2 : INT32_MAX);
  Shape outputs = slice(weight.shape(), 0, -1), shape = slice(x.shape(), 0, -1) + outputs;
  require_shape(bias, outputs, "linear_bias");
  require(given.tensor("target").shape() != shape || !given.has("ignore_index"),
          "ignore_index needs class indices, not probabilities");
  Args args = given;
  args.set("input", reshape(linear(x, flatten(weight, 0, -2), bias.defined() ? flatten(bias) : bias), shape));
  return cross_entropy(args);
}

Shape linear_outputs(const Args& options) {
  return Shape{options.count("num_classes")} +
         (options.has("out_features") ? options.sequence("out_features") : Shape{});
}

Value linear_cross_entropy_module(Module& module, const Args& given) {
  Args args = module.options;
  Shape outputs = linear_outputs(args);
  Tensor weight = module.child("linear").own_state("weight"), bias = module.child("linear").own_state("bias");
  args.update(given);
  args.update({{"linear_weight", reshape(weight, outputs + Shape{weight.size(1)})},
               {"linear_bias", bias.defined() ? reshape(bias, outputs) : bias},
               {"weight", module.own_state("weight")}});
  return linear_cross_entropy(args);
}

void set_up_linear_cross_entropy(Module& module) {
  const Args& options = module.options;
  double smoothing = options.real("label_smoothing", 0);
  require(smoothing >= 0 && smoothing <= 1, "label_smoothing cannot be {}", smoothing);
  require_shape(options.optional_tensor("weight"), {options.count("num_classes")}, "weight");
  set_up_weights(module);
  module.add_child("linear", Module("Linear", {{"in_features", options.required("in_features")},
                                               {"out_features", product(linear_outputs(options))},
                                               {"bias", options.flag("bias", false)}}));
  module.add_method("forward", linear_cross_entropy_module);
}

// ---- Adaptive softmax: a head scores the common classes, and each cluster of rare ones as a whole ----

// Where the common classes end, and then each cluster.
Shape cluster_ends(const Args& options) {
  return options.sequence("cutoffs") + Shape{options.count("n_classes")};
}

Value adaptive_loss(Module& module, const Args& args) {
  Tensor target = with_rank(args.tensor("target_"), 0, 1), x = args.tensor("input_");
  require_type(target, DType::I64, "target_");
  require_shape(x, target.shape() + Shape{x.size(-1)}, "input_");
  Shape ends = cluster_ends(module.options), classes = integers_of(target), in_head = classes;
  require(!any((target < 0) | (target >= ends.back())), "a target is not among {} classes", ends.back());
  x = reshape(x, {target.numel(), x.size(-1)});
  auto chosen = [](const Tensor& scores, const Tensor& columns) {
    return flatten(gather(log_softmax(scores, 1), unsqueeze(columns, 1)));
  };

  Tensor output = zeros({target.numel()}, x.dtype());
  for (size_t cluster = 0; cluster + 1 < ends.size(); cluster++) {
    Shape found;
    for (size_t row = 0; row < classes.size(); row++) {
      if (classes[row] < ends[cluster] || classes[row] >= ends[cluster + 1]) continue;
      found.push_back(row);
      in_head[row] = ends[0] + cluster;
    }
    if (found.empty()) continue;
    Tensor rows = integers(found), scores = module.child("tail").children[cluster](take(x, 0, rows));
    output = output +
             add_at(chosen(scores, take(flatten(target), 0, rows) - ends[cluster]), 0, rows, target.numel());
  }
  output = output + chosen(module.child("head")(x), integers(in_head));
  return tuple({reshape(output, target.shape()), mean(-output)});
}

Tensor all_log_probabilities(Module& module, const Args& args) {
  Tensor x = with_rank(args.tensor(args.has("input") ? "input" : "0"), 2, 2),
         head = log_softmax(module.child("head")(x), 1);
  int64_t column = cluster_ends(module.options)[0];
  Tensors parts{narrow(head, 1, 0, column)};
  for (Module& cluster : module.child("tail").children) {
    parts.push_back(log_softmax(cluster(x), 1) + narrow(head, 1, column++, 1));
  }
  return cat(parts, 1);
}

Value describe_linear(const Value& from, const Value& to, bool bias) {
  return Module::description("Linear", {{"in_features", from}, {"out_features", to}, {"bias", bias}});
}

void set_up_adaptive(Module& module) {
  const Args& options = module.options;
  Shape ends = cluster_ends(options);
  require(ends.size() > 1 && ends[0] > 0 &&
              std::adjacent_find(ends.begin(), ends.end(), std::greater_equal<>()) == ends.end(),
          "the cutoffs must rise from above 0 to below n_classes");
  int64_t features = options.count("in_features"), clusters = ends.size() - 1;
  module.add_child("head",
                   Module(describe_linear(features, ends[0] + clusters, options.flag("head_bias", false))));
  Module& tail = module.add_child("tail", Module());
  for (int64_t i = 0; i < clusters; i++) {
    int64_t hidden = to_integer(std::floor(features / std::pow(options.real("div_value", 4), i + 1)));
    tail.add_child(std::to_string(i),
                   Module("Sequential", {{"0", describe_linear(features, hidden, false)},
                                         {"1", describe_linear(hidden, ends[i + 1] - ends[i], false)}}));
  }
  module.add_method("forward", adaptive_loss);
  module.add_method(
      "log_prob", [](Module& self, const Args& args) -> Value { return all_log_probabilities(self, args); });
  module.add_method("predict", [](Module& self, const Args& args) -> Value {
    return flatten(argmax(all_log_probabilities(self, args), 1));
  });
}

const Family family{
    {"AdaptiveLogSoftmaxWithLoss", nullptr, nullptr, set_up_adaptive, "input_ target_"},
    {"CrossEntropyLoss", "cross_entropy", cross_entropy, set_up_weights, "input target"},
    {"LinearCrossEntropyLoss", "linear_cross_entropy", linear_cross_entropy, set_up_linear_cross_entropy,
     "input target"},
    {"NLLLoss", "nll_loss", nll_loss, set_up_weights, "input target"},
};

}  // namespace
}  // namespace ref
