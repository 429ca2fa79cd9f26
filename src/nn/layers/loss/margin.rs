//! Losses that are zero once a margin is kept.

use super::{loss, reduce};
use crate::nn::layers::distance::pairwise_distance;
use crate::nn::layers::prelude::*;
use crate::nn::var::position;

const PAIR: &[&str] = &["input1", "input2", "target"];
const TRIPLET: &[&str] = &["anchor", "positive", "negative"];

pub(super) fn register(r: &mut Registry) {
    loss(r, "HingeEmbeddingLoss", "hinge_embedding_loss", hinge_embedding);
    loss(r, "MarginRankingLoss", "margin_ranking_loss", margin_ranking).taking(PAIR);
    loss(r, "CosineEmbeddingLoss", "cosine_embedding_loss", cosine_embedding).taking(PAIR);
    loss(r, "MultiMarginLoss", "multi_margin_loss", multi_margin);
    loss(r, "MultiLabelMarginLoss", "multilabel_margin_loss", multilabel_margin);
    loss(r, "TripletMarginLoss", "triplet_margin_loss", |c| triplet(c, &|a, b| pairwise_distance(c, a, b)))
        .taking(TRIPLET);
    loss(r, "TripletMarginWithDistanceLoss", "triplet_margin_with_distance_loss", triplet_with_distance)
        .taking(TRIPLET)
        .built_by(|m| m.adopt_option("distance_function"));
}

/// The losses of the samples whose target passes a test, and zero for the others.
fn only(losses: &Var, target: &Var, test: fn(f64) -> bool) -> Answer<Var> {
    target.each(&|t| f64::from(test(t))).choose(losses, &Var::scalar(losses.dtype(), 0.0))
}

fn of_one_rank(c: &Call, names: &[&str]) -> Answer<[Var; 3]> {
    let [a, b, d] = [c.tensor(names[0])?, c.tensor(names[1])?, c.tensor(names[2])?];
    require!(
        a.rank() == b.rank() && b.rank() == d.rank(),
        "{a}, {b} and {d} must have the same number of axes"
    );
    Ok([a, b, d])
}

fn hinge_embedding(c: &Call) -> Answer<Var> {
    let (x, target) = (c.real("input")?, c.tensor("target")?);
    let shortfall = x.scale(-1.0)?.shift(c.get_or("margin", 1.0)?)?.at_least(0.0)?;
    reduce(c, &only(&shortfall, &target, |t| t != 1.0)?.add(&only(&x, &target, |t| t != -1.0)?)?)
}

fn margin_ranking(c: &Call) -> Answer<Var> {
    let [a, b, target] = of_one_rank(c, PAIR)?;
    let lead = b.sub(&a)?.mul(&target)?;
    let lead = if lead.dtype().is_floating() { lead } else { lead.cast(c.context.dtype) };
    reduce(c, &lead.shift(c.get_or("margin", 0.0)?)?.at_least(0.0)?)
}

fn cosine_embedding(c: &Call) -> Answer<Var> {
    let (a, b, target) = (c.real("input1")?, c.real("input2")?, c.tensor("target")?);
    let axis = target.rank();
    require!(
        axis <= 1 && a.rank() == axis + 1 && b.rank() == axis + 1,
        "{a} and {b} are not one vector for each of {target}"
    );
    // PyTorch keeps this constant in f32.
    let square = |x: &Var| x.mul(x)?.sum_away(axis)?.shift(1e-12f32.into());
    let cosine = a.mul(&b)?.sum_away(axis)?.div(&square(&a)?.mul(&square(&b)?)?.sqrt()?)?;
    let alike = only(&cosine.scale(-1.0)?.shift(1.0)?, &target, |t| t == 1.0)?;
    reduce(
        c,
        &alike
            .add(&only(&cosine.shift(-c.get_or("margin", 0.0)?)?.at_least(0.0)?, &target, |t| t == -1.0)?)?,
    )
}

/// The input as `[samples, classes]`, and the target, which must hold class indices.
fn scores(c: &Call) -> Answer<(Var, Var)> {
    let (x, target) = (c.real("input")?, c.tensor("target")?);
    x.require_rank(&[0, 1, 2])?;
    require!(target.dtype() == DType::I64, "class indices must be i64, not {target}");
    let x = if x.rank() == 2 { x } else { x.reshape(&[1, x.numel()])? };
    require!(x.shape()[1] > 0, "{x} has no classes");
    Ok((x, target))
}

/// By how much each score of `x` is within the margin of a right one. A NaN counts as nothing.
fn violations(x: &Var, right: &Var, margin: f64) -> Answer<Var> {
    x.add(&right.scale(-1.0)?.shift(margin)?)?.map(|z| z.max(0.0), |z, g| if z > 0.0 { g } else { 0.0 })
}

fn multi_margin(c: &Call) -> Answer<Var> {
    let ((x, target), p) = (scores(c)?, c.get_or("p", 1.0)?);
    let [samples, classes] = [x.shape()[0], x.shape()[1]];
    require!(p == 1.0 || p == 2.0, "`p` must be 1 or 2");
    require!(
        target.rank() <= 1 && target.numel() == samples,
        "{target} is not one class for each of {samples} samples"
    );
    c.require_constant(&["weight"])?;
    let wanted = target.positions(classes)?;
    let right =
        x.take(wanted.iter().enumerate().map(|(i, class)| i * classes + class).collect(), &[samples, 1])?;
    let wrong =
        violations(&x, &right, c.get_or("margin", 1.0)?)?.keep(&|i| i % classes != wanted[i / classes])?;
    let weights =
        c.shaped("weight", &[classes], &x)?.map(|weights| weights.index_select(0, wanted)).transpose()?;
    let losses = wrong.powf(p)?.sum_away(1)?.mul_some(weights)?.over(classes as f64)?;
    reduce(c, &losses.reshape(target.shape())?)
}

/// Each row of the target lists a sample's classes, up to the first -1.
fn multilabel_margin(c: &Call) -> Answer<Var> {
    let ((x, target), input) = (scores(c)?, c.tensor("input")?);
    let [samples, classes] = [x.shape()[0], x.shape()[1]];
    let fits = if input.rank() == 2 {
        target.shape() == x.shape()
    } else {
        target.rank() <= 1 && target.numel() == classes
    };
    require!(fits, "the target {target} must have the shape of {input}");
    let (mut owners, mut right, mut is_right) = (Vec::new(), Vec::new(), vec![false; x.numel()]);
    for (sample, row) in target.integers()?.chunks(classes).enumerate() {
        row.iter().filter(|&&class| class != -1).try_for_each(|&class| position(class, classes).map(drop))?;
        for at in row.iter().take_while(|&&class| class >= 0).map(|&class| sample * classes + class as usize)
        {
            owners.push(sample);
            right.push(at);
            is_right[at] = true;
        }
    }
    let all = violations(&x.index_select(0, owners.clone())?, &x.take(right, &[owners.len(), 1])?, 1.0)?;
    let wrong = all.keep(&|i| !is_right[owners[i / classes] * classes + i % classes])?;
    let losses = wrong.sum_away(1)?.scatter(0, &owners.into(), samples)?.over(classes as f64)?;
    reduce(c, &if input.rank() == 2 { losses } else { losses.squeeze(0)? })
}

fn triplet(c: &Call, distance: &dyn Fn(&Var, &Var) -> Answer<Var>) -> Answer<Var> {
    let ([anchor, positive, negative], margin) = (of_one_rank(c, TRIPLET)?, c.get_or("margin", 1.0)?);
    require!(margin > 0.0, "`margin` must be positive");
    let (near, mut far) = (distance(&anchor, &positive)?, distance(&anchor, &negative)?);
    if c.get_or("swap", false)? {
        far = far.minimum(&distance(&positive, &negative)?)?;
    }
    reduce(c, &near.shift(margin)?.sub(&far)?.at_least(0.0)?)
}

fn triplet_with_distance(c: &Call) -> Answer<Var> {
    if c.has_child("distance_function") {
        return triplet(c, &|a, b| c.apply_child("distance_function", &[a, b]));
    }
    let Some(given) = c.given("distance_function") else {
        return triplet(c, &|a, b| pairwise_distance(c, a, b));
    };
    let module = crate::nn::Initializer::new(c.context.dtype, Some(0)).given_module(given)?;
    triplet(c, &|a, b| {
        module
            .forward("", &module.positional([a, b].map(|x| x.clone().into()).into_iter())?, c.context)?
            .tensor()
    })
}
