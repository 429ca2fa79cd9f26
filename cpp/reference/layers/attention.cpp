// Attention: each query takes a mean of the values, weighted by how well it matches their keys.
#include "../layer.hpp"

namespace ref {
namespace {

// What to add to the scores: minus infinity where a boolean mask holds.
Tensor additive(const Tensor& mask, DType type) {
  return mask.dtype() == DType::Bool ? where(mask, -infinity, zeros({}, type)) : real_only(mask);
}

// Each head of the keys or values serves a group of neighbouring heads of the queries.
Tensor shared_by_groups(const Tensor& x, int64_t heads) {
  int64_t own = x.size(-3);
  require(own > 0 && heads % own == 0, "{} heads do not divide into {} groups", heads, own);
  return take(x, -3, quotient(arange(heads), heads / own));
}

Value scaled_dot_product_attention(const Args& args) {
  Tensor query = with_rank(real_only(args.tensor("query")), 2, INT32_MAX),
         mask = args.optional_tensor("attn_mask");
  require_type(args.tensor("key"), query.dtype(), "key");
  require_type(args.tensor("value"), query.dtype(), "value");
  Tensor keys = widen(args.tensor("key")), values = widen(args.tensor("value"));
  if (args.flag("enable_gqa", false)) {
    keys = shared_by_groups(keys, query.size(-3));
    values = shared_by_groups(values, query.size(-3));
  }
  int64_t width = query.size(-1);
  Tensor scores =
      matmul(widen(query), keys, true) * args.real("scale", width == 0 ? 1 : 1 / std::sqrt(width));
  if (args.flag("is_causal", false)) {
    // Only PyTorch's fused kernel takes both, and this is what it asks for.
    require(!mask.defined() || (query.rank() == 4 && keys.shape() == values.shape() &&
                                slice(keys.shape(), 0, -2) == slice(query.shape(), 0, -2) &&
                                mask.rank() % 2 == 0 && !is_variable(mask) && args.real("dropout_p", 0) == 0),
            "is_causal takes no attn_mask");
    scores =
        scores + additive(arange(scores.size(-1)) > unsqueeze(arange(scores.size(-2)), 1), scores.dtype());
  }
  if (mask.defined()) {
    if (mask.dtype() != DType::Bool && mask.dtype() != DType::F32) {
      require_type(mask, query.dtype(), "attn_mask");
    }
    // Here a boolean mask says what may be seen.
    scores =
        scores + expand(additive(mask.dtype() == DType::Bool ? !mask : mask, scores.dtype()), scores.shape());
  }
  // A query that may see nothing gets zeros.
  Tensor is_blind = sum(cast(scores != -infinity, DType::I64), {-1}) == 0;
  Tensor weights = where(is_blind, 0, softmax(where(is_blind, 0, scores), -1));
  return cast(matmul(dropout(weights, args.real("dropout_p", 0), true), values), query.dtype());
}

// Projects the query (0), the key (1) or the value (2) of shape [batch, length, features].
Tensor project(const Module& module, const Tensor& x, int which) {
  static const char* const separate[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};
  int64_t width = module.options.count("embed_dim");
  auto third = [&](const Tensor& packed) {
    return packed.defined() ? narrow(packed, 0, which * width, width) : packed;
  };
  Tensor weight = third(module.own_state("in_proj_weight"));
  return linear(x, weight.defined() ? weight : module.own_state(separate[which]),
                third(module.own_state("in_proj_bias")));
}

// Appends the learnt key or value, and the one of zeros, if the module has them.
Tensor extended(const Module& module, const Tensor& x, const char* learnt_name) {
  Tensors parts{x};
  Shape one = replaced(x.shape(), 1, 1);
  if (Tensor learnt = module.own_state(learnt_name); learnt.defined()) parts.push_back(expand(learnt, one));
  if (module.options.flag("add_zero_attn", false)) parts.push_back(zeros(one, x.dtype()));
  return cat(parts, 1);
}

// Both masks in one, for scores of shape [batch, heads, queries, keys]; undefined if there is neither.
Tensor merged_mask(const Args& args, const Shape& scores, bool batched, DType type) {
  Tensor mask = args.optional_tensor("attn_mask"), padding = args.optional_tensor("key_padding_mask");
  if (mask.defined()) {
    bool shared = mask.rank() == 2;
    require_shape(mask, (shared ? Shape{} : Shape{scores[0] * scores[1]}) + slice(scores, 2), "attn_mask");
    mask = additive(shared ? mask : reshape(mask, scores), type);
  }
  if (!padding.defined()) return mask;
  require_shape(padding, Shape(batched, scores[0]) + Shape{scores[3]}, "key_padding_mask");
  padding = additive(reshape(padding, {scores[0], 1, 1, scores[3]}), type);
  return mask.defined() ? mask + padding : padding;
}

Value multihead_attention(Module& module, const Args& given) {
  const Args& options = module.options;
  int rank = with_rank(given.tensor("query"), 2, 3).rank();
  bool batched = rank == 3, batch_first = options.flag("batch_first", false);
  auto input = [&](const char* name) {
    Tensor x = with_rank(given.tensor(name), rank, rank);
    return !batched ? unsqueeze(x, 0) : batch_first ? x : transpose(x, 0, 1);
  };
  Tensor q = project(module, input("query"), 0), k = project(module, input("key"), 1),
         v = project(module, input("value"), 2);
  require(k.shape() == v.shape() && k.size(0) == q.size(0),
          "the query, the key and the value do not fit together");
  int64_t heads = options.count("num_heads"), width = q.size(2) / heads, keys = k.size(1);

  // is_causal is a hint about the mask, which PyTorch takes in place of it where it can.
  Args args = given;
  bool need_weights = args.flag("need_weights", true), causal = args.flag("is_causal", false);
  require(!causal || args.has("attn_mask"), "is_causal needs an attn_mask");
  causal &= !need_weights && !args.has("key_padding_mask");
  if (causal) args.set("attn_mask", {});
  Tensor mask = merged_mask(args, {q.size(0), heads, q.size(1), keys}, batched, q.dtype());

  auto by_head = [&](const Tensor& x) {
    return transpose(reshape(x, {x.size(0), x.size(1), heads, width}), 1, 2);
  };
  q = by_head(q);
  k = by_head(extended(module, k, "bias_k"));
  v = by_head(extended(module, v, "bias_v"));
  if (mask.defined()) mask = pad(mask, {0, k.size(2) - keys}, "constant");
  double p = module.training ? options.real("dropout", 0) : 0;
  Tensor y, weights;
  if (need_weights) {
    Tensor scores = matmul(q * std::sqrt(1.0 / width), k, true);
    require_type(mask, q.dtype(), "attn_mask");
    weights = dropout(softmax(mask.defined() ? scores + mask : scores, -1), p, true);
    y = matmul(weights, v);
    if (args.flag("average_attn_weights", true)) weights = squeeze(mean(weights, {1}), 1);
    if (!batched) weights = squeeze(weights, 0);
  } else {
    Args attention{{"query", q},        {"key", k},       {"value", v},
                   {"attn_mask", mask}, {"dropout_p", p}, {"is_causal", causal}};
    y = scaled_dot_product_attention(attention).as_tensor("output");
  }

  // As in PyTorch, out_proj lends its state but is not called.
  const Module& out = module.child("out_proj");
  y = linear(flatten(transpose(y, 1, 2), 2), out.own_state("weight"), out.own_state("bias"));
  return tuple({!batched ? squeeze(y, 0) : batch_first ? y : transpose(y, 0, 1), weights});
}

void set_up_attention(Module& module) {
  const Args& options = module.options;
  int64_t width = options.count("embed_dim", 1), heads = options.count("num_heads", 1);
  int64_t key_width = options.count("kdim", 0, width), value_width = options.count("vdim", 0, width);
  require(width % heads == 0, "{} features do not divide into {} heads", width, heads);
  if (key_width == width && value_width == width) {
    module.add_parameter("in_proj_weight", initial_xavier({3 * width, width}));
  } else {
    module.add_parameter("q_proj_weight", initial_xavier({width, width}));
    module.add_parameter("k_proj_weight", initial_xavier({width, key_width}));
    module.add_parameter("v_proj_weight", initial_xavier({width, value_width}));
  }
  Module& out = module.add_child(
      "out_proj", Module("Linear", {{"in_features", width}, {"out_features", width}, {"bias", false}}));
  if (options.flag("bias", true)) {
    module.add_parameter("in_proj_bias", zeros({3 * width}, DType::F64));
    out.add_parameter("bias", zeros({width}, DType::F64));
  }
  if (options.flag("add_bias_kv", false)) {
    for (const char* name : {"bias_k", "bias_v"}) {
      module.add_parameter(name, normal({1, 1, width}) / std::sqrt(width));
    }
  }
  module.add_method("forward", multihead_attention);
}

const Family family{
    {"MultiheadAttention", nullptr, nullptr, set_up_attention,
     "query key value key_padding_mask need_weights attn_mask average_attn_weights is_causal"},
    {nullptr, "scaled_dot_product_attention", scaled_dot_product_attention},
};

}  // namespace
}  // namespace ref
