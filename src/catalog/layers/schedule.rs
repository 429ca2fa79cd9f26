//! Schedules of the learning rate. A call returns the rate of one step, from the first.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    let schedule = |heading| module(heading).forward("").state(|_| Ok(vec![counter()])).output(rate);
    vec![
        schedule("StepLR(lr, step_size, gamma=0.1, last_epoch=-1)"),
        schedule("MultiStepLR(lr, milestones, gamma=0.1, last_epoch=-1)"),
        schedule("ExponentialLR(lr, gamma, last_epoch=-1)"),
        schedule(
            "LinearLR(lr, start_factor=0.3333333333333333, end_factor=1.0, total_iters=5, last_epoch=-1)",
        ),
        schedule("PolynomialLR(lr, total_iters=5, power=1.0, last_epoch=-1)"),
        schedule("CosineAnnealingLR(lr, T_max, eta_min=0.0, last_epoch=-1)"),
        schedule("CosineAnnealingWarmRestarts(lr, T_0, T_mult=1, eta_min=0.0, last_epoch=-1)"),
        schedule(
            "OneCycleLR(lr, max_lr, total_steps=None, epochs=None, steps_per_epoch=None, pct_start=0.3, \
             anneal_strategy='cos', cycle_momentum=True, base_momentum=0.85, max_momentum=0.95, \
             div_factor=25.0, final_div_factor=10000.0, three_phase=False, last_epoch=-1)",
        )
        .state(|_| Ok(vec![counter(), buffer("momentum", &[]).exactly(DType::F64)])),
    ]
}

fn rate(given: &Given) -> Answer<Value> {
    require!(given.get::<Size>("last_epoch")? >= -1, "`last_epoch` must be -1 or more");
    Ok(0.0.into())
}

fn counter() -> Slot {
    buffer("last_epoch", &[]).typed(DType::I64)
}
