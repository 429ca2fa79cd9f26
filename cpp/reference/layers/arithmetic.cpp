// Element-wise tensor operations.
#include "../layer.hpp"

namespace ref {
namespace {

template <Tensor (*function)(const Tensor&)>
Value unary(const Args& args) {
  return function(args.tensor("input"));
}

Value neg(const Args& args) { return -args.tensor("input"); }

// Adds or subtracts alpha times `other`, and rounds once.
template <int sign>
Value scaled(const Args& args) {
  auto combine = [](const Tensor& a, const Tensor& b) { return sign > 0 ? a + b : a - b; };
  Tensor a = args.operand("input"), b = args.operand("other");
  if (!args.has("alpha")) return combine(a, b);
  DType type = result_type(a, b), working = working_type(type);
  require(!is_integral(type) || args["alpha"].kind != Value::Float, "alpha must be an integer for integers");
  return cast(combine(cast(a, working), cast(args.operand("alpha"), working) * cast(b, working)), type);
}

Value mul(const Args& args) { return args.operand("input") * args.operand("other"); }

// As Python's // does it: through the remainder, since a / b may round up to a whole number.
Tensor floor_quotient(const Tensor& dividend, const Tensor& divisor) {
  DType type = result_type(dividend, divisor);
  Tensor a = cast(dividend, working_type(type)), b = cast(divisor, working_type(type)), rest = fmod(a, b);
  Tensor borrow = cast((rest != 0) & ((rest < 0) != (b < 0)), a.dtype());
  if (is_integral(type)) return quotient(a, b) - borrow;
  return cast(where(b == 0, a / b, round((a - rest) / b - borrow)), type);
}

Value div(const Args& args) {
  Tensor a = args.operand("input"), b = args.operand("other");
  if (!args.has("rounding_mode")) return a / b;
  bool floors = args.choice("rounding_mode", {"trunc", "floor"}) == "floor";
  Tensor y = floors ? floor_quotient(detach(a), detach(b)) : quotient(a, b);
  auto flat = [](const Tensor& g) { return zeros(g.shape(), g.dtype()); };
  return record(y, {{a, flat}, {b, flat}});
}

Value power(const Args& args) {
  Tensor base = args.operand("input"), exponent = args.operand("exponent");
  require(!is_integral(base.dtype()) || args["exponent"].kind != Value::Int || args.integer("exponent") >= 0,
          "an integer has no negative integer power");
  return pow(base, exponent);
}

Value run_clamp(const Args& args) {
  require(args.has("min") || args.has("max"), "clamp needs `min` or `max`");
  auto bound = [&](const char* name) { return args.has(name) ? args.operand(name) : Tensor(); };
  return clamp(args.tensor("input"), bound("min"), bound("max"));
}

Value run_where(const Args& args) {
  return where(args.tensor("condition"), args.operand("input"), args.operand("other"));
}

// Whether a number lies in the range of an integer type. Negative integers may wrap around into u8.
bool is_in_range(const Tensor& value, DType type) {
  double most = type == DType::U8 ? UINT8_MAX : type == DType::I32 ? INT32_MAX : 0x1p63;
  double least = type == DType::I32                                 ? INT32_MIN
                 : type == DType::I64 || is_integral(value.dtype()) ? -most
                                                                    : 0;
  Tensor number = cast(value, DType::F64);
  return any((number >= least) & (number <= most));
}

Value masked_fill(const Args& args) {
  Tensor x = args.tensor("input"), mask = args.tensor("mask"), value = with_rank(args.operand("value"), 0, 0);
  require_type(mask, DType::Bool, "mask");
  require(!is_integral(x.dtype()) || x.dtype() == DType::Bool || is_in_range(value, x.dtype()),
          "`value` is outside the range of {}", name_of(x.dtype()));
  Tensor fill = cast(value, x.dtype());
  require(!any((abs(fill) == infinity) & (abs(cast(value, DType::C128)) < infinity)),
          "`value` is too large for {}", name_of(x.dtype()));
  return where(mask, fill, x);
}

template <bool upper>
Value triangle(const Args& args) {
  Tensor x = args.tensor("input");
  Tensor diagonals = arange(x.size(-1)) - unsqueeze(arange(x.size(-2)), 1);
  int64_t last = args.integer("diagonal", 0);
  return where(upper ? diagonals >= last : diagonals <= last, x, zeros({}, x.dtype()));
}

const Family family{
    {nullptr, "abs", unary<abs>},
    {nullptr, "add", scaled<1>},
    {nullptr, "clamp", run_clamp},
    {nullptr, "cos", unary<cos>},
    {nullptr, "div", div},
    {nullptr, "erf", unary<erf>},
    {nullptr, "exp", unary<exp>},
    {nullptr, "log", unary<log>},
    {nullptr, "masked_fill", masked_fill},
    {nullptr, "mul", mul},
    {nullptr, "neg", neg},
    {nullptr, "pow", power},
    {nullptr, "rsqrt", unary<rsqrt>},
    {nullptr, "sin", unary<sin>},
    {nullptr, "sqrt", unary<sqrt>},
    {nullptr, "sub", scaled<-1>},
    {nullptr, "tril", triangle<false>},
    {nullptr, "triu", triangle<true>},
    {nullptr, "where", run_where},
};

}  // namespace
}  // namespace ref
