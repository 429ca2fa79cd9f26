// The differentiable operations that layers are composed from. They broadcast and promote types as
// PyTorch's do, and round each result to its type.
#pragma once

#include "tape.hpp"

namespace ref {

// ---- Constants (ops/creation.cpp) ----

// What a plain number or an integer tensor becomes where a floating one is needed.
DType default_type();
Tensor full(const Shape& shape, const Tensor& number, DType type);
Tensor zeros(const Shape& shape, DType type);
Tensor integers(const Shape& values);
Tensor reals(const std::vector<double>& values, DType type);
Tensor arange(int64_t count);
// Drawn in f64, so that every type gets the same numbers. Left unwritten if the context skips draws.
Tensor uniform(const Shape& shape, double low = 0, double high = 1);
Tensor normal(const Shape& shape);

Shape integers_of(const Tensor& x);
std::vector<double> reals_of(const Tensor& x);
bool any(const Tensor& mask);

// ---- Types (ops/elementwise.cpp) ----

DType result_type(const Tensor& a, const Tensor& b);
Tensor cast(const Tensor& x, DType type);
// To the working type. What PyTorch does in one kernel is computed so, and cast back once at its end.
Tensor widen(const Tensor& x);
// An integer or boolean tensor as one of the default type.
Tensor to_floating(const Tensor& x);

// ---- Element by element (ops/elementwise.cpp) ----

Tensor operator-(const Tensor& x);
Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor pow(const Tensor& base, const Tensor& exponent);
// These two pass on a NaN, and halve the gradient at a tie.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
// Either bound may be undefined. At a bound, x has the whole gradient.
Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high = {});
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);

Tensor abs(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);

// The rest give constants.
Tensor conj(const Tensor& x);
// x / |x|; zero for zero and for a real NaN.
Tensor sign(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor trunc(const Tensor& x);
// A tie goes to the even number.
Tensor round(const Tensor& x);
// With the sign of a.
Tensor fmod(const Tensor& a, const Tensor& b);
// a / b, rounded towards zero.
Tensor quotient(const Tensor& a, const Tensor& b);

Tensor operator==(const Tensor& a, const Tensor& b);
Tensor operator!=(const Tensor& a, const Tensor& b);
Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor operator>(const Tensor& a, const Tensor& b);
Tensor operator>=(const Tensor& a, const Tensor& b);
Tensor operator!(const Tensor& mask);
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);

// ---- Moving elements (ops/movement.cpp) ----

Tensor reshape(const Tensor& x, const Shape& shape);
// Merges the axes from `first` to `last`, both included.
Tensor flatten(const Tensor& x, int64_t first = 0, int64_t last = -1);
Tensor unsqueeze(const Tensor& x, int64_t axis);
// Drops an axis of size 1.
Tensor squeeze(const Tensor& x, int64_t axis);
Tensor permute(const Tensor& x, const Shape& axes);
Tensor transpose(const Tensor& x, int64_t a, int64_t b);
Tensor expand(const Tensor& x, const Shape& shape);
Tensor narrow(const Tensor& x, int64_t axis, int64_t start, int64_t length);
// One slice, without the axis.
Tensor select(const Tensor& x, int64_t axis, int64_t index);
Tensors split(const Tensor& x, int64_t axis, const Shape& lengths);
// Every slice, without the axis.
Tensors unbind(const Tensor& x, int64_t axis);
Tensor cat(const Tensors& parts, int64_t axis);
Tensor stack(const Tensors& parts, int64_t axis);
// Slices by number: the axes of `index` take the place of `axis`. A negative index gives zeros.
Tensor take(const Tensor& x, int64_t axis, const Tensor& index);
// The transpose of take: one axis of `size` takes the place of those that x and `index` share.
Tensor add_at(const Tensor& x, int64_t axis, const Tensor& index, int64_t size);
// Like take along the last axis, but each row of x has its own row of `index`.
Tensor gather(const Tensor& x, const Tensor& index);

// ---- Complex numbers (ops/fourier.cpp) ----

// The half types have none, which is unsupported.
DType complex_type(DType type);
// The real and imaginary parts along a new last axis, and the reverse.
Tensor view_as_real(const Tensor& z);
Tensor view_as_complex(const Tensor& x);
// Each row's sums of x[j] exp(sign 2πi jk / n).
Tensor fourier(const Tensor& x, int sign);

// ---- Reductions and products (ops/reduction.cpp). A reduced axis stays, with size 1. ----

Tensor sum(const Tensor& x, const Shape& axes);
Tensor mean(const Tensor& x, const Shape& axes);
// Equal maxima share the gradient.
Tensor amax(const Tensor& x, const Shape& axes);
// A constant: the place of the last NaN, or else of the first maximum.
Tensor argmax(const Tensor& x, int64_t axis);
// x less its mean. Equal elements give exactly zero, however large they are.
Tensor centered(const Tensor& x, const Shape& axes);
// These two give a tensor of rank 0.
Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
// Undoes broadcasting from `shape`.
Tensor sum_to(const Tensor& x, const Shape& shape);

// Over the last two axes, of which b's may be swapped first; the others broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, bool swap_b = false);
// Zeros of `shape`, with the product of each pair of matrices added where `layout` says.
Tensor matmul(const Matrices& a, const Matrices& b, const Shape& shape, const Layout& layout);

}  // namespace ref
