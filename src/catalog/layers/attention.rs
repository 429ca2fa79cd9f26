//! Attention.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module(
            "MultiheadAttention(embed_dim, num_heads, dropout=0.0, bias=True, add_bias_kv=False, \
             add_zero_attn=False, kdim=None, vdim=None, batch_first=False, @placement)",
        )
        .forward(
            "query, key, value, key_padding_mask=None, need_weights=True, attn_mask=None, \
             average_attn_weights=True, is_causal=False",
        )
        .state(projections)
        .output(multihead)
        .random(|given, mode| Ok(Randomness::buried_dropout(given.get("dropout")?, mode == Mode::Train))),
        function(
            "scaled_dot_product_attention(query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, \
             *, scale=None, enable_gqa=False)",
            scaled_dot_product,
        )
        .random(|given, _| Ok(Randomness::buried_dropout(given.get("dropout_p")?, true))),
    ]
}

/// The features of a query, a key and a value.
fn widths(given: &Given) -> Answer<[Size; 3]> {
    let width = given.positive("embed_dim")?;
    Ok([width, given.optional("kdim")?.unwrap_or(width), given.optional("vdim")?.unwrap_or(width)])
}

fn projections(given: &Given) -> Answer<Vec<Slot>> {
    let ([width, key, value], heads) = (widths(given)?, given.positive("num_heads")?);
    require!(width % heads == 0, "{width} features cannot be shared among {heads} heads");
    let (packed, bias, extra) =
        (key == width && value == width, given.flag("bias")?, given.flag("add_bias_kv")?);
    let own = vec![
        parameter("in_proj_weight", &[3 * width, width]).only_if(packed),
        parameter("q_proj_weight", &[width, width]).only_if(!packed),
        parameter("k_proj_weight", &[width, key]).only_if(!packed),
        parameter("v_proj_weight", &[width, value]).only_if(!packed),
        parameter("in_proj_bias", &[3 * width]).only_if(bias),
        parameter("bias_k", &[1, 1, width]).only_if(extra),
        parameter("bias_v", &[1, 1, width]).only_if(extra),
    ];
    Ok([own, dense("out_proj", width, width, bias)].concat())
}

fn multihead(given: &Given) -> Answer<Value> {
    let query = given.ranked("query", &[2, 3])?;
    let (key, value) = (given.ranked("key", &[query.rank()])?, given.ranked("value", &[query.rank()])?);
    for ((name, tensor), width) in
        [("query", &query), ("key", &key), ("value", &value)].into_iter().zip(widths(given)?)
    {
        expect_features(name, tensor, width)?;
    }
    let (batch, targets) = recurrent::batch_and_length(given, &query)?;
    let (key_batch, sources) = recurrent::batch_and_length(given, &key)?;
    require!(
        key.split_last(1).0 == value.split_last(1).0,
        "the keys {key} and values {value} do not pair up"
    );
    require!(batch == key_batch, "the queries {query} and keys {key} have different batch sizes");

    let heads = given.positive("num_heads")?;
    given.expect_shape("key_padding_mask", &[&batch[..], &[sources]].concat())?;
    // The hint `is_causal` lets PyTorch leave the mask unread.
    if let Some(mask) = given.optional::<Shaped>("attn_mask")?.filter(|_| given.flag("is_causal") != Ok(true))
    {
        let shape = [product(&batch) * heads, targets, sources];
        given.expect_shape("attn_mask", &shape[usize::from(mask.rank() == 2)..])?;
    }
    let sources = sources + Size::from(given.flag("add_bias_kv")?) + Size::from(given.flag("add_zero_attn")?);
    let heads = if given.flag("average_attn_weights")? { vec![] } else { vec![heads] };
    let weights = given.flag("need_weights")?.then(|| query.resized(&[&batch, &heads, &[targets, sources]]));
    Ok((query.value()?, weights.transpose()?).into())
}

fn scaled_dot_product(given: &Given) -> Answer<Value> {
    let query = given.at_least("query", 2)?;
    let (key, value) = (given.at_least("key", 2)?, given.at_least("value", 2)?);
    expect_features("key", &key, query.last())?;
    let sources = key.split_last(2).1[0];
    require!(sources == value.split_last(2).1[0], "the keys {key} and values {value} do not pair up");
    let (query_batch, targets) = query.split_last(2);
    let mut batch = query_batch.to_vec();
    for other in [&key, &value] {
        let mut shared = other.split_last(2).0.to_vec();
        if let (true, Some(groups), Some(&heads)) =
            (given.flag("enable_gqa")?, shared.last_mut(), query_batch.last())
        {
            require!(
                heads.checked_rem(*groups).unwrap_or(heads) == 0,
                "{heads} heads do not make {groups} groups"
            );
            *groups = heads;
        }
        batch = broadcast(&batch, &shared)?;
    }
    if let Some(mask) = given.optional::<Shaped>("attn_mask")? {
        broadcast(&mask.shape, &[&batch[..], &[targets[0], sources]].concat())?;
    }
    query.resized(&[&batch, &[targets[0], value.last()]])
}
