// Functions that make a tensor from sizes or numbers, or the reverse.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

template <int number>
Value filled(const Args& args) {
  return full(args.sequence("size"), number, args.dtype(default_type()));
}

template <int number>
Value filled_like(const Args& args) {
  Tensor x = args.tensor("input");
  return full(x.shape(), number, args.dtype(x.dtype()));
}

Value run_arange(const Args& args) {
  Args bounds{{"start", 0}, {"step", 1}};
  bounds.update(args);
  Tensor start = bounds.operand("start"), step = bounds.operand("step");
  bool whole = is_integral(promoted(promoted(start.dtype(), step.dtype()), bounds.operand("end").dtype()));
  DType type = args.dtype(whole ? DType::I64 : default_type());
  auto bound = [&](const char* name) {
    return type == DType::I64 ? std::trunc(bounds.real(name)) : bounds.real(name);
  };
  double steps = (bound("end") - bound("start")) / bound("step");
  require(steps >= 0 && steps < 0x1p56, "steps of {} do not lead from {} to {}", bounds.real("step"),
          bounds.real("start"), bounds.real("end"));

  require(type != DType::Bool && !is_complex(type), "there is no range of {}", name_of(type));
  DType exact = is_integral(type) ? DType::I64 : DType::F64;
  return cast(cast(start, exact) + cast(arange(to_integer(std::ceil(steps))), exact) * cast(step, exact),
              type);
}

Value one_hot(const Args& args) {
  Tensor classes = args.tensor("tensor");
  require_type(classes, DType::I64, "tensor");
  int64_t count = args.count("num_classes", -1, -1);
  if (count == -1 && classes.numel() > 0) {
    count = std::min<int64_t>(integers_of(amax(flatten(classes), {0}))[0], INT32_MAX) + 1;
  }
  require(count > 0, "there are no classes");
  require(!any((classes < 0) | (classes >= count)), "a class is not from 0 to {}", count - 1);
  return cast(unsqueeze(classes, -1) == arange(count), DType::I64);
}

Value size(const Args& args) {
  Tensor x = args.tensor("input");
  if (args.has("dim")) return x.size(args.integer("dim"));
  return Value(Value::Tuple, Value(x.shape()).items);
}

const Family family{
    {nullptr, "arange", run_arange},         {nullptr, "one_hot", one_hot}, {nullptr, "ones", filled<1>},
    {nullptr, "ones_like", filled_like<1>},  {nullptr, "size", size},       {nullptr, "zeros", filled<0>},
    {nullptr, "zeros_like", filled_like<0>},
};

}  // namespace
}  // namespace ref
