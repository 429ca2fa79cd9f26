// Holds the blocked matrix product against the plain one, with all the instructions that this processor has.
// It needs only cpp/reference/{error,tensor}.cpp and kernels/; .ci/run builds and runs it.
#include <algorithm>
#include <cstdio>
#include <random>

#include "../reference/kernels/generic.hpp"

namespace {

using namespace ref;
using kernel::Instructions;

std::mt19937 generator(0);

// Rows, columns, or overlapping windows such as a convolution's, which may lie apart or side by side.
enum class Order { RowMajor, ColumnMajor, Strided, Windows };
constexpr Order orders[] = {Order::RowMajor, Order::ColumnMajor, Order::Strided, Order::Windows};

struct Operand {
  // With `is_shared`, both matrices lie in the same place.
  Operand(int64_t rows, int64_t columns, Order order, bool is_shared) {
    for (int64_t i = 0; i < rows; i++) {
      Shape choices{i * columns, i, i * (3 * columns + 1), i / 3 * 13 + i % 3};
      layout.rows.push_back(choices[static_cast<int>(order)]);
    }
    for (int64_t j = 0; j < columns; j++) {
      Shape choices{j, j * rows, j * 3, j / 11 * 13 + j % 11};
      layout.columns.push_back(choices[static_cast<int>(order)]);
    }
    int64_t span = rows * columns == 0 ? 0 : layout.rows.back() + layout.columns.back() + 1;
    layout.starts = {0, is_shared ? 0 : span};
    shape = {layout.starts[1] + span};
  }

  Shape shape;
  Layout layout;
};

// Small whole numbers have exact sums, so they must agree whatever the order of addition.
Matrices drawn(const Operand& operand, DType type, bool whole) {
  auto draw = [&] { return whole ? generator() % 9 - 4.0 : generator() * 0x1p-31 - 1; };
  Tensor x(DType::C128, operand.shape);
  for (int64_t i = 0; i < x.numel(); i++) x.data<std::complex<double>>()[i] = {draw(), draw()};
  return {kernel::convert(x, type), operand.layout};
}

Tensor plain_product(const Matrices& a, const Matrices& b, const Operand& c) {
  Tensor left = kernel::convert(a.tensor, DType::C128), right = kernel::convert(b.tensor, DType::C128);
  Tensor result(DType::C128, c.shape);
  auto at = [](const Tensor& x, const Layout& layout, size_t n, size_t i, size_t j) -> std::complex<double>& {
    return x.data<std::complex<double>>()[layout.starts[n] + layout.rows[i] + layout.columns[j]];
  };
  std::fill_n(result.data<std::complex<double>>(), result.numel(), 0);
  for (size_t n = 0; n < c.layout.starts.size(); n++) {
    for (size_t i = 0; i < c.layout.rows.size(); i++) {
      for (size_t j = 0; j < c.layout.columns.size(); j++) {
        for (size_t k = 0; k < a.layout.columns.size(); k++) {
          at(result, c.layout, n, i, j) += at(left, a.layout, n, i, k) * at(right, b.layout, n, k, j);
        }
      }
    }
  }
  return result;
}

// In the L2 norm, as a share of b's.
double distance(const Tensor& a, const Tensor& b) {
  Tensor found = kernel::convert(a, DType::C128), wanted = kernel::convert(b, DType::C128);
  double error = 0, size = 0;
  for (int64_t i = 0; i < found.numel(); i++) {
    error += std::norm(found.data<std::complex<double>>()[i] - wanted.data<std::complex<double>>()[i]);
    size += std::norm(wanted.data<std::complex<double>>()[i]);
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

int checks = 0, failures = 0;

void check(const Shape& sizes, DType type, bool whole) {
  int64_t m = sizes[0], k = sizes[1], n = sizes[2];
  auto operand = [](int64_t rows, int64_t columns) {
    Order order = orders[generator() % 4];
    return Operand(rows, columns, order, generator() % 4 == 0);
  };
  Matrices a = drawn(operand(m, k), type, whole), b = drawn(operand(k, n), type, whole);
  Operand c = operand(m, n);
  Tensor wanted = kernel::convert(plain_product(a, b, c), type), with_avx2;
  // A single chain of f32 additions would not meet this at the longest sums. In f64, the plain one errs too.
  double limit = whole ? 0 : real_type(type) == DType::F32 ? 4 * 0x1p-23 : 100 * 0x1p-52;
  // Where places of the result repeat, each takes several sums.
  if (product(c.shape) < 2 * m * n) limit *= 2;
  for (Instructions instructions : {Instructions::Portable, Instructions::Avx2, Instructions::Avx512}) {
    if (instructions > kernel::widest_instructions()) break;
    Tensor found = kernel::multiply(a, b, c.shape, c.layout, instructions);
    if (instructions == Instructions::Avx2) with_avx2 = found;
    double error = distance(found, wanted), spread = with_avx2.defined() ? distance(found, with_avx2) : 0;
    checks++;
    if (error <= limit && spread == 0) continue;
    failures++;
    std::printf("%s, sizes %s, instructions %d: %g from the plain product, %g from AVX2's\n", name_of(type),
                Shown(sizes).text().c_str(), static_cast<int>(instructions), error, spread);
  }
}

}  // namespace

int main() {
  // Around the sizes of a bundle, a tile, a stretch and a block, one long axis at a time.
  const Shape small{0, 1, 3, 7, 8, 9, 16, 17, 31, 32, 33}, large{63, 255, 256, 257, 530};
  for (DType type : {DType::U8, DType::I32, DType::I64, DType::F16, DType::BF16, DType::F32, DType::F64,
                     DType::C64, DType::C128}) {
    for (int round = 0; round < 200; round++) {
      Shape sizes;
      for (int axis = 0; axis < 3; axis++) {
        const Shape& choices = round % 4 == axis ? large : small;
        sizes.push_back(choices[generator() % choices.size()]);
      }
      check(sizes, type, true);
    }
    if (type < DType::F32) continue;
    check({261, 259, 41}, type, true);
    for (int round = 0; round < 4; round++) check({19, 5000, 37}, type, false);
  }
  std::printf("%d of %d products agree with the plain version\n", checks - failures, checks);
  return failures != 0;
}
