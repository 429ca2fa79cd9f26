//! Element-wise activations, the softmaxes and gates.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("CELU(alpha=1.0, inplace=False)").calls("celu"),
        module("ELU(alpha=1.0, inplace=False)").calls("elu"),
        module("GELU(approximate='none')").calls("gelu"),
        module("GLU(dim=-1)").calls("glu"),
        module("Hardshrink(lambd=0.5)").calls("hardshrink"),
        module("Hardsigmoid(inplace=False)").calls("hardsigmoid"),
        module("Hardswish(inplace=False)").calls("hardswish"),
        module("Hardtanh(min_val=-1.0, max_val=1.0, inplace=False, ~min_value=None, ~max_value=None)")
            .state(ordered_bounds)
            .calls("hardtanh")
            .unless(|given| Ok(given.has("min_value") || given.has("max_value"))),
        module("LeakyReLU(negative_slope=0.01, inplace=False)").calls("leaky_relu"),
        module("LogSigmoid()").calls("logsigmoid"),
        module("LogSoftmax(dim=None)").calls("log_softmax"),
        module("Mish(inplace=False)").calls("mish"),
        module("PReLU(num_parameters=1, init=0.25, @placement)")
            .state(|given| Ok(vec![parameter("weight", &[given.get("num_parameters")?])]))
            .calls("prelu"),
        module("RReLU(lower=0.125, upper=0.3333333333333333, inplace=False)").calls("rrelu"),
        module("ReLU(inplace=False)").calls("relu"),
        module("ReLU6(inplace=False)").calls("relu6"),
        module("SELU(inplace=False)").calls("selu"),
        module("SiLU(inplace=False)").calls("silu"),
        module("Sigmoid()").calls("sigmoid"),
        module("Softmax(dim=None)").calls("softmax"),
        module("Softmax#d()").ranks(2..=2).extra_axes(&[1, 2]).calls("softmax(dim=-3)"),
        module("Softmin(dim=None)").calls("softmin"),
        module("Softplus(beta=1.0, threshold=20.0)").calls("softplus"),
        module("Softshrink(lambd=0.5)").calls("softshrink"),
        module("Softsign()").calls("softsign"),
        module("Tanh()").calls("tanh"),
        module("Tanhshrink()").calls("tanhshrink"),
        module("Threshold(threshold, value, inplace=False)").calls("threshold"),
        function("celu(input, alpha=1.0, inplace=False)", like_input),
        function("elu(input, alpha=1.0, inplace=False)", like_input),
        function("gelu(input, *, approximate='none')", like_input),
        function("glu(input, dim=-1)", glu),
        function("gumbel_softmax(logits, tau=1, hard=False, ~eps=1e-10, dim=-1)", gumbel_softmax)
            .random(gumbel_randomness)
            .surrogate_gradient(|given| given.flag("hard")),
        function("hardshrink(input, lambd=0.5)", like_input),
        function("hardsigmoid(input, inplace=False)", like_input),
        function("hardswish(input, inplace=False)", like_input),
        function("hardtanh(input, min_val=-1.0, max_val=1.0, inplace=False)", like_input),
        function("leaky_relu(input, negative_slope=0.01, inplace=False)", like_input),
        function("log_softmax(input, dim=None, _stacklevel=3, dtype=None)", softmax),
        function("logsigmoid(input)", like_input),
        function("mish(input, inplace=False)", like_input),
        function("prelu(input, weight)", prelu),
        function("relu(input, inplace=False)", like_input),
        function("relu6(input, inplace=False)", like_input),
        function(
            "rrelu(input, lower=0.125, upper=0.3333333333333333, training=False, inplace=False)",
            like_input,
        )
        .random(slopes_randomness),
        function("selu(input, inplace=False)", like_input),
        function("sigmoid(input)", arithmetic::floating_input),
        function("silu(input, inplace=False)", like_input),
        function("softmax(input, dim=None, _stacklevel=3, dtype=None)", softmax),
        function("softmin(input, dim=None, _stacklevel=3, dtype=None)", softmax),
        function("softplus(input, beta=1.0, threshold=20.0)", like_input),
        function("softshrink(input, lambd=0.5)", like_input),
        function("softsign(input)", arithmetic::floating_input),
        function("tanh(input)", arithmetic::floating_input),
        function("tanhshrink(input)", arithmetic::floating_input),
        function("threshold(input, threshold, value, inplace=False)", like_input),
    ]
}

fn ordered_bounds(given: &Given) -> Answer<Vec<Slot>> {
    let bound = |old, new| given.get::<f64>(if given.has(old) { old } else { new });
    let (min, max) = (bound("min_value", "min_val")?, bound("max_value", "max_val")?);
    require!(max > min, "`max_val` ({max}) must be greater than `min_val` ({min})");
    Ok(Vec::new())
}

fn glu(given: &Given) -> Answer<Value> {
    let input = given.at_least("input", 1)?;
    let axis = given.axis("dim", &input)?;
    require!(input.size(axis) % 2 == 0, "axis {axis} of {input} cannot be halved");
    input.with_size(axis, input.size(axis) / 2)
}

fn softmax(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    if given.has("dim") {
        given.axis("dim", &input)?;
    }
    converted(given, &input)?.value()
}

fn gumbel_softmax(given: &Given) -> Answer<Value> {
    let logits = given.tensor("logits")?;
    given.axis("dim", &logits)?;
    logits.value()
}

fn gumbel_randomness(given: &Given, _: Mode) -> Answer<Option<Randomness>> {
    let (tau, hard, dim) = (given.get("tau")?, given.flag("hard")?, given.get("dim")?);
    Ok(Some(if tau > 0.0 { Randomness::Gumbel { tau, hard, dim } } else { Randomness::Buried }))
}

fn slopes_randomness(given: &Given, _: Mode) -> Answer<Option<Randomness>> {
    let (lower, upper) = (given.get("lower")?, given.get("upper")?);
    Ok((given.flag("training")? && lower < upper).then_some(Randomness::Slopes { lower, upper }))
}

fn prelu(given: &Given) -> Answer<Value> {
    let (input, slopes) = (given.tensor("input")?, given.ranked("weight", &[0, 1])?.numel());
    require!(slopes == 1 || slopes == input.size(1), "{slopes} slopes do not fit the channels of {input}");
    input.value()
}
