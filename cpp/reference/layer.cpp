#include "layer.hpp"

namespace ref {

Tensor real_only(const Tensor& x) {
  require(is_real(x.dtype()), "expected a real floating tensor, not {}", name_of(x.dtype()));
  return x;
}

Tensor floating_only(const Tensor& x) {
  require(!is_integral(x.dtype()), "expected a floating tensor, not {}", name_of(x.dtype()));
  return x;
}

Tensor indices_only(const Tensor& x) {
  require(x.dtype() == DType::I64 || x.dtype() == DType::I32, "indices must be i64 or i32, not {}",
          name_of(x.dtype()));
  return cast(x, DType::I64);
}

Tensor with_rank(const Tensor& x, int least, int most) {
  require(x.rank() >= least, "the shape {} has fewer than {} axes", x.shape(), least);
  require(x.rank() <= most, "the shape {} has more than {} axes", x.shape(), most);
  return x;
}

Tensor constant(const Args& args, const char* name) {
  Tensor x = args.optional_tensor(name);
  require(!is_variable(x), "there is no gradient with respect to `{}`", name);
  return x;
}

void require_shape(const Tensor& x, const Shape& shape, const char* name) {
  require(!x.defined() || x.shape() == shape, "`{}` must have the shape {}, not {}", name, shape, x.shape());
}

void require_type(const Tensor& x, DType type, const char* name) {
  require(!x.defined() || x.dtype() == type, "`{}` must be {}, not {}", name, name_of(type),
          name_of(x.dtype()));
}

Value in_place_if_asked(const Args& args, const Tensor& result) {
  if (!args.flag("inplace", false)) return result;
  args["input"].variable->assign(result);
  return args["input"];
}

Tensor fused(const Tensor& input, const Tensor& result, const Rule& rule) {
  return record(cast(result, input.dtype()), {{input, [=](auto& g) { return rule(widen(g)); }}});
}

Tensor with_gradient_of(const Tensor& x, const Tensor& result) { return record(result, {{x, unchanged}}); }

Tensor along(const Tensor& vector, int axis, int rank) {
  return reshape(vector, replaced(Shape(rank, 1), axis, vector.numel()));
}

Tensor initial_weights(const Shape& shape, int64_t fan_in) {
  double bound = fan_in > 0 ? 1 / std::sqrt(fan_in) : 0;
  return uniform(shape, -bound, bound);
}

Tensor initial_xavier(const Shape& shape) {
  double bound = std::sqrt(6.0 / (shape.at(0) + shape.at(1)));
  return uniform(shape, -bound, bound);
}

}  // namespace ref
