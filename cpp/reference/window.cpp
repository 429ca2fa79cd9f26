#include "window.hpp"

#include <algorithm>

#include "ops.hpp"

namespace ref {

Tensor window_table(const std::vector<Spans>& spans, const Shape& sizes) {
  Tensor table = zeros({1, 1}, DType::I64);
  for (size_t axis = 0; axis < spans.size(); axis++) {
    size_t longest = 1;
    for (const Shape& span : spans[axis]) longest = std::max(longest, span.size());
    Shape places;
    for (Shape span : spans[axis]) {
      span.resize(longest, -1);
      places.insert(places.end(), span.begin(), span.end());
    }
    // Every window so far with every one along this axis, and likewise their places.
    int64_t count = spans[axis].size(), length = longest;
    Tensor outer = reshape(table, {table.size(0), 1, table.size(1), 1});
    Tensor inner = reshape(integers(places), {count, 1, length});
    table = reshape(where((outer < 0) | (inner < 0), -1, outer * sizes[axis] + inner),
                    {table.size(0) * count, table.size(1) * length});
  }
  return table;
}

Shape window_counts(const std::vector<Spans>& spans) {
  Shape counts;
  for (const Spans& along_axis : spans) counts.push_back(along_axis.size());
  return counts;
}

Sliding::Sliding(const Args& args, const Shape& kernel, const Shape& default_stride) : kernel(kernel) {
  int rank = static_cast<int>(kernel.size());
  require(product(kernel) > 0, "the kernel {} is empty", kernel);
  bool no_stride = args["stride"].is_sequence() && args["stride"].items.empty();
  stride = no_stride ? default_stride : args.per_axis("stride", rank, 1, default_stride);
  padding = args.per_axis("padding", rank, 0, Shape(rank, 0));
  dilation = args.per_axis("dilation", rank, 1, Shape(rank, 1));
}

Shape Sliding::counts(const Shape& sizes, bool ceil_mode) const {
  Shape counts;
  for (size_t i = 0; i < sizes.size(); i++) {
    int64_t room = sizes[i] + 2 * padding[i] - reach(i) + (ceil_mode ? stride[i] - 1 : 0);
    int64_t count = room < 0 ? 0 : room / stride[i] + 1;
    if (ceil_mode && (count - 1) * stride[i] >= sizes[i] + padding[i]) count--;
    require(count > 0, "the kernel {} does not fit in the size {}", kernel, sizes);
    counts.push_back(count);
  }
  return counts;
}

std::vector<Spans> Sliding::spans(const Shape& sizes, const Shape& counts) const {
  std::vector<Spans> all(sizes.size());
  for (size_t i = 0; i < sizes.size(); i++) {
    all[i].resize(counts[i]);
    for (int64_t window = 0; window < counts[i]; window++) {
      for (int64_t k = 0; k < kernel[i]; k++) {
        int64_t place = window * stride[i] - padding[i] + k * dilation[i];
        all[i][window].push_back(place >= 0 && place < sizes[i] ? place : -1);
      }
    }
  }
  return all;
}

}  // namespace ref
