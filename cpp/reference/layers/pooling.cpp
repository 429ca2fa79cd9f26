// Pooling: the maximum or the mean of each window. The layers differ in where their windows lie.
#include <algorithm>
#include <utility>

#include "../layer.hpp"
#include "../window.hpp"

namespace ref {
namespace {

// An input of channels, or a batch of them, seen as planes with their spatial axes flattened.
struct Planes {
  Planes(const Tensor& input, int rank, bool may_lack_channels = false)
      : leading(slice(with_rank(input, rank + 1, rank + 2).shape(), 0, -rank)),
        sizes(slice(input.shape(), -rank)),
        flat(reshape(widen(input), {product(leading), product(sizes)})),
        type(input.dtype()) {
    require(product(sizes) > 0 && (leading.back() > 0 || may_lack_channels),
            "only the batch may be empty in {}", input.shape());
    require(type != DType::Bool && !is_complex(type), "cannot pool {}", name_of(type));
  }

  Tensor restore(const Tensor& pooled, const Shape& counts) const {
    return reshape(cast(pooled, type), leading + counts);
  }

  Shape leading, sizes;
  Tensor flat;
  DType type;
};

// A gap in a window repeats the place before it, or the first one, and so cannot change the maximum.
Tensor without_gaps(const Tensor& table) {
  Shape places = integers_of(table);
  for (auto window = places.begin(); window != places.end(); window += table.size(-1)) {
    auto end = window + table.size(-1),
         first = std::find_if(window, end, [](int64_t place) { return place >= 0; });
    for (auto place = window; place != end && first != end; place++) {
      if (*place < 0) *place = place < first ? *first : place[-1];
    }
  }
  return reshape(integers(places), table.shape());
}

// `table` is shared by all planes, or has a first axis for them.
Value maxima(const Args& args, const Planes& planes, const Tensor& table, const Shape& counts) {
  Tensor x = detach(planes.flat);
  Tensor best = argmax(table.rank() == 2 ? take(x, 1, table) : gather(unsqueeze(x, 1), table), 2);
  Tensor indices = squeeze(gather(table.rank() == 2 ? unsqueeze(table, 0) : table, best), 2);
  Tensor y = gather(planes.flat, indices);
  // Dilation can make a window miss the input.
  if (any(table < 0)) y = where(indices < 0, -infinity, y);
  y = planes.restore(y, counts);
  return args.flag("return_indices", false) ? tuple({y, reshape(indices, y.shape())}) : y;
}

Value maxima(const Args& args, const Planes& planes, const std::vector<Spans>& spans) {
  return maxima(args, planes, without_gaps(window_table(spans, planes.sizes)), window_counts(spans));
}

Tensor means(const Planes& planes, const Tensor& table, const Tensor& divisors, const Shape& counts) {
  Tensor sums = squeeze(sum(take(planes.flat, 1, table), {2}), 2);
  return planes.restore(is_integral(planes.type) ? quotient(sums, divisors) : sums / divisors, counts);
}

Tensor places_inside(const Tensor& table) { return flatten(sum(cast(table >= 0, DType::I64), {1})); }

// ---- Sliding windows ----

Sliding sliding(const Args& args) {
  Shape kernel = args.per_axis("kernel_size", args.rank(), 1);
  Sliding window(args, kernel, kernel);
  for (size_t i = 0; i < kernel.size(); i++) {
    require(window.padding[i] <= kernel[i] / 2, "the padding {} is more than half the kernel {}",
            window.padding, kernel);
  }
  return window;
}

Value max_pool(const Args& args) {
  Planes planes(args.tensor("input"), args.rank());
  Sliding window = sliding(args);
  return maxima(args, planes,
                window.spans(planes.sizes, window.counts(planes.sizes, args.flag("ceil_mode", false))));
}

Value avg_pool(const Args& args) {
  Planes planes(args.tensor("input"), args.rank());
  Sliding window = sliding(args);
  Shape counts = window.counts(planes.sizes, args.flag("ceil_mode", false));
  for (int i = 0; i < args.rank() && args.rank() == 3; i++) {
    require(planes.sizes[i] >= window.kernel[i], "the kernel {} is larger than the input {}", window.kernel,
            planes.sizes);
  }
  Tensor table = window_table(window.spans(planes.sizes, counts), planes.sizes);
  if (args.has("divisor_override")) {
    require(args.integer("divisor_override") != 0, "the divisor cannot be 0");
    return means(planes, table, args.integer("divisor_override"), counts);
  }
  if (!args.flag("count_include_pad", true)) return means(planes, table, places_inside(table), counts);
  // Padding counts, but not what sticks out beyond it under ceil_mode.
  Shape padded = planes.sizes;
  for (size_t i = 0; i < padded.size(); i++) padded[i] += 2 * std::exchange(window.padding[i], 0);
  return means(planes, table, places_inside(window_table(window.spans(padded, counts), padded)), counts);
}

Value lp_pool(const Args& args) {
  Tensor x = args.tensor("input");
  double p = args.real("norm_type");
  require(p != 0, "norm_type cannot be 0");
  auto pool = [&](Function pooling, const Tensor& values) {
    Args changed = args;
    changed.set("input", values);
    return pooling(changed).as_tensor("output");
  };
  if (std::isinf(p)) return p > 0 ? pool(max_pool, abs(x)) : -pool(max_pool, -abs(x));
  // By way of the mean, so a window cut short by ceil_mode is scaled up. One of zeros has no gradient.
  Tensor average = pool(avg_pool, pow(x, p));
  return pow(where(average == 0, 0, average) * product(sliding(args).kernel), 1 / p);
}

Shape unpooled_sizes(const Args& args, const Shape& sizes) {
  Shape kernel = args.per_axis("kernel_size", args.rank(), 1), usual;
  Shape stride = args.per_axis("stride", args.rank(), 1, kernel);
  Shape padding = args.per_axis("padding", args.rank(), -INT32_MAX, Shape(args.rank(), 0));
  for (size_t i = 0; i < sizes.size(); i++) {
    usual.push_back(product({sizes[i] - 1, stride[i]}) + kernel[i] - 2 * padding[i]);
  }
  if (!args.has("output_size")) return usual;
  Shape wanted = args.sequence("output_size");
  if (wanted.size() == sizes.size() + 2) wanted = slice(wanted, 2);
  require(wanted.size() == sizes.size(), "output_size must have {} items", args.rank());
  for (size_t i = 0; i < sizes.size(); i++) {
    require(std::abs(wanted[i] - usual[i]) < stride[i], "the output_size {} is too far from {}", wanted,
            usual);
  }
  return wanted;
}

// Of elements with the same index the last is kept, yet each gets the gradient, as in PyTorch.
Value max_unpool(const Args& args) {
  Planes planes(real_only(args.tensor("input")), args.rank());
  Tensor indices = args.tensor("indices");
  require_type(indices, DType::I64, "indices");
  require_shape(indices, planes.leading + planes.sizes, "indices");
  indices = reshape(indices, planes.flat.shape());
  Shape sizes = unpooled_sizes(args, planes.sizes), shape{indices.size(0), product(sizes)};
  require(!any((indices < 0) | (indices >= shape[1])), "an index lies outside the output {}", sizes);
  Shape targets = integers_of(indices), sources(product(shape), -1);
  for (int64_t i = 0, count = indices.size(1); i < indices.numel(); i++) {
    sources[i / count * shape[1] + targets[i]] = i % count;
  }
  Tensor y = gather(detach(planes.flat), reshape(integers(sources), shape));
  return planes.restore(record(y, {{planes.flat, [=](auto& g) { return gather(g, indices); }}}), sizes);
}

// ---- Windows that follow from the output's size ----

std::vector<Spans> adaptive_spans(const Args& args, const Shape& sizes) {
  Value wanted = args["output_size"];
  require(!wanted.is_sequence() || wanted.items.size() == sizes.size(), "output_size must have {} items",
          args.rank());
  for (size_t i = 0; i < wanted.items.size(); i++) {
    if (wanted.items[i].kind == Value::None) wanted.items[i] = sizes[i];
  }
  Shape counts = Args{{"output_size", wanted}}.per_axis("output_size", args.rank(), 0);
  std::vector<Spans> spans(sizes.size());
  for (size_t axis = 0; axis < sizes.size(); axis++) {
    int64_t size = sizes[axis], count = counts[axis];
    for (int64_t i = 0; i < count; i++) {
      spans[axis].push_back(range(i * size / count, (product({i + 1, size}) + count - 1) / count));
    }
  }
  return spans;
}

Value adaptive_max_pool(const Args& args) {
  Tensor x = real_only(args.tensor("input"));
  Planes planes(x, args.rank(), x.rank() == args.rank() + 1);
  return maxima(args, planes, adaptive_spans(args, planes.sizes));
}

// Asked for one window, PyTorch calls `mean` instead. That takes complex numbers, empty axes and, except
// in one dimension, any number of leading axes: even none, if the size is given as one number.
Value adaptive_avg_pool(const Args& args) {
  int rank = args.rank();
  bool needs_channels = rank == 1 || args["output_size"].is_sequence();
  Tensor x = with_rank(args.tensor("input"), rank + needs_channels, rank == 1 ? 3 : INT32_MAX);
  std::vector<Spans> spans = adaptive_spans(args, slice(x.shape(), -rank));
  Shape counts = window_counts(spans);
  if (counts == Shape(rank, 1)) return mean(x, range(-rank, 0));
  Planes planes(real_only(x), rank, rank < 3 || x.rank() == 4);
  Tensor table = window_table(spans, planes.sizes);
  return means(planes, table, places_inside(table), counts);
}

Shape fractional_counts(const Args& args, const Shape& sizes) {
  if (args.has("output_size")) return args.per_axis("output_size", args.rank(), 0);
  require(args.has("output_ratio"), "give either output_size or output_ratio");
  std::vector<double> ratios = args.reals_per_axis("output_ratio", args.rank());
  Shape counts;
  for (size_t i = 0; i < sizes.size(); i++) {
    counts.push_back(to_integer(static_cast<double>(sizes[i]) * ratios[i]));
  }
  return counts;
}

// [planes, count]: where the windows start along one axis, given each plane's random number. As in
// PyTorch, this is computed in the input's type, even a half one.
Tensor fractional_starts(const Tensor& samples, int64_t room, int64_t count) {
  Tensor step = cast(room, samples.dtype()) / std::max<int64_t>(count - 1, 1);
  Tensor starts = cast((arange(count) + samples) * step, DType::I64) - cast(samples * step, DType::I64);
  return where(arange(count) == count - 1, room, clamp(starts, 0, room));
}

Value fractional_max_pool(const Args& args) {
  int rank = args.rank();
  Planes planes(real_only(args.tensor("input")), rank);
  Shape kernel = args.per_axis("kernel_size", rank, 1), counts = fractional_counts(args, planes.sizes);
  Shape draws{product(slice(planes.leading, 0, -1)), planes.leading.back(), rank};
  Tensor samples =
      args.has("_random_samples") ? args.tensor("_random_samples") : cast(uniform(draws), planes.type);
  require_type(samples, planes.type, "_random_samples");
  samples = narrow(detach(samples), 0, 0, draws[0]);
  require_shape(samples, draws, "_random_samples");
  samples = flatten(samples, 0, 1);

  Tensor corners = zeros({samples.size(0), 1}, DType::I64);
  std::vector<Spans> window;
  for (int axis = 0; axis < rank; axis++) {
    int64_t size = planes.sizes[axis], room = size - kernel[axis];
    // In three dimensions PyTorch asks for one more element, and in two it takes the samples in reverse.
    require(counts[axis] >= 0 && counts[axis] <= room + (rank == 2), "{} windows of {} do not fit in {}",
            counts, kernel, planes.sizes);
    Tensor starts = fractional_starts(narrow(samples, 1, rank == 2 ? 1 - axis : axis, 1), room, counts[axis]);
    corners = flatten(unsqueeze(corners, 2) * size + unsqueeze(starts, 1), 1);
    window.push_back({range(0, kernel[axis])});
  }
  return maxima(args, planes, unsqueeze(corners, 2) + window_table(window, planes.sizes), counts);
}

// This function alone does not take a single ratio for both axes.
Value fractional_max_pool2d(const Args& args) {
  if (!args.has("output_size") && args.has("output_ratio")) args.require_sequence("output_ratio");
  return fractional_max_pool(args);
}

void set_up_fractional(Module& module) {
  const Args& options = module.options;
  require(options.has("output_size") != options.has("output_ratio"),
          "give either output_size or output_ratio");
  if (options.has("output_ratio")) {
    for (double ratio : options.reals_per_axis("output_ratio", options.rank())) {
      require(ratio > 0 && ratio < 1, "output_ratio must lie between 0 and 1, not at {}", ratio);
    }
  }
  module.add_buffer("_random_samples", options.optional_tensor("_random_samples"));
}

const Family family{
    {"AdaptiveAvgPool#d", "adaptive_avg_pool#d", adaptive_avg_pool},
    {"AdaptiveMaxPool#d", "adaptive_max_pool#d", adaptive_max_pool},
    {"AvgPool#d", "avg_pool#d", avg_pool},
    {"FractionalMaxPool2d", nullptr, fractional_max_pool, set_up_fractional},
    {"FractionalMaxPool3d", "fractional_max_pool3d", fractional_max_pool, set_up_fractional},
    {"LPPool#d", "lp_pool#d", lp_pool},
    {"MaxPool#d", "max_pool#d", max_pool},
    {"MaxUnpool#d", "max_unpool#d", max_unpool, nullptr, "input indices output_size"},
    {nullptr, "fractional_max_pool2d", fractional_max_pool2d},
};

}  // namespace
}  // namespace ref
