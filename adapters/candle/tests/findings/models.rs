//! The findings in candle-transformers. Most ask whether a token, an option or a weight changes the logits.

use std::hash::{DefaultHasher, Hash, Hasher};

use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};
use candle_transformers::models::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;

const WINDOW: usize = 3;

/// One layer of each model, with these changes.
fn config<T: DeserializeOwned>(changes: &Value) -> T {
    let mut options: Value = serde_json::from_str(include_str!("config.json")).unwrap();
    options.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(options).unwrap()
}

/// Weights that depend only on their names, each after a change of the test's own.
struct Drawn<F>(F);

impl<F: Fn(&str, Tensor) -> Result<Tensor> + Send + Sync> SimpleBackend for Drawn<F> {
    fn get(&self, shape: Shape, name: &str, _: Init, dtype: DType, _: &Device) -> Result<Tensor> {
        self.0(name, drawn(shape, name))?.to_dtype(dtype)
    }

    fn get_unchecked(&self, name: &str, _: DType, _: &Device) -> Result<Tensor> {
        candle_core::bail!("{name} has no shape")
    }

    fn contains_tensor(&self, _: &str) -> bool {
        true
    }
}

fn drawn(shape: Shape, name: &str) -> Tensor {
    let element = |i| {
        let mut hasher = DefaultHasher::new();
        (name, i).hash(&mut hasher);
        hasher.finish() as f32 / u64::MAX as f32 - 0.5
    };
    tensor(shape.clone(), &(0..shape.elem_count()).map(element).collect::<Vec<_>>())
}

fn changed(change: impl Fn(&str, Tensor) -> Result<Tensor> + Send + Sync + 'static) -> VarBuilder<'static> {
    VarBuilder::from_backend(Box::new(Drawn(change)), DType::F32, Device::Cpu)
}

fn weights() -> VarBuilder<'static> {
    changed(|_, weight| Ok(weight))
}

fn tokens(ids: &[u32]) -> Tensor {
    Tensor::from_slice(ids, (1, ids.len()), &Device::Cpu).unwrap()
}

fn same(a: &Tensor, b: &Tensor) -> bool {
    numbers(a).iter().zip(numbers(b)).all(|(a, b)| (a - b).abs() < 1e-5 * (1.0 + b.abs()))
}

type Decoder = Box<dyn FnMut(&Tensor, usize) -> Result<Tensor>>;

fn decoder(name: &str, changes: &Value) -> Decoder {
    fn boxed<M: 'static>(model: Result<M>, forward: fn(&mut M, &Tensor, usize) -> Result<Tensor>) -> Decoder {
        let mut model = model.unwrap();
        Box::new(move |ids, offset| forward(&mut model, ids, offset))
    }
    let vb = weights();
    match name {
        "mistral" => boxed(mistral::Model::new(&config(changes), vb), mistral::Model::forward),
        "starcoder2" => boxed(starcoder2::Model::new(&config(changes), vb), starcoder2::Model::forward),
        "qwen2" => boxed(qwen2::ModelForCausalLM::new(&config(changes), vb), |m, x, at| m.forward(x, at)),
        "qwen2_moe" => boxed(qwen2_moe::Model::new(&config(changes), vb), qwen2_moe::Model::forward),
        "gemma2" => boxed(gemma2::Model::new(false, &config(changes), vb), gemma2::Model::forward),
        "gemma3" => boxed(gemma3::Model::new(false, &config(changes), vb), gemma3::Model::forward),
        "phi" => boxed(phi::Model::new(&config(changes), vb), |m, x, _| m.forward(x)),
        "phi3" => boxed(phi3::Model::new(&config(changes), vb), phi3::Model::forward),
        "falcon" => boxed(falcon::Falcon::load(vb, config(changes)), |m, x, _| m.forward(x)),
        "glm4" => boxed(glm4_new::ModelForCausalLM::new(&config(changes), vb), |m, x, at| m.forward(x, at)),
        "t5" => boxed(t5::T5ForConditionalGeneration::load(vb, &config(changes)), |m, x, _| {
            m.forward(&tokens(&[1, 2]), x)
        }),
        _ => unreachable!(),
    }
}

/// The last logits after calls of these lengths, where the first token is `first`.
fn logits(name: &str, changes: &Value, first: u32, calls: &[usize]) -> Result<Tensor> {
    let ids: Vec<u32> = std::iter::once(first).chain(2..16).collect();
    let (mut model, mut offset, mut last) = (decoder(name, changes), 0, None);
    for &length in calls {
        last = Some(model(&tokens(&ids[offset..offset + length]), offset)?);
        offset += length;
    }
    Ok(last.unwrap())
}

fn sees_the_first_token(name: &str, changes: &Value, calls: &[usize]) -> bool {
    !same(&logits(name, changes, 0, calls).unwrap(), &logits(name, changes, 1, calls).unwrap())
}

#[test]
fn a_window_is_one_too_wide() {
    // In transformers, a window of three holds the last token and the two before it.
    for name in ["mistral", "starcoder2", "gemma2", "gemma3"] {
        assert!(sees_the_first_token(name, &json!({}), &[WINDOW + 1]), "{name}");
        assert!(!sees_the_first_token(name, &json!({}), &[WINDOW + 2]), "{name}");
    }
}

#[test]
fn a_window_is_ignored_in_cached_calls() {
    for name in ["mistral", "starcoder2", "gemma2"] {
        assert!(sees_the_first_token(name, &json!({}), &[2 * WINDOW, 1]), "{name}");
    }
}

#[test]
fn qwen2_applies_a_window_that_is_switched_off() {
    for name in ["qwen2", "qwen2_moe"] {
        assert!(!sees_the_first_token(name, &json!({"use_sliding_window": false}), &[2 * WINDOW]), "{name}");
    }
}

#[test]
fn gemma2_applies_its_window_in_every_layer() {
    // In transformers, the second layer sees every token.
    assert!(!sees_the_first_token("gemma2", &json!({"num_hidden_layers": 2}), &[2 * WINDOW + 2]));
}

#[test]
fn phi3_has_no_window() {
    assert!(sees_the_first_token("phi3", &json!({}), &[3 * WINDOW]));
}

#[test]
fn gemma2_ignores_query_pre_attn_scalar() {
    let with = |scalar| logits("gemma2", &json!({"query_pre_attn_scalar": scalar}), 0, &[3]).unwrap();
    assert!(same(&with(4), &with(400)));
}

#[test]
fn phi3_leaves_out_the_attention_factor_of_longrope() {
    // In transformers, that factor grows with the ratio of these two lengths.
    let scaling = json!({"type": "longrope", "short_factor": [1, 1], "long_factor": [1, 1]});
    let with = |length| {
        let changes = json!({
            "rope_scaling": scaling, "original_max_position_embeddings": 8, "max_position_embeddings": length,
        });
        logits("phi3", &changes, 0, &[3]).unwrap()
    };
    assert!(same(&with(16), &with(1024)));
}

#[test]
fn phi3_multiplies_frequencies_by_the_factors_of_longrope() {
    // The second of two frequencies is 1 / √theta, so dividing it by 10 is what a theta of 100 times does.
    let scaling = json!({"type": "longrope", "short_factor": [1, 10], "long_factor": [1, 10]});
    let scaled = logits("phi3", &json!({"rope_theta": 100, "rope_scaling": scaling}), 0, &[6]).unwrap();
    let with = |theta| logits("phi3", &json!({"rope_theta": theta}), 0, &[6]).unwrap();
    assert!(same(&scaled, &with(1)) && !same(&scaled, &with(10000)));
}

#[test]
fn a_prompt_in_chunks_fails() {
    for name in ["gemma3", "phi", "falcon", "t5"] {
        fails(logits(name, &json!({}), 0, &[4, 2]), "shape mismatch");
    }
}

#[test]
fn a_batch_fails() {
    let batch = tokens(&[1, 2, 3]).repeat((2, 1)).unwrap();
    fails(decoder("falcon", &json!({}))(&batch, 0), "cannot broadcast");
    fails(decoder("glm4", &json!({}))(&batch, 0), "shape mismatch");
}

#[test]
fn gemma3_fails_with_several_key_heads() {
    // It is the cache of a layer with no window that fails.
    let changes = json!({"num_key_value_heads": 2, "sliding_window_pattern": 1});
    fails(logits("gemma3", &changes, 0, &[3]), "contiguous");
}

#[test]
fn gelu_has_the_tanh_form() {
    // Every hidden unit gets `input`, and what comes out is multiplied by `factor`.
    let fixed = |[up, down]: [&'static str; 2], input: f64, factor: f64| {
        changed(move |name, weight| match name.rsplit_once('.').unwrap() {
            (layer, "weight") if layer.ends_with(up) => weight.zeros_like(),
            (layer, "bias") if layer.ends_with(up) => weight.zeros_like()? + input,
            (layer, "weight") if layer.ends_with(down) => weight * factor,
            _ => Ok(weight),
        })
    };
    let (ids, none) = (tokens(&[1]), json!({}));
    let falcon = |input, factor| {
        falcon::Falcon::load(fixed(["h_to_4h", "4h_to_h"], input, factor), config(&none))?.forward(&ids)
    };
    let distilbert = |input, factor| {
        distilbert::DistilBertModel::load(fixed(["lin1", "lin2"], input, factor), &config(&none))?
            .forward(&ids, &filled((1, 1), 0.0, DType::U8))
    };
    let whisper = |input, factor| {
        let config = config(&json!({
            "num_mel_bins": 2, "max_source_positions": 2, "max_target_positions": 2, "d_model": 8,
            "encoder_attention_heads": 2, "encoder_layers": 1, "decoder_attention_heads": 2, "decoder_layers": 1,
        }));
        let mut model = whisper::model::Whisper::load(&fixed(["fc1", "fc2"], input, factor), config)?;
        model.encoder.forward(&drawn((1, 2, 4).into(), "sound"), true)
    };
    for model in [&falcon as &dyn Fn(f64, f64) -> Result<Tensor>, &distilbert, &whisper] {
        // Both forms leave 10 as it is, so this stands for any value of the activation.
        let is = |value: f64| same(&model(-2.0, 10.0).unwrap(), &model(10.0, value).unwrap());
        assert!(is(-0.045_402_306) && !is(-0.045_500_264));
    }
}

#[test]
fn bert_gives_nan_in_f16() {
    let model = bert::BertModel::load(weights().to_dtype(DType::F16), &config(&json!({}))).unwrap();
    let output = model.forward(&tokens(&[1, 2]), &tokens(&[0, 0]), None).unwrap();
    assert!(numbers(&output).iter().all(|value| value.is_nan()));
}

fn t5_logits(tied: bool, vb: VarBuilder) -> Tensor {
    let config = config(&json!({"tie_word_embeddings": tied}));
    let mut model = t5::T5ForConditionalGeneration::load(vb, &config).unwrap();
    model.forward(&tokens(&[1, 2]), &tokens(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9])).unwrap()
}

#[test]
fn t5_with_tied_embeddings_multiplies_by_the_root_of_its_width() {
    let one_table = changed(|name, weight| match name {
        "lm_head.weight" => Ok(drawn(weight.shape().clone(), "shared.weight")),
        _ => Ok(weight),
    });
    let (tied, untied) = (t5_logits(true, one_table.clone()), t5_logits(false, one_table));
    assert!(same(&tied, &(untied * 8f64.sqrt()).unwrap()));
}

#[test]
fn t5s_decoder_has_buckets_for_both_directions() {
    // In transformers, a decoder has all 8 buckets for earlier tokens, and those from 4 back use the upper ones.
    let upper_moved = changed(|name, weight| {
        match name.starts_with("decoder") && name.contains("relative_attention_bias") {
            true => weight.broadcast_add(&tensor((8, 1), &[0., 0., 0., 0., 5., 5., 5., 5.])),
            false => Ok(weight),
        }
    });
    assert!(same(&t5_logits(false, weights()), &t5_logits(false, upper_moved)));
}

#[test]
fn the_quantised_llama_fails_on_a_batch() {
    use candle_core::quantized::gguf_file::{self, Content, Value};
    use candle_core::quantized::{GgmlDType, QTensor};

    let table = QTensor::quantize(&drawn((32, 32).into(), "table"), GgmlDType::Q8_0).unwrap();
    let norm = QTensor::quantize(&drawn(32.into(), "norm"), GgmlDType::F32).unwrap();
    let (none, one, width, eps) = (Value::U32(0), Value::U32(1), Value::U32(32), Value::F32(1e-5));
    let metadata = [
        ("llama.block_count", &none),
        ("llama.embedding_length", &width),
        ("llama.attention.head_count", &one),
        ("llama.attention.head_count_kv", &one),
        ("llama.attention.layer_norm_rms_epsilon", &eps),
        ("llama.rope.dimension_count", &width),
    ];
    let file = &mut std::io::Cursor::new(Vec::new());
    gguf_file::write(file, &metadata, &[("token_embd.weight", &table), ("output_norm.weight", &norm)])
        .unwrap();
    file.set_position(0);
    let content = Content::read(file).unwrap();
    let mut model = quantized_llama::ModelWeights::from_gguf(content, file, &Device::Cpu).unwrap();
    model.forward(&tokens(&[1, 2, 3]), 0).unwrap();
    fails(model.forward(&tokens(&[1, 2, 3]).repeat((2, 1)).unwrap(), 0), "not contiguous");
}
