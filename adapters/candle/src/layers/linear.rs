//! Matrix products, table look-ups and attention.

use candle_core::DType;
use candle_nn::attention::{AttnMask, flash_attn};
use candle_nn::{Embedding, Linear, Module};

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("Linear linear", linear),
    ("Embedding embedding", embedding),
    ("matmul", matmul),
    ("bmm", |g| {
        require(g.input()?.rank() == 3, "product that takes 3 axes alone")?;
        Ok(g.input()?.matmul(&g.tensor("mat2")?)?)
    }),
    ("scaled_dot_product_attention", attention),
];

fn linear(g: &Given) -> Result<Tensor> {
    require(g.input()?.rank() <= 4, "Linear for more than 4 axes")?;
    require(g.weight()?.rank() != 1, "Linear with a vector for a weight")?;
    let layer = Linear::new(g.weight()?, g.optional_weight("bias")?);
    g.batched(2, |batch| layer.forward(batch))
}

fn embedding(g: &Given) -> Result<Tensor> {
    g.without(&["padding_idx", "max_norm", "_weight"])?;
    g.only(&["scale_grad_by_freq"], false)?;
    let weight = g.weight()?;
    let width = weight.dim(1)?;
    Ok(Embedding::new(weight, width).forward(&g.input()?)?)
}

fn matmul(g: &Given) -> Result<Tensor> {
    let (a, b) = (g.input()?, g.tensor("other")?);
    Ok(match (a.rank(), b.rank()) {
        (1, 1) => a.dot(&b)?,
        (2, 1) => a.mv(&b)?,
        (1, 2..) | (3.., 1) => return lacks("product of a vector and a batch"),
        _ => a.broadcast_matmul(&b)?,
    })
}

/// The CPU's flash attention, which takes its operands as `[batch, steps, heads, width]`.
fn attention(g: &Given) -> Result<Tensor> {
    g.without(&["attn_mask"])?;
    g.only(&["dropout_p"], 0.0)?;
    require(g.dtype() == DType::F32, "attention on the CPU for every batch size in this type")?;
    let [query, key, value] = [g.tensor("query")?, g.tensor("key")?, g.tensor("value")?];
    require([&query, &key, &value].iter().all(|x| x.rank() == 4), "attention without a batch of heads")?;
    require(query.dim(0)? == key.dim(0)? && key.dims() == value.dims(), "attention for unequal shapes")?;
    require(query.dim(1)? == key.dim(1)? || g.get_or("enable_gqa", false)?, "way to forbid grouped heads")?;
    let scale = g.get_or("scale", (query.dim(3)? as f32).sqrt().recip())?;
    let mask = if g.get_or("is_causal", false)? { AttnMask::causal() } else { AttnMask::None };
    let [query, key, value] = [query, key, value].map(|x| x.transpose(1, 2));
    Ok(flash_attn::<f32>(&query?, &key?, &value?, scale, mask, None, None)?)
}
