//! Pooling. candle pools images only, so a line goes in as an image of one row.

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("AvgPool1d AvgPool2d avg_pool1d avg_pool2d", |g| pool(g, Tensor::avg_pool2d_with_stride)),
    ("MaxPool1d MaxPool2d max_pool1d max_pool2d", |g| pool(g, Tensor::max_pool2d_with_stride)),
];

type Pair = (usize, usize);

fn pool(g: &Given, pool: fn(&Tensor, Pair, Pair) -> candle_core::Result<Tensor>) -> Result<Tensor> {
    g.only(&["padding"], 0_i64)?;
    g.only(&["dilation"], 1_i64)?;
    g.only(&["ceil_mode", "return_indices"], false)?;
    g.without(&["divisor_override"])?;
    let has_stride = !g.get_or::<Vec<usize>>("stride", Vec::new())?.is_empty();
    let stride = if has_stride { "stride" } else { "kernel_size" };
    if g.spatial_axes() == 1 {
        let ([kernel], [stride]) = (g.get("kernel_size")?, g.get(stride)?);
        return g.batched(3, |lines| pool(&lines.unsqueeze(2)?, (1, kernel), (1, stride))?.squeeze(2));
    }
    let (kernel, stride): ([usize; 2], [usize; 2]) = (g.get("kernel_size")?, g.get(stride)?);
    g.batched(4, |images| pool(images, kernel.into(), stride.into()))
}
