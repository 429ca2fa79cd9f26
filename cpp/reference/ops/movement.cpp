// Operations that move elements, each beside its gradient, which moves them back.
#include <algorithm>

#include "../kernels.hpp"
#include "../ops.hpp"

namespace ref {
namespace {

// x as [outer, n, inner], where n covers the axes from `first` up to `end`.
Tensor around(const Tensor& x, int first, int end) {
  const Shape& shape = x.shape();
  return x.viewed_as(
      {product(slice(shape, 0, first)), product(slice(shape, first, end)), product(slice(shape, end))});
}

void require_below(const Tensor& index, int64_t size) {
  require(is_integral(index.dtype()), "indices must be integers, not {}", name_of(index.dtype()));
  const int64_t *first = index.data<int64_t>(), *last = first + index.numel();
  const int64_t* beyond = std::find_if(first, last, [&](int64_t place) { return place >= size; });
  if (beyond != last) reject("the index {} is out of range for a size of {}", {*beyond, size});
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  return record(x.viewed_as(shape), {{x, [before = x.shape()](auto& g) { return reshape(g, before); }}});
}

Tensor flatten(const Tensor& x, int64_t first, int64_t last) {
  int from = axis_in(first, x.rank()), end = axis_in(last, x.rank()) + 1;
  require(from < end, "the first axis to flatten, {}, comes after the last, {}", first, last);
  const Shape& shape = x.shape();
  return reshape(x, slice(shape, 0, from) + Shape{product(slice(shape, from, end))} + slice(shape, end));
}

Tensor unsqueeze(const Tensor& x, int64_t axis) {
  int at = axis_in(axis, x.rank() + 1);
  return reshape(x, slice(x.shape(), 0, at) + Shape{1} + slice(x.shape(), at));
}

Tensor squeeze(const Tensor& x, int64_t axis) {
  int at = axis_in(axis, x.rank());
  return reshape(x, slice(x.shape(), 0, at) + slice(x.shape(), at + 1));
}

Tensor permute(const Tensor& x, const Shape& axes) {
  require(axes.size() == x.shape().size(), "{} is no order of {} axes", axes, x.rank());
  Shape own_strides = row_major_strides(x.shape()), shape, strides, inverse(axes.size(), -1);
  for (int i = 0; i < x.rank(); i++) {
    int axis = axis_in(axes[i], x.rank());
    require(inverse[axis] < 0, "{} repeats an axis", axes);
    inverse[axis] = i;
    shape.push_back(x.shape()[axis]);
    strides.push_back(own_strides[axis]);
  }
  return record(kernel::read(x, shape, strides), {{x, [=](auto& g) { return permute(g, inverse); }}});
}

Tensor transpose(const Tensor& x, int64_t a, int64_t b) {
  int first = axis_in(a, x.rank()), second = axis_in(b, x.rank());
  if (first == second) return x;
  return permute(x, replaced(replaced(range(0, x.rank()), first, second), second, first));
}

Tensor expand(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  require(broadcast(x.shape(), shape) == shape, "the shape {} does not expand to {}", x.shape(), shape);
  return record(kernel::read(x, shape, kernel::broadcast_strides(x.shape(), shape)), {{x, unchanged}});
}

Tensor narrow(const Tensor& x, int64_t axis, int64_t start, int64_t length) {
  int64_t size = x.size(axis);
  require(start >= 0 && length >= 0 && start <= size - length, "{} elements from {} on do not fit in {}",
          length, start, size);
  return split(x, axis, {start, length, size - start - length})[1];
}

Tensor select(const Tensor& x, int64_t axis, int64_t index) {
  return squeeze(narrow(x, axis, index, 1), axis);
}

Tensors split(const Tensor& x, int64_t axis, const Shape& lengths) {
  int at = axis_in(axis, x.rank());
  Shape strides = row_major_strides(x.shape());
  Tensors parts;
  int64_t start = 0, size = x.size(at);
  for (int64_t length : lengths) {
    if (length < 0 || length > size - start) break;
    parts.push_back(kernel::read(x, replaced(x.shape(), at, length), strides, start * strides[at]));
    start += length;
  }
  require(start == size && parts.size() == lengths.size(), "the lengths {} do not add up to {}", lengths,
          size);
  if (!is_variable(x)) return parts;
  return Context::current().tape->record(parts, {x},
                                         [=, shape = x.shape(), type = x.dtype()](Tensors arrived) {
                                           for (size_t i = 0; i < arrived.size(); i++) {
                                             if (!arrived[i].defined()) {
                                               arrived[i] = zeros(replaced(shape, at, lengths[i]), type);
                                             }
                                           }
                                           return Tensors{cat(arrived, at)};
                                         });
}

Tensors unbind(const Tensor& x, int64_t axis) {
  Tensors parts = split(x, axis, Shape(x.size(axis), 1));
  for (Tensor& part : parts) part = squeeze(part, axis);
  return parts;
}

Tensor cat(const Tensors& parts, int64_t axis) {
  require(!parts.empty(), "there are no tensors to join");
  const Shape& first = parts[0].shape();
  int at = axis_in(axis, parts[0].rank());
  DType type = parts[0].dtype();
  Shape lengths;
  int64_t total = 0;
  for (const Tensor& part : parts) {
    total += lengths.emplace_back(part.size(at));
    require(replaced(part.shape(), at, 0) == replaced(first, at, 0),
            "the shapes {} and {} do not join along axis {}", first, part.shape(), axis);
    type = promoted(type, part.dtype());
  }
  Tensor whole(type, replaced(first, at, total));
  int64_t start = 0;
  for (const Tensor& part : parts) {
    kernel::write(whole, cast(detach(part), type), at, start);
    start += part.size(at);
  }
  if (std::none_of(parts.begin(), parts.end(), is_variable)) return whole;
  return Context::current().tape->record({whole}, parts,
                                         [=](auto& arrived) { return split(arrived[0], at, lengths); })[0];
}

Tensor stack(const Tensors& parts, int64_t axis) {
  Tensors slices;
  for (const Tensor& part : parts) slices.push_back(unsqueeze(part, axis));
  return cat(slices, axis);
}

Tensor take(const Tensor& x, int64_t axis, const Tensor& index) {
  int at = axis_in(axis, x.rank());
  int64_t size = x.size(at);
  require_below(index, size);
  Tensor y = kernel::take(around(x, at, at + 1), index);
  return record(y.viewed_as(slice(x.shape(), 0, at) + index.shape() + slice(x.shape(), at + 1)),
                {{x, [=](auto& g) { return add_at(g, at, index, size); }}});
}

Tensor add_at(const Tensor& x, int64_t axis, const Tensor& index, int64_t size) {
  int first = static_cast<int>(axis), end = first + index.rank();
  require(slice(x.shape(), first, end) == index.shape(), "indices of shape {} do not fit {}", index.shape(),
          x.shape());
  require_below(index, size);
  Tensor y = kernel::add_at(around(x, first, end), index, size);
  return record(y.viewed_as(slice(x.shape(), 0, first) + Shape{size} + slice(x.shape(), end)),
                {{x, [=](auto& g) { return take(g, first, index); }}});
}

Tensor gather(const Tensor& x, const Tensor& index) {
  require_below(index, x.size(-1));
  Shape rows = replaced(x.shape(), -1, 1);
  Tensor starts = reshape(arange(product(rows)), rows) * x.size(-1);
  return take(flatten(x), 0, where(index < 0, -1, starts + index));
}

}  // namespace ref
