//! Padding.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        padder("CircularPad#d(padding)", "pad(pad=padding, mode='circular')").extra_axes(&[1, 2]),
        padder("ConstantPad#d(padding, value)", "pad(pad=padding)"),
        padder("ReflectionPad#d(padding)", "pad(pad=padding, mode='reflect')"),
        padder("ReplicationPad#d(padding)", "pad(pad=padding, mode='replicate')"),
        padder("ZeroPad#d(padding)", "pad(pad=padding)"),
        function("pad(input, pad, mode='constant', value=None)", pad).domain(wraps_what_is_kept),
    ]
}

/// A lone number pads both ends of each spatial axis.
fn padder(heading: &'static str, call: &'static str) -> Definition {
    module(heading).calls(call).repeats("pad", 2)
}

fn pad(given: &Given) -> Answer<Value> {
    let (mut output, pads) = (given.tensor("input")?, given.get::<Vec<Size>>("pad")?);
    let mode = given.choice("mode", &["constant", "reflect", "replicate", "circular"])?;
    let axes = pads.len() / 2;
    require!(
        pads.len() % 2 == 0 && axes <= output.rank(),
        "{pads:?} is not a pair for some axes of {output}"
    );
    if mode != "constant" {
        given.ranked("input", &[axes + 1, axes + 2])?;
    }
    for (size, ends) in output.shape.iter_mut().rev().zip(pads.chunks(2)) {
        let most = match &*mode {
            "reflect" => *size - 1,
            "circular" => *size,
            _ => Size::MAX,
        };
        require!(
            ends[0].max(ends[1]) <= most,
            "{mode} padding of {ends:?} is too wide for an axis of {size}"
        );
        *size += ends[0] + ends[1];
    }
    output.value()
}

/// If circular padding crops one end and wraps more than is left, PyTorch returns uninitialised memory.
fn wraps_what_is_kept(given: &Given) -> Answer<bool> {
    let (input, pads) = (given.tensor("input")?, given.get::<Vec<Size>>("pad")?);
    let fits = |(size, &[a, b]): (&Size, &[Size; 2])| a.max(b).max(0) <= size + a.min(0) + b.min(0);
    Ok(given.get::<String>("mode")? != "circular"
        || input.shape.iter().rev().zip(pads.as_chunks().0).all(fits))
}
