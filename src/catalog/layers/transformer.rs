//! Transformers, their stacks and their layers.

use super::*;

const DECODER_FORWARD: &str = "tgt, memory, tgt_mask=None, memory_mask=None, tgt_key_padding_mask=None, \
    memory_key_padding_mask=None, tgt_is_causal=None, memory_is_causal=False";

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module(
            "Transformer(d_model=512, nhead=8, num_encoder_layers=6, num_decoder_layers=6, \
             dim_feedforward=2048, dropout=0.1, activation='relu', custom_encoder=None, custom_decoder=None, \
             layer_norm_eps=1e-5, batch_first=False, norm_first=False, bias=True, @placement)",
        )
        .forward(
            "src, tgt, src_mask=None, tgt_mask=None, memory_mask=None, src_key_padding_mask=None, \
             tgt_key_padding_mask=None, memory_key_padding_mask=None, src_is_causal=None, tgt_is_causal=None, \
             memory_is_causal=False",
        )
        .state(|given| Ok([nested("encoder", &half(given, "Encoder")?)?, nested("decoder", &half(given, "Decoder")?)?].concat()))
        .output(transformer)
        .random(|given, mode| Ok(half(given, "Encoder")?.randomness(mode)?.or(half(given, "Decoder")?.randomness(mode)?))),
        module("TransformerEncoder(encoder_layer, num_layers, norm=None, enable_nested_tensor=True, mask_check=True)")
            .forward("src, mask=None, src_key_padding_mask=None, is_causal=None")
            .state(|given| stack_state(given, "encoder_layer"))
            .output(|given| stack(given, "encoder_layer", &[("src_mask", "mask")])),
        module("TransformerDecoder(decoder_layer, num_layers, norm=None)")
            .forward(DECODER_FORWARD)
            .state(|given| stack_state(given, "decoder_layer"))
            .output(|given| stack(given, "decoder_layer", &[])),
        module(
            "TransformerEncoderLayer(d_model, nhead, dim_feedforward=2048, dropout=0.1, activation='relu', \
             layer_norm_eps=1e-5, batch_first=False, norm_first=False, bias=True, @placement)",
        )
        .forward("src, src_mask=None, src_key_padding_mask=None, is_causal=False")
        .state(|given| layer_state(given, &["self_attn"]))
        .output(|given| attend(given, "src", "src", "is_causal"))
        .random(layer_randomness),
        module(
            "TransformerDecoderLayer(d_model, nhead, dim_feedforward=2048, dropout=0.1, activation='relu', \
             layer_norm_eps=1e-5, batch_first=False, norm_first=False, bias=True, @placement)",
        )
        .forward(
            "tgt, memory, tgt_mask=None, memory_mask=None, tgt_key_padding_mask=None, \
             memory_key_padding_mask=None, tgt_is_causal=False, memory_is_causal=False",
        )
        .state(|given| layer_state(given, &["self_attn", "multihead_attn"]))
        .output(|given| attend(given, "tgt", "tgt", "tgt_is_causal").and(attend(given, "tgt", "memory", "memory_is_causal")))
        .random(layer_randomness),
    ]
}

fn attention(given: &Given) -> Answer<Given<'static>> {
    given.derived(
        "MultiheadAttention",
        &[("embed_dim", given.get("d_model")?), ("num_heads", given.get("nhead")?)],
    )
}

fn norm(given: &Given) -> Answer<Given<'static>> {
    given.derived("LayerNorm", &[("normalized_shape", given.get("d_model")?)])
}

fn layer_state(given: &Given, attentions: &[&str]) -> Answer<Vec<Slot>> {
    let (width, hidden, bias) = (given.get("d_model")?, given.get("dim_feedforward")?, given.flag("bias")?);
    let mut slots = Vec::new();
    for name in attentions {
        slots.extend(nested(name, &attention(given)?)?);
    }
    slots.extend([dense("linear1", width, hidden, bias), dense("linear2", hidden, width, bias)].concat());
    for number in 1..=attentions.len() + 1 {
        slots.extend(nested(&format!("norm{number}"), &norm(given)?)?);
    }
    Ok([slots, container::held_state(given)?].concat())
}

fn layer_randomness(given: &Given, mode: Mode) -> Answer<Option<Randomness>> {
    let activation =
        given.any_part(&|part| Ok(part.randomness(mode)?.is_some())).then_some(Randomness::Buried);
    Ok(Randomness::buried_dropout(given.get("dropout")?, mode == Mode::Train).or(activation))
}

/// The sequence `queries` after it has attended to `keys`, under the masks named after those.
fn attend(given: &Given, queries: &str, keys: &str, causal: &str) -> Answer<Value> {
    let call = keywords(&[
        ("query", given.get(queries)?),
        ("key", given.get(keys)?),
        ("value", given.get(keys)?),
        ("attn_mask", given.get(&format!("{keys}_mask"))?),
        ("key_padding_mask", given.get(&format!("{keys}_key_padding_mask"))?),
        ("is_causal", given.get(causal)?),
        ("need_weights", false.into()),
    ]);
    let about = |fault: Fault| fault.about(format_args!("attention from `{queries}` to `{keys}`"));
    attention(given)?.output_for(&call).map_err(about)?;
    given.tensor(queries)?.value()
}

/// Calls a part with the arguments that it shares with the whole, by the same name or a `(part's, whole's)` pair.
fn pass_on(given: &Given, part: &Given, renamed: &[(&str, &str)]) -> Answer<Value> {
    let arguments = part.entry.call.parameters().iter().filter_map(|parameter| {
        let source =
            renamed.iter().find(|pair| pair.0 == parameter.name).map_or(parameter.name, |pair| pair.1);
        Some((parameter.name, given.call.values.get(source)?.clone()))
    });
    part.output_for(&keywords(&arguments.collect::<Vec<_>>()))
}

fn stack_state(given: &Given, layer: &str) -> Answer<Vec<Slot>> {
    let (layer, count) = (given.part(&given.get(layer)?)?, given.get::<Size>("num_layers")?);
    listable(count * layer.slots()?.len().max(1) as Size)?;
    let mut slots = Vec::new();
    for index in 0..count {
        slots.extend(nested(&format!("layers.{index}"), &layer)?);
    }
    if let Some(norm) = given.optional("norm")? {
        slots.extend(nested("norm", &given.part(&norm)?)?);
    }
    Ok(slots)
}

fn stack(given: &Given, layer: &str, renamed: &[(&str, &str)]) -> Answer<Value> {
    let output = pass_on(given, &given.part(&given.get(layer)?)?, renamed)?;
    let Some(norm) = given.optional("norm")? else { return Ok(output) };
    given.part(&norm)?.output_for(&Args::new([output], Default::default()))
}

/// A Transformer's `Encoder` or `Decoder`.
fn half(given: &Given, which: &str) -> Answer<Given<'static>> {
    let lowercase = which.to_lowercase();
    if let Some(custom) = given.optional(&format!("custom_{lowercase}"))? {
        return given.part(&custom);
    }
    let argument = |part: Given| {
        crate::value::ModuleArg { name: part.entry.name.to_owned(), args: part.constructor }.into()
    };
    let options = [
        (&*format!("{lowercase}_layer"), argument(given.derived(&format!("Transformer{which}Layer"), &[])?)),
        ("num_layers", given.get(&format!("num_{lowercase}_layers"))?),
        ("norm", argument(norm(given)?)),
    ];
    given.derived(&format!("Transformer{which}"), &options)
}

fn transformer(given: &Given) -> Answer<Value> {
    let memory =
        pass_on(given, &half(given, "Encoder")?, &[("mask", "src_mask"), ("is_causal", "src_is_causal")])?;
    let mut encoded = given.clone();
    encoded.call.values.insert("memory".to_owned(), memory);
    pass_on(&encoded, &half(given, "Decoder")?, &[])
}
