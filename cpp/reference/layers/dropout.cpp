// Dropout, of single elements or of whole channels.
#include "../layer.hpp"

namespace ref {
namespace {

double probability(const Args& args) {
  double p = args.real("p", 0.5);
  require(p >= 0 && p <= 1, "a probability cannot be {}", p);
  return p;
}

Tensor draw_kept(const Tensor& x, const Shape& draws, double p) {
  return cast(uniform(draws) >= p, real_type(floating_only(x).dtype()));
}

// Survivors are scaled up, which keeps the mean.
Tensor drop(const Tensor& x, const Shape& draws, double p) {
  return p == 1 ? x * 0 : x * (draw_kept(x, draws, p) / (1 - p));
}

// Dropped elements take SELU's lowest value, and an affine map restores mean 0 and variance 1.
Tensor drop_to_saturation(const Tensor& x, const Shape& draws, double p) {
  if (p == 1) return x * 0;
  double depth = selu_alpha * selu_scale, scale = 1 / std::sqrt((depth * depth * p + 1) * (1 - p));
  Tensor kept = draw_kept(x, draws, p);
  return x * (kept * scale) + ((kept - 1) * (depth * scale) + depth * scale * p);
}

// There is one draw for each index of the first `leading` axes.
Value apply(const Args& args, Tensor (*dropping)(const Tensor&, const Shape&, double), bool by_default,
            int leading) {
  Tensor x = args.tensor("input");
  double p = probability(args);
  if (!args.flag("training", by_default) || p == 0 || x.numel() == 0) return args["input"];
  require(x.rank() >= leading || p == 1, "the shape {} has no channels", x.shape());
  Shape draws = slice(x.shape(), 0, leading);
  draws.resize(x.rank(), 1);
  return in_place_if_asked(args, dropping(x, draws, p));
}

Value run_dropout(const Args& args) { return apply(args, drop, true, args.tensor("input").rank()); }

Value alpha_dropout(const Args& args) {
  return apply(args, drop_to_saturation, false, args.tensor("input").rank());
}

Value feature_alpha_dropout(const Args& args) { return apply(args, drop_to_saturation, false, 2); }

// Dropout2d always takes the first axis for a batch.
Value channel_dropout(const Args& args) {
  Tensor x = args.tensor("input");
  if (args.rank() == 1) with_rank(x, 2, 3);
  return apply(args, drop, true, args.rank() == 2 || x.rank() == args.rank() + 2 ? 2 : 1);
}

void set_up_dropout(Module& module) { probability(module.options); }

// PyTorch's alpha modules take `inplace`, but do not pass it on.
void set_up_alpha(Module& module) {
  set_up_dropout(module);
  module.options.set("inplace", false);
}

const Family family{
    {"AlphaDropout", "alpha_dropout", alpha_dropout, set_up_alpha},
    {"Dropout", "dropout", run_dropout, set_up_dropout},
    {"Dropout#d", "dropout#d", channel_dropout, set_up_dropout},
    {"FeatureAlphaDropout", "feature_alpha_dropout", feature_alpha_dropout, set_up_alpha},
};

}  // namespace

Tensor dropout(const Tensor& x, double probability, bool training) {
  return run_dropout({{"input", x}, {"p", probability}, {"training", training}}).as_tensor("output");
}

}  // namespace ref
