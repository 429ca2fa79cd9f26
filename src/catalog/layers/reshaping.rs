//! Operations that move elements and change none.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("Flatten(start_dim=1, end_dim=-1)").calls("flatten"),
        module("Unflatten(dim, unflattened_size)").output(unflatten),
        module("ChannelShuffle(groups)").calls("channel_shuffle"),
        module("PixelShuffle(upscale_factor)").calls("pixel_shuffle"),
        module("PixelUnshuffle(downscale_factor)").calls("pixel_unshuffle"),
        function("channel_shuffle(input, groups)", channel_shuffle),
        function("pixel_shuffle(input, upscale_factor)", pixel_shuffle),
        function("pixel_unshuffle(input, downscale_factor)", pixel_unshuffle),
        function("view(input, *shape)", reshape),
        function("reshape(input, *shape)", reshape),
        function("flatten(input, start_dim=0, end_dim=-1)", flatten),
        function("transpose(input, dim0, dim1)", transpose),
        function("permute(input, *dims)", permute),
        function("squeeze(input, dim=None)", squeeze),
        function("unsqueeze(input, dim)", |given| with_new_axis(given, &given.tensor("input")?, 1)),
        function("expand(input, *size)", expand),
        function("contiguous(input)", like_input),
        function("cat(tensors, dim=0)", cat),
        function("stack(tensors, dim=0)", stack),
        function("split(tensor, split_size_or_sections, dim=0)", split),
        function("chunk(input, chunks, dim=0)", chunk),
        function("narrow(input, dim, start, length)", narrow),
    ]
}

/// A shape for this many elements, with any -1 worked out.
fn fitted(mut shape: Vec<Size>, count: Size) -> Answer<Vec<Size>> {
    let known: Vec<Size> = shape.iter().copied().filter(|&size| size != -1).collect();
    let (open, part) = (shape.len() - known.len(), product(&known));
    let fits = if open == 0 { part == count } else { open == 1 && part > 0 && count % part == 0 };
    require!(fits, "{count} elements do not make the shape {shape:?}");
    shape.iter_mut().filter(|size| **size == -1).for_each(|size| *size = count / part);
    Ok(shape)
}

fn reshape(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    input.resized(&[&fitted(given.sequence("shape")?, input.numel())?])
}

fn flatten(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    let (start, end) = (given.axis("start_dim", &input)?, given.axis("end_dim", &input)?);
    require!(start <= end, "`start_dim` is axis {start}, which comes after `end_dim`, axis {end}");
    let (through, after) = input.shape.split_at(input.rank().min(end + 1));
    input.resized(&[&through[..start], &[product(&through[start..])], after])
}

fn unflatten(given: &Given) -> Answer<Value> {
    let input = given.at_least("input", 1)?;
    let axis = given.axis("dim", &input)?;
    let sizes = fitted(given.sequence("unflattened_size")?, input.shape[axis])?;
    input.resized(&[&input.shape[..axis], &sizes, &input.shape[axis + 1..]])
}

fn channel_shuffle(given: &Given) -> Answer<Value> {
    let (input, groups) = (given.at_least("input", 3)?, given.positive("groups")?);
    require!(input.shape[1] % groups == 0, "the channels of {input} do not make {groups} groups");
    input.value()
}

fn pixel_shuffle(given: &Given) -> Answer<Value> {
    let (input, factor) = (given.at_least("input", 3)?, given.positive("upscale_factor")?);
    let ((batch, image), block) = (input.split_last(3), factor * factor);
    require!(image[0] % block == 0, "the channels of {input} are no multiple of {block}");
    input.resized(&[batch, &[image[0] / block, image[1] * factor, image[2] * factor]])
}

fn pixel_unshuffle(given: &Given) -> Answer<Value> {
    let (input, factor) = (given.at_least("input", 3)?, given.positive("downscale_factor")?);
    let (batch, image) = input.split_last(3);
    require!(
        image[1] % factor == 0 && image[2] % factor == 0,
        "the sides of {input} are no multiples of {factor}"
    );
    // PyTorch returns an empty input as it is.
    if input.numel() == 0 {
        return input.value();
    }
    input.resized(&[batch, &[product(&[image[0], factor, factor]), image[1] / factor, image[2] / factor]])
}

fn transpose(given: &Given) -> Answer<Value> {
    let mut output = given.tensor("input")?;
    let (first, second) = (given.axis("dim0", &output)?, given.axis("dim1", &output)?);
    if first != second {
        output.shape.swap(first, second);
    }
    output.value()
}

fn permute(given: &Given) -> Answer<Value> {
    let (input, dims) = (given.tensor("input")?, given.sequence::<Size>("dims")?);
    require!(dims.len() == input.rank(), "{dims:?} is no order of the axes of {input}");
    let axes = shaped::distinct_axes(&dims, input.rank())?;
    input.resized(&[&axes.iter().map(|&axis| input.shape[axis]).collect::<Vec<_>>()])
}

fn squeeze(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    let mut axes = match given.optional::<Vec<Size>>("dim")? {
        Some(dims) => shaped::distinct_axes(&dims, input.rank())?,
        None => (0..input.rank()).collect(),
    };
    axes.retain(|&axis| input.size(axis) == 1);
    input.reduced(&axes, false).value()
}

fn with_new_axis(given: &Given, tensor: &Shaped, size: Size) -> Answer<Value> {
    let (before, after) = tensor.shape.split_at(shaped::axis(given.get("dim")?, tensor.rank() + 1)?);
    tensor.resized(&[before, &[size], after])
}

fn expand(given: &Given) -> Answer<Value> {
    let (input, mut shape) = (given.tensor("input")?, given.sequence::<Size>("size")?);
    require!(shape.len() >= input.rank(), "{input} cannot be expanded to the fewer axes of {shape:?}");
    for (size, &old) in shape.iter_mut().rev().zip(input.shape.iter().rev()) {
        require!(
            old == 1 || [-1, old].contains(size),
            "an axis of {old} in {input} cannot be expanded to {size}"
        );
        *size = if *size == -1 { old } else { *size };
    }
    input.resized(&[&shape])
}

/// The tensors to join, all in the type that holds them all.
fn joined(given: &Given) -> Answer<Vec<Shaped>> {
    let tensors: Vec<Shaped> = given.get("tensors")?;
    require!(!tensors.is_empty(), "there are no tensors to join");
    let dtype = tensors.iter().map(|tensor| tensor.dtype).fold(DType::Bool, shaped::promote);
    Ok(tensors.iter().map(|tensor| tensor.typed(dtype)).collect())
}

fn cat(given: &Given) -> Answer<Value> {
    let all = joined(given)?;
    // An empty vector joins anything.
    let tensors: Vec<_> = all.iter().filter(|tensor| tensor.shape != [0]).collect();
    let Some(first) = tensors.first() else { return all[0].value() };
    let axis = given.axis("dim", first)?;
    for tensor in &tensors {
        let fits = tensor.rank() > axis && tensor.reduced(&[axis], true) == first.reduced(&[axis], true);
        require!(fits, "{first} and {tensor} cannot be joined along axis {axis}");
    }
    first.with_size(axis, tensors.iter().map(|tensor| tensor.shape[axis]).sum())
}

fn stack(given: &Given) -> Answer<Value> {
    let tensors = joined(given)?;
    for tensor in &tensors {
        require!(*tensor == tensors[0], "{} and {tensor} cannot be stacked", tensors[0]);
    }
    with_new_axis(given, &tensors[0], tensors.len() as Size)
}

fn pieces(whole: &Shaped, axis: usize, sizes: &[Size]) -> Answer<Value> {
    require!(
        sizes.iter().sum::<Size>() == whole.shape[axis],
        "{sizes:?} do not add up to axis {axis} of {whole}"
    );
    sizes.iter().map(|&size| whole.with_size(axis, size)).collect::<Answer<_>>().map(Value::Tuple)
}

/// Sizes of `step`, then what is left of `length`.
fn steps(length: Size, step: Size) -> Answer<Vec<Size>> {
    require!(step > 0, "an axis of {length} cannot be split into pieces of {step}");
    let count = listable((length + step - 1) / step)?;
    Ok((0..count as Size).map(|i| step.min(length - i * step)).collect())
}

fn split(given: &Given) -> Answer<Value> {
    let whole = given.at_least("tensor", 1)?;
    let axis = given.axis("dim", &whole)?;
    let sizes = match (given.get("split_size_or_sections")?, whole.shape[axis]) {
        (Value::Int(0..), 0) => vec![0],
        (Value::Int(step), length) => steps(length, step.into())?,
        _ => given.get("split_size_or_sections")?,
    };
    pieces(&whole, axis, &sizes)
}

fn chunk(given: &Given) -> Answer<Value> {
    let (whole, chunks) = (given.at_least("input", 1)?, given.positive("chunks")?);
    let axis = given.axis("dim", &whole)?;
    let sizes = match whole.shape[axis] {
        0 => vec![0; listable(chunks)?],
        length => steps(length, (length + chunks - 1) / chunks)?,
    };
    pieces(&whole, axis, &sizes)
}

fn narrow(given: &Given) -> Answer<Value> {
    let input = given.at_least("input", 1)?;
    let (axis, start, length): (_, Size, Size) =
        (given.axis("dim", &input)?, given.get("start")?, given.get("length")?);
    let size = input.shape[axis];
    let first = if start < 0 { start + size } else { start };
    require!(
        first >= 0 && first + length <= size,
        "{length} elements from {start} do not fit in an axis of {size}"
    );
    input.with_size(axis, length)
}
