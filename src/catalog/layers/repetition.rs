//! Operations that turn, shift or repeat a tensor along its axes.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("flip(input, *dims)", |given| {
            let input = given.tensor("input")?;
            shaped::distinct_axes(&given.sequence::<Size>("dims")?, input.rank())?;
            input.value()
        }),
        function("roll(input, shifts, dims=None)", roll),
        function("tile(input, *dims)", tile),
        function("repeat_interleave(input, repeats, dim=None, *, output_size=None)", repeat_interleave)
            .domain(has_fitting_counts),
        function("meshgrid(*tensors, indexing=None)", meshgrid),
    ]
}

fn roll(given: &Given) -> Answer<Value> {
    let (input, shifts) = (given.tensor("input")?, given.get::<Vec<Size>>("shifts")?);
    let dims: Vec<Size> = given.optional("dims")?.unwrap_or_default();
    require!(shifts.len() == dims.len().max(1), "the shifts {shifts:?} do not go with the axes {dims:?}");
    dims.into_iter().try_for_each(|dim| shaped::axis(dim, input.rank()).map(drop))?;
    input.value()
}

fn tile(given: &Given) -> Answer<Value> {
    let (input, counts) = (given.tensor("input")?, given.sequence::<Size>("dims")?);
    let rank = input.rank().max(counts.len());
    let padded = |sizes: &[Size]| [&vec![1; rank - sizes.len()], sizes].concat();
    let pairs = padded(&input.shape).into_iter().zip(padded(&counts));
    input.resized(&[&pairs.map(|(size, count)| product(&[size, count])).collect::<Vec<_>>()])
}

/// The input, flattened unless `dim` is given, and the axis that is repeated.
fn repeated(given: &Given) -> Answer<(Shaped, usize)> {
    if !given.has("dim") {
        let input = given.tensor("input")?;
        return Ok((Shaped { shape: vec![input.numel()], ..input }, 0));
    }
    let input = given.at_least("input", 1)?;
    given.axis("dim", &input).map(|axis| (input, axis))
}

fn repeat_interleave(given: &Given) -> Answer<Value> {
    let ((input, axis), promised) = (repeated(given)?, given.optional::<Size>("output_size")?);
    let size = match given.lookup("repeats") {
        Some(Value::Int(count)) => product(&[input.size(axis), (*count).into()]),
        _ => promised.ok_or_else(|| shaped::depends_on_data("counts given as a tensor"))?,
    };
    require!(promised.is_none_or(|promised| promised == size), "`output_size` must be {size}");
    input.with_size(axis, size)
}

fn has_fitting_counts(given: &Given) -> Answer<bool> {
    let Ok(counts) = given.get::<Tensor>("repeats") else { return Ok(true) };
    let (input, axis) = repeated(given)?;
    Ok([1, input.size(axis)].contains(&(counts.numel() as Size)) && !given.has("output_size"))
}

fn meshgrid(given: &Given) -> Answer<Value> {
    let vectors: Vec<Shaped> = given.get("tensors")?;
    require!(!vectors.is_empty() && vectors.iter().all(|one| one.rank() <= 1), "`tensors` must be vectors");
    let mut shape: Vec<Size> = vectors.iter().map(Shaped::numel).collect();
    if given.has("indexing") && given.choice("indexing", &["ij", "xy"])? == "xy" && shape.len() > 1 {
        shape.swap(0, 1);
    }
    vectors.iter().map(|vector| vector.resized(&[&shape])).collect::<Answer<_>>().map(Value::Tuple)
}
