#include "host.hpp"

#include "abi.hpp"
#include "ops.hpp"

namespace ref {
namespace {

// A backward pass has another host than its forward pass had, so no rule may keep one.
const nnp_host* innermost_host = nullptr;

const nnp_host* host() {
  if (!innermost_host) broke("only a call can tap or delegate");
  return innermost_host;
}

// Calls `visit` with each tensor in a value, and its name.
void each_tensor(Value& value, const std::string& name,
                 const std::function<void(const std::string&, Value&)>& visit) {
  if (value.variable) visit(name, value);
  for (size_t i = 0; i < value.items.size(); i++) {
    std::string key = value.kind == Value::Map ? value.keys[i] : std::to_string(i);
    each_tensor(value.items[i], name.empty() ? key : name + "." + key, visit);
  }
}

std::vector<Value*> tensors_in(Value& value) {
  std::vector<Value*> found;
  each_tensor(value, "", [&](auto&, Value& tensor) { found.push_back(&tensor); });
  return found;
}

Tensor or_zeros(const Tensor& gradient, const Tensor& like) {
  return gradient.defined() ? gradient : zeros(like.shape(), like.dtype());
}

// The value's tensors, or those that the host wants in their place.
Tensors show(const std::string& name, Value value) {
  const nnp_value* offered = nullptr;
  nnp::check(host()->tap(host(), name.c_str(), &to_abi(value).raw(), &offered), "tap");
  Value other = offered ? Importer().value(*offered, name) : value;
  std::vector<Value*> olds = tensors_in(value), news = tensors_in(other);
  if (olds.size() != news.size()) broke("the replacement for `{}` has another structure", {name});
  Tensors chosen;
  for (size_t i = 0; i < olds.size(); i++) {
    const Tensor &old = olds[i]->variable->value, &now = news[i]->variable->value;
    if (now.shape() != old.shape()) {
      broke("the replacement for `{}` has the shape {}, not {}", {name, now.shape(), old.shape()});
    }
    chosen.push_back(cast(detach(now), old.dtype()));
  }
  return chosen;
}

// `tracked` says which of the tensors in `value` the gradients belong to.
Tensors show_gradients(const std::string& name, Value value, const Shape& tracked, const Tensors& arrived) {
  std::vector<Value*> places = tensors_in(value);
  Tensors all(places.size()), passed;
  for (size_t i = 0; i < tracked.size(); i++) all[tracked[i]] = arrived[i];
  for (size_t i = 0; i < all.size(); i++) *places[i] = or_zeros(all[i], places[i]->variable->value);
  all = show(name + ":grad", value);
  for (int64_t place : tracked) passed.push_back(all[place]);
  return passed;
}

}  // namespace

Host::Host(const nnp_host* raw) : outer_(innermost_host) { innermost_host = raw; }

Host::~Host() { innermost_host = outer_; }

Value Host::tap(const std::string& name, const Value& value) {
  Value result = value;
  std::vector<Value*> places = tensors_in(result);
  Tensors chosen = show(name, value), inputs, outputs;
  Shape tracked;
  for (size_t i = 0; i < places.size(); i++) {
    std::shared_ptr<Variable> old = places[i]->variable;
    places[i]->variable = std::make_shared<Variable>(Variable{chosen[i], old->strides, old});
    if (!is_variable(old->value)) continue;
    tracked.push_back(i);
    inputs.push_back(old->value);
    outputs.push_back(chosen[i]);
  }
  if (tracked.empty()) return result;
  outputs = Context::current().tape->record(
      outputs, inputs, [=](const Tensors& arrived) { return show_gradients(name, value, tracked, arrived); });
  for (size_t i = 0; i < tracked.size(); i++) places[tracked[i]]->variable->value = outputs[i];
  return result;
}

Value Host::delegate(const std::string& path, const Args& args, size_t positional) {
  Value sent = args.map();
  std::vector<std::string> names;
  Tensors inputs;
  each_tensor(sent, "", [&](const std::string& name, Value& tensor) {
    names.push_back(name);
    const Tensor& x = inputs.emplace_back(tensor.variable->value);
    tensor = unshared(x);
  });
  nnp::Value lent = to_abi(sent, Flags::WhereTracked);
  nnp_args raw{lent.raw().as.map, positional};
  const nnp_value* answer = nullptr;
  uint64_t call = 0;
  nnp::check(host()->delegate(host(), path.c_str(), &raw, &answer, &call), "delegate");

  Value result = Importer().value(*answer, path);
  Tape* tape = Context::current().tape;
  if (!tape) return result;
  std::vector<Value*> places;
  Tensors outputs;
  for (Value* place : tensors_in(result)) {
    if (is_integral(place->variable->value.dtype())) continue;
    places.push_back(place);
    outputs.push_back(place->variable->value);
  }
  Tensors joined = tape->record(outputs, inputs, [=](const Tensors& arrived) {
    Value upstream(Value::List, {});
    for (size_t i = 0; i < arrived.size(); i++) upstream.items.push_back(or_zeros(arrived[i], outputs[i]));
    const nnp_value* found = nullptr;
    nnp::check(host()->delegate_backward(host(), call, &to_abi(upstream).raw().as.list, &found),
               "delegate_backward");
    Args gradients(Importer().value(*found, path));
    Tensors passed;
    for (size_t i = 0; i < names.size(); i++) {
      const Tensor& gradient = passed.emplace_back(gradients.optional_tensor(names[i].c_str()));
      if (gradient.defined() && gradient.shape() != inputs[i].shape()) {
        broke("the gradient of `{}` from `{}` has the shape {}, not {}",
              {names[i], path, gradient.shape(), inputs[i].shape()});
      }
    }
    return passed;
  });
  for (size_t i = 0; i < places.size(); i++) *places[i] = joined[i];
  return result;
}

}  // namespace ref
