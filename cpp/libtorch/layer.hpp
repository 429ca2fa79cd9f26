// A torch::nn module together with the way to call it, and the table of those that can be built.
#pragma once

#include <torch/nn/module.h>

#include "arguments.hpp"

namespace nn = torch::nn;

struct Layer {
  std::shared_ptr<nn::Module> module;
  std::function<Output(Arguments&)> forward;
};

using Table = std::map<std::string, Layer (*)(Arguments&)>;

const Table& table();

// Runs `body`, which reads from `arguments`. An option that C++ lacks explains a failure best.
template <class Body>
auto reading_all(Arguments& arguments, Body body) {
  try {
    auto result = body();
    arguments.refuse_the_rest();
    return result;
  } catch (const c10::Error&) {
    arguments.refuse_the_rest();
    throw;
  }
}

inline Layer build_layer(const std::string& name, nnp_map args) {
  auto found = table().find(name);
  if (found == table().end()) nnp::unsupported("the libtorch side has no `" + name + "`");
  Arguments given(args);
  return reading_all(given, [&] { return found->second(given); });
}

inline bool is_module(const nnp_value& value) {
  return value.kind == NNP_MAP && nnp_get(&value.as.map, "module_name");
}

// A module that was given as an argument.
inline Layer build_nested(const nnp_value* value) {
  if (!value || !is_module(*value)) nnp::unsupported("the C++ frontend takes only a module here");
  return build_layer(nnp_get(&value->as.map, "module_name")->as.string.text,
                     nnp_get(&value->as.map, "args")->as.map);
}

template <class Impl>
std::shared_ptr<Impl> build_nested(const nnp_value* value, const std::string& expected) {
  auto module = std::dynamic_pointer_cast<Impl>(build_nested(value).module);
  if (!module) nnp::unsupported("the libtorch side takes only a " + expected + " here");
  return module;
}
