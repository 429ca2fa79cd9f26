//! Convolutions, and folding.

use burn::nn::conv::*;
use burn::nn::{Fold4dConfig, PaddingConfig1d, PaddingConfig2d, PaddingConfig3d, Unfold4dConfig};
use burn::tensor::module;
use burn::tensor::ops::{ConvOptions, ConvTransposeOptions};

use super::*;

/// Loads and calls the module of `$config`, with the options that all convolutions share.
macro_rules! convolve {
    ($call:expr, $config:expr) => {{
        $call.only("padding_mode", "zeros".to_owned())?;
        let config = $config.with_groups($call.or("groups", 1)?).with_bias($call.or("bias", true)?);
        let module = $call.load(config.init($call.device()))?;
        $call.batched(|x| module.forward(x))
    }};
}

pub const TABLE: Table = &[
    ("Conv1d", conv1d),
    ("Conv2d", conv2d),
    ("Conv3d", conv3d),
    ("ConvTranspose1d", transposed1d),
    ("ConvTranspose2d", transposed2d),
    ("ConvTranspose3d", transposed3d),
    ("conv1d", |c| function(c, module::conv1d, options(c)?)),
    ("conv2d", |c| function(c, module::conv2d, options(c)?)),
    ("conv3d", |c| function(c, module::conv3d, options(c)?)),
    ("conv_transpose1d", |c| function(c, module::conv_transpose1d, transposed_options(c)?)),
    ("conv_transpose2d", |c| function(c, module::conv_transpose2d, transposed_options(c)?)),
    ("conv_transpose3d", |c| function(c, module::conv_transpose3d, transposed_options(c)?)),
    ("Fold fold", fold),
    ("Unfold unfold", unfold),
];

fn channels(c: &Call) -> Answer<[usize; 2]> {
    Ok([c.get("in_channels")?, c.get("out_channels")?])
}

fn stride<const N: usize>(c: &Call) -> Answer<[usize; N]> {
    c.or("stride", [1; N])
}

fn dilation<const N: usize>(c: &Call) -> Answer<[usize; N]> {
    c.or("dilation", [1; N])
}

/// `None` for `same`.
fn padding<const N: usize>(c: &Call) -> Answer<Option<[usize; N]>> {
    match c.value("padding")? {
        Value::Str(word) if word == "same" => Ok(None),
        Value::Str(word) if word == "valid" => Ok(Some([0; N])),
        _ => c.or("padding", [0; N]).map(Some),
    }
}

fn conv1d(c: &Call) -> Answer<Output> {
    let ([inputs, outputs], [kernel], [stride], [dilation]) =
        (channels(c)?, c.get::<[usize; 1]>("kernel_size")?, stride(c)?, dilation(c)?);
    let padding =
        padding(c)?.map_or(PaddingConfig1d::Same, |[width]| PaddingConfig1d::Explicit(width, width));
    let config = Conv1dConfig::new(inputs, outputs, kernel);
    convolve!(c, config.with_stride(stride).with_dilation(dilation).with_padding(padding))
}

fn conv2d(c: &Call) -> Answer<Output> {
    let padding = padding(c)?.map_or(PaddingConfig2d::Same, |[h, w]| PaddingConfig2d::Explicit(h, w, h, w));
    let config = Conv2dConfig::new(channels(c)?, c.get("kernel_size")?);
    convolve!(c, config.with_stride(stride(c)?).with_dilation(dilation(c)?).with_padding(padding))
}

fn conv3d(c: &Call) -> Answer<Output> {
    let padding = padding(c)?.map_or(PaddingConfig3d::Same, |[d, h, w]| PaddingConfig3d::Explicit(d, h, w));
    let config = Conv3dConfig::new(channels(c)?, c.get("kernel_size")?);
    convolve!(c, config.with_stride(stride(c)?).with_dilation(dilation(c)?).with_padding(padding))
}

fn transposed1d(c: &Call) -> Answer<Output> {
    let (given, [kernel]) = (transposed_options::<1>(c)?, c.get::<[usize; 1]>("kernel_size")?);
    let config = ConvTranspose1dConfig::new(channels(c)?, kernel).with_stride(given.stride[0]);
    let config = config.with_padding(given.padding[0]).with_padding_out(given.padding_out[0]);
    convolve!(c, config.with_dilation(given.dilation[0]))
}

fn transposed2d(c: &Call) -> Answer<Output> {
    let given = transposed_options(c)?;
    let config = ConvTranspose2dConfig::new(channels(c)?, c.get("kernel_size")?).with_stride(given.stride);
    convolve!(
        c,
        config.with_padding(given.padding).with_padding_out(given.padding_out).with_dilation(given.dilation)
    )
}

fn transposed3d(c: &Call) -> Answer<Output> {
    let given = transposed_options(c)?;
    let config = ConvTranspose3dConfig::new(channels(c)?, c.get("kernel_size")?).with_stride(given.stride);
    convolve!(
        c,
        config.with_padding(given.padding).with_padding_out(given.padding_out).with_dilation(given.dilation)
    )
}

fn options<const N: usize>(c: &Call) -> Answer<ConvOptions<N>> {
    let Some(padding) = padding(c)? else { return c.unsupported("padding") };
    Ok(ConvOptions::new(stride(c)?, padding, dilation(c)?, c.or("groups", 1)?))
}

fn transposed_options<const N: usize>(c: &Call) -> Answer<ConvTransposeOptions<N>> {
    c.without(&["output_size"])?;
    let (padding, extra) = (c.or("padding", [0; N])?, c.or("output_padding", [0; N])?);
    Ok(ConvTransposeOptions::new(stride(c)?, padding, extra, dilation(c)?, c.or("groups", 1)?))
}

fn function<const D: usize, O>(
    c: &Call,
    convolve: impl FnOnce(Tensor<D>, Tensor<D>, Option<Tensor<1>>, O) -> Tensor<D>,
    options: O,
) -> Answer<Output> {
    let (weight, bias) = (c.tensor("weight")?, c.optional("bias")?);
    c.batched(|x| convolve(x, weight, bias, options))
}

fn fold(c: &Call) -> Answer<Output> {
    let config = Fold4dConfig::new(c.get("output_size")?, c.get("kernel_size")?).with_stride(stride(c)?);
    let module = config.with_dilation(dilation(c)?).with_padding(c.or("padding", [0; 2])?).init();
    c.batched(|x| module.forward(x))
}

fn unfold(c: &Call) -> Answer<Output> {
    let config = Unfold4dConfig::new(c.get("kernel_size")?).with_stride(stride(c)?);
    let module = config.with_dilation(dilation(c)?).with_padding(c.or("padding", [0; 2])?).init();
    c.batched(|x| module.forward(x))
}
