//! Scaled dot-product attention, and the multi-head module around it.

use super::dropout::{dropout, probability};
use super::linear;
use super::prelude::*;

const HIDDEN: f64 = f64::NEG_INFINITY;

pub(super) fn register(r: &mut Registry) {
    r.function("scaled_dot_product_attention", scaled_dot_product_attention);
    r.general_module("MultiheadAttention", multihead)
        .taking(&["query", "key", "value", "key_padding_mask", "need_weights", "attn_mask"])
        .built_by(build);
}

/// A mask as something to add to the scores. A boolean one hides where it equals `hides`.
fn additive(c: &Call, name: &str, hides: bool, dtype: DType) -> Answer<Option<Var>> {
    let Some(mask) = c.optional_tensor(name)? else { return Ok(None) };
    require!(
        mask.is_real() || mask.dtype() == DType::Bool,
        "`{name}` must be boolean or floating, not {mask}"
    );
    let cast = mask.cast(dtype);
    Ok(Some(if mask.is_real() {
        cast
    } else {
        cast.each(&|flag| if (flag != 0.0) == hides { HIDDEN } else { 0.0 })
    }))
}

/// Hides from each query the keys that come after it.
fn causal(query: &Var, key: &Var) -> Answer<Var> {
    let shape = [query.size(-2)?, key.size(-2)?];
    Var::full(query.dtype(), &shape, HIDDEN)?.keep(&|i| i % shape[1] > i / shape[1])
}

/// The weight of each key for each query. One that may see no key gets zeros if `forgiving`, else NaN.
fn weights(query: &Var, key: &Var, mask: Option<Var>, scale: Option<f64>, forgiving: bool) -> Answer<Var> {
    let width = query.size(-1)?.max(1) as f64;
    let scores = query.matmul(&key.t()?)?.scale(scale.unwrap_or(width.sqrt().recip()))?;
    let scores = scores.add_some(mask.map(|mask| mask.expand(scores.shape())).transpose()?)?;
    let last = scores.rank() - 1;
    let blind = scores.detach().max(&[last])?.each(&|best| f64::from(best == HIDDEN));
    if !forgiving || !blind.reals().contains(&1.0) {
        return scores.softmax(last);
    }
    let zero = Var::scalar(scores.dtype(), 0.0);
    blind.choose(&zero, &blind.choose(&zero, &scores)?.softmax(last)?)
}

fn scaled_dot_product_attention(c: &Call) -> Answer<Var> {
    let (query, mut key, mut value) = (c.real("query")?, c.tensor("key")?, c.tensor("value")?);
    for x in [&query, &key, &value] {
        require!(x.rank() >= 2, "expected two or more axes, found {x}");
        x.require_type_of(&query)?;
    }
    if c.get_or("enable_gqa", false)? {
        for shared in [&mut key, &mut value] {
            let (heads, groups) = (query.size(-3)?, shared.size(-3)?);
            require!(groups > 0 && heads % groups == 0, "{heads} heads do not make {groups} groups");
            *shared = shared
                .index_select(shared.rank() - 3, (0..heads).map(|head| head / (heads / groups)).collect())?;
        }
    }
    let (dtype, query) = (query.dtype(), query.widened());
    let mut mask = additive(c, "attn_mask", false, query.dtype())?;
    if c.get_or("is_causal", false)? {
        // PyTorch's fused kernel for batches of heads applies both.
        require!(mask.is_none() || query.rank() == 4, "give `attn_mask` or `is_causal`, not both");
        mask = Some(causal(&query, &key)?.add_some(mask)?);
    }
    let weights = weights(&query, &key.widened(), mask, c.optional("scale")?, true)?;
    Ok(dropout(c, &weights, probability(c, "dropout_p", 0.0)?, None)?.matmul(&value.widened())?.cast(dtype))
}

/// Glorot's uniform rule, for a weight of two or more axes.
pub(super) fn xavier(shape: &[usize]) -> Initial {
    let fans = (shape[0] + shape[1]) * shape[2..].iter().product::<usize>();
    Initial::Uniform((6.0 / fans as f64).sqrt())
}

fn build(m: &mut Builder) -> Answer<()> {
    let (width, heads, bias) = (m.size("embed_dim", 1)?, m.size("num_heads", 1)?, m.take_flag("bias", true)?);
    require!(width % heads == 0, "a width of {width} does not make {heads} heads");
    let inputs = [width, m.optional("kdim")?.unwrap_or(width), m.optional("vdim")?.unwrap_or(width)];
    if inputs == [width; 3] {
        m.parameter("in_proj_weight", &[3 * width, width], xavier(&[3 * width, width]))?;
    } else {
        for (name, inputs) in ["q", "k", "v"].into_iter().zip(inputs) {
            m.parameter(&format!("{name}_proj_weight"), &[width, inputs], xavier(&[width, inputs]))?;
        }
    }
    let mut out_proj = m.make_child("Linear", linear::options(width, width, bias))?;
    if let Some(bias) = out_proj.state.get_mut("bias") {
        bias.var = bias.var.each(&|_| 0.0);
        m.parameter("in_proj_bias", &[3 * width], Initial::Constant(0.0))?;
    }
    m.adopt("out_proj", out_proj);
    if m.get_or("add_bias_kv", false)? {
        for name in ["bias_k", "bias_v"] {
            m.parameter(name, &[1, 1, width], Initial::Normal((width as f64).sqrt().recip()))?;
        }
    }
    Ok(())
}

/// The query (0), key (1) or value (2), projected and with any extra positions: `[batch, heads, length, width]`.
fn heads(c: &Call, x: &Var, which: usize) -> Answer<Var> {
    let letter = ["q", "k", "v"][which];
    let packed = |name| c.optional_tensor(name)?.map(|all| all.part(0, which, 3)).transpose();
    let weight = packed("in_proj_weight")?.map_or_else(|| c.tensor(&format!("{letter}_proj_weight")), Ok)?;
    let mut parts = vec![x.linear(&weight, packed("in_proj_bias")?)?];
    let (one_position, heads) = ([x.shape()[0], 1, weight.shape()[0]], c.size("num_heads", 1)?);
    if let Some(bias) = c.optional_tensor(&format!("bias_{letter}"))? {
        parts.push(bias.expand(&one_position)?);
    }
    if which > 0 && c.get_or("add_zero_attn", false)? {
        parts.push(Var::full(x.dtype(), &one_position, 0.0)?);
    }
    Var::cat(&parts, 1)?.regroup(2..3, &[heads, one_position[2] / heads])?.transpose(1, 2)
}

/// The sum of both masks, which broadcasts to `[batch, heads, queries, keys]`.
fn merged_mask(
    c: &Call,
    [batch, heads, queries, keys]: [usize; 4],
    batched: bool,
    dtype: DType,
) -> Answer<Option<Var>> {
    let mut mask = additive(c, "attn_mask", true, dtype)?;
    if let Some(each_head) = mask.as_mut().filter(|mask| mask.shape() != [queries, keys]) {
        each_head.require_shape("attn_mask", &[batch * heads, queries, keys])?;
        *each_head = each_head.regroup(0..1, &[batch, heads])?;
    }
    let Some(padding) = additive(c, "key_padding_mask", true, dtype)? else { return Ok(mask) };
    padding.require_shape("key_padding_mask", &[batch, keys][usize::from(!batched)..])?;
    padding.reshape(&[batch, 1, 1, keys])?.add_some(mask).map(Some)
}

fn multihead(c: &Call) -> Answer<Operand> {
    let rank = c.tensor("query")?.rank();
    let (batched, batch_first) = (rank == 3, c.get_or("batch_first", false)?);
    let with_batch_first = |name| {
        let x = c.real(name)?;
        x.require_rank(&[rank.clamp(2, 3)])?;
        if batched { x.transpose(0, usize::from(!batch_first)) } else { x.unsqueeze(0) }
    };
    let (query, key, value) =
        (with_batch_first("query")?, with_batch_first("key")?, with_batch_first("value")?);
    let fits = key.shape()[..2] == value.shape()[..2] && key.shape()[0] == query.shape()[0];
    require!(fits, "the query, key and value differ in batch size, or the last two in length");
    let (q, k, v) =
        (heads(c, &query, 0)?.widened(), heads(c, &key, 1)?.widened(), heads(c, &value, 2)?.widened());

    let (need_weights, is_causal) = (c.get_or("need_weights", true)?, c.get_or("is_causal", false)?);
    require!(
        !is_causal || c.given("attn_mask").is_some(),
        "`is_causal` is a hint about `attn_mask`, which is missing"
    );
    let mask = if is_causal && !need_weights && c.given("key_padding_mask").is_none() {
        Some(causal(&q, &k)?)
    } else {
        let (keys, extra) = (key.shape()[1], (k.shape()[2] - key.shape()[1]) as i64);
        let mask = merged_mask(c, [q.shape()[0], q.shape()[1], q.shape()[2], keys], batched, q.dtype())?;
        mask.map(|mask| super::padding::pad(&mask, &[0, extra], "constant", 0.0)).transpose()?
    };
    let rate = if c.get("training")? { probability(c, "dropout", 0.0)? } else { 0.0 };
    let weights = dropout(c, &weights(&q, &k, mask, None, !need_weights)?, rate, None)?;

    let mixed = weights.matmul(&v)?.cast(query.dtype()).transpose(1, 2)?.flatten_from(2)?;
    let projection =
        c.child_state("out_proj", "weight")?.ok_or_else(|| Fault::broke("`out_proj` has no weight"))?;
    let output = mixed.linear(&projection, c.child_state("out_proj", "bias")?)?;
    let output = if batched { output.transpose(0, usize::from(!batch_first)) } else { output.squeeze(0) }?;
    if !need_weights {
        return Ok(Operand::Tuple(vec![output.into(), Operand::NONE]));
    }
    let shown =
        if c.get_or("average_attn_weights", true)? { weights.mean(&[1])?.squeeze(1)? } else { weights };
    let shown = if batched { shown } else { shown.squeeze(0)? };
    Ok(Operand::Tuple(vec![output.into(), shown.cast(query.dtype()).into()]))
}
