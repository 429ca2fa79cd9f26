//! Losses.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    modules().into_iter().chain(functions()).collect()
}

/// A module that compares `input` with `target`, and keeps any class weights as buffers.
fn loss(heading: &'static str) -> Definition {
    module(heading).forward("input, target").state(|given| {
        ["weight", "pos_weight"]
            .into_iter()
            .filter(|name| given.has(name))
            .map(|name| given.kept(name))
            .collect()
    })
}

fn modules() -> Vec<Definition> {
    vec![
        loss("AdaptiveLogSoftmaxWithLoss(in_features, n_classes, cutoffs, div_value=4.0, head_bias=False, @placement)")
            .forward("input_, target_")
            .state(clusters)
            .output(adaptive_log_softmax),
        loss("BCELoss(weight=None, @reduction)").calls("binary_cross_entropy"),
        loss("BCEWithLogitsLoss(weight=None, @reduction, pos_weight=None)").calls("binary_cross_entropy_with_logits"),
        loss("CTCLoss(blank=0, reduction='mean', zero_infinity=False)")
            .forward("log_probs, targets, input_lengths, target_lengths")
            .calls("ctc_loss"),
        loss("CosineEmbeddingLoss(margin=0.0, @reduction)").forward("input1, input2, target").calls("cosine_embedding_loss"),
        loss(
            "CrossEntropyLoss(weight=None, ~size_average=None, ignore_index=-100, ~reduce=None, \
             reduction='mean', label_smoothing=0.0)",
        )
        .calls("cross_entropy"),
        loss("GaussianNLLLoss(*, full=False, eps=1e-6, reduction='mean')").forward("input, target, var").calls("gaussian_nll_loss"),
        loss("HingeEmbeddingLoss(margin=1.0, @reduction)").calls("hinge_embedding_loss"),
        loss("HuberLoss(reduction='mean', delta=1.0)").calls("huber_loss"),
        loss("KLDivLoss(@reduction, log_target=False)").calls("kl_div"),
        loss("L1Loss(@reduction)").calls("l1_loss"),
        loss(
            "LinearCrossEntropyLoss(in_features, num_classes, *, out_features=(), bias=False, @placement, \
             reduction='mean', weight=None, ignore_index=None, label_smoothing=0.0, options=None)",
        )
        .state(classifier)
        .output(|given| classified(given, &classes(given)?, given.get("in_features")?)),
        loss("MSELoss(@reduction)").calls("mse_loss"),
        loss("MarginRankingLoss(margin=0.0, @reduction)").forward("input1, input2, target").calls("margin_ranking_loss"),
        loss("MultiLabelMarginLoss(@reduction)").calls("multilabel_margin_loss"),
        loss("MultiLabelSoftMarginLoss(weight=None, @reduction)").calls("multilabel_soft_margin_loss"),
        loss("MultiMarginLoss(p=1, margin=1.0, weight=None, @reduction)").calls("multi_margin_loss"),
        loss("NLLLoss(weight=None, ~size_average=None, ignore_index=-100, ~reduce=None, reduction='mean')").calls("nll_loss"),
        loss("PoissonNLLLoss(log_input=True, full=False, ~size_average=None, eps=1e-8, ~reduce=None, reduction='mean')")
            .forward("log_input, target")
            .output(|given| reduced(given, &arithmetic::combined(given, &["log_input", "target"])?)),
        loss("SmoothL1Loss(@reduction, beta=1.0)").calls("smooth_l1_loss"),
        loss("SoftMarginLoss(@reduction)").calls("soft_margin_loss"),
        loss("TripletMarginLoss(margin=1.0, p=2.0, eps=1e-6, swap=False, @reduction)")
            .forward("anchor, positive, negative")
            .calls("triplet_margin_loss"),
        loss("TripletMarginWithDistanceLoss(*, distance_function=None, margin=1.0, swap=False, reduction='mean')")
            .forward("anchor, positive, negative")
            .state(container::held_state)
            .calls("triplet_margin_with_distance_loss")
            .unless(|given| Ok(given.has("distance_function"))),
    ]
}

fn functions() -> Vec<Definition> {
    vec![
        function("binary_cross_entropy(input, target, weight=None, @reduction)", same_shapes),
        function(
            "binary_cross_entropy_with_logits(input, target, weight=None, @reduction, pos_weight=None)",
            same_shapes,
        ),
        function("cosine_embedding_loss(input1, input2, target, margin=0, @reduction)", cosine_embedding),
        function(
            "cross_entropy(input, target, weight=None, ~size_average=None, ignore_index=-100, ~reduce=None, \
             reduction='mean', label_smoothing=0.0)",
            |given| over_classes(given, &given.at_least("input", 1)?, true),
        ),
        function(
            "ctc_loss(log_probs, targets, input_lengths, target_lengths, blank=0, reduction='mean', \
             zero_infinity=False)",
            ctc,
        )
        .surrogate_gradient(|_| Ok(true))
        .domain(labels_are_classes),
        function(
            "gaussian_nll_loss(input, target, var, full=False, eps=1e-6, reduction='mean')",
            element_wise,
        ),
        function("hinge_embedding_loss(input, target, margin=1.0, @reduction)", element_wise),
        function("huber_loss(input, target, reduction='mean', delta=1.0, weight=None)", element_wise),
        function("kl_div(input, target, @reduction, log_target=False)", element_wise),
        function("l1_loss(input, target, @reduction, weight=None)", element_wise),
        function(
            "linear_cross_entropy(input, linear_weight, target, *, linear_bias=None, weight=None, \
             reduction='mean', ignore_index=None, label_smoothing=0.0, options=None)",
            linear_cross_entropy,
        ),
        function("margin_ranking_loss(input1, input2, target, margin=0, @reduction)", |given| {
            reduced(given, &arithmetic::combined(given, &["input1", "input2", "target"])?)
        }),
        function("mse_loss(input, target, @reduction, weight=None)", element_wise),
        function("multi_margin_loss(input, target, p=1, margin=1.0, weight=None, @reduction)", multi_margin),
        function("multilabel_margin_loss(input, target, @reduction)", multilabel_margin),
        function(
            "multilabel_soft_margin_loss(input, target, weight=None, @reduction)",
            multilabel_soft_margin,
        ),
        function(
            "nll_loss(input, target, weight=None, ~size_average=None, ignore_index=-100, ~reduce=None, \
             reduction='mean')",
            |given| over_classes(given, &given.at_least("input", 1)?, false),
        ),
        function(
            "poisson_nll_loss(input, target, log_input=True, full=False, ~size_average=None, eps=1e-8, \
             ~reduce=None, reduction='mean')",
            element_wise,
        ),
        function("smooth_l1_loss(input, target, @reduction, beta=1.0)", element_wise),
        function("soft_margin_loss(input, target, @reduction)", element_wise),
        function(
            "triplet_margin_loss(anchor, positive, negative, margin=1.0, p=2, eps=1e-6, swap=False, @reduction)",
            triplet,
        ),
        function(
            "triplet_margin_with_distance_loss(anchor, positive, negative, *, distance_function=None, \
             margin=1.0, swap=False, reduction='mean')",
            triplet,
        ),
    ]
}

/// One loss for each element of `losses`, or one for them all. The deprecated flags win over `reduction`.
fn reduced(given: &Given, losses: &Shaped) -> Answer<Value> {
    let scores = given.tensor(given.entry.call.parameters()[0].name)?;
    let each = if given.has("size_average") || given.has("reduce") {
        given.optional("reduce")? == Some(false)
    } else {
        let known = ["none", "mean", "sum", "elementwise_mean", "batchmean"];
        given.choice("reduction", &known[..if given.entry.name == "kl_div" { 5 } else { 4 }])? == "none"
    };
    of_one_type(given, scores)?.resized(&[if each { &losses.shape } else { &[] }])
}

fn element_wise(given: &Given) -> Answer<Value> {
    reduced(given, &arithmetic::combined(given, &["input", "target"])?)
}

fn same_shapes(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    given.expect_shape("target", &input.shape)?;
    reduced(given, &input)
}

fn cosine_embedding(given: &Given) -> Answer<Value> {
    let target = given.ranked("target", &[0, 1])?;
    let ranks = [target.rank() + 1];
    let pairs = given.ranked("input1", &ranks)?.with(&given.ranked("input2", &ranks)?)?;
    reduced(given, &pairs.reduced(&[target.rank()], false).with(&target)?)
}

/// Classes lie along the second axis, or the only one. The target holds indices, or else probabilities.
fn over_classes(given: &Given, scores: &Shaped, probabilities: bool) -> Answer<Value> {
    let (target, axis) = (given.tensor("target")?, usize::from(scores.rank() > 1));
    let losses = scores.reduced(&[axis], false);
    given.expect_shape("weight", &[scores.shape[axis]])?;
    if probabilities && target.shape == scores.shape {
        return reduced(given, &losses);
    }
    require!(
        !target.dtype.is_floating(),
        "class indices must be integers, but are {target}; try `dtype: i64`"
    );
    if losses.rank() > 0 || target.shape != [1] {
        given.expect_shape("target", &losses.shape)?;
    }
    reduced(given, &losses)
}

/// The number of classes, then the sizes of any further axes of the logits.
fn classes(given: &Given) -> Answer<Vec<Size>> {
    Ok([vec![given.get("num_classes")?], given.get("out_features")?].concat())
}

fn classifier(given: &Given) -> Answer<Vec<Slot>> {
    let classes = classes(given)?;
    given.expect_shape("weight", &classes[..1])?;
    let linear = dense("linear", given.get("in_features")?, product(&classes), given.flag("bias")?);
    Ok([vec![given.kept("weight")?], linear].concat())
}

fn classified(given: &Given, classes: &[Size], features: Size) -> Answer<Value> {
    let input = given.ranked("input", if classes.len() > 1 { &[2] } else { &[1, 2] })?;
    expect_features("input", &input, features)?;
    given.expect_shape("linear_bias", classes)?;
    over_classes(given, &input.resized(&[input.split_last(1).0, classes])?.to()?, true)
}

fn linear_cross_entropy(given: &Given) -> Answer<Value> {
    let weight = given.at_least("linear_weight", 2)?;
    classified(given, weight.split_last(1).0, weight.last())
}

fn ctc(given: &Given) -> Answer<Value> {
    let scores = given.ranked("log_probs", &[2, 3])?;
    reduced(given, &scores.reduced(&[0, scores.rank() - 1], false))
}

/// PyTorch does not check the labels, and writes outside its gradient for one that is no class.
fn labels_are_classes(given: &Given) -> Answer<bool> {
    let (scores, blank) = (given.tensor("log_probs")?, given.get::<f64>("blank")?);
    let is_label = |label: &f64| (0.0..scores.last() as f64).contains(label) && *label != blank;
    let batch = if scores.rank() == 3 { scores.shape[1] } else { 1 };
    let count = |name| match given.get(name)? {
        Value::Tensor(lengths) => Ok(lengths.numel() as Size),
        lengths => lengths.to::<Vec<Size>>().map(|lengths| lengths.len() as Size),
    };
    Ok(given.get::<Tensor>("targets")?.reals().iter().all(is_label)
        && [count("input_lengths")?, count("target_lengths")?] == [batch; 2])
}

/// One loss for each row of `input`.
fn rows(given: &Given) -> Answer<Shaped> {
    let input = given.ranked("input", &[0, 1, 2])?;
    Ok(input.reduced(&[input.rank().saturating_sub(1)], false))
}

fn multi_margin(given: &Given) -> Answer<Value> {
    let (rows, target) = (rows(given)?, given.ranked("target", &[0, 1])?);
    require!(target.numel() == rows.numel(), "{target} is not one class for each of {} rows", rows.numel());
    reduced(given, &target)
}

fn multilabel_margin(given: &Given) -> Answer<Value> {
    let (input, target) = (given.tensor("input")?, given.tensor("target")?);
    require!(
        input.shape == target.shape || input.numel() == 1,
        "the target {target} is unlike the input {input}"
    );
    reduced(given, &rows(given)?)
}

fn multilabel_soft_margin(given: &Given) -> Answer<Value> {
    let names = ["input", "target", "weight"];
    let terms = arithmetic::combined(given, &names[..if given.has("weight") { 3 } else { 2 }])?;
    reduced(given, &terms.reduced(&[given.at_least("input", 1)?.rank() - 1], false))
}

fn triplet(given: &Given) -> Answer<Value> {
    let anchor = given.tensor("anchor")?;
    let distance = |other| -> Answer<Shaped> {
        let other_tensor = given.ranked(other, &[anchor.rank()])?;
        let Some(module) = given.optional("distance_function")? else {
            return distance::between(given, "anchor", other);
        };
        let pair = Args::new([anchor.value()?, other_tensor.value()?], Default::default());
        given.part(&module)?.output_for(&pair)?.to()
    };
    reduced(given, &distance("positive")?.with(&distance("negative")?)?)
}

fn clusters(given: &Given) -> Answer<Vec<Slot>> {
    let (features, classes): (Size, Size) = (given.get("in_features")?, given.get("n_classes")?);
    let cutoffs: Vec<Size> = given.sequence("cutoffs")?;
    let bounds = [&[0], &cutoffs[..], &[classes]].concat();
    require!(
        !cutoffs.is_empty() && bounds.is_sorted_by(|a, b| a < b),
        "`cutoffs` must rise strictly, from above 0 to below {classes}, but are {cutoffs:?}"
    );
    let mut slots = dense("head", features, cutoffs[0] + cutoffs.len() as Size, given.flag("head_bias")?);
    for (i, cluster) in bounds[1..].windows(2).enumerate() {
        let hidden =
            (features as f64).div_euclid(given.get::<f64>("div_value")?.powf(i as f64 + 1.0)) as Size;
        slots.extend(dense(&format!("tail.{i}.0"), features, hidden, false));
        slots.extend(dense(&format!("tail.{i}.1"), hidden, cluster[1] - cluster[0], false));
    }
    Ok(slots)
}

fn adaptive_log_softmax(given: &Given) -> Answer<Value> {
    let input = given.ranked("input_", &[1, 2])?;
    expect_features("input_", &input, given.get("in_features")?)?;
    let batch = input.split_last(1).0;
    given.expect_shape("target_", batch)?;
    Ok((input.resized(&[batch])?, input.resized(&[])?).into())
}
