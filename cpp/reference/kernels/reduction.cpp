// Kernels that combine many elements into one.
#include <algorithm>

#include "generic.hpp"

namespace ref::kernel {
namespace {

constexpr int64_t lanes = 16;

// Sums `count` rows by halves, so that the rounding error grows only with the logarithm of their number.
// Each halving takes one row of `spare`.
template <class T, class Width>
void sum_rows(const T* rows, int64_t count, Width width, T* __restrict total, T* spare) {
  if (count <= 32 || PlainArithmetic::holds()) {
    std::fill_n(total, int64_t{width}, T{});
    for (int64_t i = 0; i < count; i++) {
      for (int64_t j = 0; j < width; j++) total[j] += rows[i * width + j];
    }
    return;
  }
  sum_rows(rows, count / 2, width, total, spare);
  sum_rows(rows + count / 2 * width, count - count / 2, width, spare, spare + width);
  for (int64_t j = 0; j < width; j++) total[j] += spare[j];
}

// A long line is summed as rows, whose columns do not wait for each other.
template <class T>
T sum_line(const T* line, int64_t count, T* spare) {
  constexpr std::integral_constant<int64_t, lanes> width;
  int64_t rows = count > 32 && !PlainArithmetic::holds() ? count / width : 0;
  T total{}, rest{};
  if (rows > 0) {
    T columns[lanes];
    sum_rows(line, rows, width, columns, spare);
    for (int64_t half = lanes / 2; half > 0; half /= 2) {
      for (int64_t j = 0; j < half; j++) columns[j] += columns[half + j];
    }
    total = columns[0];
  }
  for (int64_t i = rows * width; i < count; i++) rest += line[i];
  return total + rest;
}

// Has no branch that depends on the order of the values, which would often be mispredicted.
template <class T>
int64_t place_of_maximum(const T* values, int64_t count, int64_t step) {
  int64_t best = 0, last_nan = -1;
  T most = values[0];
  for (int64_t i = 0; i < count; i++) {
    T value = values[i * step];
    best += (value > most) * (i - best);
    most = std::max(most, value);
    if (std::isnan(value)) last_nan = i;
  }
  return last_nan < 0 ? best : last_nan;
}

// How often the commonest place occurs.
int64_t most_repeats(const Tensor& index, int64_t size) {
  Shape repeats(size + 1, 0);
  for (const int64_t *at = index.data<int64_t>(), *end = at + index.numel(); at < end; at++) {
    if (*at >= 0) repeats[*at]++;
  }
  return *std::max_element(repeats.begin(), repeats.end());
}

}  // namespace

Tensor sum(const Tensor& x) {
  int64_t outer = x.size(0), count = x.size(1), inner = x.size(2);
  Tensor y(x.dtype(), {outer, inner});
  int64_t halvings = 0;
  while (int64_t{32} << halvings < count) halvings++;
  Tensor spare(x.dtype(), {halvings, std::max(inner, lanes)});
  dispatch(x.dtype(), [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    for (int64_t o = 0; o < outer; o++) {
      const T* rows = x.data<T>() + o * count * inner;
      if (inner == 1) {
        y.data<T>()[o] = sum_line(rows, count, spare.data<T>());
      } else {
        sum_rows(rows, count, inner, y.data<T>() + o * inner, spare.data<T>());
      }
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
      int64_t* to = y.data<int64_t>();
      for (int64_t o = 0; o < outer; o++) {
        for (int64_t j = 0; j < inner; j++)
          *to++ = place_of_maximum(x.data<T>() + o * count * inner + j, count, inner);
      }
    }
  });
  return y;
}

Tensor add_at(const Tensor& x, const Tensor& index, int64_t size) {
  int64_t outer = x.size(0), count = x.size(1), inner = x.size(2);
  const int64_t* places = index.data<int64_t>();
  // These sums run from left to right, so long ones are done in f64.
  if (working_type(x.dtype()) == DType::F32 && !PlainArithmetic::holds() && most_repeats(index, size) > 32) {
    return convert(add_at(convert(x, DType::F64), index, size), x.dtype());
  }
  Tensor y(x.dtype(), {outer, size, inner});
  dispatch(x.dtype(), [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    std::fill_n(y.data<T>(), y.numel(), T{});
    const T* from = x.data<T>();
    for (int64_t o = 0; o < outer; o++) {
      T* to = y.data<T>() + o * size * inner;
      with_width(inner, [&](auto width) {
        for (int64_t i = 0; i < count; i++, from += width) {
          if (places[i] < 0) continue;
          for (int64_t j = 0; j < width; j++) to[places[i] * width + j] += from[j];
        }
      });
    }
  });
  round_in_place(y);
  return y;
}

}  // namespace ref::kernel
