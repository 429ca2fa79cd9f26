// The geometry of convolution and pooling, for any rank. A table lists the places that each window
// covers, so that `take` cuts all the windows out and `add_at` puts them back.
#pragma once

#include "value.hpp"

namespace ref {

// For each window along one axis, the places that it covers; -1 stands for one outside the input.
using Spans = std::vector<Shape>;

// From the spans along each axis of `sizes`: [windows, places in a window], which are indices into the
// flattened axes, or -1.
Tensor window_table(const std::vector<Spans>& spans, const Shape& sizes);

// The number of windows along each axis.
Shape window_counts(const std::vector<Spans>& spans);

// A window that slides. Each member has one number for each axis.
struct Sliding {
  // Reads stride, padding and dilation.
  Sliding(const Args& args, const Shape& kernel, const Shape& default_stride);

  // From the first place that the window covers to the last.
  int64_t reach(size_t axis) const { return product({dilation[axis], kernel[axis] - 1}) + 1; }
  // How many windows fit. With `ceil_mode` the last may stick out, if it starts inside the input.
  Shape counts(const Shape& sizes, bool ceil_mode = false) const;
  std::vector<Spans> spans(const Shape& sizes, const Shape& counts) const;

  Shape kernel, stride, padding, dilation;
};

}  // namespace ref
