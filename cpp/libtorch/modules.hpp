// Every module that the side offers. No default is written here: the C++ frontend's own apply.
#pragma once

#include <torch/nn/modules.h>

#include "layer.hpp"

// A constructor argument that the options must have, and one that they may have.
#define NEED(name) given.need<std::decay_t<decltype(std::declval<Options&>().name())>>(#name)
#define MAY(name) given.read(#name, options.name())

// Likewise for the tensors that forward takes.
#define TENSOR(name) call.tensor(#name)
#define OPTIONAL(name) call.get<Tensor>(#name)
#define UNARY (TENSOR(input))
#define LOSS (TENSOR(input), TENSOR(target))

// `result` is an expression of `module` and `call`.
#define ENTRY(Name, needed, result, ...)                                     \
  table[#Name] = [](Arguments& given) {                                      \
    using Options = nn::Name##Options;                                       \
    auto options = Options needed;                                           \
    __VA_ARGS__;                                                             \
    auto module = std::make_shared<nn::Name##Impl>(options);                 \
    return Layer{module, [=](Arguments& call) -> Output { return result; }}; \
  }

// `needed` and `inputs` are the parenthesised arguments of the options' constructor and of forward.
#define MODULE(Name, needed, inputs, ...) ENTRY(Name, needed, module->forward inputs, __VA_ARGS__)

// C++ has another method where Python has `return_indices`.
#define MAX_POOL(Name, needed, ...)                                                                         \
  ENTRY(Name, needed, indices ? Output(module->forward_with_indices UNARY) : Output(module->forward UNARY), \
        bool indices = given.get<bool>("return_indices");                                                   \
        __VA_ARGS__)

#define RANKS_1_TO_3(KIND, Name, ...) \
  KIND(Name##1d, __VA_ARGS__);        \
  KIND(Name##2d, __VA_ARGS__);        \
  KIND(Name##3d, __VA_ARGS__)

template <class Impl>
Layer without_options(Arguments&) {
  auto module = std::make_shared<Impl>();
  return {module, [=](Arguments& call) -> Output { return module->forward UNARY; }};
}

inline void add_activations(Table& table) {
  MODULE(CELU, (), UNARY, MAY(alpha), MAY(inplace));
  MODULE(ELU, (), UNARY, MAY(alpha), MAY(inplace));
  MODULE(GELU, (), UNARY, MAY(approximate));
  MODULE(GLU, (), UNARY, MAY(dim));
  MODULE(Hardshrink, (), UNARY, given.read("lambd", options.lambda()));
  MODULE(Hardtanh, (), UNARY, MAY(min_val), MAY(max_val), MAY(inplace));
  MODULE(LeakyReLU, (), UNARY, MAY(negative_slope), MAY(inplace));
  MODULE(LogSoftmax, (NEED(dim)), UNARY);
  MODULE(PReLU, (), UNARY, MAY(num_parameters), MAY(init));
  MODULE(RReLU, (), UNARY, MAY(lower), MAY(upper), MAY(inplace));
  MODULE(ReLU, (), UNARY, MAY(inplace));
  MODULE(ReLU6, (), UNARY, MAY(inplace));
  MODULE(SELU, (), UNARY, MAY(inplace));
  MODULE(Softmax, (NEED(dim)), UNARY);
  MODULE(Softmin, (NEED(dim)), UNARY);
  MODULE(Softplus, (), UNARY, MAY(beta), MAY(threshold));
  MODULE(Softshrink, (), UNARY, given.read("lambd", options.lambda()));
  MODULE(Threshold, (NEED(threshold), NEED(value)), UNARY, MAY(inplace));
  table["LogSigmoid"] = without_options<nn::LogSigmoidImpl>;
  table["Mish"] = without_options<nn::MishImpl>;
  table["SiLU"] = without_options<nn::SiLUImpl>;
  table["Sigmoid"] = without_options<nn::SigmoidImpl>;
  table["Softmax2d"] = without_options<nn::Softmax2dImpl>;
  table["Softsign"] = without_options<nn::SoftsignImpl>;
  table["Tanh"] = without_options<nn::TanhImpl>;
  table["Tanhshrink"] = without_options<nn::TanhshrinkImpl>;
}

inline void add_weighted_layers(Table& table) {
  MODULE(Linear, (NEED(in_features), NEED(out_features)), UNARY, MAY(bias));
  MODULE(Bilinear, (NEED(in1_features), NEED(in2_features), NEED(out_features)),
         (TENSOR(input1), TENSOR(input2)), MAY(bias));

#define CHANNELS_AND_KERNEL (NEED(in_channels), NEED(out_channels), NEED(kernel_size))
#define CONV_OPTIONS MAY(stride), MAY(padding), MAY(dilation), MAY(groups), MAY(bias), MAY(padding_mode)
#define OUTPUT_SIZE call.get<std::optional<nnp::Shape>>("output_size")
  RANKS_1_TO_3(MODULE, Conv, CHANNELS_AND_KERNEL, UNARY, CONV_OPTIONS);
  RANKS_1_TO_3(MODULE, ConvTranspose, CHANNELS_AND_KERNEL, (TENSOR(input), OUTPUT_SIZE), CONV_OPTIONS,
               MAY(output_padding));

#define TABLE_SIZE (NEED(num_embeddings), NEED(embedding_dim))
#define EMBEDDING_OPTIONS \
  MAY(padding_idx), MAY(max_norm), MAY(norm_type), MAY(scale_grad_by_freq), MAY(sparse), MAY(_weight)
  MODULE(Embedding, TABLE_SIZE, UNARY, EMBEDDING_OPTIONS);
  MODULE(EmbeddingBag, TABLE_SIZE, (TENSOR(input), OPTIONAL(offsets), OPTIONAL(per_sample_weights)),
         EMBEDDING_OPTIONS, MAY(mode), MAY(include_last_offset));

#define STATE_SIZE (NEED(input_size), NEED(hidden_size))
#define STACK_OPTIONS MAY(num_layers), MAY(bias), MAY(batch_first), MAY(dropout), MAY(bidirectional)
#define ONE_STATE (TENSOR(input), OPTIONAL(hx))
#define TWO_STATES (TENSOR(input), call.get<std::optional<std::tuple<Tensor, Tensor>>>("hx"))
  MODULE(RNN, STATE_SIZE, ONE_STATE, STACK_OPTIONS, MAY(nonlinearity));
  MODULE(GRU, STATE_SIZE, ONE_STATE, STACK_OPTIONS);
  MODULE(LSTM, STATE_SIZE, TWO_STATES, STACK_OPTIONS, MAY(proj_size));
  MODULE(RNNCell, STATE_SIZE, ONE_STATE, MAY(bias), MAY(nonlinearity));
  MODULE(GRUCell, STATE_SIZE, ONE_STATE, MAY(bias));
  MODULE(LSTMCell, STATE_SIZE, TWO_STATES, MAY(bias));
}

inline void add_normalizations(Table& table) {
#define STATISTICS MAY(eps), MAY(momentum), MAY(affine), MAY(track_running_stats)
  RANKS_1_TO_3(MODULE, BatchNorm, (NEED(num_features)), UNARY, STATISTICS);
  RANKS_1_TO_3(MODULE, InstanceNorm, (NEED(num_features)), UNARY, STATISTICS);
  MODULE(CrossMapLRN2d, (NEED(size)), UNARY, MAY(alpha), MAY(beta), MAY(k));
  MODULE(GroupNorm, (NEED(num_groups), NEED(num_channels)), UNARY, MAY(eps), MAY(affine));
  MODULE(LayerNorm, (NEED(normalized_shape)), UNARY, MAY(eps), MAY(elementwise_affine));
  MODULE(LocalResponseNorm, (NEED(size)), UNARY, MAY(alpha), MAY(beta), MAY(k));
}

inline void add_dropouts(Table& table) {
  MODULE(AlphaDropout, (), UNARY, MAY(p), MAY(inplace));
  MODULE(Dropout, (), UNARY, MAY(p), MAY(inplace));
  MODULE(Dropout2d, (), UNARY, MAY(p), MAY(inplace));
  MODULE(Dropout3d, (), UNARY, MAY(p), MAY(inplace));
  MODULE(FeatureAlphaDropout, (), UNARY, MAY(p), MAY(inplace));
}

inline void add_poolings(Table& table) {
#define KERNEL (NEED(kernel_size))
#define FRACTIONS MAY(output_size), MAY(output_ratio), MAY(_random_samples)
  RANKS_1_TO_3(MODULE, AdaptiveAvgPool, (NEED(output_size)), UNARY);
  RANKS_1_TO_3(MODULE, AvgPool, KERNEL, UNARY, MAY(stride), MAY(padding), MAY(ceil_mode),
               MAY(count_include_pad), MAY(divisor_override));
  RANKS_1_TO_3(MODULE, LPPool, (NEED(norm_type), NEED(kernel_size)), UNARY, MAY(stride), MAY(ceil_mode));
  RANKS_1_TO_3(MODULE, MaxUnpool, KERNEL, (TENSOR(input), TENSOR(indices), OUTPUT_SIZE), MAY(stride),
               MAY(padding));
  RANKS_1_TO_3(MAX_POOL, AdaptiveMaxPool, (NEED(output_size)));
  RANKS_1_TO_3(MAX_POOL, MaxPool, KERNEL, MAY(stride), MAY(padding), MAY(dilation), MAY(ceil_mode));
  MAX_POOL(FractionalMaxPool2d, KERNEL, FRACTIONS);
  MAX_POOL(FractionalMaxPool3d, KERNEL, FRACTIONS);
}

// Python repeats a single size or factor for each spatial axis of the input; C++ wants them written out.
inline Output upsample(nn::UpsampleOptions options, const Tensor& input, bool repeat) {
  size_t axes = std::max<int64_t>(input.dim() - 2, 0);
  if (auto& size = options.size(); repeat && size) size = nnp::Shape(axes, size->front());
  if (auto& scale = options.scale_factor(); repeat && scale)
    scale = std::vector<double>(axes, scale->front());
  return nn::UpsampleImpl(options).forward(input);
}

inline bool is_number(const nnp_value* value) {
  return value && (value->kind == NNP_INT || value->kind == NNP_FLOAT);
}

inline void add_rearrangements(Table& table) {
  RANKS_1_TO_3(MODULE, ConstantPad, (NEED(padding), NEED(value)), UNARY);
  RANKS_1_TO_3(MODULE, ReflectionPad, (NEED(padding)), UNARY);
  RANKS_1_TO_3(MODULE, ReplicationPad, (NEED(padding)), UNARY);
  RANKS_1_TO_3(MODULE, ZeroPad, (NEED(padding)), UNARY);
  MODULE(Flatten, (), UNARY, MAY(start_dim), MAY(end_dim));
  MODULE(Fold, (NEED(output_size), NEED(kernel_size)), UNARY, MAY(dilation), MAY(padding), MAY(stride));
  MODULE(PixelShuffle, (NEED(upscale_factor)), UNARY);
  MODULE(PixelUnshuffle, (NEED(downscale_factor)), UNARY);
  MODULE(Unflatten, (NEED(dim), given.need<nnp::Shape>("unflattened_size")), UNARY);
  MODULE(Unfold, KERNEL, UNARY, MAY(dilation), MAY(padding), MAY(stride));
  ENTRY(Upsample, (), upsample(options, TENSOR(input), repeat),
        bool repeat = is_number(given.find("size")) || is_number(given.find("scale_factor"));
        MAY(size), MAY(scale_factor), MAY(mode), MAY(align_corners));
}

// Python takes a tensor or a list, and C++ only a tensor.
inline Tensor lengths(Arguments& call, const std::string& name) {
  const nnp_value* value = call.find(name);
  return value && value->kind == NNP_TENSOR ? call.tensor(name) : torch::tensor(call.need<nnp::Shape>(name));
}

inline void add_losses(Table& table) {
#define PAIR_LOSS (TENSOR(input1), TENSOR(input2), TENSOR(target))
#define TRIPLET (TENSOR(anchor), TENSOR(positive), TENSOR(negative))
  MODULE(BCELoss, (), LOSS, MAY(reduction), MAY(weight));
  MODULE(BCEWithLogitsLoss, (), LOSS, MAY(reduction), MAY(weight), MAY(pos_weight));
  MODULE(
      CTCLoss, (),
      (TENSOR(log_probs), TENSOR(targets), lengths(call, "input_lengths"), lengths(call, "target_lengths")),
      MAY(reduction), MAY(blank), MAY(zero_infinity));
  MODULE(CosineEmbeddingLoss, (), PAIR_LOSS, MAY(reduction), MAY(margin));
  MODULE(CrossEntropyLoss, (), LOSS, MAY(reduction), MAY(weight), MAY(ignore_index), MAY(label_smoothing));
  MODULE(HingeEmbeddingLoss, (), LOSS, MAY(reduction), MAY(margin));
  MODULE(HuberLoss, (), LOSS, MAY(reduction), MAY(delta));
  MODULE(KLDivLoss, (), LOSS, MAY(reduction), MAY(log_target));
  MODULE(L1Loss, (), LOSS, MAY(reduction));
  MODULE(MSELoss, (), LOSS, MAY(reduction));
  MODULE(MarginRankingLoss, (), PAIR_LOSS, MAY(reduction), MAY(margin));
  MODULE(MultiLabelMarginLoss, (), LOSS, MAY(reduction));
  MODULE(MultiLabelSoftMarginLoss, (), LOSS, MAY(reduction), MAY(weight));
  MODULE(MultiMarginLoss, (), LOSS, MAY(reduction), MAY(p), MAY(margin), MAY(weight));
  MODULE(NLLLoss, (), LOSS, MAY(reduction), MAY(weight), MAY(ignore_index));
  MODULE(PoissonNLLLoss, (), (TENSOR(log_input), TENSOR(target)), MAY(reduction), MAY(log_input), MAY(full),
         MAY(eps));
  MODULE(SmoothL1Loss, (), LOSS, MAY(reduction), MAY(beta));
  MODULE(SoftMarginLoss, (), LOSS, MAY(reduction));
  MODULE(TripletMarginLoss, (), TRIPLET, MAY(reduction), MAY(margin), MAY(p), MAY(eps), MAY(swap));
  MODULE(TripletMarginWithDistanceLoss, (), TRIPLET, MAY(reduction), MAY(margin), MAY(swap));

  MODULE(CosineSimilarity, (), (TENSOR(x1), TENSOR(x2)), MAY(dim), MAY(eps));
  MODULE(PairwiseDistance, (), (TENSOR(x1), TENSOR(x2)), MAY(p), MAY(eps), MAY(keepdim));
}

inline void read_norm(Arguments& given, nn::AnyModule& norm) {
  const nnp_value* value = given.find("norm");
  if (value && value->kind != NNP_NONE)
    norm = nn::AnyModule(build_nested<nn::LayerNormImpl>(value, "LayerNorm"));
}

inline void add_transformers(Table& table) {
  MODULE(MultiheadAttention, (NEED(embed_dim), NEED(num_heads)),
         (TENSOR(query), TENSOR(key), TENSOR(value), OPTIONAL(key_padding_mask),
          call.get("need_weights", true), OPTIONAL(attn_mask), call.get("average_attn_weights", true)),
         MAY(dropout), MAY(bias), MAY(add_bias_kv), MAY(add_zero_attn), MAY(kdim), MAY(vdim));

#define WIDTH_AND_HEADS (NEED(d_model), NEED(nhead))
#define BLOCK_OPTIONS MAY(dim_feedforward), MAY(dropout), MAY(activation)
#define STACK_OF(Block, name) \
  (nn::Block(build_nested<nn::Block##Impl>(given.find(name), #Block)), NEED(num_layers))
#define DECODER_INPUTS                                                                                     \
  (TENSOR(tgt), TENSOR(memory), OPTIONAL(tgt_mask), OPTIONAL(memory_mask), OPTIONAL(tgt_key_padding_mask), \
   OPTIONAL(memory_key_padding_mask))
  MODULE(TransformerEncoderLayer, WIDTH_AND_HEADS,
         (TENSOR(src), OPTIONAL(src_mask), OPTIONAL(src_key_padding_mask)), BLOCK_OPTIONS);
  MODULE(TransformerDecoderLayer, WIDTH_AND_HEADS, DECODER_INPUTS, BLOCK_OPTIONS);
  MODULE(TransformerEncoder, STACK_OF(TransformerEncoderLayer, "encoder_layer"),
         (TENSOR(src), OPTIONAL(mask), OPTIONAL(src_key_padding_mask)), read_norm(given, options.norm()));
  MODULE(TransformerDecoder, STACK_OF(TransformerDecoderLayer, "decoder_layer"), DECODER_INPUTS,
         read_norm(given, options.norm()));
  MODULE(Transformer, (),
         (TENSOR(src), TENSOR(tgt), OPTIONAL(src_mask), OPTIONAL(tgt_mask), OPTIONAL(memory_mask),
          OPTIONAL(src_key_padding_mask), OPTIONAL(tgt_key_padding_mask), OPTIONAL(memory_key_padding_mask)),
         MAY(d_model), MAY(nhead), MAY(num_encoder_layers), MAY(num_decoder_layers), BLOCK_OPTIONS);
}

// Stands in a Sequential for a layer whose class is known only at run time, and shares its state.
struct SequentialItem : nn::Module {
  explicit SequentialItem(const Layer& layer) : nn::Module(*layer.module), layer(layer) {}

  void train(bool on) override { layer.module->train(on); }

  Tensor forward(Tensor input) {
    Arguments call(std::move(input));
    Output output = layer.forward(call);
    if (output.value.raw().kind != NNP_TENSOR) nnp::unsupported("a layer in a Sequential returned a tuple");
    return output.tensors[0];
  }

  Layer layer;
};

inline Layer sequential(Arguments& given) {
  auto entries = given.entries();
  if (entries.size() == 1 && entries[0].value.kind == NNP_MAP && !is_module(entries[0].value)) {
    entries = Arguments(entries[0].value.as.map).entries();
  }
  auto module = std::make_shared<nn::SequentialImpl>();
  for (const nnp_entry& entry : entries) {
    module->push_back(std::string(entry.key), std::make_shared<SequentialItem>(build_nested(&entry.value)));
  }
  given.ignore_the_rest();
  return {module, [=](Arguments& call) -> Output { return module->forward UNARY; }};
}

// The module with which the harness tests itself. Only the Rust one heeds `has_parity`.
struct SampleModule : nn::Module {
  explicit SampleModule(bool has_submodule) : param(register_parameter("param", torch::ones({3, 4}))) {
    if (has_submodule) submodule = register_module("submodule", std::make_shared<SampleModule>(false));
  }

  Tensor forward(const Tensor& x) {
    return submodule ? x + 2 * param + submodule->forward(x) : x + 2 * param;
  }

  Tensor param;
  std::shared_ptr<SampleModule> submodule;
};

inline void add_containers(Table& table) {
  table["Sequential"] = sequential;
  table["Identity"] = [](Arguments& given) {
    given.ignore_the_rest();
    return without_options<nn::IdentityImpl>(given);
  };
  table["SampleModule"] = [](Arguments& given) {
    given.find("has_parity");
    auto module = std::make_shared<SampleModule>(given.need<bool>("has_submodule"));
    return Layer{module, [=](Arguments& call) -> Output { return module->forward(TENSOR(x)); }};
  };
}

inline const Table& table() {
  static const Table all = [] {
    Table table;
    for (auto add : {add_activations, add_weighted_layers, add_normalizations, add_dropouts, add_poolings,
                     add_rearrangements, add_losses, add_transformers, add_containers}) {
      add(table);
    }
    return table;
  }();
  return all;
}
