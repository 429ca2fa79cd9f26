// Optimisers as modules of one parameter, and the clipping of gradients. Each operation rounds to the
// parameter's type, as PyTorch's do.
#include "../layer.hpp"

namespace ref {
namespace {

std::vector<double> betas_of(const Args& options) {
  if (!options.has("betas")) return {0.9, 0.999};
  options.require_sequence("betas");
  return options.reals_per_axis("betas", 2);
}

// One step. Complex tensors are taken apart into pairs of real numbers meanwhile.
class Descent {
 public:
  Descent(Module& module, const Args& args, double default_lr, double default_decay = 0,
          bool decoupled = false)
      : module_(module), given_(detach(floating_only(args.tensor("grad")))) {
    lr = option("lr", default_lr);
    param = state("param");
    grad = is_complex(given_.dtype()) ? view_as_real(given_) : given_;
    if (flag("maximize")) grad = -grad;
    double decay = option("weight_decay", default_decay);
    if (decay == 0) return;
    if (decoupled || flag("decoupled_weight_decay")) {
      param = param * (1 - lr * decay);
    } else {
      grad = grad + decay * param;
    }
  }

  double option(const char* name, double otherwise) const { return module_.options.real(name, otherwise); }
  bool flag(const char* name) const { return module_.options.flag(name, false); }
  double beta(int which) const { return betas_of(module_.options)[which]; }
  bool has(const char* name) const { return module_.own_state(name).defined(); }

  Tensor state(const char* name, double initial = 0) const {
    Tensor held = module_.own_state(name);
    require_shape(held, given_.shape(), name);
    require_type(held, given_.dtype(), name);
    if (held.defined()) return is_complex(held.dtype()) ? view_as_real(detach(held)) : detach(held);
    return full(given_.shape() + Shape(is_complex(given_.dtype()), 2), initial, real_type(given_.dtype()));
  }

  Tensor store(const char* name, const Tensor& x) {
    module_.set_state(name, is_complex(given_.dtype()) ? view_as_complex(x) : x,
                      name == std::string("param"));
    return x;
  }

  // Moves an average towards x.
  Tensor follow(const char* name, double rate, const Tensor& x) {
    return store(name, rate * state(name) + (1 - rate) * x);
  }

  // The same for the square of x, which alone could overflow a half type.
  Tensor follow_square(const char* name, double rate, const Tensor& x) {
    return store(name, rate * state(name) + (1 - rate) * x * x);
  }

  double number(const char* name, double initial) const {
    return has(name) ? reals_of(with_rank(module_.own_state(name), 0, 0))[0] : initial;
  }

  double store_number(const char* name, double value) {
    module_.set_state(name, cast(value, working_type(default_type())));
    return value;
  }

  // The number of this step, from 1.
  double count() { return store_number("step", number("step", 0) + 1); }

  Value move(const Tensor& direction, double size) {
    store("param", param - size * direction);
    return module_.own_state("param");
  }

  double lr;
  Tensor param, grad;

 private:
  Module& module_;
  Tensor given_;
};

Value sgd(Module& module, const Args& args) {
  Descent d(module, args, 1e-3);
  double momentum = d.option("momentum", 0);
  if (momentum == 0) return d.move(d.grad, d.lr);
  Tensor velocity = d.grad;
  if (d.has("momentum_buffer")) {
    velocity = momentum * d.state("momentum_buffer") + (1 - d.option("dampening", 0)) * d.grad;
  }
  d.store("momentum_buffer", velocity);
  return d.move(d.flag("nesterov") ? d.grad + momentum * velocity : velocity, d.lr);
}

// What Adam and its relatives keep.
struct Averages {
  explicit Averages(Descent& d)
      : step(d.count()),
        first_bias(1 - std::pow(d.beta(0), step)),
        second_bias(1 - std::pow(d.beta(1), step)),
        first(d.follow("exp_avg", d.beta(0), d.grad)),
        second(d.follow_square("exp_avg_sq", d.beta(1), d.grad)) {}

  double step, first_bias, second_bias;
  Tensor first, second;
};

template <bool decoupled>
Value adam(Module& module, const Args& args) {
  Descent d(module, args, 1e-3, decoupled ? 1e-2 : 0, decoupled);
  Averages a(d);
  if (d.flag("amsgrad")) a.second = d.store("max_exp_avg_sq", maximum(d.state("max_exp_avg_sq"), a.second));
  return d.move(a.first / (sqrt(a.second) / std::sqrt(a.second_bias) + d.option("eps", 1e-8)),
                d.lr / a.first_bias);
}

Value nadam(Module& module, const Args& args) {
  Descent d(module, args, 2e-3);
  Averages a(d);
  auto momentum = [&](double step) {
    return d.beta(0) * (1 - std::pow(0.96, step * d.option("momentum_decay", 4e-3)) / 2);
  };
  double now = momentum(a.step), next = momentum(a.step + 1);
  double so_far = d.store_number("mu_product", d.number("mu_product", 1) * now);
  Tensor ahead = (1 - now) / (1 - so_far) * d.grad + next / (1 - so_far * next) * a.first;
  return d.move(ahead / (sqrt(a.second / a.second_bias) + d.option("eps", 1e-8)), d.lr);
}

Value radam(Module& module, const Args& args) {
  Descent d(module, args, 1e-3);
  Averages a(d);
  double limit = 2 / (1 - d.beta(1)) - 1, length = limit - 2 * a.step * (1 - a.second_bias) / a.second_bias;
  // Until enough gradients have been seen, their variance is not used.
  if (length <= 5) return d.move(a.first, d.lr / a.first_bias);
  double rectifier = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length);
  return d.move(a.first / (sqrt(a.second) + d.option("eps", 1e-8)),
                d.lr / a.first_bias * std::sqrt(rectifier * a.second_bias));
}

Value adamax(Module& module, const Args& args) {
  Descent d(module, args, 2e-3);
  double bias = 1 - std::pow(d.beta(0), d.count());
  Tensor mean = d.follow("exp_avg", d.beta(0), d.grad);
  Tensor peak =
      d.store("exp_inf", maximum(d.beta(1) * d.state("exp_inf"), abs(d.grad) + d.option("eps", 1e-8)));
  return d.move(mean / peak, d.lr / bias);
}

Value rmsprop(Module& module, const Args& args) {
  Descent d(module, args, 1e-2);
  d.count();
  double alpha = d.option("alpha", 0.99), momentum = d.option("momentum", 0);
  Tensor spread = d.follow_square("square_avg", alpha, d.grad);
  if (d.flag("centered")) spread = spread - pow(d.follow("grad_avg", alpha, d.grad), 2);
  Tensor direction = d.grad / (sqrt(spread) + d.option("eps", 1e-8));
  if (momentum > 0) direction = d.store("momentum_buffer", momentum * d.state("momentum_buffer") + direction);
  return d.move(direction, d.lr);
}

Value adagrad(Module& module, const Args& args) {
  Descent d(module, args, 1e-2);
  double rate = d.lr / (1 + (d.count() - 1) * d.option("lr_decay", 0));
  Tensor total = d.store("sum", d.state("sum", d.option("initial_accumulator_value", 0)) + d.grad * d.grad);
  return d.move(d.grad / (sqrt(total) + d.option("eps", 1e-10)), rate);
}

Value adadelta(Module& module, const Args& args) {
  Descent d(module, args, 1);
  d.count();
  double rho = d.option("rho", 0.9), eps = d.option("eps", 1e-6);
  Tensor spread = sqrt(d.follow_square("square_avg", rho, d.grad) + eps);
  Tensor delta = sqrt(d.state("acc_delta") + eps) / spread * d.grad;
  d.follow_square("acc_delta", rho, delta);
  return d.move(delta, d.lr);
}

template <Module::Method take_step>
void set_up_optimizer(Module& module) {
  const Args& options = module.options;
  for (const char* name : {"alpha", "eps", "initial_accumulator_value", "lr", "lr_decay", "momentum",
                           "momentum_decay", "rho", "weight_decay"}) {
    require(options.real(name, 0) >= 0, "`{}` cannot be {}", name, options.real(name, 0));
  }
  for (double beta : betas_of(options)) require(beta >= 0 && beta < 1, "a beta cannot be {}", beta);
  require(options.real("rho", 0) <= 1, "`rho` cannot be above 1");
  require(!options.flag("nesterov", false) ||
              (options.real("momentum", 0) > 0 && options.real("dampening", 0) == 0),
          "`nesterov` needs a momentum and no dampening");
  module.takes_any_state = true;
  module.add_method("forward", take_step);
}

std::vector<Value> gradients_to_clip(const Args& args) {
  const Value& given = args.required("parameters");
  std::vector<Value> all = given.is_sequence() ? given.items : std::vector{given};
  for (const Value& one : all) floating_only(one.as_tensor("parameters"));
  return all;
}

Value clip_by_norm(const Args& args) {
  double p = args["norm_type"].text == "inf" ? infinity : args.real("norm_type", 2),
         most = args.real("max_norm");
  Tensors norms;
  for (const Value& one : gradients_to_clip(args)) {
    norms.push_back(vector_norm(flatten(detach(one.variable->value)), p, {0}));
  }
  if (norms.empty()) return zeros({}, default_type());
  Tensor total = reshape(vector_norm(cat(norms, 0), p, {0}), {});
  require(!args.flag("error_if_nonfinite", false) || std::isfinite(reals_of(total)[0]),
          "the norm of the gradients is not finite");
  Tensor factor = minimum(most / (total + 1e-6), 1);
  for (const Value& one : gradients_to_clip(args)) one.variable->assign(one.variable->value * factor);
  return total;
}

Value clip_by_value(const Args& args) {
  double bound = args.real("clip_value");
  for (const Value& one : gradients_to_clip(args)) {
    one.variable->assign(clamp(real_only(one.variable->value), -bound, bound));
  }
  return {};
}

const Family family{
    {"Adadelta", nullptr, nullptr, set_up_optimizer<adadelta>, "grad"},
    {"Adagrad", nullptr, nullptr, set_up_optimizer<adagrad>, "grad"},
    {"Adam", nullptr, nullptr, set_up_optimizer<adam<false>>, "grad"},
    {"AdamW", nullptr, nullptr, set_up_optimizer<adam<true>>, "grad"},
    {"Adamax", nullptr, nullptr, set_up_optimizer<adamax>, "grad"},
    {"NAdam", nullptr, nullptr, set_up_optimizer<nadam>, "grad"},
    {"RAdam", nullptr, nullptr, set_up_optimizer<radam>, "grad"},
    {"RMSprop", nullptr, nullptr, set_up_optimizer<rmsprop>, "grad"},
    {"SGD", nullptr, nullptr, set_up_optimizer<sgd>, "grad"},
    {nullptr, "clip_grad_norm_", clip_by_norm},
    {nullptr, "clip_grad_value_", clip_by_value},
};

}  // namespace
}  // namespace ref
