//! Normalization layers.

use candle_core::{DType, Device};
use candle_nn::{BatchNormConfig, LayerNormConfig, Module, ModuleT, VarBuilder, VarMap};

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("BatchNorm1d BatchNorm2d BatchNorm3d batch_norm", batch_norm),
    ("GroupNorm group_norm", group_norm),
    ("LayerNorm layer_norm", layer_norm),
    ("RMSNorm rms_norm", rms_norm),
];

/// Whether there is a weight and a bias. A module says so with options, a function with tensors.
fn affine(g: &Given, option: &str) -> Result<(bool, bool)> {
    if !g.is_module() {
        return Ok((g.has("weight"), g.has("bias")));
    }
    let weight = g.get_or(option, true)?;
    Ok((weight, weight && g.get_or("bias", true)?))
}

/// candle's layers always have their tensors. Where PyTorch's have none, the initial ones change nothing.
fn weights_or_initial(g: &Given, has_weights: bool) -> VarBuilder<'static> {
    if has_weights {
        g.weights.clone()
    } else {
        VarBuilder::from_varmap(&VarMap::new(), g.dtype(), &Device::Cpu)
    }
}

/// Without state, PyTorch takes any number of channels.
fn channels(g: &Given, option: &str, has_state: bool) -> Result<usize> {
    Ok(g.optional(option)?.filter(|_| has_state).map_or(g.input()?.dim(1), Ok)?)
}

fn batch_norm(g: &Given) -> Result<Tensor> {
    let (weight, bias) = affine(g, "affine")?;
    let (has_statistics, is_training) = if g.is_module() {
        let tracks = g.get_or("track_running_stats", true)?;
        (tracks, g.is_training || !tracks)
    } else {
        (g.has("running_mean") && g.has("running_var"), g.get_or("training", false)?)
    };
    require(weight == bias, "batch norm with a weight or a bias alone")?;
    require(has_statistics || (is_training && !weight), "batch norm without running statistics")?;
    let is_cumulative = g.args.get::<Value>("momentum").is_ok_and(|momentum| momentum == Value::None);
    require(!is_cumulative, "cumulative average")?;
    let default = BatchNormConfig::default();
    let config = BatchNormConfig {
        eps: g.get_or("eps", default.eps)?,
        momentum: g.get_or("momentum", default.momentum)?,
        affine: weight,
        ..default
    };
    let channels = channels(g, "num_features", has_statistics)?;
    let layer = candle_nn::batch_norm(channels, config, weights_or_initial(g, has_statistics))?;
    Ok(layer.forward_t(&g.input()?, is_training)?)
}

fn group_norm(g: &Given) -> Result<Tensor> {
    let (weight, bias) = affine(g, "affine")?;
    require(weight == bias, "group norm with a weight or a bias alone")?;
    let channels = channels(g, "num_channels", weight)?;
    let groups = g.get("num_groups")?;
    let layer =
        candle_nn::group_norm(groups, channels, g.get_or("eps", 1e-5)?, weights_or_initial(g, weight))?;
    let input = g.input()?;
    Ok(if input.rank() == 2 {
        layer.forward(&input.unsqueeze(2)?)?.squeeze(2)?
    } else {
        layer.forward(&input)?
    })
}

fn width(g: &Given) -> Result<usize> {
    match g.get::<Vec<usize>>("normalized_shape")?[..] {
        [width] => Ok(width),
        _ => lacks("norm over several axes"),
    }
}

fn layer_norm(g: &Given) -> Result<Tensor> {
    let (weight, bias) = affine(g, "elementwise_affine")?;
    require(weight || !bias, "layer norm with a bias alone")?;
    let default = LayerNormConfig::default();
    // In candle, `affine` means the bias alone.
    let config = LayerNormConfig { eps: g.get_or("eps", default.eps)?, affine: bias, ..default };
    Ok(candle_nn::layer_norm(width(g)?, config, weights_or_initial(g, weight))?.forward(&g.input()?)?)
}

fn rms_norm(g: &Given) -> Result<Tensor> {
    let (weight, _) = affine(g, "elementwise_affine")?;
    let eps = g.get_or("eps", if g.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() })?;
    Ok(candle_nn::rms_norm(width(g)?, eps, weights_or_initial(g, weight))?.forward(&g.input()?)?)
}
