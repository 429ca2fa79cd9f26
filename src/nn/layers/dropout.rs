//! Dropout: the kinds differ in which elements fall together, and in what takes their place.

use super::prelude::*;

/// The value at which SELU saturates, negated.
const SATURATION: f64 = 1.758_099_340_847_376_6;

pub(super) fn register(r: &mut Registry) {
    r.layer("Dropout", "dropout", |c| dropout(c, &c.tensor("input")?, rate(c, true)?, None));
    r.layer("Dropout1d", "dropout1d", |c| {
        let x = c.tensor("input")?;
        x.require_rank(&[2, 3])?;
        dropout(c, &x, rate(c, true)?, Some(x.rank() - 1))
    });
    r.layer("Dropout2d", "dropout2d", |c| dropout(c, &c.tensor("input")?, rate(c, true)?, Some(2)));
    r.layer("Dropout3d", "dropout3d", |c| {
        let x = c.tensor("input")?;
        dropout(c, &x, rate(c, true)?, Some(if x.rank() == 5 { 2 } else { 1 }))
    });
    r.layer("AlphaDropout", "alpha_dropout", |c| alpha_dropout(c, None)).built_by(ignore_inplace);
    r.layer("FeatureAlphaDropout", "feature_alpha_dropout", |c| alpha_dropout(c, Some(2)))
        .built_by(ignore_inplace);
}

/// PyTorch's alpha dropout modules take `inplace` but do not pass it on.
fn ignore_inplace(m: &mut Builder) -> Answer<()> {
    m.take_flag("inplace", false).map(drop)
}

pub(super) fn probability(args: &Operands, name: &str, default: f64) -> Answer<f64> {
    let p = args.get_or(name, default)?;
    require!((0.0..=1.0).contains(&p), "`{name}` must be between 0 and 1, not {p}");
    Ok(p)
}

/// The share that is dropped: none, unless training.
fn rate(c: &Call, training_by_default: bool) -> Answer<f64> {
    let p = probability(c, "p", 0.5)?;
    Ok(if c.get_or("training", training_by_default)? { p } else { 0.0 })
}

/// Ones for what is kept: one draw for each element, or for each index of the first `leading` axes.
fn mask(c: &Call, x: &Var, p: f64, leading: Option<usize>) -> Answer<Var> {
    require!(x.is_real(), "expected real floating numbers, found {x}");
    let leading = leading.unwrap_or(x.rank());
    require!(leading <= x.rank(), "expected {leading} or more axes, found {x}");
    let shape = [&x.shape()[..leading], &vec![1; x.rank() - leading]].concat();
    c.context.draw(x.dtype(), &shape, &|u| f64::from(u >= p))
}

pub(super) fn dropout(c: &Call, x: &Var, p: f64, leading: Option<usize>) -> Answer<Var> {
    match p {
        _ if p == 0.0 || x.numel() == 0 => Ok(x.clone()),
        1.0 => x.scale(0.0),
        _ => x.mul(&mask(c, x, p, leading)?.over(1.0 - p)?),
    }
}

/// Drops to SELU's saturation, then restores the mean and variance of a standardized input.
fn alpha_dropout(c: &Call, leading: Option<usize>) -> Answer<Var> {
    let (x, p) = (c.tensor("input")?, rate(c, false)?);
    if p == 0.0 || p == 1.0 || x.numel() == 0 {
        return dropout(c, &x, p, leading);
    }
    let (kept, gain) =
        (mask(c, &x, p, leading)?, ((SATURATION.powi(2) * p + 1.0) * (1.0 - p)).sqrt().recip());
    x.mul(&kept.scale(gain)?)?.add(&kept.each(&|kept| SATURATION * gain * (kept - 1.0 + p)))
}
