// llama.cpp as a side, on the installed libllama. build.py compiles it.

#include <llama-cpp.h>

#include <algorithm>

#include "gguf_file.hpp"
#include "graph_values.hpp"
#include "nnparity.hpp"

namespace {

// More than the longest scenario has.
constexpr uint32_t kMostTokens = 2048;

// libllama says why it failed only in its log.
std::string logged_errors;

void keep_errors(ggml_log_level level, const char* text, void*) {
  if (level == GGML_LOG_LEVEL_ERROR) logged_errors += text;
}

class Llama : public nnp::Module {
 public:
  explicit Llama(const nnp::Build& build) {
    auto checkpoint = build.args.get<std::string>("checkpoint");
    auto given = build.args.optional<std::string>("gguf");
    path_ = given ? *given : converted(checkpoint);
    logged_errors.clear();
    auto params = llama_model_default_params();
    params.n_gpu_layers = 0;
    model_.reset(llama_model_load_from_file(path_.c_str(), params));
    if (!model_) throw std::runtime_error(logged_errors + "convert or download the GGUF file again");
  }

  nnp::Value forward(nnp::Call& call) override {
    auto tokens = call.args.tensor<int64_t>("input_ids");
    auto mask = call.args.optional<nnp::View<int64_t>>("attention_mask");
    int64_t rows = tokens.size(0), count = tokens.size(1);
    if (!context_) start(rows);

    // Each row is a sequence of its own, which leaves its padding out.
    std::vector<int64_t> places;
    llama_batch batch = llama_batch_init(rows * count, 0, 1);
    for (int64_t place = 0; place < rows * count; place++) {
      int64_t row = place / count, i = batch.n_tokens;
      if (mask && !(*mask)(row, mask->size(1) - count + place % count)) continue;
      batch.token[i] = tokens[place], batch.pos[i] = seen_[row]++, batch.logits[i] = true;
      batch.n_seq_id[i] = 1, batch.seq_id[i][0] = row;
      batch.n_tokens++;
      places.push_back(place);
    }
    values_.listen(call.raw.trace && rows == 1 && !mask);
    logged_errors.clear();
    int status = llama_decode(context_.get(), batch);
    llama_batch_free(batch);
    if (status != 0) throw std::runtime_error("llama_decode failed: " + logged_errors);
    for (auto& [name, value] : values_.found) call.tap(name, value);

    int64_t width = llama_vocab_n_tokens(llama_model_get_vocab(model_.get()));
    std::vector<float> logits(rows * count * width);
    for (size_t i = 0; i < places.size(); i++) {
      std::copy_n(llama_get_logits_ith(context_.get(), i), width, &logits[places[i] * width]);
    }
    return nnp::Value::tensor(std::move(logits), {rows, count, width});
  }

  std::optional<nnp::Value::Entries> state() override { return weights_in(path_); }

 private:
  void start(int64_t rows) {
    auto params = llama_context_default_params();
    params.n_ctx = params.n_batch = params.n_ubatch = kMostTokens;
    params.n_seq_max = rows, params.kv_unified = true;
    params.n_threads = params.n_threads_batch = 1;
    // The default attention sums in f16, which no precision makes fair in a long sequence.
    params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    params.type_k = params.type_v = GGML_TYPE_F32;
    params.cb_eval = GraphValues::on_node, params.cb_eval_user_data = &values_;
    context_.reset(llama_init_from_model(model_.get(), params));
    if (!context_) throw std::runtime_error("llama_init_from_model failed: " + logged_errors);
    seen_.assign(rows, 0);
  }

  std::string path_;
  GraphValues values_;
  llama_model_ptr model_;
  llama_context_ptr context_;
  // How many tokens each row has had.
  std::vector<llama_pos> seen_;
};

}  // namespace

const nnp_side* nnparity_side() {
  static const std::string name = std::string("llama.cpp with ggml ") + ggml_version();
  static nnp::Side side(name.c_str(), NNP_F32);
  llama_log_set(keep_errors, nullptr);
  llama_backend_init();
  return side.module<Llama>("llama").table();
}
