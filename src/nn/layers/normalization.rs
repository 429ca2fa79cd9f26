//! Normalization: the kinds differ in the axes that their statistics cover.

use super::prelude::*;
use crate::nn::ops::Windows;

pub(super) fn register(r: &mut Registry) {
    r.function("batch_norm", batch_norm);
    r.function("instance_norm", instance_norm);
    register_rank::<1>(r);
    register_rank::<2>(r);
    register_rank::<3>(r);
    r.layer("GroupNorm", "group_norm", group_norm).built_by(|m| {
        let (groups, channels) = (m.size("num_groups", 1)?, m.size("num_channels", 0)?);
        require!(channels % groups == 0, "{channels} channels do not make {groups} groups");
        build_affine(m, &[channels], m.get_or("affine", true)?)
    });
    // Only the modules take a lone number for the shape.
    r.function("layer_norm", |c| c.sequence::<usize>("normalized_shape").and_then(|_| layer_norm(c)));
    r.function("rms_norm", |c| c.sequence::<usize>("normalized_shape").and_then(|_| rms_norm(c)));
    r.module("LayerNorm", layer_norm).built_by(build_elementwise);
    r.module("RMSNorm", |c| rms_norm(&c.with_tensor("input", c.tensor("x")?))).taking(&["x"]).built_by(|m| {
        m.set("bias", false);
        build_elementwise(m)
    });
    r.layer("LocalResponseNorm", "local_response_norm", local_response_norm);
    r.module("CrossMapLRN2d", cross_map_lrn);
}

fn register_rank<const N: usize>(r: &mut Registry) {
    r.module(&format!("BatchNorm{N}d"), |c| batch_norm_module(c, N)).built_by(|m| build_running(m, true));
    r.module(&format!("InstanceNorm{N}d"), |c| instance_norm_module(c, N))
        .built_by(|m| build_running(m, false));
}

fn build_affine(m: &mut Builder, shape: &[usize], affine: bool) -> Answer<()> {
    let bias = m.take_flag("bias", true)?;
    if affine {
        m.parameter("weight", shape, Initial::Constant(1.0))?;
    }
    if affine && bias {
        m.parameter("bias", shape, Initial::Constant(0.0))?;
    }
    Ok(())
}

fn build_elementwise(m: &mut Builder) -> Answer<()> {
    build_affine(m, &m.get::<Vec<usize>>("normalized_shape")?, m.get_or("elementwise_affine", true)?)
}

/// `default` is that of both `affine` and `track_running_stats`.
fn build_running(m: &mut Builder, default: bool) -> Answer<()> {
    let shape = [m.size("num_features", 0)?];
    build_affine(m, &shape, m.get_or("affine", default)?)?;
    if m.get_or("track_running_stats", default)? {
        for (name, value) in [("running_mean", 0.0), ("running_var", 1.0)] {
            let statistic = m.make(&shape, Initial::Constant(value))?;
            m.hold(name, statistic, false);
        }
        m.hold("num_batches_tracked", Var::scalar(DType::I64, 0.0), false);
    }
    Ok(())
}

/// The input with mean 0 and variance 1 over the axes, and the variance that it had.
fn standardize(c: &Call, x: &Var, axes: &[usize]) -> Answer<(Var, Var)> {
    let centered = x.widened().centered(axes)?;
    let variance = centered.mul(&centered)?.mean(axes)?;
    Ok((centered.mul(&variance.shift(c.get_or("eps", 1e-5)?)?.rsqrt()?)?, variance))
}

/// An argument with one value for each channel of `x`, shaped to broadcast against it.
fn per_channel(c: &Call, name: &str, x: &Var) -> Answer<Option<Var>> {
    c.shaped(name, &[x.size(1)?], x)?.map(|values| values.per_channel(x.rank())).transpose()
}

fn affine(c: &Call, x: &Var, y: &Var) -> Answer<Var> {
    Ok(y.mul_some(per_channel(c, "weight", x)?)?.add_some(per_channel(c, "bias", x)?)?.cast(x.dtype()))
}

/// Normalizes by the input's own statistics over `axes`, and moves the running ones towards them; or,
/// with no axes, by the running ones.
fn normalize_channels(c: &Call, x: &Var, axes: Option<Vec<usize>>) -> Answer<Var> {
    if x.numel() == 0 {
        return Ok(x.clone());
    }
    require!(x.is_real(), "expected real floating numbers, found {x}");
    c.require_constant(&["running_mean", "running_var"])?;
    let (mean, variance) = (per_channel(c, "running_mean", x)?, per_channel(c, "running_var", x)?);
    require!(mean.is_some() == variance.is_some(), "give both running statistics or neither");

    let running = mean.zip(variance);
    let Some(axes) = axes else {
        let (mean, variance) =
            running.ok_or_else(|| Fault::rejected("the running statistics are missing"))?;
        return affine(
            c,
            x,
            &x.widened().sub(&mean)?.mul(&variance.widened().shift(c.get_or("eps", 1e-5)?)?.rsqrt()?)?,
        );
    };
    let n = x.extent(&axes) as f64;
    require!(n > 1.0, "statistics need more than one value for each channel, found {x}");
    let (y, variance) = standardize(c, x, &axes)?;
    if let Some(running) = running {
        let momentum = c.get_or("momentum", 0.1)?;
        for (old, new) in
            [(running.0, x.detach().mean(&axes)?), (running.1, variance.detach().scale(n / (n - 1.0))?)]
        {
            let new = new.mean(&[0])?.squeeze(0)?.scale(momentum)?;
            c.context.overwrite(&old, &old.scale(1.0 - momentum)?.add(&new)?);
        }
    }
    affine(c, x, &y)
}

fn batch_norm(c: &Call) -> Answer<Var> {
    let (x, training, eps) = (c.tensor("input")?, c.get_or("training", false)?, c.get_or("eps", 1e-5)?);
    require!(eps > 0.0 || (eps == 0.0 && !training), "`eps` must be positive");
    normalize_channels(c, &x, training.then(|| (0..x.rank()).filter(|&axis| axis != 1).collect()))
}

fn batch_norm_module(c: &Call, rank: usize) -> Answer<Var> {
    c.tensor("input")?.require_rank(&[if rank == 1 { 2 } else { rank + 2 }, rank + 2])?;
    let Some(mut batches) = c.optional_tensor("num_batches_tracked")? else {
        return batch_norm(&c.with_args(c.args.clone().with_value("training", true)));
    };
    if c.get("training")? {
        let old = batches;
        batches = old.shift(1.0)?;
        c.context.overwrite(&old, &batches);
    }
    // With no momentum, the running statistics are the plain average over all batches.
    let momentum = c.get_or("momentum", Some(0.1))?.unwrap_or(1.0 / batches.total()?.reals()[0]);
    batch_norm(&c.with_args(c.args.clone().with_value("momentum", momentum)))
}

fn instance_norm(c: &Call) -> Answer<Var> {
    let x = c.real("input")?;
    normalize_channels(c, &x, c.get_or("use_input_stats", true)?.then(|| (2..x.rank()).collect()))
}

fn instance_norm_module(c: &Call, rank: usize) -> Answer<Var> {
    let args = (c.args.clone())
        .with_value("use_input_stats", c.get("training")? || c.given("running_mean").is_none())
        .with_value("momentum", c.get_or("momentum", Some(0.1))?.unwrap_or(0.0));
    c.tensor("input")?
        .as_batch(rank + 2, &|x| instance_norm(&c.with_args(args.clone().with("input", x.clone()))))
}

fn group_norm(c: &Call) -> Answer<Var> {
    let (x, groups) = (c.real("input")?, c.size("num_groups", 1)?);
    require!(x.size(1)? % groups == 0, "the channels of {x} do not make {groups} groups");
    require!(x.numel() != groups, "statistics need more than one value for each group, found {x}");
    let grouped = x.regroup(1..2, &[groups, x.size(1)? / groups])?.flatten_from(2)?;
    affine(c, &x, &standardize(c, &grouped, &[2])?.0.reshape(x.shape())?)
}

/// The last axes of `x`, which must have the sizes in `normalized_shape`.
fn normalized_axes(c: &Call, x: &Var) -> Answer<(Vec<usize>, Vec<usize>)> {
    let shape: Vec<usize> = c.get("normalized_shape")?;
    require!(!shape.is_empty() && x.shape().ends_with(&shape), "the shape of {x} does not end in {shape:?}");
    Ok(((x.rank() - shape.len()..x.rank()).collect(), shape))
}

fn layer_norm(c: &Call) -> Answer<Var> {
    let x = c.real("input")?;
    let (axes, shape) = normalized_axes(c, &x)?;
    let y = standardize(c, &x, &axes)?.0.mul_some(c.shaped("weight", &shape, &x)?)?;
    Ok(y.add_some(c.shaped("bias", &shape, &x)?)?.cast(x.dtype()))
}

fn rms_norm(c: &Call) -> Answer<Var> {
    let x = c.tensor("input")?;
    require!(x.dtype().is_floating(), "expected floating numbers, found {x}");
    let (axes, shape) = normalized_axes(c, &x)?;
    // The default is that of the type in which the case's arithmetic is done: f32 for half types.
    let dtype = if x.dtype().real() == c.context.dtype { c.context.case_dtype } else { x.dtype() };
    let eps = c.optional("eps")?.unwrap_or(dtype.epsilon().min(DType::F32.epsilon()));
    let (wide, weight) = (x.widened(), c.optional_tensor("weight")?);
    weight.iter().try_for_each(|weight| weight.require_shape("weight", &shape))?;
    Ok(wide.mul(&wide.mul(&wide)?.mean(&axes)?.shift(eps)?.rsqrt()?)?.mul_some(weight)?.cast(x.dtype()))
}

/// For each channel, the sum of the channels that `neighbour(channel, tap)` names.
fn channel_sums(x: &Var, taps: usize, neighbour: &dyn Fn(usize, usize) -> Option<usize>) -> Answer<Var> {
    let channels = x.size(1)?;
    let windows = Windows::along(channels, channels, taps, neighbour)?;
    x.select(1, &windows.positions)?.regroup(1..2, &[taps, channels])?.sum_away(1)
}

/// The size, `alpha / size`, `beta` and `k`.
fn response_options(c: &Call) -> Answer<(usize, f64, f64, f64)> {
    let size = c.size("size", 1)?;
    Ok((size, c.get_or("alpha", 1e-4)? / size as f64, c.get_or("beta", 0.75)?, c.get_or("k", 1.0)?))
}

fn local_response_norm(c: &Call) -> Answer<Var> {
    let (x, (size, alpha, beta, k)) = (c.real("input")?, response_options(c)?);
    require!(x.rank() >= 3, "expected three or more axes, found {x}");
    let sums = channel_sums(&x.mul(&x)?, size, &|channel, tap| (channel + tap).checked_sub(size / 2))?;
    x.div(&sums.scale(alpha)?.shift(k)?.powf(beta)?)
}

/// Follows PyTorch in two oddities: channel 0 never leaves the window, and the backward pass has a
/// window of its own, so that it is not quite the derivative.
fn cross_map_lrn(c: &Call) -> Answer<Var> {
    let (input, (size, alpha, beta, k)) = (c.real("input")?, response_options(c)?);
    input.require_rank(&[4])?;
    let (x, reach) = (input.detach(), (size - 1) / 2);
    let neighbour = |channel: usize, tap: usize| match tap {
        0 => Some(0),
        _ => (channel + tap - 1).checked_sub(reach).filter(|&other| other > 0),
    };
    let scale = channel_sums(&x.mul(&x)?, 2 * reach + 2, &neighbour)?.scale(alpha)?.shift(k)?;
    let y = x.mul(&scale.powf(-beta)?)?;
    Ok(y.clone().backward(&input, move |g| {
        let neighbour = |channel: usize, tap: usize| (channel + tap).checked_sub(size.div_ceil(2));
        let ratios = channel_sums(&g.mul(&y)?.div(&scale)?, size, &neighbour)?;
        g.mul(&scale.powf(-beta)?)?.sub(&x.mul(&ratios)?.scale(2.0 * alpha * beta)?)
    }))
}
