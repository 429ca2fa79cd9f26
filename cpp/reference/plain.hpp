// Plain arithmetic: how the least careful fair implementation computes. The host asks for it in order to
// measure how far such a one may be from the exact result.
#pragma once

#include <cstdint>

#include "tensor.hpp"

namespace ref {

// Holds from its construction to its destruction. Meanwhile sums run from left to right, half types are
// rounded after each operation, and functions such as exp are approximate.
class PlainArithmetic {
 public:
  PlainArithmetic(bool is_asked_for, uint64_t seed);
  PlainArithmetic(const PlainArithmetic&) = delete;
  ~PlainArithmetic();

  static bool holds();

  // Rounds each element up or down at random, to the digits of its half type. The range stays that of
  // f32, because an overflow along the way is a mistake and no rounding.
  static void round(Tensor& x);
  // Moves each element as a good polynomial would.
  static void approximate(Tensor& x);
  // The number, or for one such as 1 - 0.999, what it is when the subtraction is done in f32.
  static double constant(double number);

 private:
  static uint32_t random_bits();

  bool is_asked_for_;
  uint64_t random_state_;
  PlainArithmetic* outer_;
};

}  // namespace ref
