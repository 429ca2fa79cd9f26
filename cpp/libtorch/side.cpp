// PyTorch's C++ frontend as a side. It is one translation unit, as each would parse libtorch's headers anew.
#include <ATen/Parallel.h>
#include <torch/autograd.h>
#include <torch/utils.h>
#include <torch/version.h>

#include "modules.hpp"

namespace {

bool lacks_kernel(const std::string& message) {
  for (std::string type : {"Half", "BFloat16", "Float", "Double", "Complex"}) {
    if (message.find("not implemented for '" + type) != std::string::npos) return true;
  }
  return false;
}

// Runs `body` with the default type of an instance, and takes libtorch's errors for its answers.
template <class Body>
auto in_libtorch(torch::ScalarType type, Body body) {
  torch::set_default_dtype(c10::scalarTypeToTypeMeta(c10::toRealValueType(type)));
  try {
    return body();
  } catch (const c10::Error& error) {
    std::string message = error.what_without_backtrace();
    throw nnp::Error(lacks_kernel(message) ? NNP_UNSUPPORTED : NNP_REJECTED, message);
  }
}

class Instance : public nnp::Module {
 public:
  explicit Instance(const nnp::Build& build) : type_(scalar_type(build.raw.dtype)) {
    torch::manual_seed(build.raw.seed);
    layer_ = in_libtorch(type_, [&] { return build_layer(build.raw.name, build.raw.args.map); });
    for (const auto& [name, tensor] : named_state()) {
      if (takes_gradient(tensor)) tensor.set_data(tensor.detach().to(type_));
      // A tensor that Python lacks stays as it is, and shows when the states are compared.
      const nnp_tensor* given = nnp_get_tensor(build.raw.state, name.c_str());
      if (given && borrow(*given).sizes() == tensor.sizes()) tensor.set_data(borrow(*given).clone());
    }
  }

  nnp::Value forward(nnp::Call& call) override {
    torch::manual_seed(call.raw.seed);
    torch::AutoGradMode grad_mode(call.raw.grad);
    layer_.module->train(call.training);
    Arguments arguments(call.raw.args.map, call.raw.grad);
    auto run = [&] { return layer_.forward(arguments); };
    Output output = in_libtorch(type_, [&] { return reading_all(arguments, run); });
    call.saved = Saved{arguments.differentiated, output.tensors};
    return output.value;
  }

  std::optional<nnp::Gradients> backward(nnp::Call& call) override {
    const auto& saved = std::any_cast<const Saved&>(call.saved);
    std::vector<Tensor> outputs, upstream;
    size_t next = 0;
    for (const Tensor& output : saved.outputs) {
      if (!takes_gradient(output)) continue;
      if (next == call.upstream.count) throw std::out_of_range("too few upstream gradients");
      const nnp_tensor& gradient = call.upstream.items[next++].as.tensor;
      if (!output.requires_grad()) continue;
      outputs.push_back(output);
      upstream.push_back(borrow(gradient));
    }
    layer_.module->zero_grad();
    if (!outputs.empty()) in_libtorch(type_, [&] { torch::autograd::backward(outputs, upstream); });

    nnp::Gradients gradients;
    auto report = [](nnp::Value::Entries& entries, const std::string& name, const Tensor& leaf) {
      if (leaf.grad().defined()) entries.emplace_back(name, to_value(leaf.grad()));
    };
    for (const auto& argument : saved.arguments) report(gradients.arguments, argument.name, argument.leaf);
    for (const auto& item : layer_.module->named_parameters())
      report(gradients.parameters, item.key(), item.value());
    return gradients;
  }

  std::optional<nnp::Value::Entries> state() override {
    auto parameters = layer_.module->named_parameters();
    nnp::Value::Entries entries;
    for (const auto& [name, tensor] : named_state()) {
      nnp::Value value = to_value(tensor);
      entries.emplace_back(name, parameters.contains(name) ? nnp::Value::parameter(value) : value);
    }
    return entries;
  }

 private:
  struct Saved {
    std::vector<Arguments::Differentiated> arguments;
    std::vector<Tensor> outputs;
  };

  std::vector<std::pair<std::string, Tensor>> named_state() const {
    auto state = layer_.module->named_parameters().pairs();
    for (auto& buffer : layer_.module->named_buffers().pairs()) state.push_back(buffer);
    return state;
  }

  torch::ScalarType type_;
  Layer layer_;
};

}  // namespace

const nnp_side* nnparity_side() {
  static nnp::Side side("libtorch " TORCH_VERSION,
                        NNP_F64 | NNP_F32 | NNP_F16 | NNP_BF16 | NNP_C64 | NNP_C128, NNP_CHANGES_ARGUMENTS);
  at::set_num_threads(1);
  for (const auto& entry : table()) side.module<Instance>(entry.first);
  return side.table();
}
