//! Likelihoods of classes, which lie along axis 1, or along the only axis.

use super::{loss, reduce, reduce_weighted, reduction};
use crate::nn::kernels::OUTSIDE;
use crate::nn::layers::linear;
use crate::nn::layers::prelude::*;
use crate::nn::var::{count, position};

pub(super) fn register(r: &mut Registry) {
    loss(r, "NLLLoss", "nll_loss", |c| negative_log_likelihood(c, &c.real("input")?, 0.0));
    loss(r, "CrossEntropyLoss", "cross_entropy", cross_entropy);
    r.function("linear_cross_entropy", linear_cross_entropy);
    r.module("LinearCrossEntropyLoss", linear_module).taking(&["input", "target"]).built_by(build_linear);
}

fn class_axis(x: &Var) -> Answer<usize> {
    require!(x.rank() > 0, "{x} has no axis of classes");
    Ok(usize::from(x.rank() > 1))
}

/// The weight of each class: ones, unless `weight` is given.
fn class_weights(c: &Call, x: &Var) -> Answer<Var> {
    let classes = [x.shape()[class_axis(x)?]];
    c.shaped("weight", &classes, x)?.map_or_else(|| Var::full(x.dtype(), &classes, 1.0), Ok)
}

/// For targets that are class indices. `smoothing` is the share that is spread over all classes.
fn negative_log_likelihood(c: &Call, log_p: &Var, smoothing: f64) -> Answer<Var> {
    let (axis, mut target, ignored) =
        (class_axis(log_p)?, c.tensor("target")?, c.get_or("ignore_index", -100)?);
    require!(matches!(target.dtype(), DType::I64 | DType::U8), "class indices must be i64, not {target}");
    c.require_constant(&["weight"])?;
    if axis == 0 && target.shape() == [1] {
        target = target.squeeze(0)?;
    }
    let (shape, classes) =
        ([&log_p.shape()[..axis], &log_p.shape()[axis + 1..]].concat(), log_p.shape()[axis]);
    target.require_shape("target", &shape)?;
    let class = |&index: &i64| if index == ignored { Ok(OUTSIDE) } else { position(index, classes) };
    let wanted = target.integers()?.iter().map(class).collect::<Answer<Vec<_>>>()?;
    let inner = count(&shape[axis..])?;
    let element = |(i, &class)| {
        if class == OUTSIDE { OUTSIDE } else { (i / inner * classes + class) * inner + i % inner }
    };

    let class_weights = class_weights(c, log_p)?;
    let weights = class_weights.take(wanted.clone(), &shape)?;
    let mut likelihoods =
        log_p.take(wanted.iter().enumerate().map(element).collect(), &shape)?.mul(&weights)?;
    if smoothing > 0.0 {
        let spread = log_p
            .mul(&class_weights.per_channel(log_p.rank())?)?
            .sum_away(axis)?
            .keep(&|i| wanted[i] != OUTSIDE)?;
        likelihoods = likelihoods.scale(1.0 - smoothing)?.add(&spread.scale(smoothing / classes as f64)?)?;
    }
    reduce_weighted(c, &likelihoods.scale(-1.0)?, &weights)
}

fn cross_entropy(c: &Call) -> Answer<Var> {
    let (x, mut target, smoothing) =
        (c.real("input")?, c.tensor("target")?, c.get_or("label_smoothing", 0.0)?);
    require!(smoothing <= 1.0, "`label_smoothing` must be between 0 and 1");
    let axis = class_axis(&x)?;
    let log_p = x.log_softmax(axis)?;
    if target.shape() != x.shape() {
        return negative_log_likelihood(c, &log_p, smoothing);
    }
    require!(target.is_real(), "a target with the input's shape must hold probabilities, but is {target}");
    require!(c.get_or("ignore_index", -100i64)? < 0, "`ignore_index` needs class indices as the target");
    if smoothing > 0.0 {
        target = target.scale(1.0 - smoothing)?.shift(smoothing / x.shape()[axis] as f64)?;
    }
    let losses = log_p
        .mul(&target)?
        .mul(&class_weights(c, &x)?.per_channel(x.rank())?)?
        .sum_away(axis)?
        .scale(-1.0)?;
    if x.numel() == 0 && reduction(c)? == "mean" {
        losses.total()?.shift(f64::NAN)
    } else {
        reduce(c, &losses)
    }
}

fn linear_cross_entropy(c: &Call) -> Answer<Var> {
    let (x, weight) = (c.real("input")?, c.tensor("linear_weight")?);
    x.require_rank(&[1, 2])?;
    require!(
        weight.rank() == 2 || (weight.rank() > 2 && x.rank() == 2),
        "the weight {weight} does not fit {x}"
    );
    let outputs = &weight.shape()[..weight.rank() - 1];
    let bias = c.shaped("linear_bias", outputs, &x)?.map(|bias| bias.flatten_from(0)).transpose()?;
    let logits = x.linear(&weight.regroup(0..outputs.len(), &[count(outputs)?])?, bias)?;
    let logits = logits.regroup(x.rank() - 1..x.rank(), outputs)?;
    let ignored: Option<i64> = c.optional("ignore_index")?;
    require!(
        ignored.is_none() || c.tensor("target")?.shape() != logits.shape(),
        "`ignore_index` needs class indices as the target"
    );
    cross_entropy(
        &c.with_args(
            c.args.clone().with("input", logits).with_value("ignore_index", ignored.unwrap_or(-100)),
        ),
    )
}

fn logit_shape(args: &Operands) -> Answer<Vec<usize>> {
    Ok([vec![args.size("num_classes", 0)?], args.optional_sequence("out_features")?.unwrap_or_default()]
        .concat())
}

fn build_linear(m: &mut Builder) -> Answer<()> {
    crate::nn::layers::dropout::probability(m, "label_smoothing", 0.0)?;
    m.buffer_from_option("weight")?;
    let bias = m.take_flag("bias", false)?;
    m.child("linear", "Linear", linear::options(m.size("in_features", 0)?, count(&logit_shape(m)?)?, bias))
}

fn linear_module(c: &Call) -> Answer<Var> {
    let mut args = c.args.clone();
    for name in ["weight", "bias"] {
        if let Some(parameter) = c.child_state("linear", name)? {
            args = args.with(&format!("linear_{name}"), parameter.regroup(0..1, &logit_shape(c)?)?);
        }
    }
    linear_cross_entropy(&c.with_args(args))
}
