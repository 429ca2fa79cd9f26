// Arrays: where a graph meets the tape, the catalog and the host.
#include "../host.hpp"
#include "../layer.hpp"
#include "machine.hpp"

namespace ref::graph {
namespace {

constexpr int most_levels = 32;

void limit_levels(int depth) {
  if (depth > most_levels) unsupported("a value may be nested {} deep at most", {most_levels});
}

// What follows the operation's name, as plain values.
using Operands = std::vector<Value>;

const Tensor& array_in(const Value& value) {
  if (!value.variable) unsupported("expected an array");
  return value.variable->value;
}

// The dict and the count of an `args`.
std::pair<Args, size_t> arguments(const Value& pair) {
  if (pair.items.size() != 2) broke("the program is malformed: arguments are no pair");
  Args args(pair.items[0]);
  uint64_t positional = pair.items[1].as_integer("positional");
  if (positional > args.map().items.size()) broke("the program is malformed: too many are positional");
  return {args, positional};
}

Value changed_among(const Args& args) {
  Args changed;
  const Value& all = args.map();
  for (size_t i = 0; i < all.items.size(); i++) {
    if (all.items[i].variable && all.items[i].variable->was_assigned) changed.set(all.keys[i], all.items[i]);
  }
  return changed.map();
}

Value select_slices(const Operands& in) {
  const Tensor& x = array_in(in[0]);
  int64_t axis = in[1].as_integer("axis");
  require(axis >= 0, "the axis {} is negative", axis);
  Tensor index = indices_only(array_in(in[2]));
  int64_t size = x.size(axis);
  Shape places = integers_of(index);
  for (int64_t& place : places) {
    require(place >= -size && place < size, "the index {} is out of range for a size of {}", place, size);
    if (place < 0) place += size;
  }
  return take(x, axis, reshape(integers(places), index.shape()));
}

Value compare(const Operands& in) {
  const std::string& relation = in[0].text;
  const Tensor &a = array_in(in[1]), &b = array_in(in[2]);
  if (relation == "eq") return a == b;
  if (relation == "lt") return a < b;
  if (relation == "gt") return a > b;
  broke("the program is malformed: there is no relation `{}`", {relation});
}

Value literal(const Operands& in) {
  DType type = dtype_named(in[2].text);
  Shape shape, whole;
  std::vector<double> real;
  for (const Value& size : in[1].items) shape.push_back(size.as_integer("a size"));
  for (const Value& number : in[0].items) {
    real.push_back(number.as_real("an element"));
    whole.push_back(number.kind == Value::Float ? to_integer(number.real) : number.integer);
  }
  bool is_whole = is_integral(type) && type != DType::Bool;
  return (is_whole ? cast(integers(whole), type) : reals(real, type)).viewed_as(shape);
}

Value elements(const Operands& in) {
  const Tensor& x = array_in(in[0]);
  if (is_complex(x.dtype())) unsupported("a complex number cannot leave its tensor");
  limit_length(x.numel());
  Value list(Value::List, {});
  if (is_real(x.dtype())) {
    for (double number : reals_of(x)) list.items.push_back(number);
  } else {
    for (int64_t n : integers_of(x)) list.items.push_back(x.dtype() == DType::Bool ? Value(n != 0) : n);
  }
  return list;
}

Value redirect(const Operands& in) {
  int64_t count = ref::product({in[0].as_integer("count")}), next = count;
  Shape sources = range(0, count);
  for (int64_t place : integers_of(indices_only(array_in(in[1])))) {
    require(place >= 0 && place < count, "the place {} is out of range for {} elements", place, count);
    if (sources[place] >= count && in[2].integer) unsupported("an element is written twice at once");
    sources[place] = next++;
  }
  return integers(sources);
}

Value function(const Operands& in) {
  Args args = arguments(in[1]).first;
  Value output = call_function(in[0].text, args);
  return tuple({output, changed_among(args)});
}

// Drawing initial weights on each call would take longer than many a layer does.
Module without_weights(const std::string& type, const Args& options) {
  Context context(Context::current().dtype, Context::current().case_dtype, 0);
  context.skips_draws = true;
  return {type, options};
}

Value module(const Operands& in) {
  Module layer = without_weights(in[0].text, arguments(in[1]).first);
  Args state(in[2]), args = arguments(in[4]).first;
  for (const auto& [name, own] : layer.state_dict()) {
    if (!state.has(name.c_str())) broke("`{}` is given no `{}`", {in[0].text, name});
    require_shape(state.tensor(name.c_str()), own->tensor.variable->value.shape(), name.c_str());
    own->tensor = state[name.c_str()];
  }
  layer.set_training(in[3].as_integer("training"));
  Value output = layer.call(args);
  return tuple({output, changed_among(args), changed_among(state)});
}

Value delegate(const Operands& in) {
  auto [args, positional] = arguments(in[1]);
  return Host::delegate(in[0].text, args, positional);
}

Value shape(const Operands& in) { return {Value::Tuple, Value(array_in(in[0]).shape()).items}; }

const struct {
  const char* name;
  size_t operands;
  Value (*run)(const Operands&);
} primitives[] = {
    {"shape", 1, shape},
    {"dtype", 1, [](const Operands& in) { return Value(name_of(array_in(in[0]).dtype())); }},
    {"tracked", 1, [](const Operands& in) { return Value(is_variable(array_in(in[0]))); }},
    {"detach", 1, [](const Operands& in) { return Value(detach(array_in(in[0]))); }},
    {"cast", 2, [](const Operands& in) { return Value(cast(array_in(in[0]), dtype_named(in[1].text))); }},
    {"select", 3, select_slices},
    {"compare", 3, compare},
    {"literal", 3, literal},
    {"elements", 1, elements},
    {"redirect", 3, redirect},
    {"function", 2, function},
    {"module", 5, module},
    {"tap", 2, [](const Operands& in) { return Host::tap(in[0].text, in[1]); }},
    {"delegate", 2, delegate},
};

Item array_operation(Machine& machine, const Node&, Items& in) {
  const std::string& name = in[0].text();
  for (const auto& primitive : primitives) {
    if (name != primitive.name) continue;
    if (in.size() != primitive.operands + 1)
      broke("the program is malformed: `{}` lacks its operands", {name});
    Operands operands;
    for (size_t i = 1; i < in.size(); i++) operands.push_back(machine.plain(in[i]));
    return machine.item(primitive.run(operands));
  }
  if (name == "draw") unsupported("drawing random numbers during a call is outside the subset");
  unsupported("the array operation `{}` cannot run in a call", {name});
}

}  // namespace

const std::vector<Operation> array_operations{{"array", at_least(1), array_operation}};

Value Machine::plain(const Item& item, int depth) {
  limit_levels(depth);
  Value made;
  switch (item.kind()) {
    case Item::None:
      return made;
    case Item::Bool:
      return item.is_true();
    case Item::Int:
      return item.integer();
    case Item::Float:
      return item.real();
    case Item::String:
      made.kind = Value::String;
      made.text = item.text();
      return made;
    case Item::ArrayKind:
      return item.array().tape == tape_ ? item.array().tensor : detach(item.array().tensor);
    case Item::Tuple:
    case Item::List:
      made.kind = item.is(Item::List) ? Value::List : Value::Tuple;
      for (const Item& inner : item.items()) made.items.push_back(plain(inner, depth + 1));
      break;
    case Item::Dict:
      made.kind = Value::Map;
      for (const auto& [key, inner] : item.cell(Item::Dict).table.entries()) {
        made.keys.push_back(key.text());
        made.items.push_back(plain(inner, depth + 1));
      }
      break;
    default:
      unsupported("{} cannot leave the graph", {describe(item)});
  }
  spend(made.items.size());
  return made;
}

Item Machine::item(const Value& value) {
  Arrays made;
  return item(value, made, 0);
}

Item Machine::item(const Value& value, Arrays& made, int depth) {
  limit_levels(depth);
  Items items;
  for (const Value& inner : value.items) items.push_back(item(inner, made, depth + 1));
  switch (value.kind) {
    case Value::String:
      return value.text;
    case Value::TensorKind:
      return made.emplace(value.variable.get(), Array{value.variable->value, tape_}).first->second;
    case Value::List:
    case Value::Tuple:
      return make(value.kind == Value::List ? Item::List : Item::Tuple, std::move(items));
    case Value::Map:
      break;
    default:
      return scalar_as<Item>(value);
  }
  Item dict = make(Item::Dict);
  for (size_t i = 0; i < items.size(); i++) dict.cell(Item::Dict).table.set(value.keys[i], items[i]);
  return dict;
}

}  // namespace ref::graph
