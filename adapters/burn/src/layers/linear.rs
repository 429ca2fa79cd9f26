//! Products, embeddings and distances.

use burn::linalg::{cosine_similarity, vector_normalize};
use burn::nn::{EmbeddingConfig, LinearConfig, PairwiseDistanceConfig};
use burn::tensor::module;

use super::arithmetic::reduced;
use super::*;

pub const TABLE: Table = &[
    ("Linear", linear),
    ("linear", |c| {
        map_input!(c, |x| module::linear(x, c.tensor::<2, _>("weight")?.transpose(), c.optional("bias")?))
    }),
    ("matmul", matmul),
    ("bmm", |c| Ok(c.tensor::<3, Float>("input")?.matmul(c.tensor("mat2")?).into())),
    ("einsum", einsum),
    ("Embedding", |c| {
        let config = EmbeddingConfig::new(c.get("num_embeddings")?, c.get("embedding_dim")?);
        embed(c, |indices| Ok(c.load(config.init(c.device()))?.forward(indices)))
    }),
    ("embedding", |c| embed(c, |indices| Ok(module::embedding(c.tensor("weight")?, indices)))),
    ("CosineSimilarity cosine_similarity", cosine),
    ("PairwiseDistance pairwise_distance", distance),
    ("normalize", |c| {
        map_input!(c, |x| vector_normalize(x, c.or("p", 2.0)?, c.or("dim", 1_i64)?, c.or("eps", 1e-12)?))
    }),
];

fn linear(c: &Call) -> Answer<Output> {
    let config =
        LinearConfig::new(c.get("in_features")?, c.get("out_features")?).with_bias(c.or("bias", true)?);
    let module = c.load(config.init(c.device()))?;
    map_input!(c, |x| module.forward(x))
}

fn matmul(c: &Call) -> Answer<Output> {
    match (c.rank("input")?, c.rank("other")?) {
        (1, 1) => Output::scalar(c.float::<1>("input")?.dot(c.float("other")?)),
        (left @ 2.., right @ 2..) => {
            ranked!(left.max(right), D => Ok(c.float::<D>("input")?.matmul(c.float("other")?).into()), 2 3 4 5)
        }
        _ => lacks("the product of a vector and a matrix"),
    }
}

/// burn must be told the result's rank, so the equation must spell it out.
fn einsum(c: &Call) -> Answer<Output> {
    let equation = c.text("equation", "")?;
    let Some((_, result)) = equation.split_once("->").filter(|(_, result)| !result.contains('.')) else {
        return lacks("an equation that leaves the result's rank open");
    };
    let mut operands = Vec::new();
    for (name, _) in c.value("operands")?.tensors("operands") {
        operands.push(ranked!(c.rank(&name)?, D => super::reshaping::with_axes::<D>(c, &name)?.into()));
    }
    let rank = result.replace(' ', "").len();
    ranked!(rank, D => Output::from(Tensor::<D>::einsum(&equation, operands)).trimmed(rank))
}

fn embed(c: &Call, forward: impl FnOnce(Tensor<2, Int>) -> Answer<Tensor<3>>) -> Answer<Output> {
    c.without(&["padding_idx", "max_norm", "_weight"])?;
    ["scale_grad_by_freq", "sparse", "_freeze"].into_iter().try_for_each(|name| c.only(name, false))?;
    Output::from(forward(c.widened("input")?)?).trimmed(c.rank("input")? + 1)
}

fn cosine(c: &Call) -> Answer<Output> {
    let (rank, axis, eps) = (c.highest_rank(&["x1", "x2"])?, c.or("dim", 1_i64)?, c.or("eps", 1e-8)?);
    let output =
        ranked!(rank, D => cosine_similarity(c.float::<D>("x1")?, c.float("x2")?, axis, Some(eps)).into());
    reduced(output, &[axis], rank, false)
}

fn distance(c: &Call) -> Answer<Output> {
    c.only("keepdim", false)?;
    let module = PairwiseDistanceConfig { p: c.or("p", 2.0)?, eps: c.or("eps", 1e-6)? }.init();
    let rank = c.highest_rank(&["x1", "x2"])?;
    Output::from(module.forward(c.float("x1")?, c.float("x2")?)).trimmed(rank.saturating_sub(1))
}
