// What modules and functions take and return.
#pragma once

#include <map>

#include "tensor.hpp"

namespace ref {

// A place that holds a tensor. Everything that shares it sees an in-place change.
struct Variable {
  // Replaces the value, and that of the variable which this one is a view of.
  void assign(const Tensor& changed);

  Tensor value;
  Shape strides;                   // As the host laid it out. Empty for row-major order.
  std::shared_ptr<Variable> base;  // What this is a reshaped view of, if anything.
  bool was_assigned = false;
};

// The ABI's tagged value, with variables for its tensors.
struct Value {
  enum Kind { None, Bool, Int, Float, String, TensorKind, List, Tuple, Map };

  Value();
  Value(bool flag);
  Value(int number);
  Value(int64_t number);
  Value(double number);
  Value(const char* text);
  // In a new variable. An undefined tensor is None.
  Value(const Tensor& tensor);
  // A list of integers.
  Value(const Shape& numbers);
  // A list or a tuple.
  Value(Kind kind, std::vector<Value> items);

  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  bool is_sequence() const { return kind == List || kind == Tuple; }

  // Each rejects another kind of value, calling it by `name`.
  int64_t as_integer(const char* name) const;
  double as_real(const char* name) const;
  const Tensor& as_tensor(const char* name) const;

  Kind kind = None;
  int64_t integer = 0;  // Also a bool.
  double real = 0;
  std::string text;
  std::shared_ptr<Variable> variable;
  std::vector<Value> items;       // Also a map's values,
  std::vector<std::string> keys;  // which these name.
};

// None, a bool or a number as another tagged type, whose default is its None.
template <class Other>
Other scalar_as(const Value& value) {
  if (value.kind == Value::Bool) return value.integer != 0;
  if (value.kind == Value::Int) return value.integer;
  return value.kind == Value::Float ? Other(value.real) : Other();
}

Value tuple(std::initializer_list<Value> items);

// Arguments by name. An optional one that is None counts as left out, and a wrong kind of value is rejected.
class Args {
 public:
  struct Named {
    const char* name;
    Value value;
  };

  Args(std::initializer_list<Named> arguments = {});
  explicit Args(Value map);

  const Value& map() const { return map_; }
  void set(const std::string& name, const Value& value);
  // Sets each of the other's arguments.
  void update(const Args& other);

  // None if it was left out.
  const Value& operator[](const char* name) const;
  // Leaving it out is a mistake in the spec, and so is no rejection.
  const Value& required(const char* name) const;
  bool has(const char* name) const { return (*this)[name].kind != Value::None; }
  // For the few arguments to which None means something else than the default.
  bool is_explicit_none(const char* name) const;

  Tensor tensor(const char* name) const;
  // Undefined if it was left out.
  Tensor optional_tensor(const char* name) const;
  // A tensor or a plain number.
  Tensor operand(const char* name) const;
  Tensors tensors(const char* name) const;

  bool flag(const char* name, bool otherwise) const;
  int64_t integer(const char* name) const;
  int64_t integer(const char* name, int64_t otherwise) const;
  // An integer from `least` up, and small enough to compute sizes with.
  int64_t count(const char* name, int64_t least = 0) const;
  int64_t count(const char* name, int64_t least, int64_t otherwise) const;
  double real(const char* name) const;
  double real(const char* name, double otherwise) const;
  // One of `choices`, of which the first is the default.
  std::string choice(const char* name, std::initializer_list<const char*> choices) const;
  DType dtype(DType otherwise) const;

  // A list of integers, or a single one, each small enough to compute sizes with.
  Shape integers(const char* name) const;
  // The same where PyTorch does not take a single integer for a list.
  Shape sequence(const char* name) const;
  void require_sequence(const char* name) const;
  // One integer for each of `rank` axes, from `least` up; a single one stands for all.
  Shape per_axis(const char* name, int rank, int64_t least) const;
  Shape per_axis(const char* name, int rank, int64_t least, const Shape& otherwise) const;
  // Likewise, of numbers.
  std::vector<double> reals_per_axis(const char* name, int rank) const;

  // The 2 of Conv2d or max_pool2d, which the registry adds to the arguments.
  int rank() const { return static_cast<int>(integer("rank")); }

 private:
  const Value* find(const char* name) const;

  Value map_;
  // The positions of the keys, filled in when a long map such as a state is searched.
  mutable std::map<std::string, size_t> positions_;
};

}  // namespace ref
