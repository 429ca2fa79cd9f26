#include "tracer.hpp"

#include "host.hpp"

namespace ref {
namespace {

Tracer* innermost_tracer = nullptr;

bool is_description(const Value& value) { return value.kind == Value::Map && Args(value).has("module_name"); }

// A Sequential's layers are among its options, or in the one ordered dict that it was given.
Args given_layers(const Module& parent) {
  const Value& first = parent.options["0"];
  return first.kind == Value::Map && !is_description(first) ? Args(first) : parent.options;
}

Value description_of(const Value& given) {
  return is_description(given) && Args(given)["module_name"].text != "Sequential" ? given : Value();
}

bool are_one_tensor(const Value& a, const Value& b) {
  if (!a.variable || !b.variable) return false;
  const Tensor &x = a.variable->value, &y = b.variable->value;
  return x.data<void>() == y.data<void>() && x.slot == y.slot && x.shape() == y.shape();
}

}  // namespace

Tracer::Tracer(const Module& root) {
  add_children(root, "");
  outer_ = innermost_tracer;
  innermost_tracer = this;
}

Tracer::~Tracer() { innermost_tracer = outer_; }

void Tracer::add_children(const Module& parent, const std::string& prefix) {
  Args layers = given_layers(parent);
  for (const Module& child : parent.children) {
    modules_[&child] = {prefix + child.name, description_of(layers[child.name.c_str()])};
    add_children(child, prefix + child.name + ".");
  }
}

Value Tracer::call(const Module& module, const Args& args, const std::function<Value(const Args&)>& forward) {
  if (!innermost_tracer || !innermost_tracer->modules_.count(&module)) return forward(args);
  auto& [path, description, calls] = innermost_tracer->modules_[&module];
  std::string name = calls ? path + "#" + std::to_string(calls) : path;
  calls++;
  if (description.kind != Value::None) Host::tap(name + ":module", description);
  Value given = args.map();
  if (!given.items.empty()) {
    Value first = given.items[0];
    given.items[0] = Host::tap(name + ":in", first);
    // Self-attention passes its input three times.
    for (size_t i = 1; i < given.items.size(); i++) {
      if (are_one_tensor(given.items[i], first)) given.items[i] = given.items[0];
    }
  }
  return Host::tap(name, forward(Args(given)));
}

}  // namespace ref
