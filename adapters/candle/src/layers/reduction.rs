//! Reductions.

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("sum", |g| over_axes(g, Tensor::sum, Tensor::sum_keepdim)),
    ("mean", |g| over_axes(g, Tensor::mean, Tensor::mean_keepdim)),
    ("amax", |g| over_one_axis(g, Tensor::max, Tensor::max_keepdim)),
    ("logsumexp", |g| {
        g.only(&["keepdim"], false)?;
        Ok(g.input()?.log_sum_exp(axes(g)?)?)
    }),
    ("cumsum", |g| {
        g.without(&["dtype"])?;
        Ok(g.input()?.cumsum(g.axis(g.get("dim")?)?)?)
    }),
    ("var", |g| {
        g.only(&["correction"], 1.0)?;
        g.only(&["unbiased"], true)?;
        require(!(g.has("correction") && g.has("unbiased")), "call for these options together")?;
        over_one_axis(g, Tensor::var, Tensor::var_keepdim)
    }),
];

type Reduce<Axes> = fn(&Tensor, Axes) -> candle_core::Result<Tensor>;

/// Naming no axis means all of them.
fn axes(g: &Given) -> Result<Vec<usize>> {
    g.without(&["dtype"])?;
    let named: Vec<i64> = g.get_or("dim", Vec::new())?;
    if named.is_empty() {
        return Ok((0..g.input()?.rank()).collect());
    }
    named.into_iter().map(|index| g.axis(index)).collect()
}

fn over_axes(g: &Given, dropping: Reduce<Vec<usize>>, keeping: Reduce<Vec<usize>>) -> Result<Tensor> {
    let reduce = if g.get_or("keepdim", false)? { keeping } else { dropping };
    Ok(reduce(&g.input()?, axes(g)?)?)
}

pub(super) fn over_one_axis(g: &Given, dropping: Reduce<usize>, keeping: Reduce<usize>) -> Result<Tensor> {
    match (&axes(g)?[..], g.get_or("keepdim", false)?) {
        (&[axis], true) => Ok(keeping(&g.input()?, axis)?),
        (&[axis], false) => Ok(dropping(&g.input()?, axis)?),
        (_, false) if !g.has("dim") => Ok(dropping(&g.input()?.flatten_all()?, 0)?),
        _ => lacks(format_args!("`{}` over several axes", g.name)),
    }
}
