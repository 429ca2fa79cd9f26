//! Losses.

use burn::nn::loss::*;
use burn::tensor::loss::cross_entropy_with_logits;
use nnparity::Context;

use super::*;

/// A loss over floating tensors of any rank, by its methods without and with a reduction.
macro_rules! pointwise {
    ($call:expr, $loss:expr, $($name:expr),+) => {
        pointwise!($call, $loss, $($name),+; forward_no_reduction, forward)
    };
    ($call:expr, $loss:expr, $($name:expr),+; $each:ident, $reduced:ident) => {{
        let (loss, rank) = ($loss, $call.highest_rank(&[$($name),+])?);
        ranked!(rank, D => match reduction($call)? {
            None => Output::from(loss.$each($($call.float::<D>($name)?),+)).trimmed(rank),
            Some(reduction) => Output::scalar(loss.$reduced($($call.float::<D>($name)?),+, reduction)),
        })
    }};
}

pub const TABLE: Table = &[
    ("MSELoss mse_loss", |c| pointwise!(c, MseLoss::new(), "input", "target")),
    ("L1Loss l1_loss", |c| pointwise!(c, LpLossConfig::l1(), "input", "target")),
    ("HuberLoss huber_loss", |c| {
        pointwise!(c, HuberLossConfig::new(c.or("delta", 1.0)?).init(), "input", "target")
    }),
    ("SmoothL1Loss smooth_l1_loss", |c| {
        let config = SmoothL1LossConfig { beta: c.or("beta", 1.0)? };
        pointwise!(c, config.init(), "input", "target"; forward, forward_with_reduction)
    }),
    ("SoftMarginLoss soft_margin_loss", |c| pointwise!(c, SoftMarginLoss::new(), "input", "target")),
    ("KLDivLoss kl_div", |c| {
        pointwise!(c, KLDivLossConfig { log_target: c.or("log_target", false)? }.init(), "input", "target")
    }),
    ("HingeEmbeddingLoss hinge_embedding_loss", |c| {
        pointwise!(c, HingeEmbeddingLossConfig { margin: c.or("margin", 1.0)? }.init(), "input", "target")
    }),
    ("MarginRankingLoss margin_ranking_loss", |c| {
        if [c.rank("input2")?, c.rank("target")?] != [c.rank("input1")?; 2] {
            return lacks("inputs of unequal ranks");
        }
        let config = MarginRankingLossConfig { margin: c.or("margin", 0.0)? };
        pointwise!(c, config.init(), "input1", "input2", "target")
    }),
    ("GaussianNLLLoss gaussian_nll_loss", gaussian),
    ("PoissonNLLLoss", poisson_module),
    ("poisson_nll_loss", |c| pointwise!(c, poisson(c, c.or("log_input", true)?)?, "input", "target")),
    ("BCELoss binary_cross_entropy", |c| binary(c, false)),
    ("BCEWithLogitsLoss binary_cross_entropy_with_logits", |c| binary(c, true)),
    ("CrossEntropyLoss cross_entropy", cross_entropy),
    ("CosineEmbeddingLoss cosine_embedding_loss", cosine),
    ("MultiMarginLoss multi_margin_loss", multi_margin),
    ("TripletMarginLoss triplet_margin_loss", triplet),
    ("TripletMarginWithDistanceLoss triplet_margin_with_distance_loss", |c| {
        c.without(&["distance_function"]).and_then(|()| triplet(c))
    }),
    ("CTCLoss ctc_loss", connectionist),
];

/// `None` for `none`.
fn reduction(c: &Call) -> Answer<Option<Reduction>> {
    c.without(&["size_average", "reduce", "weight"])?;
    Ok(match c.text("reduction", "mean")?.as_str() {
        "none" => None,
        "mean" => Some(Reduction::Mean),
        "sum" => Some(Reduction::Sum),
        "batchmean" => Some(Reduction::BatchMean),
        _ => return c.unsupported("reduction"),
    })
}

/// For the losses that have no other reduction.
fn mean_only(c: &Call) -> Answer<()> {
    c.without(&["size_average", "reduce"])?;
    c.only("reduction", "mean".to_owned())
}

/// A target that burn takes as integers, if it holds nothing but the `allowed`.
fn labels<const D: usize>(c: &Call, allowed: [f64; 2]) -> Answer<Tensor<D, Int>> {
    let target = c.given("target")?;
    if target.requires_grad()
        || !target.cast(DType::F64).to_vec()?.iter().all(|label| allowed.contains(label))
    {
        return lacks(format_args!("targets other than {allowed:?}, or with a gradient"));
    }
    c.leaf("target", &target.cast(DType::I64), false)
}

fn weights(c: &Call) -> Answer<Option<Vec<f32>>> {
    match c.get::<Option<nnparity::Tensor>>("weight")? {
        Some(weight) if weight.shape().len() != 1 || weight.requires_grad() => c.unsupported("weight"),
        Some(weight) => c.in_device_type().and(weight.cast(DType::F32).to_vec().map(Some)),
        None => Ok(None),
    }
}

fn gaussian(c: &Call) -> Answer<Output> {
    // PyTorch lines up a variance that lacks the last axis from the left.
    if c.rank("var")? != c.rank("input")? {
        return c.unsupported("var");
    }
    let config = GaussianNLLLossConfig { eps: c.or("eps", 1e-6)?, full: c.or("full", false)? };
    pointwise!(c, config.init(), "input", "target", "var")
}

fn poisson(c: &Call, log_input: bool) -> Answer<PoissonNllLoss> {
    if Context::input::<nnparity::Tensor>(c, 0)?.shape() != c.shape("target")? {
        return lacks("a broadcast target");
    }
    Ok(PoissonNllLossConfig { log_input, full: c.or("full", false)?, eps: c.or("eps", 1e-8)? }.init())
}

/// The module's input and one of its options are both named `log_input`.
fn poisson_module(c: &Call) -> Answer<Output> {
    let loss = poisson(c, c.constructor_arg("log_input")?.unwrap_or(true))?;
    let rank = c.rank("target")?;
    ranked!(rank, D => match (c.input::<D, _>(0)?, c.float("target")?, reduction(c)?) {
        (x, target, None) => Output::from(loss.forward_no_reduction(x, target)).trimmed(rank),
        (x, target, Some(reduction)) => Output::scalar(loss.forward(x, target, reduction)),
    })
}

fn binary(c: &Call, logits: bool) -> Answer<Output> {
    mean_only(c)?;
    c.without(&["pos_weight"])?;
    c.in_device_type()?;
    let rank = c.highest_rank(&["input", "target"])?;
    // For vectors, burn's weights are by label and not by element.
    if rank < 2 {
        c.without(&["weight"])?;
    }
    let weights = weights(c)?;
    if weights.as_ref().is_some_and(|weights| weights.len() == 1) && c.shape("input")?.last() != Some(&1) {
        return lacks("a broadcast weight");
    }
    let loss = BinaryCrossEntropyLossConfig { weights, smoothing: None, logits }.init(c.device());
    ranked!(rank, D => Output::scalar(loss.forward(c.float::<D>("input")?, labels(c, [0.0, 1.0])?)))
}

fn cross_entropy(c: &Call) -> Answer<Output> {
    mean_only(c)?;
    c.rank_among(&[1, 2])?;
    let (target, ignored) = (c.given("target")?, c.or("ignore_index", -100_i64)?);
    if target.dtype().is_floating() {
        c.without(&["weight"])?;
        c.only("label_smoothing", 0.0)?;
        c.only("ignore_index", -100_i64)?;
        if target.shape() != c.shape("input")? {
            return c.unsupported("target");
        }
        return Output::scalar(cross_entropy_with_logits(c.float::<2>("input")?, c.float("target")?));
    }
    let pad_tokens = usize::try_from(ignored).ok().map(|token| vec![token]);
    if pad_tokens.is_none() && target.cast(DType::I64).to_vec()?.contains(&ignored) {
        return lacks("a negative `ignore_index`");
    }
    let smoothing = Some(c.or("label_smoothing", 0.0)?).filter(|&smoothing| smoothing != 0.0);
    if smoothing.is_some() {
        c.in_device_type()?;
    }
    let loss =
        CrossEntropyLossConfig { pad_tokens, weights: weights(c)?, smoothing, logits: true }.init(c.device());
    Output::scalar(loss.forward(c.float("input")?, c.tensor("target")?))
}

fn cosine(c: &Call) -> Answer<Output> {
    let (first, second, target) =
        (c.float::<2>("input1")?, c.float::<2>("input2")?, labels::<1>(c, [-1.0, 1.0])?);
    let ([rows, width], [other_rows, other_width], [targets]) = (first.dims(), second.dims(), target.dims());
    let sizes = [(rows, other_rows), (width, other_width), (rows, targets)];
    if sizes.into_iter().any(|(one, other)| one != other && (one == 1 || other == 1)) {
        return lacks("broadcasting in this loss");
    }
    let config = CosineEmbeddingLossConfig::new().with_margin(c.or("margin", 0.0)?);
    match reduction(c)? {
        None => {
            Output::from(config.init().forward_no_reduction(first, second, target)).trimmed(c.rank("target")?)
        }
        Some(reduction) => {
            Output::scalar(config.with_reduction(reduction).init().forward(first, second, target))
        }
    }
}

fn multi_margin(c: &Call) -> Answer<Output> {
    let Ok(p) = c.or("p", 1_i64)?.try_into() else { return c.unsupported("p") };
    let loss = MultiMarginLossConfig { margin: c.or("margin", 1.0)?, p }.init();
    let (x, target) = (c.float("input")?, c.tensor("target")?);
    match reduction(c)? {
        None => Output::from(loss.forward_no_reduction(x, target)).trimmed(c.rank("target")?),
        Some(reduction) => Output::scalar(loss.forward(x, target, reduction)),
    }
}

fn triplet(c: &Call) -> Answer<Output> {
    c.only("swap", false)?;
    // burn has none. The default is small enough to try, and any other is not.
    if c.or("eps", 0.0)? > 1e-6 {
        return c.unsupported("eps");
    }
    let rank = c.rank("anchor")?;
    if [c.rank("positive")?, c.rank("negative")?] != [rank; 2] {
        return lacks("inputs of unequal ranks");
    }
    let loss = TripletMarginLossConfig { margin: c.or("margin", 1.0)?, p: c.or("p", 2.0)? }.init();
    let (anchor, positive, negative) = (c.float("anchor")?, c.float("positive")?, c.float("negative")?);
    match reduction(c)? {
        None => Output::from(loss.forward_no_reduction(anchor, positive, negative))
            .trimmed(rank.saturating_sub(1)),
        Some(reduction) => Output::scalar(loss.forward(anchor, positive, negative, reduction)),
    }
}

fn connectionist(c: &Call) -> Answer<Output> {
    c.in_device_type()?;
    let lengths = |name| match c.get::<Vec<i64>>(name) {
        Ok(list) => Ok(Tensor::from_data(list.as_slice(), c.device())),
        Err(_) => c.tensor::<1, Int>(name),
    };
    let loss =
        CTCLossConfig { blank: c.or("blank", 0)?, zero_infinity: c.or("zero_infinity", false)? }.init();
    let (x, targets) = (c.tensor("log_probs")?, c.tensor("targets")?);
    let (steps, labels) = (lengths("input_lengths")?, lengths("target_lengths")?);
    match reduction(c)? {
        None => Ok(loss.forward(x, targets, steps, labels).into()),
        Some(reduction) => Output::scalar(loss.forward_with_reduction(x, targets, steps, labels, reduction)),
    }
}
