//! Fourier transforms. burn has no complex type, so none takes complex numbers.

use burn::signal::{StftOptions, hann_window, rfft, stft};

use super::*;

pub const TABLE: Table = &[
    ("fft.rfft", |c| {
        c.only("norm", "backward".to_owned())?;
        let (axis, length) = (c.or("dim", -1_i64)?, c.get::<Option<usize>>("n")?);
        let shape = c.shape("input")?;
        let size = shape.get(axis.rem_euclid(shape.len().max(1) as i64) as usize);
        power_of_two(length.or(size.copied()).unwrap_or(0))?;
        ranked!(shape.len(), D => {
            let (real, imaginary) = rfft(c.float::<D>("input")?, axis, length);
            Output::from(Tensor::stack::<{ D + 1 }>(vec![real, imaginary], D)).into_complex()
        })
    }),
    ("stft", short_time),
    ("hann_window", |c| {
        c.in_device_type()?;
        Ok(hann_window(c.get("window_length")?, c.or("periodic", true)?, c.device()).into())
    }),
];

fn power_of_two(length: usize) -> Answer<usize> {
    if length.is_power_of_two() { Ok(length) } else { lacks(format_args!("a transform of {length} points")) }
}

fn short_time(c: &Call) -> Answer<Output> {
    c.only("pad_mode", "reflect".to_owned())?;
    c.only("normalized", false)?;
    let usual = StftOptions::new(power_of_two(c.get("n_fft")?)?);
    let options = StftOptions {
        hop_length: c.or("hop_length", usual.hop_length)?,
        win_length: c.get("win_length")?,
        center: c.or("center", true)?,
        onesided: c.or("onesided", true)?,
        ..usual
    };
    // burn has the frames before the frequencies.
    let pairs = stft(c.float("input")?, c.optional("window")?, options).swap_dims(1, 2);
    let pairs = Output::from(pairs).trimmed(c.rank_among(&[1, 2])? + 2)?;
    if c.get("return_complex")? { pairs.into_complex() } else { Ok(pairs) }
}
