//! Convolutions.

use candle_nn::{
    Conv1d, Conv1dConfig, Conv2d, Conv2dConfig, ConvTranspose1d, ConvTranspose1dConfig, ConvTranspose2d,
    ConvTranspose2dConfig, Module,
};

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("Conv1d conv1d", |g| {
        let Options { padding, stride, dilation, groups, .. } = options(g)?;
        apply(g, Conv1d::new, Conv1dConfig { padding, stride, dilation, groups, cudnn_fwd_algo: None })
    }),
    ("Conv2d conv2d", |g| {
        let Options { padding, stride, dilation, groups, .. } = options(g)?;
        apply(g, Conv2d::new, Conv2dConfig { padding, stride, dilation, groups, cudnn_fwd_algo: None })
    }),
    ("ConvTranspose1d conv_transpose1d", |g| {
        let Options { padding, output_padding, stride, dilation, groups } = options(g)?;
        apply(
            g,
            ConvTranspose1d::new,
            ConvTranspose1dConfig { padding, output_padding, stride, dilation, groups },
        )
    }),
    ("ConvTranspose2d conv_transpose2d", |g| {
        g.only(&["groups"], 1_i64)?;
        let Options { padding, output_padding, stride, dilation, .. } = options(g)?;
        apply(g, ConvTranspose2d::new, ConvTranspose2dConfig { padding, output_padding, stride, dilation })
    }),
];

struct Options {
    padding: usize,
    output_padding: usize,
    stride: usize,
    dilation: usize,
    groups: usize,
}

fn options(g: &Given) -> Result<Options> {
    g.only(&["padding_mode"], "zeros".to_owned())?;
    g.without(&["output_size"])?;
    let is_valid = g.get::<String>("padding").is_ok_and(|padding| padding == "valid");
    Ok(Options {
        padding: if is_valid { 0 } else { for_all_axes(g, "padding", 0)? },
        output_padding: for_all_axes(g, "output_padding", 0)?,
        stride: for_all_axes(g, "stride", 1)?,
        dilation: for_all_axes(g, "dilation", 1)?,
        groups: g.get_or("groups", 1)?,
    })
}

fn for_all_axes(g: &Given, name: &str, default: usize) -> Result<usize> {
    match g.get_or(name, vec![default])?[..] {
        [all] => Ok(all),
        [height, width] if height == width && g.spatial_axes() == 2 => Ok(height),
        _ => lacks(format_args!("`{name}` for each axis")),
    }
}

fn apply<C, M: Module>(g: &Given, new: fn(Tensor, Option<Tensor>, C) -> M, config: C) -> Result<Tensor> {
    let layer = new(g.weight()?, g.optional_weight("bias")?, config);
    g.batched(g.spatial_axes() + 2, |batch| layer.forward(batch))
}
