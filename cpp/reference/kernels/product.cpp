// The matrix product, which is also where linear layers, convolutions and attention spend their time.
#include <algorithm>

#include "generic.hpp"

namespace ref::kernel {
namespace {

// A tile of the result stays in registers while a stretch of the shared axis is summed into it.
constexpr int64_t tile_rows = 4, stretch = 256;
template <class T>
constexpr int64_t tile_columns = 32 / sizeof(T);

// Lines of a matrix that run along the shared axis: the left operand's rows, or the right one's columns.
template <class T>
struct Lines {
  const T* elements;
  int64_t count, apart, step;
};

// Copies a stretch of all the lines, interleaved in bundles of `width`. Zeros fill the last bundle.
template <class T>
void pack(const Lines<T>& lines, int64_t from, int64_t depth, int64_t width, std::vector<T>& packed) {
  packed.resize((lines.count + width - 1) / width * width * depth);
  T* to = packed.data();
  for (int64_t first = 0; first < lines.count; first += width) {
    for (int64_t k = from; k < from + depth; k++) {
      for (int64_t i = first; i < first + width; i++) {
        *to++ = i < lines.count ? lines.elements[i * lines.apart + k * lines.step] : T{};
      }
    }
  }
}

template <class T>
void add_tile(const T* a, const T* b, int64_t depth, T* c, int64_t rows, int64_t columns,
              int64_t row_stride) {
  T tile[tile_rows][tile_columns<T>] = {};
  for (int64_t k = 0; k < depth; k++, a += tile_rows, b += tile_columns<T>) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < tile_rows; i++) {
#pragma GCC unroll 8
      for (int64_t j = 0; j < tile_columns<T>; j++) tile[i][j] += a[i] * b[j];
    }
  }
  for (int64_t i = 0; i < std::min(rows, tile_rows); i++) {
    for (int64_t j = 0; j < std::min(columns, tile_columns<T>); j++) c[i * row_stride + j] += tile[i][j];
  }
}

template <class T>
void multiply_matrices(const Lines<T>& rows, const Lines<T>& columns, int64_t shared, T* c) {
  std::fill_n(c, rows.count * columns.count, T{});
  std::vector<T> a, b;
  for (int64_t from = 0; from < shared; from += stretch) {
    int64_t depth = std::min(stretch, shared - from);
    pack(rows, from, depth, tile_rows, a);
    pack(columns, from, depth, tile_columns<T>, b);
    for (int64_t j = 0; j < columns.count; j += tile_columns<T>) {
      for (int64_t i = 0; i < rows.count; i += tile_rows) {
        add_tile(&a[i * depth], &b[j * depth], depth, c + i * columns.count + j, rows.count - i,
                 columns.count - j, columns.count);
      }
    }
  }
}

}  // namespace

Tensor multiply(const Tensor& a, bool swap_a, const Tensor& b, bool swap_b) {
  int64_t m = a.size(swap_a ? -1 : -2), k = a.size(swap_a ? -2 : -1), n = b.size(swap_b ? -2 : -1);
  Shape batch_a = slice(a.shape(), 0, -2), batch_b = slice(b.shape(), 0, -2);
  Shape batch = broadcast(batch_a, batch_b);
  Tensor c(a.dtype(), batch + Shape{m, n});
  for_each_run(batch, {broadcast_strides(batch_a, batch), broadcast_strides(batch_b, batch)},
               [&](const Run& run) {
                 dispatch(a.dtype(), [&](auto zero) {
                   using T = Wrapping<decltype(zero)>;
                   for (int64_t i = 0; i < run.count; i++) {
                     const T* left = a.data<T>() + (run.start[0] + i * run.step[0]) * m * k;
                     const T* right = b.data<T>() + (run.start[1] + i * run.step[1]) * k * n;
                     multiply_matrices<T>({left, m, swap_a ? 1 : k, swap_a ? m : 1},
                                          {right, n, swap_b ? k : 1, swap_b ? 1 : n}, k,
                                          c.data<T>() + (run.out + i) * m * n);
                   }
                 });
               });
  round_in_place(c);
  return c;
}

}  // namespace ref::kernel
