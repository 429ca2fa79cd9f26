// Keys's cubic convolution kernel, which both interpolate and grid_sample use.
#pragma once

#include "../../ops.hpp"

namespace ref {

// The weight of a sample at a distance of up to 2. `a` is the kernel's slope at distance 1.
inline Tensor cubic_weight(const Tensor& distance, double a) {
  const Tensor& d = distance;
  return where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, ((a * d - 5 * a) * d + 8 * a) * d - 4 * a);
}

}  // namespace ref
