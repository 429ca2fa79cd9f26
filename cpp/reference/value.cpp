#include "value.hpp"

#include "ops.hpp"

namespace ref {
namespace {

// The product of two such numbers cannot overflow.
constexpr int64_t largest_count = INT32_MAX;

constexpr size_t most_keys_to_scan = 32;

[[noreturn]] void reject_kind(const Value& value, const char* name, const char* wanted) {
  static const char* const kinds[] = {"None",     "a bool", "an integer", "a float", "a string",
                                      "a tensor", "a list", "a tuple",    "a map"};
  reject("`{}` must be {}, not {}", {name, wanted, kinds[value.kind]});
}

int64_t bounded(int64_t number, int64_t least, const char* name) {
  require(number >= least, "`{}` must be at least {}, not {}", name, least, number);
  require(number <= largest_count, "`{}` is too large: {}", name, number);
  return number;
}

std::vector<Value> items_or_itself(const Value& value) {
  return value.is_sequence() ? value.items : std::vector{value};
}

}  // namespace

void Variable::assign(const Tensor& changed) {
  value = cast(changed, value.dtype());
  was_assigned = true;
  if (base) base->assign(reshape(value, base->value.shape()));
}

Value::Value(bool flag) : kind(Bool), integer(flag) {}
Value::Value(int number) : kind(Int), integer(number) {}
Value::Value(int64_t number) : kind(Int), integer(number) {}
Value::Value(double number) : kind(Float), real(number) {}
Value::Value(const char* text) : kind(String), text(text) {}
Value::Value(const Shape& numbers) : kind(List), items(numbers.begin(), numbers.end()) {}
Value::Value(Kind kind, std::vector<Value> items) : kind(kind), items(std::move(items)) {}

Value::Value(const Tensor& tensor) {
  if (!tensor.defined()) return;
  kind = TensorKind;
  variable = std::make_shared<Variable>();
  variable->value = tensor;
}

Value::Value() = default;
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

int64_t Value::as_integer(const char* name) const {
  if (kind == TensorKind && variable->value.rank() == 0) {
    DType type = variable->value.dtype();
    if (is_integral(type) && type != DType::Bool) return integers_of(variable->value)[0];
  }
  if (kind != Int && kind != Bool) reject_kind(*this, name, "an integer");
  return integer;
}

double Value::as_real(const char* name) const {
  if (kind == TensorKind && variable->value.rank() == 0) return reals_of(variable->value)[0];
  if (kind != Float && kind != Int && kind != Bool) reject_kind(*this, name, "a number");
  return kind == Float ? real : static_cast<double>(integer);
}

const Tensor& Value::as_tensor(const char* name) const {
  if (kind != TensorKind) reject_kind(*this, name, "a tensor");
  return variable->value;
}

Value tuple(std::initializer_list<Value> items) { return {Value::Tuple, items}; }

Args::Args(std::initializer_list<Named> arguments) : map_(Value::Map, {}) {
  for (const auto& [name, value] : arguments) set(name, value);
}

Args::Args(Value map) : map_(std::move(map)) {
  if (map_.kind != Value::Map) reject_kind(map_, "args", "a map");
}

const Value* Args::find(const char* name) const {
  if (map_.keys.size() > most_keys_to_scan) {
    for (size_t i = positions_.size(); i < map_.keys.size(); i++) positions_.emplace(map_.keys[i], i);
    auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &map_.items[found->second];
  }
  for (size_t i = 0; i < map_.keys.size(); i++) {
    if (map_.keys[i] == name) return &map_.items[i];
  }
  return nullptr;
}

void Args::set(const std::string& name, const Value& value) {
  if (const Value* old = find(name.c_str())) {
    map_.items[old - map_.items.data()] = value;
  } else {
    map_.keys.push_back(name);
    map_.items.push_back(value);
  }
}

void Args::update(const Args& other) {
  for (size_t i = 0; i < other.map_.keys.size(); i++) set(other.map_.keys[i], other.map_.items[i]);
}

const Value& Args::operator[](const char* name) const {
  static const Value none;
  const Value* value = find(name);
  return value ? *value : none;
}

const Value& Args::required(const char* name) const {
  if (const Value* value = find(name)) return *value;
  std::string given;
  for (const std::string& key : map_.keys) {
    // The registry adds these two.
    if (key != "rank" && key != "training" && has(key.c_str())) given += (given.empty() ? "" : ", ") + key;
  }
  broke("the argument `{}` is missing (given: {})", {name, given.empty() ? "none" : given.c_str()});
}

bool Args::is_explicit_none(const char* name) const { return find(name) && !has(name); }

Tensor Args::tensor(const char* name) const { return required(name).as_tensor(name); }

Tensor Args::optional_tensor(const char* name) const { return has(name) ? tensor(name) : Tensor(); }

Tensor Args::operand(const char* name) const {
  const Value& value = (*this)[name];
  if (value.kind == Value::Float) return value.real;
  if (value.kind == Value::Bool) return cast(value.integer, DType::Bool);
  return value.kind == Value::Int ? Tensor(value.integer) : tensor(name);
}

Tensors Args::tensors(const char* name) const {
  const Value& value = required(name);
  if (!value.is_sequence()) reject_kind(value, name, "a list of tensors");
  Tensors all;
  for (const Value& item : value.items) all.push_back(item.as_tensor(name));
  return all;
}

bool Args::flag(const char* name, bool otherwise) const {
  return find(name) ? has(name) && integer(name) != 0 : otherwise;
}

int64_t Args::integer(const char* name) const { return required(name).as_integer(name); }

int64_t Args::integer(const char* name, int64_t otherwise) const {
  return has(name) ? integer(name) : otherwise;
}

int64_t Args::count(const char* name, int64_t least) const { return bounded(integer(name), least, name); }

int64_t Args::count(const char* name, int64_t least, int64_t otherwise) const {
  return has(name) ? count(name, least) : otherwise;
}

double Args::real(const char* name) const { return required(name).as_real(name); }

double Args::real(const char* name, double otherwise) const { return has(name) ? real(name) : otherwise; }

std::string Args::choice(const char* name, std::initializer_list<const char*> choices) const {
  const Value& value = (*this)[name];
  if (value.kind == Value::None) return *choices.begin();
  if (value.kind != Value::String) reject_kind(value, name, "a string");
  std::string listed;
  for (const char* choice : choices) {
    if (value.text == choice) return value.text;
    listed.append(listed.empty() ? "" : ", ").append(choice);
  }
  reject("`{}` is \"{}\", but must be one of: {}", {name, value.text, listed});
}

DType Args::dtype(DType otherwise) const {
  return has("dtype") ? dtype_named((*this)["dtype"].text) : otherwise;
}

Shape Args::integers(const char* name) const {
  Shape numbers;
  for (const Value& item : items_or_itself(required(name))) {
    numbers.push_back(bounded(item.as_integer(name), -largest_count, name));
  }
  return numbers;
}

void Args::require_sequence(const char* name) const {
  const Value& value = required(name);
  if (!value.is_sequence()) reject_kind(value, name, "a list or a tuple");
}

Shape Args::sequence(const char* name) const {
  require_sequence(name);
  return integers(name);
}

Shape Args::per_axis(const char* name, int rank, int64_t least) const {
  Shape numbers = integers(name);
  if (numbers.size() == 1) numbers = Shape(rank, numbers[0]);
  require(static_cast<int>(numbers.size()) == rank, "`{}` must have {} items, not {}", name, rank, numbers);
  for (int64_t number : numbers) bounded(number, least, name);
  return numbers;
}

Shape Args::per_axis(const char* name, int rank, int64_t least, const Shape& otherwise) const {
  return has(name) ? per_axis(name, rank, least) : otherwise;
}

std::vector<double> Args::reals_per_axis(const char* name, int rank) const {
  const Value& value = (*this)[name];
  if (!value.is_sequence()) return std::vector<double>(rank, real(name));
  require(static_cast<int>(value.items.size()) == rank, "`{}` must have {} items", name, rank);
  std::vector<double> numbers;
  for (const Value& item : value.items) numbers.push_back(item.as_real(name));
  return numbers;
}

}  // namespace ref
