// Constants from plain numbers, and plain numbers from tensors.
#include <algorithm>

#include "../ops.hpp"

namespace ref {

DType default_type() { return real_type(Context::current().dtype); }

Tensor full(const Shape& shape, const Tensor& number, DType type) {
  return expand(cast(number, type), shape);
}

Tensor zeros(const Shape& shape, DType type) { return full(shape, 0, type); }

Tensor integers(const Shape& values) {
  Tensor x(DType::I64, {static_cast<int64_t>(values.size())});
  std::copy(values.begin(), values.end(), x.data<int64_t>());
  return x;
}

Tensor reals(const std::vector<double>& values, DType type) {
  Tensor x(DType::F64, {static_cast<int64_t>(values.size())});
  std::copy(values.begin(), values.end(), x.data<double>());
  return cast(x, type);
}

Tensor arange(int64_t count) { return integers(range(0, count)); }

Tensor uniform(const Shape& shape, double low, double high) {
  Context& context = Context::current();
  if (context.skips_draws) return {context.dtype, shape};
  Tensor x(DType::F64, shape);
  std::generate_n(x.data<double>(), x.numel(), [&] { return low + (high - low) * context.uniform(); });
  return x;
}

// The Box-Muller transform.
Tensor normal(const Shape& shape) {
  if (Context::current().skips_draws) return uniform(shape);
  Tensor radius = sqrt(-2 * log1p(-uniform(shape)));
  return radius * cos(uniform(shape, 0, 2 * pi));
}

Shape integers_of(const Tensor& x) {
  Tensor values = cast(x, DType::I64);
  return {values.data<int64_t>(), values.data<int64_t>() + x.numel()};
}

std::vector<double> reals_of(const Tensor& x) {
  Tensor values = cast(detach(x), DType::F64);
  return {values.data<double>(), values.data<double>() + x.numel()};
}

bool any(const Tensor& mask) { return integers_of(sum(cast(mask, DType::I64)))[0] != 0; }

}  // namespace ref
