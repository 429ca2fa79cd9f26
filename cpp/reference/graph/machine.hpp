// Runs a program's graphs, as docs/graphs.md specifies.
#pragma once

#include "../value.hpp"
#include "program.hpp"

namespace ref::graph {

// In calls.cpp, objects.cpp, numbers.cpp and arrays.cpp.
extern const std::vector<Operation> call_operations, object_operations, number_operations, array_operations;

class Machine {
 public:
  explicit Machine(const nnp_value& encoded);

  // ---- From outside (calls.cpp) ----

  // Takes every array off the tape that it is on.
  void forget_tape() { tape_++; }
  // Calls a method of the entry. A fault says where it arose.
  Value enter(const char* method, const std::vector<Value>& arguments);

  // ---- Calls (calls.cpp) ----

  // The keywords name the last arguments.
  Item call(Item callee, Items arguments, const Items& keywords = {});
  Item bind(const Item& function, const Item& x);
  const Graph& graph(const Item& index) const;
  // Counts towards the limit of one call from outside.
  void spend(size_t steps);

  // ---- Objects (objects.cpp) ----

  Item make(Item::Kind kind, Items items = {});
  Item type_of(const Item& x) const;
  // For a message.
  std::string describe(const Item& x) const;
  // Null if there is none.
  const Item* method(const Item& x, const Item& name) const;
  // For a node that does not apply to its inputs: the call of the first one's special method.
  Item special(const Node& node, const Items& inputs);

  // ---- Plain values (arrays.cpp) ----

  // Each array gets a variable of its own, so a change to one reaches nothing else.
  Value plain(const Item& item, int depth = 0);
  // A variable that comes twice becomes one array.
  Item item(const Value& value);

 private:
  using Arrays = std::unordered_map<const Variable*, Item>;

  Item item(const Value& value, Arrays& made, int depth);
  Items parameters(const Cell& function, Items arguments, const Items& keywords);
  Item run(const Graph& graph, Items registers);

  Program program_;
  uint64_t tape_ = 1;
  size_t steps_ = 0;
  int depth_ = 0;
  int64_t line_ = 0;  // Of the innermost running node that has one. A fault leaves it as it is.
};

// The attribute of an object or of its nearest ancestor that has it. Null if there is none.
const Item* find(const Item& x, const Item& name);

// Refuses a sequence or a string that would be too long.
void limit_length(uint64_t length);

}  // namespace ref::graph
