//! Pooling.

use burn::tensor::module::*;
use burn::tensor::ops::{AvgPoolOptions, MaxPoolOptions};

use super::*;

pub const TABLE: Table = &[
    ("AvgPool1d avg_pool1d", |c| average(c, avg_pool1d)),
    ("AvgPool2d avg_pool2d", |c| average(c, avg_pool2d)),
    ("MaxPool1d max_pool1d", |c| maximum(c, max_pool1d, max_pool1d_with_indices)),
    ("MaxPool2d max_pool2d", |c| maximum(c, max_pool2d, max_pool2d_with_indices)),
    ("AdaptiveAvgPool1d adaptive_avg_pool1d", |c| adaptive(c, |x, [size]| adaptive_avg_pool1d(x, size))),
    ("AdaptiveAvgPool2d adaptive_avg_pool2d", |c| adaptive(c, adaptive_avg_pool2d)),
    ("AdaptiveAvgPool3d adaptive_avg_pool3d", |c| adaptive(c, adaptive_avg_pool3d)),
];

/// The kernel, the stride and the padding.
fn window<const N: usize>(c: &Call) -> Answer<[[usize; N]; 3]> {
    let kernel = c.get("kernel_size")?;
    Ok([kernel, c.or("stride", kernel)?, c.or("padding", [0; N])?])
}

fn average<const D: usize, const N: usize>(
    c: &Call,
    pool: fn(Tensor<D>, AvgPoolOptions<N>) -> Tensor<D>,
) -> Answer<Output> {
    c.without(&["divisor_override"])?;
    let [kernel, stride, padding] = window(c)?;
    let options = AvgPoolOptions::new(kernel)
        .with_stride(stride)
        .with_padding(padding)
        .with_ceil_mode(c.or("ceil_mode", false)?)
        .with_count_include_pad(c.or("count_include_pad", true)?);
    c.batched(|x| pool(x, options))
}

fn maximum<const D: usize, const N: usize>(
    c: &Call,
    pool: fn(Tensor<D>, MaxPoolOptions<N>) -> Tensor<D>,
    with_indices: fn(Tensor<D>, MaxPoolOptions<N>) -> (Tensor<D>, Tensor<D, Int>),
) -> Answer<Output> {
    let [kernel, stride, padding] = window(c)?;
    let options = MaxPoolOptions::new(kernel)
        .with_stride(stride)
        .with_padding(padding)
        .with_dilation(c.or("dilation", [1; N])?)
        .with_ceil_mode(c.or("ceil_mode", false)?);
    if !c.or("return_indices", false)? {
        return c.batched(|x| pool(x, options));
    }
    let rank = c.rank_among(&[D - 1, D])?;
    let (maxima, indices) = with_indices(c.float("input")?, options);
    Ok((Output::from(maxima).trimmed(rank)?, Output::from(indices).trimmed(rank)?).into())
}

fn adaptive<const D: usize, const N: usize>(
    c: &Call,
    pool: fn(Tensor<D>, [usize; N]) -> Tensor<D>,
) -> Answer<Output> {
    let sizes: [Option<usize>; N] = c.get("output_size")?;
    c.batched(|x: Tensor<D>| {
        let sizes = std::array::from_fn(|axis| sizes[axis].unwrap_or(x.dims()[2 + axis]));
        pool(x, sizes)
    })
}
