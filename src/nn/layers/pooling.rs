//! Pooling: the kinds differ in their windows, and in whether they take the mean or the maximum of each.

use super::convolution::{output_size, slidings};
use super::prelude::*;
use crate::nn::kernels::OUTSIDE;
use crate::nn::ops::{Sliding, Windows, sign};
use crate::nn::var::count;

pub(super) fn register(r: &mut Registry) {
    register_rank::<1>(r);
    register_rank::<2>(r);
    register_rank::<3>(r);
    r.general_module("FractionalMaxPool2d", |c| fractional(c, 2)).built_by(build_fractional);
    r.general_module("FractionalMaxPool3d", |c| fractional(c, 3)).built_by(build_fractional);
    r.general_function("fractional_max_pool2d", fractional_max_pool2d);
    r.general_function("fractional_max_pool3d", |c| fractional(c, 3));
}

fn register_rank<const N: usize>(r: &mut Registry) {
    r.layer(&format!("AvgPool{N}d"), &format!("avg_pool{N}d"), |c| avg_pool(c, &c.tensor("input")?, N));
    r.layer(&format!("LPPool{N}d"), &format!("lp_pool{N}d"), |c| lp_pool(c, N));
    r.general_layer(&format!("MaxPool{N}d"), &format!("max_pool{N}d"), |c| {
        max_pool(c, &c.tensor("input")?, N)
    });
    r.layer(&format!("MaxUnpool{N}d"), &format!("max_unpool{N}d"), |c| max_unpool(c, N))
        .taking(&["input", "indices"]);
    r.layer(&format!("AdaptiveAvgPool{N}d"), &format!("adaptive_avg_pool{N}d"), |c| {
        let x = c.tensor("input")?;
        let sizes = adaptive_sizes(c, &x, N)?;
        let is_plain_mean = x.dtype().is_complex() && sizes.iter().all(|&size| size == 1);
        adaptive_mean(&if is_plain_mean { x } else { c.real("input")? }, &sizes)
    });
    r.general_layer(&format!("AdaptiveMaxPool{N}d"), &format!("adaptive_max_pool{N}d"), |c| {
        let x = c.real("input")?;
        let windows = adaptive_windows(x.plane(N)?, &adaptive_sizes(c, &x, N)?)?;
        maxima(c, &x, &windows.counts, &|_| Ok(windows.clone()))
    });
}

/// As for a convolution, but the stride is the kernel's size unless it is given.
fn pool_slidings(c: &Call, rank: usize) -> Answer<Vec<Sliding>> {
    let mut args = c.args.clone();
    if c.optional::<Vec<i64>>("stride")?.is_none_or(|stride| stride.is_empty()) {
        args = args.with("stride", c.operand("kernel_size")?.clone());
    }
    c.sizes_from("padding", rank, 0)?;
    slidings(&args, &c.sizes("kernel_size", rank, 1)?)
}

fn pool_windows(c: &Call, x: &Var, rank: usize) -> Answer<(Vec<Sliding>, Windows)> {
    require!(x.dtype() != DType::Bool && !x.dtype().is_complex(), "expected real numbers, found {x}");
    let slidings = pool_slidings(c, rank)?;
    require!(
        slidings.iter().all(|s| s.padding[0] <= s.kernel / 2),
        "the padding may be at most half of the kernel"
    );
    let windows = Windows::sliding(&slidings, x.plane(rank)?, c.get_or("ceil_mode", false)?)?;
    Ok((slidings, windows))
}

/// Each window's sum over its divisor.
fn means(x: &Var, windows: &Windows, divisor: &dyn Fn(usize) -> f64) -> Answer<Var> {
    let axis = x.rank() - windows.plane.len();
    let divisors =
        Var::from_reals(x.dtype(), &[windows.count()], (0..windows.count()).map(divisor).collect());
    windows.unfold(x)?.sum_away(axis)?.div(&divisors)?.regroup(axis..axis + 1, &windows.counts)
}

fn avg_pool(c: &Call, x: &Var, rank: usize) -> Answer<Var> {
    require!(x.is_real() || x.dtype() == DType::I64, "expected real floating numbers, found {x}");
    let (slidings, windows) = pool_windows(c, x, rank)?;
    let covers = slidings.iter().zip(&windows.plane).all(|(sliding, &size)| sliding.kernel <= size);
    require!(rank < 3 || covers, "{x} is smaller than the kernel");
    if let Some(divisor) = c.optional::<i64>("divisor_override")? {
        require!(divisor != 0, "`divisor_override` must not be zero");
        return means(x, &windows, &|_| divisor as f64);
    }
    if !c.get_or("count_include_pad", true)? {
        return means(x, &windows, &|window| windows.inside(window).count() as f64);
    }
    // The padding counts, but not what `ceil_mode` lets hang over its end.
    let padded = Windows::across(rank, &|i| {
        let size = windows.plane[i] + 2 * slidings[i].padding[0];
        Sliding { padding: [0; 2], ..slidings[i] }.windows(size, windows.counts[i])
    })?;
    means(x, &windows, &|window| padded.inside(window).count() as f64)
}

fn lp_pool(c: &Call, rank: usize) -> Answer<Var> {
    let (x, p): (Var, f64) = (c.real("input")?, c.get("norm_type")?);
    require!(p != 0.0, "`norm_type` must not be zero");
    if p.is_infinite() {
        return max_pool(c, &x.abs()?.scale(sign(p))?, rank)?.tensor()?.scale(sign(p));
    }
    let taps = count(&c.sizes("kernel_size", rank, 1)?)?;
    // The root's infinite slope is cut off wherever the input's type would hold the mean as zero.
    let rounded = c.rounding_like(&x);
    let mean =
        avg_pool(c, &x.powf(p)?, rank)?.map(|x| x, move |x, g| if rounded(x) == 0.0 { 0.0 } else { g })?;
    mean.scale(taps as f64)?.powf(1.0 / p)
}

/// The largest element of each window, and its position if asked. The first of equals wins, and the last NaN.
fn maxima(
    c: &Call,
    x: &Var,
    counts: &[usize],
    windows_of: &dyn Fn(usize) -> Answer<Windows>,
) -> Answer<Operand> {
    let (leading, plane) = x.shape().split_at(x.rank() - counts.len());
    let (shape, size, values) = ([leading, counts].concat(), count(plane)?, x.reals());
    let mut positions = Vec::with_capacity(count(&shape)?);
    for (channel, values) in values.chunks(size).enumerate() {
        let windows = windows_of(channel)?;
        let better =
            |best: usize, at: usize| if values[at] > values[best] || values[at].is_nan() { at } else { best };
        let best = (0..windows.count()).map(|window| windows.inside(window).reduce(better));
        positions.extend(best.map(|best| best.map_or(OUTSIDE, |at| channel * size + at)));
    }
    let indices = Var::from_integers(&shape, positions.iter().map(|at| (at % size) as i64).collect());
    // A dilated window can miss every element.
    let missed = positions.iter().map(|&at| if at == OUTSIDE { f64::NEG_INFINITY } else { 0.0 });
    let missed = positions.contains(&OUTSIDE).then(|| Var::from_reals(x.dtype(), &shape, missed.collect()));
    let output = x.take(positions, &shape)?.add_some(missed)?.into();
    Ok(if c.get_or("return_indices", false)? { Operand::Tuple(vec![output, indices.into()]) } else { output })
}

fn max_pool(c: &Call, x: &Var, rank: usize) -> Answer<Operand> {
    let (_, windows) = pool_windows(c, x, rank)?;
    maxima(c, x, &windows.counts, &|_| Ok(windows.clone()))
}

fn max_unpool(c: &Call, rank: usize) -> Answer<Var> {
    let (x, indices) = (c.real("input")?, c.tensor("indices")?);
    indices.require_shape("indices", x.shape())?;
    require!(indices.dtype() == DType::I64, "`indices` must be of type i64, but is {indices}");
    let (pooled, wanted) = (x.plane(rank)?, output_size(c, rank, 2)?);
    let mut shape = x.shape()[..x.rank() - rank].to_vec();
    for (i, sliding) in pool_slidings(c, rank)?.iter().enumerate() {
        let usual =
            ((pooled[i] - 1) * sliding.stride + sliding.kernel) as i64 - 2 * sliding.padding[0] as i64;
        let size = wanted.as_ref().map_or(usual, |sizes| sizes[i] as i64);
        require!(
            size >= 0 && size.abs_diff(usual) < sliding.stride as u64,
            "{x} cannot be unpooled to a size of {size}"
        );
        shape.push(size as usize);
    }
    let (from, to) = (count(pooled)?, count(&shape[shape.len() - rank..])?);
    let targets: Vec<_> =
        indices.positions(to)?.iter().enumerate().map(|(i, at)| i / from * to + at).collect();
    let mut sources = vec![OUTSIDE; count(&shape)?];
    targets.iter().enumerate().for_each(|(source, &target)| sources[target] = source);
    // Of elements with one index the last is kept, yet PyTorch gives the gradient to all.
    let pooled_shape = x.shape().to_vec();
    Ok(x.detach().take(sources, &shape)?.backward(&x, move |g| g.take(targets, &pooled_shape)))
}

/// `output_size`, in which none keeps the input's size.
fn adaptive_sizes(c: &Call, x: &Var, rank: usize) -> Answer<Vec<usize>> {
    let sizes: Vec<Option<usize>> = match c.get("output_size")? {
        size @ Value::Int(_) => vec![size.to()?; rank],
        sizes => {
            require!(x.rank() > rank, "with a list for `output_size`, {x} needs an axis of channels");
            sizes.to()?
        }
    };
    require!(sizes.len() == rank && x.rank() >= rank, "an `output_size` of {rank} values does not fit {x}");
    let sizes: Vec<_> =
        sizes.iter().zip(&x.shape()[x.rank() - rank..]).map(|(size, &old)| size.unwrap_or(old)).collect();
    // PyTorch takes a plain mean here, which works for any number of axes.
    if rank == 1 || sizes.iter().any(|&size| size != 1) {
        x.require_rank(&[rank + 1, rank + 2])?;
    }
    Ok(sizes)
}

fn adaptive_windows(plane: &[usize], counts: &[usize]) -> Answer<Windows> {
    count(counts)?;
    Windows::across(plane.len(), &|i| {
        let (size, count) = (plane[i], counts[i]);
        let range = |window: usize| window * size / count..((window + 1) * size).div_ceil(count);
        let taps = (0..count).map(|window| range(window).len()).max().unwrap_or(0);
        Windows::along(size, count, taps, &|window, tap| range(window).nth(tap))
    })
}

pub(super) fn adaptive_mean(x: &Var, counts: &[usize]) -> Answer<Var> {
    let plane = &x.shape()[x.rank() - counts.len()..];
    require!(!plane.contains(&0) || counts.iter().all(|&count| count == 1), "the planes of {x} are empty");
    require!(counts.len() < 3 || x.shape().get(1) != Some(&0), "the channels of {x} are empty");
    let windows = adaptive_windows(plane, counts)?;
    means(x, &windows, &|window| windows.inside(window).count() as f64)
}

fn build_fractional(m: &mut Builder) -> Answer<()> {
    let ratios: Option<Vec<f64>> = m.optional("output_ratio")?;
    require!(
        ratios.is_some() != m.given("output_size").is_some(),
        "give one of `output_size` and `output_ratio`"
    );
    require!(
        ratios.iter().flatten().all(|&ratio| 0.0 < ratio && ratio < 1.0),
        "`output_ratio` must be between 0 and 1"
    );
    m.buffer_from_option("_random_samples")
}

/// Unlike its module and the function for three axes, it does not take one ratio for all.
fn fractional_max_pool2d(c: &Call) -> Answer<Operand> {
    if c.given("output_size").is_none() {
        c.optional_sequence::<f64>("output_ratio")?;
    }
    fractional(c, 2)
}

/// Windows at nearly even steps, whose phase is one random sample for each axis of each channel.
fn fractional(c: &Call, rank: usize) -> Answer<Operand> {
    let x = c.real("input")?;
    let (plane, kernel) = (x.plane(rank)?, c.sizes("kernel_size", rank, 1)?);
    let counts = if c.given("output_size").is_some() {
        c.sizes("output_size", rank, 0)?
    } else {
        require!(c.given("output_ratio").is_some(), "give one of `output_size` and `output_ratio`");
        let ratios: Vec<f64> = c.get("output_ratio")?;
        require!(ratios.len() == rank || ratios.len() == 1, "`output_ratio` needs one value or {rank}");
        plane.iter().zip(ratios.iter().cycle()).map(|(&size, ratio)| (size as f64 * ratio) as usize).collect()
    };
    let room = |i: usize| counts[i].saturating_add(kernel[i]) <= plane[i] + usize::from(rank == 2);
    require!((0..rank).all(room), "{counts:?} windows of {kernel:?} do not fit in {x}");
    let shape = [if x.rank() == rank + 2 { x.shape()[0] } else { 1 }, x.shape()[x.rank() - rank - 1], rank];
    let samples = match c.optional_tensor("_random_samples")? {
        Some(samples) => samples,
        None => c.context.draw(x.dtype(), &shape, &|u| u)?,
    };
    samples.require_type_of(&x)?;
    let fits = samples.rank() == 3 && samples.shape()[0] >= shape[0] && samples.shape()[1..] == shape[1..];
    require!(fits, "`_random_samples` must have the shape {shape:?}, but is {samples}");
    let (samples, rounded) = (samples.reals(), |number| c.rounded_like(&x, number));
    maxima(c, &x, &counts, &|channel| {
        Windows::across(rank, &|i| {
            // In two dimensions, the width's sample comes first.
            let sample = samples[channel * rank + if rank == 2 { 1 - i } else { i }];
            let last = plane[i].saturating_sub(kernel[i]);
            let step = rounded(last as f64 / (counts[i] as f64 - 1.0));
            let reach = |window: usize| rounded(rounded(window as f64 + sample) * step).trunc();
            let start = |window: usize| {
                if window + 1 == counts[i] { last } else { ((reach(window) - reach(0)) as usize).min(last) }
            };
            Windows::along(plane[i], counts[i], kernel[i], &|window, tap| start(window).checked_add(tap))
        })
    })
}
