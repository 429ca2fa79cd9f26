//! Lookup tables.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module(
            "Embedding(num_embeddings, embedding_dim, padding_idx=None, max_norm=None, norm_type=2.0, \
             scale_grad_by_freq=False, sparse=False, _weight=None, _freeze=False, @placement)",
        )
        .state(table)
        .surrogate_gradient(|given| Ok(given.flag("_freeze")? || skips_or_rescales(given)?))
        .calls("embedding"),
        module(
            "EmbeddingBag(num_embeddings, embedding_dim, max_norm=None, norm_type=2.0, \
             scale_grad_by_freq=False, mode='mean', sparse=False, _weight=None, include_last_offset=False, \
             padding_idx=None, @placement)",
        )
        .forward("input, offsets=None, per_sample_weights=None")
        .state(table)
        .calls("embedding_bag"),
        function(
            "embedding(input, weight, padding_idx=None, max_norm=None, norm_type=2.0, \
             scale_grad_by_freq=False, sparse=False)",
            embedding,
        )
        .surrogate_gradient(skips_or_rescales),
        function(
            "embedding_bag(input, weight, offsets=None, max_norm=None, norm_type=2, scale_grad_by_freq=False, \
             mode='mean', sparse=False, per_sample_weights=None, include_last_offset=False, padding_idx=None)",
            embedding_bag,
        )
        .surrogate_gradient(rescales)
        .domain(offsets_rise),
    ]
}

fn skips_or_rescales(given: &Given) -> Answer<bool> {
    Ok(given.has("padding_idx") || rescales(given)?)
}

fn rescales(given: &Given) -> Answer<bool> {
    Ok(given.has("max_norm") || given.flag("scale_grad_by_freq")?)
}

fn valid_padding(given: &Given, rows: Size) -> Answer<()> {
    let row = given.optional("padding_idx")?.filter(|&row| row != 0);
    require!(row.is_none_or(|row| (-rows..rows).contains(&row)), "`padding_idx` is outside the {rows} rows");
    Ok(())
}

fn table(given: &Given) -> Answer<Vec<Slot>> {
    let shape = [given.get("num_embeddings")?, given.get("embedding_dim")?];
    valid_padding(given, shape[0])?;
    given.expect_shape("_weight", &shape)?;
    Ok(vec![parameter("weight", &shape)])
}

/// The indices and the table.
fn operands(given: &Given) -> Answer<(Shaped, Shaped)> {
    let (input, weight) = (given.tensor("input")?, given.ranked("weight", &[2])?);
    require!(!input.dtype.is_floating(), "indices must be integers, but are {input}; try `dtype: i64`");
    valid_padding(given, weight.shape[0])?;
    Ok((input, weight))
}

fn embedding(given: &Given) -> Answer<Value> {
    let (input, weight) = operands(given)?;
    weight.resized(&[&input.shape, &[weight.last()]])
}

fn embedding_bag(given: &Given) -> Answer<Value> {
    // PyTorch still takes the first two arguments in their old order.
    if given.tensor("weight")?.dtype == DType::I64 && given.tensor("input")?.dtype.is_floating() {
        let mut swapped = given.clone();
        swapped
            .call
            .values
            .extend(keywords(&[("input", given.get("weight")?), ("weight", given.get("input")?)]).values);
        return embedding_bag(&swapped);
    }
    let (input, weight) = operands(given)?;
    given.choice("mode", &["sum", "mean", "max"])?;
    given.expect_shape("per_sample_weights", &input.shape)?;
    let bags = if given.ranked("input", &[1, 2])?.rank() == 2 {
        require!(!given.has("offsets"), "`offsets` must be left out when each row of {input} is a bag");
        input.shape[0]
    } else {
        given.ranked("offsets", &[1])?.last() - Size::from(given.flag("include_last_offset")?)
    };
    weight.resized(&[&[bags, weight.last()]])
}

/// PyTorch checks only the first offset and the last, and no index after a closing offset.
fn offsets_rise(given: &Given) -> Answer<bool> {
    let Some(offsets) = given.optional::<Tensor>("offsets")? else { return Ok(true) };
    let end = given.tensor("input")?.numel() as f64;
    let bounds = [offsets.reals(), vec![end]].concat();
    let closes_early = given.flag("include_last_offset")? && offsets.reals().last() != Some(&end);
    Ok(bounds[0] == 0.0 && bounds.is_sorted() && !closes_early)
}
