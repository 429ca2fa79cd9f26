// Sums of products in Einstein's notation. Each operand is given one axis for every subscript, of size 1
// where it lacks that, and they are then multiplied from left to right.
#include <algorithm>
#include <cctype>

#include "../layer.hpp"

namespace ref {
namespace {

// A letter's code. The `unnamed` axes under an ellipsis count back from -1.
Shape subscripts(const std::string& term, int64_t unnamed) {
  Shape codes;
  size_t dots = term.find("...");
  for (size_t at = 0; at < term.size(); at += at == dots ? 3 : 1) {
    require(at == dots || std::isalpha(static_cast<unsigned char>(term[at])),
            "\"{}\" is no term of an equation", term);
    codes = codes + (at == dots ? range(-unnamed, 0) : Shape{term[at]});
  }
  return codes;
}

int64_t count_of(const Shape& codes, int64_t code) { return std::count(codes.begin(), codes.end(), code); }

// x with an axis for each of `all`. A subscript that is repeated steps along all of its axes at once.
Tensor spread_over(const Tensor& x, const Shape& own, const Shape& all) {
  require(x.shape().size() == own.size(), "a term of the equation does not fit the shape {}", x.shape());
  Shape shape(all.size(), -1), strides(all.size(), 0), steps = row_major_strides(x.shape());
  for (int axis = 0; axis < x.rank(); axis++) {
    size_t at = std::find(all.begin(), all.end(), own[axis]) - all.begin();
    require(shape[at] < 0 || shape[at] == x.size(axis), "one letter stands for two sizes of {}", x.shape());
    shape[at] = x.size(axis);
    strides[at] += steps[axis];
  }
  std::replace(shape.begin(), shape.end(), -1, 1);
  return take(flatten(x), 0, reshape(integers(offsets(shape, strides)), shape));
}

// The sum of a times b over some axes, as a matrix product. Those axes stay, with size 1.
Tensor contracted(Tensor a, Tensor b, const Shape& summed) {
  Shape shape = broadcast(a.shape(), b.shape()), batch, rows, columns, inner;
  for (int axis = 0; axis < a.rank(); axis++) {
    bool in_a = a.size(axis) != 1, in_b = b.size(axis) != 1;
    if (!count_of(summed, axis)) {
      (in_a == in_b ? batch : in_a ? rows : columns).push_back(axis);
      continue;
    }
    if (!in_b) a = sum(a, {axis});
    if (!in_a) b = sum(b, {axis});
    inner.push_back(axis);
    shape[axis] = 1;
  }
  auto sizes = [](const Shape& of, Shape axes) {
    for (int64_t& axis : axes) axis = of[axis];
    return axes;
  };
  auto matrices = [&](const Tensor& x, const Shape& own, const Shape& others) {
    Shape three{product(sizes(shape, batch)), product(sizes(shape, own)), product(sizes(x.shape(), inner))};
    return reshape(permute(x, batch + own + others + inner), three);
  };
  Shape order = batch + rows + columns + inner, inverse(order.size());
  for (size_t i = 0; i < order.size(); i++) inverse[order[i]] = static_cast<int64_t>(i);
  Tensor y = matmul(matrices(a, rows, columns), matrices(b, columns, rows), true);
  return permute(reshape(y, sizes(shape, order)), inverse);
}

Value einsum(const Args& args) {
  if (args.required("equation").kind == Value::TensorKind) unsupported("subscripts that are given as lists");
  std::string equation = args["equation"].text;
  equation.erase(std::remove(equation.begin(), equation.end(), ' '), equation.end());
  size_t arrow = equation.find("->"), from = 0;
  std::string left = equation.substr(0, arrow) + ",";
  Tensors operands = args.tensors("operands");
  require(std::count(left.begin(), left.end(), ',') == static_cast<int64_t>(operands.size()),
          "\"{}\" is for another number of operands", equation);

  std::vector<Shape> terms;
  Shape written;
  DType type = DType::Bool;
  for (const Tensor& x : operands) {
    std::string term = left.substr(from, left.find(',', from) - from);
    from += term.size() + 1;
    written =
        written + terms.emplace_back(subscripts(term, std::max<int64_t>(x.rank() + 3 - term.size(), 0)));
    type = promoted(type, x.dtype());
  }
  std::sort(written.begin(), written.end());
  Shape kept, all;
  for (int64_t code : written) {
    if (!count_of(kept, code) && (code < 0 || count_of(written, code) == 1)) kept.push_back(code);
  }
  if (arrow != equation.npos) {
    kept = subscripts(equation.substr(arrow + 2), written.empty() ? 0 : std::max<int64_t>(-written[0], 0));
  }
  for (int64_t code : kept + written) {
    require(count_of(written, code) && count_of(kept, code) <= 1, "the result of \"{}\" is misspelt",
            equation);
    if (!count_of(all, code)) all.push_back(code);
  }

  Tensor y;
  for (size_t i = 0; i < operands.size(); i++) {
    Shape later = kept, finished;
    for (size_t j = i + 1; j < terms.size(); j++) later = later + terms[j];
    for (size_t axis = 0; axis < all.size(); axis++) {
      if (!count_of(later, all[axis])) finished.push_back(static_cast<int64_t>(axis));
    }
    Tensor x = spread_over(cast(operands[i], type), terms[i], all);
    y = i == 0 ? sum(x, finished) : contracted(y, x, finished);
  }
  return reshape(y, slice(y.shape(), 0, static_cast<int>(kept.size())));
}

const Family family{{nullptr, "einsum", einsum}};

}  // namespace
}  // namespace ref
