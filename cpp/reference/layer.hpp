// What the files in layers/ have in common, and what they borrow from each other.
#pragma once

#include <cmath>

#include "module.hpp"
#include "ops.hpp"

namespace ref {

// ---- Arguments and results (layer.cpp) ----

// Each returns x, or rejects it.
Tensor real_only(const Tensor& x);
Tensor floating_only(const Tensor& x);  // Real or complex.
Tensor indices_only(const Tensor& x);   // i64 or i32.
Tensor with_rank(const Tensor& x, int least, int most);
// For an argument that PyTorch cannot differentiate by; it may be left out.
Tensor constant(const Args& args, const char* name);

// Nothing is asked of an undefined tensor.
void require_shape(const Tensor& x, const Shape& shape, const char* name);
void require_type(const Tensor& x, DType type, const char* name);

// With `inplace`, the result also replaces `input`.
Value in_place_if_asked(const Args& args, const Tensor& result);

// The result of an operation on `input` that was computed off the tape, in the working type.
Tensor fused(const Tensor& input, const Tensor& result, const Rule& rule);

// The values of `result`, with the gradient of `x`.
Tensor with_gradient_of(const Tensor& x, const Tensor& result);

// A vector that lies along `axis` when broadcast against a tensor of this rank.
Tensor along(const Tensor& vector, int axis, int rank);

// Uniform within ±1/√fan_in, as most of PyTorch's layers start.
Tensor initial_weights(const Shape& shape, int64_t fan_in);
// Glorot's uniform distribution for a matrix.
Tensor initial_xavier(const Shape& shape);

// ---- Layers that others are made from, each in its family's file ----

constexpr double selu_alpha = 1.6732632423543772848, selu_scale = 1.0507009873554804934;

Tensor relu(const Tensor& input);
Tensor logsigmoid(const Tensor& input);
Tensor softmax(const Tensor& input, int64_t axis);
Tensor log_softmax(const Tensor& input, int64_t axis);
Tensor dropout(const Tensor& x, double probability, bool training);
// The bias may be undefined.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias);
// `amounts` come in pairs, from the last axis backwards.
Tensor pad(const Tensor& x, const Shape& amounts, const std::string& mode, const Tensor& value = 0);
// The axes stay, with size 1.
Tensor vector_norm(const Tensor& x, double p, const Shape& axes);

}  // namespace ref
