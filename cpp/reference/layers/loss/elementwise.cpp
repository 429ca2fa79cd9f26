// Losses that compare each element with its own target.
#include "loss.hpp"

namespace ref {
namespace {

// A loss that is a function of input - target. If it has weights, its mean may be over those.
Value of_difference(const Args& args, Tensor (*loss)(const Args&, const Tensor&), bool mean_over_weights) {
  Tensor x = args.tensor("input"), target = args.tensor("target"), weight = args.optional_tensor("weight");
  Tensor losses = loss(args, x - target);
  if (weight.defined()) {
    require_shape(weight, x.shape(), "weight");
    losses = losses * weight;
    if (mean_over_weights && reduction_of(args) == "mean") return sum(losses) / sum(weight);
  }
  return reduced(args, losses, losses.dtype());
}

Tensor absolute(const Args&, const Tensor& difference) { return abs(difference); }

Tensor squared(const Args&, const Tensor& difference) { return pow(real_only(difference), 2); }

// A parabola within `width` of zero, which goes on as straight lines of the given slope.
Tensor rounded_off(const Tensor& difference, double width, double slope) {
  Tensor d = widen(detach(real_only(difference)));
  Tensor y = where(abs(d) < width, 0.5 * d * d * (slope / width), slope * (abs(d) - 0.5 * width));
  return fused(difference, y, [=](auto& g) { return g * slope * clamp(d / width, -1, 1); });
}

Tensor smooth_absolute(const Args& args, const Tensor& difference) {
  double beta = args.real("beta", 1);
  require(beta >= 0, "beta cannot be {}", beta);
  return beta == 0 ? abs(difference) : rounded_off(difference, beta, 1);
}

Tensor huber(const Args& args, const Tensor& difference) {
  double delta = args.real("delta", 1);
  require(delta > 0, "delta cannot be {}", delta);
  return rounded_off(difference, delta, delta);
}

Value l1_loss(const Args& args) { return of_difference(args, absolute, true); }
Value mse_loss(const Args& args) { return of_difference(args, squared, true); }
Value smooth_l1_loss(const Args& args) { return of_difference(args, smooth_absolute, false); }
Value huber_loss(const Args& args) { return of_difference(args, huber, false); }

Tensor weighted(const Args& args, const Tensor& losses) {
  return args.has("weight") ? losses * expand(constant(args, "weight"), losses.shape()) : losses;
}

Value binary_cross_entropy(const Args& args) {
  Tensor input = real_only(args.tensor("input")), target = args.tensor("target");
  require_shape(target, input.shape(), "target");
  require_type(target, input.dtype(), "target");
  Tensor p = widen(detach(input)), t = widen(detach(target));
  require(!any(!((p >= 0) & (p <= 1) & (t >= 0) & (t <= 1))), "inputs and targets must lie from 0 to 1");
  // PyTorch keeps both the logarithms and the gradient finite.
  Tensor losses =
      record((t - 1) * maximum(log1p(-p), -100) - t * maximum(log(p), -100),
             {{input, [=](auto& g) { return g * (p - t) / maximum((1 - p) * p, double{1e-12f}); }},
              {target, [=](auto& g) { return -g * log(p / (1 - p)); }}});
  return reduced(args, weighted(args, losses), input.dtype());
}

Value binary_cross_entropy_with_logits(const Args& args) {
  Tensor input = real_only(args.tensor("input")), target = real_only(args.tensor("target"));
  require_shape(target, input.shape(), "target");
  Tensor x = detach(input), t = detach(target);
  bool boosted = args.has("pos_weight");
  Tensor boost = boosted ? expand(constant(args, "pos_weight"), x.shape()) : 1;
  Tensor scale = boosted ? (boost - 1) * t + 1 : 1;
  Tensor losses = record(
      (1 - t) * x - scale * logsigmoid(x),
      {{input, [=](auto& g) { return g * (scale * sigmoid(x) - boost * t); }},
       {target, [=](auto& g) { return g * (boosted ? logsigmoid(-x) - boost * logsigmoid(x) : -x); }}});
  return reduced(args, weighted(args, losses), target.dtype());
}

Value kl_div(const Args& args) {
  Tensor x = real_only(args.tensor("input")), t = real_only(args.tensor("target"));
  Tensor losses = args.flag("log_target", false) ? exp(t) * (t - x) : where(t == 0, 0, t * log(t)) - t * x;
  if (args["reduction"].text != "batchmean") return reduced(args, losses, losses.dtype());
  Args summing = args;
  summing.set("reduction", "sum");
  return reduced(summing, losses, losses.dtype()) / (x.rank() == 0 ? 1 : x.size(0));
}

// In the module, the deprecated options replace even "batchmean".
void set_up_kl_div(Module& module) {
  if (module.options.has("size_average") || module.options.has("reduce")) module.options.set("reduction", {});
}

Value poisson_nll_loss(const Args& args) {
  Tensor x = args.tensor("input"), t = args.tensor("target");
  Tensor losses = args.flag("log_input", true) ? exp(x) - t * x : x - t * log(x + args.real("eps", 1e-8));
  // Stirling's approximation of log(t!).
  if (args.flag("full", false)) losses = losses + where(t <= 1, 0, t * log(t) - t + 0.5 * log(2 * pi * t));
  return reduced(args, losses, losses.dtype());
}

// The module's first argument has the name of one of its options.
void set_up_poisson(Module& module) {
  module.add_method("forward", [](Module& self, const Args& given) {
    Args args = self.options;
    args.update({{"input", given["log_input"]}, {"target", given["target"]}});
    return poisson_nll_loss(args);
  });
}

// It may lack the input's last axis, or have size 1 along one axis.
Tensor variance_for(const Args& args, const Tensor& x) {
  if (args["var"].kind == Value::Float) return full(x.shape(), args.real("var"), x.dtype());
  Tensor variance = args.tensor("var");
  if (variance.shape() == x.shape()) return variance;
  if (variance.shape() == slice(x.shape(), 0, -1)) return unsqueeze(variance, -1);
  int64_t differing = 0;
  for (int axis = 0; axis < x.rank() && variance.rank() == x.rank(); axis++) {
    if (variance.size(axis) != x.size(axis)) differing += variance.size(axis);
  }
  require(differing == 1, "a variance of shape {} does not fit {}", variance.shape(), x.shape());
  return variance;
}

Value gaussian_nll_loss(const Args& args) {
  Tensor x = args.tensor("input"), variance = variance_for(args, x);
  require(!any(variance < 0), "a variance is negative");
  variance = with_gradient_of(variance, clamp(detach(variance), args.real("eps", 1e-6)));
  Tensor losses = 0.5 * (log(variance) + pow(x - args.tensor("target"), 2) / variance);
  return reduced(args, args.flag("full", false) ? losses + 0.5 * std::log(2 * pi) : losses, losses.dtype());
}

Value soft_margin_loss(const Args& args) {
  Tensor x = real_only(args.tensor("input"));
  constant(args, "target");
  return reduced(args, log1p(exp(-x * expand(args.tensor("target"), x.shape()))), x.dtype());
}

Value multilabel_soft_margin_loss(const Args& args) {
  Tensor x = args.tensor("input"), t = args.tensor("target");
  Tensor losses = -(t * logsigmoid(x) + (1 - t) * logsigmoid(-x));
  if (args.has("weight")) losses = losses * args.tensor("weight");
  int classes = x.rank() - 1;
  return reduced(args, squeeze(sum(losses, {classes}), classes) / x.size(-1), losses.dtype());
}

const char* const pair = "input target";

const Family family{
    {"BCELoss", "binary_cross_entropy", binary_cross_entropy, set_up_weights, pair},
    {"BCEWithLogitsLoss", "binary_cross_entropy_with_logits", binary_cross_entropy_with_logits,
     set_up_weights, pair},
    {"GaussianNLLLoss", "gaussian_nll_loss", gaussian_nll_loss, nullptr, "input target var"},
    {"HuberLoss", "huber_loss", huber_loss, nullptr, pair},
    {"KLDivLoss", "kl_div", kl_div, set_up_kl_div, pair},
    {"L1Loss", "l1_loss", l1_loss, nullptr, pair},
    {"MSELoss", "mse_loss", mse_loss, nullptr, pair},
    {"MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", multilabel_soft_margin_loss, set_up_weights,
     pair},
    {"PoissonNLLLoss", "poisson_nll_loss", poisson_nll_loss, set_up_poisson, "log_input target"},
    {"SmoothL1Loss", "smooth_l1_loss", smooth_l1_loss, nullptr, pair},
    {"SoftMarginLoss", "soft_margin_loss", soft_margin_loss, nullptr, pair},
};

}  // namespace
}  // namespace ref
