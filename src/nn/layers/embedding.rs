//! Looking up rows of a table.

use std::rc::Rc;

use super::prelude::*;
use crate::nn::kernels::OUTSIDE;
use crate::nn::var;
use crate::nn::var::wrap;

pub(super) fn register(r: &mut Registry) {
    r.layer("Embedding", "embedding", embedding).built_by(build);
    r.layer("EmbeddingBag", "embedding_bag", embedding_bag).built_by(build).taking(&[
        "input",
        "offsets",
        "per_sample_weights",
    ]);
}

fn padding_row(args: &Operands, rows: usize) -> Answer<Option<usize>> {
    args.optional("padding_idx")?
        .map(|index| wrap(index, rows).map_err(|f| f.about("`padding_idx`")))
        .transpose()
}

fn build(m: &mut Builder) -> Answer<()> {
    let shape = [m.size("num_embeddings", 0)?, m.size("embedding_dim", 0)?];
    let padding = padding_row(m, shape[0])?;
    let weight = match m.optional_tensor("_weight")? {
        Some(weight) => weight,
        None => m.make(&shape, Initial::Normal(1.0))?.keep(&|i| Some(i / shape[1]) != padding)?,
    };
    weight.require_shape("_weight", &shape)?;
    m.hold("weight", weight, !m.get_or("_freeze", false)?);
    Ok(())
}

/// The table and the rows to look up. With `max_norm`, those that are too long are first shortened in place.
fn table_and_rows(c: &Call) -> Answer<(Var, Vec<usize>)> {
    let (indices, mut table) = (c.tensor("input")?, c.tensor("weight")?);
    require!(matches!(indices.dtype(), DType::I64 | DType::I32), "indices must be i64 or i32, not {indices}");
    table.require_rank(&[2])?;
    let own = table.clone();
    if c.get_or("sparse", false)? && c.get_or("scale_grad_by_freq", false)? {
        let refuse = |_: &Var| Err(Fault::rejected("a sparse gradient cannot be scaled by frequency"));
        table = table.detach().backward(&table, refuse);
    }
    let rows = indices.positions(table.shape()[0])?;
    let Some(longest) = c.optional::<f64>("max_norm")? else { return Ok((table, rows)) };
    let norms = table.detach().norm(c.get_or("norm_type", 2.0)?, &[1])?;
    let (lengths, mut factors) = (norms.reals(), vec![1.0; norms.numel()]);
    for &row in rows.iter().filter(|&&row| lengths[row] > longest) {
        factors[row] = longest / (lengths[row] + 1e-7);
    }
    let shortened = table.detach().mul(&norms.like(factors))?.passing_to(&table);
    c.context.overwrite(&own, &shortened);
    Ok((shortened, rows))
}

/// How often each row of the table is looked up.
fn frequencies(table: &Var, rows: &[usize]) -> Vec<f64> {
    let mut counts = vec![0.0; table.shape()[0]];
    rows.iter().for_each(|&row| counts[row] += 1.0);
    counts
}

/// The same table, with the gradient of each row divided by a number.
fn dividing_gradient(table: &Var, divisors: Vec<f64>) -> Var {
    let divisors =
        Var::from_reals(table.dtype(), &[divisors.len(), 1], divisors).each(&|divisor| divisor.max(1.0));
    table.detach().backward(table, move |g| g.div(&divisors))
}

fn embedding(c: &Call) -> Answer<Var> {
    let (mut table, rows) = table_and_rows(c)?;
    if c.get_or("scale_grad_by_freq", false)? {
        table = dividing_gradient(&table, frequencies(&table, &rows));
    }
    if let Some(padding) = padding_row(c, table.shape()[0])? {
        table = table.detach().backward(&table, move |g| g.keep(&|i| i / g.shape()[1] != padding));
    }
    table.index_select(0, rows)?.regroup(0..1, c.tensor("input")?.shape())
}

/// The bag of each index, and the number of bags.
fn bags(c: &Call, indices: &Var) -> Answer<(Vec<usize>, usize)> {
    indices.require_rank(&[1, 2])?;
    if let [count, length] = *indices.shape() {
        require!(c.given("offsets").is_none(), "a matrix of indices takes no `offsets`");
        require!(length > 0, "the rows of {indices} are empty");
        return Ok(((0..count * length).map(|i| i / length).collect(), count));
    }
    require!(c.given("offsets").is_some(), "a vector of indices needs `offsets`");
    let offsets = c.tensor("offsets")?;
    offsets.require_rank(&[1])?;
    let mut bounds = offsets.positions(indices.numel() + 1)?;
    require!(
        bounds.first().is_none_or(|&first| first == 0) && bounds.is_sorted(),
        "`offsets` must rise from zero"
    );
    // The last bag always runs to the end, whatever a closing offset says.
    if c.get_or("include_last_offset", false)? {
        require!(bounds.pop().is_some(), "`include_last_offset` needs an offset");
    }
    bounds.push(indices.numel());
    let mut bags = vec![OUTSIDE; indices.numel()];
    bounds.windows(2).enumerate().for_each(|(bag, ends)| bags[ends[0]..ends[1]].fill(bag));
    Ok((bags, bounds.len() - 1))
}

fn embedding_bag(c: &Call) -> Answer<Var> {
    let (indices, weight) = (c.tensor("input")?, c.tensor("weight")?);
    // PyTorch still takes these two in their old order.
    if weight.dtype() == DType::I64 && indices.is_real() {
        return embedding_bag(&c.with_tensor("input", weight).with_tensor("weight", indices));
    }
    let mode = c.choice("mode", &["mean", "sum", "max"])?;
    c.real("weight")?;
    let ((mut bags, count), (mut table, rows)) = (bags(c, &indices)?, table_and_rows(c)?);
    let by_frequency = c.get_or("scale_grad_by_freq", false)?;
    require!(
        mode != "max" || !(by_frequency || c.get_or("sparse", false)?),
        "the mode `max` has only plain gradients"
    );
    if by_frequency {
        table = dividing_gradient(&table, bag_frequencies(&table, &rows));
    }
    let padding = padding_row(c, table.shape()[0])?;
    bags.iter_mut().zip(&rows).filter(|(_, row)| Some(**row) == padding).for_each(|(bag, _)| *bag = OUTSIDE);
    let (mut vectors, bags) = (table.index_select(0, rows)?, Rc::new(bags));
    if let Some(weights) = c.shaped("per_sample_weights", indices.shape(), &table)? {
        require!(mode == "sum", "`per_sample_weights` needs the mode `sum`");
        vectors = vectors.mul(&weights.per_channel(3)?)?;
    }
    match mode {
        "sum" => vectors.scatter(0, &bags, count),
        "mean" => {
            let sizes = Var::full(table.dtype(), &[bags.len(), 1], 1.0)?.scatter(0, &bags, count)?;
            vectors.scatter(0, &bags, count)?.div(&sizes.at_least(1.0)?)
        }
        _ => bag_maxima(&vectors, &bags, count),
    }
}

/// PyTorch divides the gradient of the `i`th distinct row by the frequency of the `i`th smallest
/// index, repeats included, which is not always that row's own.
fn bag_frequencies(table: &Var, rows: &[usize]) -> Vec<f64> {
    let (counts, mut sorted) = (frequencies(table, rows), rows.to_vec());
    sorted.sort_unstable();
    let mut borrowed = sorted.iter().map(|&row| counts[row]);
    counts.iter().map(|&count| if count > 0.0 { borrowed.next().unwrap_or(count) } else { count }).collect()
}

/// The first of equal maxima wins, and an empty bag gives zeros.
fn bag_maxima(vectors: &Var, bags: &[usize], count: usize) -> Answer<Var> {
    let (values, width) = (vectors.reals(), vectors.shape()[1]);
    let mut best = vec![OUTSIDE; var::count(&[count, width])?];
    for at in (0..values.len()).filter(|at| bags[at / width] != OUTSIDE) {
        let best = &mut best[bags[at / width] * width + at % width];
        if *best == OUTSIDE || values[at] > values[*best] {
            *best = at;
        }
    }
    vectors.take(best, &[count, width])
}
