// Reading and writing elements at places that a tensor gives.
#include "../layer.hpp"

namespace ref {
namespace {

// A scalar is indexed as a vector of one.
Tensor as_indexable(const Tensor& x) { return x.rank() == 0 ? unsqueeze(x, 0) : x; }

Tensor checked_index(const Args& args, const Tensor& x) {
  Tensor index = args.tensor("index");
  if (index.numel() > 0) indices_only(index);
  int64_t size = as_indexable(x).size(args.integer("dim"));
  require(!any((index < 0) | (index >= size)), "an index is out of range for a size of {}", size);
  return cast(index, DType::I64);
}

// The part of x, from its first corner, that has this shape. One axis may stay whole.
Tensor corner(Tensor x, const Shape& shape, int whole_axis = -1) {
  require(x.shape().size() == shape.size(), "an index of shape {} does not fit {}", shape, x.shape());
  for (int axis = 0; axis < x.rank(); axis++) {
    if (axis != whole_axis) x = narrow(x, axis, 0, shape[axis]);
  }
  return x;
}

// For each element of the index, the row-major position that it names in the input.
Tensor named_positions(const Args& args) {
  Tensor x = as_indexable(args.tensor("input")), given = checked_index(args, x), index = as_indexable(given);
  if (index.numel() == 0) return given;
  int axis = axis_in(args.integer("dim"), x.rank());
  Tensor all = corner(reshape(arange(x.numel()), x.shape()), index.shape(), axis);
  return reshape(narrow(all, axis, 0, 1) + index * row_major_strides(x.shape())[axis], given.shape());
}

Value run_gather(const Args& args) { return take(flatten(args.tensor("input")), 0, named_positions(args)); }

// One value for each element of the index, in a vector.
Tensor scattered_values(const Args& args) {
  Tensor x = args.tensor("input"), index = as_indexable(args.tensor("index"));
  Tensor source = args.operand(args.has("value") ? "value" : "src");
  if (args["src"].kind != Value::TensorKind || args.has("value"))
    return full({index.numel()}, source, x.dtype());
  require_type(source, x.dtype(), "src");
  return index.numel() == 0 ? narrow(flatten(source), 0, 0, 0)
                            : flatten(corner(as_indexable(source), index.shape()));
}

Value scatter_add(const Args& args) {
  Tensor x = args.tensor("input");
  Tensor sums = add_at(widen(scattered_values(args)), 0, flatten(named_positions(args)), x.numel());
  return cast(widen(x) + reshape(sums, x.shape()), x.dtype());
}

Value scatter(const Args& args) {
  std::string reduce = args.has("reduce") ? args.choice("reduce", {"add", "multiply"}) : "";
  if (reduce == "add") return scatter_add(args);
  Tensor x = args.tensor("input"), values = scattered_values(args), places = flatten(named_positions(args));
  Shape written = integers_of(places);
  if (reduce == "multiply") {
    if (is_complex(x.dtype())) unsupported("`reduce` of complex numbers");
    std::vector<double> products = reals_of(constant(args, "input")), factors = reals_of(values);
    for (size_t i = 0; i < written.size(); i++) products[written[i]] *= factors[i];
    return reshape(reals(products, x.dtype()), x.shape());
  }
  Shape writers(x.numel(), -1);
  for (size_t i = 0; i < written.size(); i++) writers[written[i]] = static_cast<int64_t>(i);
  Tensor last_writer = reshape(integers(writers), x.shape());
  // A value that is overwritten still gets the gradient of its place.
  Tensor fresh = record(take(detach(values), 0, last_writer),
                        {{values, [=](auto& g) { return take(flatten(g), 0, places); }}});
  return where(last_writer < 0, x, fresh);
}

Tensor slice_numbers(const Args& args) {
  return flatten(with_rank(checked_index(args, args.tensor("input")), 0, 1));
}

Value index_select(const Args& args) {
  Tensor x = args.tensor("input"), y = take(as_indexable(x), args.integer("dim"), slice_numbers(args));
  return x.rank() == 0 ? reshape(y, {}) : y;
}

Value index_add(const Args& args) {
  Tensor x = args.tensor("input"), source = args.tensor("source"), index = slice_numbers(args);
  int axis = axis_in(args.integer("dim"), x.rank());
  require_shape(source, x.rank() == 0 ? Shape{} : replaced(x.shape(), axis, index.numel()), "source");
  require_type(source, x.dtype(), "source");
  Tensor terms = widen(as_indexable(source));
  if (args.has("alpha")) terms = terms * cast(args.operand("alpha"), terms.dtype());
  return cast(widen(x) + reshape(add_at(terms, axis, index, as_indexable(x).size(axis)), x.shape()),
              x.dtype());
}

Value nonzero(const Args& args) {
  bool as_tuple = args.flag("as_tuple", false);
  Tensor x = as_tuple ? as_indexable(args.tensor("input")) : args.tensor("input");
  Shape flags = integers_of(x != 0), strides = row_major_strides(x.shape()), places;
  int64_t count = 0;
  for (size_t at = 0; at < flags.size(); at++) {
    if (!flags[at]) continue;
    count++;
    for (int axis = 0; axis < x.rank(); axis++) {
      places.push_back(static_cast<int64_t>(at) / strides[axis] % x.size(axis));
    }
  }
  Tensor rows = reshape(integers(places), {count, x.rank()});
  if (!as_tuple) return rows;
  Tensors columns = unbind(rows, 1);
  return Value(Value::Tuple, {columns.begin(), columns.end()});
}

const Family family{
    {nullptr, "gather", run_gather},         {nullptr, "index_add", index_add},
    {nullptr, "index_select", index_select}, {nullptr, "nonzero", nonzero},
    {nullptr, "scatter", scatter},           {nullptr, "scatter_add", scatter_add},
};

}  // namespace
}  // namespace ref
