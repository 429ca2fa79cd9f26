#include "loss.hpp"

namespace ref {

std::string reduction_of(const Args& args) {
  auto holds = [&](const char* name) { return args.integer(name, 1) != 0; };
  if (args.has("size_average") || args.has("reduce")) {
    return !holds("reduce") ? "none" : holds("size_average") ? "mean" : "sum";
  }
  return args["reduction"].text == "elementwise_mean" ? "mean"
                                                      : args.choice("reduction", {"mean", "sum", "none"});
}

Tensor reduced(const Args& args, const Tensor& losses, DType type) {
  std::string reduction = reduction_of(args);
  return cast(reduction == "none" ? losses : reduction == "sum" ? sum(losses) : mean(losses), type);
}

void set_up_weights(Module& module) {
  for (const char* name : {"weight", "pos_weight"}) {
    module.add_buffer(name, module.options.optional_tensor(name));
  }
}

}  // namespace ref
