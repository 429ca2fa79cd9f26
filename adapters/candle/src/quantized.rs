//! The quantised Llama of candle-transformers, on a case's GGUF file or on one that is made from its checkpoint.

use std::io::Cursor;

use candle_core::quantized::gguf_file::{self, Content, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Error, Result, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::quantized_llama::ModelWeights;
use nnparity::{Port, Precision};
use serde_json::Value as Json;

use crate::{CandleModels, Checkpoint, from_candle};

/// A port whose `llama` is candle's quantised one. A case's `config` names the type under `ggml_type`.
pub fn quantized_port() -> Port {
    let port = Port::new("candle-transformers 0.11, quantised").precision(Precision::Int8);
    port.causal_lm("llama", load, ModelWeights::forward)
}

fn load(cx: &Checkpoint, vb: VarBuilder<'static>) -> Result<ModelWeights> {
    let file = &mut Cursor::new(match cx.arg_or::<Option<String>>("gguf", None).map_err(Error::msg)? {
        Some(path) => std::fs::read(path)?,
        None => converted(&cx.config()?, &vb)?,
    });
    let content = Content::read(file)?;
    for name in content.tensor_infos.keys() {
        let values = content.tensor(file, name, &Device::Cpu)?.dequantize(&Device::Cpu)?;
        cx.hold(name, from_candle(&values).map_err(Error::msg)?);
    }
    ModelWeights::from_gguf(content, file, &Device::Cpu)
}

/// ggml's name for each weight of a block, and that of transformers.
const BLOCK: [(&str, &str); 9] = [
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_output", "self_attn.o_proj"),
    ("ffn_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
];

fn converted(config: &Json, vb: &VarBuilder) -> Result<Vec<u8>> {
    use GgmlDType::*;
    let wanted = config["ggml_type"].as_str().unwrap_or("Q8_0").replace("_K", "K");
    let types = [F16, Q8_0, Q5_1, Q5_0, Q4_1, Q4_0, Q6K, Q5K, Q4K, Q3K, Q2K];
    let unknown = || Error::msg(format!("`ggml_type` must be one of {types:?}"));
    let dtype = types.into_iter().find(|dtype| format!("{dtype:?}") == wanted).ok_or_else(unknown)?;
    let number =
        |name: &str| config[name].as_f64().ok_or_else(|| Error::msg(format!("the config has no `{name}`")));
    let (layers, head_size) =
        (number("num_hidden_layers")?, number("hidden_size")? / number("num_attention_heads")?);

    let outer = [("token_embd", "model.embed_tokens"), ("output_norm", "model.norm"), ("output", "lm_head")];
    let mut names: Vec<_> = outer.iter().map(|(own, theirs)| (own.to_string(), theirs.to_string())).collect();
    for i in 0..layers as usize {
        names.extend(
            BLOCK.map(|(own, theirs)| (format!("blk.{i}.{own}"), format!("model.layers.{i}.{theirs}"))),
        );
    }
    let mut tensors = Vec::new();
    // A head that is tied is in neither file.
    for (own, theirs) in names.iter().filter(|(_, name)| vb.contains_tensor(&format!("{name}.weight"))) {
        let weight = vb.get_unchecked_dtype(&format!("{theirs}.weight"), DType::F32)?;
        let is_rotated = own.ends_with("attn_q") || own.ends_with("attn_k");
        let weight = if is_rotated { in_pairs(&weight, head_size as usize)? } else { weight };
        tensors.push((
            format!("{own}.weight"),
            QTensor::quantize(&weight, if weight.rank() > 1 { dtype } else { F32 })?,
        ));
    }

    let metadata = [
        ("llama.block_count", Value::U32(layers as u32)),
        ("llama.embedding_length", Value::U32(number("hidden_size")? as u32)),
        ("llama.attention.head_count", Value::U32(number("num_attention_heads")? as u32)),
        ("llama.attention.head_count_kv", Value::U32(number("num_key_value_heads")? as u32)),
        ("llama.attention.layer_norm_rms_epsilon", Value::F32(number("rms_norm_eps")? as f32)),
        ("llama.rope.dimension_count", Value::U32(head_size as u32)),
        ("llama.rope.freq_base", Value::F32(number("rope_theta")? as f32)),
    ];
    let metadata: Vec<_> = metadata.iter().map(|(key, value)| (*key, value)).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    let mut file = Cursor::new(Vec::new());
    gguf_file::write(&mut file, &metadata, &tensors)?;
    Ok(file.into_inner())
}

/// ggml rotates neighbours where transformers rotates halves.
fn in_pairs(weight: &Tensor, head_size: usize) -> Result<Tensor> {
    weight.reshape(((), 2, head_size / 2, weight.dim(1)?))?.transpose(1, 2)?.reshape(weight.shape())
}
