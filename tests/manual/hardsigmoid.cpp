// Hardsigmoid with ONNX's slope, for docs/known-differences.md.
#include <algorithm>

#include "nnparity.hpp"

const nnp_side* nnparity_side() {
  static nnp::Side side("my kernels", NNP_F64);
  side.module("Hardsigmoid", [](nnp::Call& call) {
    auto x = call.args.tensor<double>("input");
    auto y = call.allocate<double>(x.shape());
    for (int64_t i = 0; i < x.numel(); i++) y[i] = std::clamp(0.2 * x[i] + 0.5, 0.0, 1.0);
    return y;
  });
  return side.table();
}
