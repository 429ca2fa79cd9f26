// Rows of a table, looked up one by one or combined in bags.
#include <algorithm>

#include "../layer.hpp"

namespace ref {
namespace {

// -1 if there is none.
int64_t padding_row(const Args& args, int64_t rows) {
  if (!args.has("padding_idx")) return -1;
  int64_t row = args.integer("padding_idx");
  require(row >= -rows && row < rows, "padding_idx {} is not among {} rows", row, rows);
  return row < 0 ? row + rows : row;
}

// How often each number below `size` occurs. Negative ones do not count.
Tensor occurrences(const Tensor& numbers, int64_t size) {
  return add_at(full(numbers.shape(), 1, DType::I64), 0, numbers, size);
}

// The table, after the rows that are used have been cut down to max_norm, in place and unseen by the tape.
Tensor table_for(const Args& args, const Tensor& index) {
  Tensor table = with_rank(args.tensor("weight"), 2, 2);
  require(!any((index < 0) | (index >= table.size(0))), "an index is not among {} rows", table.size(0));
  if (!args.has("max_norm")) return table;
  double most = args.real("max_norm");
  Tensor norms = cast(vector_norm(detach(table), args.real("norm_type", 2), {1}), DType::F64);
  Tensor too_long = (norms > most) & unsqueeze(occurrences(index, table.size(0)) > 0, 1);
  Tensor scales = cast(where(too_long, most / (norms + 1e-7), 1), working_type(table.dtype()));
  args["weight"].variable->assign(with_gradient_of(table, cast(detach(table) * scales, table.dtype())));
  return args.tensor("weight");
}

Tensor with_gradient_divided(const Args& args, const Tensor& table, const Tensor& divisors) {
  bool sparse = args.flag("sparse", false);
  auto divide = [=](auto& g) {
    require(!sparse, "scale_grad_by_freq does not go with a sparse gradient");
    return g / unsqueeze(maximum(divisors, 1), 1);
  };
  return record(table, {{table, divide}});
}

Value embedding(const Args& args) {
  Tensor index = indices_only(args.tensor("input")), table = table_for(args, index);
  if (args.flag("scale_grad_by_freq", false)) {
    table = with_gradient_divided(args, table, occurrences(index, table.size(0)));
  }
  Tensor rows = take(table, 0, index);
  return where(unsqueeze(index == padding_row(args, table.size(0)), -1), detach(rows), rows);
}

// Where each bag starts in the flattened input, and then where the last one ends.
Shape bag_bounds(const Args& args, const Tensor& index) {
  if (index.rank() == 2) {
    require(!args.has("offsets") && index.size(1) > 0,
            "an input with rows takes no offsets, and no empty row");
    return integers_of(arange(index.size(0) + 1) * index.size(1));
  }
  require(args.has("offsets"), "an input without rows needs offsets");
  Shape bounds = integers_of(with_rank(indices_only(args.tensor("offsets")), 1, 1));
  require(bounds.empty() || (bounds[0] == 0 && bounds.back() <= index.numel()),
          "the offsets must go from 0 to at most {}", index.numel());
  require(std::is_sorted(bounds.begin(), bounds.end()), "the offsets must not decrease");
  if (!args.flag("include_last_offset", false)) bounds.push_back(index.numel());
  require(!bounds.empty(), "include_last_offset needs an offset");
  // The last bag runs to the end, whatever a closing offset says.
  bounds.back() = index.numel();
  return bounds;
}

// What PyTorch divides a bag's gradients by. It looks the counts up in the wrong list: the kth distinct
// index gets the count of the kth in sorted order, repeats included.
Tensor bag_frequencies(const Tensor& index, int64_t rows) {
  Shape sorted = integers_of(index), counts = integers_of(occurrences(index, rows)), divisors(rows, 1);
  std::sort(sorted.begin(), sorted.end());
  for (int64_t row = 0, distinct = 0; row < rows; row++) {
    if (counts[row] > 0) divisors[row] = counts[sorted[distinct++]];
  }
  return integers(divisors);
}

// PyTorch still takes the table and the indices in the order that they once had.
Args in_todays_order(const Args& given) {
  Args args = given;
  if (args.tensor("weight").dtype() == DType::I64 && is_real(args.tensor("input").dtype())) {
    args.update({{"input", given["weight"]}, {"weight", given["input"]}});
  }
  return args;
}

Value embedding_bag(const Args& in_any_order) {
  Args args = in_todays_order(in_any_order);
  Tensor given = with_rank(indices_only(args.tensor("input")), 1, 2), index = flatten(given);
  Tensor table = real_only(table_for(args, index)), scales = args.optional_tensor("per_sample_weights");
  std::string mode = args.choice("mode", {"mean", "sum", "max"});
  bool by_frequency = args.flag("scale_grad_by_freq", false);
  require(mode != "max" || !(by_frequency || args.flag("sparse", false)),
          "mode \"max\" has neither scale_grad_by_freq nor sparse");
  require(mode == "sum" || !scales.defined(), "per_sample_weights need mode \"sum\"");
  require_shape(scales, given.shape(), "per_sample_weights");
  require_type(scales, table.dtype(), "per_sample_weights");
  if (by_frequency) table = with_gradient_divided(args, table, bag_frequencies(index, table.size(0)));

  Shape bounds = bag_bounds(args, given), indices = integers_of(index);
  int64_t padding = padding_row(args, table.size(0));
  Tensor rows = take(widen(table), 0, index);
  if (scales.defined()) rows = rows * reshape(scales, {index.numel(), 1});
  Shape members, sizes;
  for (size_t bag = 0; bag + 1 < bounds.size(); bag++) {
    sizes.push_back(0);
    for (int64_t i = bounds[bag]; i < bounds[bag + 1]; i++) {
      if (indices[i] == padding) continue;
      members.push_back(i);
      sizes.back()++;
    }
  }

  Tensors results{narrow(rows, 0, 0, 0)};
  for (const Tensor& bag : split(take(rows, 0, integers(members)), 0, sizes)) {
    if (mode == "sum" || bag.size(0) == 0) {
      results.push_back(sum(bag, {0}));
    } else {
      results.push_back(mode == "mean"
                            ? mean(bag, {0})
                            : sum(where(unsqueeze(arange(bag.size(0)), 1) == argmax(bag, 0), bag, 0), {0}));
    }
  }
  return cast(cat(results, 0), table.dtype());
}

void set_up_embedding(Module& module) {
  const Args& options = module.options;
  Shape shape{options.count("num_embeddings"), options.count("embedding_dim")};
  Tensor is_padding = unsqueeze(arange(shape[0]) == padding_row(options, shape[0]), 1);
  Tensor table = options.has("_weight") ? options.tensor("_weight") : where(is_padding, 0, normal(shape));
  require_shape(table, shape, "_weight");
  if (options.flag("_freeze", false)) {
    return module.add_buffer("weight", cast(table, Context::current().dtype));
  }
  module.add_parameter("weight", table);
}

const Family family{
    {"Embedding", "embedding", embedding, set_up_embedding},
    {"EmbeddingBag", "embedding_bag", embedding_bag, set_up_embedding, "input offsets per_sample_weights"},
};

}  // namespace
}  // namespace ref
