// Sampling at given coordinates, which run from -1 to 1 and name the last axis first.
#include "../../layer.hpp"
#include "cubic.hpp"

namespace ref {
namespace {

// One input for each point, and its weight. A place outside the input is -1.
struct Tap {
  Tensor places, weights;
};

struct Axis {
  Tensor in_elements(const Tensor& x) const {
    return align_corners ? (x + 1) / 2 * (size - 1) : ((x + 1) * size - 1) / 2;
  }

  // Mirrors at the centres of the outer elements with align_corners, and else at their edges.
  Tensor reflected(const Tensor& x) const {
    double low = align_corners ? 0 : -0.5, span = static_cast<double>(size - align_corners);
    if (span == 0) return zeros(x.shape(), x.dtype());
    Tensor distance = where(x < low, low - x, x - low),
           rest = with_gradient_of(distance, fmod(distance, span));
    return where(fmod(floor(distance / span), 2) == 0, rest + low, span - rest + low);
  }

  // At the border itself there is no gradient.
  Tensor padded(const Tensor& given) const {
    if (padding == "zeros") return given;
    Tensor x = padding == "reflection" ? reflected(given) : given;
    return where(x > 0, where(x < size - 1, x, size - 1), 0);
  }

  Tap tap(const Tensor& places, const Tensor& weights) const {
    return {cast(where((places >= 0) & (places < size), places, -1), DType::I64), weights};
  }

  std::vector<Tap> taps(const Tensor& coordinates, const std::string& mode) const {
    Tensor x = mode == "bicubic" ? in_elements(coordinates) : padded(in_elements(coordinates));
    if (mode == "nearest") return {tap(round(x), 1)};
    Tensor left = floor(x), t = x - left;
    if (mode == "bilinear") return {tap(left, 1 - t), tap(left + 1, t)};
    std::vector<Tap> four;
    for (int offset : {-1, 0, 1, 2}) {
      four.push_back(tap(padded(left + offset), cubic_weight(offset > 0 ? offset - t : t - offset, -0.75)));
    }
    return four;
  }

  int64_t size;
  std::string padding;
  bool align_corners;
};

Value grid_sample(const Args& args) {
  Tensor x = with_rank(real_only(args.tensor("input")), 4, 5),
         grid = with_rank(args.tensor("grid"), x.rank(), x.rank());
  int rank = x.rank() - 2;
  std::string mode = args.choice("mode", {"bilinear", "nearest", "bicubic"});
  std::string padding = args.choice("padding_mode", {"zeros", "border", "reflection"});
  Shape points = slice(grid.shape(), 1, -1);
  require_shape(grid, Shape{x.size(0)} + points + Shape{rank}, "grid");
  require_type(grid, x.dtype(), "grid");
  require(mode != "bicubic" || rank == 2, "mode \"bicubic\" samples only two axes");
  require(product(slice(x.shape(), 2)) > 0, "the input {} has an empty spatial axis", x.shape());

  // Every combination of one tap along each axis.
  Tensors coordinates =
      unbind(reshape(cast(grid, working_type(grid.dtype())), {x.size(0), 1, product(points), rank}), -1);
  std::vector<Tap> corners{{0, 1}};
  for (int i = 0; i < rank; i++) {
    Axis axis{x.size(2 + i), padding, args.flag("align_corners", false)};
    std::vector<Tap> more;
    for (const Tap& tap : axis.taps(coordinates[rank - 1 - i], mode)) {
      for (const auto& [places, weights] : corners) {
        more.push_back({where((places < 0) | (tap.places < 0), -1, places * axis.size + tap.places),
                        weights * tap.weights});
      }
    }
    corners = more;
  }
  Tensor planes = flatten(widen(x), 2), y = 0;
  for (const auto& [places, weights] : corners) y = y + gather(planes, places) * weights;
  return cast(reshape(y, slice(x.shape(), 0, 2) + points), x.dtype());
}

// Applies each sample's matrix to the coordinates of every element, with a 1 after them.
Value affine_grid(const Args& args) {
  Tensor theta = real_only(args.tensor("theta"));
  Shape size = args.integers("size"), sizes = slice(size, 2);
  int rank = static_cast<int>(sizes.size());
  require((rank == 2 || rank == 3) && product(size) > 0, "size must be 4 or 5 positive numbers, not {}",
          size);
  require_shape(theta, {size[0], rank, rank + 1}, "theta");
  Tensors columns;
  for (int axis = rank - 1; axis >= 0; axis--) {
    int64_t count = sizes[axis], span = args.flag("align_corners", false) && count > 1 ? count - 1 : count;
    Tensor line = cast(2 * arange(count) + 1 - count, DType::F64) / span;
    columns.push_back(expand(along(cast(line, theta.dtype()), axis, rank), sizes));
  }
  columns.push_back(full(sizes, 1, theta.dtype()));
  return reshape(matmul(flatten(stack(columns, -1), 0, -2), theta, true),
                 Shape{size[0]} + sizes + Shape{rank});
}

const Family family{
    {nullptr, "affine_grid", affine_grid},
    {nullptr, "grid_sample", grid_sample},
};

}  // namespace
}  // namespace ref
