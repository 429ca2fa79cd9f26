// Layers and operations that rearrange elements.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

// Fills in the one size that may be given as -1.
Shape completed(Shape shape, int64_t count) {
  auto open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) {
    *open = 1;
    require(product(shape) > 0, "the size -1 is ambiguous beside a size 0");
    *open = count / product(shape);
  }
  require(product(shape) == count, "{} elements do not make the shape {}", count, shape);
  return shape;
}

// Whether the input, as the host laid it out, has this shape too under some strides. It has unless an
// axis of the new shape spans a place where the memory jumps.
bool has_view(const Variable& input, const Shape& shape) {
  if (input.strides.empty() || input.value.numel() == 0) return true;
  Shape ends;
  for (int axis = 0; axis <= static_cast<int>(shape.size()); axis++) {
    ends.push_back(product(slice(shape, axis)));
  }
  int64_t covered = 1, next_stride = 0;
  for (int axis = input.value.rank() - 1; axis >= 0; axis--) {
    int64_t size = input.value.size(axis), stride = input.strides[axis];
    if (size == 1) continue;
    if (stride != next_stride && std::find(ends.begin(), ends.end(), covered) == ends.end()) return false;
    covered *= size;
    next_stride = stride * size;
  }
  return true;
}

// A later in-place change reaches the input, unless PyTorch would have had to copy it.
Value reshaped(const Args& args, const Tensor& result) {
  Value view = result;
  if (has_view(*args["input"].variable, result.shape())) view.variable->base = args["input"].variable;
  return view;
}

Value run_reshape(const Args& args) {
  Tensor x = args.tensor("input");
  return reshaped(args, reshape(x, completed(args.sequence("shape"), x.numel())));
}

Value view(const Args& args) {
  Value y = run_reshape(args);
  require(y.variable->base != nullptr, "the input's strides allow no view of shape {}",
          y.variable->value.shape());
  return y;
}

template <int first_by_default>
Value run_flatten(const Args& args) {
  return reshaped(args, flatten(args.tensor("input"), args.integer("start_dim", first_by_default),
                                args.integer("end_dim", -1)));
}

Value unflatten(const Args& args) {
  Tensor x = args.tensor("input");
  int axis = axis_in(args.integer("dim"), x.rank());
  require(!args["unflattened_size"].items.empty(), "unflattened_size must be a list of sizes");
  Shape sizes = completed(args.sequence("unflattened_size"), x.size(axis));
  return reshaped(args, reshape(x, slice(x.shape(), 0, axis) + sizes + slice(x.shape(), axis + 1)));
}

Value run_squeeze(const Args& args) {
  Tensor x = args.tensor("input");
  Shape chosen(std::max(x.rank(), 1), 0), shape;
  for (int64_t axis : args.has("dim") ? args.integers("dim") : range(0, x.rank())) {
    require(chosen[axis_in(axis, x.rank())]++ == 0, "the axis {} is repeated", axis);
  }
  for (int axis = 0; axis < x.rank(); axis++) {
    if (!chosen[axis] || x.size(axis) != 1) shape.push_back(x.size(axis));
  }
  return reshaped(args, reshape(x, shape));
}

Value run_unsqueeze(const Args& args) {
  return reshaped(args, unsqueeze(args.tensor("input"), args.integer("dim")));
}

Value contiguous(const Args& args) {
  Tensor x = args.tensor("input");
  return args["input"].variable->strides.empty() ? args["input"] : x;
}

Value run_transpose(const Args& args) {
  return transpose(args.tensor("input"), args.integer("dim0"), args.integer("dim1"));
}

Value run_permute(const Args& args) { return permute(args.tensor("input"), args.sequence("dims")); }

Value run_expand(const Args& args) {
  Tensor x = args.tensor("input");
  Shape shape = args.sequence("size");
  for (int back = 1; back <= std::min<int>(x.rank(), shape.size()); back++) {
    if (shape.end()[-back] == -1) shape.end()[-back] = x.size(-back);
  }
  return expand(x, shape);
}

Value run_narrow(const Args& args) {
  Tensor x = args.tensor("input");
  int64_t axis = args.integer("dim"), start = args.integer("start");
  return narrow(x, axis, start < 0 ? start + x.size(axis) : start, args.integer("length"));
}

// A tensor of shape [0] joins any others.
Value run_cat(const Args& args) {
  Tensors parts = args.tensors("tensors");
  auto other = std::find_if(parts.begin(), parts.end(), [](auto& part) { return part.shape() != Shape{0}; });
  int64_t axis = other == parts.end() ? 0 : args.integer("dim", 0);
  for (Tensor& part : parts) {
    if (other != parts.end() && part.shape() == Shape{0}) {
      part = reshape(part, replaced(other->shape(), axis_in(axis, other->rank()), 0));
    }
  }
  return cat(parts, axis);
}

Value run_stack(const Args& args) { return stack(args.tensors("tensors"), args.integer("dim", 0)); }

Value pieces(const Tensor& x, int64_t axis, const Shape& lengths) {
  Tensors parts = split(x, axis, lengths);
  return {Value::Tuple, {parts.begin(), parts.end()}};
}

// As many of this length as fit, and then the rest.
Shape equal_lengths(int64_t size, int64_t length) {
  if (size == 0) return {0};
  require(length > 0, "pieces of length 0 never make up {}", size);
  return Shape(size / length, length) + Shape(size % length > 0, size % length);
}

Value run_split(const Args& args) {
  Tensor x = args.tensor("tensor");
  int64_t axis = args.integer("dim", 0);
  const char* name = "split_size_or_sections";
  return pieces(
      x, axis,
      args[name].is_sequence() ? args.integers(name) : equal_lengths(x.size(axis), args.count(name)));
}

Value chunk(const Args& args) {
  Tensor x = args.tensor("input");
  int64_t axis = args.integer("dim", 0), size = x.size(axis), count = args.count("chunks", 1);
  return pieces(x, axis, size == 0 ? Shape(count, 0) : equal_lengths(size, (size + count - 1) / count));
}

// Splits the last three axes into `parts`, reorders those, and merges them into `merged`.
Tensor shuffle(const Tensor& x, const Shape& parts, const Shape& order, const Shape& merged) {
  Shape leading = slice(x.shape(), 0, -3);
  return reshape(permute(reshape(x, Shape{product(leading)} + parts), order), leading + merged);
}

Value pixel_shuffle(const Args& args) {
  Tensor x = args.tensor("input");
  int64_t r = args.count("upscale_factor", 1), channels = x.size(-3) / (r * r), height = x.size(-2),
          width = x.size(-1);
  require(x.size(-3) % (r * r) == 0, "{} channels are no multiple of {} squared", x.size(-3), r);
  return shuffle(x, {channels, r, r, height, width}, {0, 1, 4, 2, 5, 3},
                 {channels, product({height, r}), product({width, r})});
}

Value pixel_unshuffle(const Args& args) {
  Tensor x = args.tensor("input");
  int64_t r = args.count("downscale_factor", 1), channels = x.size(-3), height = x.size(-2) / r,
          width = x.size(-1) / r;
  require(x.size(-2) % r == 0 && x.size(-1) % r == 0, "the shape {} does not divide by {}", x.shape(), r);
  return shuffle(x, {channels, height, r, width, r}, {0, 1, 3, 5, 2, 4},
                 {product({channels, r, r}), height, width});
}

Value channel_shuffle(const Args& args) {
  Tensor x = with_rank(args.tensor("input"), 3, INT32_MAX);
  int64_t groups = args.count("groups", 1);
  require(x.size(1) % groups == 0, "{} channels do not divide into {} groups", x.size(1), groups);
  return take(x, 1, flatten(transpose(reshape(arange(x.size(1)), {groups, x.size(1) / groups}), 0, 1)));
}

const Family family{
    {"ChannelShuffle", "channel_shuffle", channel_shuffle},
    {"Flatten", nullptr, run_flatten<1>},
    {"PixelShuffle", "pixel_shuffle", pixel_shuffle},
    {"PixelUnshuffle", "pixel_unshuffle", pixel_unshuffle},
    {"Unflatten", nullptr, unflatten},
    {nullptr, "cat", run_cat},
    {nullptr, "chunk", chunk},
    {nullptr, "contiguous", contiguous},
    {nullptr, "expand", run_expand},
    {nullptr, "flatten", run_flatten<0>},
    {nullptr, "narrow", run_narrow},
    {nullptr, "permute", run_permute},
    {nullptr, "reshape", run_reshape},
    {nullptr, "split", run_split},
    {nullptr, "squeeze", run_squeeze},
    {nullptr, "stack", run_stack},
    {nullptr, "transpose", run_transpose},
    {nullptr, "unsqueeze", run_unsqueeze},
    {nullptr, "view", view},
};

}  // namespace
}  // namespace ref
