// The matrix product, which is also where linear layers, convolutions and attention spend their time.
// Blocks of the operands are copied into the order in which a tile reads them, whatever their layout.
// cpp/tests/product.cpp has the plain version.
#include <algorithm>
#include <cstring>

#include "generic.hpp"
#include "tile.hpp"

namespace ref::kernel {
namespace {

// A stretch of the shared axis is summed on its own, which keeps rounding errors small. That much of one
// tile's columns fits in the first cache, and of a block of rows in the second.
constexpr int64_t stretch = 256, block_rows = 256;

// Elements are moved in bundles of this many, which are often neighbours.
constexpr int64_t bundle = 8;

// Some of a layout's rows or columns.
struct Lines {
  Lines(const Shape& all) : offsets(all.data()), count(all.size()) {}

  Lines part(int64_t from, int64_t most) const {
    Lines some = *this;
    some.offsets += from;
    some.count = std::min(most, count - from);
    return some;
  }

  bool starts_with_neighbours() const {
    int64_t i = 1;
    while (i < std::min(count, bundle) && offsets[i] == offsets[0] + i) i++;
    return i == bundle;
  }

  const int64_t* offsets;
  int64_t count;
};

// Sets packed[k][i] to the element of line i at step k. The last line fills the rest of the width.
template <int64_t width, class T>
void pack(const T* elements, Lines lines, Lines steps, T* packed) {
  for (int64_t first = 0; first < width; first += bundle) {
    const T* from[bundle];
    for (int64_t i = 0; i < bundle; i++)
      from[i] = elements + lines.offsets[std::min(first + i, lines.count - 1)];
    T* to = packed + first;
    if (first < lines.count && lines.part(first, bundle).starts_with_neighbours()) {
      for (int64_t k = 0; k < steps.count; k++, to += width) {
        std::memcpy(to, from[0] + steps.offsets[k], bundle * sizeof(T));
      }
      continue;
    }
    for (int64_t k = 0; k < steps.count; k++, to += width) {
      int64_t step = steps.offsets[k];
#pragma GCC unroll 8
      for (int64_t i = 0; i < bundle; i++) to[i] = from[i][step];
    }
  }
}

template <class T>
void add_tile(const T* __restrict tile, T* __restrict elements, Lines rows, Lines columns) {
  for (int64_t first = 0; first < columns.count; first += bundle) {
    Lines some = columns.part(first, bundle);
    bool are_neighbours = some.starts_with_neighbours();
    for (int64_t i = 0; i < rows.count; i++) {
      const T* from = tile + i * tile_columns<T> + first;
      T* row = elements + rows.offsets[i];
      if (are_neighbours) {
        T* to = row + some.offsets[0];
#pragma GCC unroll 8
        for (int64_t j = 0; j < bundle; j++) to[j] += from[j];
      } else {
        for (int64_t j = 0; j < some.count; j++) row[some.offsets[j]] += from[j];
      }
    }
  }
}

template <class T>
struct Matrix {
  Matrix(const Tensor& x, const Layout& layout, size_t index)
      : elements(x.data<T>() + layout.starts[index]), rows(layout.rows), columns(layout.columns) {}

  T* elements;
  Lines rows, columns;
};

// Adds a·b to c, where a has at most a block of rows and a stretch of columns.
template <class T>
void add_block(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, SumTile<T> sum_tile, T* packed_a,
               T* packed_b) {
  constexpr int64_t width = tile_columns<T>;
  int64_t depth = a.columns.count;
  alignas(64) T tile[tile_rows * width];
  for (int64_t i = 0; i < a.rows.count; i += tile_rows) {
    pack<tile_rows>(a.elements, a.rows.part(i, tile_rows), a.columns, packed_a + i * depth);
  }
  for (int64_t j = 0; j < b.columns.count; j += width) {
    pack<width>(b.elements, b.columns.part(j, width), b.rows, packed_b);
    for (int64_t i = 0; i < a.rows.count; i += tile_rows) {
      sum_tile(packed_a + i * depth, packed_b, depth, tile);
      add_tile(tile, c.elements, c.rows.part(i, tile_rows), c.columns.part(j, width));
    }
  }
}

template <class T>
void add_products(const Matrices& a, const Matrices& b, const Tensor& c, const Layout& layout,
                  SumTile<T> sum_tile) {
  int64_t rows = layout.rows.size(), shared = a.layout.columns.size();
  int64_t depth = PlainArithmetic::holds() ? shared : std::min(shared, stretch);
  Tensor packed_a(c.dtype(), {std::min(rows + tile_rows, block_rows), depth});
  Tensor packed_b(c.dtype(), {depth, tile_columns<T>});
  for (size_t n = 0; n < layout.starts.size(); n++) {
    for (int64_t top = 0; top < rows; top += block_rows) {
      for (int64_t from = 0; from < shared; from += depth) {
        Matrix<T> left(a.tensor, a.layout, n), right(b.tensor, b.layout, n), result(c, layout, n);
        left.rows = left.rows.part(top, block_rows);
        result.rows = result.rows.part(top, block_rows);
        left.columns = left.columns.part(from, depth);
        right.rows = right.rows.part(from, depth);
        add_block(left, right, result, sum_tile, packed_a.data<T>(), packed_b.data<T>());
      }
    }
  }
}

}  // namespace

Tensor multiply(const Matrices& a, const Matrices& b, const Shape& shape, const Layout& layout,
                Instructions instructions) {
  Tensor c(a.tensor.dtype(), shape);
  dispatch(c.dtype(), [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    std::fill_n(c.data<T>(), c.numel(), T{});
    add_products(a, b, c, layout, tile_summer<T>(instructions));
  });
  round_in_place(c);
  return c;
}

}  // namespace ref::kernel
