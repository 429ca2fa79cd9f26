//! Reductions along axes, and running ones.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("sum(input, dim=None, keepdim=False, *, dtype=None)", sum).domain(keeps_named_axes),
        function("mean(input, dim=None, keepdim=False, *, dtype=None)", |given| {
            converted(given, &reduced(given)?)?.value()
        })
        .domain(keeps_named_axes),
        function("var(input, dim=None, ~unbiased=True, keepdim=False, *, correction=1)", var)
            .domain(has_freedom),
        function("amax(input, dim=None, keepdim=False)", |given| reduced(given)?.value()),
        function("logsumexp(input, dim, keepdim=False)", |given| floating(given, &reduced(given)?).value())
            .domain(|given| Ok(!given.get::<Vec<Size>>("dim")?.is_empty())),
        function("cumsum(input, dim, *, dtype=None)", running),
        // After a cast, PyTorch's gradient is wrong for a complex input, and NaN where the product overflows.
        function("cumprod(input, dim, *, dtype=None)", running).domain(|given| Ok(!given.has("dtype"))),
    ]
}

/// No axes means all of them.
fn reduced(given: &Given) -> Answer<Shaped> {
    let (input, dims) = (given.tensor("input")?, given.optional::<Vec<Size>>("dim")?.unwrap_or_default());
    let axes = if dims.is_empty() {
        (0..input.rank()).collect()
    } else {
        shaped::distinct_axes(&dims, input.rank())?
    };
    Ok(input.reduced(&axes, given.flag("keepdim")?))
}

fn sum(given: &Given) -> Answer<Value> {
    let sum = reduced(given)?;
    converted(given, &sum.typed(shaped::promote(sum.dtype, DType::I64)))?.value()
}

fn running(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    given.axis("dim", &input)?;
    converted(given, &input.typed(shaped::promote(input.dtype, DType::I64)))?.value()
}

fn var(given: &Given) -> Answer<Value> {
    // In `var(input, False)` the second argument is `unbiased`.
    let whole = matches!(given.get("dim")?, Value::Bool(_));
    let variance = if whole { given.tensor("input")?.resized(&[])?.to()? } else { reduced(given)? };
    variance.typed(variance.dtype.real()).value()
}

/// With no degree of freedom PyTorch warns, and gives an infinite variance a gradient that may be finite.
fn has_freedom(given: &Given) -> Answer<bool> {
    let count = given.tensor("input")?.numel() / var(given)?.to::<Shaped>()?.numel().max(1);
    Ok(count as f64 > given.optional("correction")?.unwrap_or(1.0))
}

/// PyTorch has no signature that takes `keepdim` without `dim`.
fn keeps_named_axes(given: &Given) -> Answer<bool> {
    Ok(given.has("dim") || !given.call.values.contains_key("keepdim"))
}
