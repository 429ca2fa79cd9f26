// Reductions and the matrix product, each beside its gradient.
#include <algorithm>
#include <utility>

#include "../kernels.hpp"
#include "../ops.hpp"

namespace ref {
namespace {

// Applies a kernel that works along the middle axis of three to several axes at once.
Tensor reduce(const Tensor& x, const Shape& axes, Tensor (*along_middle)(const Tensor&)) {
  Shape chosen, others, kept = x.shape();
  for (int64_t axis : axes) chosen.push_back(axis_in(axis, x.rank()));
  std::sort(chosen.begin(), chosen.end());
  require(std::adjacent_find(chosen.begin(), chosen.end()) == chosen.end(), "{} repeats an axis", axes);
  if (x.rank() == 0) chosen.clear();
  int64_t count = 1;
  for (int64_t axis : chosen) count *= std::exchange(kept[axis], 1);

  if (!chosen.empty() && chosen.back() - chosen[0] + 1 == static_cast<int64_t>(chosen.size())) {
    int first = static_cast<int>(chosen[0]);
    Shape parts{product(slice(kept, 0, first)), count, product(slice(kept, first))};
    return along_middle(x.viewed_as(parts)).viewed_as(kept);
  }
  for (int axis = 0; axis < x.rank(); axis++) {
    if (!std::binary_search(chosen.begin(), chosen.end(), axis)) others.push_back(axis);
  }
  return along_middle(permute(detach(x), others + chosen).viewed_as({product(kept), count, 1}))
      .viewed_as(kept);
}

Tensor places_of_maxima(const Tensor& x) {
  require(x.size(1) > 0, "no elements have no maximum");
  return kernel::argmax(x);
}

Tensor maxima(const Tensor& x) {
  int64_t outer = x.size(0), count = x.size(1), inner = x.size(2);
  Tensor rows = unsqueeze(arange(outer), 1) * count + places_of_maxima(x);
  return take(flatten(x), 0, rows * inner + arange(inner));
}

}  // namespace

Tensor sum(const Tensor& x, const Shape& axes) {
  return record(reduce(x, axes, kernel::sum),
                {{x, [shape = x.shape()](auto& g) { return expand(g, shape); }}});
}

Tensor mean(const Tensor& x, const Shape& axes) {
  require(!is_integral(x.dtype()), "a {} tensor has no mean", name_of(x.dtype()));
  Tensor total = sum(widen(x), axes);
  return cast(total / (x.numel() / std::max<int64_t>(total.numel(), 1)), x.dtype());
}

Tensor amax(const Tensor& x, const Shape& axes) {
  Tensor y = reduce(x, axes, maxima);
  return record(y, {{x, [=](auto& g) { return g / sum(cast(x == y, DType::I64), axes) * (x == y); }}});
}

Tensor argmax(const Tensor& x, int64_t axis) { return reduce(x, {axis}, places_of_maxima); }

Tensor centered(const Tensor& x, const Shape& axes) {
  Tensor rough = mean(x, axes);
  return x - (rough + mean(detach(x) - detach(rough), axes));
}

Tensor sum(const Tensor& x) { return reshape(sum(x, range(0, x.rank())), {}); }

Tensor mean(const Tensor& x) { return reshape(mean(x, range(0, x.rank())), {}); }

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Tensor whole = expand(x, broadcast(x.shape(), shape));
  Shape aligned = Shape(whole.rank() - shape.size(), 1) + shape, axes;
  for (int axis = 0; axis < whole.rank(); axis++) {
    if (aligned[axis] == 1) axes.push_back(axis);
  }
  return reshape(sum(whole, axes), shape);
}

Tensor matmul(const Tensor& a, const Tensor& b, bool swap_b) {
  require(a.dtype() == b.dtype() && a.dtype() != DType::Bool, "cannot multiply {} by {} matrices",
          name_of(a.dtype()), name_of(b.dtype()));
  require(a.rank() >= 2 && b.rank() >= 2 && a.size(-1) == b.size(swap_b ? -1 : -2),
          "cannot multiply the shapes {} and {}{}", a.shape(), b.shape(), swap_b ? " transposed" : "");
  auto by_a = [=](const Tensor& g) { return kernel::multiply(g, false, conj(b), !swap_b); };
  auto by_b = [=](const Tensor& g) {
    return swap_b ? kernel::multiply(g, true, conj(a), false) : kernel::multiply(conj(a), true, g, false);
  };
  return record(kernel::multiply(a, false, b, swap_b), {{a, by_a}, {b, by_b}});
}

}  // namespace ref
