//! Padding with zeros, or with the edge.

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("ZeroPad1d ZeroPad2d ZeroPad3d", |g| pad(g, &amounts(g)?, Tensor::pad_with_zeros)),
    ("ReplicationPad1d ReplicationPad2d ReplicationPad3d", |g| pad(g, &amounts(g)?, Tensor::pad_with_same)),
    ("pad", |g| {
        g.only(&["value"], 0.0)?;
        match g.get_or("mode", "constant".to_owned())?.as_str() {
            "constant" => pad(g, &g.get::<Vec<_>>("pad")?, Tensor::pad_with_zeros),
            "replicate" => pad(g, &g.get::<Vec<_>>("pad")?, Tensor::pad_with_same),
            other => lacks(format_args!("`{other}` padding")),
        }
    }),
];

fn amounts(g: &Given) -> Result<Vec<usize>> {
    g.get::<usize>("padding").map(|all| vec![all; 2 * g.spatial_axes()]).or_else(|_| g.get("padding"))
}

/// `amounts` are pairs, from the last axis backwards.
fn pad(
    g: &Given,
    amounts: &[usize],
    along: fn(&Tensor, usize, usize, usize) -> candle_core::Result<Tensor>,
) -> Result<Tensor> {
    let (pairs, []) = amounts.as_chunks() else { return lacks("padding that is not in pairs") };
    let mut axes = pairs.iter().zip(1..);
    axes.try_fold(g.input()?, |x, (&[before, after], from_end)| {
        Ok(along(&x, g.axis(-from_end)?, before, after)?)
    })
}
