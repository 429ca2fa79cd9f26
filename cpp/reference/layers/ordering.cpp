// Sorting, and the largest and smallest elements with their places. Of equal elements the first comes first.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

struct Ranked {
  Tensor values, places;
};

template <class Key>
Shape places_in_order(const std::vector<Key>& keys, int64_t length, bool descending, bool nan_first) {
  Shape places;
  for (size_t start = 0; start < keys.size(); start += length) {
    Shape row = range(0, length);
    std::stable_sort(row.begin(), row.end(), [&](int64_t left, int64_t right) {
      Key a = keys[start + left], b = keys[start + right];
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) != std::isnan(b) && std::isnan(a) == nan_first;
      return descending ? a > b : a < b;
    });
    places.insert(places.end(), row.begin(), row.end());
  }
  return places;
}

// The first `count` along an axis; all of them if that is negative.
Ranked ranked(const Tensor& x, int64_t axis, int64_t count, bool descending, bool nan_first) {
  require(!is_complex(x.dtype()), "complex numbers have no order");
  Tensor rows = transpose(x.rank() == 0 ? unsqueeze(x, 0) : x, axis, -1);
  int64_t length = rows.size(-1);
  require(count <= length, "an axis of {} has no {} elements", length, count);
  if (x.rank() == 0) return {x, zeros({}, DType::I64)};
  Shape order = is_integral(x.dtype()) ? places_in_order(integers_of(rows), length, descending, nan_first)
                                       : places_in_order(reals_of(rows), length, descending, nan_first);
  Tensor places = narrow(reshape(integers(order), rows.shape()), -1, 0, count < 0 ? length : count);
  return {transpose(gather(rows, places), axis, -1), transpose(places, axis, -1)};
}

Ranked sorted(const Args& args) {
  bool descending = args.flag("descending", false);
  return ranked(args.tensor("input"), args.integer("dim", -1), -1, descending, descending);
}

Value run_sort(const Args& args) {
  Ranked all = sorted(args);
  return tuple({all.values, all.places});
}

Value argsort(const Args& args) { return sorted(args).places; }

void require_numbers(const Args& args) {
  require(args.tensor("input").dtype() != DType::Bool, "this operation takes no bool tensor");
}

Value topk(const Args& args) {
  require_numbers(args);
  bool largest = args.flag("largest", true);
  Ranked top = ranked(args.tensor("input"), args.integer("dim", -1), args.count("k"), largest, largest);
  return tuple({top.values, top.places});
}

// Along `dim`, or else among all elements. A NaN beats any number.
Ranked best(const Args& args, bool largest) {
  Tensor x = args.tensor("input");
  bool has_axis = args.has("dim"), keeps = args.flag("keepdim", false);
  int64_t axis = args.integer("dim", 0);
  Ranked found = ranked(has_axis ? x : flatten(x), axis, 1, largest, true);
  auto shaped = [&](const Tensor& y) {
    if (!has_axis) return reshape(y, Shape(keeps ? x.rank() : 0, 1));
    return keeps ? y : squeeze(y, axis);
  };
  return {shaped(found.values), shaped(found.places)};
}

template <bool largest>
Value place_of_best(const Args& args) {
  require_numbers(args);
  return best(args, largest).places;
}

template <bool largest>
Value max_or_min(const Args& args) {
  Tensor x = args.tensor("input");
  // In max(a, b), the second tensor comes where `dim` does.
  const Value& second = args[args.has("other") ? "other" : "dim"];
  if (second.kind == Value::TensorKind) return (largest ? maximum : minimum)(x, second.as_tensor("other"));
  Ranked found = best(args, largest);
  if (args.has("dim")) return tuple({found.values, found.places});
  Tensor ties = (x == found.values) | (x != x);
  return record(detach(found.values), {{x, [=](auto& g) { return g / sum(cast(ties, DType::I64)) * ties; }}});
}

const Family family{
    {nullptr, "argmax", place_of_best<true>},
    {nullptr, "argmin", place_of_best<false>},
    {nullptr, "argsort", argsort},
    {nullptr, "max", max_or_min<true>},
    {nullptr, "min", max_or_min<false>},
    {nullptr, "sort", run_sort},
    {nullptr, "topk", topk},
};

}  // namespace
}  // namespace ref
