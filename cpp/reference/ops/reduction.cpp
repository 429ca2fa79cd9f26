// Reductions and the matrix product, each beside its gradient.
#include <algorithm>
#include <utility>

#include "../kernels.hpp"
#include "../ops.hpp"
#include "../plain.hpp"

namespace ref {
namespace {

Shape sorted_axes(const Tensor& x, const Shape& axes) {
  Shape chosen;
  for (int64_t axis : axes) chosen.push_back(axis_in(axis, x.rank()));
  std::sort(chosen.begin(), chosen.end());
  require(std::adjacent_find(chosen.begin(), chosen.end()) == chosen.end(), "{} repeats an axis", axes);
  return x.rank() == 0 ? Shape{} : chosen;
}

// Applies a kernel that works along the middle axis of three to several axes at once.
Tensor reduce(const Tensor& x, const Shape& axes, Tensor (*along_middle)(const Tensor&)) {
  Shape chosen = sorted_axes(x, axes), others, kept = x.shape();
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

// Summing the last axes first leaves little to move for the others, such as the batch in BatchNorm.
Tensor sum_in_stages(const Tensor& x, const Shape& axes) {
  Shape chosen = sorted_axes(x, axes);
  int count = static_cast<int>(chosen.size()), last = 0;
  while (last < count && chosen[count - 1 - last] == x.rank() - 1 - last) last++;
  if (last == 0 || last == count || PlainArithmetic::holds()) return reduce(x, axes, kernel::sum);
  Tensor partial = reduce(widen(detach(x)), slice(chosen, -last), kernel::sum);
  return cast(reduce(partial, slice(chosen, 0, -last), kernel::sum), x.dtype());
}

// The last two axes of a tensor of this shape, with the others broadcast to `batch`.
Layout last_two_axes(const Shape& shape, const Shape& batch, bool swap) {
  Shape strides = kernel::broadcast_strides(shape, batch + slice(shape, -2));
  Layout layout{offsets(batch, strides), offsets(slice(shape, -2, -1), {shape.back()}),
                range(0, shape.back())};
  return swap ? layout.transposed() : layout;
}

// Either operand's last two axes may be swapped.
Tensor multiply(const Tensor& a, bool swap_a, const Tensor& b, bool swap_b) {
  Shape batch = broadcast(slice(a.shape(), 0, -2), slice(b.shape(), 0, -2));
  Shape shape = batch + Shape{a.size(swap_a ? -1 : -2), b.size(swap_b ? -2 : -1)};
  return kernel::multiply({a, last_two_axes(a.shape(), batch, swap_a)},
                          {b, last_two_axes(b.shape(), batch, swap_b)}, shape,
                          last_two_axes(shape, batch, false));
}

void require_factors(const Tensor& a, const Tensor& b) {
  require(a.dtype() == b.dtype() && a.dtype() != DType::Bool, "cannot multiply {} by {} matrices",
          name_of(a.dtype()), name_of(b.dtype()));
}

}  // namespace

Tensor sum(const Tensor& x, const Shape& axes) {
  return record(sum_in_stages(x, axes), {{x, [shape = x.shape()](auto& g) { return expand(g, shape); }}});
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
  if (PlainArithmetic::holds()) return x - rough;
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
  require_factors(a, b);
  require(a.rank() >= 2 && b.rank() >= 2 && a.size(-1) == b.size(swap_b ? -1 : -2),
          "cannot multiply the shapes {} and {}{}", a.shape(), b.shape(), swap_b ? " transposed" : "");
  auto by_a = [=](const Tensor& g) { return multiply(g, false, conj(b), !swap_b); };
  auto by_b = [=](const Tensor& g) {
    return swap_b ? multiply(g, true, conj(a), false) : multiply(conj(a), true, g, false);
  };
  return record(multiply(a, false, b, swap_b), {{a, by_a}, {b, by_b}});
}

Tensor matmul(const Matrices& a, const Matrices& b, const Shape& shape, const Layout& layout) {
  require_factors(a.tensor, b.tensor);
  auto adjoint = [](const Matrices& x) { return Matrices{conj(x.tensor), x.layout.transposed()}; };
  auto by_a = [=](const Tensor& g) {
    return kernel::multiply({g, layout}, adjoint(b), a.tensor.shape(), a.layout);
  };
  auto by_b = [=](const Tensor& g) {
    return kernel::multiply(adjoint(a), {g, layout}, b.tensor.shape(), b.layout);
  };
  return record(kernel::multiply(a, b, shape, layout), {{a.tensor, by_a}, {b.tensor, by_b}});
}

}  // namespace ref
