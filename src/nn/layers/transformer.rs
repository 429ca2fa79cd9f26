//! Transformer layers, their stacks, and the encoder-decoder model.

use super::activation::gelu;
use super::attention::xavier;
use super::container::module_list;
use super::linear;
use super::prelude::*;
use crate::nn::Module;
use crate::value::{Args, ModuleArg};

const DECODER_ARGUMENTS: &[&str] = &[
    "tgt",
    "memory",
    "tgt_mask",
    "memory_mask",
    "tgt_key_padding_mask",
    "memory_key_padding_mask",
    "tgt_is_causal",
    "memory_is_causal",
];

pub(super) fn register(r: &mut Registry) {
    r.module("TransformerEncoderLayer", encoder_layer)
        .taking(&["src", "src_mask", "src_key_padding_mask", "is_causal"])
        .built_by(|m| build_layer(m, &["self_attn"]));
    r.module("TransformerDecoderLayer", decoder_layer)
        .taking(DECODER_ARGUMENTS)
        .built_by(|m| build_layer(m, &["self_attn", "multihead_attn"]));
    r.module("TransformerEncoder", |c| {
        stack(
            c,
            "src",
            renamed(
                c,
                &[
                    ("src_mask", "mask"),
                    ("src_key_padding_mask", "src_key_padding_mask"),
                    ("is_causal", "is_causal"),
                ],
            ),
        )
    })
    .taking(&["src", "mask", "src_key_padding_mask", "is_causal"])
    .built_by(|m| build_stack(m, "encoder_layer"));
    r.module("TransformerDecoder", |c| stack(c, "tgt", passed_on(c, DECODER_ARGUMENTS)))
        .taking(DECODER_ARGUMENTS)
        .built_by(|m| build_stack(m, "decoder_layer"));
    r.module("Transformer", transformer)
        .taking(&["src", "tgt", "src_mask", "tgt_mask", "memory_mask"])
        .built_by(build_transformer);
}

/// Those arguments that are given, for a submodule: pairs of its name for one and ours.
fn renamed(args: &Operands, names: &[(&str, &str)]) -> Operands {
    Operands(
        names.iter().filter_map(|&(new, old)| Some((new.to_owned(), args.given(old)?.clone()))).collect(),
    )
}

fn passed_on(args: &Operands, names: &[&str]) -> Operands {
    renamed(args, &names.iter().map(|&name| (name, name)).collect::<Vec<_>>())
}

fn norm_options(args: &Operands) -> Operands {
    renamed(args, &[("normalized_shape", "d_model"), ("eps", "layer_norm_eps"), ("bias", "bias")])
}

fn build_layer(m: &mut Builder, attentions: &[&str]) -> Answer<()> {
    let (width, hidden, bias) =
        (m.size("d_model", 1)?, m.get_or("dim_feedforward", 2048)?, m.get_or("bias", true)?);
    let rate = super::dropout::probability(m, "dropout", 0.1)?;
    let dropout = Operands::default().with_value("p", rate);
    for name in attentions {
        let options = renamed(
            m,
            &[
                ("embed_dim", "d_model"),
                ("num_heads", "nhead"),
                ("bias", "bias"),
                ("batch_first", "batch_first"),
            ],
        );
        m.child(name, "MultiheadAttention", options.with_value("dropout", rate))?;
    }
    m.child("linear1", "Linear", linear::options(width, hidden, bias))?;
    m.child("dropout", "Dropout", dropout.clone())?;
    m.child("linear2", "Linear", linear::options(hidden, width, bias))?;
    for block in 1..=attentions.len() + 1 {
        m.child(&format!("norm{block}"), "LayerNorm", norm_options(m))?;
        m.child(&format!("dropout{block}"), "Dropout", dropout.clone())?;
    }
    if matches!(m.given("activation"), Some(Operand::Map(_))) {
        m.adopt_option("activation")?;
    }
    Ok(())
}

/// The residual block with this number, which normalizes either its branch's input or the sum.
fn block(c: &Call, number: usize, x: &Var, branch: &dyn Fn(&Var) -> Answer<Var>) -> Answer<Var> {
    let norm = |x: &Var| c.apply_child(&format!("norm{number}"), &[x]);
    let branch = |x: &Var| c.apply_child(&format!("dropout{number}"), &[&branch(x)?]);
    if c.get_or("norm_first", false)? { x.add(&branch(&norm(x)?)?) } else { norm(&x.add(&branch(x)?)?) }
}

/// Attends to `memory`, with the masks whose names begin with `prefix`.
fn attend(c: &Call, child: &str, x: &Var, memory: &Var, prefix: &str) -> Answer<Var> {
    let [mask, padding, causal] =
        ["mask", "key_padding_mask", "is_causal"].map(|name| format!("{prefix}_{name}"));
    let mut args = Operands::default()
        .with("query", x.clone())
        .with("key", memory.clone())
        .with("value", memory.clone());
    let causal = if prefix == "src" { "is_causal" } else { &causal };
    args.0
        .extend(renamed(c, &[("attn_mask", &mask), ("key_padding_mask", &padding), ("is_causal", causal)]).0);
    match c.call_child(child, &args.with_value("need_weights", false))? {
        Operand::Tuple(results) if !results.is_empty() => results[0].tensor(),
        _ => Err(Fault::broke(format_args!("`{child}` did not return a tuple"))),
    }
}

fn feed_forward(c: &Call, x: &Var) -> Answer<Var> {
    let hidden = c.apply_child("linear1", &[x])?;
    let activated = match c.choice("activation", &["relu", "gelu"])? {
        _ if c.given("activation").is_none() && c.has_child("activation") => {
            c.apply_child("activation", &[&hidden])
        }
        "gelu" => gelu(&hidden, false),
        _ => hidden.relu(),
    };
    c.apply_child("linear2", &[&c.apply_child("dropout", &[&activated?])?])
}

fn encoder_layer(c: &Call) -> Answer<Var> {
    let x = block(c, 1, &c.tensor("src")?, &|x| attend(c, "self_attn", x, x, "src"))?;
    block(c, 2, &x, &|x| feed_forward(c, x))
}

fn decoder_layer(c: &Call) -> Answer<Var> {
    let x = block(c, 1, &c.tensor("tgt")?, &|x| attend(c, "self_attn", x, x, "tgt"))?;
    let x = block(c, 2, &x, &|x| attend(c, "multihead_attn", x, &c.tensor("memory")?, "memory"))?;
    block(c, 3, &x, &|x| feed_forward(c, x))
}

/// A layer with the same values, none of which is tied to the original.
fn copy_of(layer: &Module) -> Module {
    let mut copy = layer.clone();
    copy.state_mut().into_iter().for_each(|(_, held)| held.var = held.var.each(&|x| x));
    // When PyTorch copies a decoder layer, ReLU takes the place of an activation that is a module.
    if copy.children.contains_key("multihead_attn") && copy.children.contains_key("activation") {
        copy.options = copy.options.map(|options| options.with_value("activation", "relu"));
    }
    copy
}

fn build_stack(m: &mut Builder, layer: &str) -> Answer<()> {
    m.operand(layer)?;
    let layer = m.take_module(layer)?.ok_or_else(|| Fault::rejected(format_args!("`{layer}` is null")))?;
    m.adopt("layers", module_list((0..m.size("num_layers", 0)?).map(|_| copy_of(&layer)).collect()));
    m.adopt_option("norm")
}

/// Passes the argument `input` through each layer, with `args` beside it.
fn stack(c: &Call, input: &str, args: Operands) -> Answer<Var> {
    let layers = &c.module.descendant("layers")?.children;
    require!(!layers.is_empty(), "the stack has no layers");
    let x = layers.keys().try_fold(c.tensor(input)?, |x, name| {
        // The input goes first, where a trace looks for it.
        let mut all = args.clone();
        all.0.shift_insert(0, input.to_owned(), x.into());
        c.call_child(&format!("layers.{name}"), &all)?.tensor()
    })?;
    if c.has_child("norm") { c.apply_child("norm", &[&x]) } else { Ok(x) }
}

/// A module in the form in which a constructor takes one.
fn module_argument(name: String, options: &Operands) -> Answer<Operand> {
    let args = Args::new([], Operand::Map(options.0.clone()).to_value()?.to()?);
    Operand::from_value(&ModuleArg { name, args }.into(), &mut Var::from_tensor)
}

fn build_transformer(m: &mut Builder) -> Answer<()> {
    m.set("d_model", m.get_or("d_model", 512usize)?);
    m.set("nhead", m.get_or("nhead", 8usize)?);
    for (name, class) in [("encoder", "TransformerEncoder"), ("decoder", "TransformerDecoder")] {
        let mut half = match m.take_module(&format!("custom_{name}"))? {
            Some(custom) => custom,
            None => {
                let layer = module_argument(format!("{class}Layer"), m)?;
                let options = Operands::default().with(&format!("{name}_layer"), layer);
                let mut stack = m.make_child(
                    class,
                    options.with_value("num_layers", m.get_or(&format!("num_{name}_layers"), 6usize)?),
                )?;
                stack.children.insert("norm".to_owned(), m.make_child("LayerNorm", norm_options(m))?);
                stack
            }
        };
        for (_, held) in
            half.state_mut().into_iter().filter(|(_, held)| held.is_parameter && held.var.rank() > 1)
        {
            held.var = m.make(held.var.shape(), xavier(held.var.shape()))?;
        }
        m.adopt(name, half);
    }
    Ok(())
}

fn transformer(c: &Call) -> Answer<Var> {
    let (source, target, width) = (c.tensor("src")?, c.tensor("tgt")?, c.size("d_model", 0)?);
    require!(
        source.size(-1)? == width && target.size(-1)? == width,
        "{source} and {target} must both have {width} features"
    );
    let names = [
        ("src", "src"),
        ("mask", "src_mask"),
        ("src_key_padding_mask", "src_key_padding_mask"),
        ("is_causal", "src_is_causal"),
    ];
    let memory = c.call_child("encoder", &renamed(c, &names))?;
    c.call_child("decoder", &passed_on(c, DECODER_ARGUMENTS).with("memory", memory))?.tensor()
}
