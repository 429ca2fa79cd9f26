// Kernels that move or convert elements.
#include <algorithm>

#include "../half.hpp"
#include "generic.hpp"

namespace ref::kernel {
namespace {

template <class To, class From>
To converted(From value) {
  if constexpr (complex_v<From> && !complex_v<To>) {
    return converted<To>(value.real());
  } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    return to_integer(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class T, class Change>
void change_each(Tensor& x, Change change) {
  std::transform(x.data<T>(), x.data<T>() + x.numel(), x.data<T>(), change);
}

}  // namespace

void round_in_place(Tensor& x) {
  if (is_half(x.dtype()) && PlainArithmetic::holds()) return PlainArithmetic::round(x);
  switch (x.dtype()) {
    case DType::Bool:
      return change_each<int64_t>(x, [](int64_t value) { return value != 0; });
    case DType::U8:
      return change_each<int64_t>(x, [](int64_t value) { return static_cast<uint8_t>(value); });
    case DType::I32:
      return change_each<int64_t>(x, [](int64_t value) { return static_cast<int32_t>(value); });
    case DType::F16:
      return change_each<float>(x, [](float value) { return from_f16(to_f16(value)); });
    case DType::BF16:
      return change_each<float>(x, [](float value) { return from_bf16(to_bf16(value)); });
    default:
      return;
  }
}

Shape broadcast_strides(const Shape& own, const Shape& shape) {
  Shape strides = row_major_strides(own);
  for (size_t i = 0; i < own.size(); i++) strides[i] *= own[i] != 1;
  return Shape(shape.size() - own.size(), 0) + strides;
}

void for_each_run(const Shape& shape, const std::vector<Shape>& strides,
                  const std::function<void(const Run&)>& visit) {
  int64_t total = product(shape);
  if (total == 0) return;
  Run run{0, 1, {}, {}};
  size_t outer = shape.size();
  for (; outer > 0; outer--) {
    bool continues = true;
    for (size_t i = 0; i < strides.size(); i++) {
      if (run.count == 1) run.step[i] = strides[i][outer - 1];
      continues &= strides[i][outer - 1] == run.step[i] * run.count;
    }
    if (!continues && shape[outer - 1] != 1) break;
    run.count *= shape[outer - 1];
  }
  for (Shape index(outer, 0); run.out < total; run.out += run.count) {
    visit(run);
    for (size_t axis = outer; axis-- > 0;) {
      int64_t move = index[axis] + 1 < shape[axis] ? 1 : -index[axis];
      index[axis] += move;
      for (size_t i = 0; i < strides.size(); i++) run.start[i] += move * strides[i][axis];
      if (move == 1) break;
    }
  }
}

Tensor convert(const Tensor& x, DType type) {
  Tensor y(type, x.shape());
  int64_t count = x.numel();
  dispatch(x.dtype(), [&](auto zero) {
    const auto* from = x.data<decltype(zero)>();
    if (type == DType::Bool) {
      for (int64_t i = 0; i < count; i++) y.data<int64_t>()[i] = from[i] != zero;
      return;
    }
    dispatch(type, [&](auto target) {
      using To = decltype(target);
      To* to = y.data<To>();
      for (int64_t i = 0; i < count; i++) to[i] = converted<To>(from[i]);
    });
  });
  round_in_place(y);
  return y;
}

Tensor read(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset) {
  Tensor y(x.dtype(), shape);
  for_each_run(shape, {strides}, [&](const Run& run) {
    dispatch(x.dtype(), [&](auto zero) {
      const auto* from = x.data<decltype(zero)>() + offset + run.start[0];
      auto* to = y.data<decltype(zero)>() + run.out;
      if (run.step[0] == 0) return void(std::fill_n(to, run.count, *from));
      if (run.step[0] == 1) return void(std::copy_n(from, run.count, to));
      for (int64_t i = 0; i < run.count; i++) to[i] = from[i * run.step[0]];
    });
  });
  return y;
}

void write(Tensor& whole, const Tensor& part, int axis, int64_t start) {
  Shape strides = row_major_strides(whole.shape());
  for_each_run(part.shape(), {strides}, [&](const Run& run) {
    dispatch(part.dtype(), [&](auto zero) {
      const auto* from = part.data<decltype(zero)>() + run.out;
      auto* to = whole.data<decltype(zero)>() + start * strides[axis] + run.start[0];
      for (int64_t i = 0; i < run.count; i++) to[i * run.step[0]] = from[i];
    });
  });
}

Tensor take(const Tensor& x, const Tensor& index) {
  int64_t outer = x.size(0), size = x.size(1), inner = x.size(2), count = index.numel();
  Tensor y(x.dtype(), {outer, count, inner});
  const int64_t* places = index.data<int64_t>();
  dispatch(x.dtype(), [&](auto zero) {
    auto* to = y.data<decltype(zero)>();
    for (int64_t o = 0; o < outer; o++) {
      const auto* from = x.data<decltype(zero)>() + o * size * inner;
      with_width(inner, [&](auto width) {
        for (int64_t i = 0; i < count; i++) {
          for (int64_t j = 0; j < width; j++) *to++ = places[i] < 0 ? zero : from[places[i] * width + j];
        }
      });
    }
  });
  return y;
}

}  // namespace ref::kernel
