//! Reading and writing at places that a tensor gives.

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("gather", |g| Ok(g.input()?.gather(&g.tensor("index")?, axis(g)?)?)),
    ("scatter", |g| {
        g.without(&["value", "reduce"])?;
        Ok(g.input()?.scatter(&whole_index(g)?, &g.tensor("src")?, axis(g)?)?)
    }),
    ("scatter_add", |g| Ok(g.input()?.scatter_add(&whole_index(g)?, &g.tensor("src")?, axis(g)?)?)),
    ("index_select", |g| Ok(g.input()?.index_select(&places(g)?, axis(g)?)?)),
    ("index_add", |g| {
        g.only(&["alpha"], 1.0)?;
        Ok(g.input()?.index_add(&places(g)?, &g.tensor("source")?, axis(g)?)?)
    }),
];

fn axis(g: &Given) -> Result<usize> {
    g.axis(g.get("dim")?)
}

fn whole_index(g: &Given) -> Result<Tensor> {
    let (input, index, axis) = (g.input()?, g.tensor("index")?, axis(g)?);
    let is_whole = index.dims().iter().zip(input.dims()).enumerate().all(|(at, (a, b))| at == axis || a >= b);
    require(is_whole && index.elem_count() >= g.tensor("src")?.elem_count(), "scatter with a smaller index")?;
    Ok(index)
}

fn places(g: &Given) -> Result<Tensor> {
    let index = g.tensor("index")?;
    require(index.rank() > 0, "scalar index")?;
    Ok(index)
}
