//! Optimisers. Unlike a layer, each is made once and kept between calls.

use candle_core::Var;
use candle_core::backprop::GradStore;
use candle_nn::{AdamW, Optimizer, ParamsAdamW, SGD};

use super::*;
use crate::to_candle;

pub(super) fn with_optimizers(port: Port) -> Port {
    let port = with::<SGD>(port, "SGD", |g| {
        g.only(&["momentum", "weight_decay"], 0.0)?;
        g.only(&["nesterov"], false)?;
        g.get_or("lr", 1e-3)
    });
    with::<AdamW>(port, "AdamW", |g| {
        g.only(&["amsgrad"], false)?;
        let [beta1, beta2] = g.get_or("betas", [0.9, 0.999])?;
        let (lr, eps) = (g.get_or("lr", 1e-3)?, g.get_or("eps", 1e-8)?);
        Ok(ParamsAdamW { lr, beta1, beta2, eps, weight_decay: g.get_or("weight_decay", 0.01)? })
    })
}

fn with<O: Optimizer + 'static>(
    port: Port,
    name: &'static str,
    config: fn(&Given) -> Result<O::Config>,
) -> Port {
    port.model_mut(
        name,
        |cx, weights| {
            require(cx.state_names() == ["param"], "way to load an optimiser's state")?;
            Ok((Var::from_tensor(&to_candle(&cx.state("param")?)?)?, weights, None))
        },
        move |(param, weights, kept), call| {
            let given = Given::new(name, call, weights)?;
            given.only(&["maximize"], false)?;
            let optimizer = match kept {
                Some(optimizer) => optimizer,
                None => kept.insert(O::new(vec![param.clone()], config(&given)?)?),
            };
            let mut gradients = GradStore::default();
            gradients.insert(param, given.tensor("grad")?);
            optimizer.step(&gradients)?;
            Ok(param.as_detached_tensor())
        },
    )
}
