// Objects, attributes and containers.
#include "machine.hpp"

namespace ref::graph {
namespace {

constexpr int64_t most_items = 1'000'000;

const Item class_name("__name__"), getter("__get__"), setter("__set__");

Table& attributes(const Item& object) { return object.cell(Item::Object).table; }

Table& entries(const Item& dict) { return dict.cell(Item::Dict).table; }

bool is_class(const Item& x) { return x.is(Item::Object) && attributes(x).find(class_name); }

// ---- Objects ----

Item object(Machine& machine, const Node&, Items& in) {
  if (!in[0].is(Item::None) && !in[0].is(Item::Object)) {
    unsupported("{} cannot be a parent", {machine.describe(in[0])});
  }
  Item made = machine.make(Item::Object);
  made.cell(Item::Object).parent = in[0];
  return made;
}

Item getattr(Machine& machine, const Node&, Items& in) {
  const Item &x = in[0], &name = in[1];
  bool of_class = is_class(x);
  const Item* found = x.is(Item::Object) && !of_class ? attributes(x).find(name) : nullptr;
  if (found) return *found;
  found = of_class ? find(x, name) : machine.method(x, name);
  if (!found) unsupported("{} has no `{}`", {machine.describe(x), name.text()});
  if (found->is(Item::Function) && !of_class) return machine.bind(*found, x);
  const Item* get = machine.method(*found, getter);
  return get ? machine.call(*get, {*found, x}) : *found;
}

Item setattr(Machine& machine, const Node&, Items& in) {
  const Item* found = machine.method(in[0], in[1]);
  if (const Item* set = found ? machine.method(*found, setter) : nullptr) {
    return machine.call(*set, {*found, in[0], in[2]});
  }
  Table& own = attributes(in[0]);
  if (const Item* old = own.find(in[1]); old && old->is(Item::None)) own.remove(in[1]);
  own.set(in[1], in[2]);
  return {};
}

Item hasattr(Machine& machine, const Node&, Items& in) {
  return find(in[0], in[1]) || machine.method(in[0], in[1]);
}

Item vars(Machine& machine, const Node&, Items& in) {
  Item made = machine.make(Item::Dict);
  if (in[0].is(Item::Object)) entries(made).update(attributes(in[0]));
  return made;
}

Item isinstance(Machine& machine, const Node&, Items& in) {
  Item type = machine.type_of(in[0]);
  for (const Item* at = &type; at->is(Item::Object); at = &at->cell(Item::Object).parent) {
    if (*at == in[1]) return true;
  }
  return false;
}

Item bound(Machine&, const Node&, Items& in) {
  if (in[0].is_unbound()) unsupported("`{}` has no value here", {in[1].text()});
  return in[0];
}

// ---- Containers ----

template <Item::Kind kind>
Item sequence(Machine& machine, const Node&, Items& in) {
  return machine.make(kind, in);
}

Item dict(Machine& machine, const Node&, Items& in) {
  if (in.size() % 2) broke("the program is malformed: a key has no value");
  Item made = machine.make(Item::Dict);
  for (size_t i = 0; i < in.size(); i += 2) entries(made).set(in[i], in[i + 1]);
  return made;
}

// Unsigned arithmetic cannot overflow, however far apart the bounds are.
Item range(Machine& machine, const Node&, Items& in) {
  int64_t start = in[0].integer(), stop = in[1].integer(), step = in[2].integer();
  require(step != 0, "the step of a range must not be zero");
  uint64_t from = start, to = stop, by = step, count = 0;
  if (step > 0 && start < stop) count = (to - from - 1) / by + 1;
  if (step < 0 && start > stop) count = (from - to - 1) / -by + 1;
  limit_length(count);
  Items numbers;
  for (uint64_t i = 0; i < count; i++) numbers.push_back(static_cast<int64_t>(from + i * by));
  return machine.make(Item::Tuple, std::move(numbers));
}

bool starts_code_point(char byte) { return (byte & 0xC0) != 0x80; }

// Negative for what is no container.
int64_t length_of(const Item& x) {
  if (x.is_sequence()) return x.items().size();
  if (x.is(Item::Dict)) return entries(x).entries().size();
  if (!x.is(Item::String)) return -1;
  int64_t count = 0;
  for (char byte : x.text()) count += starts_code_point(byte);
  return count;
}

Item truth(Machine& machine, const Node& node, Items& in) {
  if (in[0].is(Item::None)) return false;
  if (in[0].is_number()) return in[0].real() != 0;
  int64_t length = length_of(in[0]);
  return length < 0 ? machine.special(node, in) : length > 0;
}

Item len(Machine& machine, const Node& node, Items& in) {
  int64_t length = length_of(in[0]);
  return length < 0 ? machine.special(node, in) : length;
}

Item iter(Machine& machine, const Node& node, Items& in) {
  if (in[0].is_sequence()) return in[0];
  Items items;
  if (in[0].is(Item::Dict)) {
    for (const auto& [key, value] : entries(in[0]).entries()) items.push_back(key);
  } else if (in[0].is(Item::String)) {
    const std::string& text = in[0].text();
    for (size_t from = 0, to = 1; to <= text.size(); to++) {
      if (to < text.size() && !starts_code_point(text[to])) continue;
      items.push_back(text.substr(from, to - from));
      from = to;
    }
  } else {
    return machine.special(node, in);
  }
  return machine.make(Item::Tuple, std::move(items));
}

Item contains(Machine& machine, const Node& node, Items& in) {
  return in[0].is(Item::Dict) ? entries(in[0]).find(in[1]) != nullptr : machine.special(node, in);
}

Items::iterator place(const Item& sequence, const Item& key) {
  int64_t size = sequence.items().size(), index = key.integer();
  require(index >= -size && index < size, "the index {} is out of range for {} items", index, size);
  return sequence.items().begin() + (index < 0 ? index + size : index);
}

bool is_list_index(const Items& in) { return in[0].is(Item::List) && in[1].is(Item::Int); }

Item getitem(Machine& machine, const Node& node, Items& in) {
  const Item& key = in[1];
  if (in[0].is_sequence() && key.is(Item::Int)) return *place(in[0], key);
  if (!in[0].is(Item::Dict)) return machine.special(node, in);
  if (const Item* found = entries(in[0]).find(key)) return *found;
  if (key.is(Item::Int)) reject("there is no key {}", {key.integer()});
  reject("there is no key `{}`", {key.is(Item::String) ? key.text() : "None"});
}

Item setitem(Machine& machine, const Node& node, Items& in) {
  if (is_list_index(in)) {
    *place(in[0], in[1]) = in[2];
  } else if (in[0].is(Item::Dict)) {
    entries(in[0]).set(in[1], in[2]);
    limit_length(length_of(in[0]));
  } else {
    return machine.special(node, in);
  }
  return {};
}

Item remove(Machine&, const Node&, Items& in) {
  if (is_list_index(in)) {
    in[0].items().erase(place(in[0], in[1]));
  } else {
    entries(in[0]).remove(in[1]);
  }
  return {};
}

Item append(Machine&, const Node&, Items& in) {
  Items& items = in[0].cell(Item::List).items;
  limit_length(items.size() + 1);
  items.push_back(in[1]);
  return {};
}

}  // namespace

const std::vector<Operation> object_operations{
    {"object", 1, object},
    {"getattr", 2, getattr},
    {"setattr", 3, setattr},
    {"hasattr", 2, hasattr},
    {"vars", 1, vars},
    {"type", 1, [](Machine& machine, const Node&, Items& in) { return machine.type_of(in[0]); }},
    {"isinstance", 2, isinstance},
    {"same", 2, [](Machine&, const Node&, Items& in) { return Item(in[0] == in[1]); }},
    {"bound", 2, bound},
    {"tuple", at_least(0), sequence<Item::Tuple>},
    {"list", at_least(0), sequence<Item::List>},
    {"dict", at_least(0), dict},
    {"range", 3, range},
    {"freeze", 1,
     [](Machine& machine, const Node&, Items& in) { return machine.make(Item::Tuple, in[0].items()); }},
    {"bool", 1, truth},
    {"len", 1, len},
    {"iter", 1, iter},
    {"contains", 2, contains},
    {"getitem", 2, getitem},
    {"setitem", 3, setitem},
    {"remove", 2, remove},
    {"append", 2, append},
};

const Item* find(const Item& x, const Item& name) {
  for (const Item* at = &x; at->is(Item::Object); at = &at->cell(Item::Object).parent) {
    if (const Item* found = attributes(*at).find(name)) return found;
  }
  return nullptr;
}

void limit_length(uint64_t length) {
  if (length > most_items) unsupported("a sequence or a string may have {} items at most", {most_items});
}

Item Machine::make(Item::Kind kind, Items items) {
  limit_length(items.size());
  spend(items.size());
  return program_.heap.make(kind, std::move(items));
}

Item Machine::type_of(const Item& x) const {
  // In the order of Item::Kind.
  static const Item names[] = {"none",  "bool", "int",  "float",    "str", "array",
                               "tuple", "list", "dict", "function", "type"};
  if (x.is(Item::Object) && !is_class(x)) return x.cell(Item::Object).parent;
  const Item* type = attributes(program_.classes).find(names[x.kind()]);
  return type ? *type : Item();
}

std::string Machine::describe(const Item& x) const {
  bool of_class = is_class(x);
  const Item* name = of_class ? find(x, class_name) : method(x, class_name);
  if (!name || !name->is(Item::String)) return "an object";
  return (of_class ? "the class `" : "a `") + name->text() + "`";
}

const Item* Machine::method(const Item& x, const Item& name) const { return find(type_of(x), name); }

Item Machine::special(const Node& node, const Items& inputs) {
  const char* name = node.operation->name;
  const Item* found = method(inputs[0], std::string("__") + name + "__");
  if (!found) unsupported("`{}` does not apply to {}", {name, describe(inputs[0])});
  return call(*found, inputs);
}

}  // namespace ref::graph
