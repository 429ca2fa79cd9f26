#include "tensor.hpp"

#include <algorithm>
#include <numeric>

namespace ref {
namespace {

const char* const type_names[] = {"bool", "u8", "i32", "i64", "f16", "bf16", "f32", "f64", "c64", "c128"};

// Far more than any memory holds, yet sums of sizes and counts of bytes cannot overflow.
constexpr int64_t most_elements = int64_t{1} << 56;

size_t stored_size(DType type) { return type == DType::C128 ? 16 : working_type(type) == DType::F32 ? 4 : 8; }

}  // namespace

DType real_type(DType type) {
  return type == DType::C64 ? DType::F32 : type == DType::C128 ? DType::F64 : type;
}

DType working_type(DType type) { return is_half(type) ? DType::F32 : type; }

DType promoted(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == DType::F16 && b == DType::BF16) return DType::F32;
  return a == DType::F64 && b == DType::C64 ? DType::C128 : b;
}

const char* name_of(DType type) { return type_names[static_cast<int>(type)]; }

DType dtype_named(const std::string& name) {
  auto found = std::find(std::begin(type_names), std::end(type_names), name);
  require(found != std::end(type_names), "`{}` is no type", name);
  return static_cast<DType>(found - type_names);
}

int64_t product(const Shape& sizes) {
  int64_t nonzero = 1;
  bool empty = false;
  for (int64_t size : sizes) {
    require(size >= 0, "the shape {} has a negative size", sizes);
    require(size <= most_elements / nonzero, "the shape {} is too large", sizes);
    nonzero *= std::max<int64_t>(size, 1);
    empty |= size == 0;
  }
  return empty ? 0 : nonzero;
}

Shape slice(const Shape& sizes, int from, int to) {
  int count = static_cast<int>(sizes.size());
  auto place = [&](int bound) { return std::clamp(bound < 0 ? bound + count : bound, 0, count); };
  return Shape(sizes.begin() + place(from), sizes.begin() + std::max(place(from), place(to)));
}

Shape operator+(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape replaced(Shape sizes, int axis, int64_t size) {
  require(!sizes.empty(), "a tensor of rank 0 has no axis {}", axis);
  sizes[axis_in(axis, static_cast<int>(sizes.size()))] = size;
  return sizes;
}

Shape broadcast(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape both = a;
  for (size_t i = 0; i < b.size(); i++) {
    int64_t& size = both[a.size() - b.size() + i];
    require(size == b[i] || size == 1 || b[i] == 1, "the shapes {} and {} do not broadcast", a, b);
    if (size == 1) size = b[i];
  }
  return both;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

Shape offsets(const Shape& shape, const Shape& strides) {
  Shape all(product(shape), 0);
  size_t filled = 1;
  for (size_t axis = shape.size(); axis-- > 0 && !all.empty(); filled *= shape[axis]) {
    for (size_t i = filled; i < filled * shape[axis]; i++) all[i] = all[i - filled] + strides[axis];
  }
  return all;
}

Shape range(int64_t from, int64_t to) {
  Shape numbers(std::max<int64_t>(to - from, 0));
  std::iota(numbers.begin(), numbers.end(), from);
  return numbers;
}

int axis_in(int64_t axis, int rank) {
  int count = std::max(rank, 1);
  require(axis >= -count && axis < count, "a tensor of rank {} has no axis {}", rank, axis);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

int64_t to_integer(double number) {
  return number > -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

Tensor::Tensor(double number) : is_number_(true), elements_(std::make_shared<double>(number)) {}

Tensor::Tensor(int64_t number)
    : type_(DType::I64), is_number_(true), elements_(std::make_shared<int64_t>(number)) {}

Tensor::Tensor(int number) : Tensor(int64_t{number}) {}

Tensor::Tensor(DType type, Shape shape)
    : type_(type),
      shape_(std::move(shape)),
      elements_(operator new(numel() * stored_size(type)),
                [](void* elements) { operator delete(elements); }) {}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor&) = default;
Tensor::Tensor(Tensor&&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

int64_t Tensor::size(int64_t axis) const {
  require(rank() > 0, "a tensor of rank 0 has no axis {}", axis);
  return shape_[axis_in(axis, rank())];
}

Tensor Tensor::viewed_as(Shape shape) const {
  require(product(shape) == numel(), "the shape {} cannot become {}", shape_, shape);
  Tensor view;
  view.type_ = type_;
  view.shape_ = std::move(shape);
  view.elements_ = elements_;
  return view;
}

}  // namespace ref
