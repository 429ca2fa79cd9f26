// Activations. Each is computed off the tape and given its own gradient, which says what happens at a
// kink, and stays finite where that of the branch not taken would not.
#include "../layer.hpp"

namespace ref {
namespace {

Tensor values_of(const Tensor& input) { return widen(detach(real_only(input))); }

Tensor threshold(const Tensor& input, const Tensor& limit, const Tensor& value) {
  require(input.dtype() != DType::Bool, "a bool tensor has no threshold");
  Tensor below = widen(detach(input)) <= limit;
  return where(below, cast(value, input.dtype()), input);
}

Tensor hardtanh(const Tensor& x, double low, double high) {
  require(low <= high, "min_val {} is greater than max_val {}", low, high);
  require(x.dtype() != DType::Bool, "a bool tensor has no bounds");
  Tensor y = clamp(detach(x), cast(low, x.dtype()), cast(high, x.dtype()));
  return fused(x, y, [=](auto& g) { return where((widen(x) <= low) | (widen(x) >= high), 0, g); });
}

Tensor leaky(const Tensor& input, const Tensor& slope) {
  Tensor x = values_of(input), slopes = where(x > 0, 1, cast(slope, x.dtype()));
  return fused(input, x * slopes, [=](auto& g) { return g * slopes; });
}

// scale * x above zero, and scale * alpha * (exp(rate * x) - 1) below.
Tensor exponential_linear(const Tensor& input, double alpha, double scale, double rate) {
  Tensor x = values_of(input);
  return fused(input, where(x > 0, x * scale, expm1(x * rate) * (alpha * scale)),
               [=](auto& g) { return where(x <= 0, g * (alpha * scale * rate) * exp(x * rate), g * scale); });
}

Tensor run_relu(const Args& args) { return relu(args.tensor("input")); }

Tensor relu6(const Args& args) { return hardtanh(args.tensor("input"), 0, 6); }

Tensor run_threshold(const Args& args) {
  return threshold(args.tensor("input"), args.operand("threshold"), args.operand("value"));
}

Tensor run_hardtanh(const Args& args) {
  return hardtanh(args.tensor("input"), args.real("min_val", -1), args.real("max_val", 1));
}

void set_up_hardtanh(Module& module) {
  Args& options = module.options;
  double low = options.real("min_value", options.real("min_val", -1));
  double high = options.real("max_value", options.real("max_val", 1));
  require(low < high, "max_val {} is not greater than min_val {}", high, low);
  options.update({{"min_val", low}, {"max_val", high}});
}

Tensor leaky_relu(const Args& args) { return leaky(args.tensor("input"), args.real("negative_slope", 0.01)); }

Tensor rrelu(const Args& args) {
  Tensor x = args.tensor("input");
  double lower = args.real("lower", 1.0 / 8), upper = args.real("upper", 1.0 / 3);
  require(lower <= upper && std::isfinite(upper - lower), "the slope cannot lie from {} to {}", lower, upper);
  return leaky(x, args.flag("training", false) ? uniform(x.shape(), lower, upper) : (lower + upper) / 2);
}

Value prelu(const Args& args) {
  Tensor x = real_only(args.tensor("input")), weight = with_rank(args.tensor("weight"), 0, 1);
  require_type(weight, x.dtype(), "weight");
  bool shared = weight.numel() == 1;
  require(shared || (x.rank() > 1 && weight.numel() == x.size(1)), "{} slopes do not fit the channels of {}",
          weight.numel(), x.shape());
  Tensor slopes = shared ? reshape(weight, {}) : along(weight, 1, x.rank()), positive = x > 0;
  return record(where(positive, detach(x), detach(x) * detach(slopes)),
                {{x, [=](auto& g) { return where(positive, g, g * slopes); }},
                 {slopes, [=](auto& g) { return where(positive, 0, g * x); }}});
}

void set_up_prelu(Module& module) {
  const Args& options = module.options;
  module.add_parameter("weight",
                       full({options.count("num_parameters", 0, 1)}, options.real("init", 0.25), DType::F64));
}

Tensor elu(const Args& args) { return exponential_linear(args.tensor("input"), args.real("alpha", 1), 1, 1); }

Tensor selu(const Args& args) { return exponential_linear(args.tensor("input"), selu_alpha, selu_scale, 1); }

Tensor celu(const Args& args) {
  double alpha = args.real("alpha", 1);
  require(alpha != 0, "alpha cannot be 0");
  return exponential_linear(args.tensor("input"), alpha, 1, 1 / alpha);
}

Tensor gelu(const Args& args) {
  Tensor input = args.tensor("input"), x = values_of(input);
  if (args.choice("approximate", {"none", "tanh"}) == "none") {
    Tensor below = 0.5 * (1 + erf(x * std::sqrt(0.5)));
    return fused(input, x * below,
                 [=](auto& g) { return g * (below + x * exp(-0.5 * x * x) / std::sqrt(2 * pi)); });
  }
  const double scale = std::sqrt(2 / pi), cubic = 0.044715;
  Tensor t = tanh(scale * (x + cubic * pow(x, 3)));
  return fused(input, 0.5 * x * (1 + t), [=](auto& g) {
    return g * (0.5 * (1 + t) + 0.5 * x * (1 - t * t) * (scale * (1 + 3 * cubic * x * x)));
  });
}

Tensor silu(const Args& args) {
  Tensor input = args.tensor("input"), x = values_of(input), gate = sigmoid(x);
  return fused(input, x * gate, [=](auto& g) { return g * gate * (1 + x * (1 - gate)); });
}

Tensor mish(const Args& args) {
  Tensor input = args.tensor("input"), x = values_of(input), gate = tanh(log1p(exp(x)));
  return fused(input, x * gate, [=](auto& g) { return g * (gate + x * sigmoid(x) * (1 - gate * gate)); });
}

Tensor softplus(const Args& args) {
  Tensor input = args.tensor("input"), x = values_of(input);
  double beta = args.real("beta", 1);
  Tensor is_linear = x * beta > args.real("threshold", 20), power = exp(x * beta);
  return fused(input, where(is_linear, x, log1p(power) / beta),
               [=](auto& g) { return where(is_linear, g, g * power / (power + 1)); });
}

Tensor hardsigmoid(const Args& args) {
  Tensor input = args.tensor("input"), x = values_of(input);
  // PyTorch's slope is a sixth in single precision, whatever the type.
  return fused(input, clamp(x + 3, 0, 6) / 6,
               [=](auto& g) { return where((x > -3) & (x < 3), g * double{1.0f / 6}, 0); });
}

Tensor hardswish(const Args& args) {
  Tensor input = args.tensor("input"), x = values_of(input);
  return fused(input, x * clamp(x + 3, 0, 6) / 6,
               [=](auto& g) { return where(x <= -3, 0, where(x < 3, g * (x / 3 + 0.5), g)); });
}

Tensor hardshrink(const Args& args) {
  Tensor x = real_only(args.tensor("input"));
  return where(abs(x) <= args.real("lambd", 0.5), 0, x);
}

Tensor softshrink(const Args& args) {
  Tensor x = real_only(args.tensor("input"));
  double lambda = args.real("lambd", 0.5);
  require(lambda >= 0 && !any(cast(lambda, x.dtype()) == infinity), "lambd cannot be {}", lambda);
  return where(abs(x) <= lambda, 0, x - sign(x) * lambda);
}

Tensor softsign(const Args& args) { return args.tensor("input") / (abs(args.tensor("input")) + 1); }

Tensor tanhshrink(const Args& args) { return args.tensor("input") - tanh(args.tensor("input")); }

template <Tensor (*function)(const Tensor&)>
Value of_input(const Args& args) {
  return function(args.tensor("input"));
}

template <Tensor (*function)(const Args&)>
Value activation(const Args& args) {
  return in_place_if_asked(args, function(args));
}

Value glu(const Args& args) {
  Tensor input = real_only(args.tensor("input"));
  int64_t axis = args.integer("dim", -1), size = input.size(axis);
  require(size % 2 == 0, "an axis of size {} has no two halves", size);
  Tensors halves = split(widen(input), axis, {size / 2, size / 2});
  return cast(halves[0] * sigmoid(halves[1]), input.dtype());
}

// So that no exponential overflows.
Tensor less_maximum(const Tensor& x, int64_t axis) { return x.numel() == 0 ? x : x - amax(x, {axis}); }

template <Tensor (*function)(const Tensor&, int64_t)>
Value along_dim(const Args& args) {
  Tensor x = args.tensor("input");
  int implicit_axis = x.rank() <= 1 || x.rank() == 3 ? 0 : 1;
  return function(cast(x, args.dtype(x.dtype())), args.integer("dim", implicit_axis));
}

Tensor softmin(const Tensor& x, int64_t axis) { return softmax(-x, axis); }

Value softmax2d(const Args& args) { return softmax(with_rank(args.tensor("input"), 3, 4), -3); }

Value gumbel_softmax(const Args& args) {
  Tensor logits = real_only(args.tensor("logits"));
  int64_t axis = args.integer("dim", -1);
  Tensor noise = cast(-log(-log(uniform(logits.shape()))), logits.dtype());
  Tensor soft = softmax((logits + noise) / args.real("tau", 1), axis);
  if (!args.flag("hard", false)) return soft;
  Tensor places =
      soft.rank() == 0 ? 0 : along(arange(soft.size(axis)), axis_in(axis, soft.rank()), soft.rank());
  return with_gradient_of(soft, cast(places == argmax(soft, axis), soft.dtype()));
}

const Family family{
    {"CELU", "celu", activation<celu>},
    {"ELU", "elu", activation<elu>},
    {"GELU", "gelu", activation<gelu>},
    {"GLU", "glu", glu},
    {"Hardshrink", "hardshrink", activation<hardshrink>},
    {"Hardsigmoid", "hardsigmoid", activation<hardsigmoid>},
    {"Hardswish", "hardswish", activation<hardswish>},
    {"Hardtanh", "hardtanh", activation<run_hardtanh>, set_up_hardtanh},
    {"LeakyReLU", "leaky_relu", activation<leaky_relu>},
    {"LogSigmoid", "logsigmoid", of_input<logsigmoid>},
    {"LogSoftmax", "log_softmax", along_dim<log_softmax>},
    {"Mish", "mish", activation<mish>},
    {"PReLU", "prelu", prelu, set_up_prelu},
    {"RReLU", "rrelu", activation<rrelu>},
    {"ReLU", "relu", activation<run_relu>},
    {"ReLU6", "relu6", activation<relu6>},
    {"SELU", "selu", activation<selu>},
    {"SiLU", "silu", activation<silu>},
    {"Sigmoid", "sigmoid", of_input<sigmoid>},
    {"Softmax", "softmax", along_dim<softmax>},
    {"Softmax2d", nullptr, softmax2d},
    {"Softmin", "softmin", along_dim<softmin>},
    {"Softplus", "softplus", activation<softplus>},
    {"Softshrink", "softshrink", activation<softshrink>},
    {"Softsign", "softsign", activation<softsign>},
    {"Tanh", "tanh", of_input<tanh>},
    {"Tanhshrink", "tanhshrink", activation<tanhshrink>},
    {"Threshold", "threshold", activation<run_threshold>},
    {nullptr, "gumbel_softmax", gumbel_softmax},
};

}  // namespace

Tensor relu(const Tensor& input) { return threshold(input, 0, 0); }

Tensor logsigmoid(const Tensor& input) {
  Tensor x = values_of(input);
  return fused(input, minimum(x, 0) - log1p(exp(-abs(x))), [=](auto& g) { return g * sigmoid(-x); });
}

Tensor softmax(const Tensor& input, int64_t axis) {
  Tensor powers = exp(less_maximum(values_of(input), axis));
  Tensor y = cast(powers / sum(powers, {axis}), input.dtype());
  return fused(input, y, [=](auto& g) { return (g - sum(g * widen(y), {axis})) * widen(y); });
}

Tensor log_softmax(const Tensor& input, int64_t axis) {
  Tensor x = less_maximum(values_of(input), axis);
  Tensor y = cast(x - log(sum(exp(x), {axis})), input.dtype());
  return fused(input, y, [=](auto& g) { return g - exp(widen(y)) * sum(g, {axis}); });
}

}  // namespace ref
