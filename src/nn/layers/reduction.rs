//! Sums, means, variances and maxima, and running sums and products.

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
    r.function("logsumexp", |c| {
        c.operand("dim")?;
        reduce(&c.with_tensor("input", super::activation::floating(c)?), &logsumexp)
    });
    r.function("cumsum", |c| running(c, Var::add));
    r.function("cumprod", |c| running(c, Var::mul));
}

fn logsumexp(x: &Var, axes: &[usize]) -> Answer<Var> {
    let shift = x.detach().max(axes)?.each(&|largest| if largest.is_infinite() { 0.0 } else { largest });
    let result = x.detach().sub(&shift)?.exp()?.sum(axes)?.log()?.add(&shift)?;
    let shares = x.detach().sub(&result)?.exp()?.conj();
    Ok(result.backward(x, move |g| g.mul(&shares)))
}

/// In each round an element takes in the one that is twice as far before it as in the last.
fn running(c: &Call, combine: fn(&Var, &Var) -> Answer<Var>) -> Answer<Var> {
    let x = c.tensor("input")?;
    let dtype = c.dtype()?.unwrap_or(if x.dtype().is_floating() { x.dtype() } else { DType::I64 });
    let axis = x.axis(c.get("dim")?)?;
    let (mut totals, length) = (x.cast(dtype).cast(dtype.widened()), x.extent(&[axis]));
    for distance in (0..).map(|round| 1 << round).take_while(|&distance| distance < length) {
        let rest = length - distance;
        let later = combine(&totals.narrow(axis, distance, rest)?, &totals.narrow(axis, 0, rest)?)?;
        totals = Var::cat(&[totals.narrow(axis, 0, distance)?, later], axis)?;
    }
    Ok(totals.cast(dtype))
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
