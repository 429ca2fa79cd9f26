// Kernels that work element by element.
#include <cmath>

#include "generic.hpp"

namespace ref::kernel {
namespace {

[[noreturn]] void reject_type(DType type) { reject("this operation takes no {} tensor", {name_of(type)}); }

template <class T>
void apply(Unary operation, const Tensor& x, Tensor& y) {
  auto each = [from = x.data<T>(), to = y.data<T>(), count = x.numel()](auto function) {
    for (int64_t i = 0; i < count; i++) to[i] = function(from[i]);
  };
  auto negated = [](T value) { return T(-Wrapping<T>(value)); };
  if (operation == Unary::Neg) return each(negated);
  if constexpr (std::is_integral_v<T>) {
    if (operation == Unary::Abs) return each([&](T value) { return value < 0 ? negated(value) : value; });
  } else {
    if (operation == Unary::Abs) return each([](T value) { return std::abs(value); });
    if (operation == Unary::Exp) return each([](T value) { return std::exp(value); });
    if (operation == Unary::Log) return each([](T value) { return std::log(value); });
    if (operation == Unary::Sqrt) return each([](T value) { return std::sqrt(value); });
    if (operation == Unary::Sin) return each([](T value) { return std::sin(value); });
    if (operation == Unary::Cos) return each([](T value) { return std::cos(value); });
    if (operation == Unary::Tanh) return each([](T value) { return std::tanh(value); });
  }
  if constexpr (complex_v<T>) {
    if (operation == Unary::Conj) return each([](T value) { return std::conj(value); });
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (operation == Unary::Expm1) return each([](T value) { return std::expm1(value); });
    if (operation == Unary::Log1p) return each([](T value) { return std::log1p(value); });
    if (operation == Unary::Erf) return each([](T value) { return std::erf(value); });
    if (operation == Unary::Floor) return each([](T value) { return std::floor(value); });
    if (operation == Unary::Trunc) return each([](T value) { return std::trunc(value); });
    if (operation == Unary::Round) return each([](T value) { return std::nearbyint(value); });
  }
  reject_type(x.dtype());
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
  uint64_t result = 1;
  for (uint64_t square = base; exponent > 0; exponent /= 2, square *= square) {
    if (exponent % 2) result *= square;
  }
  return static_cast<int64_t>(result);
}

// Rounds towards zero.
int64_t integer_quotient(int64_t a, int64_t b) {
  require(b != 0, "integer division by zero");
  return b == -1 ? static_cast<int64_t>(-static_cast<uint64_t>(a)) : a / b;
}

// Sets one run of y to function(a, b).
template <class T, class Out>
auto pairs(const Run& run, const Tensor& a, const Tensor& b, Tensor& y) {
  return [run, left = a.data<T>() + run.start[0], right = b.data<T>() + run.start[1],
          to = y.data<Out>() + run.out](auto function) {
    auto loop = [&, count = run.count](auto left_step, auto right_step) {
      for (int64_t i = 0; i < count; i++) to[i] = function(left[i * left_step], right[i * right_step]);
    };
    // With constant steps, the compiler can vectorise the loop.
    if constexpr (std::is_floating_point_v<T>) {
      if (run.step[0] == 1 && run.step[1] == 1) return loop(std::true_type(), std::true_type());
      if (run.step[0] == 1 && run.step[1] == 0) return loop(std::true_type(), std::false_type());
      if (run.step[0] == 0 && run.step[1] == 1) return loop(std::false_type(), std::true_type());
    }
    loop(run.step[0], run.step[1]);
  };
}

template <class T>
void apply(Binary operation, const Run& run, const Tensor& left, const Tensor& right, Tensor& y) {
  auto each = pairs<T, T>(run, left, right, y);
  using W = Wrapping<T>;
  if (operation == Binary::Add) return each([](W a, W b) { return T(a + b); });
  if (operation == Binary::Sub) return each([](W a, W b) { return T(a - b); });
  if (operation == Binary::Mul) return each([](W a, W b) { return T(a * b); });
  if constexpr (std::is_integral_v<T>) {
    if (operation == Binary::Div) return each(integer_quotient);
    if (operation == Binary::Pow) return each(integer_power);
    if (operation == Binary::Fmod) {
      return each([](T a, T b) { return T(W(a) - W(b) * integer_quotient(a, b)); });
    }
  } else {
    if (operation == Binary::Div) return each([](T a, T b) { return a / b; });
    if (operation == Binary::Pow) return each([](T a, T b) { return b == T(0) ? T(1) : std::pow(a, b); });
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (operation == Binary::Fmod) return each([](T a, T b) { return std::fmod(a, b); });
  }
  if constexpr (!complex_v<T>) {
    if (operation == Binary::Max) return each([](T a, T b) { return a < b || std::isnan(b) ? b : a; });
    if (operation == Binary::Min) return each([](T a, T b) { return b < a || std::isnan(b) ? b : a; });
  }
  reject_type(left.dtype());
}

template <class T>
void apply(Comparison comparison, const Run& run, const Tensor& left, const Tensor& right, Tensor& y) {
  auto each = pairs<T, int64_t>(run, left, right, y);
  if (comparison == Comparison::Equal) return each(std::equal_to<T>());
  if constexpr (!complex_v<T>) {
    return comparison == Comparison::Less ? each(std::less<T>()) : each(std::less_equal<T>());
  }
  reject_type(left.dtype());
}

template <class Operation>
Tensor combine(Operation operation, const Tensor& a, const Tensor& b, DType type) {
  Shape shape = broadcast(a.shape(), b.shape());
  Tensor y(type, shape);
  for_each_run(shape, {broadcast_strides(a.shape(), shape), broadcast_strides(b.shape(), shape)},
               [&](const Run& run) {
                 dispatch(a.dtype(), [&](auto zero) { apply<decltype(zero)>(operation, run, a, b, y); });
               });
  return y;
}

}  // namespace

Tensor unary(Unary operation, const Tensor& x) {
  Tensor y(x.dtype(), x.shape());
  dispatch(x.dtype(), [&](auto zero) { apply<decltype(zero)>(operation, x, y); });
  if (operation >= Unary::Exp && operation <= Unary::Erf) PlainArithmetic::approximate(y);
  round_in_place(y);
  return y;
}

Tensor binary(Binary operation, const Tensor& a, const Tensor& b, DType type) {
  Tensor y = combine(operation, a, b, type);
  if (operation == Binary::Pow) PlainArithmetic::approximate(y);
  round_in_place(y);
  return y;
}

Tensor compare(Comparison comparison, const Tensor& a, const Tensor& b) {
  return combine(comparison, a, b, DType::Bool);
}

Tensor choose(const Tensor& condition, const Tensor& a, const Tensor& b) {
  Shape shape = broadcast(condition.shape(), broadcast(a.shape(), b.shape()));
  Tensor y(a.dtype(), shape);
  auto strides = [&](const Tensor& x) { return broadcast_strides(x.shape(), shape); };
  for_each_run(shape, {strides(condition), strides(a), strides(b)}, [&](const Run& run) {
    dispatch(a.dtype(), [&](auto zero) {
      using T = decltype(zero);
      const int64_t* holds = condition.data<int64_t>() + run.start[0];
      const T *yes = a.data<T>() + run.start[1], *no = b.data<T>() + run.start[2];
      T* to = y.data<T>() + run.out;
      for (int64_t i = 0; i < run.count; i++) {
        // A branch would be mispredicted half the time.
        T both[] = {no[i * run.step[2]], yes[i * run.step[1]]};
        to[i] = both[holds[i * run.step[0]] != 0];
      }
    });
  });
  return y;
}

}  // namespace ref::kernel
