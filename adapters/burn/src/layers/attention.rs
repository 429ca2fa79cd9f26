//! Attention and transformers. burn's modules take the batch first, and boolean masks alone.

use std::mem::swap;

use burn::nn::activation::ActivationConfig;
use burn::nn::attention::{MhaInput, MultiHeadAttentionConfig};
use burn::nn::transformer::*;
use burn::tensor::module::attention;
use burn::tensor::ops::AttentionModuleOptions;
use nnparity::{Args, Map, ModuleArg};

use super::*;

pub const TABLE: Table = &[
    ("scaled_dot_product_attention", dot_product),
    ("MultiheadAttention", multi_head),
    ("TransformerEncoderLayer", encoder_layer),
    ("TransformerEncoder", encoder),
    ("TransformerDecoderLayer", decoder_layer),
    ("TransformerDecoder", decoder),
];

fn dot_product(c: &Call) -> Answer<Output> {
    c.only("dropout_p", 0.0)?;
    c.only("enable_gqa", false)?;
    let options = AttentionModuleOptions {
        scale: c.get("scale")?,
        softcap: None,
        is_causal: c.or("is_causal", false)?,
    };
    let (query, key, value) = (c.float::<4>("query")?, c.float::<4>("key")?, c.float("value")?);
    // burn documents its masks at full size, and `true` in them hides a key.
    let [batch, heads, queries, _] = query.dims();
    let scores = Shape::from([batch, heads, queries, key.dims()[2]]);
    let (mask, bias) = match c.get::<Option<nnparity::Tensor>>("attn_mask")?.map(|mask| mask.dtype()) {
        None => (None, None),
        Some(DType::Bool) => (Some(c.widened::<4, Bool>("attn_mask")?.bool_not().expand(scores)), None),
        Some(_) => (None, Some(c.float::<4>("attn_mask")?.expand(scores))),
    };
    let rank = c.highest_rank(&["query", "key", "value"])?;
    Output::from(attention(query, key, value, mask, bias, options)).trimmed(rank)
}

/// How a case lays out its sequences.
struct Sequences<'a, 'b, 'c> {
    call: &'a Call<'b, 'c>,
    rank: usize,
    steps_first: bool,
}

impl<'a, 'b, 'c> Sequences<'a, 'b, 'c> {
    fn like(call: &'a Call<'b, 'c>, name: &str, batch_first: bool) -> Answer<Self> {
        match call.rank(name)? {
            rank @ (2 | 3) => Ok(Self { call, rank, steps_first: rank == 3 && !batch_first }),
            _ => call.unsupported(name),
        }
    }

    fn input(&self, name: &str) -> Answer<Tensor<3>> {
        if self.call.rank(name)? == self.rank {
            Ok(self.turned(self.call.float(name)?))
        } else {
            self.call.unsupported(name)
        }
    }

    fn output(&self, output: Tensor<3>) -> Answer<Output> {
        Output::from(self.turned(output)).trimmed(self.rank)
    }

    /// The mask `name` between the sequences `queries` and `keys`. burn's is one for each sample, where
    /// PyTorch's of three axes is one for each head.
    fn mask(&self, name: &str, hint: &str, [queries, keys]: [&str; 2]) -> Answer<Option<Tensor<3, Bool>>> {
        let mask = self.call.optional::<2, Bool>(name)?;
        // burn takes no causal hint. PyTorch may trust one and not read the mask, so the two must agree.
        if self.call.or(hint, false)? {
            let (rows, columns) = (self.steps(queries)?, self.steps(keys)?);
            let causal = (0..rows).flat_map(|row| (0..columns).map(move |column| column > row));
            let is_causal = |mask: &Tensor<2, Bool>| {
                mask.dims() == [rows, columns] && mask.to_data().iter::<bool>().eq(causal)
            };
            if !mask.as_ref().is_some_and(is_causal) {
                return lacks(format_args!("`{hint}` without a causal mask"));
            }
        }
        Ok(mask.map(Tensor::unsqueeze))
    }

    fn steps(&self, name: &str) -> Answer<usize> {
        let axis = usize::from(self.rank == 3 && !self.steps_first);
        self.call.shape(name)?.get(axis).copied().map_or_else(|| self.call.unsupported(name), Ok)
    }

    fn turned(&self, x: Tensor<3>) -> Tensor<3> {
        if self.steps_first { x.swap_dims(0, 1) } else { x }
    }
}

fn multi_head(c: &Call) -> Answer<Output> {
    let (width, bias, dropout) = (c.get("embed_dim")?, c.or("bias", true)?, c.or("dropout", 0.0)?);
    ["add_bias_kv", "add_zero_attn"].into_iter().try_for_each(|name| c.only(name, false))?;
    ["kdim", "vdim"].into_iter().try_for_each(|name| c.only(name, width))?;
    c.training(c.is_training() && dropout > 0.0)?;
    let config = MultiHeadAttentionConfig::new(width, c.get("num_heads")?).with_dropout(dropout);
    let config =
        config.with_query_bias(bias).with_key_bias(bias).with_value_bias(bias).with_output_bias(bias);
    let module = c.load(config.init(c.device()))?;

    let sequences = Sequences::like(c, "query", c.or("batch_first", false)?)?;
    let mut input =
        MhaInput::new(sequences.input("query")?, sequences.input("key")?, sequences.input("value")?);
    input = c.widened_if_given("key_padding_mask")?.into_iter().fold(input, MhaInput::mask_pad);
    let mask = sequences.mask("attn_mask", "is_causal", ["query", "key"])?;
    input = mask.into_iter().fold(input, MhaInput::mask_attn);
    let output = module.forward(input);
    let weights = match (c.or("need_weights", true)?, c.or("average_attn_weights", true)?) {
        (false, _) => None,
        (true, false) => Some(Output::from(output.weights).trimmed(sequences.rank + 1)?),
        (true, true) => {
            Some(Output::from(output.weights.mean_dim(1)).without_axes(&[1])?.trimmed(sequences.rank)?)
        }
    };
    Ok((sequences.output(output.context)?, weights).into())
}

const LAYER_OPTIONS: [&str; 9] = [
    "d_model",
    "nhead",
    "dim_feedforward",
    "dropout",
    "activation",
    "layer_norm_eps",
    "batch_first",
    "norm_first",
    "bias",
];

/// The constructor's arguments of a layer that is tested alone.
fn own_args(c: &Call) -> Answer<Args> {
    let given = LAYER_OPTIONS.into_iter().filter(|name| c.arg_names().contains(name));
    Ok(Args::new([], given.map(|name| Ok((name.to_owned(), c.value(name)?))).collect::<Answer<Map<_>>>()?))
}

/// Those of a stack's layer.
fn layer_args(c: &Call, name: &str, class: &str) -> Answer<Args> {
    c.without(&["norm"])?;
    let layer: ModuleArg = c.get(name)?;
    let is_plain = layer.name == class && layer.args.iter().all(|(name, _)| LAYER_OPTIONS.contains(&name));
    if is_plain { Ok(layer.args) } else { c.unsupported(name) }
}

/// The encoder's and the decoder's configurations have the same fields.
macro_rules! config {
    ($config:ident, $call:expr, $args:expr, $layers:expr) => {{
        let dropout = $args.get_or("dropout", 0.1)?;
        $call.training($call.is_training() && dropout > 0.0)?;
        if !$args.get_or("bias", true)? {
            return lacks("`bias` = false");
        }
        $config::new(
            $args.get("d_model")?,
            $args.get_or("dim_feedforward", 2048)?,
            $args.get("nhead")?,
            $layers,
        )
        .with_dropout(dropout)
        .with_norm_first($args.get_or("norm_first", false)?)
        .with_layer_norm_eps($args.get_or("layer_norm_eps", 1e-5)?)
        .with_activation(activation($args)?)
    }};
}

fn activation(args: &Args) -> Answer<ActivationConfig> {
    match args.get_or("activation", Value::from("relu"))? {
        Value::Str(name) if name == "relu" => Ok(ActivationConfig::Relu),
        Value::Str(name) if name == "gelu" => Ok(ActivationConfig::Gelu),
        other => lacks(format_args!("`activation` = {other}")),
    }
}

/// With `norm_first`, burn applies its last norm first.
fn reorder_encoder(layer: &mut TransformerEncoderLayer) {
    if layer.norm_first {
        swap(&mut layer.norm_1, &mut layer.norm_2);
    }
}

fn reorder_decoder(layer: &mut TransformerDecoderLayer) {
    if layer.norm_first {
        swap(&mut layer.norm_1, &mut layer.norm_3);
        swap(&mut layer.norm_1, &mut layer.norm_2);
    }
}

fn encoder_layer(c: &Call) -> Answer<Output> {
    let args = own_args(c)?;
    let mut layer =
        c.load(TransformerEncoderLayer::new(&config!(TransformerEncoderConfig, c, &args, 1), c.device()))?;
    reorder_encoder(&mut layer);
    let sequences = Sequences::like(c, "src", args.get_or("batch_first", false)?)?;
    let padding = c.widened_if_given("src_key_padding_mask")?;
    let mask = sequences.mask("src_mask", "is_causal", ["src"; 2])?;
    sequences.output(layer.forward(sequences.input("src")?, padding, mask))
}

fn encoder(c: &Call) -> Answer<Output> {
    let args = layer_args(c, "encoder_layer", "TransformerEncoderLayer")?;
    c.only("mask_check", true)?;
    let mut module =
        c.load(config!(TransformerEncoderConfig, c, &args, c.get("num_layers")?).init(c.device()))?;
    module.layers.iter_mut().for_each(reorder_encoder);
    let sequences = Sequences::like(c, "src", args.get_or("batch_first", false)?)?;
    let mut input = TransformerEncoderInput::new(sequences.input("src")?);
    input = c
        .widened_if_given("src_key_padding_mask")?
        .into_iter()
        .fold(input, TransformerEncoderInput::mask_pad);
    let mask = sequences.mask("mask", "is_causal", ["src"; 2])?;
    input = mask.into_iter().fold(input, TransformerEncoderInput::mask_attn);
    sequences.output(module.forward(input))
}

/// A layer's own output is private, so it runs as a stack of one.
fn decoder_layer(c: &Call) -> Answer<Output> {
    let args = own_args(c)?;
    let mut module = config!(TransformerDecoderConfig, c, &args, 1).init(c.device());
    module.layers = vec![c.load(module.layers.remove(0))?];
    decode(c, module, &args)
}

fn decoder(c: &Call) -> Answer<Output> {
    let args = layer_args(c, "decoder_layer", "TransformerDecoderLayer")?;
    decode(
        c,
        c.load(config!(TransformerDecoderConfig, c, &args, c.get("num_layers")?).init(c.device()))?,
        &args,
    )
}

fn decode(c: &Call, mut module: TransformerDecoder, args: &Args) -> Answer<Output> {
    type Input = TransformerDecoderInput;
    module.layers.iter_mut().for_each(reorder_decoder);
    let sequences = Sequences::like(c, "tgt", args.get_or("batch_first", false)?)?;
    let mut input = Input::new(sequences.input("tgt")?, sequences.input("memory")?);
    input = c.widened_if_given("tgt_key_padding_mask")?.into_iter().fold(input, Input::target_mask_pad);
    input = c.widened_if_given("memory_key_padding_mask")?.into_iter().fold(input, Input::memory_mask_pad);
    let mask = sequences.mask("tgt_mask", "tgt_is_causal", ["tgt"; 2])?;
    input = mask.into_iter().fold(input, Input::target_mask_attn);
    let mask = sequences.mask("memory_mask", "memory_is_causal", ["tgt", "memory"])?;
    input = mask.into_iter().fold(input, Input::memory_mask_attn);
    sequences.output(module.forward(input))
}
