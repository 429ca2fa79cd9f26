//! Losses that compare each element with its target.

use std::f64::consts::TAU;

use super::{loss, reduce, reduce_weighted};
use crate::nn::layers::activation::{log_sigmoid, log1p_exp, sigmoid};
use crate::nn::layers::prelude::*;
use crate::nn::ops::{larger, sign};

pub(super) fn register(r: &mut Registry) {
    loss(r, "L1Loss", "l1_loss", |c| {
        weighted_errors(c, &c.tensor("input")?.sub(&c.tensor("target")?)?.abs()?)
    });
    loss(r, "MSELoss", "mse_loss", |c| weighted_errors(c, &errors(c)?.map(|e| e * e, |e, g| 2.0 * e * g)?));
    loss(r, "SmoothL1Loss", "smooth_l1_loss", |c| {
        let beta = c.get_or("beta", 1.0)?;
        require!(beta >= 0.0, "`beta` must not be negative");
        reduce(c, &smooth_l1(c, beta)?)
    });
    loss(r, "HuberLoss", "huber_loss", |c| {
        let delta = c.get_or("delta", 1.0)?;
        require!(delta > 0.0, "`delta` must be positive");
        reduce(c, &smooth_l1(c, delta)?.scale(delta)?.mul_some(element_weights(c)?)?)
    });
    loss(r, "BCELoss", "binary_cross_entropy", binary_cross_entropy);
    loss(r, "BCEWithLogitsLoss", "binary_cross_entropy_with_logits", binary_cross_entropy_with_logits);
    loss(r, "MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", |c| {
        let losses = logistic(&c.real("input")?, &c.tensor("target")?, None)?
            .mul_some(c.optional_tensor("weight")?)?;
        let (axis, classes) = (c.tensor("input")?.axis(-1)?, c.tensor("input")?.size(-1)?);
        reduce(c, &losses.sum_away(axis)?.over(classes as f64)?)
    });
    loss(r, "SoftMarginLoss", "soft_margin_loss", |c| {
        let x = c.real("input")?;
        c.require_constant(&["target"])?;
        let margins = x.mul(&c.tensor("target")?.expand(x.shape())?)?.cast(x.dtype());
        reduce(c, &margins.map(|m| log1p_exp(-m), |m, g| -g * sigmoid(-m))?)
    });
    // The module turns the deprecated flags into its `reduction`, so they replace `batchmean` too.
    loss(r, "KLDivLoss", "kl_div", kl_div).built_by(|m| {
        if m.given("size_average").or(m.given("reduce")).is_some() {
            m.set("reduction", "mean");
        }
        Ok(())
    });
    r.function("poisson_nll_loss", |c| poisson(c, &c.tensor("input")?, c.get_or("log_input", true)?));
    // The module's option and its first input have the same name.
    r.module("PoissonNLLLoss", |c| poisson(c, &c.tensor("log_input")?, c.get("is_log")?))
        .taking(&["log_input", "target"])
        .built_by(|m| m.take_flag("log_input", true).map(|is_log| m.set("is_log", is_log)));
    loss(r, "GaussianNLLLoss", "gaussian_nll_loss", gaussian).taking(&["input", "target", "var"]);
}

fn errors(c: &Call) -> Answer<Var> {
    let errors = c.tensor("input")?.sub(&c.tensor("target")?)?;
    require!(errors.is_real(), "expected real floating numbers, found {errors}");
    Ok(errors)
}

fn element_weights(c: &Call) -> Answer<Option<Var>> {
    let (weights, x) = (c.optional_tensor("weight")?, c.tensor("input")?);
    weights.iter().try_for_each(|weights| weights.require_shape("weight", x.shape()))?;
    Ok(weights)
}

fn weighted_errors(c: &Call, errors: &Var) -> Answer<Var> {
    require!(errors.is_real() || super::reduction(c)? != "mean", "{errors} has no mean");
    match element_weights(c)? {
        Some(weights) => reduce_weighted(c, &errors.mul(&weights)?, &weights),
        None => reduce(c, errors),
    }
}

fn smooth_l1(c: &Call, beta: f64) -> Answer<Var> {
    errors(c)?.map(
        |e| if e.abs() < beta { 0.5 * e * e / beta } else { e.abs() - 0.5 * beta },
        move |e, g| if e.abs() >= beta || beta == 0.0 { g * sign(e) } else { g * e / beta },
    )
}

/// Multiplies by `weight`, which may broadcast to the losses but not widen them.
fn reduce_scaled(c: &Call, losses: &Var) -> Answer<Var> {
    c.require_constant(&["weight", "pos_weight"])?;
    let weights = c.optional_tensor("weight")?.map(|weights| weights.expand(losses.shape())).transpose()?;
    reduce(c, &losses.mul_some(weights)?.cast(losses.dtype()))
}

fn binary_cross_entropy(c: &Call) -> Answer<Var> {
    let (x, target) = (c.real("input")?, c.tensor("target")?);
    target.require_shape("target", x.shape())?;
    target.require_type_of(&x)?;
    let probable = |x: &Var| x.reals().iter().all(|p| (0.0..=1.0).contains(p));
    require!(probable(&x) && probable(&target), "the input and the target must be between 0 and 1");
    let losses = x.zip(
        &target,
        |p, t| (t - 1.0) * (-p).ln_1p().max(-100.0) - t * p.ln().max(-100.0),
        |p, t, g| [g * (p - t) / (p * (1.0 - p)).max(1e-12f32.into()), g * ((-p).ln_1p() - p.ln())],
    )?;
    reduce_scaled(c, &losses)
}

/// The cross entropy of `sigmoid(x)`, as two terms of one sign so that nothing cancels.
fn logistic(x: &Var, target: &Var, positive_weight: Option<Var>) -> Answer<Var> {
    let target = if target.dtype().is_floating() { target.clone() } else { target.cast(x.dtype()) };
    let positive = log_sigmoid(x)?.mul(&target)?.mul_some(positive_weight)?;
    log_sigmoid(&x.scale(-1.0)?)?.mul(&target.shift(-1.0)?)?.sub(&positive)
}

fn binary_cross_entropy_with_logits(c: &Call) -> Answer<Var> {
    let (x, target) = (c.real("input")?, c.real("target")?);
    target.require_shape("target", x.shape())?;
    let positive_weight =
        c.optional_tensor("pos_weight")?.map(|weights| weights.expand(x.shape())).transpose()?;
    reduce_scaled(c, &logistic(&x, &target, positive_weight)?.cast(target.dtype()))
}

fn kl_div(c: &Call) -> Answer<Var> {
    let (x, target) = (c.real("input")?, c.real("target")?);
    let losses = if c.get_or("log_target", false)? {
        target.exp()?.mul(&target.sub(&x)?)?
    } else {
        let entropy = target.map(
            |t| if t == 0.0 { 0.0 } else { t * t.ln() },
            |t, g| if t == 0.0 { f64::NAN } else { g * (t.ln() + 1.0) },
        )?;
        entropy.sub(&target.mul(&x)?)?
    };
    let deprecated = c.given("size_average").or(c.given("reduce")).is_some();
    if c.get_or("reduction", String::new())? != "batchmean" {
        return reduce(c, &losses);
    }
    // The deprecated flags choose the reduction, and `batchmean` still divides what they give.
    let reduced = if deprecated { reduce(c, &losses)? } else { losses.total()? };
    reduced.over(x.shape().first().map_or(1.0, |&batch| batch as f64))
}

fn poisson(c: &Call, x: &Var, is_log: bool) -> Answer<Var> {
    let (x, target) = x.aligned(&c.tensor("target")?)?;
    let dtype = if x.dtype().is_floating() { x.dtype() } else { c.context.dtype };
    let (x, target) = (x.cast(dtype), target.cast(dtype));
    let (rate, log_rate) =
        if is_log { (x.exp()?, x) } else { (x.clone(), x.shift(c.get_or("eps", 1e-8)?)?.log()?) };
    let losses = rate.sub(&target.mul(&log_rate)?)?;
    if !c.get_or("full", false)? {
        return reduce(c, &losses);
    }
    let stirling = target.mul(&target.log()?)?.sub(&target)?.add(&target.scale(TAU)?.log()?.scale(0.5)?)?;
    let counts = target.reals();
    reduce(c, &losses.add(&stirling.keep(&|i| counts[i] > 1.0)?)?)
}

fn gaussian(c: &Call) -> Answer<Var> {
    let (x, eps) = (c.real("input")?, c.get_or("eps", 1e-6)?);
    let mut variance = match c.operand("var")? {
        Operand::Plain(Value::Float(variance)) => Var::full(x.dtype(), x.shape(), *variance)?,
        _ => c.tensor("var")?,
    };
    require!(!variance.reals().iter().any(|&variance| variance < 0.0), "`var` must not be negative");
    if variance.rank() + 1 == x.rank() && x.shape().starts_with(variance.shape()) {
        variance = variance.unsqueeze(variance.rank())?;
    }
    let differing: Vec<_> =
        x.shape().iter().zip(variance.shape()).filter(|(a, b)| a != b).map(|pair| *pair.1).collect();
    require!(
        variance.rank() == x.rank() && matches!(differing[..], [] | [1]),
        "`var` is {variance}, which does not fit {x}"
    );
    // PyTorch hides the lower bound from the gradient.
    let variance = variance.map(|variance| larger(variance, eps), |_, g| g)?;
    let losses = variance.log()?.add(&errors(c)?.powf(2.0)?.div(&variance)?)?;
    reduce(c, &losses.shift(if c.get_or("full", false)? { TAU.ln() } else { 0.0 })?.scale(0.5)?)
}
