// The same kernel with the C++ helper, and with a backward pass.
#include <cmath>

#include "nnparity.hpp"

struct Softplus : nnp::Module {
  explicit Softplus(const nnp::Build& build)
      : beta(build.args.get("beta", 1.0f)), threshold(build.args.get("threshold", 20.0f)) {}

  nnp::Value forward(nnp::Call& call) override {
    auto x = call.args.tensor<float>("input");
    auto y = call.allocate<float>(x.shape());
    for (int64_t i = 0; i < x.numel(); i++) {
      y[i] = beta * x[i] > threshold ? x[i] : std::log1p(std::exp(beta * x[i])) / beta;
    }
    return y;
  }

  std::optional<nnp::Gradients> backward(nnp::Call& call) override {
    auto x = call.args.tensor<float>("input"), dy = call.grad_output<float>();
    auto dx = call.allocate<float>(x.shape());
    for (int64_t i = 0; i < x.numel(); i++) {
      dx[i] = beta * x[i] > threshold ? dy[i] : dy[i] / (1 + std::exp(-beta * x[i]));
    }
    return nnp::Gradients{{{"input", dx}}, {}};
  }

  float beta, threshold;
};

const nnp_side* nnparity_side() {
  static nnp::Side side("softplus in C++", NNP_F32);
  return side.module<Softplus>("Softplus").table();
}
