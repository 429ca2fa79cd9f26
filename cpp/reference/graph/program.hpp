// A program as docs/graphs.md encodes it, checked so that it can run without a look at its structure.
#pragma once

#include "../../include/nnparity.h"
#include "item.hpp"

namespace ref::graph {

class Machine;
struct Node;

// What any node but those of control flow does.
struct Operation {
  const char* name;
  int inputs;  // A negative number n means at least ~n.
  Item (*run)(Machine&, const Node&, Items& inputs);
};

constexpr int at_least(int count) { return ~count; }

struct Operand {
  bool is_constant;
  size_t source;  // A register.
  Item constant;
};

struct Node {
  enum Kind { Block, Loop, If, End, Jump, Return, Unpack, Other };

  Kind kind;
  const Operation* operation;
  std::vector<size_t> outputs;  // Without a label. A jump has those of its block or loop.
  std::vector<Operand> inputs;  // Without a label.
  Items keywords;
  int64_t line;
  size_t next;  // Where a jump goes on, or an `if` that is not entered.
};

struct Graph {
  std::string name;
  Items parameters;
  size_t positional, registers;
  bool more_positional, more_keywords, has_lines;
  std::vector<Node> nodes;
};

struct Program {
  explicit Program(const nnp_value& encoded);

  // "file:line", from a node's line.
  std::string place(int64_t line) const;

  Heap heap;                       // First, so that it goes last.
  std::vector<std::string> files;  // The script, then those that it imports.
  std::vector<Graph> graphs;
  Item entry;
  Item classes;  // Cell 0.
};

}  // namespace ref::graph
