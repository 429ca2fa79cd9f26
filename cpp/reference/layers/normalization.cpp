// Normalisation. The layers differ only in the axes that their statistics are taken over.
#include "../layer.hpp"

namespace ref {
namespace {

struct Standardized {
  Standardized(const Tensor& x, const Shape& axes, double eps) {
    Tensor deviations = centered(x, axes);
    variance = mean(deviations * deviations, axes);
    values = deviations * rsqrt(variance + eps);
  }

  Tensor values, variance;
};

// A weight, a bias or a running statistic, if given. For a half input it may be f32.
Tensor companion(const Args& args, const char* name, const Shape& shape) {
  Tensor x = args.optional_tensor(name);
  DType type = args.tensor("input").dtype();
  if (x.dtype() != working_type(type)) require_type(x, type, name);
  require_shape(x, shape, name);
  return x.defined() ? widen(x) : x;
}

// Scales and shifts y, whose last `trailing` axes come after those of the weight, and rounds it.
Tensor affine(const Args& args, Tensor y, const Shape& shape, int trailing) {
  Tensor weight = companion(args, "weight", shape), bias = companion(args, "bias", shape);
  if (weight.defined()) y = y * reshape(weight, shape + Shape(trailing, 1));
  if (bias.defined()) y = y + reshape(bias, shape + Shape(trailing, 1));
  return cast(y, args.tensor("input").dtype());
}

Tensor affine_by_channel(const Args& args, const Tensor& y) {
  return affine(args, y, {y.size(1)}, y.rank() - 2);
}

void add_affine(Module& module, const Shape& shape) {
  module.add_parameter("weight", full(shape, 1, DType::F64));
  if (module.options.flag("bias", true)) module.add_parameter("bias", zeros(shape, DType::F64));
}

// ---- With running statistics ----

// Statistics are per channel, over `axes`; the running ones follow their mean over any other axis.
Tensor normalize_channels(const Args& args, const Shape& axes, bool own_statistics) {
  Tensor x = widen(real_only(args.tensor("input")));
  double eps = args.real("eps", 1e-5), momentum = args.real("momentum", 0.1);
  Shape channels{x.size(1)};
  Tensor running_mean = companion(args, "running_mean", channels),
         running_var = companion(args, "running_var", channels);
  constant(args, "running_mean");
  constant(args, "running_var");
  require(running_mean.defined() == running_var.defined(), "running_mean and running_var come together");
  if (!own_statistics) {
    require(running_mean.defined(), "evaluation needs running statistics");
    return affine_by_channel(
        args, (x - along(running_mean, 1, x.rank())) * rsqrt(along(running_var, 1, x.rank()) + eps));
  }

  int64_t count = 1;
  for (int64_t axis : axes) count *= x.size(axis);
  require(count != 1, "the shape {} leaves a single value to take statistics of", x.shape());
  Standardized standard(x, axes, eps);
  if (running_mean.defined() && x.numel() > 0) {
    auto follow = [&](const char* name, const Tensor& old, const Tensor& seen) {
      args[name].variable->assign((1 - momentum) * old + momentum * flatten(mean(detach(seen), {0})));
    };
    follow("running_mean", running_mean, mean(detach(x), axes));
    follow("running_var", running_var, standard.variance * (static_cast<double>(count) / (count - 1)));
  }
  return affine_by_channel(args, standard.values);
}

Value batch_norm(const Args& args) {
  bool training = args.flag("training", false);
  double eps = args.real("eps", 1e-5);
  require(training ? eps > 0 : eps >= 0, "eps cannot be {}", eps);
  Tensor x = args.tensor("input");
  // Of an empty input, PyTorch checks nothing.
  if (x.numel() == 0) return x;
  return normalize_channels(args, Shape{0} + range(2, x.rank()), training);
}

Value batch_norm_module(const Args& given) {
  Args args = given;
  with_rank(args.tensor("input"), args.rank() == 1 ? 2 : args.rank() + 2, args.rank() + 2);
  if (!args.has("running_mean")) {
    args.set("training", true);
  } else if (args.flag("training", true)) {
    args["num_batches_tracked"].variable->assign(args.tensor("num_batches_tracked") + 1);
    // Without momentum, all batches weigh the same.
    if (args.is_explicit_none("momentum")) args.set("momentum", 1 / args.real("num_batches_tracked"));
  }
  return batch_norm(args);
}

Value instance_norm(const Args& args) {
  return normalize_channels(args, range(2, args.tensor("input").rank()), args.flag("use_input_stats", true));
}

Value instance_norm_module(const Args& given) {
  Args args = given;
  Tensor x = with_rank(args.tensor("input"), args.rank() + 1, args.rank() + 2);
  if (x.rank() == args.rank() + 1) args.set("input", unsqueeze(x, 0));
  if (args.is_explicit_none("momentum")) args.set("momentum", 0);
  args.set("use_input_stats", args.flag("training", true) || !args.has("running_mean"));
  return reshape(instance_norm(args).as_tensor("output"), x.shape());
}

// BatchNorm has parameters and running statistics by default, and InstanceNorm neither.
template <bool by_default>
void set_up_running(Module& module) {
  Shape shape{module.options.count("num_features")};
  if (module.options.flag("affine", by_default)) add_affine(module, shape);
  if (!module.options.flag("track_running_stats", by_default)) return;
  module.add_buffer("running_mean", zeros(shape, Context::current().dtype));
  module.add_buffer("running_var", full(shape, 1, Context::current().dtype));
  module.add_buffer("num_batches_tracked", zeros({}, DType::I64));
}

// ---- Within each sample ----

Value group_norm(const Args& args) {
  Tensor x = widen(real_only(args.tensor("input")));
  int64_t groups = args.count("num_groups", 1);
  require(x.size(1) % groups == 0, "{} channels do not divide into {} groups", x.size(1), groups);
  require(x.numel() != groups, "the shape {} leaves a single value to take statistics of", x.shape());
  Tensor grouped = reshape(x, {x.size(0), groups, product(slice(x.shape(), 1)) / groups});
  return affine_by_channel(args,
                           reshape(Standardized(grouped, {2}, args.real("eps", 1e-5)).values, x.shape()));
}

void set_up_group_norm(Module& module) {
  int64_t channels = module.options.count("num_channels"), groups = module.options.count("num_groups", 1);
  require(channels % groups == 0, "{} channels do not divide into {} groups", channels, groups);
  if (module.options.flag("affine", true)) add_affine(module, {channels});
}

Shape normalized_axes(const Tensor& x, const Shape& shape) {
  int count = static_cast<int>(shape.size());
  require(count > 0 && slice(x.shape(), -count) == shape, "the shape {} does not end in {}", x.shape(),
          shape);
  return range(-count, 0);
}

Value layer_norm(const Args& args) {
  Tensor x = widen(real_only(args.tensor("input")));
  Shape shape = args.integers("normalized_shape");
  return affine(args, Standardized(x, normalized_axes(x, shape), args.real("eps", 1e-5)).values, shape, 0);
}

Value rms_norm(const Args& args) {
  Tensor input = floating_only(args.tensor(args.has("x") ? "x" : "input")),
         weight = args.optional_tensor("weight");
  Shape shape = args.integers("normalized_shape");
  require_shape(weight, shape, "weight");
  const Context& context = Context::current();
  DType nominal = input.dtype() == context.dtype ? context.case_dtype : input.dtype();
  double eps = args.real("eps", real_type(nominal) == DType::F64 ? 0x1p-52 : 0x1p-23);
  Tensor x = widen(input), y = x * rsqrt(mean(x * x, normalized_axes(x, shape)) + eps);
  return cast(weight.defined() ? y * weight : y, input.dtype());
}

// Only the modules take a single number for the shape.
template <Function norm>
Value with_listed_shape(const Args& args) {
  args.require_sequence("normalized_shape");
  return norm(args);
}

void set_up_layer_norm(Module& module) {
  if (module.options.flag("elementwise_affine", true)) {
    add_affine(module, module.options.integers("normalized_shape"));
  }
}

void set_up_rms_norm(Module& module) {
  module.options.set("bias", false);
  set_up_layer_norm(module);
}

// ---- Across neighbouring channels ----

// For each channel, the sum over those from `before` channels earlier to `after` later.
Tensor sum_of_neighbours(const Tensor& x, int64_t before, int64_t after) {
  Tensor near = unsqueeze(arange(x.size(1)), 1) + integers(range(-before, after + 1));
  return squeeze(sum(take(x, 1, where(near < x.size(1), near, -1)), {2}), 2);
}

Value local_response_norm(const Args& args) {
  Tensor x = with_rank(args.tensor("input"), 3, INT32_MAX);
  if (x.numel() == 0) return x;
  int64_t size = args.count("size", 1);
  Tensor energy =
      cast(sum_of_neighbours(widen(real_only(x) * x), size / 2, (size - 1) / 2) / size, x.dtype());
  return x / pow(energy * args.real("alpha", 1e-4) + args.real("k", 1), args.real("beta", 0.75));
}

// PyTorch's running sum never lets go of channel 0, and its gradient looks one channel further back
// than the derivative does. Both are followed here.
Value cross_map_lrn(const Args& args) {
  Tensor input = with_rank(real_only(args.tensor("input")), 4, 4), x = detach(input);
  int64_t size = args.count("size", 1), half = (size - 1) / 2;
  double alpha = args.real("alpha", 1e-4), beta = args.real("beta", 0.75);
  Tensor left_behind = along(arange(x.size(1)) > half, 1, 4);
  Tensor energy = sum_of_neighbours(x * x, half, half) + where(left_behind, narrow(x * x, 1, 0, 1), 0);
  Tensor scale = energy * (alpha / size) + args.real("k", 1), y = x * pow(scale, -beta);
  return record(y, {{input, [=](auto& g) {
                       Tensor pull = sum_of_neighbours(g * y / scale, size - size / 2, size / 2 - 1);
                       return g * pow(scale, -beta) - 2 * alpha * beta / size * x * pull;
                     }}});
}

const Family family{
    {"BatchNorm#d", nullptr, batch_norm_module, set_up_running<true>},
    {"CrossMapLRN2d", nullptr, cross_map_lrn},
    {"GroupNorm", "group_norm", group_norm, set_up_group_norm},
    {"InstanceNorm#d", nullptr, instance_norm_module, set_up_running<false>},
    {"LayerNorm", nullptr, layer_norm, set_up_layer_norm},
    {"LocalResponseNorm", "local_response_norm", local_response_norm},
    {"RMSNorm", nullptr, rms_norm, set_up_rms_norm, "x"},
    {nullptr, "batch_norm", batch_norm},
    {nullptr, "instance_norm", instance_norm},
    {nullptr, "layer_norm", with_listed_shape<layer_norm>},
    {nullptr, "rms_norm", with_listed_shape<rms_norm>},
};

}  // namespace
}  // namespace ref
