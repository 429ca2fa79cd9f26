// Modules that hold others, or nothing.
#include "../layer.hpp"

namespace ref {
namespace {

Value identity(const Args& args) { return args["input"]; }

Value sequential(Module& module, const Args& args) {
  Value x = args["input"];
  for (Module& layer : module.children) x = layer.call({{"0", x}});
  return x;
}

void set_up_sequential(Module& module) {
  const Value& first = module.options["0"];
  bool is_ordered_dict = first.kind == Value::Map && !Args(first).has("module_name");
  const Value& layers = is_ordered_dict ? first : module.options.map();
  for (size_t i = 0; i < layers.items.size(); i++) module.add_child(layers.keys[i], Module(layers.items[i]));
  module.add_method("forward", sequential);
}

// The harness's own example. Only the Rust side's depends on has_parity.
Value sample(Module& module, const Args& args) {
  Tensor x = args.tensor("x"), y = x + 2 * module.own_state("param");
  Module* submodule = module.find_child("submodule");
  return submodule ? y + (*submodule)(x) : y;
}

void set_up_sample(Module& module) {
  module.add_parameter("param", full({3, 4}, 1, DType::F64));
  if (module.options.flag("has_submodule", false)) module.add_child("submodule", Module("SampleModule", {}));
  module.add_method("forward", sample);
}

const Family family{
    {"Identity", nullptr, identity},
    {"SampleModule", nullptr, nullptr, set_up_sample, "x"},
    {"Sequential", nullptr, nullptr, set_up_sequential},
};

}  // namespace
}  // namespace ref
