//! Reading and writing elements at places that a tensor gives.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("gather(input, dim, index, *, sparse_grad=False)", |given| {
            given.tensor("input")?.resized(&[&fitting_index(given)?.shape])
        })
        .domain(is_in_range),
        function("scatter(input, dim, index, src, *, value, ~reduce=None)", scatter)
            .domain(|given| Ok(has_backward_pass(given)? && writes_each_place_once(given)?)),
        function("scatter_add(input, dim, index, src)", scatter).domain(has_backward_pass),
        function("index_select(input, dim, index)", index_select).domain(is_in_range),
        function("index_add(input, dim, index, source, *, alpha=1)", index_add).domain(is_in_range),
        function("nonzero(input, *, as_tuple=False)", |_| Err(shaped::depends_on_data("`nonzero`"))),
    ]
}

/// An index with one place for each element. It may be smaller than the input along any other axis.
fn fitting_index(given: &Given) -> Answer<Shaped> {
    let (input, index) = (given.tensor("input")?, given.tensor("index")?);
    let axis = given.axis("dim", &input)?;
    let fits = index.rank().max(1) == input.rank().max(1)
        && (0..index.rank()).all(|other| other == axis || index.size(other) <= input.size(other));
    require!(fits || index.numel() == 0, "the index {index} does not fit {input} along axis {axis}");
    Ok(index)
}

fn scatter(given: &Given) -> Answer<Value> {
    let index = fitting_index(given)?;
    require!(given.has("src") != given.has("value"), "give one of `src` and `value`");
    if let Some(source @ Value::Tensor(_)) = given.lookup("src") {
        let source: Shaped = source.to()?;
        let fits = source.rank().max(1) == index.rank().max(1)
            && (0..index.rank()).all(|axis| index.size(axis) <= source.size(axis));
        require!(fits || index.numel() == 0, "the source {source} does not cover the index {index}");
    }
    like_input(given)
}

fn index_select(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    input.with_size(given.axis("dim", &input)?, given.ranked("index", &[0, 1])?.numel())
}

fn index_add(given: &Given) -> Answer<Value> {
    given.expect_shape("source", &index_select(given)?.to::<Shaped>()?.shape)?;
    like_input(given)
}

fn is_in_range(given: &Given) -> Answer<bool> {
    let input = given.tensor("input")?;
    let size = input.size(given.axis("dim", &input)?) as f64;
    Ok(given.get::<Tensor>("index")?.reals().iter().all(|place| (0.0..size).contains(place)))
}

/// PyTorch's backward pass fails with `reduce`, and for a source that is larger than the index.
fn has_backward_pass(given: &Given) -> Answer<bool> {
    let shape = given.tensor("index")?.shape;
    let is_whole = given.tensor("src").map_or(true, |source| source.shape == shape);
    Ok(is_in_range(given)? && is_whole && !given.has("reduce"))
}

/// Of two writes to one place, either may win.
fn writes_each_place_once(given: &Given) -> Answer<bool> {
    let (index, places) = (given.tensor("index")?, given.get::<Tensor>("index")?.reals());
    let axis = given.axis("dim", &index)?;
    let inner = product(index.shape.get(axis + 1..).unwrap_or_default()) as usize;
    let (block, mut seen) = (inner * index.size(axis) as usize, std::collections::HashSet::new());
    Ok(places.iter().enumerate().all(|(at, &place)| seen.insert((at / block, at % inner, place as i64))))
}
