//! Padding. A negative amount crops.

use std::rc::Rc;

use super::prelude::*;
use crate::nn::kernels::OUTSIDE;
use crate::nn::operand::LARGEST_SIZE;

pub(super) fn register(r: &mut Registry) {
    r.function("pad", |c| {
        let mode = c.choice("mode", &["constant", "reflect", "replicate", "circular"])?;
        pad(&c.tensor("input")?, &c.get::<Vec<i64>>("pad")?, mode, c.optional("value")?.unwrap_or(0.0))
    });
    register_rank::<1>(r);
    register_rank::<2>(r);
    register_rank::<3>(r);
}

fn register_rank<const N: usize>(r: &mut Registry) {
    r.module(&format!("ZeroPad{N}d"), |c| module(c, N, "constant"));
    r.module(&format!("ConstantPad{N}d"), |c| module(c, N, "constant"))
        .built_by(|m| m.operand("value").map(drop));
    r.module(&format!("ReflectionPad{N}d"), |c| module(c, N, "reflect"));
    r.module(&format!("ReplicationPad{N}d"), |c| module(c, N, "replicate"));
    r.module(&format!("CircularPad{N}d"), |c| {
        c.tensor("input")?.require_rank(&[N + 1, N + 2])?;
        module(c, N, "circular")
    });
}

fn module(c: &Call, rank: usize, mode: &str) -> Answer<Var> {
    let amounts = match c.get("padding")? {
        Value::Int(amount) => vec![amount; 2 * rank],
        amounts => amounts.to()?,
    };
    pad(&c.tensor("input")?, &amounts, mode, c.get_or("value", 0.0)?)
}

/// `amounts` holds what goes before and after the last axis, then the one before it, and so on.
pub(super) fn pad(x: &Var, amounts: &[i64], mode: &str, value: f64) -> Answer<Var> {
    let (pairs, odd) = amounts.as_chunks::<2>();
    require!(
        odd.is_empty() && pairs.len() <= x.rank(),
        "{amounts:?} is not a pair for each of the last axes of {x}"
    );
    require!(
        amounts.iter().all(|amount| amount.unsigned_abs() <= LARGEST_SIZE as u64),
        "{amounts:?} is too much"
    );
    if mode != "constant" {
        require!(value == 0.0, "only constant padding takes a value");
        require!((1..=3).contains(&pairs.len()), "{mode} padding is for one to three axes");
        x.require_rank(&[pairs.len() + 1, pairs.len() + 2])?;
    }
    if matches!(mode, "reflect" | "replicate") {
        require!(x.dtype() != DType::Bool, "{mode} padding does not take booleans");
        x.plane(pairs.len())?;
    }
    let padded = |x: &Var| {
        let mut axes = (0..x.rank()).rev().zip(pairs);
        axes.try_fold(x.clone(), |x, (axis, &pair)| {
            x.select(axis, &sources(x.shape()[axis] as i64, pair, mode)?)
        })
    };
    if value == 0.0 {
        return padded(x);
    }
    padded(&Var::full(DType::Bool, x.shape(), 1.0)?)?.choose(&padded(x)?, &Var::scalar(x.dtype(), value))
}

/// Where each element of a padded axis comes from.
fn sources(size: i64, [before, after]: [i64; 2], mode: &str) -> Answer<Rc<Vec<usize>>> {
    let (first, kept) = (-before.min(0), size + before.min(0) + after.min(0));
    let fits = match mode {
        "reflect" => before.max(after) < size && size + before + after > 0,
        "replicate" => size + before + after > 0,
        "circular" => before.max(after).max(0) <= kept,
        _ => kept >= 0,
    };
    require!(fits, "a size of {size} cannot take {mode} padding of {before} and {after}");
    let source = |i: i64| match mode {
        "reflect" => (size - 1 - (size - 1 - i.abs()).abs()) as usize,
        "replicate" => i.clamp(0, size - 1) as usize,
        "circular" => (first + (i - first).rem_euclid(kept)) as usize,
        _ if (0..size).contains(&i) => i as usize,
        _ => OUTSIDE,
    };
    Ok(Rc::new((-before..size + after).map(source).collect()))
}
