//! Sorting, and the largest and smallest elements with their places.

use super::*;
use crate::catalog::Entry;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("sort(input, dim=-1, descending=False, *, stable=False)", |given| {
            with_indices(&sorted(given)?)
        }),
        function("argsort(input, dim=-1, descending=False, *, stable=False)", |given| {
            sorted(given)?.typed(DType::I64).value()
        }),
        function("topk(input, k, dim=-1, largest=True, sorted=True)", topk),
        function("argmax(input, dim=None, keepdim=False)", place_of_extreme),
        function("argmin(input, dim=None, keepdim=False)", place_of_extreme),
        function("max(input, dim=None, keepdim=False, *, other)", extreme).domain(keeps_only_named_axis),
        function("min(input, dim=None, keepdim=False, *, other)", extreme).domain(keeps_only_named_axis),
    ]
}

/// A call whose output is in an order that PyTorch does not wholly promise.
#[derive(Clone, Copy)]
pub(crate) struct Ranking {
    pub axis: usize,
    /// Whether only equal elements may change places.
    pub is_sorted: bool,
}

impl Entry {
    pub(crate) fn ranking(&self, call: &Args) -> Option<Ranking> {
        (["sort", "argsort", "topk"].contains(&self.name) && call.get("stable") != Ok(true)).then_some(())?;
        let given = Given::new(self, &Args::default(), call, DType::F64).ok()?;
        let axis = given.axis("dim", &given.at_least("input", 1).ok()?).ok()?;
        Some(Ranking { axis, is_sorted: call.get("sorted") != Ok(false) })
    }
}

fn with_indices(values: &Shaped) -> Answer<Value> {
    Ok((values.value()?, values.typed(DType::I64).value()?).into())
}

fn sorted(given: &Given) -> Answer<Shaped> {
    let input = given.tensor("input")?;
    given.axis("dim", &input).map(|_| input)
}

fn topk(given: &Given) -> Answer<Value> {
    let (input, k) = (given.tensor("input")?, given.get::<Size>("k")?);
    let axis = given.axis("dim", &input)?;
    require!((0..=input.size(axis)).contains(&k), "axis {axis} of {input} does not have {k} elements");
    with_indices(&input.with_size(axis, k)?.to()?)
}

/// Without the axis `dim`, or without all if there is none.
fn reduced(given: &Given) -> Answer<Shaped> {
    let input = given.tensor("input")?;
    let axes = if given.has("dim") { vec![given.axis("dim", &input)?] } else { (0..input.rank()).collect() };
    require!(axes.iter().all(|&axis| input.size(axis) > 0), "{input} has no element along the axes {axes:?}");
    Ok(input.reduced(&axes, given.flag("keepdim")?))
}

fn place_of_extreme(given: &Given) -> Answer<Value> {
    reduced(given)?.typed(DType::I64).value()
}

/// The name of a second tensor. In `max(a, b)` it stands where `dim` does.
fn other_operand(given: &Given) -> Option<&'static str> {
    ["other", "dim"].into_iter().find(|name| matches!(given.lookup(name), Some(Value::Tensor(_))))
}

fn extreme(given: &Given) -> Answer<Value> {
    match other_operand(given) {
        Some(other) => arithmetic::combined(given, &["input", other])?.value(),
        None if given.has("dim") => with_indices(&reduced(given)?),
        None => reduced(given)?.value(),
    }
}

/// PyTorch has no signature that takes `keepdim` without an axis, or an axis with a second tensor.
fn keeps_only_named_axis(given: &Given) -> Answer<bool> {
    let has_axis = matches!(given.lookup("dim"), Some(Value::Int(_)));
    Ok(if has_axis {
        !given.has("other")
    } else {
        given.call.values.len() <= 1 + usize::from(other_operand(given).is_some())
    })
}
