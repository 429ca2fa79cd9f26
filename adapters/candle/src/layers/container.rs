//! Modules that hold others.

use candle_nn::Module;
use candle_nn::ops::Identity;
use nnparity::{FaultKind, Map, ModuleArg};

use super::*;

pub(super) const MAPPINGS: &[Mapping] =
    &[("Identity", |g| Ok(Identity::new().forward(&g.input()?)?)), ("Sequential", sequential)];

fn sequential(g: &Given) -> Result<Tensor> {
    let mut sequence = candle_nn::seq();
    for (key, module) in layers(g)? {
        let Some((_, compute)) = by_name(&SINGLE).find(|(name, _)| *name == module.name) else {
            return lacks(format_args!("`{}`", module.name));
        };
        let inner = Given { name: module.name, args: module.args, weights: g.weights.pp(key), ..g.clone() };
        sequence = sequence.add(move |input: &Tensor| {
            let tensors = [("input".to_owned(), input.clone())].into();
            compute(&Given { tensors, ..inner.clone() }).map_err(|error| match error.0.kind {
                FaultKind::Unsupported => candle_core::Error::msg(format!("unsupported: {}", error.0)),
                _ => candle_core::Error::msg(error.0),
            })
        });
    }
    Ok(sequence.forward(&g.input()?)?)
}

/// The layers by position, or by key if they come in one mapping.
fn layers(g: &Given) -> Result<Map<ModuleArg>> {
    if let Ok(named) = g.args.get("0") {
        return Ok(named);
    }
    let positions = g.args.iter().map(|(name, _)| name).filter(|name| *name != "input");
    positions.map(|position| Ok((position.to_owned(), g.get(position)?))).collect()
}
