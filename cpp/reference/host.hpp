// What the host does for a running call, as operations on the tape.
#pragma once

#include "../include/nnparity.h"
#include "value.hpp"

namespace ref {

// Holds from its construction to its destruction. Hosts nest, as one may call back in.
class Host {
 public:
  explicit Host(const nnp_host* raw);
  Host(const Host&) = delete;
  ~Host();

  // Shows a value, and later its gradient. Returns what to go on with: a change to that reaches `value`.
  static Value tap(const std::string& name, const Value& value);
  // Calls a submodule that runs elsewhere.
  static Value delegate(const std::string& path, const Args& args, size_t positional);

 private:
  const nnp_host* outer_;
};

}  // namespace ref
