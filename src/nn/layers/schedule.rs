//! Schedules of the learning rate, each as a formula of the step's number.

use std::f64::consts::PI;

use super::prelude::*;

pub(super) fn register(r: &mut Registry) {
    type Class = fn(&Call) -> Answer<Operand>;
    let classes: [(&str, Class); 8] = [
        ("StepLR", |c| scaled(c, |t| decayed(c, (t / period(c, "step_size", t)?.abs()).floor()))),
        ("MultiStepLR", |c| {
            let milestones = c.sequence::<f64>("milestones")?;
            let is_passed = |at: f64, t: f64| (0.0..=t).contains(&at) && at.fract() == 0.0;
            scaled(c, |t| decayed(c, milestones.iter().filter(|&&at| is_passed(at, t)).count() as f64))
        }),
        ("ExponentialLR", |c| scaled(c, |t| Ok(c.get::<f64>("gamma")?.powf(t)))),
        ("LinearLR", |c| {
            let (start, end) = (c.get_or("start_factor", 1.0 / 3.0)?, c.get_or("end_factor", 1.0)?);
            require!(
                start > 0.0 && start <= 1.0 && (0.0..=1.0).contains(&end),
                "the factors must be from 0 to 1"
            );
            scaled(c, |t| Ok(start + (end - start) * progress(c, t)?))
        }),
        ("PolynomialLR", |c| scaled(c, |t| Ok((1.0 - progress(c, t)?).powf(c.get_or("power", 1.0)?)))),
        ("CosineAnnealingLR", |c| {
            let t = next_step(c)?;
            annealed(c, t / period(c, "T_max", t)?)
        }),
        ("CosineAnnealingWarmRestarts", warm_restarts),
        ("OneCycleLR", one_cycle),
    ];
    for (name, rate) in classes {
        r.general_module(name, rate).taking(&[]).built_by(|m| {
            m.module.makes_state_in_calls = true;
            require!(m.get_or("lr", 0.0)? >= 0.0, "`lr` must not be negative");
            Ok(())
        });
    }
}

/// The number of this call's step, from 0. After the first call, state stands in the place of the option.
fn next_step(c: &Call) -> Answer<f64> {
    let last = c
        .tensor("last_epoch")
        .map(|held| held.reals().iter().sum())
        .or_else(|_| c.get_or("last_epoch", -1.0))?;
    require!(last >= -1.0, "`last_epoch` must be -1 or more");
    c.context.leave_state("last_epoch", &Var::scalar(DType::I64, last + 1.0), false);
    Ok(last + 1.0)
}

fn scaled(c: &Call, factor: impl Fn(f64) -> Answer<f64>) -> Answer<Operand> {
    Ok(Operand::Plain((c.get::<f64>("lr")? * factor(next_step(c)?)?).into()))
}

fn decayed(c: &Call, times: f64) -> Answer<f64> {
    Ok(c.get_or::<f64>("gamma", 0.1)?.powf(times))
}

/// A number of steps to divide by. The first step needs none.
fn period(c: &Call, name: &str, t: f64) -> Answer<f64> {
    let period = c.get(name)?;
    require!(period != 0.0 || t == 0.0, "`{name}` must not be zero");
    Ok(if t == 0.0 { 1.0 } else { period })
}

/// From 0 to 1, in `total_iters` steps.
fn progress(c: &Call, t: f64) -> Answer<f64> {
    let total: f64 = c.get_or("total_iters", 5.0)?;
    Ok(if total > 0.0 { t.min(total.floor()) / total } else { 0.0 })
}

fn cosine(start: f64, end: f64, share: f64) -> f64 {
    end + (start - end) * (1.0 + (PI * share).cos()) / 2.0
}

fn annealed(c: &Call, share: f64) -> Answer<Operand> {
    Ok(Operand::Plain(cosine(c.get("lr")?, c.get_or("eta_min", 0.0)?, share).into()))
}

fn warm_restarts(c: &Call) -> Answer<Operand> {
    let (mut t, mut length) = (next_step(c)?, c.size("T_0", 1)? as f64);
    let growth = c.sizes_from("T_mult", 1, 1)?[0] as f64;
    while t >= length && growth > 1.0 {
        (t, length) = (t - length, length * growth);
    }
    annealed(c, t % length / length)
}

fn one_cycle(c: &Call) -> Answer<Operand> {
    let count = |name| {
        require!(c.given(name).is_some(), "give `total_steps`, or `epochs` and `steps_per_epoch`");
        Ok(c.size(name, 1)? as f64)
    };
    let total = if c.given("total_steps").is_some() {
        count("total_steps")?
    } else {
        count("epochs")? * count("steps_per_epoch")?
    };
    let (t, rising, highest) = (next_step(c)?, c.get_or("pct_start", 0.3)?, c.get::<f64>("max_lr")?);
    require!((0.0..=1.0).contains(&rising), "`pct_start` must be from 0 to 1");
    require!(t <= total, "the cycle has only {total} steps");
    let first = highest / c.get_or("div_factor", 25.0)?;
    let (calm, keen) = (c.get_or("base_momentum", 0.85)?, c.get_or("max_momentum", 0.95)?);

    // Each corner is a step, with the rate and the momentum there.
    let mut corners = vec![[0.0, first, keen], [rising * total - 1.0, highest, calm]];
    corners.extend(c.get_or("three_phase", false)?.then_some([2.0 * rising * total - 2.0, first, keen]));
    corners.push([total - 1.0, first / c.get_or("final_div_factor", 1e4)?, keen]);
    let phase = (1..corners.len()).find(|&end| t <= corners[end][0]).unwrap_or(corners.len() - 1);
    let (from, to) = (corners[phase - 1], corners[phase]);
    require!(from[0] != to[0], "a phase of the cycle has no steps");
    let (share, is_linear) =
        ((t - from[0]) / (to[0] - from[0]), c.choice("anneal_strategy", &["cos", "linear"])? == "linear");
    let now = |i: usize| {
        if is_linear { from[i] + (to[i] - from[i]) * share } else { cosine(from[i], to[i], share) }
    };

    let momentum = if c.get_or("cycle_momentum", true)? { now(2) } else { 0.0 };
    c.context.leave_state("momentum", &Var::scalar(DType::F64, momentum), false);
    Ok(Operand::Plain(now(1).into()))
}
