//! The benchmark of large comparisons. The rules are private, so `benches/run.py` runs it as a test.

use std::hint::black_box;
use std::time::Instant;

use super::{Comparison, Noise, Rule, Scale, values};
use crate::spec::Tolerance;
use crate::value::{Answer, DType, Tensor};

/// Prints the best of five times, in seconds, for two f32 tensors that match but are not equal: with a
/// `tolerance`, and by the default rule, which also reads the f64 result. Last comes reading those three.
#[test]
#[ignore = "a benchmark, which benches/run.py runs"]
fn benchmark_of_comparison() -> Answer<()> {
    let asked = std::env::var("BENCHMARK_ELEMENTS").ok();
    let elements: usize = asked.as_deref().map_or(Ok(1000), str::parse)?;
    // The benchmark reads the memory at each pause, to tell the comparison's from that of the tensors.
    let pause = |line: &str| {
        println!("{line}");
        asked.as_ref().map(|_| std::io::stdin().read_line(&mut String::new())).transpose()
    };
    let wave = |dtype, factor: f64| {
        Tensor::from_numbers(dtype, &[elements], (0..elements).map(|i| 3.0 * (i as f64).sin() * factor))
    };
    let (actual, rounded, exact) =
        (wave(DType::F32, 1.0 + 1e-7)?, wave(DType::F32, 1.0)?, wave(DType::F64, 1.0)?);
    let noise = Noise {
        origin: None,
        precision: None,
        dtype: DType::F32,
        rounded: &rounded,
        exact: Some(&exact),
        sampled: None,
        pinned: false,
        is_gradient: false,
    };
    pause("ready")?;
    let by = |rule| {
        best_time(|| assert!(matches!(values(&actual, &rounded, &rule, Scale(1.0)), Comparison::Match(_))))
    };
    let read = |tensor: &Tensor| {
        let words: &[u32] = bytemuck::cast_slice(tensor.storage().bytes());
        black_box(black_box(words).iter().fold(0, |sum, word| sum ^ word));
    };
    let best = [
        by(Rule::Given(Tolerance { rtol: 1.3e-6, atol: 1e-5 })),
        by(Rule::Noise(noise)),
        best_time(|| [&actual, &rounded, &exact].into_iter().for_each(read)),
    ];
    pause(&format!("{best:?}"))?;
    Ok(())
}

fn best_time(work: impl Fn()) -> f64 {
    let once = |_| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    };
    (0..5).map(once).fold(f64::INFINITY, f64::min)
}
