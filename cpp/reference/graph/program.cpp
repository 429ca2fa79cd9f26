#include "program.hpp"

#include <algorithm>
#include <tuple>

#include "../abi.hpp"
#include "machine.hpp"

namespace ref::graph {
namespace {

constexpr size_t most_registers = 1'000'000;

void expect(bool holds, const char* what) {
  if (!holds) broke("the program is malformed: {}", {what});
}

const nnp_value& field(const nnp_value& encoded, const char* key, int kind) {
  const nnp_value* found = encoded.kind == NNP_MAP ? nnp_get(&encoded.as.map, key) : nullptr;
  if (!found || static_cast<int>(found->kind) != kind)
    broke("the program is malformed: it lacks `{}`", {key});
  return *found;
}

Item constant_from(const nnp_value& raw) {
  switch (raw.kind) {
    case NNP_BOOL:
      return raw.as.integer != 0;
    case NNP_INT:
      return raw.as.integer;
    case NNP_FLOAT:
      return raw.as.real;
    case NNP_STRING:
      return std::string(raw.as.string.text, raw.as.string.length);
    case NNP_TENSOR:
      return Array{tensor_from(raw.as.tensor), 0};
    default:
      expect(raw.kind == NNP_NONE, "a constant holds others");
      return {};
  }
}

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

// Reads the words of the code in order, and checks each.
class Decoder {
 public:
  Decoder(Program& program, const nnp_value& encoded) : program_(program) {
    if (int64_t format = field(encoded, "format", NNP_INT).as.integer; format != 1) {
      unsupported("the program has format {}, and this side knows only 1", {format});
    }
    program_.files = {constant_from(field(encoded, "file", NNP_STRING)).text()};
    if (const nnp_value* imports = nnp_get(&encoded.as.map, "imports");
        imports && imports->kind == NNP_LIST) {
      for (size_t i = 0; i < imports->as.list.count; i++) {
        program_.files.push_back(constant_from(imports->as.list.items[i]).text());
      }
    }
    const auto& list = field(encoded, "constants", NNP_LIST).as.list;
    for (size_t i = 0; i < list.count; i++) constants_.push_back(constant_from(list.items[i]));
    operations_.resize(list.count);
    code_ = tensor_from(field(encoded, "code", NNP_TENSOR).as.tensor);
    expect(code_.dtype() == DType::I32, "the code is not of i32");
    next_ = code_.data<int64_t>();
    end_ = next_ + code_.numel();
  }

  void read() {
    for (size_t left = count(); left--;) cells_.push_back(program_.heap.make(kind_of_cell()));
    for (size_t left = count(); left--;) program_.graphs.push_back(graph());
    for (size_t i = 0; i < cells_.size(); i++) fill(i);
    expect(!cells_.empty() && cells_[0].is(Item::Object), "cell 0 is no object");
    program_.classes = cells_[0];
    program_.entry = item();
  }

 private:
  size_t below(size_t end) {
    expect(next_ != end_, "the code ends early");
    expect(*next_ >= 0 && static_cast<size_t>(*next_) < end, "a number is out of range");
    return *next_++;
  }

  size_t count() { return below(end_ - next_); }

  size_t index_of_text() {
    size_t index = below(constants_.size());
    expect(constants_[index].is(Item::String), "a name is no string");
    return index;
  }

  const Item& text() { return constants_[index_of_text()]; }

  Items texts() {
    Items all;
    for (size_t left = count(); left--;) all.push_back(text());
    return all;
  }

  Operand operand(size_t registers) {
    size_t word = below(SIZE_MAX), index = word / 4, tag = word % 4;
    const size_t ends[] = {constants_.size(), cells_.size(), 1, registers};
    expect(index < ends[tag], "an operand is out of range");
    if (tag == 3) return {false, index, {}};
    return {true, 0, tag == 0 ? constants_[index] : tag == 1 ? cells_[index] : Item::unbound()};
  }

  Item item() { return operand(0).constant; }

  Items items() {
    Items all;
    for (size_t left = count(); left--;) all.push_back(item());
    return all;
  }

  Item::Kind kind_of_cell() {
    static const char* const tags[] = {"tuple", "list", "dict", "function", "object"};
    auto found = std::find(std::begin(tags), std::end(tags), text().text());
    expect(found != std::end(tags), "a cell is of an unknown kind");
    return static_cast<Item::Kind>(Item::Tuple + (found - tags));
  }

  void fill(size_t index) {
    Item::Kind kind = cells_[index].kind();
    Cell& cell = cells_[index].cell(kind);
    if (kind == Item::Function) cell.graph = &program_.graphs[below(program_.graphs.size())];
    if (kind == Item::Object && below(2)) {
      cell.parent = cells_[below(index)];
      expect(cell.parent.is(Item::Object), "a parent is no object");
    }
    if (kind != Item::Dict && kind != Item::Object) cell.items = items();
    if (kind == Item::Tuple || kind == Item::List) return;
    for (size_t left = count(); left--;) {
      Item key = kind == Item::Dict ? item() : text();
      cell.table.set(key, item());
    }
  }

  // Each name is looked up once.
  std::pair<Node::Kind, const Operation*> operation() {
    size_t index = index_of_text();
    auto& [kind, found] = operations_[index];
    if (!found) {
      const std::string& name = constants_[index].text();
      while (kind < Node::Other && name != control_flow[kind].name) kind = static_cast<Node::Kind>(kind + 1);
      found = kind == Node::Other ? find_operation(name) : &control_flow[kind];
    }
    return operations_[index];
  }

  Node node(size_t registers) {
    Node node{};
    std::tie(node.kind, node.operation) = operation();
    node.outputs.resize(count());
    for (size_t& output : node.outputs) output = below(registers);
    size_t given = count();
    node.inputs.reserve(given);
    while (node.inputs.size() < given) node.inputs.push_back(operand(registers));
    node.keywords = texts();
    node.line = below(SIZE_MAX);

    // A keyword never names an input that the operation must have.
    int wanted = node.operation->inputs;
    size_t least = (wanted < 0 ? ~wanted : wanted);
    expect(wanted < 0 ? given >= least + node.keywords.size() : given == least,
           "a node has too few or many inputs");
    expect(node.kind != Node::Other || node.outputs.size() <= 1, "a node has too many outputs");
    return node;
  }

  Graph graph() {
    Graph graph{};
    graph.name = text().text();
    graph.parameters = texts();
    graph.positional = below(graph.parameters.size() + 1);
    graph.more_positional = below(2);
    graph.more_keywords = below(2);
    graph.registers = below(most_registers + 1);
    expect(graph.registers >= graph.parameters.size() + graph.more_positional + graph.more_keywords,
           "a graph has more parameters than registers");
    graph.nodes.resize(count());
    for (Node& each : graph.nodes) {
      each = node(graph.registers);
      graph.has_lines |= each.line != 0;
    }
    link(graph.nodes);
    return graph;
  }

  Program& program_;
  Items constants_, cells_;
  std::vector<std::pair<Node::Kind, const Operation*>> operations_;  // By the index of their names.
  Tensor code_;
  const int64_t *next_, *end_;
};

}  // namespace

Program::Program(const nnp_value& encoded) { Decoder(*this, encoded).read(); }

std::string Program::place(int64_t line) const {
  constexpr int64_t lines_per_file = 1 << 20;
  size_t file = line / lines_per_file;
  return (file < files.size() ? files[file] : "?") + ":" + std::to_string(line % lines_per_file);
}

}  // namespace ref::graph
