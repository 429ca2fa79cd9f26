// A Conv1d that ignores the stride in all groups but the first, for docs/sweep.md.
#include "nnparity.hpp"

static nnp::Value convolve(nnp::Call& call) {
  const nnp::Args& options = call.build.args;
  auto x = call.args.tensor<double>("input"), w = call.build.state.tensor<double>("weight");
  auto bias = call.build.state.optional<nnp::View<double>>("bias");
  const nnp_value* named = options.find("padding");
  if ((named && named->kind == NNP_STRING) || options.get<std::string>("padding_mode", "zeros") != "zeros") {
    nnp::unsupported("that padding");
  }
  int64_t stride = options.per_axis("stride", 1, 1)[0], padding = options.per_axis("padding", 1, 0)[0];
  int64_t dilation = options.per_axis("dilation", 1, 1)[0], groups = options.get<int64_t>("groups", 1);

  nnp::Shape shape = x.shape();
  int64_t length = shape.back() = (x.size(-1) + 2 * padding - dilation * (w.size(2) - 1) - 1) / stride + 1;
  int64_t channels = shape[shape.size() - 2] = w.size(0);
  auto y = call.allocate<double>(shape);
  for (int64_t i = 0; i < y.numel(); i++) {
    int64_t sample = i / length / channels, out = i / length % channels, group = out / (channels / groups);
    y[i] = bias ? (*bias)[out] : 0;
    for (int64_t in = 0; in < w.size(1); in++) {
      int64_t row = sample * x.size(-2) + group * w.size(1) + in;
      for (int64_t k = 0; k < w.size(2); k++) {
        int64_t at = i % length * (group == 0 ? stride : 1) + k * dilation - padding;
        if (at >= 0 && at < x.size(-1)) y[i] += w(out, in, k) * x[row * x.size(-1) + at];
      }
    }
  }
  return y;
}

const nnp_side* nnparity_side() {
  static nnp::Side side("my kernels", NNP_F64);
  return side.module("Conv1d", convolve).table();
}
