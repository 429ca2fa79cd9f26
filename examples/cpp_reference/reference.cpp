// Snake, an activation that PyTorch lacks: x + sin(alpha x)^2 / alpha, with one alpha for each column.
#include <cmath>

#include "nnparity.hpp"

class Snake : public nnp::Module {
 public:
  explicit Snake(const nnp::Build& build) : alpha_(build.args.get<int64_t>("channels"), 1.0f) {
    if (build.state.find("alpha")) alpha_ = build.state.tensor<float>("alpha").to_vector();
  }

  nnp::Value forward(nnp::Call& call) override {
    auto x = call.args.tensor<float>("0");
    if (x.ndim() != 2 || x.size(1) != channels()) nnp::reject("the input must be [batch, channels]");
    auto phase = call.allocate<float>(x.shape()), y = call.allocate<float>(x.shape());
    for (int64_t i = 0; i < x.numel(); i++) {
      double alpha = alpha_[i % channels()], sine = std::sin(alpha * x[i]);
      phase[i] = alpha * x[i];
      y[i] = x[i] + sine * sine / alpha;
    }
    call.tap("phase", phase);
    return y;
  }

  std::optional<nnp::Gradients> backward(nnp::Call& call) override {
    auto x = call.args.tensor<float>("0"), dy = call.grad_output<float>();
    auto dx = call.allocate<float>(x.shape());
    std::vector<float> dalpha(channels());
    for (int64_t i = 0; i < x.numel(); i++) {
      double alpha = alpha_[i % channels()], sine = std::sin(alpha * x[i]);
      double slope = 2 * sine * std::cos(alpha * x[i]);
      dx[i] = dy[i] * (1 + slope);
      dalpha[i % channels()] += dy[i] * (slope * x[i] - sine * sine / alpha) / alpha;
    }
    return nnp::Gradients{{{"0", dx}}, {{"alpha", nnp::Value::tensor(dalpha, {channels()})}}};
  }

  // The harness learns from this what state to draw.
  std::optional<nnp::Value::Entries> state() override {
    return nnp::Value::Entries{{"alpha", nnp::Value::parameter(nnp::Value::tensor(alpha_, {channels()}))}};
  }

 private:
  int64_t channels() const { return alpha_.size(); }
  std::vector<float> alpha_;
};

const nnp_side* nnparity_side() {
  static nnp::Side side("Snake in C++", NNP_F32);
  side.module<Snake>("Snake");
  return side.table();
}
