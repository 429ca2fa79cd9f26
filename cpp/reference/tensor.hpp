// Tensors: their types, their shapes and their elements.
#pragma once

#include <limits>
#include <memory>

#include "error.hpp"

namespace ref {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double pi = 3.14159265358979323846;

// ---- Types ----

// In order of promotion. Booleans and integers are all stored as int64_t, and half types as float,
// but an element only ever holds a value that its own type has.
enum class DType { Bool, U8, I32, I64, F16, BF16, F32, F64, C64, C128 };

inline bool is_integral(DType type) { return type <= DType::I64; }
inline bool is_half(DType type) { return type == DType::F16 || type == DType::BF16; }
inline bool is_complex(DType type) { return type >= DType::C64; }
inline bool is_real(DType type) { return !is_integral(type) && !is_complex(type); }

// The type of a complex number's parts. Other types stay.
DType real_type(DType type);
// The type that arithmetic on this one is done in: f32 for the half types.
DType working_type(DType type);
// The narrowest type that holds both.
DType promoted(DType a, DType b);
const char* name_of(DType type);
DType dtype_named(const std::string& name);

// ---- Shapes ----

using Shape = std::vector<int64_t>;

// Rejects a negative size, and a product that no tensor could have.
int64_t product(const Shape& sizes);
// As in Python: a negative bound counts from the end.
Shape slice(const Shape& sizes, int from, int to = std::numeric_limits<int>::max());
Shape operator+(Shape front, const Shape& back);
Shape replaced(Shape sizes, int axis, int64_t size);
Shape broadcast(const Shape& a, const Shape& b);
Shape row_major_strides(const Shape& shape);
// index · strides, for each index of `shape` in row-major order.
Shape offsets(const Shape& shape, const Shape& strides);
// from, from + 1, ... up to `to`, which is left out.
Shape range(int64_t from, int64_t to);
// Counts a negative axis from the end. As in PyTorch, rank 0 has the axes 0 and -1.
int axis_in(int64_t axis, int rank);
// Rounds towards zero. What int64_t cannot hold, NaN included, becomes its lowest value.
int64_t to_integer(double number);

// ---- Tensors ----

// Row-major elements that never change once they are written, so copies share them.
class Tensor {
 public:
  // No tensor: an optional argument that was left out.
  Tensor();
  // A plain number, which takes the type of the tensor that it meets.
  Tensor(double number);
  Tensor(int64_t number);
  Tensor(int number);
  // With elements yet to be written.
  Tensor(DType type, Shape shape);

  // Out of line, which more than halves the time that the layers take to compile.
  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&);
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  bool defined() const { return elements_ != nullptr; }
  bool is_number() const { return is_number_; }
  DType dtype() const { return type_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t numel() const { return product(shape_); }
  // A negative axis counts from the end.
  int64_t size(int64_t axis) const;

  // T is the type that the elements are stored as.
  template <class T>
  T* data() const {
    return static_cast<T*>(elements_.get());
  }

  // The same elements, off the tape.
  Tensor viewed_as(Shape shape) const;

  // Where the tape keeps this tensor's gradient; negative for a constant.
  int64_t slot = -1;

 private:
  DType type_ = DType::F64;
  bool is_number_ = false;
  Shape shape_;
  std::shared_ptr<void> elements_;
};

using Tensors = std::vector<Tensor>;

// Where matrices lie among a tensor's elements: row i and column j of the nth is at
// starts[n] + rows[i] + columns[j]. Places may repeat, as those of overlapping windows do.
struct Layout {
  Layout transposed() const { return {starts, columns, rows}; }

  Shape starts, rows, columns;
};

struct Matrices {
  Tensor tensor;
  Layout layout;
};

}  // namespace ref
