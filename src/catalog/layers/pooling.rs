//! Pooling and unpooling.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("AdaptiveAvgPool#d(output_size)").calls("adaptive_avg_pool#d"),
        module("AdaptiveMaxPool#d(output_size, return_indices=False)").calls("adaptive_max_pool#d"),
        module("AvgPool#d(kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True)")
            .ranks(1..=1)
            .calls("avg_pool#d"),
        module(
            "AvgPool#d(kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True, \
             divisor_override=None)",
        )
        .ranks(2..=3)
        .calls("avg_pool#d"),
        module(
            "FractionalMaxPool#d(kernel_size, output_size=None, output_ratio=None, return_indices=False, \
             _random_samples=None)",
        )
        .ranks(2..=3)
        .state(fractional_state)
        .calls("fractional_max_pool#d")
        .repeats("output_ratio", 1),
        module("LPPool#d(norm_type, kernel_size, stride=None, ceil_mode=False)").calls("lp_pool#d"),
        module("MaxPool#d(kernel_size, stride=None, padding=0, dilation=1, return_indices=False, ceil_mode=False)")
            .calls("max_pool#d"),
        module("MaxUnpool#d(kernel_size, stride=None, padding=0)")
            .forward("input, indices, output_size=None")
            .calls("max_unpool#d"),
        function("adaptive_avg_pool#d(input, output_size)", adaptive),
        function("adaptive_max_pool#d(input, output_size, return_indices=False)", adaptive),
        function("avg_pool#d(input, kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True)", sliding)
            .ranks(1..=1),
        function(
            "avg_pool#d(input, kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True, \
             divisor_override=None)",
            sliding,
        )
        .ranks(2..=3),
        function(
            "fractional_max_pool#d(input, kernel_size, output_size=None, output_ratio=None, \
             return_indices=False, _random_samples=None)",
            fractional,
        )
        .ranks(2..=3)
        .random(fractional_randomness),
        function("lp_pool#d(input, norm_type, kernel_size, stride=None, ceil_mode=False)", |given| {
            floating(given, &sliding(given)?.to()?).value()
        }),
        function(
            "max_pool#d(input, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False, \
             return_indices=False)",
            sliding,
        )
        .domain(windows_meet_the_input),
        // Where an index is repeated one value is kept, but each gets the gradient.
        function("max_unpool#d(input, indices, kernel_size, stride=None, padding=0, output_size=None)", unpool)
            .surrogate_gradient(|_| Ok(true)),
    ]
}

/// The input with other spatial sizes, and with indices if they are asked for.
fn pooled(given: &Given, input: &Shaped, sizes: &[Size]) -> Answer<Value> {
    let shape = [input.split_last(sizes.len()).0, sizes];
    let values = input.resized(&shape)?;
    if !given.flag("return_indices")? {
        return Ok(values);
    }
    Ok((values, input.typed(DType::I64).resized(&shape)?).into())
}

fn windows(given: &Given) -> Answer<Vec<Window>> {
    Window::all(given, &given.per_axis("kernel_size", given.entry.rank)?)
}

fn sliding(given: &Given) -> Answer<Value> {
    let (input, windows) = (given.spatial_input()?, windows(given)?);
    for window @ Window { padding, .. } in &windows {
        require!(*padding <= window.span() / 2, "a padding of {padding} is more than half the window");
    }
    pooled(
        given,
        &input,
        &window::places(&windows, input.split_last(windows.len()).1, given.flag("ceil_mode")?)?,
    )
}

/// A dilated window can step over the whole input. PyTorch then gives an index outside it, and writes there.
fn windows_meet_the_input(given: &Given) -> Answer<bool> {
    let (input, windows) = (given.spatial_input()?, windows(given)?);
    for (window, &size) in windows.iter().zip(input.split_last(windows.len()).1) {
        let meets = |place: Size| {
            let start = place * window.stride - window.padding;
            start >= 0 || start.rem_euclid(window.dilation) < size
        };
        if !(0..window.places(size, given.flag("ceil_mode")?)?.min(window.padding)).all(meets) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn adaptive(given: &Given) -> Answer<Value> {
    let rank = given.entry.rank;
    let wanted: Vec<Option<Size>> = given.per_axis("output_size", rank)?;
    // Averaging down to one element is a plain mean, which takes any number of leading axes.
    let mean = wanted.iter().all(|&size| size == Some(1));
    let input = if mean { given.at_least("input", rank)? } else { given.spatial_input()? };
    let sizes = wanted.iter().zip(input.split_last(rank).1).map(|(wanted, &size)| wanted.unwrap_or(size));
    pooled(given, &input, &sizes.collect::<Vec<_>>())
}

fn fractional_state(given: &Given) -> Answer<Vec<Slot>> {
    require!(
        given.has("output_size") != given.has("output_ratio"),
        "give one of `output_size` and `output_ratio`"
    );
    Ok(vec![given.kept("_random_samples")?])
}

fn fractional(given: &Given) -> Answer<Value> {
    let (input, rank) = (given.spatial_input()?, given.entry.rank);
    let old = input.split_last(rank).1;
    let sizes = if given.has("output_size") {
        given.per_axis("output_size", rank)?
    } else {
        resampling::scaled(old, &given.per_axis("output_ratio", rank)?)
    };
    for ((kernel, size), old) in given.per_axis::<Size>("kernel_size", rank)?.iter().zip(&sizes).zip(old) {
        require!(size + kernel - 1 <= *old, "{size} windows of {kernel} do not fit in an axis of {old}");
    }
    if let Some(samples) = given.optional::<Shaped>("_random_samples")? {
        let (batch, planes) = input.split_last(rank + 1);
        let fits = samples.rank() == 3 && samples.shape[0] >= product(batch) && samples.shape[1] == planes[0];
        require!(
            fits || input.numel() == 0,
            "`_random_samples` is {samples}, not one for each plane of {input}"
        );
    }
    pooled(given, &input, &sizes)
}

fn fractional_randomness(given: &Given, _: Mode) -> Answer<Option<Randomness>> {
    let kernel = given.per_axis("kernel_size", given.entry.rank)?;
    Ok((!given.has("_random_samples")).then_some(Randomness::Windows { kernel }))
}

fn unpool(given: &Given) -> Answer<Value> {
    let (input, rank) = (given.spatial_input()?, given.entry.rank);
    given.expect_shape("indices", &input.shape)?;
    let axes = windows(given)?.into_iter().zip(input.split_last(rank).1);
    let natural = || axes.map(|(window, &size)| window.covered(size)).collect();
    let sizes: Vec<Size> = given.optional("output_size")?.unwrap_or_else(natural);
    require!([rank, rank + 2].contains(&sizes.len()), "`output_size` {sizes:?} must have {rank} sizes");
    pooled(given, &input, &sizes[sizes.len() - rank..])
}
