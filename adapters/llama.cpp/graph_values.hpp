// The values of ggml's graph that are outputs of transformers' submodules.
#pragma once

#include <ggml-backend.h>

#include "nnparity.hpp"

class GraphValues {
 public:
  // In the order in which they were computed.
  nnp::Value::Entries found;

  void listen(bool is_wanted) {
    is_listening_ = is_wanted;
    found.clear();
  }

  // ggml first asks whether a node is of interest, and calls again once that is computed.
  static bool on_node(ggml_tensor* node, bool is_asking, void* data) {
    auto& self = *static_cast<GraphValues*>(data);
    std::string name = self.is_listening_ ? submodule_of(*node) : "";
    if (is_asking) return !name.empty();
    std::vector<float> values(ggml_nelements(node));
    ggml_backend_tensor_get(node, values.data(), 0, ggml_nbytes(node));
    self.found.emplace_back(name, nnp::Value::tensor(std::move(values), {1, node->ne[1], node->ne[0]}));
    return true;
  }

 private:
  // Empty if it is none. One name may stand on several nodes, so the operation counts too.
  static std::string submodule_of(const ggml_tensor& node) {
    static const std::map<std::pair<std::string, ggml_op>, std::string> paths = {
        {{"embd", GGML_OP_GET_ROWS}, "model.embed_tokens"},
        {{"attn_norm", GGML_OP_MUL}, ".input_layernorm"},
        {{"Vcur", GGML_OP_MUL_MAT}, ".self_attn.v_proj"},
        {{"attn_out", GGML_OP_MUL_MAT}, ".self_attn"},
        {{"ffn_norm", GGML_OP_MUL}, ".post_attention_layernorm"},
        {{"ffn_gate", GGML_OP_MUL_MAT}, ".mlp.gate_proj"},
        {{"ffn_up", GGML_OP_MUL_MAT}, ".mlp.up_proj"},
        {{"ffn_out", GGML_OP_MUL_MAT}, ".mlp"},
        {{"l_out", GGML_OP_ADD}, ""},
        {{"result_norm", GGML_OP_MUL}, "model.norm"},
    };
    std::string name = node.name;
    size_t dash = name.find('-');
    auto path = paths.find({name.substr(0, dash), node.op});
    if (path == paths.end() || node.type != GGML_TYPE_F32 || !ggml_is_contiguous(&node)) return "";
    return dash == std::string::npos ? path->second : "model.layers." + name.substr(dash + 1) + path->second;
  }

  bool is_listening_ = false;
};
