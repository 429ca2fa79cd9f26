//! Sorting, and the largest and smallest elements.

use super::arithmetic::reduced;
use super::*;

/// `max` or `min`: of two tensors, along an axis, or of all elements.
macro_rules! extreme {
    ($call:expr, $of_two:ident, $along:ident, $of_all:ident) => {{
        // In `max(a, b)` the second tensor stands where `dim` does.
        if let Some(other) = ["other", "dim"].into_iter().find(|name| $call.given(name).is_ok()) {
            let rank = $call.highest_rank(&["input", other])?;
            return ranked!(rank, D => Output::from($call.float::<D>("input")?.$of_two($call.float(other)?)).trimmed(rank));
        }
        ranked!($call.rank("input")?, D => match $call.get::<Option<i64>>("dim")? {
            None => Output::scalar($call.float::<D>("input")?.$of_all()),
            Some(axis) => {
                let (values, places) = with_axes::<D>($call)?.$along(axis);
                Ok((along($call, values)?, along($call, places)?).into())
            }
        })
    }};
}

pub const TABLE: Table = &[
    ("sort", |c| {
        ranked!(c.rank("input")?, D => {
            let (x, axis) = (with_axes::<D>(c)?, sorted_axis(c)?);
            Ok(if c.or("descending", false)? { x.sort_descending_with_indices(axis) } else { x.sort_with_indices(axis) }.into())
        })
    }),
    ("argsort", |c| {
        let (axis, descending) = (sorted_axis(c)?, c.or("descending", false)?);
        map_input!(c, |x| if descending { x.argsort_descending(axis) } else { x.argsort(axis) })
    }),
    ("topk", |c| {
        c.only("largest", true)?;
        c.value("sorted")?;
        ranked!(c.rank("input")?, D => Ok(with_axes::<D>(c)?.topk_with_indices(c.get("k")?, sorted_axis(c)?).into()))
    }),
    ("argmax", |c| along(c, map_input!(c, |x| x.argmax(c.get::<i64>("dim")?))?)),
    ("argmin", |c| along(c, map_input!(c, |x| x.argmin(c.get::<i64>("dim")?))?)),
    ("max", |c| extreme!(c, max_pair, max_dim_with_indices, max)),
    ("min", |c| extreme!(c, min_pair, min_dim_with_indices, min)),
];

fn with_axes<const D: usize>(c: &Call) -> Answer<Tensor<D>> {
    super::reshaping::with_axes(c, "input")
}

/// burn's sort is not stable.
fn sorted_axis(c: &Call) -> Answer<i64> {
    c.only("stable", false)?;
    c.or("dim", -1)
}

fn along(c: &Call, output: impl Into<Output>) -> Answer<Output> {
    reduced(output.into(), &[c.get("dim")?], c.rank("input")?, c.or("keepdim", false)?)
}
