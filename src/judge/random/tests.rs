//! Right and deliberately wrong sides, as closures, against each distribution.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::{Audit, Sample};
use crate::catalog::Randomness;
use crate::value::{DType, Tensor};

type Numbers = Vec<f64>;
/// From an input, an upstream gradient and uniform draws to an output and a gradient.
type Fake<'a> = &'a dyn Fn(&[f64], &[f64], &[f64]) -> (Numbers, Numbers);

/// `pass`, `inconclusive`, or the first flaw.
fn verdict_with(
    distribution: &Randomness,
    dtype: DType,
    [shape, output_shape]: [&[usize]; 2],
    seeds: &[u64],
    side: Fake,
) -> String {
    let mut audit = Audit::default();
    for (step, &seed) in seeds.iter().enumerate() {
        let mut harness = ChaCha8Rng::seed_from_u64(!(step as u64));
        let mut normal = |shape: &[usize]| {
            let numbers =
                (0..shape.iter().product()).map(|_: usize| harness.sample::<f64, _>(StandardNormal));
            Tensor::from_numbers(dtype, shape, numbers).unwrap()
        };
        let (input, upstream) = (normal(shape), normal(output_shape));
        let draws: Numbers = ChaCha8Rng::seed_from_u64(seed).random_iter().take(input.numel()).collect();
        let (output, gradient) = side(&input.reals(), &upstream.reals(), &draws);
        let output = Tensor::from_numbers(dtype, output_shape, output).unwrap().into();
        let gradient = Tensor::from_numbers(dtype, shape, gradient).unwrap();
        audit.add(
            distribution,
            &Sample::new(("x", &input), &output, Some((&upstream, &gradient)), None, None).unwrap(),
        );
    }
    let flaw = audit.flaws().next().map(|(what, flaw)| format!("{what}: {flaw}"));
    flaw.unwrap_or_else(|| if audit.weakness().is_some() { "inconclusive" } else { "pass" }.to_owned())
}

#[track_caller]
fn expect(distribution: &Randomness, shapes: [&[usize]; 2], side: Fake, start: &str) {
    let types: &[DType] = if start == "pass" { &[DType::F64, DType::F32] } else { &[DType::F64] };
    for (seed, &dtype) in types.iter().enumerate() {
        let verdict = verdict_with(distribution, dtype, shapes, &[seed as u64], side);
        assert!(verdict.starts_with(start), "in {dtype}: {verdict}");
    }
}

/// A side that multiplies each element, and its gradient, by factors made from its place, itself and the draws.
fn scaling(
    forward: impl Fn(usize, f64, &[f64]) -> f64,
    backward: impl Fn(usize, f64, &[f64]) -> f64,
) -> impl Fn(&[f64], &[f64], &[f64]) -> (Numbers, Numbers) {
    move |x, g, u| (0..x.len()).map(|i| (x[i] * forward(i, x[i], u), g[i] * backward(i, x[i], u))).unzip()
}

fn mask(p: f64, gain: f64, draw: fn(usize) -> usize) -> impl Fn(usize, f64, &[f64]) -> f64 + Copy {
    move |i, _, u| if u[draw(i)] < p { 0.0 } else { gain }
}

const GRID: [&[usize]; 2] = [&[60, 50, 2]; 2];
const ELEMENTS: Randomness = Randomness::Dropout { p: 0.25, drawn_axes: 3, alpha: false };
const GAIN: f64 = 4.0 / 3.0;

#[test]
fn dropout_must_have_the_rate_the_scale_and_one_mask() {
    let right = mask(0.25, GAIN, |i| i);
    let both = |factor| scaling(factor, factor);
    expect(&ELEMENTS, GRID, &both(right), "pass");
    expect(&ELEMENTS, GRID, &both(mask(0.75, GAIN, |i| i)), "output: an element is dropped 4");
    expect(&ELEMENTS, GRID, &both(mask(0.33, GAIN, |i| i)), "output: an element is dropped");
    expect(
        &ELEMENTS,
        GRID,
        &both(mask(0.25, 1.0, |i| i)),
        "output: an element must be dropped or else scaled by 1.33",
    );
    expect(
        &ELEMENTS,
        GRID,
        &both(mask(0.25, GAIN, |i| i / 2)),
        "output: neighbouring draws along axis 2 differ 0 ",
    );
    expect(&ELEMENTS, GRID, &scaling(right, mask(0.25, GAIN, |i| i ^ 1)), "grad.x: the gradient must have");
    expect(&ELEMENTS, GRID, &scaling(right, mask(0.25, 1.0, |i| i)), "grad.x: the gradient must have");
    expect(&ELEMENTS, [&[40, 5, 2]; 2], &both(mask(0.3, GAIN, |i| i)), "inconclusive");
}

#[test]
fn each_call_must_draw_afresh() {
    let right = mask(0.25, GAIN, |i| i);
    let verdict =
        |seeds| verdict_with(&ELEMENTS, DType::Bf16, [&[30, 50, 2]; 2], seeds, &scaling(right, right));
    assert_eq!(verdict(&[1]), "inconclusive");
    assert_eq!(verdict(&[1, 2]), "pass");
    assert!(verdict(&[1, 1]).starts_with("output: the draws of two calls differ 0 times"));
}

#[test]
fn a_channel_must_fall_as_a_whole_and_alone() {
    let distribution = Randomness::Dropout { p: 0.5, drawn_axes: 2, alpha: false };
    let by = |draw| scaling(mask(0.5, 2.0, draw), mask(0.5, 2.0, draw));
    expect(&distribution, GRID, &by(|i| i / 2), "pass");
    expect(&distribution, GRID, &by(|i| i), "output: a channel must be dropped or else scaled");
    expect(&distribution, GRID, &by(|i| i / 2 % 50), "output: ");
    expect(
        &Randomness::Dropout { p: 0.5, drawn_axes: 2, alpha: true },
        GRID,
        &by(|i| i / 2),
        "output: a channel must",
    );
}

#[test]
fn slopes_must_be_uniform_and_serve_the_gradient_too() {
    let distribution = Randomness::Slopes { lower: 0.1, upper: 0.5 };
    let sloped =
        |slope: fn(f64) -> f64| move |i: usize, x: f64, u: &[f64]| if x > 0.0 { 1.0 } else { slope(u[i]) };
    let both = |slope| scaling(sloped(slope), sloped(slope));
    expect(&distribution, GRID, &both(|u| 0.1 + 0.4 * u), "pass");
    expect(&distribution, GRID, &both(|u| 0.1 + 0.5 * u), "output: a positive input must stay");
    expect(
        &distribution,
        GRID,
        &both(|u| 0.2 + 0.2 * u),
        "output: a slope is below its 10th percentile 0 times",
    );
    expect(&distribution, GRID, &both(|_| 0.3), "output: a slope is below");
    expect(&distribution, GRID, &scaling(sloped(|u| 0.1 + 0.4 * u), sloped(|_| 0.3)), "grad.x");
}

/// Over rows of three classes. `pull` scales the gradient.
fn gumbel(
    noise: fn(f64) -> f64,
    tau: f64,
    hard: bool,
    pull: f64,
) -> impl Fn(&[f64], &[f64], &[f64]) -> (Numbers, Numbers) {
    move |x, g, u| {
        let weight = |i: usize| ((x[i] + noise(u[i])) / tau).exp();
        let element = |i: usize| {
            let row = || i / 3 * 3..i / 3 * 3 + 3;
            let share = |j: usize| weight(j) / row().map(weight).sum::<f64>();
            let mean: f64 = row().map(|j| share(j) * g[j]).sum();
            let won = f64::from(u8::from(row().all(|j| weight(j) <= weight(i))));
            (if hard { won } else { share(i) }, pull * share(i) * (g[i] - mean) / tau)
        };
        (0..x.len()).map(element).unzip()
    }
}

#[test]
fn gumbel_softmax_must_have_its_noise_and_temperature() {
    let rows: [&[usize]; 2] = [&[3000, 3]; 2];
    let (soft, hard) = (
        Randomness::Gumbel { tau: 0.5, hard: false, dim: -1 },
        Randomness::Gumbel { tau: 0.5, hard: true, dim: 1 },
    );
    let right = |u: f64| -(-u.ln()).ln();
    expect(&soft, rows, &gumbel(right, 0.5, false, 1.0), "pass");
    expect(&soft, rows, &gumbel(right, 1.0, false, 2.0), "output: the difference between the noise");
    expect(&soft, rows, &gumbel(|u| u, 0.5, false, 1.0), "output: the likeliest class wins");
    expect(&soft, rows, &gumbel(right, 0.5, false, 0.5), "grad.x");
    expect(&hard, rows, &gumbel(right, 0.5, true, 1.0), "pass");
    expect(&hard, rows, &gumbel(right, 0.5, false, 1.0), "output: each sample must be one-hot");
    expect(&hard, rows, &gumbel(|_| 0.0, 0.5, true, 1.0), "output: the likeliest class wins 3000 times");
    expect(&hard, rows, &gumbel(right, 0.5, true, 0.0), "grad.x: the soft sample's gradient must pass");
}

/// Pools rows of 14 to 9 with windows of 2, which start where `start` says, given the row's draw.
fn pooling(
    start: fn(f64, f64) -> f64,
    gradient_shift: usize,
) -> impl Fn(&[f64], &[f64], &[f64]) -> (Numbers, Numbers) {
    move |x, g, u| {
        let mut gradient = vec![0.0; x.len()];
        let output = (0..g.len()).map(|at| {
            let first =
                at / 9 * 14 + if at % 9 == 8 { 12 } else { start((at % 9) as f64, u[at / 9]) as usize };
            let place = first + usize::from(x[first + 1] > x[first]);
            gradient[place ^ gradient_shift] += g[at];
            x[place]
        });
        (output.collect(), gradient)
    }
}

#[test]
fn fractional_windows_must_come_from_one_uniform_offset() {
    let (distribution, shapes): (_, [&[usize]; 2]) =
        (Randomness::Windows { kernel: vec![2] }, [&[6000, 14], &[6000, 9]]);
    let right = |i: f64, u: f64| ((i + u) * 1.5).floor() - (u * 1.5).floor();
    expect(&distribution, shapes, &pooling(right, 0), "pass");
    expect(
        &distribution,
        shapes,
        &pooling(|i, _| i * 1.5, 0),
        "output: a plane's offset along spatial axis 0 is low",
    );
    expect(
        &distribution,
        shapes,
        &pooling(|i, u| (i + u) * 1.5, 0),
        "output: a plane's windows are not those of any offset",
    );
    expect(&distribution, shapes, &pooling(|i, _| i, 0), "output: each output must be the maximum");
    expect(&distribution, shapes, &pooling(right, 1), "grad.x");
}
