// The only code that loops over elements, and so the only code that is generic over their type.
// Kernels know nothing of the tape, and trust their callers for shapes and indices.
#pragma once

#include "tensor.hpp"

namespace ref::kernel {

// ---- Element by element. Operands are stored as one type, and broadcast. ----

// Those from Exp to Erf are approximations.
enum class Unary { Neg, Abs, Conj, Sqrt, Exp, Log, Sin, Cos, Tanh, Expm1, Log1p, Erf, Floor, Trunc, Round };
enum class Binary { Add, Sub, Mul, Div, Pow, Fmod, Max, Min };
enum class Comparison { Equal, Less, LessOrEqual };

Tensor unary(Unary operation, const Tensor& x);
// The result is rounded to `type`.
Tensor binary(Binary operation, const Tensor& a, const Tensor& b, DType type);
Tensor compare(Comparison comparison, const Tensor& a, const Tensor& b);
Tensor choose(const Tensor& condition, const Tensor& a, const Tensor& b);
// From complex to real, this keeps the real part.
Tensor convert(const Tensor& x, DType type);

// ---- Moving elements ----

// The strides with which a tensor of shape `own` is read as one of `shape`.
Shape broadcast_strides(const Shape& own, const Shape& shape);
// The elements that lie at offset + index · strides, for each index of `shape`.
Tensor read(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset = 0);
// Writes `part` into a tensor that is being made, from `start` on along one axis.
void write(Tensor& whole, const Tensor& part, int axis, int64_t start);

// ---- Along the middle axis of an [outer, n, inner] tensor ----

// [outer, inner]
Tensor sum(const Tensor& x);
// [outer, inner]: the place of the last NaN, or else of the first maximum.
Tensor argmax(const Tensor& x);
// [outer, index.numel(), inner]. A negative index gives zeros.
Tensor take(const Tensor& x, const Tensor& index);
// The transpose of take: [outer, size, inner], with slice i added at index[i] unless that is negative.
Tensor add_at(const Tensor& x, const Tensor& index, int64_t size);

// ---- The matrix product ----

// Each is wider than the one before. All but the portable ones on x86 round a·b + c once, and so agree
// bit for bit.
enum class Instructions { Portable, Avx2, Avx512 };
// That this processor has.
Instructions widest_instructions();

// Zeros of `shape`, with the product of each pair of matrices added where `layout` says.
Tensor multiply(const Matrices& a, const Matrices& b, const Shape& shape, const Layout& layout,
                Instructions instructions = widest_instructions());

}  // namespace ref::kernel
