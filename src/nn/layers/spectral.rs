//! Complex numbers, Fourier transforms and their windows.

use std::f64::consts::PI;
use std::rc::Rc;

use super::activation::floating;
use super::padding::pad;
use super::prelude::*;
use crate::nn::kernels::OUTSIDE;
use crate::nn::ops::{result_type, sign};
use crate::nn::var::count;

pub(super) fn register(r: &mut Registry) {
    r.function("polar", polar);
    r.function("view_as_complex", |c| in_full_width(c).and(c.tensor("input"))?.paired());
    r.function("view_as_real", |c| {
        let x = c.tensor("input")?;
        require!(x.dtype().is_complex(), "expected complex numbers, found {x}");
        x.as_pairs()
    });
    r.function("fft.rfft", rfft);
    r.function("fft.irfft", irfft);
    r.function("stft", stft);
    r.function("hann_window", hann_window);
}

fn in_full_width(c: &Call) -> Answer<()> {
    c.half.map_or(Ok(()), |half| Err(Fault::unsupported(format_args!("complex numbers of {half}"))))
}

fn polar(c: &Call) -> Answer<Var> {
    in_full_width(c)?;
    let (radius, angle) = (c.real("abs")?, c.real("angle")?);
    radius.require_type_of(&angle)?;
    // PyTorch's gradient takes the radius for the result's modulus, even where it is negative.
    let radius = radius.map(|r| r, |r, g| g * sign(r))?;
    let parts = [radius.mul(&angle.cos()?)?, radius.mul(&angle.sin()?)?];
    Var::stack(&parts, parts[0].rank())?.paired()
}

/// The rows cut off, or filled with zeros, to this length.
fn fitted(rows: &Var, length: usize) -> Answer<Var> {
    let size = rows.size(-1)?;
    let positions = (0..count(&[length])?).map(|at| if at < size { at } else { OUTSIDE });
    rows.select(rows.rank() - 1, &Rc::new(positions.collect()))
}

/// Runs `transform` on the input with `dim` as its last axis.
fn along_dim(c: &Call, transform: &dyn Fn(&Var) -> Answer<Var>) -> Answer<Var> {
    in_full_width(c)?;
    let x = floating(c)?;
    let (axis, last) = (x.axis(c.get_or("dim", -1)?)?, x.rank().saturating_sub(1));
    transform(&x.transpose(axis, last)?)?.transpose(axis, last)
}

/// The length of the signal, and what a transform in this direction divides by.
fn length_and_divisor(c: &Call, by_default: usize, direction: &str) -> Answer<(usize, f64)> {
    let n = if c.given("n").is_some() { c.size("n", 1)? } else { by_default };
    require!(n > 0, "a signal must have a point");
    let norm = if c.given("norm").is_some() {
        c.choice("norm", &["backward", "forward", "ortho"])?
    } else {
        "backward"
    };
    Ok((n, (n as f64).powf(if norm == "ortho" { 0.5 } else { f64::from(norm == direction) })))
}

fn rfft(c: &Call) -> Answer<Var> {
    along_dim(c, &|x| {
        require!(x.is_real(), "expected real numbers, found {x}");
        let (n, divisor) = length_and_divisor(c, x.size(-1)?, "forward")?;
        fitted(&fitted(x, n)?.over(divisor)?.fourier(-1.0)?, n / 2 + 1)
    })
}

fn irfft(c: &Call) -> Answer<Var> {
    along_dim(c, &|x| {
        let (n, divisor) = length_and_divisor(c, 2 * x.size(-1)?.saturating_sub(1), "backward")?;
        let half = fitted(x, n / 2 + 1)?;
        // Each frequency between the lowest and the highest also stands for its mirror image.
        let weights = (0..=n / 2).map(|k| if k == 0 || 2 * k == n { 1.0 } else { 2.0 } / divisor);
        let weights = Var::from_reals(x.dtype(), &[n / 2 + 1], weights.collect());
        Ok(fitted(&half.mul(&weights)?, n)?.fourier(1.0)?.cast(x.dtype().real()))
    })
}

fn stft(c: &Call) -> Answer<Var> {
    in_full_width(c)?;
    let (x, n_fft) = (c.tensor("input")?, c.size("n_fft", 1)?);
    require!(x.dtype().is_floating(), "expected floating numbers, found {x}");
    let hop = c.optional("hop_length")?.unwrap_or(n_fft / 4);
    let width = c.optional("win_length")?.unwrap_or(n_fft);
    require!(
        hop > 0 && (1..=n_fft).contains(&width),
        "frames of {width} in {n_fft} points cannot hop by {hop}"
    );
    let window = c.optional_tensor("window")?.map_or_else(|| Var::full(x.dtype(), &[width], 1.0), Ok)?;
    window.require_shape("window", &[width])?;

    let is_complex = result_type(&[&x, &window]).is_complex();
    let is_one_sided = c.optional("onesided")?.unwrap_or(!is_complex);
    require!(!(is_one_sided && is_complex), "the spectrum of complex numbers has two sides");
    let returns_complex: Option<bool> = c.optional("return_complex")?;
    require!(is_complex || returns_complex.is_some(), "real numbers need `return_complex`");
    let (is_centered, aligned) = (c.get_or("center", true)?, c.optional::<bool>("align_to_window")?);
    require!(!(is_centered && aligned.is_some()), "`align_to_window` needs `center=False`");

    let spectrum = x.as_batch(2, &|signals| {
        let mut signals = signals.clone();
        if is_centered {
            let mode = c.choice("pad_mode", &["reflect", "constant", "replicate", "circular"])?;
            signals = pad(&signals, &[n_fft as i64 / 2; 2], mode, 0.0)?;
        }
        let (length, margin) = (signals.size(1)?, (n_fft - width) / 2);
        require!(n_fft <= length, "a signal of {length} points has no frame of {n_fft}");
        let (span, first) = if aligned == Some(true) { (width, 0) } else { (n_fft, margin) };
        let frames = 1 + (length - span) / hop;
        let places = (0..count(&[frames, width])?).map(|at| at / width * hop + first + at % width);
        let windowed =
            signals.index_select(1, places.collect())?.regroup(1..2, &[frames, width])?.mul(&window)?;
        let padded =
            pad(&windowed, &[margin, n_fft - width - margin].map(|side| side as i64), "constant", 0.0)?;
        let divisor = if c.get_or("normalized", false)? { (n_fft as f64).sqrt() } else { 1.0 };
        fitted(&padded.over(divisor)?.fourier(-1.0)?, if is_one_sided { n_fft / 2 + 1 } else { n_fft })?.t()
    })?;
    if returns_complex == Some(false) { spectrum.as_pairs() } else { Ok(spectrum) }
}

fn hann_window(c: &Call) -> Answer<Var> {
    let (length, dtype) = (c.size("window_length", 0)?, c.dtype()?.unwrap_or(c.context.dtype));
    require!(dtype.is_floating(), "there is no window of {dtype}");
    let period = length as f64 - f64::from(!c.get_or("periodic", true)?);
    let height = |at: usize| if length == 1 { 1.0 } else { (PI * at as f64 / period).sin().powi(2) };
    Ok(Var::from_reals(dtype, &[length], (0..length).map(height).collect()))
}
