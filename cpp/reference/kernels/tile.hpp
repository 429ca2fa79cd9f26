// The innermost step of the matrix product, and the only code that depends on the processor.
#pragma once

#include "../kernels.hpp"

namespace ref::kernel {

// The same for all instructions, so that they all add in the same order.
constexpr int64_t tile_rows = 8;
template <class T>
constexpr int64_t tile_columns = 128 / sizeof(T);

// Sets tile[i][j] to the sum of a[k][i] * b[k][j], for k from 0 up to `depth`.
template <class T>
using SumTile = void (*)(const T* a, const T* b, int64_t depth, T* tile);

template <class T>
SumTile<T> tile_summer(Instructions instructions);

}  // namespace ref::kernel
