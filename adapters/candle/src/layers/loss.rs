//! Losses. candle's are all unweighted means.

use candle_core::DType;
use candle_nn::loss;

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("BCEWithLogitsLoss binary_cross_entropy_with_logits", |g| {
        mean(g, loss::binary_cross_entropy_with_logit)
    }),
    ("CrossEntropyLoss cross_entropy", |g| of_classes(g, loss::cross_entropy)),
    ("NLLLoss nll_loss", |g| of_classes(g, loss::nll)),
    ("MSELoss mse_loss", |g| of_distances(g, loss::mse)),
    ("HuberLoss huber_loss", |g| {
        let delta = g.get_or("delta", 1.0)?;
        of_distances(g, |input, target| loss::huber(input, target, delta))
    }),
    ("SmoothL1Loss smooth_l1_loss", |g| {
        g.only(&["beta"], 1.0)?;
        of_distances(g, |input, target| loss::huber(input, target, 1.0))
    }),
];

trait Loss: FnOnce(&Tensor, &Tensor) -> candle_core::Result<Tensor> {}
impl<F: FnOnce(&Tensor, &Tensor) -> candle_core::Result<Tensor>> Loss for F {}

fn mean(g: &Given, loss: impl Loss) -> Result<Tensor> {
    g.without(&["weight", "pos_weight"])?;
    g.only(&["size_average", "reduce"], true)?;
    g.only(&["reduction"], "mean".to_owned())?;
    Ok(loss(&g.input()?, &g.tensor("target")?)?)
}

fn of_distances(g: &Given, loss: impl Loss) -> Result<Tensor> {
    let (input, target) = (g.input()?, g.tensor("target")?);
    let fits = input.shape().broadcast_shape_binary_op(target.shape(), "loss").is_ok();
    require(!fits || input.dims() == target.dims(), "broadcasting in losses")?;
    mean(g, loss)
}

fn of_classes(g: &Given, loss: impl Loss) -> Result<Tensor> {
    g.only(&["label_smoothing"], 0.0)?;
    let target = g.tensor("target")?;
    require(g.input()?.rank() == 2, "class loss for other than rows")?;
    require(target.dtype() == DType::I64, "class loss for probabilities")?;
    let ignored = g.get_or("ignore_index", -100)?;
    require(!target.flatten_all()?.to_vec1::<i64>()?.contains(&ignored), "`ignore_index`")?;
    mean(g, loss)
}
