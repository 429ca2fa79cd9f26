//! Activations. In each `map`, the second closure takes the input and its upstream gradient.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, TAU};

use super::prelude::*;
use crate::nn::ops::{larger, smaller};

const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;

pub(super) fn register(r: &mut Registry) {
    r.layer("ReLU", "relu", |c| number(c)?.relu());
    r.layer("ReLU6", "relu6", |c| hardtanh(&number(c)?, 0.0, 6.0));
    r.layer("Hardtanh", "hardtanh", |c| {
        hardtanh(&number(c)?, c.get_or("min_val", -1.0)?, c.get_or("max_val", 1.0)?)
    })
    .built_by(build_hardtanh);
    r.layer("Threshold", "threshold", threshold);
    r.layer("LeakyReLU", "leaky_relu", |c| leaky(&c.real("input")?, c.get_or("negative_slope", 0.01)?));
    r.layer("PReLU", "prelu", prelu).built_by(|m| {
        let (channels, slope) = (m.get_or("num_parameters", 1)?, m.get_or("init", 0.25)?);
        m.parameter("weight", &[channels], Initial::Constant(slope))
    });
    r.layer("RReLU", "rrelu", rrelu);
    r.layer("ELU", "elu", |c| elu(c, c.get_or("alpha", 1.0)?, 1.0, 1.0));
    r.layer("SELU", "selu", |c| elu(c, SELU_ALPHA, SELU_SCALE, 1.0));
    r.layer("CELU", "celu", |c| {
        let alpha = c.get_or("alpha", 1.0)?;
        require!(alpha != 0.0, "`alpha` must not be zero");
        elu(c, alpha, 1.0, 1.0 / alpha)
    });
    r.layer("GELU", "gelu", |c| {
        gelu(&c.real("input")?, c.choice("approximate", &["none", "tanh"])? == "tanh")
    });
    r.layer("SiLU", "silu", silu);
    r.layer("Mish", "mish", mish);
    r.layer("Sigmoid", "sigmoid", |c| floating(c)?.sigmoid());
    r.layer("Tanh", "tanh", |c| floating(c)?.tanh());
    r.layer("Tanhshrink", "tanhshrink", |c| number(c)?.sub(&floating(c)?.tanh()?));
    r.layer("Softsign", "softsign", |c| floating(c)?.div(&number(c)?.abs()?.shift(1.0)?));
    r.layer("LogSigmoid", "logsigmoid", |c| log_sigmoid(&c.real("input")?));
    r.layer("Softplus", "softplus", softplus);
    r.layer("Hardsigmoid", "hardsigmoid", |c| {
        c.real("input")?.map(hard_sigmoid, |x, g| if x.abs() < 3.0 { g / 6.0 } else { 0.0 })
    });
    r.layer("Hardswish", "hardswish", hardswish);
    r.layer("Hardshrink", "hardshrink", |c| shrink(c, false));
    r.layer("Softshrink", "softshrink", |c| shrink(c, true));
    r.layer("GLU", "glu", glu);
    r.layer("Softmax", "softmax", |c| along_dim(c, Var::softmax));
    r.layer("Softmin", "softmin", |c| along_dim(c, |x, axis| x.scale(-1.0)?.softmax(axis)));
    r.layer("LogSoftmax", "log_softmax", |c| along_dim(c, Var::log_softmax));
    r.module("Softmax2d", |c| {
        let x = c.tensor("input")?;
        x.require_rank(&[3, 4])?;
        x.softmax(x.rank() - 3)
    });
    r.function("gumbel_softmax", gumbel_softmax);
}

/// The input, which may hold integers but not booleans.
pub(super) fn number(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    require!(x.dtype() != DType::Bool, "expected numbers, found {x}");
    Ok(x)
}

/// The input, with integers and booleans converted to the default floating type.
pub(super) fn floating(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    Ok(if x.dtype().is_floating() { x } else { x.cast(c.context.dtype) })
}

pub(super) fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// `log(1 + exp(x))`, without overflow.
pub(super) fn log1p_exp(x: f64) -> f64 {
    larger(x, 0.0) + (-x.abs()).exp().ln_1p()
}

fn hard_sigmoid(x: f64) -> f64 {
    (x + 3.0).clamp(0.0, 6.0) / 6.0
}

pub(super) fn log_sigmoid(x: &Var) -> Answer<Var> {
    x.map(|x| -log1p_exp(-x), |x, g| g * sigmoid(-x))
}

fn build_hardtanh(m: &mut Builder) -> Answer<()> {
    for (old, new) in [("min_value", "min_val"), ("max_value", "max_val")] {
        if let Some(bound) = m.optional::<f64>(old)? {
            m.set(new, bound);
        }
    }
    require!(m.get_or("min_val", -1.0)? < m.get_or("max_val", 1.0)?, "`max_val` must be above `min_val`");
    Ok(())
}

fn hardtanh(x: &Var, low: f64, high: f64) -> Answer<Var> {
    require!(low <= high, "`min_val` must not be above `max_val`");
    let (low, high) = (x.rounded(low), x.rounded(high));
    x.map(|x| smaller(larger(x, low), high), move |x, g| if x <= low || x >= high { 0.0 } else { g })
}

fn threshold(c: &Call) -> Answer<Var> {
    let x = number(c)?;
    let (threshold, value) = (x.rounded(c.get("threshold")?), c.get("value")?);
    x.map(|x| if x <= threshold { value } else { x }, move |x, g| if x <= threshold { 0.0 } else { g })
}

fn leaky(x: &Var, slope: f64) -> Answer<Var> {
    sloped(x, &Var::scalar(x.dtype(), slope))
}

fn sloped(x: &Var, slopes: &Var) -> Answer<Var> {
    x.zip(
        slopes,
        |x, slope| if x > 0.0 { x } else { slope * x },
        |x, slope, g| if x > 0.0 { [g, 0.0] } else { [slope * g, x * g] },
    )
}

fn prelu(c: &Call) -> Answer<Var> {
    let (x, weight) = (c.real("input")?, c.tensor("weight")?);
    x.require_type_of(&weight)?;
    weight.require_rank(&[0, 1])?;
    if weight.numel() == 1 {
        return sloped(&x, &weight.reshape(&[])?);
    }
    weight.require_shape("weight", &[x.shape().get(1).copied().unwrap_or(1)])?;
    sloped(&x, &weight.per_channel(x.rank())?)
}

fn rrelu(c: &Call) -> Answer<Var> {
    let (x, lower, upper) = (c.real("input")?, c.get_or("lower", 1.0 / 8.0)?, c.get_or("upper", 1.0 / 3.0)?);
    require!(lower <= upper, "`lower` must not be above `upper`");
    if !c.get_or("training", false)? {
        return leaky(&x, (lower + upper) / 2.0);
    }
    sloped(&x, &c.context.draw(x.dtype(), x.shape(), &|u| lower + u * (upper - lower))?)
}

fn elu(c: &Call, alpha: f64, scale: f64, rate: f64) -> Answer<Var> {
    c.real("input")?.map(
        |x| scale * if x <= 0.0 { alpha * (rate * x).exp_m1() } else { x },
        move |x, g| g * scale * if x <= 0.0 { alpha * rate * (rate * x).exp() } else { 1.0 },
    )
}

pub(super) fn gelu(x: &Var, approximate: bool) -> Answer<Var> {
    if !approximate {
        let cdf = |x: f64| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
        return x.map(|x| x * cdf(x), move |x, g| g * (cdf(x) + x * (-0.5 * x * x).exp() / TAU.sqrt()));
    }
    const CUBIC: f64 = 0.044_715;
    let tanh = |x: f64| (FRAC_2_PI.sqrt() * (x + CUBIC * x.powi(3))).tanh();
    x.map(
        |x| 0.5 * x * (1.0 + tanh(x)),
        move |x, g| {
            let t = tanh(x);
            0.5 * g * (1.0 + t + x * (1.0 - t * t) * FRAC_2_PI.sqrt() * (1.0 + 3.0 * CUBIC * x * x))
        },
    )
}

fn silu(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    if x.dtype().is_complex() {
        return x.mul(&x.sigmoid()?);
    }
    c.real("input")?.map(|x| x * sigmoid(x), |x, g| g * sigmoid(x) * (1.0 + x * sigmoid(-x)))
}

fn mish(c: &Call) -> Answer<Var> {
    let gate = |x: f64| log1p_exp(x).tanh();
    c.real("input")?
        .map(|x| x * gate(x), move |x, g| g * (gate(x) + x * sigmoid(x) * (1.0 - gate(x).powi(2))))
}

fn softplus(c: &Call) -> Answer<Var> {
    let (beta, threshold): (f64, f64) = (c.get_or("beta", 1.0)?, c.get_or("threshold", 20.0)?);
    c.real("input")?.map(
        |x| if beta * x > threshold { x } else { log1p_exp(beta * x) / beta },
        move |x, g| if beta * x > threshold { g } else { g * sigmoid(beta * x) },
    )
}

fn hardswish(c: &Call) -> Answer<Var> {
    c.real("input")?.map(
        |x| x * hard_sigmoid(x),
        |x, g| match x {
            ..=-3.0 => 0.0,
            ..3.0 => g * (x / 3.0 + 0.5),
            _ => g,
        },
    )
}

/// Zero within `lambd` of zero. Outside, the soft form moves towards zero by as much.
fn shrink(c: &Call, soft: bool) -> Answer<Var> {
    let x = c.real("input")?;
    let lambd = c.rounded_like(&x, c.get_or("lambd", 0.5)?);
    require!(!soft || (0.0..f64::INFINITY).contains(&lambd), "`lambd` must be finite and not negative");
    let step = if soft { lambd } else { 0.0 };
    x.map(
        |x| if x.abs() <= lambd { 0.0 } else { x - step.copysign(x) },
        move |x, g| if x.abs() <= lambd { 0.0 } else { g },
    )
}

fn glu(c: &Call) -> Answer<Var> {
    let (x, dim) = (c.real("input")?, c.get_or("dim", -1)?);
    require!(x.size(dim)? % 2 == 0, "axis {dim} of {x} cannot be halved");
    x.part(x.axis(dim)?, 0, 2)?.mul(&x.part(x.axis(dim)?, 1, 2)?.sigmoid()?)
}

fn along_dim(c: &Call, normalize: fn(&Var, usize) -> Answer<Var>) -> Answer<Var> {
    let x = c.tensor("input")?;
    let implicit = if matches!(x.rank(), 0 | 1 | 3) { 0 } else { 1 };
    normalize(&x.cast(c.dtype()?.unwrap_or(x.dtype())), x.axis(c.optional("dim")?.unwrap_or(implicit))?)
}

fn gumbel_softmax(c: &Call) -> Answer<Var> {
    let x = c.real("logits")?;
    let axis = x.axis(c.get_or("dim", -1)?)?;
    let noise = c.context.draw(x.dtype(), x.shape(), &|u| -(-u.max(f64::MIN_POSITIVE).ln()).ln())?;
    let soft = x.add(&noise)?.over(c.get_or("tau", 1.0)?)?.softmax(axis)?;
    if !c.get_or("hard", false)? {
        return Ok(soft);
    }
    // Of equal maxima the first wins, so each is marked with its distance from the end.
    let countdown = Var::from_reals(DType::F64, x.shape(), (1..=x.numel()).rev().map(|i| i as f64).collect());
    let is_largest = |x: &Var| x.each_pair(&x.detach().max(&[axis])?, &|x, largest| f64::from(x == largest));
    Ok(is_largest(&is_largest(&soft)?.mul(&countdown)?)?.cast(soft.dtype()).passing_to(&soft))
}
