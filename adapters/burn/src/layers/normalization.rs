//! Normalisation.

use burn::module::{Param, ParamId};
use burn::nn::*;
use burn::tensor::module;

use super::*;

pub const TABLE: Table = &[
    ("BatchNorm1d", |c| batch(c, &[2, 3])),
    ("BatchNorm2d", |c| batch(c, &[4])),
    ("BatchNorm3d", |c| batch(c, &[5])),
    ("InstanceNorm1d", instance::<3>),
    ("InstanceNorm2d", instance::<4>),
    ("InstanceNorm3d", instance::<5>),
    ("GroupNorm", group),
    ("LayerNorm", layer),
    ("RMSNorm", root_mean_square),
    ("LocalResponseNorm local_response_norm", local_response),
    ("batch_norm", batch_function),
    ("group_norm", |c| group_function(c, c.get("num_groups")?)),
    ("instance_norm", instance_function),
    ("layer_norm", layer_function),
    ("rms_norm", root_mean_square_function),
];

fn eps(c: &Call) -> Answer<f64> {
    c.or("eps", 1e-5)
}

/// burn normalises over the last axis alone.
fn features(c: &Call) -> Answer<usize> {
    match c.get::<Vec<usize>>("normalized_shape")?[..] {
        [features] => Ok(features),
        _ => c.unsupported("normalized_shape"),
    }
}

fn batch(c: &Call, ranks: &[usize]) -> Answer<Output> {
    ["affine", "bias", "track_running_stats"].into_iter().try_for_each(|name| c.only(name, true))?;
    c.rank_among(ranks)?;
    c.training(c.is_training())?;
    // Here `null` is not the default, but a cumulative average.
    let momentum = if c.arg_names().contains(&"momentum") { c.get("momentum")? } else { 0.1 };
    let config = BatchNormConfig { num_features: c.get("num_features")?, epsilon: eps(c)?, momentum };
    let module = c.load(config.init(c.device()))?;
    map_input!(c, |x| module.forward(x))
}

/// Without weights, PyTorch takes any number of channels, whatever `option` says.
fn module_channels(c: &Call, option: &str, affine: bool, axis: usize) -> Answer<usize> {
    let declared = c.get(option)?;
    Ok(c.shape("input")?.get(axis).copied().filter(|_| !affine).unwrap_or(declared))
}

fn instance<const D: usize>(c: &Call) -> Answer<Output> {
    c.only("track_running_stats", false)?;
    c.only("bias", true)?;
    // It has no effect without running statistics.
    c.value("momentum")?;
    let affine = c.or("affine", false)?;
    let axis = usize::from(c.rank_among(&[D - 1, D])? == D);
    let num_channels = module_channels(c, "num_features", affine, axis)?;
    let config = InstanceNormConfig { num_channels, epsilon: eps(c)?, affine };
    let module = c.load(config.init(c.device()))?;
    c.batched(|x: Tensor<D>| module.forward(x))
}

fn group(c: &Call) -> Answer<Output> {
    c.only("bias", true)?;
    let affine = c.or("affine", true)?;
    let config = GroupNormConfig::new(c.get("num_groups")?, module_channels(c, "num_channels", affine, 1)?);
    let module = c.load(config.with_epsilon(eps(c)?).with_affine(affine).init(c.device()))?;
    map_input!(c, |x| module.forward(x))
}

fn layer(c: &Call) -> Answer<Output> {
    c.only("elementwise_affine", true)?;
    let config = LayerNormConfig { d_model: features(c)?, epsilon: eps(c)?, bias: c.or("bias", true)? };
    let module = c.load(config.init(c.device()))?;
    map_input!(c, |x| module.forward(x))
}

fn root_mean_square_config(c: &Call) -> Answer<RmsNormConfig> {
    let default = if c.case_dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    Ok(RmsNormConfig { d_model: features(c)?, epsilon: c.or("eps", default)? })
}

fn root_mean_square(c: &Call) -> Answer<Output> {
    c.only("elementwise_affine", true)?;
    let module = c.load(root_mean_square_config(c)?.init(c.device()))?;
    ranked!(c.rank("x")?, D => Ok(module.forward(c.float::<D>("x")?).into()))
}

fn local_response(c: &Call) -> Answer<Output> {
    let (alpha, beta, k) = (c.or("alpha", 1e-4)?, c.or("beta", 0.75)?, c.or("k", 1.0)?);
    let module = LocalResponseNormConfig { size: c.get("size")?, alpha, beta, k }.init();
    map_input!(c, |x| module.forward(x))
}

/// burn's functions always take a scale, so one that is not given is `neutral` throughout.
fn vector(c: &Call, name: &str, length: usize, neutral: f32) -> Answer<Tensor<1>> {
    let options = (c.device(), float_type(c.dtype())?);
    Ok(c.optional(name)?.unwrap_or_else(|| Tensor::full([length], neutral, options)))
}

fn param(tensor: Tensor<1>) -> Param<Tensor<1>> {
    Param::initialized(ParamId::new(), tensor)
}

fn channels(c: &Call) -> Answer<usize> {
    c.shape("input")?.get(1).copied().map_or_else(|| c.unsupported("input"), Ok)
}

/// burn's function updates no running statistics, so `momentum` has no effect on what is compared.
fn batch_function(c: &Call) -> Answer<Output> {
    c.value("momentum")?;
    let (gamma, beta) = (vector(c, "weight", channels(c)?, 1.0)?, vector(c, "bias", channels(c)?, 0.0)?);
    if c.or("training", false)? {
        c.without(&["running_mean", "running_var"])?;
        return map_input!(c, |x| module::batch_norm_train(x, gamma, beta, eps(c)?).output);
    }
    let (mean, variance) = (c.tensor("running_mean")?, c.tensor("running_var")?);
    map_input!(c, |x| module::batch_norm(x, gamma, beta, mean, variance, eps(c)?))
}

fn group_function(c: &Call, groups: usize) -> Answer<Output> {
    let (channels, affine) = (channels(c)?, c.has("weight")? || c.has("bias")?);
    let module = GroupNorm {
        gamma: Some(param(vector(c, "weight", channels, 1.0)?)),
        beta: Some(param(vector(c, "bias", channels, 0.0)?)),
        ..GroupNormConfig::new(groups, channels).with_epsilon(eps(c)?).with_affine(affine).init(c.device())
    };
    map_input!(c, |x| module.forward(x))
}

fn instance_function(c: &Call) -> Answer<Output> {
    c.without(&["running_mean", "running_var"])?;
    c.only("use_input_stats", true)?;
    c.value("momentum")?;
    let (num_channels, affine) = (channels(c)?, c.has("weight")? || c.has("bias")?);
    let gamma = Some(param(vector(c, "weight", num_channels, 1.0)?));
    let beta = Some(param(vector(c, "bias", num_channels, 0.0)?));
    let module = InstanceNorm { gamma, beta, num_channels, epsilon: eps(c)?, affine };
    map_input!(c, |x| module.forward(x))
}

fn layer_function(c: &Call) -> Answer<Output> {
    let gamma = vector(c, "weight", features(c)?, 1.0)?;
    map_input!(c, |x| module::layer_norm(x, gamma, c.optional("bias")?, eps(c)?))
}

fn root_mean_square_function(c: &Call) -> Answer<Output> {
    let gamma = param(vector(c, "weight", features(c)?, 1.0)?);
    let module = RmsNorm { gamma, ..root_mean_square_config(c)?.init(c.device()) };
    map_input!(c, |x| module.forward(x))
}
