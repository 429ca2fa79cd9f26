// Element-wise operations, each beside its gradient. For a complex function PyTorch multiplies the
// gradient by the conjugate of the derivative, hence each conj.
#include <cmath>

#include "../kernels.hpp"
#include "../ops.hpp"
#include "../plain.hpp"

namespace ref {
namespace {

using kernel::Binary;
using kernel::Comparison;
using kernel::Unary;

int category(DType type) { return (type != DType::Bool) + !is_integral(type) + is_complex(type); }

// Within a category of types, a tensor with axes outranks one without, and that a plain number.
int standing(const Tensor& x) { return !x.is_number() + (x.rank() > 0); }

DType own_type(const Tensor& x) { return x.is_number() && is_real(x.dtype()) ? default_type() : x.dtype(); }

const Tensor& not_bool(const Tensor& x) {
  require(x.dtype() != DType::Bool, "this operation takes no bool tensor");
  return x;
}

Tensor converted(const Tensor& x, DType type) { return x.dtype() == type ? x : kernel::convert(x, type); }

Tensor combine(Binary operation, const Tensor& a, const Tensor& b, DType type) {
  // A plain number is not rounded to a half type first, though a careless implementation does so.
  auto operand = [&](const Tensor& x) {
    if (!x.is_number() || (is_half(type) && PlainArithmetic::holds())) return converted(x, type);
    return converted(x.dtype() == DType::F64 ? PlainArithmetic::constant(*x.data<double>()) : x,
                     working_type(type));
  };
  return kernel::binary(operation, operand(a), operand(b), type);
}

Tensor combine(Binary operation, const Tensor& a, const Tensor& b) {
  return combine(operation, a, b, result_type(a, b));
}

Tensor relate(Comparison comparison, const Tensor& a, const Tensor& b) {
  DType type = result_type(a, b);
  return kernel::compare(comparison, converted(a, type), converted(b, type));
}

// A function of floating numbers, given its derivative in terms of its argument and its value.
Tensor smooth(const Tensor& input, const Tensor& y, Tensor (*derivative)(const Tensor& x, const Tensor& y)) {
  return record(y, {{input, [=](auto& g) { return g * conj(derivative(widen(input), widen(y))); }}});
}

Tensor smooth(Unary operation, const Tensor& x, Tensor (*derivative)(const Tensor& x, const Tensor& y)) {
  return smooth(x, kernel::unary(operation, to_floating(x)), derivative);
}

// The rule of an operand of maximum or minimum.
Tensor share(const Tensor& g, const Tensor& lost, const Tensor& tied) {
  return where(lost, 0, where(tied, g / 2, g));
}

// Common powers are products and roots, which are faster, and exact for complex numbers too.
Tensor power(const Tensor& base, const Tensor& exponent) {
  if (exponent.is_number() && !is_integral(base.dtype())) {
    double n = reals_of(exponent)[0];
    Tensor x = widen(detach(base));
    if (n == 1) return x;
    if (n == 2) return x * x;
    if (n == 3) return x * x * x;
    if (n == 0.5) return sqrt(x);
    if (n == -0.5 || n == -1 || n == -2) return 1 / power(x, -n);
  }
  return combine(Binary::Pow, base, exponent);
}

}  // namespace

DType result_type(const Tensor& a, const Tensor& b) {
  if (standing(a) < standing(b)) return result_type(b, a);
  DType first = own_type(a), second = own_type(b);
  if (standing(a) == standing(b)) return promoted(first, second);
  if (category(second) <= category(first)) return first;
  return is_real(first) ? promoted(first, DType::C64) : second;
}

Tensor cast(const Tensor& x, DType type) {
  if (x.dtype() == type) return x.is_number() ? x.viewed_as({}) : x;
  return record(kernel::convert(x, type), {{x, unchanged}});
}

Tensor widen(const Tensor& x) {
  return is_half(x.dtype()) && !PlainArithmetic::holds() ? cast(x, DType::F32) : x;
}

Tensor to_floating(const Tensor& x) { return is_integral(x.dtype()) ? cast(x, default_type()) : x; }

Tensor operator-(const Tensor& x) {
  return record(kernel::unary(Unary::Neg, not_bool(x)), {{x, [](auto& g) { return -g; }}});
}

Tensor operator+(const Tensor& a, const Tensor& b) {
  return record(combine(Binary::Add, a, b), {{a, unchanged}, {b, unchanged}});
}

Tensor operator-(const Tensor& a, const Tensor& b) {
  return record(combine(Binary::Sub, not_bool(a), not_bool(b)),
                {{a, unchanged}, {b, [](auto& g) { return -g; }}});
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  auto times = [](const Tensor& other) { return [=](auto& g) { return g * conj(other); }; };
  return record(combine(Binary::Mul, a, b), {{a, times(b)}, {b, times(a)}});
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  DType type = result_type(a, b);
  Tensor y = combine(Binary::Div, a, b, is_integral(type) ? default_type() : type);
  return record(y,
                {{a, [=](auto& g) { return g / conj(b); }}, {b, [=](auto& g) { return -g * conj(y / b); }}});
}

Tensor pow(const Tensor& base, const Tensor& exponent) {
  Tensor y = cast(power(base, exponent), result_type(base, exponent));
  auto by_base = [=](const Tensor& g) {
    Tensor lower = exponent.is_number() ? Tensor(reals_of(exponent)[0] - 1) : exponent - 1;
    return where(exponent == 0, 0, g * conj(exponent * pow(base, lower)));
  };
  auto by_exponent = [=](const Tensor& g) {
    Tensor real = cast(exponent, real_type(exponent.dtype()));
    Tensor flat = (base == 0) & (real >= 0) & (real == exponent);
    return g * where(flat, 0, conj(y * log(cast(base, y.dtype()))));
  };
  return record(y, {{base, by_base}, {exponent, by_exponent}});
}

Tensor maximum(const Tensor& a, const Tensor& b) {
  return record(combine(Binary::Max, a, b), {{a, [=](auto& g) { return share(g, a < b, a == b); }},
                                             {b, [=](auto& g) { return share(g, b < a, a == b); }}});
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  return record(combine(Binary::Min, a, b), {{a, [=](auto& g) { return share(g, a > b, a == b); }},
                                             {b, [=](auto& g) { return share(g, b > a, a == b); }}});
}

Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high) {
  Tensor y = low.defined() ? combine(Binary::Max, x, low) : x;
  if (high.defined()) y = combine(Binary::Min, y, high);
  Tensor least = low.defined() ? low : -infinity, most = high.defined() ? high : infinity;
  return record(y, {{x, [=](auto& g) { return where((x >= least) & (x <= most), g, 0); }},
                    {low, [=](auto& g) { return where((x < least) & (least < most), g, 0); }},
                    {high, [=](auto& g) { return where((x > most) | (most < least), g, 0); }}});
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  require(condition.dtype() <= DType::U8, "a condition must be bool, not {}", name_of(condition.dtype()));
  DType type = result_type(a, b);
  return record(kernel::choose(condition, converted(a, type), converted(b, type)),
                {{a, [=](auto& g) { return where(condition, g, 0); }},
                 {b, [=](auto& g) { return where(condition, 0, g); }}});
}

Tensor abs(const Tensor& x) {
  Tensor y = converted(kernel::unary(Unary::Abs, not_bool(x)), real_type(x.dtype()));
  return record(y, {{x, [=](auto& g) { return g * sign(x); }}});
}

Tensor exp(const Tensor& x) {
  return smooth(Unary::Exp, x, [](auto&, auto& y) { return y; });
}
Tensor expm1(const Tensor& x) {
  return smooth(Unary::Expm1, x, [](auto&, auto& y) { return y + 1; });
}
Tensor log(const Tensor& x) {
  return smooth(Unary::Log, x, [](auto& x, auto&) { return 1 / x; });
}
Tensor log1p(const Tensor& x) {
  return smooth(Unary::Log1p, x, [](auto& x, auto&) { return 1 / (1 + x); });
}
Tensor sqrt(const Tensor& x) {
  return smooth(Unary::Sqrt, x, [](auto&, auto& y) { return 0.5 / y; });
}
Tensor sin(const Tensor& x) {
  return smooth(Unary::Sin, x, [](auto& x, auto&) { return cos(x); });
}
Tensor cos(const Tensor& x) {
  return smooth(Unary::Cos, x, [](auto& x, auto&) { return -sin(x); });
}
Tensor tanh(const Tensor& x) {
  return smooth(Unary::Tanh, x, [](auto&, auto& y) { return 1 - y * y; });
}

Tensor erf(const Tensor& x) {
  return smooth(Unary::Erf, x, [](auto& x, auto&) { return 2 / std::sqrt(pi) * exp(-(x * x)); });
}

Tensor rsqrt(const Tensor& input) {
  Tensor x = to_floating(detach(input));
  return smooth(input, cast(1 / sqrt(widen(x)), x.dtype()), [](auto&, auto& y) { return -0.5 * y * y * y; });
}

Tensor sigmoid(const Tensor& input) {
  Tensor x = to_floating(detach(input));
  return smooth(input, cast(1 / (1 + exp(-widen(x))), x.dtype()), [](auto&, auto& y) { return (1 - y) * y; });
}

Tensor conj(const Tensor& x) { return is_complex(x.dtype()) ? kernel::unary(Unary::Conj, x) : detach(x); }

Tensor sign(const Tensor& x) {
  if (is_complex(x.dtype())) return detach(where(x == 0, 0, x / abs(x)));
  return cast(x > 0, x.dtype()) - cast(x < 0, x.dtype());
}

Tensor floor(const Tensor& x) { return kernel::unary(Unary::Floor, x); }
Tensor trunc(const Tensor& x) { return kernel::unary(Unary::Trunc, x); }
Tensor round(const Tensor& x) { return kernel::unary(Unary::Round, x); }
Tensor fmod(const Tensor& a, const Tensor& b) { return combine(Binary::Fmod, a, b); }

Tensor quotient(const Tensor& a, const Tensor& b) {
  Tensor y = not_bool(combine(Binary::Div, a, b));
  return is_integral(y.dtype()) ? y : trunc(y);
}

Tensor operator==(const Tensor& a, const Tensor& b) { return relate(Comparison::Equal, a, b); }
Tensor operator!=(const Tensor& a, const Tensor& b) { return !(a == b); }
Tensor operator<(const Tensor& a, const Tensor& b) { return relate(Comparison::Less, a, b); }
Tensor operator<=(const Tensor& a, const Tensor& b) { return relate(Comparison::LessOrEqual, a, b); }
Tensor operator>(const Tensor& a, const Tensor& b) { return b < a; }
Tensor operator>=(const Tensor& a, const Tensor& b) { return b <= a; }
Tensor operator!(const Tensor& mask) { return kernel::compare(Comparison::Equal, mask, 0); }
Tensor operator&(const Tensor& a, const Tensor& b) { return combine(Binary::Min, a, b); }
Tensor operator|(const Tensor& a, const Tensor& b) { return combine(Binary::Max, a, b); }

}  // namespace ref
