//! Normalisation layers.

use super::*;
use crate::catalog::Statistic;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        batch_norm().ranks(1..=1).extra_axes(&[1, 2]),
        batch_norm().ranks(2..=3).extra_axes(&[2]),
        module(
            "InstanceNorm#d(num_features, eps=1e-5, momentum=0.1, affine=False, track_running_stats=False, \
             @placement, *, bias=True)",
        )
        .state(statistics)
        .output(instances),
        module("GroupNorm(num_groups, num_channels, eps=1e-5, affine=True, @placement, *, bias=True)")
            .state(group_state)
            .calls("group_norm"),
        module("LayerNorm(normalized_shape, eps=1e-5, elementwise_affine=True, bias=True, @placement)")
            .state(layer_state)
            .calls("layer_norm")
            .repeats("normalized_shape", 1),
        module("RMSNorm(normalized_shape, eps=None, elementwise_affine=True, @placement)")
            .forward("x")
            .state(layer_state)
            .calls("rms_norm(input=x)")
            .repeats("normalized_shape", 1),
        module("LocalResponseNorm(size, alpha=1e-4, beta=0.75, k=1.0)").calls("local_response_norm"),
        module("CrossMapLRN2d(size, alpha=1e-4, beta=0.75, k=1)")
            .surrogate_gradient(|_| Ok(true))
            .output(|given| given.ranked("input", &[4])?.value()),
        function(
            "batch_norm(input, running_mean, running_var, weight=None, bias=None, training=False, \
             momentum=0.1, eps=1e-5)",
            per_channel,
        ),
        function(
            "instance_norm(input, running_mean=None, running_var=None, weight=None, bias=None, \
             use_input_stats=True, momentum=0.1, eps=1e-5)",
            per_channel,
        ),
        function("group_norm(input, num_groups, weight=None, bias=None, eps=1e-5)", group_norm),
        function("layer_norm(input, normalized_shape, weight=None, bias=None, eps=1e-5)", trailing),
        function("rms_norm(input, normalized_shape, weight=None, eps=None)", trailing),
        function("local_response_norm(input, size, alpha=1e-4, beta=0.75, k=1.0)", |given| {
            floating(given, &given.at_least("input", 3)?).value()
        }),
    ]
}

/// With no momentum the running statistics are plain averages, which no one function call keeps.
fn batch_norm() -> Definition {
    module(
        "BatchNorm#d(num_features, eps=1e-5, momentum=0.1, affine=True, track_running_stats=True, \
         @placement, *, bias=True)",
    )
    .state(statistics)
    .calls("batch_norm")
    .unless(|given| Ok(!given.has("momentum")))
}

/// The scale and shift, if the option `switch` is on.
fn affine(given: &Given, switch: &str, shape: &[Size]) -> Answer<Vec<Slot>> {
    let on = given.flag(switch)?;
    Ok(vec![
        parameter("weight", shape).only_if(on),
        parameter("bias", shape).only_if(on && given.flag("bias")?),
    ])
}

fn statistics(given: &Given) -> Answer<Vec<Slot>> {
    let (shape, tracked) = ([given.get("num_features")?], given.flag("track_running_stats")?);
    let counter = buffer(Statistic::BatchCount.name(), &[]).typed(DType::I64);
    let buffers = [buffer("running_mean", &shape), buffer("running_var", &shape), counter];
    Ok([affine(given, "affine", &shape)?, buffers.map(|slot| slot.only_if(tracked)).to_vec()].concat())
}

fn layer_state(given: &Given) -> Answer<Vec<Slot>> {
    affine(given, "elementwise_affine", &given.get::<Vec<Size>>("normalized_shape")?)
}

fn expect_groups(given: &Given, channels: Size) -> Answer<()> {
    let groups = given.positive("num_groups")?;
    require!(channels % groups == 0, "{channels} channels do not make {groups} groups");
    Ok(())
}

fn group_state(given: &Given) -> Answer<Vec<Slot>> {
    let channels = given.get("num_channels")?;
    expect_groups(given, channels)?;
    affine(given, "affine", &[channels])
}

fn per_channel(given: &Given) -> Answer<Value> {
    // PyTorch returns an empty input before it looks at the rest.
    if given.tensor("input")?.numel() == 0 {
        return like_input(given);
    }
    let input = given.at_least("input", 2)?;
    for name in ["running_mean", "running_var", "weight", "bias"] {
        let count = given.optional::<Shaped>(name)?.map_or(input.shape[1], |tensor| tensor.numel());
        require!(count == input.shape[1], "`{name}` is for {count} channels, but the input is {input}");
    }
    input.value()
}

fn instances(given: &Given) -> Answer<Value> {
    let (input, features) = (given.spatial_input()?, given.get::<Size>("num_features")?);
    let fits = input.split_last(given.entry.rank + 1).1[0] == features;
    require!(
        fits || !given.flag("affine")?,
        "the layer is for {features} channels, but the input is {input}"
    );
    input.value()
}

fn group_norm(given: &Given) -> Answer<Value> {
    expect_groups(given, given.at_least("input", 2)?.shape[1])?;
    per_channel(given)
}

fn trailing(given: &Given) -> Answer<Value> {
    let (input, shape) = (given.tensor("input")?, given.sequence::<Size>("normalized_shape")?);
    require!(
        !shape.is_empty() && input.shape.ends_with(&shape),
        "the input {input} does not end in {shape:?}"
    );
    given.expect_shape("weight", &shape)?;
    given.expect_shape("bias", &shape)?;
    input.value()
}
