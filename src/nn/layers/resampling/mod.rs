//! Reading images between their pixels.

mod grid;
mod interpolate;

use super::prelude::*;

pub(super) fn register(r: &mut Registry) {
    grid::register(r);
    interpolate::register(r);
}

/// The `a` of cubic convolution in plain bicubic sampling.
const SHARP: f64 = -0.75;

/// Keys's cubic convolution kernel at a distance, and its slope there.
fn cubic(distance: f64, a: f64) -> [f64; 2] {
    let (x, direction) = (distance.abs(), distance.signum());
    match x {
        ..1.0 => [
            ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
            direction * (3.0 * (a + 2.0) * x - 2.0 * (a + 3.0)) * x,
        ],
        2.0.. if x > 2.0 => [0.0; 2],
        _ => [a * (((x - 5.0) * x + 8.0) * x - 4.0), direction * a * ((3.0 * x - 10.0) * x + 8.0)],
    }
}
