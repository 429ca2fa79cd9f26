// Padding. Each mode is a rule for which element a place outside the input copies.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

// For each place along a padded axis, the input's place that it copies; -1 for the constant.
// A negative amount cuts elements off.
Tensor sources(const std::string& mode, int64_t size, int64_t before, int64_t after) {
  int64_t first = std::max<int64_t>(-before, 0), kept = size - first - std::max<int64_t>(-after, 0);
  require(mode == "constant" ? kept >= 0 : size + before + after >= (mode != "circular"),
          "padding of {} and {} leaves nothing of {} elements", before, after, size);
  Tensor places = integers(range(-before, size + after));
  if (mode == "constant") return where(places < size, maximum(places, -1), -1);
  if (mode == "replicate") return clamp(places, 0, size - 1);
  int64_t most = mode == "reflect" ? size - 1 : std::max<int64_t>(kept, 0);
  require(before <= most && after <= most, "mode \"{}\" cannot add more than {} elements here", mode, most);
  if (mode == "reflect") return (size - 1) - abs((size - 1) - abs(places));
  return where(places < 0, places + kept, where(places >= size, places - kept, places));
}

Value run_pad(const Args& args) {
  std::string mode = args.choice("mode", {"constant", "reflect", "replicate", "circular"});
  require(mode == "constant" || args.real("value", 0) == 0, "mode \"{}\" takes no value", mode);
  return pad(args.tensor("input"), args.integers("pad"), mode, args.real("value", 0));
}

void set_up_padding(Module& module, const char* mode) {
  Args& options = module.options;
  Shape amounts = options.integers("padding");
  if (!options["padding"].is_sequence()) amounts = Shape(2 * options.rank(), amounts[0]);
  options.update({{"pad", amounts}, {"mode", mode}});
}

void set_up_constant(Module& module) {
  module.options.required("value");
  set_up_padding(module, "constant");
}

Value circular_pad(const Args& args) {
  with_rank(args.tensor("input"), args.rank() + 1, args.rank() + 2);
  return run_pad(args);
}

const Family family{
    {"CircularPad#d", nullptr, circular_pad, [](Module& module) { set_up_padding(module, "circular"); }},
    {"ConstantPad#d", "pad", run_pad, set_up_constant},
    {"ReflectionPad#d", nullptr, run_pad, [](Module& module) { set_up_padding(module, "reflect"); }},
    {"ReplicationPad#d", nullptr, run_pad, [](Module& module) { set_up_padding(module, "replicate"); }},
    {"ZeroPad#d", nullptr, run_pad, [](Module& module) { set_up_padding(module, "constant"); }},
};

}  // namespace

Tensor pad(const Tensor& x, const Shape& amounts, const std::string& mode, const Tensor& value) {
  int rank = static_cast<int>(amounts.size() / 2);
  require(amounts.size() % 2 == 0 && rank <= x.rank(), "the padding {} does not fit the shape {}", amounts,
          x.shape());
  if (mode != "constant") {
    require(rank >= 1 && rank <= 3, "mode \"{}\" pads 1 to 3 axes", mode);
    with_rank(x, rank + 1, rank + 2);
    require(mode == "circular" || product(slice(x.shape(), -rank - 1)) > 0,
            "only the batch may be empty in {}", x.shape());
  }
  Tensor y = x;
  for (int i = 0; i < rank; i++) {
    Tensor from = sources(mode, x.size(-1 - i), amounts[2 * i], amounts[2 * i + 1]);
    y = take(y, -1 - i, from);
    if (mode == "constant") y = where(along(from < 0, 0, i + 1), cast(value, x.dtype()), y);
  }
  return y;
}

}  // namespace ref
