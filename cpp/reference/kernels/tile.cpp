#include "tile.hpp"

#include <complex>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace ref::kernel {
namespace {

using F32x4 = float __attribute__((vector_size(16)));
using F64x2 = double __attribute__((vector_size(16)));

// Vectors go by reference, since how they are passed by value depends on the instructions.
template <class Vector, class T>
void multiply_add(Vector& sum, T a, const Vector& b) {
  sum += a * b;
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,fma")))
#define AVX512 __attribute__((target("avx512f")))

using F32x8 = float __attribute__((vector_size(32)));
using F64x4 = double __attribute__((vector_size(32)));
using F32x16 = float __attribute__((vector_size(64)));
using F64x8 = double __attribute__((vector_size(64)));

AVX2 void multiply_add(F32x8& sum, float a, const F32x8& b) {
  sum = _mm256_fmadd_ps(_mm256_set1_ps(a), b, sum);
}
AVX2 void multiply_add(F64x4& sum, double a, const F64x4& b) {
  sum = _mm256_fmadd_pd(_mm256_set1_pd(a), b, sum);
}
AVX512 void multiply_add(F32x16& sum, float a, const F32x16& b) {
  sum = _mm512_fmadd_ps(_mm512_set1_ps(a), b, sum);
}
AVX512 void multiply_add(F64x8& sum, double a, const F64x8& b) {
  sum = _mm512_fmadd_pd(_mm512_set1_pd(a), b, sum);
}
#elif defined(__aarch64__)
void multiply_add(F32x4& sum, float a, const F32x4& b) { sum = vfmaq_n_f32(sum, b, a); }
void multiply_add(F64x2& sum, double a, const F64x2& b) { sum = vfmaq_n_f64(sum, b, a); }
#endif

// Covers the tile in parts of `rows` by `vectors`, each small enough to stay in registers. Inlining
// gives it the instructions of its caller.
template <class Vector, int rows, int vectors, class T>
__attribute__((always_inline)) inline void sum_tile(const T* a, const T* b, int64_t depth, T* tile) {
  constexpr int64_t lanes = sizeof(Vector) / sizeof(T), columns = tile_columns<T>;
  for (int64_t top = 0; top < tile_rows; top += rows) {
    for (int64_t left = 0; left < columns; left += vectors * lanes) {
      Vector sums[rows * vectors] = {};
      for (int64_t k = 0; k < depth; k++) {
#pragma GCC unroll 16
        for (int n = 0; n < rows * vectors; n++) {
          Vector across;
          std::memcpy(&across, b + k * columns + left + n % vectors * lanes, sizeof across);
          multiply_add(sums[n], a[k * tile_rows + top + n / vectors], across);
        }
      }
#pragma GCC unroll 16
      for (int n = 0; n < rows * vectors; n++) {
        Vector sum = sums[n];
        std::memcpy(tile + (top + n / vectors) * columns + left + n % vectors * lanes, &sum, sizeof sum);
      }
    }
  }
}

template <class Vector, int rows, class T>
void sum_portably(const T* a, const T* b, int64_t depth, T* tile) {
  sum_tile<Vector, rows, 2>(a, b, depth, tile);
}

#if defined(__x86_64__)
template <class T>
AVX2 void sum_with_avx2(const T* a, const T* b, int64_t depth, T* tile) {
  sum_tile<std::conditional_t<sizeof(T) == 4, F32x8, F64x4>, 4, 2>(a, b, depth, tile);
}

template <class T>
AVX512 void sum_with_avx512(const T* a, const T* b, int64_t depth, T* tile) {
  sum_tile<std::conditional_t<sizeof(T) == 4, F32x16, F64x8>, 8, 2>(a, b, depth, tile);
}
#endif

}  // namespace

Instructions widest_instructions() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512f") ? Instructions::Avx512 : Instructions::Avx2;
  }
#endif
  return Instructions::Portable;
}

template <class T>
SumTile<T> tile_summer([[maybe_unused]] Instructions instructions) {
  if constexpr (std::is_floating_point_v<T>) {
#if defined(__x86_64__)
    if (instructions == Instructions::Avx512) return sum_with_avx512<T>;
    if (instructions == Instructions::Avx2) return sum_with_avx2<T>;
#endif
    return sum_portably<std::conditional_t<sizeof(T) == 4, F32x4, F64x2>, 4, T>;
  } else {
    return sum_portably<T, 1, T>;
  }
}

template SumTile<uint64_t> tile_summer(Instructions);
template SumTile<float> tile_summer(Instructions);
template SumTile<double> tile_summer(Instructions);
template SumTile<std::complex<float>> tile_summer(Instructions);
template SumTile<std::complex<double>> tile_summer(Instructions);

}  // namespace ref::kernel
