// Schedules of the learning rate. Each call returns the rate of the next step, and steps count from 0.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

using Schedule = double (*)(Module&, double step);

// An option that the step is divided by, which the first step does not need.
double steps_per(const Module& module, const char* name, double step) {
  double count = module.options.real(name);
  require(count != 0 || step == 0, "`{}` cannot be zero", name);
  return count == 0 ? 1 : std::abs(count);
}

double after_decays(const Module& module, double count) {
  return module.options.real("lr") * std::pow(module.options.real("gamma", 0.1), count);
}

double step_lr(Module& module, double step) {
  return after_decays(module, std::floor(step / steps_per(module, "step_size", step)));
}

double multi_step_lr(Module& module, double step) {
  Shape milestones = module.options.sequence("milestones");
  auto is_reached = [&](int64_t milestone) {
    return milestone >= 0 && static_cast<double>(milestone) <= step;
  };
  return after_decays(module,
                      static_cast<double>(std::count_if(milestones.begin(), milestones.end(), is_reached)));
}

double exponential_lr(Module& module, double step) {
  module.options.required("gamma");
  return after_decays(module, step);
}

double share_done(const Args& options, double step) {
  double total = options.real("total_iters", 5);
  return total > 0 ? std::min(step, std::floor(total)) / total : 0;
}

double linear_lr(Module& module, double step) {
  double first = module.options.real("start_factor", 1.0 / 3), last = module.options.real("end_factor", 1);
  require(first > 0 && first <= 1 && last >= 0 && last <= 1, "the factors cannot be {} and {}", first, last);
  double share = share_done(module.options, step);
  return module.options.real("lr") * (first * (1 - share) + last * share);
}

double polynomial_lr(Module& module, double step) {
  const Args& options = module.options;
  return options.real("lr") * std::pow(1 - share_done(options, step), options.real("power", 1));
}

// Falls from 1 to 0 as `share` rises from 0 to 1.
double half_wave(double share) { return std::pow(std::cos(pi * share / 2), 2); }

double on_cosine(const Args& options, double share) {
  double least = options.real("eta_min", 0);
  return least + (options.real("lr") - least) * half_wave(share);
}

double cosine_lr(Module& module, double step) {
  return on_cosine(module.options, step / steps_per(module, "T_max", step));
}

double warm_restarts(Module& module, double step) {
  double length = static_cast<double>(module.options.count("T_0", 1));
  int64_t growth = module.options.count("T_mult", 1, 1);
  if (growth == 1) step = std::fmod(step, length);
  for (; step >= length; length *= static_cast<double>(growth)) step -= length;
  return on_cosine(module.options, step / length);
}

double one_cycle(Module& module, double step) {
  const Args& options = module.options;
  require(options.has("total_steps") || (options.has("epochs") && options.has("steps_per_epoch")),
          "give `total_steps`, or `epochs` and `steps_per_epoch`");
  double total = static_cast<double>(options.has("total_steps")
                                         ? options.count("total_steps", 1)
                                         : options.count("epochs", 1) * options.count("steps_per_epoch", 1));
  double rising = options.real("pct_start", 0.3);
  require(rising >= 0 && rising <= 1, "`pct_start` cannot be {}", rising);
  require(step <= total, "the cycle has only {} steps", total);
  bool has_three = options.flag("three_phase", false);
  double peak = rising * total - 1, back = has_three ? 2 * rising * total - 2 : peak;
  bool is_linear = options.choice("anneal_strategy", {"cos", "linear"}) == "linear";

  // From `start` up to `middle`, with three phases back to `start`, and on to `end`.
  auto along_cycle = [&](double start, double middle, double end) {
    auto between = [&](double first, double from, double last, double to) {
      require(first != last, "a phase of the cycle has no steps");
      double share = (step - first) / (last - first);
      return to + (from - to) * (is_linear ? 1 - share : half_wave(share));
    };
    if (step <= peak) return between(0, start, peak, middle);
    if (has_three && step <= back) return between(peak, middle, back, start);
    return between(back, has_three ? start : middle, total - 1, end);
  };
  double high = options.real("max_momentum", 0.95), low = options.real("base_momentum", 0.85);
  module.set_state("momentum",
                   cast(options.flag("cycle_momentum", true) ? along_cycle(high, low, high) : 0, DType::F64));
  double most = options.real("max_lr"), initial = most / options.real("div_factor", 25);
  return along_cycle(initial, most, initial / options.real("final_div_factor", 1e4));
}

template <Schedule schedule>
Value next_rate(Module& module, const Args&) {
  Tensor held = module.own_state("last_epoch");
  int64_t step =
      1 + (held.defined() ? integers_of(sum(held))[0] : module.options.count("last_epoch", -1, -1));
  module.set_state("last_epoch", cast(step, DType::I64));
  return schedule(module, static_cast<double>(step));
}

template <Schedule schedule>
void set_up_schedule(Module& module) {
  require(module.options.real("lr", 0) >= 0, "`lr` cannot be negative");
  module.takes_any_state = true;
  module.add_method("forward", next_rate<schedule>);
}

const Family family{
    {"CosineAnnealingLR", nullptr, nullptr, set_up_schedule<cosine_lr>, ""},
    {"CosineAnnealingWarmRestarts", nullptr, nullptr, set_up_schedule<warm_restarts>, ""},
    {"ExponentialLR", nullptr, nullptr, set_up_schedule<exponential_lr>, ""},
    {"LinearLR", nullptr, nullptr, set_up_schedule<linear_lr>, ""},
    {"MultiStepLR", nullptr, nullptr, set_up_schedule<multi_step_lr>, ""},
    {"OneCycleLR", nullptr, nullptr, set_up_schedule<one_cycle>, ""},
    {"PolynomialLR", nullptr, nullptr, set_up_schedule<polynomial_lr>, ""},
    {"StepLR", nullptr, nullptr, set_up_schedule<step_lr>, ""},
};

}  // namespace
}  // namespace ref
