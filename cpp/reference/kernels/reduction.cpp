// Kernels that combine many elements into one.
#include <algorithm>

#include "generic.hpp"

namespace ref::kernel {
namespace {

// Sums `count` rows by halves, so that the rounding error grows only with the logarithm of their number.
template <class T>
void sum_rows(const T* rows, int64_t count, int64_t width, T* total) {
  if (count <= 32) {
    std::fill_n(total, width, T{});
    for (int64_t i = 0; i < count; i++) {
      for (int64_t j = 0; j < width; j++) total[j] += rows[i * width + j];
    }
    return;
  }
  std::vector<T> rest(width);
  sum_rows(rows, count / 2, width, total);
  sum_rows(rows + count / 2 * width, count - count / 2, width, rest.data());
  for (int64_t j = 0; j < width; j++) total[j] += rest[j];
}

}  // namespace

Tensor sum(const Tensor& x) {
  int64_t outer = x.size(0), count = x.size(1), inner = x.size(2);
  Tensor y(x.dtype(), {outer, inner});
  dispatch(x.dtype(), [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    for (int64_t o = 0; o < outer; o++) {
      sum_rows(x.data<T>() + o * count * inner, count, inner, y.data<T>() + o * inner);
    }
  });
  round_in_place(y);
  return y;
}

Tensor argmax(const Tensor& x) {
  int64_t outer = x.size(0), count = x.size(1), inner = x.size(2);
  Tensor y(DType::I64, {outer, inner});
  dispatch(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    if constexpr (complex_v<T>) {
      reject("complex numbers have no maximum");
    } else {
      for (int64_t line = 0; line < outer * inner; line++) {
        const T* values = x.data<T>() + line / inner * count * inner + line % inner;
        int64_t best = 0;
        for (int64_t i = 1; i < count; i++) {
          if (values[i * inner] > values[best * inner] || std::isnan(values[i * inner])) best = i;
        }
        y.data<int64_t>()[line] = best;
      }
    }
  });
  return y;
}

Tensor add_at(const Tensor& x, const Tensor& index, int64_t size) {
  int64_t outer = x.size(0), count = x.size(1), inner = x.size(2);
  Tensor y(x.dtype(), {outer, size, inner});
  const int64_t* places = index.data<int64_t>();
  dispatch(x.dtype(), [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    std::fill_n(y.data<T>(), y.numel(), T{});
    const T* from = x.data<T>();
    for (int64_t o = 0; o < outer; o++) {
      T* to = y.data<T>() + o * size * inner;
      for (int64_t i = 0; i < count; i++, from += inner) {
        if (places[i] < 0) continue;
        for (int64_t j = 0; j < inner; j++) to[places[i] * inner + j] += from[j];
      }
    }
  });
  round_in_place(y);
  return y;
}

}  // namespace ref::kernel
