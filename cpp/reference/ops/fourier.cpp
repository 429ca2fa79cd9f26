// Complex numbers as pairs, and the discrete Fourier transform, each beside its gradient.
#include <algorithm>
#include <complex>

#include "../ops.hpp"

namespace ref {
namespace {

using Signal = std::vector<std::complex<double>>;

// In place, for a length that is a power of two.
void butterflies(Signal& x, int sign) {
  size_t n = x.size();
  for (size_t i = 1, mirrored = 0; i < n; i++) {
    size_t bit = n / 2;
    for (; mirrored & bit; bit /= 2) mirrored ^= bit;
    mirrored |= bit;
    if (i < mirrored) std::swap(x[i], x[mirrored]);
  }
  for (size_t half = 1; half < n; half *= 2) {
    for (size_t k = 0; k < half; k++) {
      std::complex<double> root =
          std::polar(1.0, sign * pi * static_cast<double>(k) / static_cast<double>(half));
      for (size_t at = k; at < n; at += 2 * half) {
        std::complex<double> odd = x[at + half] * root;
        x[at + half] = x[at] - odd;
        x[at] += odd;
      }
    }
  }
}

// Since 2jk = j² + k² - (k - j)², any other length is a convolution, which may be padded.
void transform(Signal& x, int sign) {
  size_t n = x.size(), padded = 1;
  if ((n & (n - 1)) == 0) return butterflies(x, sign);
  while (padded < 2 * n) padded *= 2;
  Signal turns(n), filter(padded);
  for (size_t k = 0; k < n; k++) {
    turns[k] = std::polar(1.0, sign * pi * static_cast<double>(k * k % (2 * n)) / static_cast<double>(n));
    x[k] *= turns[k];
    filter[n - 1 + k] = filter[n - 1 - k] = std::conj(turns[k]) / static_cast<double>(padded);
  }
  x.resize(padded);
  butterflies(x, 1);
  butterflies(filter, 1);
  for (size_t k = 0; k < padded; k++) x[k] *= filter[k];
  butterflies(x, -1);
  for (size_t k = 0; k < n; k++) turns[k] *= x[n - 1 + k];
  x = turns;
}

// The same bytes under another type and shape.
Tensor reinterpreted(const Tensor& x, DType type, const Shape& shape) {
  Tensor y(type, shape);
  int64_t reals = std::max(x.numel(), y.numel()), size = real_type(type) == DType::F64 ? 8 : 4;
  std::copy_n(x.data<char>(), reals * size, y.data<char>());
  return y;
}

}  // namespace

DType complex_type(DType type) {
  if (is_half(type)) unsupported("there are no complex numbers of {}", {name_of(type)});
  return promoted(type, DType::C64);
}

Tensor view_as_real(const Tensor& z) {
  require(is_complex(z.dtype()), "expected a complex tensor, not {}", name_of(z.dtype()));
  return record(reinterpreted(z, real_type(z.dtype()), z.shape() + Shape{2}), {{z, view_as_complex}});
}

Tensor view_as_complex(const Tensor& x) {
  require(is_real(x.dtype()) && x.size(-1) == 2, "the {} tensor of shape {} holds no pairs of real numbers",
          name_of(x.dtype()), x.shape());
  return record(reinterpreted(x, complex_type(x.dtype()), slice(x.shape(), 0, -1)), {{x, view_as_real}});
}

Tensor fourier(const Tensor& x, int sign) {
  Tensor given = cast(detach(x), DType::C128), y(DType::C128, x.shape());
  for (int64_t length = x.size(-1), start = 0; start < x.numel(); start += length) {
    const auto* first = given.data<std::complex<double>>() + start;
    Signal row(first, first + length);
    transform(row, sign);
    std::copy(row.begin(), row.end(), y.data<std::complex<double>>() + start);
  }
  return record(cast(y, complex_type(x.dtype())), {{x, [=](auto& g) { return fourier(g, -sign); }}});
}

}  // namespace ref
