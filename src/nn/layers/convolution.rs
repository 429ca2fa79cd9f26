//! Convolution is unfolding and then a matrix product; its transpose is a matrix product and then folding.

use super::padding::pad;
use super::prelude::*;
use crate::nn::ops::{Sliding, Windows};
use crate::nn::var;

pub(super) fn register(r: &mut Registry) {
    register_rank::<1>(r);
    register_rank::<2>(r);
    register_rank::<3>(r);
    r.function("conv_tbc", conv_tbc);
    r.layer("Unfold", "unfold", unfold);
    r.layer("Fold", "fold", fold);
}

fn register_rank<const N: usize>(r: &mut Registry) {
    r.layer(&format!("Conv{N}d"), &format!("conv{N}d"), |c| conv(c, N)).built_by(|m| build(m, N, false));
    r.layer(&format!("ConvTranspose{N}d"), &format!("conv_transpose{N}d"), |c| conv_transpose(c, N))
        .built_by(|m| build(m, N, true));
}

fn padding_mode(args: &Operands) -> Answer<&'static str> {
    args.choice("padding_mode", &["zeros", "reflect", "replicate", "circular"])
}

fn build(m: &mut Builder, rank: usize, transposed: bool) -> Answer<()> {
    let (inputs, outputs) = (m.size("in_channels", 0)?, m.size("out_channels", 0)?);
    let groups = m.sizes_from("groups", 1, 1)?[0];
    require!(
        inputs % groups == 0 && outputs % groups == 0,
        "{inputs} and {outputs} channels do not make {groups} groups"
    );
    require!(
        padding_mode(m)? == "zeros" || !transposed,
        "a transposed convolution can only be padded with zeros"
    );
    let channels = if transposed { [inputs, outputs / groups] } else { [outputs, inputs / groups] };
    let shape = [&channels[..], &m.sizes("kernel_size", rank, 0)?].concat();
    let initial = Initial::for_fan_in(var::count(&shape[1..])?);
    m.parameter("weight", &shape, initial)?;
    if m.take_flag("bias", true)? {
        m.parameter("bias", &[outputs], initial)?;
    }
    Ok(())
}

/// How a kernel slides along each axis, by the arguments `stride`, `dilation` and `padding`.
pub(super) fn slidings(args: &Operands, kernel: &[usize]) -> Answer<Vec<Sliding>> {
    let rank = kernel.len();
    let (stride, dilation) = (args.sizes_from("stride", rank, 1)?, args.sizes_from("dilation", rank, 1)?);
    let named = matches!(args.given("padding"), Some(Operand::Plain(Value::Str(_))));
    let same = named && args.choice("padding", &["valid", "same"])? == "same";
    let padding = if named { vec![0; rank] } else { args.sizes_from("padding", rank, 0)? };
    let along = |i: usize| {
        require!(kernel[i] > 0, "a kernel cannot be empty");
        require!(!same || stride[i] == 1, "`same` padding needs a stride of 1");
        let total = if same { dilation[i] * (kernel[i] - 1) } else { 2 * padding[i] };
        Ok(Sliding {
            kernel: kernel[i],
            stride: stride[i],
            dilation: dilation[i],
            padding: [total / 2, total - total / 2],
        })
    };
    (0..rank).map(along).collect()
}

/// The weight as one matrix for each group, and how it slides.
fn kernel(c: &Call, x: &Var) -> Answer<(Var, Vec<Sliding>)> {
    let (weight, groups) = (c.tensor("weight")?, c.sizes_from("groups", 1, 1)?[0]);
    weight.require_rank(&[x.rank()])?;
    require!(
        x.numel() > 0 || x.shape()[..2].contains(&0),
        "only the batch or the channels of {x} may be empty"
    );
    let rows = weight.shape()[0];
    require!(rows >= groups && rows % groups == 0, "the weight {weight} does not make {groups} groups");
    Ok((weight.flatten_from(1)?.regroup(0..1, &[groups, rows / groups])?, slidings(c, &weight.shape()[2..])?))
}

fn add_bias(c: &Call, y: &Var) -> Answer<Var> {
    y.add_some(c.shaped("bias", &y.shape()[1..2], y)?.map(|bias| bias.per_channel(y.rank())).transpose()?)
}

fn conv(c: &Call, rank: usize) -> Answer<Var> {
    c.tensor("input")?.as_batch(rank + 2, &|x| {
        let (weight, mut slidings) = kernel(c, x)?;
        let x = match padding_mode(c)? {
            "zeros" => x.clone(),
            mode => {
                let amounts =
                    slidings.iter_mut().rev().flat_map(|sliding| std::mem::take(&mut sliding.padding));
                pad(x, &amounts.map(|amount| amount as i64).collect::<Vec<_>>(), mode, 0.0)?
            }
        };
        let windows = Windows::sliding(&slidings, &x.shape()[2..], false)?;
        let [groups, outputs, inputs] = [weight.size(0)?, weight.size(1)?, weight.size(2)?];
        let channels = groups * inputs / windows.taps;
        require!(x.shape()[1] == channels, "expected {channels} channels, found {x}");
        let columns = windows.unfold(&x)?.regroup(1..3, &[groups, inputs])?;
        // With no channels coming in, PyTorch lets none out.
        if channels == 0 {
            return columns.regroup(1..4, &[&[0], &windows.counts[..]].concat());
        }
        add_bias(
            c,
            &weight.matmul(&columns)?.regroup(1..4, &[&[groups * outputs], &windows.counts[..]].concat())?,
        )
    })
}

/// The last `rank` values of `output_size`, which may begin with the batch and the channels.
pub(super) fn output_size(c: &Call, rank: usize, leading: usize) -> Answer<Option<Vec<usize>>> {
    let Some(mut sizes) = c.optional_sequence::<usize>("output_size")? else { return Ok(None) };
    require!(
        sizes.len() == rank || sizes.len() == rank + leading,
        "`output_size` needs {rank} values, not {sizes:?}"
    );
    Ok(Some(sizes.split_off(sizes.len() - rank)))
}

fn conv_transpose(c: &Call, rank: usize) -> Answer<Var> {
    let input = c.tensor("input")?;
    require!(!matches!(c.given("padding"), Some(Operand::Plain(Value::Str(_)))), "`padding` must be numbers");
    input.as_batch(rank + 2, &|x| {
        let (weight, slidings) = kernel(c, x)?;
        let (wanted, extra) =
            (output_size(c, rank, input.rank() - rank)?, c.sizes_from("output_padding", rank, 0)?);
        let windows = Windows::across(rank, &|i| {
            let (sliding, count) = (slidings[i], x.shape()[2 + i]);
            let least = (count as i64 - 1) * sliding.stride as i64 + sliding.span() as i64
                - 2 * sliding.padding[0] as i64;
            let (extra, limit) = match &wanted {
                Some(sizes) => ((sizes[i] as i64).saturating_sub(least), sliding.stride),
                None => (extra[i] as i64, sliding.stride.max(sliding.dilation)),
            };
            require!(
                (0..limit as i64).contains(&extra),
                "the output can grow by less than {limit}, not by {extra}"
            );
            require!(least + extra > 0, "the output for {x} would be empty");
            sliding.windows((least + extra) as usize, count)
        })?;
        let [groups, inputs, outputs] = [weight.size(0)?, weight.size(1)?, weight.size(2)?];
        require!(x.shape()[1] == groups * inputs, "expected {} channels, found {x}", groups * inputs);
        let columns = weight.t()?.matmul(&x.flatten_from(2)?.regroup(1..2, &[groups, inputs])?)?;
        add_bias(c, &windows.fold(&columns.regroup(1..3, &[groups * outputs / windows.taps, windows.taps])?)?)
    })
}

/// A one-dimensional convolution of `[time, batch, channels]`.
fn conv_tbc(c: &Call) -> Answer<Var> {
    let args = Operands::default()
        .with("input", c.real("input")?.permute(&[1, 2, 0])?)
        .with("weight", c.tensor("weight")?.permute(&[2, 1, 0])?)
        .with("bias", c.tensor("bias")?)
        .with_value("padding", c.get_or("pad", 0usize)?);
    conv(&c.with_args(args), 1)?.permute(&[2, 0, 1])
}

fn patches(c: &Call, x: &Var, plane: &[usize]) -> Answer<Windows> {
    require!(x.dtype().is_floating() || x.dtype() == DType::Bool, "expected floating numbers, found {x}");
    Windows::sliding(&slidings(c, &c.sizes("kernel_size", 2, 1)?)?, plane, false)
}

fn unfold(c: &Call) -> Answer<Var> {
    c.tensor("input")?.as_batch(4, &|x| {
        let windows = patches(c, x, x.plane(2)?)?;
        windows.unfold(x)?.regroup(1..3, &[x.shape()[1] * windows.taps])
    })
}

fn fold(c: &Call) -> Answer<Var> {
    c.tensor("input")?.as_batch(3, &|x| {
        let windows = patches(c, x, &c.sizes("output_size", 2, 0)?)?;
        let fits = x.plane(1)? == [windows.count()] && x.shape()[1] % windows.taps == 0;
        require!(
            fits,
            "{x} does not hold {} patches of {} elements a channel",
            windows.count(),
            windows.taps
        );
        windows.fold(&x.regroup(1..2, &[x.shape()[1] / windows.taps, windows.taps])?)
    })
}
