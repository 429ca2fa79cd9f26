// Reductions over some axes of a tensor, or all, and running ones.
#include <algorithm>

#include "../layer.hpp"
#include "../plain.hpp"

namespace ref {
namespace {

// No axes at all mean every axis.
Shape axes_of(const Args& args, const Tensor& x) {
  with_rank(x, 0, 64);
  Shape axes = args.has("dim") ? args.integers("dim") : Shape{};
  return axes.empty() ? range(0, x.rank()) : axes;
}

Value honouring_keepdim(const Args& args, const Tensor& y) {
  if (args.flag("keepdim", false) || y.rank() == 0) return y;
  Shape shape = y.shape();
  for (int64_t axis : axes_of(args, y)) shape[axis_in(axis, y.rank())] = -1;
  shape.erase(std::remove(shape.begin(), shape.end(), -1), shape.end());
  return reshape(y, shape);
}

Value run_sum(const Args& args) {
  Tensor x = args.tensor("input");
  return honouring_keepdim(
      args, sum(cast(x, args.dtype(is_integral(x.dtype()) ? DType::I64 : x.dtype())), axes_of(args, x)));
}

Value run_mean(const Args& args) {
  Tensor x = args.tensor("input");
  return honouring_keepdim(args, mean(cast(x, args.dtype(x.dtype())), axes_of(args, x)));
}

Value run_amax(const Args& args) {
  Tensor x = args.tensor("input");
  return honouring_keepdim(args, amax(x, axes_of(args, x)));
}

Value variance(const Args& given) {
  Args args = given;
  // In var(x, False), the flag comes where `dim` does.
  if (args["dim"].kind == Value::Bool) args.update({{"unbiased", given["dim"]}, {"dim", {}}});
  require(!args.has("unbiased") || !args.has("correction"), "`unbiased` does not go with `correction`");
  Tensor x = floating_only(args.tensor("input"));
  Shape axes = axes_of(args, x);
  Tensor deviations = centered(widen(x), axes);
  Tensor squares = sum(pow(is_complex(x.dtype()) ? abs(deviations) : deviations, 2), axes);
  double count = static_cast<double>(x.numel() / std::max<int64_t>(squares.numel(), 1));
  double freedom = count - args.real("correction", args.flag("unbiased", true) ? 1 : 0);
  return honouring_keepdim(args, cast(squares / std::max(freedom, 0.0), real_type(x.dtype())));
}

Value logsumexp(const Args& args) {
  args.required("dim");
  Tensor input = to_floating(args.tensor("input")), x = widen(detach(input));
  Shape axes = axes_of(args, x);
  Tensor shift = 0;
  if (x.numel() > 0) shift = amax(cast(x, real_type(x.dtype())), axes);
  shift = cast(where(abs(shift) == infinity, 0, shift), x.dtype());
  Tensor y = log(sum(exp(x - shift), axes)) + shift;
  return honouring_keepdim(args, fused(input, y, [=](auto& g) { return g * conj(exp(x - y)); }));
}

template <bool multiplies>
Value running(const Args& args) {
  Tensor x = args.tensor("input");
  DType type = args.dtype(is_integral(x.dtype()) ? DType::I64 : x.dtype());
  int axis = axis_in(args.integer("dim"), x.rank());
  x = cast(x, type);
  if (x.rank() == 0 || x.numel() == 0) return x;
  // PyTorch keeps the total in f64.
  bool stays_narrow = is_integral(type) || PlainArithmetic::holds();
  Tensors totals = unbind(cast(x, stays_narrow ? working_type(type) : promoted(type, DType::F64)), axis);
  for (size_t i = 1; i < totals.size(); i++) {
    totals[i] = multiplies ? totals[i - 1] * totals[i] : totals[i - 1] + totals[i];
  }
  return cast(stack(totals, axis), type);
}

const Family family{
    {nullptr, "amax", run_amax},         {nullptr, "cumprod", running<true>},
    {nullptr, "cumsum", running<false>}, {nullptr, "logsumexp", logsumexp},
    {nullptr, "mean", run_mean},         {nullptr, "sum", run_sum},
    {nullptr, "var", variance},
};

}  // namespace
}  // namespace ref
