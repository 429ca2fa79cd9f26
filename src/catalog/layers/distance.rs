//! Distances and norms along an axis.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("CosineSimilarity(dim=1, eps=1e-8)").forward("x1, x2").calls("cosine_similarity"),
        module("PairwiseDistance(p=2.0, eps=1e-6, keepdim=False)")
            .forward("x1, x2")
            .calls("pairwise_distance"),
        function("cosine_similarity(x1, x2, dim=1, eps=1e-8)", cosine_similarity),
        function("pairwise_distance(x1, x2, p=2.0, eps=1e-6, keepdim=False)", pairwise_distance),
        function("pdist(input, p=2)", pdist),
        function("normalize(input, p=2.0, dim=1, eps=1e-12, out=None)", normalize),
    ]
}

fn cosine_similarity(given: &Given) -> Answer<Value> {
    let pairs = of_one_type(given, given.tensor("x1")?.with(&given.tensor("x2")?)?)?;
    pairs.reduced(&[given.axis("dim", &pairs)?], false).value()
}

/// The norm of a difference along its last axis.
pub(super) fn between(given: &Given, first: &str, second: &str) -> Answer<Shaped> {
    let difference = floating(given, &given.tensor(first)?.with(&given.tensor(second)?)?);
    let last = difference.rank().saturating_sub(1);
    Ok(difference.reduced(&[last], given.flag("keepdim")?).typed(difference.dtype.real()))
}

fn pairwise_distance(given: &Given) -> Answer<Value> {
    between(given, "x1", "x2")?.value()
}

fn pdist(given: &Given) -> Answer<Value> {
    let input = given.ranked("input", &[2])?;
    input.resized(&[&[input.shape[0] * (input.shape[0] - 1) / 2]])
}

fn normalize(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    shaped::distinct_axes(&given.optional::<Vec<Size>>("dim")?.unwrap_or_default(), input.rank())?;
    input.value()
}
