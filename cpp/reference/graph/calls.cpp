// Functions, calls and control flow.
#include <algorithm>

#include "../../include/nnparity.hpp"
#include "machine.hpp"

namespace ref::graph {
namespace {

constexpr int most_depth = 1'000;
constexpr int64_t most_steps = 10'000'000;

// A script's function refuses what Python would. The library's may just lack one of PyTorch's options.
[[noreturn]] void misfit(const Graph& graph, const std::string& why) {
  throw nnp::Error(graph.has_lines ? NNP_BROKE : NNP_UNSUPPORTED, "`" + graph.name + "` " + why);
}

std::string filled(const Items& names, const std::vector<char>& is_filled) {
  std::string listed;
  for (size_t i = 0; i < names.size(); i++) {
    if (is_filled[i] && names[i].text() != "self") listed += (listed.empty() ? "" : ", ") + names[i].text();
  }
  return listed.empty() ? "none" : listed;
}

Items rest(const Items& items) { return {items.begin() + 1, items.end()}; }

Item apply(Machine& machine, const Node&, Items& in) {
  Items arguments = in[1].items(), keywords;
  for (const auto& [key, value] : in[2].cell(Item::Dict).table.entries()) {
    keywords.push_back(key.text());
    arguments.push_back(value);
  }
  return machine.call(in[0], std::move(arguments), keywords);
}

Item closure(Machine& machine, const Node& node, Items& in) {
  auto defaults = in.end() - node.keywords.size();
  Item made = machine.make(Item::Function, {in.begin() + 1, defaults});
  Cell& function = made.cell(Item::Function);
  function.graph = &machine.graph(in[0]);
  for (const Item& name : node.keywords) function.table.set(name, *defaults++);
  return made;
}

Item fail(Machine&, const Node&, Items& in) {
  const std::string& kind = in[0].text();
  nnp_status status = kind == "rejected" ? NNP_REJECTED : kind == "unsupported" ? NNP_UNSUPPORTED : NNP_BROKE;
  throw nnp::Error(status, in[1].text());
}

}  // namespace

const std::vector<Operation> call_operations{
    {"call", at_least(1),
     [](Machine& machine, const Node& node, Items& in) {
       return machine.call(in[0], rest(in), node.keywords);
     }},
    {"apply", 3, apply},
    {"closure", at_least(1), closure},
    {"bind", 2, [](Machine& machine, const Node&, Items& in) { return machine.bind(in[0], in[1]); }},
    {"fail", 2, fail},
};

Machine::Machine(const nnp_value& encoded) : program_(encoded) {}

Value Machine::enter(const char* name, const std::vector<Value>& arguments) {
  steps_ = depth_ = line_ = 0;
  try {
    const Item* function = find(program_.entry, name);
    if (!function) broke("the program is malformed: its entry has no `{}`", {name});
    Items all = item(Value(Value::Tuple, arguments)).items();
    all.insert(all.begin(), program_.entry);
    return plain(call(*function, std::move(all)));
  } catch (const nnp::Error& error) {
    std::string place = line_ ? program_.place(line_) + ": " : "";
    const char* advice = error.status == NNP_UNSUPPORTED ? "; `--reference torch` runs any Python" : "";
    throw nnp::Error(error.status, place + error.what() + advice);
  }
}

const Graph& Machine::graph(const Item& index) const {
  if (static_cast<uint64_t>(index.integer()) >= program_.graphs.size()) {
    broke("the program is malformed: it has no graph {}", {index.integer()});
  }
  return program_.graphs[index.integer()];
}

void Machine::spend(size_t steps) {
  steps_ += steps;
  if (steps_ > most_steps) unsupported("a call may take {} steps at most", {most_steps});
}

Item Machine::bind(const Item& function, const Item& x) {
  const Cell& old = function.cell(Item::Function);
  Item made = make(Item::Function, old.items);
  Cell& bound = made.cell(Item::Function);
  bound.items.push_back(x);
  bound.table.update(old.table);
  bound.graph = old.graph;
  return made;
}

Item Machine::call(Item callee, Items arguments, const Items& keywords) {
  static const Item call_method("__call__");
  if (++depth_ > most_depth) unsupported("calls may be nested {} deep at most", {most_depth});
  Item result;
  if (callee.is(Item::Function)) {
    const Cell& function = callee.cell(Item::Function);
    result = run(*function.graph, parameters(function, std::move(arguments), keywords));
  } else {
    const Item* found = method(callee, call_method);
    if (!found) unsupported("{} cannot be called", {describe(callee)});
    arguments.insert(arguments.begin(), callee);
    result = call(*found, std::move(arguments), keywords);
  }
  depth_--;
  return result;
}

// The registers with which a call starts.
Items Machine::parameters(const Cell& function, Items arguments, const Items& keywords) {
  const Graph& graph = *function.graph;
  const Items& names = graph.parameters;
  arguments.insert(arguments.begin(), function.items.begin(), function.items.end());
  size_t positional = arguments.size() - keywords.size(), taken = std::min(positional, graph.positional);
  Items registers(graph.registers, Item::unbound());
  std::vector<char> is_filled(names.size());
  std::copy_n(arguments.begin(), taken, registers.begin());
  std::fill_n(is_filled.begin(), taken, true);

  size_t next = names.size();
  if (graph.more_positional) {
    registers[next++] = make(Item::Tuple, {arguments.begin() + taken, arguments.begin() + positional});
  } else if (taken < positional) {
    misfit(graph, "got too many positional arguments");
  }
  Table* more = graph.more_keywords ? &(registers[next] = make(Item::Dict)).cell(Item::Dict).table : nullptr;
  for (size_t i = 0; i < keywords.size(); i++) {
    size_t place = std::find(names.begin(), names.end(), keywords[i]) - names.begin();
    if (place == names.size()) {
      if (!more) misfit(graph, "takes no `" + keywords[i].text() + "`");
      more->set(keywords[i], arguments[positional + i]);
    } else {
      if (is_filled[place]) misfit(graph, "got `" + keywords[i].text() + "` twice");
      is_filled[place] = true;
      registers[place] = arguments[positional + i];
    }
  }
  for (size_t i = 0; i < names.size(); i++) {
    if (is_filled[i]) continue;
    const Item* otherwise = function.table.find(names[i]);
    if (!otherwise)
      misfit(graph, "needs `" + names[i].text() + "` (given: " + filled(names, is_filled) + ")");
    registers[i] = *otherwise;
  }
  return registers;
}

Item Machine::run(const Graph& graph, Items registers) {
  const int64_t callers_line = line_;
  Items values;
  for (size_t at = 0; at < graph.nodes.size();) {
    const Node& node = graph.nodes[at++];
    line_ = node.line ? node.line : callers_line;
    spend(1);
    values.clear();
    for (const Operand& input : node.inputs) {
      values.push_back(input.is_constant ? input.constant : registers[input.source]);
    }
    switch (node.kind) {
      case Node::If:
        if (!values[0].is_true()) at = node.next;
        continue;
      case Node::Block:
      case Node::End:
        continue;
      case Node::Return:
        line_ = callers_line;
        return values[0];
      case Node::Jump:
        at = node.next;
        break;
      case Node::Loop:
        break;
      case Node::Unpack:
        values = Items(values[0].items());
        require(values.size() == node.outputs.size(), "expected {} values to unpack, not {}",
                static_cast<int64_t>(node.outputs.size()), static_cast<int64_t>(values.size()));
        break;
      case Node::Other:
        values.assign(1, node.operation->run(*this, node, values));
    }
    for (size_t i = 0; i < node.outputs.size(); i++) registers[node.outputs[i]] = std::move(values[i]);
  }
  broke("the program is malformed: `{}` ends without a `return`", {graph.name});
}

}  // namespace ref::graph
