// Resizing. Every mode treats one axis at a time: each output is a weighted sum of a few inputs.
#include "../../layer.hpp"
#include "cubic.hpp"

namespace ref {
namespace {

// How one axis is resized. Coordinates are computed in the working type, as PyTorch's are.
struct Resizing {
  // Inputs for each output.
  Tensor ratio(DType type) const {
    if (align_corners) return to > 1 ? cast(from - 1, type) / (to - 1) : zeros({}, type);
    return factor > 0 ? cast(1 / factor, type) : cast(from, type) / to;
  }

  // [to, 1]: where each output lies among the inputs.
  Tensor positions(DType type) const {
    Tensor outputs = unsqueeze(cast(arange(to), type), 1);
    return align_corners ? ratio(type) * outputs : ratio(type) * (outputs + 0.5) - 0.5;
  }

  int64_t from, to;
  double factor;  // Zero if only the sizes are known.
  bool align_corners;
};

// Both are [outputs, taps].
struct Taps {
  Tensor places, weights;
};

// How PyTorch picks the nearest inputs in the backward pass, and for small images in the forward pass.
Tensor nearest_places(const Resizing& axis, bool exact) {
  Tensor outputs = arange(axis.to);
  if (!exact && axis.to == axis.from) return outputs;
  if (!exact && axis.to == 2 * axis.from) return quotient(outputs, 2);
  // In single precision whatever the type.
  Tensor positions = (cast(outputs, DType::F32) + (exact ? 0.5 : 0)) * axis.ratio(DType::F32);
  return minimum(cast(positions, DType::I64), axis.from - 1);
}

// How it picks them otherwise: with no shortcut for a size that stays or doubles, and in the working type,
// with one rounding for the product and the shift.
Tensor general_nearest_places(const Resizing& axis, bool exact, DType type) {
  double shift = exact ? 0.5 : 0;
  Tensor positions = (cast(arange(axis.to), DType::F64) + shift) * cast(axis.ratio(type), DType::F64) - shift;
  positions = cast(cast(positions, type), DType::F64) + shift;
  return minimum(cast(cast(positions, DType::F32), DType::I64), axis.from - 1);
}

Taps linear_taps(const Resizing& axis, DType type) {
  if (axis.from == axis.to) return {unsqueeze(arange(axis.to), 1), full({1, 1}, 1, type)};
  Tensor positions = maximum(axis.positions(type), 0), left = minimum(floor(positions), axis.from - 1);
  Tensor fraction = clamp(positions - left, 0, 1);
  return {minimum(cast(left, DType::I64) + arange(2), axis.from - 1), cat({1 - fraction, fraction}, 1)};
}

Taps cubic_taps(const Resizing& axis, DType type) {
  Tensor positions = axis.positions(type), left = minimum(floor(positions), axis.from - 1),
         offsets = arange(4) - 1;
  Tensor fraction = clamp(positions - left, 0, 1);
  return {clamp(cast(left, DType::I64) + offsets, 0, axis.from - 1),
          cubic_weight(abs(fraction - offsets), -0.75)};
}

Tensor sinc(const Tensor& x) { return where(x == 0, 1, sin(pi * x) / (pi * x)); }

// The filter is stretched when shrinking, so that every input counts, and its weights add up to 1.
Taps antialiased_taps(const Resizing& axis, const std::string& mode, DType type) {
  int radius = mode == "bilinear" ? 1 : mode == "bicubic" ? 2 : 3;
  Tensor stretch = maximum(axis.ratio(type), 1), support = radius * stretch;
  Tensor centres = axis.ratio(type) * (unsqueeze(cast(arange(axis.to), type), 1) + 0.5);
  Tensor first = maximum(cast(centres - support + 0.5, DType::I64), 0);
  Tensor end = minimum(cast(centres + support + 0.5, DType::I64), axis.from);
  Tensor places = first + arange(integers_of(amax(end - first, {0}))[0]);
  Tensor distances = abs((places - centres + 0.5) / stretch);
  Tensor weights = radius == 1   ? 1 - distances
                   : radius == 2 ? cubic_weight(distances, -0.5)
                                 : sinc(distances) * sinc(distances / 3);
  weights = where((places < end) & (distances < radius), weights, 0);
  return {where(places < end, places, -1), weights / sum(weights, {1})};
}

std::vector<Resizing> resizings(const Args& args, const Shape& sizes, bool forget_factors) {
  int rank = static_cast<int>(sizes.size());
  bool by_size = args.has("size"), align_corners = args.flag("align_corners", false);
  require(by_size != args.has("scale_factor"), "give either size or scale_factor");
  require(!by_size || !args.flag("recompute_scale_factor", false),
          "recompute_scale_factor needs scale_factor");
  require(!args["size"].is_sequence() || args["size"].items.size() == sizes.size(), "size must have {} items",
          rank);
  std::vector<Resizing> all;
  for (int i = 0; i < rank; i++) {
    double factor = by_size ? 0 : args.reals_per_axis("scale_factor", rank)[i];
    int64_t to =
        by_size ? args.per_axis("size", rank, 0)[i] : to_integer(static_cast<double>(sizes[i]) * factor);
    all.push_back({sizes[i], to, forget_factors ? 0 : factor, align_corners});
  }
  return all;
}

std::string checked_mode(const Args& args, int rank) {
  std::string mode = args.choice(
      "mode", {"nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic", "lanczos"});
  bool has_corners = mode != "nearest" && mode != "nearest-exact" && mode != "area";
  bool antialias = args.flag("antialias", false);
  require(has_corners || !args.has("align_corners"), "mode \"{}\" has no align_corners", mode);
  require(!has_corners || rank == (mode == "linear"      ? 1
                                   : mode == "trilinear" ? 3
                                                         : 2),
          "mode \"{}\" cannot resize {} axes", mode, rank);
  require(!antialias || (has_corners && rank == 2), "mode \"{}\" has no antialias", mode);
  require(mode != "lanczos" || (antialias && !args.flag("align_corners", false)),
          "mode \"lanczos\" needs antialias, and no align_corners");
  return mode;
}

Tensor copied(const Tensor& x, const std::vector<Resizing>& axes, bool exact) {
  bool is_small_image = axes.size() == 2 && axes[0].to + axes[1].to <= 128;
  DType type = x.dtype() == DType::F64 ? DType::F64 : DType::F32;
  Tensor y = x, values = detach(x);
  for (int at = x.rank() - 1; at >= 2; at--) {
    y = take(y, at, nearest_places(axes[at - 2], exact));
    if (!is_small_image) values = take(values, at, general_nearest_places(axes[at - 2], exact, type));
  }
  return is_small_image ? y : with_gradient_of(y, values);
}

// Where a factor leaves a size as it is, PyTorch's gradient is not that of its result: antialiasing skips
// such an axis in the forward pass alone, and plain bicubic skips such an image in the backward pass alone.
Tensor filtered(const Tensor& x, const std::vector<Resizing>& axes, const std::string& mode, bool antialias) {
  auto resized = [&](Tensor y, bool skips_kept_sizes) {
    for (int at = x.rank() - 1; at >= 2; at--) {
      const Resizing& axis = axes[at - 2];
      if (skips_kept_sizes && axis.from == axis.to) continue;
      auto [places, weights] = antialias           ? antialiased_taps(axis, mode, y.dtype())
                               : mode == "bicubic" ? cubic_taps(axis, y.dtype())
                                                   : linear_taps(axis, y.dtype());
      weights = reshape(weights, weights.shape() + Shape(x.rank() - 1 - at, 1));
      y = squeeze(sum(take(y, at, places) * weights, {at + 1}), at + 1);
    }
    return y;
  };
  Tensor y = resized(x, false);
  if (antialias) return with_gradient_of(y, resized(detach(x), true));
  return mode == "bicubic" && y.shape() == x.shape() ? with_gradient_of(x, detach(y)) : y;
}

Value interpolate(const Args& args) {
  Tensor x = with_rank(args.tensor("input"), 3, 5);
  std::string mode = checked_mode(args, x.rank() - 2);
  std::vector<Resizing> axes =
      resizings(args, slice(x.shape(), 2), args.flag("recompute_scale_factor", false));
  Shape sizes;
  for (const Resizing& axis : axes) sizes.push_back(axis.to);
  if (mode == "area") {
    return call_function("adaptive_avg_pool" + std::to_string(axes.size()) + "d",
                         {{"input", x}, {"output_size", sizes}});
  }
  require(product(slice(x.shape(), 1)) > 0 && product(sizes) > 0, "cannot resize {} to {}", x.shape(), sizes);
  bool copies = mode == "nearest" || mode == "nearest-exact", antialias = args.flag("antialias", false);
  if (x.dtype() == DType::U8 && !copies && x.rank() == 4) unsupported("interpolating u8 in fixed point");

  Tensor y = widen(x.dtype() == DType::U8 && copies ? x : real_only(x));
  y = copies ? copied(y, axes, mode != "nearest") : filtered(y, axes, mode, antialias);
  return cast(y, x.dtype());
}

void set_up_bilinear(Module& module) {
  module.options.update({{"mode", "bilinear"}, {"align_corners", true}});
}

const Family family{
    {"Upsample", "upsample", interpolate},
    {"UpsamplingBilinear2d", nullptr, interpolate, set_up_bilinear},
    {"UpsamplingNearest2d", nullptr, interpolate},
    {nullptr, "interpolate", interpolate},
};

}  // namespace
}  // namespace ref
