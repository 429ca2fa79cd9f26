// Convolution is a matrix product with the input's windows, and its transpose a matrix product whose
// result is added back into windows. Unfold and Fold are the same without the product.
#include <algorithm>

#include "../layer.hpp"
#include "../window.hpp"

namespace ref {
namespace {

// [places in a window, windows]
Tensor column_table(const Sliding& window, const Shape& sizes, const Shape& counts) {
  return transpose(window_table(window.spans(sizes, counts), sizes), 0, 1);
}

// A copy of one channel in which every window is a strided view, padding included.
struct Canvas {
  Canvas(const Sliding& window, const Shape& sizes, const Shape& counts) {
    std::vector<Spans> places;
    for (size_t axis = 0; axis < sizes.size(); axis++) {
      int64_t count = counts[axis], kernel = window.kernel[axis];
      int64_t stride = window.stride[axis], dilation = window.dilation[axis];
      int64_t length = product({count, stride}) - stride + window.reach(axis);
      // Windows that skip much are laid side by side, so that a huge stride or dilation costs nothing.
      bool is_sparse = length > product({count, kernel});
      Shape covered = is_sparse ? offsets({kernel, count}, {dilation, stride}) : range(0, length);
      for (int64_t& place : covered) {
        place -= window.padding[axis];
        if (place < 0 || place >= sizes[axis]) place = -1;
      }
      for (size_t outer = 0; outer < axis; outer++) {
        between[outer] = product({between[outer], static_cast<int64_t>(covered.size())});
        within[outer] = product({within[outer], static_cast<int64_t>(covered.size())});
      }
      between.push_back(is_sparse ? 1 : stride);
      within.push_back(is_sparse ? count : dilation);
      places.push_back({covered});
    }
    sources = flatten(window_table(places, sizes));
  }

  Tensor sources;         // For each place, its index in the channel, or -1.
  Shape between, within;  // For each axis, the stride from window to window, and inside one.
};

// The three operands of a convolution as matrices, one for each group: weight · windows = result.
// The windows of the whole batch are the columns of one matrix.
struct Product {
  Product(const Sliding& window, const Shape& sizes, const Shape& counts, int64_t batch, int64_t groups,
          const Shape& weight_shape)
      : canvas(window, sizes, counts) {
    int64_t outputs = weight_shape[0] / groups, inputs = weight_shape[1];
    int64_t row = product(slice(weight_shape, 1)), area = canvas.sources.numel(), count = product(counts);
    canvases_shape = {batch, groups * inputs, area};
    result_shape = {batch, groups * outputs, count};
    weight = {offsets({groups}, {outputs * row}), offsets({outputs}, {row}), range(0, row)};
    windows = {offsets({groups}, {inputs * area}),
               offsets(slice(weight_shape, 1), Shape{area} + canvas.within),
               offsets(Shape{batch} + counts, Shape{product(slice(canvases_shape, 1))} + canvas.between)};
    result = {offsets({groups}, {outputs * count}), offsets({outputs}, {count}),
              offsets({batch, count}, {product(slice(result_shape, 1)), 1})};
  }

  Canvas canvas;
  Shape canvases_shape, result_shape;
  Layout weight, windows, result;
};

// What a convolution and its transpose both read and check. All is in the working type.
struct Operands {
  explicit Operands(const Args& args)
      : rank(args.rank()),
        input(with_rank(args.tensor("input"), rank + 1, rank + 2)),
        weight(with_rank(args.tensor("weight"), rank + 2, rank + 2)),
        bias(args.optional_tensor("bias")),
        groups(args.count("groups", 1, 1)),
        batch(slice(input.shape(), 0, -rank - 1)),
        sizes(slice(input.shape(), -rank)),
        kernel(slice(weight.shape(), 2)) {
    require_type(weight, input.dtype(), "weight");
    require_type(bias, input.dtype(), "bias");
    require(weight.size(0) >= groups && weight.size(0) % groups == 0, "the weight {} does not have {} groups",
            weight.shape(), groups);
    require(product(sizes) > 0 || product(batch) * channels() == 0, "the input {} has an empty spatial axis",
            input.shape());
  }

  int64_t channels() const { return input.size(-rank - 1); }

  Tensor finish(const Tensor& result, int64_t out_channels, const Shape& out_sizes) const {
    require_shape(bias, {out_channels}, "bias");
    Tensor y = reshape(result, batch + Shape{out_channels} + out_sizes);
    return cast(bias.defined() ? y + along(bias, 0, rank + 1) : y, input.dtype());
  }

  int rank;
  Tensor input, weight, bias;
  int64_t groups;
  Shape batch, sizes, kernel;
};

bool pads_to_same_size(const Args& args) {
  if (args["padding"].kind != Value::String || args.choice("padding", {"valid", "same"}) == "valid") {
    return false;
  }
  require(!args.has("stride") || product(args.integers("stride")) == 1,
          "padding \"same\" needs a stride of 1");
  return true;
}

// Applies what a sliding window cannot: uneven padding, or padding with other values than zero.
Args with_padding_applied(const Args& args) {
  std::string mode = args.choice("padding_mode", {"zeros", "reflect", "replicate", "circular"});
  bool by_name = args["padding"].kind == Value::String, same = pads_to_same_size(args);
  if (mode == "zeros" && !by_name) return args;
  int rank = args.rank();
  Shape dilation = args.per_axis("dilation", rank, 1, Shape(rank, 1)), amounts;
  Shape padding = by_name ? Shape(rank, 0) : args.per_axis("padding", rank, -INT32_MAX, Shape(rank, 0));
  for (int axis = rank - 1; axis >= 0; axis--) {
    int64_t total =
        same ? product({dilation[axis], args.tensor("weight").size(axis + 2) - 1}) : 2 * padding[axis];
    amounts = amounts + Shape{total / 2, total - total / 2};
  }
  Args padded = args;
  padded.update(
      {{"input", pad(args.tensor("input"), amounts, mode == "zeros" ? "constant" : mode)}, {"padding", 0}});
  return padded;
}

Value convolve(const Args& given) {
  Args args = with_padding_applied(given);
  Operands in(args);
  require(in.channels() == in.weight.size(1) * in.groups,
          "the input {} does not fit the weight {} in {} groups", in.input.shape(), in.weight.shape(),
          in.groups);
  Sliding window(args, in.kernel, Shape(in.rank, 1));
  Shape counts = window.counts(in.sizes);
  Product as(window, in.sizes, counts, product(in.batch), in.groups, in.weight.shape());
  Tensor canvases = take(flatten(widen(in.input), -in.rank), -1, as.canvas.sources);
  Tensor y = matmul({widen(in.weight), as.weight}, {canvases, as.windows}, as.result_shape, as.result);
  return in.finish(y, in.weight.size(0), counts);
}

// The transpose's sizes: the least that give the input's when convolved, and a little more if asked.
Shape transposed_sizes(const Args& args, const Operands& in, const Sliding& window) {
  Shape extra = args.per_axis("output_padding", in.rank, 0, Shape(in.rank, 0)), wanted, sizes;
  if (args.has("output_size")) {
    wanted = args.sequence("output_size");
    if (wanted.size() == in.input.shape().size()) wanted = slice(wanted, -in.rank);
    require(wanted.size() == extra.size(), "output_size must have {} items", in.rank);
  }
  for (int i = 0; i < in.rank; i++) {
    int64_t least =
        product({in.sizes[i], window.stride[i]}) - window.stride[i] - 2 * window.padding[i] + window.reach(i);
    int64_t limit = wanted.empty() ? std::max(window.stride[i], window.dilation[i]) : window.stride[i];
    sizes.push_back(wanted.empty() ? least + extra[i] : wanted[i]);
    require(sizes[i] >= least && sizes[i] < least + limit,
            "axis {} of the output must have a size from {} to {}, not {}", i, least, least + limit - 1,
            sizes[i]);
    require(sizes[i] > 0, "the padding {} leaves no output", window.padding);
  }
  return sizes;
}

Value convolve_transposed(const Args& args) {
  Operands in(args);
  require(in.channels() == in.weight.size(0), "the input {} does not fit the weight {}", in.input.shape(),
          in.weight.shape());
  Sliding window(args, in.kernel, Shape(in.rank, 1));
  Shape sizes = transposed_sizes(args, in, window);
  Product as(window, sizes, in.sizes, product(in.batch), in.groups, in.weight.shape());
  Tensor canvases = matmul({widen(in.weight), as.weight.transposed()}, {widen(in.input), as.result},
                           as.canvases_shape, as.windows);
  return in.finish(add_at(canvases, 2, as.canvas.sources, product(sizes)), canvases.size(1), sizes);
}

void add_filters(Module& module, const char* rows, const char* columns) {
  const Args& options = module.options;
  int64_t groups = options.count("groups", 1, 1);
  require(options.count(rows) % groups == 0 && options.count(columns) % groups == 0,
          "the channels do not divide into {} groups", groups);
  Shape row = Shape{options.count(columns) / groups} + options.per_axis("kernel_size", options.rank(), 0);
  module.add_parameter("weight", initial_weights(Shape{options.count(rows)} + row, product(row)));
  if (options.flag("bias", true)) {
    module.add_parameter("bias", initial_weights({options.count("out_channels")}, product(row)));
  }
}

void set_up_convolution(Module& module) { add_filters(module, "out_channels", "in_channels"); }

void set_up_transposed(Module& module) {
  module.options.choice("padding_mode", {"zeros"});
  add_filters(module, "in_channels", "out_channels");
}

// Conv1d with the axes [time, batch, channels], and the weight's reversed.
Value conv_tbc(const Args& args) {
  Tensor y = convolve({{"rank", 1},
                       {"input", permute(args.tensor("input"), {1, 2, 0})},
                       {"weight", permute(args.tensor("weight"), {2, 1, 0})},
                       {"bias", args.tensor("bias")},
                       {"padding", args["pad"]}})
                 .as_tensor("output");
  return permute(y, {2, 0, 1});
}

Value unfold(const Args& args) {
  Tensor x = with_rank(args.tensor("input"), 3, 4);
  require(product(slice(x.shape(), -3)) > 0, "only the batch may be empty in {}", x.shape());
  require(!is_integral(x.dtype()) || x.dtype() == DType::Bool, "cannot unfold {}", name_of(x.dtype()));
  Shape sizes = slice(x.shape(), -2);
  Sliding window(args, args.per_axis("kernel_size", 2, 1), {1, 1});
  Tensor columns = take(flatten(widen(x), -2), -1, column_table(window, sizes, window.counts(sizes)));
  return cast(flatten(columns, -3, -2), x.dtype());
}

Value fold(const Args& args) {
  Tensor x = with_rank(args.tensor("input"), 2, 3);
  require(!is_integral(x.dtype()) || x.dtype() == DType::Bool, "cannot fold {}", name_of(x.dtype()));
  Shape sizes = args.per_axis("output_size", 2, 1);
  Sliding window(args, args.per_axis("kernel_size", 2, 1), {1, 1});
  Shape counts = window.counts(sizes);
  int64_t places = product(window.kernel);
  require(x.size(-2) > 0 && x.size(-2) % places == 0 && x.size(-1) == product(counts),
          "the shape {} is not that of {} windows of {}", x.shape(), counts, window.kernel);
  Shape planes = slice(x.shape(), 0, -2) + Shape{x.size(-2) / places};
  Tensor table = column_table(window, sizes, counts);
  Tensor y = add_at(reshape(x, planes + table.shape()), x.rank() - 1, table, product(sizes));
  return reshape(y, planes + sizes);
}

const Family family{
    {"Conv#d", "conv#d", convolve, set_up_convolution},
    {"ConvTranspose#d", "conv_transpose#d", convolve_transposed, set_up_transposed, "input output_size"},
    {"Fold", "fold", fold},
    {"Unfold", "unfold", unfold},
    {nullptr, "conv_tbc", conv_tbc},
};

}  // namespace
}  // namespace ref
