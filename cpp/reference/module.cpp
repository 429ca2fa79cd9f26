#include "module.hpp"

#include <algorithm>
#include <map>

#include "kernels.hpp"
#include "ops.hpp"
#include "tracer.hpp"

namespace ref {
namespace {

using Registry = std::map<std::string, Entry>;

// In functions, so that they exist before the first Family does.
Registry& modules() {
  static Registry registry;
  return registry;
}

Registry& functions() {
  static Registry registry;
  return registry;
}

void enter(Registry& registry, const char* pattern, const Entry& entry) {
  if (!pattern) return;
  for (char rank : {'1', '2', '3'}) {
    std::string name = pattern;
    std::replace(name.begin(), name.end(), '#', rank);
    registry.emplace(name, entry);
  }
}

// Finds an entry, and adds the rank in its name to the arguments.
const Entry& look_up(const Registry& registry, const std::string& name, Args& args) {
  auto found = registry.find(name);
  if (found == registry.end()) unsupported("`{}` is not implemented", {name});
  size_t digit = name.find_first_of("123");
  if (digit == name.size() - 2 && name.back() == 'd') args.set("rank", name[digit] - '0');
  return found->second;
}

std::vector<std::string> names_in(const Registry& registry) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : registry) names.push_back(name);
  return names;
}

// Gives each argument that came by position its name from a list with spaces between.
Args named(const Args& args, const std::string& names) {
  Value map = args.map();
  size_t from = 0;
  for (size_t i = 0; i < map.keys.size() && map.keys[i] == std::to_string(i); i++) {
    require(from < names.size(), "too many arguments for forward({})", names);
    size_t end = std::min(names.find(' ', from), names.size());
    map.keys[i] = names.substr(from, end - from);
    from = end + 1;
  }
  return Args(map);
}

}  // namespace

Family::Family(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) {
    enter(modules(), entry.module, entry);
    enter(functions(), entry.function, entry);
  }
}

std::vector<std::string> module_names() { return names_in(modules()); }

std::vector<std::string> function_names() { return names_in(functions()); }

Value call_function(const std::string& name, Args args) { return look_up(functions(), name, args).run(args); }

Module::Module(const std::string& type, const Args& given) : options(given) {
  entry_ = look_up(modules(), type, options);
  if (entry_.set_up) entry_.set_up(*this);
}

Module::Module(const Value& description)
    : Module(Args(description)["module_name"].text, Args(Args(description)["args"])) {}

Module::Module() = default;
Module::Module(Module&&) noexcept = default;
Module::~Module() = default;

Value Module::description(const std::string& type, const Args& options) {
  return Args{{"module_name", type.c_str()}, {"args", options.map()}}.map();
}

Module Module::clone() const {
  Module copy;
  copy.options = options;
  copy.training = training;
  copy.entry_ = entry_;
  copy.methods_ = methods_;
  for (const State& own : state_) {
    // The host takes tensors that share their elements for tied ones.
    const Tensor& value = own.tensor.variable->value;
    copy.state_.push_back({own.name, kernel::convert(value, value.dtype()), own.is_parameter});
  }
  for (const Module& child : children) copy.add_child(child.name, child.clone());
  return copy;
}

void Module::add_parameter(const std::string& name, const Tensor& initial) {
  state_.push_back({name, cast(initial, Context::current().dtype), true});
}

void Module::add_buffer(const std::string& name, const Tensor& initial) {
  if (initial.defined()) state_.push_back({name, initial, false});
}

void Module::set_state(const std::string& name, const Tensor& value, bool is_parameter) {
  auto old = std::find_if(state_.begin(), state_.end(), [&](const State& own) { return own.name == name; });
  (old == state_.end() ? state_.emplace_back() : *old) = {name, value, is_parameter};
}

Module& Module::add_child(const std::string& name, Module child) {
  child.name = name;
  return children.emplace_back(std::move(child));
}

void Module::add_method(const char* name, Method method) { methods_.emplace_back(name, method); }

Value Module::call(const Args& args) {
  return Tracer::call(*this, args, [this](const Args& given) { return run("forward", given); });
}

Tensor Module::operator()(const Tensor& input) { return call({{"0", input}}).as_tensor("output"); }

Value Module::call_path(const std::string& path, const Args& args) {
  if (path.empty()) return call(args);
  size_t dot = path.find('.');
  Module* next = find_child(path.substr(0, dot));
  return next ? next->call_path(dot == path.npos ? "" : path.substr(dot + 1), args) : run(path, args);
}

Value Module::run(const std::string& method, const Args& args) {
  Args given = method == "forward" ? named(args, entry_.inputs) : args;
  for (const auto& [name, body] : methods_) {
    if (name == method) return body(*this, given);
  }
  require(method == "forward" && entry_.run, "there is no submodule or method `{}`", method);
  Args all = options;
  all.set("bias", {});  // As an option it only says whether there is such state.
  for (const State& own : state_) all.set(own.name, own.tensor);
  all.set("training", training);
  all.update(given);
  return entry_.run(all);
}

void Module::set_training(bool on) {
  training = on;
  for (Module& child : children) child.set_training(on);
}

Module* Module::find_child(const std::string& name) {
  for (Module& child : children) {
    if (child.name == name) return &child;
  }
  return nullptr;
}

Module& Module::child(const std::string& name) {
  Module* found = find_child(name);
  require(found, "there is no submodule `{}`", name);
  return *found;
}

Tensor Module::own_state(const std::string& name) const {
  for (const State& own : state_) {
    if (own.name == name) return own.tensor.variable->value;
  }
  return {};
}

std::vector<std::pair<std::string, Module::State*>> Module::state_dict() {
  std::vector<std::pair<std::string, State*>> all;
  for (State& own : state_) all.emplace_back(own.name, &own);
  for (Module& child : children) {
    for (auto& [path, state] : child.state_dict()) all.emplace_back(child.name + "." + path, state);
  }
  return all;
}

}  // namespace ref
