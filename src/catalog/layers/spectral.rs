//! Complex numbers, Fourier transforms and their windows.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("polar(abs, angle)", |given| {
            complex(&arithmetic::combined(given, &["abs", "angle"])?)?.value()
        }),
        function("view_as_complex(input)", view_as_complex),
        function("view_as_real(input)", view_as_real),
        function("fft.rfft(input, n=None, dim=-1, norm=None)", rfft),
        function("fft.irfft(input, n=None, dim=-1, norm=None)", irfft),
        function(
            "stft(input, n_fft, hop_length=None, win_length=None, window=None, center=True, \
             pad_mode='reflect', normalized=False, onesided=None, return_complex=None, align_to_window=None)",
            stft,
        )
        .domain(stays_inside_signal),
        function("hann_window(window_length, periodic=True, *, @placement, requires_grad=False)", |given| {
            let window = Shaped { dtype: given.dtype.real(), shape: vec![given.get("window_length")?] };
            converted(given, &window)?.value()
        }),
    ]
}

fn complex(tensor: &Shaped) -> Answer<Shaped> {
    if tensor.dtype.size() == 2 {
        return Err(Fault::unsupported(format_args!("there are no complex numbers of {}", tensor.dtype)));
    }
    Ok(tensor.typed(tensor.dtype.complex()))
}

fn view_as_complex(given: &Given) -> Answer<Value> {
    let input = given.at_least("input", 1)?;
    require!(input.last() == 2, "the last axis of {input} must have size 2");
    complex(&input)?.resized(&[input.split_last(1).0])
}

fn view_as_real(given: &Given) -> Answer<Value> {
    let input = given.tensor("input")?;
    require!(input.dtype.is_complex(), "expected complex numbers, found {input}");
    as_pairs(&input)
}

fn as_pairs(tensor: &Shaped) -> Answer<Value> {
    tensor.typed(tensor.dtype.real()).resized(&[&tensor.shape, &[2]])
}

/// The input as complex numbers, the axis, and the length of the signal along it.
fn signal(given: &Given, by_default: fn(Size) -> Size) -> Answer<(Shaped, usize, Size)> {
    let input = complex(&floating(given, &given.at_least("input", 1)?))?;
    let axis = given.axis("dim", &input)?;
    let length = given.optional("n")?.unwrap_or(by_default(input.size(axis)));
    require!(length > 0, "a signal cannot have {length} points");
    Ok((input, axis, length))
}

fn rfft(given: &Given) -> Answer<Value> {
    let (input, axis, length) = signal(given, |size| size)?;
    input.with_size(axis, length / 2 + 1)
}

fn irfft(given: &Given) -> Answer<Value> {
    let (input, axis, length) = signal(given, |size| 2 * (size - 1))?;
    input.typed(input.dtype.real()).with_size(axis, length)
}

fn stft(given: &Given) -> Answer<Value> {
    let (input, n_fft) = (given.ranked("input", &[1, 2])?, given.positive("n_fft")?);
    let hop = given.optional("hop_length")?.unwrap_or(n_fft / 4);
    let width = given.optional("win_length")?.unwrap_or(n_fft);
    let length = input.last() + if given.flag("center")? { n_fft / 2 * 2 } else { 0 };
    require!(hop > 0, "`hop_length` must be positive, but is {hop}");
    require!((1..=n_fft).contains(&width), "`win_length` must be from 1 to {n_fft}, but is {width}");
    require!(n_fft <= length, "a signal of {length} points has no frame of {n_fft}");
    given.expect_shape("window", &[width])?;

    let window = given.optional::<Shaped>("window")?.map_or(input.dtype, |window| window.dtype);
    let dtype = shaped::promote(input.dtype, window);
    let is_one_sided = given.optional("onesided")?.unwrap_or(!dtype.is_complex());
    let frames = 1 + (length - if given.flag("align_to_window")? { width } else { n_fft }) / hop;
    let shape = [input.split_last(1).0, &[if is_one_sided { n_fft / 2 + 1 } else { n_fft }, frames]].concat();
    let spectrum = complex(&Shaped { dtype, shape })?;
    if given.optional("return_complex")?.unwrap_or(true) { spectrum.value() } else { as_pairs(&spectrum) }
}

/// With `align_to_window` and a window that cannot be centred, PyTorch reads past the signal's end.
fn stays_inside_signal(given: &Given) -> Answer<bool> {
    let n_fft: Size = given.get("n_fft")?;
    Ok(!given.flag("align_to_window")? || (n_fft - given.optional("win_length")?.unwrap_or(n_fft)) % 2 == 0)
}
