//! The models of candle-transformers, unchanged. Each is called as that crate's own examples call it.

use candle_core::{DType, Device, Result, Tensor};
use candle_transformers::models::*;
use nnparity::{Fault, Port};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Call, CandleModels, Checkpoint};

/// Adds them to a port.
pub(crate) fn with_models(port: Port) -> Port {
    others(decoders(port))
}

fn decoders(port: Port) -> Port {
    port.causal_lm("mistral", |cx, vb| mistral::Model::new(&cx.config()?, vb), mistral::Model::forward)
        .causal_lm(
            "mixtral",
            |cx, vb| mixtral::Model::new(&filled(cx, mixtral_needs())?, vb),
            mixtral::Model::forward,
        )
        .causal_lm(
            "qwen2",
            |cx, vb| qwen2::ModelForCausalLM::new(&cx.config()?, vb),
            qwen2::ModelForCausalLM::forward,
        )
        .causal_lm("qwen2_moe", |cx, vb| qwen2_moe::Model::new(&cx.config()?, vb), qwen2_moe::Model::forward)
        .causal_lm(
            "qwen3",
            |cx, vb| qwen3::ModelForCausalLM::new(&cx.config()?, vb),
            qwen3::ModelForCausalLM::forward,
        )
        .causal_lm(
            "qwen3_moe",
            |cx, vb| qwen3_moe::ModelForCausalLM::new(&cx.config()?, vb),
            qwen3_moe::ModelForCausalLM::forward,
        )
        .causal_lm(
            "gemma",
            |cx, vb| gemma::Model::new(false, &without(cx, "hidden_act")?, vb),
            gemma::Model::forward,
        )
        .causal_lm("gemma2", |cx, vb| gemma2::Model::new(false, &cx.config()?, vb), gemma2::Model::forward)
        .causal_lm(
            "gemma3_text",
            |cx, vb| gemma3::Model::new(false, &cx.config()?, vb),
            gemma3::Model::forward,
        )
        .causal_lm(
            "phi",
            |cx, vb| phi::Model::new(&cx.config()?, vb),
            |model, tokens, _| model.forward(tokens),
        )
        .causal_lm("phi3", |cx, vb| phi3::Model::new(&cx.config()?, vb), phi3::Model::forward)
        .causal_lm(
            "starcoder2",
            |cx, vb| starcoder2::Model::new(&cx.config()?, vb),
            starcoder2::Model::forward,
        )
        .causal_lm("stablelm", |cx, vb| stable_lm::Model::new(&cx.config()?, vb), stable_lm::Model::forward)
        .causal_lm(
            "falcon",
            |cx, vb| falcon::Falcon::load(vb, cx.config()?),
            |model, tokens, _| model.forward(tokens),
        )
        .causal_lm("olmo", |cx, vb| olmo::Model::new(&cx.config()?, vb), olmo::Model::forward)
        .causal_lm("olmo2", |cx, vb| olmo2::Model::new(&cx.config()?, vb), olmo2::Model::forward)
        .causal_lm("helium", |cx, vb| helium::Model::new(&cx.config()?, vb), helium::Model::forward)
        .causal_lm(
            "glm4",
            |cx, vb| glm4_new::ModelForCausalLM::new(&cx.config()?, vb),
            glm4_new::ModelForCausalLM::forward,
        )
        .causal_lm(
            "smollm3",
            |cx, vb| smol::smollm3::ModelForCausalLM::new(&cx.config()?, vb),
            smol::smollm3::ModelForCausalLM::forward,
        )
        .causal_lm(
            "llama",
            |cx, vb| {
                let config = cx.config::<llama::LlamaConfig>()?.into_config(false);
                Ok((
                    llama::Cache::new(true, vb.dtype(), &config, &Device::Cpu)?,
                    llama::Llama::load(vb, &config)?,
                ))
            },
            |(cache, model), tokens, offset| model.forward(tokens, offset, cache),
        )
}

fn others(port: Port) -> Port {
    let roberta = |cx: &Checkpoint, vb| xlm_roberta::XLMRobertaModel::new(&cx.config()?, vb);
    let call_roberta = |model: &mut xlm_roberta::XLMRobertaModel, call: &Call, _| {
        Ok(model.forward(
            &call.tokens("input_ids")?,
            &call.attention_mask()?,
            &call.token_type_ids()?,
            None,
            None,
            None,
        )?)
    };
    port.whole_model(
        "bert",
        |cx, vb| bert::BertModel::load(vb, &cx.config()?),
        |model, call, _| {
            Ok(model.forward(
                &call.tokens("input_ids")?,
                &call.token_type_ids()?,
                Some(&call.attention_mask()?),
            )?)
        },
    )
    .whole_model("roberta", roberta, call_roberta)
    .whole_model("xlm-roberta", roberta, call_roberta)
    .encoder(
        "distilbert",
        |cx, vb| distilbert::DistilBertModel::load(vb, &cx.config()?),
        // Its mask is 1 at padding, and lies over the scores.
        |model, tokens, mask| model.forward(tokens, &mask.eq(0u32)?.unsqueeze(1)?.unsqueeze(1)?),
    )
    .encoder(
        "modernbert",
        |cx, vb| modernbert::ModernBert::load(vb, &cx.config()?),
        modernbert::ModernBert::forward,
    )
    .encoder(
        "deberta-v2",
        |cx, vb| debertav2::DebertaV2Model::load(vb, &cx.config()?),
        |model, tokens, mask| model.forward(tokens, None, Some(mask.to_dtype(DType::I64)?)),
    )
    .seq2seq(
        "t5",
        |cx, vb| t5::T5ForConditionalGeneration::load(vb, &cx.config()?),
        |model, source, tokens, _| model.forward(source, tokens),
    )
    .whole_model("whisper", |cx, vb| whisper::model::Whisper::load(&vb, cx.config()?), call_whisper)
    .image(
        "vit",
        |cx, vb| {
            vit::Model::new(
                &cx.config()?,
                cx.config::<Value>()?["id2label"].as_object().map_or(2, Map::len),
                vb,
            )
        },
        vit::Model::forward,
    )
}

fn call_whisper(model: &mut whisper::model::Whisper, call: &Call, offset: usize) -> crate::Result<Tensor> {
    if offset > 0 {
        return Err(Fault::unsupported("its decoder keeps no earlier tokens").into());
    }
    let sound = model.encoder.forward(&call.tensor("input_features")?, true)?;
    let states = model.decoder.forward(&call.tokens("decoder_input_ids")?, &sound, true)?;
    Ok(model.decoder.final_linear(&states)?)
}

/// Its config has no way to say that there is no window.
fn mixtral_needs() -> Value {
    json!({"sliding_window": 32768, "use_flash_attn": false})
}

/// The config, with these values for the options that it leaves open.
fn filled<T: DeserializeOwned>(cx: &Checkpoint, mut options: Value) -> Result<T> {
    let given = cx.config::<Map<String, Value>>()?.into_iter().filter(|(_, value)| !value.is_null());
    given.for_each(|(name, value)| options[name] = value);
    serde_json::from_value(options).map_err(candle_core::Error::msg)
}

/// The config without an option that says the same as another, since candle refuses to have both.
fn without<T: DeserializeOwned>(cx: &Checkpoint, option: &str) -> Result<T> {
    let mut options = cx.config::<Map<String, Value>>()?;
    options.remove(option);
    serde_json::from_value(options.into()).map_err(candle_core::Error::msg)
}
