#include "../plain.hpp"

#include "../half.hpp"

namespace ref {
namespace {

// The host never enters a library from two threads at once.
PlainArithmetic* innermost_arithmetic = nullptr;

}  // namespace

PlainArithmetic::PlainArithmetic(bool is_asked_for, uint64_t seed)
    : is_asked_for_(is_asked_for), random_state_(seed), outer_(innermost_arithmetic) {
  innermost_arithmetic = this;
}

PlainArithmetic::~PlainArithmetic() { innermost_arithmetic = outer_; }

bool PlainArithmetic::holds() { return innermost_arithmetic && innermost_arithmetic->is_asked_for_; }

// The upper half of a linear congruential generator.
uint32_t PlainArithmetic::random_bits() {
  uint64_t& state = innermost_arithmetic->random_state_;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

void PlainArithmetic::round(Tensor& x) {
  uint32_t dropped = x.dtype() == DType::BF16 ? 0xffff : 0x1fff;
  for (float *at = x.data<float>(), *end = at + x.numel(); at < end; at++) {
    if (std::isfinite(*at)) *at = float_of((bits_of(*at) + (random_bits() >> 16 & dropped)) & ~dropped);
  }
}

void PlainArithmetic::approximate(Tensor& x) {
  if (!holds() || working_type(x.dtype()) != DType::F32) return;
  // By up to two steps of f32 either way.
  for (float *at = x.data<float>(), *end = at + x.numel(); at < end; at++) {
    *at = static_cast<float>(*at * (1 + static_cast<int32_t>(random_bits()) * 0x1p-53));
  }
}

double PlainArithmetic::constant(double number) {
  // A small number that 1 - x gives exactly has fewer digits than other doubles, and more than a float.
  bool is_difference = number > 1e-6 && number < 1.0 / 64 && 1 - (1 - number) == number;
  is_difference &= double{static_cast<float>(number)} != number;
  return holds() && is_difference ? 1 - double{static_cast<float>(1 - number)} : number;
}

}  // namespace ref
