//! Element-wise tensor operations.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("add(input, other, *, alpha=1)", binary),
        function("sub(input, other, *, alpha=1)", binary),
        function("mul(input, other)", binary),
        function("div(input, other, *, rounding_mode=None)", div),
        function("pow(input, exponent)", |given| combined(given, &["input", "exponent"])?.value()),
        function("neg(input)", like_input),
        function("abs(input)", |given| given.tensor("input").and_then(|x| x.typed(x.dtype.real()).value())),
        function("exp(input)", floating_input),
        function("log(input)", floating_input),
        function("sqrt(input)", floating_input),
        function("rsqrt(input)", floating_input),
        function("sin(input)", floating_input),
        function("cos(input)", floating_input),
        function("erf(input)", floating_input),
        function("clamp(input, min=None, max=None)", clamp),
        function("where(condition, input, other)", select),
        function("masked_fill(input, mask, value)", masked_fill),
        function("tril(input, diagonal=0)", |given| given.at_least("input", 2)?.value()),
        function("triu(input, diagonal=0)", |given| given.at_least("input", 2)?.value()),
    ]
}

pub(super) fn floating_input(given: &Given) -> Answer<Value> {
    floating(given, &given.tensor("input")?).value()
}

/// The broadcast shape and promoted type of these arguments, which may be plain numbers.
pub(super) fn combined(given: &Given, names: &[&str]) -> Answer<Shaped> {
    let mut numbers = DType::Bool;
    let mut tensors: Option<Shaped> = None;
    for name in names {
        match given.get(name)? {
            Value::Bool(_) => {}
            Value::Int(_) => numbers = shaped::promote(numbers, DType::I64),
            Value::Float(_) => numbers = given.dtype.real(),
            _ => {
                let next = given.tensor(name)?;
                tensors = Some(tensors.map_or(Ok(next.clone()), |earlier| earlier.with(&next))?);
            }
        }
    }
    let tensors = tensors.unwrap_or(Shaped { dtype: numbers, shape: Vec::new() });
    Ok(tensors.typed(shaped::promote_weakly(tensors.dtype, numbers)))
}

fn binary(given: &Given) -> Answer<Value> {
    combined(given, &["input", "other"])?.value()
}

fn div(given: &Given) -> Answer<Value> {
    let quotient = combined(given, &["input", "other"])?;
    if given.has("rounding_mode") { quotient.value() } else { floating(given, &quotient).value() }
}

fn clamp(given: &Given) -> Answer<Value> {
    let bounds: Vec<_> = ["min", "max"].into_iter().filter(|name| given.has(name)).collect();
    require!(!bounds.is_empty(), "one of `min` and `max` must be given");
    combined(given, &[&["input"], &bounds[..]].concat())?.value()
}

fn select(given: &Given) -> Answer<Value> {
    let chosen = combined(given, &["input", "other"])?;
    chosen.resized(&[&broadcast(&given.tensor("condition")?.shape, &chosen.shape)?])
}

fn masked_fill(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    input.resized(&[&broadcast(&input.shape, &given.tensor("mask")?.shape)?])
}
