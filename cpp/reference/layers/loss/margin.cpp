// Losses that ask one score to beat another by a margin.
#include "loss.hpp"

namespace ref {
namespace {

Tensor hinge(const Tensor& x) { return clamp(x, 0); }

Value finish(const Args& args, const Tensor& losses) { return reduced(args, losses, losses.dtype()); }

Value hinge_embedding_loss(const Args& args) {
  Tensor x = args.tensor("input"), t = args.tensor("target");
  return finish(args, where(t != 1, hinge(args.real("margin", 1) - x), 0) + where(t != -1, x, 0));
}

Value margin_ranking_loss(const Args& args) {
  Tensor a = args.tensor("input1"), b = args.tensor("input2"), t = args.tensor("target");
  require(a.rank() == t.rank() && b.rank() == t.rank(), "the inputs and the target must have the same rank");
  return finish(args, hinge(-t * (a - b) + args.real("margin", 0)));
}

Value cosine_embedding_loss(const Args& args) {
  Tensor t = with_rank(args.tensor("target"), 0, 1);
  Tensor a = with_rank(args.tensor("input1"), t.rank() + 1, t.rank() + 1),
         b = with_rank(args.tensor("input2"), a.rank(), a.rank());
  auto dot = [](const Tensor& u, const Tensor& v) { return squeeze(sum(u * v, {-1}), -1); };
  const double tiny = 1e-12f;
  Tensor cosine = dot(a, b) / sqrt((dot(a, a) + tiny) * (dot(b, b) + tiny));
  return finish(args,
                where(t == 1, 1 - cosine, 0) + where(t == -1, hinge(cosine - args.real("margin", 0)), 0));
}

// [samples, classes], from an input that may lack either axis.
Tensor scores_of(const Args& args) {
  Tensor x = with_rank(real_only(args.tensor("input")), 0, 2);
  require_type(args.tensor("target"), DType::I64, "target");
  Shape shape = Shape(2 - x.rank(), 1) + x.shape();
  require(shape[1] > 0, "there are no classes");
  return reshape(widen(x), shape);
}

void check_multi_margin(const Args& args) {
  require(args.real("p", 1) == 1 || args.real("p", 1) == 2, "p must be 1 or 2");
  if (args.has("weight")) with_rank(args.tensor("weight"), 1, 1);
}

Value multi_margin_loss(const Args& args) {
  check_multi_margin(args);
  Tensor input = args.tensor("input"), x = scores_of(args), weight = constant(args, "weight");
  Tensor target = reshape(with_rank(args.tensor("target"), 0, 1), {x.size(0), 1});
  require(!any(target < 0), "a target is negative");
  require_shape(weight, {x.size(1)}, "weight");
  require_type(weight, input.dtype(), "weight");
  Tensor excess = args.real("margin", 1) - gather(x, target) + x;
  Tensor terms = pow(where((excess > 0) & (arange(x.size(1)) != target), excess, 0), args.real("p", 1));
  if (weight.defined()) terms = terms * take(weight, 0, target);
  return reduced(args, reshape(mean(terms, {1}), args.tensor("target").shape()), input.dtype());
}

void set_up_multi_margin(Module& module) {
  check_multi_margin(module.options);
  set_up_weights(module);
}

// A sample's labels are its targets before the first -1. Each must beat every class that is no label.
Value multilabel_margin_loss(const Args& args) {
  Tensor input = args.tensor("input"), x = scores_of(args), target = args.tensor("target");
  require((input.rank() == 2) == (with_rank(target, 0, 2).rank() == 2),
          "the input and the target must have the same rank");
  require_shape(input.rank() == 2 ? target : unsqueeze(flatten(target), 0), x.shape(), "target");
  int64_t classes = x.size(1);
  require(!any((target < -1) | (target >= classes)), "a target is not among {} classes", classes);
  Shape listed = integers_of(target);
  for (size_t i = 0; i < listed.size(); i++) {
    if (i % classes > 0 && listed[i - 1] < 0) listed[i] = -1;
  }
  Tensor labels = reshape(integers(listed), x.shape()), each_label = unsqueeze(labels, 2);
  Tensor is_other = !amax(each_label == arange(classes), {1});
  Tensor excess = 1 - unsqueeze(gather(x, labels), 2) + unsqueeze(x, 1);
  Tensor losses = sum(where((each_label >= 0) & is_other & (excess > 0), excess, 0), {1, 2}) / classes;
  return reduced(args, reshape(losses, slice(input.shape(), 0, -1)), input.dtype());
}

void check_triplet_margin(const Args& args) {
  require(args.real("margin", 1) > 0, "the margin must be above 0");
}

Value triplet_loss(const Args& args, Module& distance) {
  check_triplet_margin(args);
  Tensor anchor = args.tensor("anchor"), positive = args.tensor("positive"),
         negative = args.tensor("negative");
  require(anchor.rank() == positive.rank() && anchor.rank() == negative.rank(),
          "the three inputs must have the same rank");
  auto between = [&](const Tensor& a, const Tensor& b) -> Tensor {
    return distance.call({{"0", a}, {"1", b}}).as_tensor("distance");
  };
  Tensor near = between(anchor, positive), far = between(anchor, negative);
  if (args.flag("swap", false)) far = minimum(far, between(positive, negative));
  return finish(args, hinge(args.real("margin", 1) + near - far));
}

Module distance_of(const Args& args) {
  if (args.has("distance_function")) return Module(args["distance_function"]);
  return Module("PairwiseDistance", {{"p", args["p"]}, {"eps", args["eps"]}});
}

Value triplet_margin_loss(const Args& args) {
  Module distance = distance_of(args);
  return triplet_loss(args, distance);
}

void set_up_triplet(Module& module) { check_triplet_margin(module.options); }

void set_up_triplet_with_distance(Module& module) {
  set_up_triplet(module);
  module.add_child("distance_function", distance_of(module.options));
  module.add_method("forward", [](Module& self, const Args& given) {
    Args args = self.options;
    args.update(given);
    return triplet_loss(args, self.child("distance_function"));
  });
}

const char* const triplet = "anchor positive negative";

const Family family{
    {"CosineEmbeddingLoss", "cosine_embedding_loss", cosine_embedding_loss, nullptr, "input1 input2 target"},
    {"HingeEmbeddingLoss", "hinge_embedding_loss", hinge_embedding_loss, nullptr, "input target"},
    {"MarginRankingLoss", "margin_ranking_loss", margin_ranking_loss, nullptr, "input1 input2 target"},
    {"MultiLabelMarginLoss", "multilabel_margin_loss", multilabel_margin_loss, nullptr, "input target"},
    {"MultiMarginLoss", "multi_margin_loss", multi_margin_loss, set_up_multi_margin, "input target"},
    {"TripletMarginLoss", "triplet_margin_loss", triplet_margin_loss, set_up_triplet, triplet},
    {"TripletMarginWithDistanceLoss", "triplet_margin_with_distance_loss", triplet_margin_loss,
     set_up_triplet_with_distance, triplet},
};

}  // namespace
}  // namespace ref
