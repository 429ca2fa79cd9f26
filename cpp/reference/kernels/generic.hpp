// What the kernels share: the choice of an element type, and the walk over strided elements.
#pragma once

#include <array>
#include <complex>
#include <functional>

#include "../kernels.hpp"
#include "../plain.hpp"

namespace ref::kernel {

template <class T>
constexpr bool complex_v = !std::is_arithmetic_v<T>;

// Calls `body` with a zero of the type that `type` is stored as.
template <class Body>
void dispatch(DType type, Body&& body) {
  if (is_integral(type)) return body(int64_t{});
  if (type == DType::F64) return body(double{});
  if (type == DType::C64) return body(std::complex<float>{});
  if (type == DType::C128) return body(std::complex<double>{});
  body(float{});
}

// Calls `body` with `width`, as a constant if it is 1, so that a loop over it then compiles to nothing.
template <class Body>
void with_width(int64_t width, Body&& body) {
  width == 1 ? body(std::integral_constant<int64_t, 1>()) : body(width);
}

// Integers wrap around, as PyTorch's do. That is defined only for unsigned ones, so sums and products
// treat them as such.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

// Rounds the elements of a tensor that is being made to values of its type.
void round_in_place(Tensor& x);

// A run of `count` elements: those from `out` on in row-major order, which operand i has at
// start[i], start[i] + step[i], ...
struct Run {
  int64_t out, count;
  std::array<int64_t, 3> start, step;
};

// Covers `shape` in runs that are as long as the strides of up to three operands allow.
void for_each_run(const Shape& shape, const std::vector<Shape>& strides,
                  const std::function<void(const Run&)>& visit);

}  // namespace ref::kernel
