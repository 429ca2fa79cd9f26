// Operations that turn, shift or repeat a tensor along its axes.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

Value flip(const Args& args) {
  Tensor x = args.tensor("input");
  Shape flipped(std::max(x.rank(), 1), 0);
  for (int64_t axis : args.sequence("dims")) {
    require(flipped[axis_in(axis, x.rank())]++ == 0, "the axis {} is repeated", axis);
    if (x.rank() > 0) x = take(x, axis, x.size(axis) - 1 - arange(x.size(axis)));
  }
  return x;
}

Tensor rolled(const Tensor& x, int64_t axis, int64_t shift) {
  int64_t size = x.size(axis), moved = size == 0 ? 0 : (shift % size + size) % size;
  Tensors parts = split(x, axis, {size - moved, moved});
  return cat({parts[1], parts[0]}, axis);
}

Value roll(const Args& args) {
  Tensor x = args.tensor("input");
  Shape shifts = args.integers("shifts"), axes = args.has("dims") ? args.integers("dims") : Shape{};
  require(shifts.size() == std::max<size_t>(axes.size(), 1), "the shifts {} do not go with the axes {}",
          shifts, axes);
  if (axes.empty()) return reshape(rolled(flatten(x), 0, shifts[0]), x.shape());
  for (size_t i = 0; i < axes.size(); i++) x = rolled(x, axes[i], shifts[i]);
  return x;
}

// Each axis gets a new one before it, along which it is broadcast.
Value run_tile(const Args& args) {
  Tensor x = args.tensor("input");
  Shape counts = args.sequence("dims"), spaced, spread, merged;
  size_t rank = std::max(counts.size(), x.shape().size());
  Shape sizes = Shape(rank - x.rank(), 1) + x.shape();
  counts = Shape(rank - counts.size(), 1) + counts;
  for (size_t axis = 0; axis < rank; axis++) {
    spaced = spaced + Shape{1, sizes[axis]};
    spread = spread + Shape{counts[axis], sizes[axis]};
    merged.push_back(product({counts[axis], sizes[axis]}));
  }
  return reshape(expand(reshape(x, spaced), spread), merged);
}

Value repeat_interleave(const Args& args) {
  Tensor x = args.tensor("input");
  // A lone tensor holds the counts, and its own positions are repeated.
  bool is_alone = !args.has("repeats") && x.rank() == 1 && is_integral(x.dtype());
  Tensor counts = indices_only(with_rank(is_alone ? x : args.operand("repeats"), 0, 1));
  if (is_alone) x = cast(arange(x.numel()), x.dtype());
  if (!args.has("dim")) x = flatten(x);
  int64_t axis = args.integer("dim", 0), place = 0;
  Shape sources;
  for (int64_t count : integers_of(expand(counts, {x.size(axis)}))) {
    require(count >= 0 && count <= INT32_MAX, "an element cannot be repeated {} times", count);
    sources.insert(sources.end(), count, place++);
  }
  int64_t total = static_cast<int64_t>(sources.size());
  require(args.integer("output_size", total) == total, "`output_size` must be {}", total);
  return take(x, axis, integers(sources));
}

Value meshgrid(const Args& args) {
  Tensors vectors = args.tensors("tensors");
  require(!vectors.empty(), "there is no vector to make a grid of");
  bool swaps = args.choice("indexing", {"ij", "xy"}) == "xy" && vectors.size() > 1;
  Shape shape;
  for (const Tensor& vector : vectors) {
    require_type(vector, vectors[0].dtype(), "tensors");
    shape.push_back(with_rank(vector, 0, 1).numel());
  }
  std::vector<Value> grids;
  for (int rank = static_cast<int>(shape.size()), axis = 0; axis < rank; axis++) {
    Tensor grid = expand(along(vectors[axis], axis, rank), shape);
    grids.push_back(swaps ? transpose(grid, 0, 1) : grid);
  }
  return Value(Value::Tuple, grids);
}

const Family family{
    {nullptr, "flip", flip},
    {nullptr, "meshgrid", meshgrid},
    {nullptr, "repeat_interleave", repeat_interleave},
    {nullptr, "roll", roll},
    {nullptr, "tile", run_tile},
};

}  // namespace
}  // namespace ref
