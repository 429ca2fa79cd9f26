//! Adaptive softmax: frequent classes are in the head, and the rest in clusters behind narrow projections.

use crate::nn::layers::container::module_list;
use crate::nn::layers::linear;
use crate::nn::layers::prelude::*;
use crate::nn::registry::Function;

pub(super) fn register(r: &mut Registry) {
    r.general_module("AdaptiveLogSoftmaxWithLoss", forward).taking(&["input_", "target_"]).built_by(build);
}

/// Where each cluster begins, and then the number of classes.
fn bounds(args: &Operands) -> Answer<Vec<usize>> {
    let bounds = [args.sequence("cutoffs")?, vec![args.size("n_classes", 0)?]].concat();
    let rising = bounds.len() > 1 && bounds[0] > 0 && bounds.is_sorted_by(|a, b| a < b);
    require!(rising, "`cutoffs` must rise strictly between 0 and `n_classes`");
    Ok(bounds)
}

fn build(m: &mut Builder) -> Answer<()> {
    let (features, bounds, divisor) = (m.size("in_features", 0)?, bounds(m)?, m.get_or("div_value", 4.0f64)?);
    require!(divisor > 0.0, "`div_value` must be positive");
    m.child(
        "head",
        "Linear",
        linear::options(features, bounds[0] + bounds.len() - 1, m.get_or("head_bias", false)?),
    )?;
    let mut tail = Vec::new();
    for (depth, ends) in (1..).zip(bounds.windows(2)) {
        let hidden = (features as f64).div_euclid(divisor.powi(depth)) as usize;
        let narrow = m.make_child("Linear", linear::options(features, hidden, false))?;
        let widen = m.make_child("Linear", linear::options(hidden, ends[1] - ends[0], false))?;
        let mut projection = m.make_child("Sequential", Operands::default())?;
        projection.children = module_list(vec![narrow, widen]).children;
        tail.push(projection);
    }
    m.adopt("tail", module_list(tail));
    m.module.methods = &[("log_prob", Function::Tensor(log_prob)), ("predict", Function::Tensor(predict))];
    Ok(())
}

/// The log-probability of one class in each row of logits.
fn picked(logits: &Var, classes: impl Iterator<Item = usize>) -> Answer<Var> {
    let positions = classes.enumerate().map(|(row, class)| row * logits.shape()[1] + class);
    logits.log_softmax(1)?.take(positions.collect(), &logits.shape()[..1])
}

/// Each target's log-probability, and the mean loss. A cluster runs only for the samples that are in it.
fn forward(c: &Call) -> Answer<Operand> {
    let (x, target, bounds) = (c.real("input_")?, c.tensor("target_")?, bounds(c)?);
    x.require_rank(&[1, 2])?;
    target.require_shape("target_", &x.shape()[..x.rank() - 1])?;
    let (x, wanted) =
        (x.reshape(&[target.numel(), x.size(-1)?])?, target.positions(bounds[bounds.len() - 1])?);
    let (mut in_head, mut output) = (wanted.clone(), Var::full(x.dtype(), &[wanted.len()], 0.0)?);
    for (cluster, ends) in bounds.windows(2).enumerate() {
        let rows: Vec<usize> =
            (0..wanted.len()).filter(|&row| (ends[0]..ends[1]).contains(&wanted[row])).collect();
        if !rows.is_empty() {
            rows.iter().for_each(|&row| in_head[row] = bounds[0] + cluster);
            let logits = c.apply_child(&format!("tail.{cluster}"), &[&x.index_select(0, rows.clone())?])?;
            let within = picked(&logits, rows.iter().map(|&row| wanted[row] - ends[0]))?;
            output = output.add(&within.scatter(0, &rows.into(), wanted.len())?)?;
        }
    }
    let output = output.add(&picked(&c.apply_child("head", &[&x])?, in_head.into_iter())?)?;
    let loss = output.mean(&[0])?.squeeze(0)?.scale(-1.0)?;
    Ok(Operand::Tuple(vec![output.reshape(target.shape())?.into(), loss.into()]))
}

/// The log-probability of every class.
fn log_prob(c: &Call) -> Answer<Var> {
    let (x, bounds) = (c.real("input")?, bounds(c)?);
    x.require_rank(&[2])?;
    let head = c.apply_child("head", &[&x])?.log_softmax(1)?;
    let mut parts = vec![head.narrow(1, 0, bounds[0])?];
    for cluster in 0..bounds.len() - 1 {
        let within = c.apply_child(&format!("tail.{cluster}"), &[&x])?.log_softmax(1)?;
        parts.push(within.add(&head.narrow(1, bounds[0] + cluster, 1)?)?);
    }
    Var::cat(&parts, 1)
}

/// The likeliest class of each sample.
fn predict(c: &Call) -> Answer<Var> {
    let log_p = log_prob(c)?;
    let likeliest =
        |row: &[f64]| (0..row.len()).fold(0, |best, i| if row[i] > row[best] { i } else { best }) as i64;
    Ok(Var::from_integers(
        &log_p.shape()[..1],
        log_p.reals().chunks(log_p.shape()[1]).map(likeliest).collect(),
    ))
}
