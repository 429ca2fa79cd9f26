//! Convolutions, and the folding of windows into columns and back.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module(
            "Conv#d(in_channels, out_channels, kernel_size, stride=1, padding=0, dilation=1, groups=1, \
             bias=True, padding_mode='zeros', @placement)",
        )
        .state(|given| filters(given, false))
        .calls("conv#d")
        .unless(|given| Ok(given.get::<String>("padding_mode")? != "zeros")),
        module(
            "ConvTranspose#d(in_channels, out_channels, kernel_size, stride=1, padding=0, output_padding=0, \
             groups=1, bias=True, dilation=1, padding_mode='zeros', @placement)",
        )
        .forward("input, output_size=None")
        .state(|given| filters(given, true))
        .output(transposed_to_size)
        .calls("conv_transpose#d")
        .unless(|given| Ok(given.has("output_size"))),
        module("Fold(output_size, kernel_size, dilation=1, padding=0, stride=1)").calls("fold"),
        module("Unfold(kernel_size, dilation=1, padding=0, stride=1)").calls("unfold"),
        function("conv#d(input, weight, bias=None, stride=1, padding=0, dilation=1, groups=1)", convolution),
        function(
            "conv_transpose#d(input, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, \
             dilation=1)",
            transposed,
        ),
        function("conv_tbc(input, weight, bias, pad=0)", time_batch_channel),
        function("fold(input, output_size, kernel_size, dilation=1, padding=0, stride=1)", fold),
        function("unfold(input, kernel_size, dilation=1, padding=0, stride=1)", unfold),
    ]
}

fn filters(given: &Given, transposed: bool) -> Answer<Vec<Slot>> {
    let (inputs, outputs): (Size, Size) = (given.get("in_channels")?, given.get("out_channels")?);
    let groups = given.positive("groups")?;
    require!(
        inputs % groups == 0 && outputs % groups == 0,
        "{inputs} input and {outputs} output channels cannot both make {groups} groups"
    );
    let modes = ["zeros", "reflect", "replicate", "circular"];
    given.choice("padding_mode", if transposed { &modes[..1] } else { &modes })?;
    let channels = if transposed { [inputs, outputs / groups] } else { [outputs, inputs / groups] };
    let shape = [channels.to_vec(), given.per_axis("kernel_size", given.entry.rank)?].concat();
    Ok(vec![parameter("weight", &shape), parameter("bias", &[outputs]).only_if(given.flag("bias")?)])
}

/// The output of a convolution between these numbers of channels, with these spatial sizes.
fn mapped(given: &Given, input: &Shaped, [from, to]: [Size; 2], sizes: &[Size]) -> Answer<Value> {
    let (batch, rest) = input.split_last(given.entry.rank + 1);
    require!(rest[0] == from, "the weight is for {from} channels, but the input {input} has {}", rest[0]);
    given.expect_shape("bias", &[to])?;
    input.resized(&[batch, &[to], sizes])
}

fn convolution(given: &Given) -> Answer<Value> {
    let rank = given.entry.rank;
    let (input, weight) = (given.spatial_input()?, given.ranked("weight", &[rank + 2])?);
    let (windows, groups) = (Window::all(given, &weight.shape[2..])?, given.positive("groups")?);
    require!(weight.shape[0] % groups == 0, "the filters of {weight} do not make {groups} groups");
    let named = matches!(given.get("padding")?, Value::Str(_));
    let sizes = if named && given.choice("padding", &["same", "valid"])? == "same" {
        require!(windows.iter().all(|window| window.stride == 1), "padding \"same\" needs a stride of 1");
        input.split_last(rank).1.to_vec()
    } else {
        window::places(&windows, input.split_last(rank).1, false)?
    };
    // With no channel coming in, PyTorch lets none come out.
    if weight.shape[1] == 0 {
        return Err(Fault::unsupported("a convolution of no channels has no shape rule"));
    }
    mapped(given, &input, [weight.shape[1] * groups, weight.shape[0]], &sizes)
}

fn transposed(given: &Given) -> Answer<Value> {
    let rank = given.entry.rank;
    let (input, weight) = (given.spatial_input()?, given.ranked("weight", &[rank + 2])?);
    let (windows, groups) = (Window::all(given, &weight.shape[2..])?, given.positive("groups")?);
    require!(weight.shape[0] % groups == 0, "the channels of {weight} do not make {groups} groups");
    let extras: Vec<Size> = given.per_axis("output_padding", rank)?;
    let axes = windows.iter().zip(input.split_last(rank).1).zip(extras);
    let sizes: Vec<_> = axes.map(|((window, &size), extra)| window.covered(size) + extra).collect();
    mapped(given, &input, [weight.shape[0], weight.shape[1] * groups], &sizes)
}

fn transposed_to_size(given: &Given) -> Answer<Value> {
    let Some(wanted) = given.optional::<Vec<Size>>("output_size")? else { return given.function_output() };
    let rank = given.entry.rank;
    let mut unpadded = given.clone();
    unpadded.constructor.values.insert("output_padding".to_owned(), Value::Int(0));
    let smallest: Shaped = unpadded.function_output()?.to()?;
    require!(
        [rank, smallest.rank()].contains(&wanted.len()),
        "`output_size` {wanted:?} must have {rank} sizes"
    );
    let ((leading, least), wanted) = (smallest.split_last(rank), &wanted[wanted.len() - rank..]);
    for ((size, &least), stride) in wanted.iter().zip(least).zip(given.per_axis::<Size>("stride", rank)?) {
        let most = least + stride - 1;
        require!((least..=most).contains(size), "an output size of {size} is not between {least} and {most}");
    }
    smallest.resized(&[leading, wanted])
}

fn time_batch_channel(given: &Given) -> Answer<Value> {
    let (input, weight) = (given.ranked("input", &[3])?, given.ranked("weight", &[3])?);
    expect_features("input", &input, weight.shape[1])?;
    given.expect_shape("bias", &[weight.last()])?;
    let steps = input.shape[0] + 2 * given.get::<Size>("pad")? - weight.shape[0] + 1;
    input.resized(&[&[steps, input.shape[1], weight.last()]])
}

/// How many elements a window has, and at how many places it fits in an image of these sizes.
fn columns(given: &Given, sizes: &[Size]) -> Answer<(Size, Size)> {
    let kernel = given.per_axis("kernel_size", 2)?;
    let places = window::places(&Window::all(given, &kernel)?, sizes, false)?;
    Ok((product(&kernel), product(&places)))
}

fn unfold(given: &Given) -> Answer<Value> {
    let input = given.ranked("input", &[3, 4])?;
    let (batch, image) = input.split_last(3);
    let (elements, places) = columns(given, &image[1..])?;
    input.resized(&[batch, &[image[0] * elements, places]])
}

fn fold(given: &Given) -> Answer<Value> {
    let (input, sizes) = (given.ranked("input", &[2, 3])?, given.per_axis("output_size", 2)?);
    let (batch, rest) = input.split_last(2);
    let (elements, places) = columns(given, &sizes)?;
    require!(
        rest[0] % elements == 0,
        "the rows of {input} are no multiple of a window's {elements} elements"
    );
    expect_features("input", &input, places)?;
    input.resized(&[batch, &[rest[0] / elements], &sizes])
}
