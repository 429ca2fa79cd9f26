// Linear layers and matrix products.
#include "../layer.hpp"

namespace ref {
namespace {

// All the leading axes as one, so that one large product does the work of many small ones.
Tensor as_rows(const Tensor& x) { return reshape(x, {product(slice(x.shape(), 0, -1)), x.size(-1)}); }

Value run_linear(const Args& args) {
  return linear(args.tensor("input"), args.tensor("weight"), args.optional_tensor("bias"));
}

void add_weight_and_bias(Module& module, const Shape& inputs) {
  Shape outputs{module.options.count("out_features")};
  module.add_parameter("weight", initial_weights(outputs + inputs, inputs[0]));
  if (module.options.flag("bias", true)) module.add_parameter("bias", initial_weights(outputs, inputs[0]));
}

void set_up_linear(Module& module) { add_weight_and_bias(module, {module.options.count("in_features")}); }

// A linear layer on the outer product of the two inputs.
Value bilinear(const Args& args) {
  Tensor a = args.tensor("input1"), b = args.tensor("input2"),
         weight = with_rank(args.tensor("weight"), 3, 3);
  Tensor bias = args.optional_tensor("bias");
  require_shape(a, replaced(a.shape(), -1, weight.size(1)), "input1");
  require_shape(b, replaced(a.shape(), -1, weight.size(2)), "input2");
  require_shape(bias, {weight.size(0)}, "bias");
  require_type(b, a.dtype(), "input2");
  return linear(flatten(unsqueeze(a, -1) * unsqueeze(b, -2), -2), flatten(weight, 1), bias);
}

void set_up_bilinear_form(Module& module) {
  add_weight_and_bias(module,
                      {module.options.count("in1_features", 1), module.options.count("in2_features")});
}

// A vector counts as a matrix of one row on the left, and of one column on the right.
Value run_matmul(const Args& args) {
  Tensor a = args.tensor("input"), b = args.tensor("other");
  Tensor left = a.rank() == 1 ? unsqueeze(a, 0) : a, right = b.rank() == 1 ? unsqueeze(b, 1) : b;
  Tensor y = right.rank() == 2
                 ? reshape(matmul(as_rows(left), right), replaced(left.shape(), -1, right.size(1)))
                 : matmul(left, right);
  if (a.rank() == 1) y = squeeze(y, -2);
  return b.rank() == 1 ? squeeze(y, -1) : y;
}

Tensor batch_product(const Tensor& a, const Tensor& b) {
  require(with_rank(a, 3, 3).size(0) == with_rank(b, 3, 3).size(0), "the batches of {} and {} differ",
          a.shape(), b.shape());
  return matmul(a, b);
}

Value bmm(const Args& args) { return batch_product(args.tensor("input"), args.tensor("mat2")); }

template <bool batched>
Value addmm(const Args& args) {
  const char *left = batched ? "batch1" : "mat1", *right = batched ? "batch2" : "mat2";
  Tensor x = args.tensor("input"), a = args.tensor(left), b = args.tensor(right);
  require_type(a, x.dtype(), left);
  require_type(b, x.dtype(), right);
  Tensor y = batched ? batch_product(widen(a), widen(b))
                     : matmul(widen(with_rank(a, 2, 2)), widen(with_rank(b, 2, 2)));
  auto factor = [&](const char* name) {
    return cast(args.has(name) ? args.operand(name) : 1, working_type(x.dtype()));
  };
  Tensor added = expand(x, y.shape());
  // With beta 0, not even a NaN in the input counts.
  return cast(y * factor("alpha") + where(factor("beta") == 0, 0, added) * factor("beta"), x.dtype());
}

const Family family{
    {"Bilinear", "bilinear", bilinear, set_up_bilinear_form, "input1 input2"},
    {"Linear", "linear", run_linear, set_up_linear},
    {nullptr, "addmm", addmm<false>},
    {nullptr, "baddbmm", addmm<true>},
    {nullptr, "bmm", bmm},
    {nullptr, "matmul", run_matmul},
};

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require_type(weight, x.dtype(), "weight");
  require_type(bias, x.dtype(), "bias");
  Shape shape = slice(x.shape(), 0, -1) + slice(with_rank(weight, 1, 2).shape(), 0, -1);
  Tensor y = reshape(matmul(as_rows(widen(x)), as_rows(widen(weight)), true), shape);
  return cast(bias.defined() ? y + expand(widen(bias), shape) : y, x.dtype());
}

}  // namespace ref
