// Taps around the submodules of a catalog module, such as the layers of a Sequential.
#pragma once

#include <functional>
#include <map>

#include "module.hpp"

namespace ref {

// Holds from its construction to its destruction.
class Tracer {
 public:
  explicit Tracer(const Module& root);
  Tracer(const Tracer&) = delete;
  ~Tracer();

  // Runs `forward`, between taps if the module is being traced.
  static Value call(const Module& module, const Args& args, const std::function<Value(const Args&)>& forward);

 private:
  struct Traced {
    std::string path;
    Value description;  // None unless its parent was given it as an argument.
    int calls = 0;
  };

  void add_children(const Module& parent, const std::string& prefix);

  std::map<const Module*, Traced> modules_;
  Tracer* outer_;
};

}  // namespace ref
