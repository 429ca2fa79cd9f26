//! Connectionist temporal classification: the probability of all alignments of a target with the frames.

use super::{loss, reduce, reduction};
use crate::nn::layers::prelude::*;
use crate::nn::var::position;

const NEVER: f64 = f64::NEG_INFINITY;

pub(super) fn register(r: &mut Registry) {
    loss(r, "CTCLoss", "ctc_loss", ctc).taking(&["log_probs", "targets", "input_lengths", "target_lengths"]);
}

fn log_add(a: f64, b: f64) -> f64 {
    if a == NEVER && b == NEVER { NEVER } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

/// For each frame and state, the log-probability of all paths that have come there, that frame included.
fn paths(frames: &[&[f64]], states: &[usize]) -> Vec<Vec<f64>> {
    // Before the first frame, all probability is in the first blank.
    let mut start = vec![NEVER; states.len()];
    start[0] = 0.0;
    let mut table: Vec<Vec<f64>> = Vec::new();
    for frame in frames {
        let before = table.last().unwrap_or(&start);
        let arriving = |s: usize| {
            let may_skip_blank = s >= 2 && states[s] != states[s - 2];
            before[s.saturating_sub(1 + usize::from(may_skip_blank))..=s].iter().copied().fold(NEVER, log_add)
        };
        table.push((0..states.len()).map(|s| arriving(s) + frame[states[s]]).collect());
    }
    table
}

/// One sample's loss, and its gradient for each frame. `states` is the target with a blank around each label.
fn align(frames: &[&[f64]], states: &[usize]) -> (f64, Vec<Vec<f64>>) {
    let forward = paths(frames, states);
    let reversed: (Vec<_>, Vec<_>) =
        (frames.iter().rev().copied().collect(), states.iter().rev().copied().collect());
    let backward = paths(&reversed.0, &reversed.1);
    let loss = match forward.last() {
        Some(last) => -last.iter().rev().take(2).copied().fold(NEVER, log_add),
        None if states.len() == 1 => 0.0,
        None => f64::INFINITY,
    };
    let gradient = |((frame, forward), backward): ((&&[f64], &Vec<f64>), &Vec<f64>)| {
        let mut through = vec![NEVER; frame.len()];
        for ((&class, a), b) in states.iter().zip(forward).zip(backward.iter().rev()) {
            through[class] = log_add(through[class], a + b);
        }
        // PyTorch adds the probability itself, as if the log-softmax before were part of the loss.
        frame
            .iter()
            .zip(through)
            .map(|(log_p, through)| log_p.exp() - (through + loss - log_p).exp())
            .collect()
    };
    (loss, frames.iter().zip(&forward).zip(backward.iter().rev()).map(gradient).collect())
}

fn lengths(c: &Call, name: &str, batch: usize) -> Answer<Vec<usize>> {
    let lengths = match c.operand(name)? {
        Operand::Tensor(lengths) => lengths.positions(i32::MAX as usize)?,
        _ => c.sequence(name)?,
    };
    require!(lengths.len() == batch, "`{name}` must have {batch} values");
    Ok(lengths)
}

/// Each sample's labels, from rows that are padded or from one vector of them all.
fn labels(targets: &Var, lengths: &[usize], classes: usize) -> Answer<Vec<Vec<usize>>> {
    let width = match *targets.shape() {
        [rows, width] if rows == lengths.len() && lengths.iter().all(|&length| length <= width) => {
            Some(width)
        }
        [total] if Some(total) == lengths.iter().try_fold(0usize, |sum, &length| sum.checked_add(length)) => {
            None
        }
        _ => {
            return Err(Fault::rejected(format_args!(
                "{targets} does not hold targets of lengths {lengths:?}"
            )));
        }
    };
    let (targets, mut start) = (targets.cast(DType::I64), 0);
    let next = |&length: &usize| {
        let labels =
            targets.integers()?[start..][..length].iter().map(|&label| position(label, classes)).collect();
        start += width.unwrap_or(length);
        labels
    };
    lengths.iter().map(next).collect()
}

fn ctc(c: &Call) -> Answer<Var> {
    let input = c.real("log_probs")?;
    input.require_rank(&[2, 3])?;
    require!(input.numel() > 0, "`log_probs` must not be empty");
    let x = if input.rank() == 3 { input.clone() } else { input.unsqueeze(1)? };
    let [time, batch, classes] = [x.size(0)?, x.size(1)?, x.size(2)?];
    let (durations, lengths) = (lengths(c, "input_lengths", batch)?, lengths(c, "target_lengths", batch)?);
    require!(durations.iter().all(|&duration| duration <= time), "`input_lengths` must be at most {time}");
    let (blank, zero_infinity) =
        (position(c.get_or("blank", 0)?, classes)?, c.get_or("zero_infinity", false)?);

    let (values, mut losses, mut slopes) = (x.reals(), vec![0.0; batch], vec![0.0; x.numel()]);
    for (sample, labels) in labels(&c.tensor("targets")?, &lengths, classes)?.iter().enumerate() {
        let frame = |t: usize| (t * batch + sample) * classes..(t * batch + sample + 1) * classes;
        let frames: Vec<_> = (0..durations[sample]).map(|t| &values[frame(t)]).collect();
        let states: Vec<_> = labels.iter().flat_map(|&label| [blank, label]).chain([blank]).collect();
        let (loss, gradient) = align(&frames, &states);
        if !(zero_infinity && loss == f64::INFINITY) {
            losses[sample] = loss;
            gradient.iter().enumerate().for_each(|(t, gradient)| slopes[frame(t)].copy_from_slice(gradient));
        }
    }
    let slopes = x.like(slopes);
    let mut losses =
        Var::from_reals(x.dtype(), &[batch], losses).backward(&x, move |g| g.unsqueeze(1)?.mul(&slopes));
    if reduction(c)? == "mean" {
        losses = losses.div(&losses.like(lengths.iter().map(|&length| length.max(1) as f64).collect()))?;
    }
    reduce(c, &if input.rank() == 3 { losses } else { losses.squeeze(0)? })
}
