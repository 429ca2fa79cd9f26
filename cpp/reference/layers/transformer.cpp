// The Transformer, its two stacks, and their layers.
#include "../layer.hpp"

namespace ref {
namespace {

// ---- Layers: one or two blocks of attention, then a feed-forward block ----

// Adds the result of a layer's `number`th block to x, with a norm before the block or after the sum.
Tensor residual(Module& layer, int number, const Tensor& x,
                const std::function<Tensor(const Tensor&)>& block) {
  Module &norm = layer.child("norm" + std::to_string(number)),
         &dropout = layer.child("dropout" + std::to_string(number));
  return layer.options.flag("norm_first", false) ? x + dropout(block(norm(x))) : norm(x + dropout(block(x)));
}

// The masks are the arguments whose names begin with `prefix`.
Tensor attend(Module& attention, const Tensor& x, const Tensor& source, const Args& args,
              const std::string& prefix, const char* causal) {
  Value result = attention.call({{"query", x},
                                 {"key", source},
                                 {"value", source},
                                 {"attn_mask", args[(prefix + "_mask").c_str()]},
                                 {"key_padding_mask", args[(prefix + "_key_padding_mask").c_str()]},
                                 {"need_weights", false},
                                 {"is_causal", args[causal]}});
  return result.items.at(0).as_tensor("output");
}

std::string activation_name(const Args& options) { return options.choice("activation", {"relu", "gelu"}); }

Tensor feed_forward(Module& layer, const Tensor& x) {
  Tensor hidden = layer.child("linear1")(x);
  if (layer.options["activation"].kind == Value::Map) {
    hidden = layer.child("activation")(hidden);
  } else {
    hidden = call_function(activation_name(layer.options), {{"input", hidden}}).as_tensor("output");
  }
  return layer.child("linear2")(layer.child("dropout")(hidden));
}

Value encoder_layer(Module& layer, const Args& args) {
  Tensor y = residual(layer, 1, args.tensor("src"), [&](auto& x) {
    return attend(layer.child("self_attn"), x, x, args, "src", "is_causal");
  });
  return residual(layer, 2, y, [&](auto& x) { return feed_forward(layer, x); });
}

Value decoder_layer(Module& layer, const Args& args) {
  Tensor y = residual(layer, 1, args.tensor("tgt"), [&](auto& x) {
    return attend(layer.child("self_attn"), x, x, args, "tgt", "tgt_is_causal");
  });
  y = residual(layer, 2, y, [&](auto& x) {
    return attend(layer.child("multihead_attn"), x, args.tensor("memory"), args, "memory",
                  "memory_is_causal");
  });
  return residual(layer, 3, y, [&](auto& x) { return feed_forward(layer, x); });
}

Module new_norm(const Args& options) {
  return Module("LayerNorm", {{"normalized_shape", options.required("d_model")},
                              {"eps", options["layer_norm_eps"]},
                              {"bias", options.flag("bias", true)}});
}

template <bool decodes>
void set_up_layer(Module& layer) {
  const Args& options = layer.options;
  Value width = options.required("d_model"), hidden = options.count("dim_feedforward", 0, 2048);
  Value bias = options.flag("bias", true), p = options.real("dropout", 0.1);
  Args attention{{"embed_dim", width},
                 {"num_heads", options.required("nhead")},
                 {"dropout", p},
                 {"bias", bias},
                 {"batch_first", options["batch_first"]}};
  layer.add_child("self_attn", Module("MultiheadAttention", attention));
  if (decodes) layer.add_child("multihead_attn", Module("MultiheadAttention", attention));
  layer.add_child("linear1",
                  Module("Linear", {{"in_features", width}, {"out_features", hidden}, {"bias", bias}}));
  layer.add_child("dropout", Module("Dropout", {{"p", p}}));
  layer.add_child("linear2",
                  Module("Linear", {{"in_features", hidden}, {"out_features", width}, {"bias", bias}}));
  for (int block = 1; block <= 2 + decodes; block++) {
    layer.add_child("norm" + std::to_string(block), new_norm(options));
    layer.add_child("dropout" + std::to_string(block), Module("Dropout", {{"p", p}}));
  }
  if (options["activation"].kind == Value::Map) {
    layer.add_child("activation", Module(options["activation"]));
  } else {
    activation_name(options);
  }
  layer.add_method("forward", decodes ? decoder_layer : encoder_layer);
}

// ---- Stacks: copies of one layer, then perhaps a norm ----

// `stream` names the argument that passes from layer to layer.
Value run_layers(Module& stack, const char* stream, Args args) {
  Module& layers = stack.child("layers");
  require(!layers.children.empty(), "there are no layers");
  for (Module& layer : layers.children) args.set(stream, layer.call(args));
  Module* norm = stack.find_child("norm");
  return norm ? (*norm)(args.tensor(stream)) : args.tensor(stream);
}

Value encoder(Module& stack, const Args& args) {
  return run_layers(stack, "src",
                    {{"src", args.required("src")},
                     {"src_mask", args["mask"]},
                     {"src_key_padding_mask", args["src_key_padding_mask"]},
                     {"is_causal", args["is_causal"]}});
}

Value decoder(Module& stack, const Args& args) { return run_layers(stack, "tgt", args); }

template <bool decodes>
void set_up_stack(Module& stack) {
  const Args& options = stack.options;
  Module layer(options.required(decodes ? "decoder_layer" : "encoder_layer")), layers;
  // In PyTorch a copy of a decoder layer keeps an activation that is a module, but calls ReLU in its place.
  if (decodes && layer.find_child("activation")) layer.options.set("activation", "relu");
  for (int64_t i = 0; i < options.count("num_layers"); i++) {
    layers.add_child(std::to_string(i), layer.clone());
  }
  stack.add_child("layers", std::move(layers));
  if (options.has("norm")) stack.add_child("norm", Module(options["norm"]));
  stack.add_method("forward", decodes ? decoder : encoder);
}

// ---- The whole ----

Value transformer(Module& module, const Args& args) {
  int64_t width = module.options.count("d_model");
  require(args.tensor("src").size(-1) == width && args.tensor("tgt").size(-1) == width,
          "src and tgt must have {} features", width);
  Value memory = module.child("encoder").call({{"src", args.required("src")},
                                               {"mask", args["src_mask"]},
                                               {"src_key_padding_mask", args["src_key_padding_mask"]},
                                               {"is_causal", args["src_is_causal"]}});
  Args decoding{{"tgt", args.required("tgt")}, {"memory", memory}};
  for (const char* name : {"tgt_mask", "memory_mask", "tgt_key_padding_mask", "memory_key_padding_mask",
                           "tgt_is_causal", "memory_is_causal"}) {
    decoding.set(name, args[name]);
  }
  return module.child("decoder").call(decoding);
}

// `role` is "encoder" or "decoder".
Module stack_for(const Args& options, const std::string& role, const std::string& type) {
  if (const Value& custom = options[("custom_" + role).c_str()]; custom.kind != Value::None) {
    return Module(custom);
  }
  Args args{{"num_layers", options.count(("num_" + role + "_layers").c_str(), 0, 6)}};
  args.set(role + "_layer", Module::description(type + "Layer", options));
  Module stack(type, args);
  stack.add_child("norm", new_norm(options));
  return stack;
}

void set_up_transformer(Module& module) {
  Args& options = module.options;
  options.update({{"d_model", options.count("d_model", 1, 512)}, {"nhead", options.count("nhead", 1, 8)}});
  module.add_child("encoder", stack_for(options, "encoder", "TransformerEncoder"));
  module.add_child("decoder", stack_for(options, "decoder", "TransformerDecoder"));
  for (const auto& [name, own] : module.state_dict()) {
    const Tensor& old = own->tensor.variable->value;
    if (own->is_parameter && old.rank() == 2) own->tensor = cast(initial_xavier(old.shape()), old.dtype());
  }
  module.add_method("forward", transformer);
}

const char* const decoder_inputs =
    "tgt memory tgt_mask memory_mask tgt_key_padding_mask memory_key_padding_mask tgt_is_causal "
    "memory_is_causal";

const Family family{
    {"Transformer", nullptr, nullptr, set_up_transformer,
     "src tgt src_mask tgt_mask memory_mask src_key_padding_mask tgt_key_padding_mask "
     "memory_key_padding_mask "
     "src_is_causal tgt_is_causal memory_is_causal"},
    {"TransformerDecoder", nullptr, nullptr, set_up_stack<true>, decoder_inputs},
    {"TransformerDecoderLayer", nullptr, nullptr, set_up_layer<true>, decoder_inputs},
    {"TransformerEncoder", nullptr, nullptr, set_up_stack<false>, "src mask src_key_padding_mask is_causal"},
    {"TransformerEncoderLayer", nullptr, nullptr, set_up_layer<false>,
     "src src_mask src_key_padding_mask is_causal"},
};

}  // namespace
}  // namespace ref
