//! Optimisers as modules of one parameter, and the clipping of gradients.
//!
//! A call is one step, and returns the parameter. All state takes its shape from the gradient, so a module that
//! has not been called has none.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    let optimizer = |heading, state| module(heading).forward("grad").state(state).output(stepped);
    vec![
        optimizer(
            "SGD(lr=0.001, momentum=0, dampening=0, weight_decay=0, nesterov=False, *, maximize=False, \
             foreach=None, differentiable=False, fused=None)",
            |given| slots(given, &[("momentum_buffer", has_momentum(given)?)], &[]),
        ),
        optimizer(
            "Adam(lr=0.001, betas=(0.9,0.999), eps=1e-8, weight_decay=0, amsgrad=False, *, foreach=None, \
             maximize=False, capturable=False, differentiable=False, fused=None, decoupled_weight_decay=False)",
            adam,
        ),
        optimizer(
            "AdamW(lr=0.001, betas=(0.9,0.999), eps=1e-8, weight_decay=0.01, amsgrad=False, *, maximize=False, \
             foreach=None, capturable=False, differentiable=False, fused=None)",
            adam,
        ),
        optimizer(
            "RMSprop(lr=0.01, alpha=0.99, eps=1e-8, weight_decay=0, momentum=0, centered=False, \
             capturable=False, foreach=None, maximize=False, differentiable=False)",
            |given| {
                let momentum = ("momentum_buffer", has_momentum(given)?);
                slots(
                    given,
                    &[("square_avg", true), momentum, ("grad_avg", given.flag("centered")?)],
                    &["step"],
                )
            },
        ),
        optimizer(
            "Adagrad(lr=0.01, lr_decay=0, weight_decay=0, initial_accumulator_value=0, eps=1e-10, foreach=None, \
             *, maximize=False, differentiable=False, fused=None)",
            |given| slots(given, &[("sum", true)], &["step"]),
        ),
        optimizer(
            "Adadelta(lr=1.0, rho=0.9, eps=1e-6, weight_decay=0, foreach=None, *, capturable=False, \
             maximize=False, differentiable=False)",
            |given| slots(given, &[("square_avg", true), ("acc_delta", true)], &["step"]),
        ),
        optimizer(
            "Adamax(lr=0.002, betas=(0.9,0.999), eps=1e-8, weight_decay=0, foreach=None, *, maximize=False, \
             differentiable=False, capturable=False)",
            |given| slots(given, &[("exp_avg", true), ("exp_inf", true)], &["step"]),
        ),
        optimizer(
            "NAdam(lr=0.002, betas=(0.9,0.999), eps=1e-8, weight_decay=0, momentum_decay=0.004, \
             decoupled_weight_decay=False, *, foreach=None, maximize=False, capturable=False, \
             differentiable=False)",
            |given| slots(given, &[("exp_avg", true), ("exp_avg_sq", true)], &["step", "mu_product"]),
        ),
        optimizer(
            "RAdam(lr=0.001, betas=(0.9,0.999), eps=1e-8, weight_decay=0, decoupled_weight_decay=False, *, \
             foreach=None, maximize=False, capturable=False, differentiable=False)",
            adam,
        ),
        // `parameters` are the gradients themselves, which a call changes in place.
        function(
            "clip_grad_norm_(parameters, max_norm, norm_type=2.0, error_if_nonfinite=False, foreach=None)",
            total_norm,
        ),
        function("clip_grad_value_(parameters, clip_value, foreach=None)", |_| Ok(Value::None)),
    ]
}

fn stepped(given: &Given) -> Answer<Value> {
    given.tensor("grad")?.value()
}

fn has_momentum(given: &Given) -> Answer<bool> {
    Ok(given.get::<f64>("momentum")? != 0.0)
}

fn adam(given: &Given) -> Answer<Vec<Slot>> {
    let moments = [("exp_avg", true), ("exp_avg_sq", true), ("max_exp_avg_sq", given.flag("amsgrad")?)];
    slots(given, &moments, &["step"])
}

/// The parameter, single numbers, and tensors of the parameter's shape with whether they are kept.
fn slots(given: &Given, tensors: &[(&str, bool)], numbers: &[&str]) -> Answer<Vec<Slot>> {
    let Some(grad) = given.optional::<Shaped>("grad")? else { return Ok(Vec::new()) };
    // PyTorch counts in f32 beside a parameter of a half type.
    let counted_in = shaped::promote(given.dtype.real(), DType::F32);
    let numbers = numbers.iter().map(|name| buffer(name, &[]).exactly(counted_in));
    let tensors =
        tensors.iter().map(|(name, kept)| buffer(name, &grad.shape).exactly(grad.dtype).only_if(*kept));
    Ok([parameter("param", &grad.shape).exactly(grad.dtype)]
        .into_iter()
        .chain(numbers)
        .chain(tensors)
        .collect())
}

fn total_norm(given: &Given) -> Answer<Value> {
    let gradients: Vec<Shaped> = given.get("parameters")?;
    let dtype = gradients.iter().map(|gradient| gradient.dtype).reduce(shaped::promote);
    Shaped { dtype: dtype.unwrap_or(given.dtype).real(), shape: Vec::new() }.value()
}
