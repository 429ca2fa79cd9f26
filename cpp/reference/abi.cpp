#include "abi.hpp"

#include <algorithm>

#include "half.hpp"
#include "kernels/generic.hpp"
#include "tape.hpp"

namespace ref {
namespace {

// In the order of DType.
constexpr nnp_dtype abi_types[] = {
    {NNP_CODE_BOOL, 8, 1},     {NNP_CODE_UINT, 8, 1},      {NNP_CODE_INT, 32, 1},   {NNP_CODE_INT, 64, 1},
    {NNP_CODE_FLOAT, 16, 1},   {NNP_CODE_BFLOAT, 16, 1},   {NNP_CODE_FLOAT, 32, 1}, {NNP_CODE_FLOAT, 64, 1},
    {NNP_CODE_COMPLEX, 64, 1}, {NNP_CODE_COMPLEX, 128, 1},
};

Shape shape_of(const nnp_tensor& x) { return {x.shape, x.shape + x.ndim}; }

Shape strides_of(const nnp_tensor& x) {
  return x.strides ? Shape(x.strides, x.strides + x.ndim) : row_major_strides(shape_of(x));
}

bool are_one(const nnp_tensor& a, const nnp_tensor& b) {
  return a.data == b.data && a.byte_offset == b.byte_offset && nnp::same(a.dtype, b.dtype) &&
         nnp_numel(&a) > 0 && shape_of(a) == shape_of(b) && strides_of(a) == strides_of(b);
}

enum class Direction { In, Out };

// Copies between the ABI's elements and ours, which may be wider.
template <class Theirs, class Ours>
void transfer(Direction direction, const nnp_tensor& theirs, const Tensor& ours, Ours (*widened)(Theirs),
              Theirs (*narrowed)(Ours)) {
  kernel::for_each_run(ours.shape(), {strides_of(theirs)}, [&](const kernel::Run& run) {
    char* place = static_cast<char*>(theirs.data) + theirs.byte_offset + run.start[0] * sizeof(Theirs);
    if (std::is_same_v<Theirs, Ours> && run.step[0] == 1) {
      void* own = ours.data<Ours>() + run.out;
      bool is_in = direction == Direction::In;
      return void(std::memcpy(is_in ? own : place, is_in ? place : own, run.count * sizeof(Ours)));
    }
    for (int64_t i = 0; i < run.count; i++) {
      char* bytes = place + i * run.step[0] * sizeof(Theirs);  // Not always aligned.
      Ours& own = ours.data<Ours>()[run.out + i];
      Theirs element;
      if (direction == Direction::In) {
        std::memcpy(&element, bytes, sizeof element);
        own = widened(element);
      } else {
        element = narrowed(own);
        std::memcpy(bytes, &element, sizeof element);
      }
    }
  });
}

template <class Theirs, class Ours = Theirs>
void transfer_plainly(Direction direction, const nnp_tensor& theirs, const Tensor& ours) {
  transfer<Theirs, Ours>(
      direction, theirs, ours, [](Theirs x) { return Ours(x); }, [](Ours x) { return Theirs(x); });
}

void transfer(Direction direction, const nnp_tensor& theirs, const Tensor& ours) {
  DType type = ours.dtype();
  if (type <= DType::U8) return transfer_plainly<uint8_t, int64_t>(direction, theirs, ours);
  if (type == DType::I32) return transfer_plainly<int32_t, int64_t>(direction, theirs, ours);
  if (type == DType::F16) return transfer(direction, theirs, ours, from_f16, to_f16);
  if (type == DType::BF16) return transfer(direction, theirs, ours, from_bf16, to_bf16);
  kernel::dispatch(type, [&](auto zero) { transfer_plainly<decltype(zero)>(direction, theirs, ours); });
}

nnp::Value tensor_to_abi(const Tensor& x) {
  auto held = std::make_shared<std::pair<Tensor, std::vector<char>>>(x, 0);
  nnp_dtype type = abi_types[static_cast<int>(x.dtype())];
  nnp_tensor raw{x.data<void>(), 1, 0, x.rank(), type, held->first.shape().data(), nullptr, 0};
  if (x.dtype() < DType::I64 || is_half(x.dtype())) {
    held->second.resize(x.numel() * (type.bits / 8));
    raw.data = held->second.data();
    transfer(Direction::Out, raw, x);
  }
  return nnp::Value::tensor(raw, held);
}

}  // namespace

DType dtype_from(nnp_dtype type) {
  auto found = std::find_if(std::begin(abi_types), std::end(abi_types),
                            [&](auto own) { return nnp::same(own, type); });
  if (found == std::end(abi_types)) unsupported("the type {}", {nnp::name_of(type)});
  return static_cast<DType>(found - abi_types);
}

Tensor tensor_from(const nnp_tensor& lent) {
  Tensor x(dtype_from(lent.dtype), shape_of(lent));
  transfer(Direction::In, lent, x);
  return x;
}

Tensor unshared(const Tensor& x) {
  Tensor copy = kernel::convert(x, x.dtype());
  copy.slot = x.slot;
  return copy;
}

nnp::Value to_abi(const Value& value, Flags flags) {
  std::vector<nnp::Value> items;
  for (const Value& item : value.items) items.push_back(to_abi(item, flags));
  switch (value.kind) {
    case Value::String:
      return nnp::Value::string(value.text);
    case Value::TensorKind: {
      const Tensor& x = value.variable->value;
      bool is_flagged = flags == Flags::WhereTracked && is_variable(x);
      return is_flagged ? nnp::Value::parameter(tensor_to_abi(x)) : tensor_to_abi(x);
    }
    case Value::List:
      return nnp::Value::list(items);
    case Value::Tuple:
      return nnp::Value::tuple(items);
    case Value::Map:
      break;
    default:
      return scalar_as<nnp::Value>(value);
  }
  nnp::Value::Entries entries;
  for (size_t i = 0; i < items.size(); i++) entries.emplace_back(value.keys[i], items[i]);
  return nnp::Value::map(entries);
}

Value Importer::value(const nnp_value& lent, const std::string& name) {
  Value made;
  switch (lent.kind) {
    case NNP_NONE:
      return made;
    case NNP_BOOL:
      return lent.as.integer != 0;
    case NNP_INT:
      return lent.as.integer;
    case NNP_FLOAT:
      return lent.as.real;
    case NNP_TENSOR:
      return tensor(lent, name);
    case NNP_MAP:
      return map(lent.as.map, name + ".");
    case NNP_STRING:
      made.kind = Value::String;
      made.text.assign(lent.as.string.text, lent.as.string.length);
      return made;
    case NNP_LIST:
    case NNP_TUPLE:
      made.kind = lent.kind == NNP_LIST ? Value::List : Value::Tuple;
      for (size_t i = 0; i < lent.as.list.count; i++) {
        made.items.push_back(value(lent.as.list.items[i], name + "." + std::to_string(i)));
      }
      return made;
    default:
      unsupported("`{}` is an unknown kind of value", {name});
  }
}

Value Importer::map(const nnp_map& lent, const std::string& prefix) {
  Value made(Value::Map, {});
  for (size_t i = 0; i < lent.count; i++) {
    made.keys.emplace_back(lent.entries[i].key);
    made.items.push_back(value(lent.entries[i].value, prefix + lent.entries[i].key));
  }
  return made;
}

Value Importer::tensor(const nnp_value& lent, const std::string& name) {
  const nnp_tensor& raw = lent.as.tensor;
  bool wants_gradient = lent.flags & NNP_REQUIRES_GRAD;
  const char* address = static_cast<const char*>(raw.data) + raw.byte_offset;
  for (auto [at, end] = by_address_.equal_range(address); at != end; ++at) {
    Loan& loan = loans_[at->second];
    if (!are_one(*loan.lent, raw)) continue;
    if (wants_gradient && !loan.wants_gradient) loan = {name, loan.lent, loan.variable, true};
    Value again(loan.variable->value);
    again.variable = loan.variable;
    return again;
  }
  Value made(tensor_from(raw));
  if (strides_of(raw) != row_major_strides(shape_of(raw))) made.variable->strides = strides_of(raw);
  by_address_.emplace(address, loans_.size());
  loans_.push_back({name, &raw, made.variable, wants_gradient});
  return made;
}

void Importer::write_back() const {
  for (const Loan& loan : loans_) {
    if (loan.variable->was_assigned) transfer(Direction::Out, *loan.lent, loan.variable->value);
  }
}

}  // namespace ref
