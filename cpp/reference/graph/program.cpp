#include "program.hpp"

#include <algorithm>

#include "../abi.hpp"
#include "machine.hpp"

namespace ref::graph {
namespace {

constexpr size_t most_registers = 1'000'000;

void expect(bool holds, const char* what) {
  if (!holds) broke("the program is malformed: {}", {what});
}

// A part of the encoding, which is checked as it is read.
class Encoded {
 public:
  Encoded(const nnp_value& raw) : raw(raw) {}

  bool is_sequence() const { return raw.kind == NNP_LIST || raw.kind == NNP_TUPLE; }

  size_t size() const {
    expect(is_sequence(), "a list is missing");
    return raw.as.list.count;
  }

  Encoded at(size_t index) const {
    expect(index < size(), "a list is too short");
    return raw.as.list.items[index];
  }

  const nnp_map& map() const {
    expect(raw.kind == NNP_MAP, "a map is missing");
    return raw.as.map;
  }

  Encoded field(const char* key) const {
    const nnp_value* found = nnp_get(&map(), key);
    if (!found) broke("the program is malformed: it lacks `{}`", {key});
    return *found;
  }

  std::string text() const {
    expect(raw.kind == NNP_STRING, "a string is missing");
    return {raw.as.string.text, raw.as.string.length};
  }

  Items texts() const {
    Items all;
    for (size_t i = 0; i < size(); i++) all.push_back(at(i).text());
    return all;
  }

  bool flag() const {
    expect(raw.kind == NNP_BOOL, "a bool is missing");
    return raw.as.integer;
  }

  size_t below(size_t end) const {
    expect(raw.kind == NNP_INT, "an int is missing");
    expect(raw.as.integer >= 0 && static_cast<size_t>(raw.as.integer) < end, "an index is out of range");
    return raw.as.integer;
  }

  const nnp_value& raw;
};

// Each file of operations has a table.
const Operation* find_operation(const std::string& name) {
  for (const auto* table : {&call_operations, &object_operations, &number_operations, &array_operations}) {
    for (const Operation& operation : *table) {
      if (name == operation.name) return &operation;
    }
  }
  broke("the program is malformed: there is no operation `{}`", {name});
}

// In the order of Node::Kind.
const Operation control_flow[] = {
    {"block", 0, nullptr}, {"loop", at_least(0), nullptr}, {"if", 1, nullptr},
    {"end", 0, nullptr},   {"jump", at_least(1), nullptr}, {"return", 1, nullptr},
    {"unpack", 1, nullptr}};

// Finds where each jump and each `if` goes on, and takes the labels out.
void link(std::vector<Node>& nodes) {
  struct Body {
    size_t start;
    size_t label;
    std::vector<size_t> exits;
  };
  std::vector<Body> open;
  for (size_t at = 0; at < nodes.size(); at++) {
    Node& node = nodes[at];
    if (node.kind == Node::If) {
      open.push_back({at, most_registers, {at}});
    } else if (node.kind == Node::Block || node.kind == Node::Loop) {
      expect(!node.outputs.empty(), "a block or a loop has no label");
      open.push_back({at, node.outputs[0], {}});
      node.outputs.erase(node.outputs.begin());
    } else if (node.kind == Node::End) {
      expect(!open.empty(), "an `end` closes nothing");
      for (size_t exit : open.back().exits) nodes[exit].next = at + 1;
      open.pop_back();
    } else if (node.kind == Node::Jump) {
      const Operand& label = node.inputs[0];
      auto body = std::find_if(open.rbegin(), open.rend(), [&](auto& b) { return b.label == label.source; });
      expect(!label.is_constant && body != open.rend(), "a jump is outside its block or loop");
      node.inputs.erase(node.inputs.begin());
      node.outputs = nodes[body->start].outputs;
      node.next = body->start + 1;
      if (nodes[body->start].kind == Node::Block) body->exits.push_back(at);
    }
    bool sets_values = node.kind == Node::Loop || node.kind == Node::Jump;
    expect(!sets_values || node.inputs.size() == node.outputs.size(), "a label gets too few or many values");
  }
  expect(open.empty(), "an `end` is missing");
}

class Decoder {
 public:
  explicit Decoder(Program& program) : program_(program) {}

  void read(Encoded encoded) {
    if (size_t format = encoded.field("format").below(SIZE_MAX); format != 1) {
      unsupported("the program has format {}, and this side knows only 1", {static_cast<int64_t>(format)});
    }
    program_.file = encoded.field("file").text();
    Encoded cells = encoded.field("cells"), graphs = encoded.field("graphs");
    for (size_t i = 0; i < cells.size(); i++) cells_.push_back(program_.heap.make(kind_of(cells.at(i))));
    for (size_t i = 0; i < graphs.size(); i++) program_.graphs.push_back(graph(graphs.at(i)));
    for (size_t i = 0; i < cells.size(); i++) fill(i, cells.at(i));
    expect(!cells_.empty() && cells_[0].is(Item::Object), "cell 0 is no object");
    program_.classes = cells_[0];
    program_.entry = item(encoded.field("entry"));
  }

 private:
  static Item::Kind kind_of(Encoded cell) {
    static const char* const tags[] = {"tuple", "list", "dict", "function", "object"};
    auto found = std::find(std::begin(tags), std::end(tags), cell.at(0).text());
    expect(found != std::end(tags), "a cell is of an unknown kind");
    return static_cast<Item::Kind>(Item::Tuple + (found - tags));
  }

  Item item(Encoded encoded) const {
    switch (encoded.raw.kind) {
      case NNP_NONE:
        return {};
      case NNP_BOOL:
        return encoded.flag();
      case NNP_INT:
        return encoded.raw.as.integer;
      case NNP_FLOAT:
        return encoded.raw.as.real;
      case NNP_STRING:
        return encoded.text();
      case NNP_TENSOR:
        return Array{tensor_from(encoded.raw.as.tensor), 0};
      default:
        return encoded.size() ? cells_[encoded.at(0).below(cells_.size())] : Item::unbound();
    }
  }

  Items items(Encoded encoded) const {
    Items all;
    for (size_t i = 0; i < encoded.size(); i++) all.push_back(item(encoded.at(i)));
    return all;
  }

  void fill_table(Table& table, Encoded encoded) const {
    const nnp_map& map = encoded.map();
    for (size_t i = 0; i < map.count; i++) table.set(map.entries[i].key, item(map.entries[i].value));
  }

  void fill(size_t index, Encoded encoded) const {
    Item::Kind kind = cells_[index].kind();
    Cell& cell = cells_[index].cell(kind);
    if (kind == Item::Function) {
      cell.graph = &program_.graphs[encoded.at(1).below(program_.graphs.size())];
      cell.items = items(encoded.at(2));
      fill_table(cell.table, encoded.at(3));
    } else if (kind == Item::Object) {
      if (encoded.at(1).raw.kind != NNP_NONE) cell.parent = cells_[encoded.at(1).below(index)];
      expect(cell.parent.is(Item::None) || cell.parent.is(Item::Object), "a parent is no object");
      fill_table(cell.table, encoded.at(2));
    } else if (kind == Item::Dict) {
      Encoded flat = encoded.at(1);
      for (size_t i = 0; i < flat.size(); i += 2) cell.table.set(item(flat.at(i)), item(flat.at(i + 1)));
    } else {
      cell.items = items(encoded.at(1));
    }
  }

  Node node(Encoded encoded, size_t registers) const {
    Node node{};
    std::string name = encoded.at(0).text();
    while (node.kind < Node::Other && name != control_flow[node.kind].name) {
      node.kind = static_cast<Node::Kind>(node.kind + 1);
    }
    node.operation = node.kind == Node::Other ? find_operation(name) : &control_flow[node.kind];
    Encoded outputs = encoded.at(1), inputs = encoded.at(2);
    for (size_t i = 0; i < outputs.size(); i++) node.outputs.push_back(outputs.at(i).below(registers));
    for (size_t i = 0; i < inputs.size(); i++) {
      Encoded input = inputs.at(i);
      node.inputs.push_back(input.is_sequence() ? Operand{true, 0, item(input.at(0))}
                                                : Operand{false, input.below(registers), {}});
    }
    node.keywords = encoded.at(3).texts();
    node.line = encoded.at(4).below(SIZE_MAX);

    // A keyword never names an input that the operation must have.
    int wanted = node.operation->inputs;
    size_t count = node.inputs.size(), least = (wanted < 0 ? ~wanted : wanted);
    expect(wanted < 0 ? count >= least + node.keywords.size() : count == least,
           "a node has too few or many inputs");
    expect(node.kind != Node::Other || node.outputs.size() <= 1, "a node has too many outputs");
    return node;
  }

  Graph graph(Encoded encoded) const {
    Graph graph{};
    graph.name = encoded.field("name").text();
    graph.parameters = encoded.field("parameters").texts();
    graph.positional = encoded.field("positional").below(graph.parameters.size() + 1);
    graph.more_positional = encoded.field("more_positional").flag();
    graph.more_keywords = encoded.field("more_keywords").flag();
    graph.registers = encoded.field("registers").below(most_registers + 1);
    expect(graph.registers >= graph.parameters.size() + graph.more_positional + graph.more_keywords,
           "a graph has more parameters than registers");
    Encoded nodes = encoded.field("nodes");
    for (size_t i = 0; i < nodes.size(); i++) {
      graph.has_lines |= graph.nodes.emplace_back(node(nodes.at(i), graph.registers)).line != 0;
    }
    link(graph.nodes);
    return graph;
  }

  Program& program_;
  Items cells_;
};

}  // namespace

Program::Program(const nnp_value& encoded) { Decoder(*this).read(encoded); }

}  // namespace ref::graph
