// Modules, and the registry in which they and the functions are found by name.
#pragma once

#include "value.hpp"

namespace ref {

class Module;

using Function = Value (*)(const Args&);

// A module, a function, or a module with the function behind it.
//
// Most modules are their function, given the call's arguments together with the constructor's options,
// the module's own state by name, and `training`. A `#` in the names stands for each rank from 1 to 3.
struct Entry {
  const char* module;
  const char* function;
  Function run;
  // Checks options, and adds state, children and methods.
  void (*set_up)(Module&) = nullptr;
  // The names of the module's forward arguments, with spaces between.
  const char* inputs = "input";
};

// Each file in layers/ has one of these, which registers its entries as the library is loaded.
struct Family {
  Family(std::initializer_list<Entry> entries);
};

std::vector<std::string> module_names();
std::vector<std::string> function_names();
Value call_function(const std::string& name, Args args);

class Module {
 public:
  // Gets only the call's arguments.
  using Method = Value (*)(Module&, const Args&);

  struct State {
    std::string name;
    Value tensor;
    bool is_parameter;
  };

  // A module that only holds children, as a ModuleList does.
  Module();
  Module(const std::string& type, const Args& options);
  // From a module that was given as an argument.
  explicit Module(const Value& description);
  Module(Module&&) noexcept;
  ~Module();

  // A module as an argument.
  static Value description(const std::string& type, const Args& options);

  // With state of its own, of the same values.
  Module clone() const;

  // ---- Setting up ----

  // In the type of the instance.
  void add_parameter(const std::string& name, const Tensor& initial);
  // An undefined tensor adds nothing.
  void add_buffer(const std::string& name, const Tensor& initial);
  // Adds or replaces state, for a module that makes it in its calls.
  void set_state(const std::string& name, const Tensor& value, bool is_parameter = false);
  Module& add_child(const std::string& name, Module child);
  // "forward" takes the place of the entry's function.
  void add_method(const char* name, Method method);

  // ---- Running ----

  // Every call of a module comes through here. Arguments named "0", "1" are given by position.
  Value call(const Args& args);
  // With one tensor, for one tensor.
  Tensor operator()(const Tensor& input);
  // Calls the submodule or method at a path such as "layers.0" or "head.forward".
  Value call_path(const std::string& path, const Args& args);
  void set_training(bool training);

  // Null if there is none.
  Module* find_child(const std::string& name);
  Module& child(const std::string& name);
  // Undefined if there is none.
  Tensor own_state(const std::string& name) const;
  // Its own state and all its descendants', by path, in the order of PyTorch's state_dict.
  std::vector<std::pair<std::string, State*>> state_dict();

  std::string name;  // In its parent.
  Args options;
  bool training = true;
  bool takes_any_state = false;  // As an optimiser does, whose state has the shape of its gradient.
  std::vector<Module> children;

 private:
  Value run(const std::string& method, const Args& args);

  Entry entry_{};
  std::vector<State> state_;
  std::vector<std::pair<std::string, Method>> methods_;
};

}  // namespace ref
