//! A whole model's tensors as a GGUF file has them, back under the names and in the order of transformers.

use crate::value::{Answer, DType, Fault, State, Tensor};

/// ggml's name for a layer, and those that it may stand for. The first that the model has counts.
const NAMES: [(&str, &[&str]); 17] = [
    ("token_embd", &["embed_tokens"]),
    ("output_norm", &["norm", "final_layernorm"]),
    ("output", &["lm_head"]),
    ("attn_norm", &["input_layernorm"]),
    ("attn_q", &["self_attn.q_proj"]),
    ("attn_k", &["self_attn.k_proj"]),
    ("attn_v", &["self_attn.v_proj"]),
    ("attn_qkv", &["self_attn.qkv_proj"]),
    ("attn_q_norm", &["self_attn.q_norm"]),
    ("attn_k_norm", &["self_attn.k_norm"]),
    ("attn_output", &["self_attn.o_proj", "self_attn.dense"]),
    ("post_attention_norm", &["post_attention_layernorm"]),
    ("ffn_norm", &["pre_feedforward_layernorm", "post_attention_layernorm"]),
    ("ffn_gate", &["mlp.gate_proj"]),
    ("ffn_up", &["mlp.up_proj", "mlp.gate_up_proj", "mlp.fc1", "mlp.c_fc"]),
    ("ffn_down", &["mlp.down_proj", "mlp.fc2", "mlp.c_proj"]),
    ("post_ffw_norm", &["post_feedforward_layernorm"]),
];

/// In these, ggml rotates neighbours where transformers rotates halves, so the rows of q and k are permuted.
const PERMUTED: [&str; 6] = ["llama", "mistral", "granite", "olmo", "smollm3", "arcee"];

/// The row of transformers that ggml keeps in this row, for heads of this size.
pub(super) fn row_in_halves(row: usize, size: usize) -> usize {
    row / size * size + row % 2 * (size / 2) + row % size / 2
}

/// State that has no names of ggml's stays as it is. `config` is the text of `config.json`.
pub(super) fn under_own_names(shown: State, own: &State, config: &str) -> Answer<State> {
    if !shown.contains_key("token_embd.weight") {
        return Ok(shown);
    }
    let config: serde_json::Value = serde_json::from_str(config)?;
    let model_type = config["model_type"].as_str().unwrap_or_default();
    let queries = own.iter().find(|(name, _)| name.ends_with("q_proj.weight")).map(|(_, it)| it.shape()[0]);
    let head_size =
        queries.zip(config["num_attention_heads"].as_u64()).map(|(rows, heads)| rows / heads as usize);

    let mut state = State::new();
    // Tables of RoPE's factors are no weights.
    for (name, tensor) in shown.into_iter().filter(|(name, _)| !name.starts_with("rope_")) {
        let unknown = || {
            Fault::broke(format_args!(
                "`{name}` of the GGUF file is no known tensor of this `{model_type}`: check that the file is of \
                 this model, or let the subject show its weights under the names of transformers"
            ))
        };
        let own_name = own_name(&name, own).ok_or_else(unknown)?;
        let is_rotated = name.contains(".attn_q.") || name.contains(".attn_k.");
        let tensor = match head_size.filter(|_| is_rotated && PERMUTED.contains(&model_type)) {
            Some(size) if tensor.shape() == own[&own_name].shape() => in_halves(&tensor, size)?,
            // Gemma's norms add one to their weights, which ggml has done beforehand.
            _ if model_type.starts_with("gemma") && name.ends_with("norm.weight") => {
                Tensor::from_numbers(DType::F32, tensor.shape(), tensor.reals().into_iter().map(|x| x - 1.0))?
            }
            _ => tensor,
        };
        state.insert(own_name, tensor);
    }
    state.sort_by_cached_key(|name, _| own.get_index_of(name));
    Ok(state)
}

fn own_name(name: &str, own: &State) -> Option<String> {
    let (block, layer, kind) = match name.split('.').collect::<Vec<_>>()[..] {
        ["blk", number, layer, kind] => (format!("layers.{number}."), layer, kind),
        [layer, kind] => (String::new(), layer, kind),
        _ => return None,
    };
    let (_, others) = NAMES.iter().find(|(known, _)| *known == layer)?;
    let spellings =
        others.iter().flat_map(|other| ["model.", ""].map(|root| format!("{root}{block}{other}.{kind}")));
    spellings.into_iter().find(|spelling| own.contains_key(spelling))
}

fn in_halves(tensor: &Tensor, size: usize) -> Answer<Tensor> {
    let bytes = tensor.bytes();
    let (length, mut moved) = (bytes.len() / tensor.shape()[0], vec![0; bytes.len()]);
    for (row, values) in bytes.chunks_exact(length).enumerate() {
        moved[row_in_halves(row, size) * length..][..length].copy_from_slice(values);
    }
    Tensor::from_bytes(tensor.dtype(), tensor.shape(), &moved)
}
