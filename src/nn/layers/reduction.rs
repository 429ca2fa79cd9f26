//! Sums, means, variances and maxima.

use super::prelude::*;

pub(super) fn register(r: &mut Registry) {
    r.function("sum", |c| {
        reduce(c, &|x, axes| {
            if x.dtype().is_floating() || c.dtype()?.is_some() {
                x.sum(axes)
            } else {
                x.cast(DType::I64).sum(axes)
            }
        })
    });
    r.function("mean", |c| reduce(c, &|x, axes| floating(x)?.mean(axes)));
    r.function("var", |c| reduce(c, &|x, axes| variance(c, floating(x)?, axes)));
    r.function("amax", |c| {
        reduce(c, &|x, axes| {
            require!(
                !x.dtype().is_complex() && x.extent(axes) > 0,
                "{x} has no maximum over the axes {axes:?}"
            );
            x.max(axes)
        })
    });
}

fn floating(x: &Var) -> Answer<&Var> {
    require!(x.dtype().is_floating(), "expected floating numbers, found {x}");
    Ok(x)
}

/// The axes that `dims` names: all of them, if it names none.
pub(super) fn axes(x: &Var, dims: Option<Vec<i64>>) -> Answer<Vec<usize>> {
    let axes = dims.iter().flatten().map(|&dim| x.axis(dim)).collect::<Answer<Vec<_>>>()?;
    require!(axes.is_empty() || x.rank() <= 64, "axes can be chosen among at most 64");
    require!((0..axes.len()).all(|i| !axes[..i].contains(&axes[i])), "an axis is repeated in {axes:?}");
    Ok(if axes.is_empty() { x.all_axes() } else { axes })
}

fn reduce(c: &Call, reduction: &dyn Fn(&Var, &[usize]) -> Answer<Var>) -> Answer<Var> {
    let x = c.tensor("input")?;
    // In `var(x, False)`, what stands in the place of `dim` is `unbiased`.
    let axes = axes(
        &x,
        if c.get::<Value>("dim").is_ok_and(|dim| matches!(dim, Value::Bool(_))) {
            None
        } else {
            c.optional("dim")?
        },
    )?;
    let reduced = reduction(&x.cast(c.dtype()?.unwrap_or(x.dtype())), &axes)?;
    if c.get_or("keepdim", false)? { Ok(reduced) } else { reduced.without(&axes) }
}

fn variance(c: &Call, x: &Var, axes: &[usize]) -> Answer<Var> {
    let unbiased = match c.get_or("dim", Value::None)? {
        Value::Bool(unbiased) => Some(unbiased),
        _ => c.optional("unbiased")?,
    };
    let correction: Option<f64> = c.optional("correction")?;
    require!(unbiased.is_none() || correction.is_none(), "give `unbiased` or `correction`, not both");
    let freedom = x.extent(axes) as f64 - correction.or(unbiased.map(f64::from)).unwrap_or(1.0);
    let deviation = x.centered(axes)?.abs()?;
    deviation.mul(&deviation)?.sum(axes)?.over(freedom.max(0.0))
}
