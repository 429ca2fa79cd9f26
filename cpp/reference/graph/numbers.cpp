// Python's operators and its arithmetic on plain numbers.
#include <cmath>
#include <map>

#include "machine.hpp"

namespace ref::graph {
namespace {

void refuse_overflow(bool overflowed) {
  if (overflowed) unsupported("an int does not fit in 64 bits");
}

bool are_ints(const Item& a, const Item& b) { return !a.is(Item::Float) && !b.is(Item::Float); }

void require_divisor(const Item& b) { require(b.real() != 0, "division by zero"); }

// Wide enough for any int, where the machine has such a type.
long double exactly(const Item& x) {
  return x.is(Item::Float) ? x.real() : static_cast<long double>(x.integer());
}

Item add(const Item& a, const Item& b) {
  if (!are_ints(a, b)) return a.real() + b.real();
  int64_t sum;
  refuse_overflow(__builtin_add_overflow(a.integer(), b.integer(), &sum));
  return sum;
}

Item sub(const Item& a, const Item& b) {
  if (!are_ints(a, b)) return a.real() - b.real();
  int64_t difference;
  refuse_overflow(__builtin_sub_overflow(a.integer(), b.integer(), &difference));
  return difference;
}

Item mul(const Item& a, const Item& b) {
  if (!are_ints(a, b)) return a.real() * b.real();
  int64_t product;
  refuse_overflow(__builtin_mul_overflow(a.integer(), b.integer(), &product));
  return product;
}

Item truediv(const Item& a, const Item& b) {
  require_divisor(b);
  return a.real() / b.real();
}

// With the sign of b.
Item mod(const Item& a, const Item& b) {
  require_divisor(b);
  if (are_ints(a, b)) {
    int64_t y = b.integer(), rest = y == -1 ? 0 : a.integer() % y;
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  }
  double y = b.real(), rest = std::fmod(a.real(), y);
  if (rest == 0) return std::copysign(0.0, y);
  return (rest < 0) != (y < 0) ? rest + y : rest;
}

Item floordiv(const Item& a, const Item& b) {
  require_divisor(b);
  if (are_ints(a, b)) {
    int64_t x = a.integer(), y = b.integer();
    return y == -1 ? mul(a, b) : Item(x / y - (x % y != 0 && (x < 0) != (y < 0)));
  }
  // Taking the remainder off first makes 1 // 0.1 nine, though 1 / 0.1 rounds to ten.
  double x = a.real(), y = b.real(), rest = std::fmod(x, y);
  double whole = std::nearbyint((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0));
  return whole == 0 ? std::copysign(0.0, x / y) : whole;
}

Item pow(const Item& a, const Item& b) {
  if (are_ints(a, b) && b.integer() >= 0) {
    Item power = int64_t{1}, square = a;
    for (int64_t bits = b.integer(); bits; bits >>= 1) {
      if (bits & 1) power = mul(power, square);
      if (bits > 1) square = mul(square, square);
    }
    return power;
  }
  double x = a.real(), y = b.real(), power = std::pow(x, y);
  if (!std::isfinite(x) || !std::isfinite(y)) return power;
  if (std::isnan(power)) unsupported("{} to the power of {} is complex", {x, y});
  require(std::isfinite(power), "{} to the power of {} is infinite", x, y);
  return power;
}

Item eq(const Item& a, const Item& b) { return exactly(a) == exactly(b); }
Item ne(const Item& a, const Item& b) { return exactly(a) != exactly(b); }
Item lt(const Item& a, const Item& b) { return exactly(a) < exactly(b); }
Item le(const Item& a, const Item& b) { return exactly(a) <= exactly(b); }

// A binary operator by way of its operands' methods.
Item overloaded(Machine& machine, const Node& node, Items& in) {
  static const std::map<std::string, const char*> mirrored{
      {"eq", "eq"}, {"ne", "ne"}, {"lt", "gt"}, {"le", "ge"}};
  const Item &a = in[0], &b = in[1];
  std::string name = node.operation->name;
  const Item* found = in.size() > 2 ? machine.method(a, "__i" + name + "__") : nullptr;
  if (!found && (a.is(Item::Object) || !b.is(Item::Object))) found = machine.method(a, "__" + name + "__");
  if (found) return machine.call(*found, {a, b});
  found = machine.method(b, "__" + (mirrored.count(name) ? mirrored.at(name) : "r" + name) + "__");
  if (found) return machine.call(*found, {b, a});
  if (name == "eq" || name == "ne") return (a == b) == (name == "eq");
  unsupported("`{}` does not apply to {} and {}", {name, machine.describe(a), machine.describe(b)});
}

template <Item (*on_numbers)(const Item&, const Item&)>
Item binary(Machine& machine, const Node& node, Items& in) {
  return in[0].is_number() && in[1].is_number() ? on_numbers(in[0], in[1]) : overloaded(machine, node, in);
}

Item add_or_join(Machine& machine, const Node& node, Items& in) {
  const Item &a = in[0], &b = in[1];
  if (a.is(Item::String) && b.is(Item::String)) {
    limit_length(a.text().size() + b.text().size());
    return a.text() + b.text();
  }
  if (!a.is(Item::Tuple) || !b.is(Item::Tuple)) return binary<add>(machine, node, in);
  Items both = a.items();
  both.insert(both.end(), b.items().begin(), b.items().end());
  return machine.make(Item::Tuple, std::move(both));
}

Item neg(Machine& machine, const Node& node, Items& in) {
  if (!in[0].is_number()) return machine.special(node, in);
  return in[0].is(Item::Float) ? -in[0].real() : sub(int64_t{0}, in[0]);
}

Item truncated(Machine& machine, const Node& node, Items& in) {
  if (!in[0].is_number()) return machine.special(node, in);
  if (!in[0].is(Item::Float)) return in[0].integer();
  double x = in[0].real();
  require(std::isfinite(x), "{} cannot become an int", x);
  refuse_overflow(x < -0x1p63 || x >= 0x1p63);
  return static_cast<int64_t>(x);
}

Item math(Machine&, const Node&, Items& in) {
  static const std::map<std::string, double (*)(double)> functions{
      {"sqrt", ::sqrt}, {"exp", ::exp}, {"log", ::log}, {"log2", ::log2}, {"log10", ::log10},
      {"sin", ::sin},   {"cos", ::cos}, {"tan", ::tan}, {"tanh", ::tanh}, {"erf", ::erf}};
  const std::string& name = in[0].text();
  if (!functions.count(name)) unsupported("there is no `math.{}`", {name});
  double x = in[1].real(), y = functions.at(name)(x);
  require(std::isfinite(y) || std::isnan(x) || x == y, "`math.{}` has no finite result for {}", name, x);
  return y;
}

}  // namespace

const std::vector<Operation> number_operations{
    {"add", at_least(2), add_or_join},
    {"sub", at_least(2), binary<sub>},
    {"mul", at_least(2), binary<mul>},
    {"truediv", at_least(2), binary<truediv>},
    {"floordiv", at_least(2), binary<floordiv>},
    {"mod", at_least(2), binary<mod>},
    {"pow", at_least(2), binary<pow>},
    {"eq", at_least(2), binary<eq>},
    {"ne", at_least(2), binary<ne>},
    {"lt", at_least(2), binary<lt>},
    {"le", at_least(2), binary<le>},
    {"matmul", at_least(2), overloaded},
    {"and", at_least(2), overloaded},
    {"or", at_least(2), overloaded},
    {"neg", 1, neg},
    {"int", 1, truncated},
    {"math", 2, math},
};

}  // namespace ref::graph
