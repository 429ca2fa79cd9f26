use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::value::BLOCK;
use crate::value::DType::{Bf16, C128, F16, F32, F64};

const ORDINARY: Scale = Scale(1.0);

fn vector(dtype: DType, numbers: &[f64]) -> Tensor {
    Tensor::from_numbers(dtype, &[numbers.len()], numbers.iter().copied()).unwrap()
}

fn by_noise(dtype: DType, subject: &[f64], rounded: &[f64], exact: &[f64]) -> Comparison {
    let (rounded, exact) = (vector(dtype, rounded), vector(F64, exact));
    let noise = Noise {
        origin: None,
        precision: None,
        dtype,
        rounded: &rounded,
        exact: Some(&exact),
        sampled: None,
        pinned: false,
        is_gradient: false,
    };
    values(&vector(dtype, subject), &rounded, &Rule::Noise(noise), ORDINARY)
}

fn in_f64(subject: &[f64], reference: &[f64], scale: Scale) -> Comparison {
    by_default(&vector(F64, subject), &vector(F64, reference), scale)
}

/// With no exact run and no sample.
fn by_default(actual: &Tensor, wanted: &Tensor, scale: Scale) -> Comparison {
    let noise = Noise {
        origin: None,
        precision: None,
        dtype: F64,
        rounded: wanted,
        exact: None,
        sampled: None,
        pinned: false,
        is_gradient: false,
    };
    values(actual, wanted, &Rule::Noise(noise), scale)
}

fn matches(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Match(_))
}

fn differing(comparison: Comparison) -> Elements {
    match comparison {
        Comparison::Differs(Difference::Elements(elements)) => *elements,
        other => panic!("expected differing elements, found {other:?}"),
    }
}

#[test]
fn the_worst_element_is_named() {
    let (wanted, actual) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [1.0, 2.001, 3.0, 4.5, 5.0, 6.0]);
    let [actual, wanted] = [actual, wanted].map(|numbers| Tensor::new(&[2, 3], &numbers).unwrap());
    let found =
        differing(values(&actual, &wanted, &Rule::Given(fixed_tolerance(F64, &wanted, ORDINARY)), ORDINARY));
    assert_eq!((found.count, found.index, found.actual.re, found.wanted.re), (2, vec![1, 0], 4.5, 4.0));
    approx::assert_relative_eq!(found.excess.unwrap().limit, 5e-7);
}

#[test]
fn the_absolute_limit_shrinks_with_the_inputs() {
    let tiny = Scale::of([&vector(F64, &[4e-8]), &vector(F64, &[1.0])]);
    assert!(matches(in_f64(&[4e-11], &[0.0], ORDINARY)));
    assert!(!matches(in_f64(&[4e-11], &[0.0], tiny)));
    assert!(matches(in_f64(&[1e-16], &[0.0], tiny)));
    assert_eq!(Scale::of([&vector(F64, &[0.0])]), ORDINARY);
}

#[test]
fn nan_and_infinity_must_be_in_place() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    assert!(matches(in_f64(&[-nan, inf, 1.0], &[nan, inf, 1.0], ORDINARY)));
    for (subject, reference) in [(nan, 1.0), (1.0, nan), (inf, -inf), (inf, nan), (1e38, inf)] {
        assert_eq!(differing(in_f64(&[subject], &[reference], ORDINARY)).excess, None);
        assert_eq!(differing(by_noise(F32, &[subject], &[reference], &[reference])).excess, None);
    }
}

#[test]
fn large_integers_are_not_rounded() {
    let [a, b] = [1 << 60, (1 << 60) + 1].map(|n: i64| Tensor::new(&[1], &[n]).unwrap());
    assert_eq!(differing(by_default(&a, &b, ORDINARY)).count, 1);
    assert_eq!(
        differing(values(&a, &b, &Rule::Given(Tolerance { rtol: 0.0, atol: 0.5 }), ORDINARY)).count,
        1
    );
}

#[test]
fn a_given_tolerance_holds_for_integers_but_not_for_booleans() {
    let rule = Rule::Given(Tolerance { rtol: 0.0, atol: 2.0 });
    let pixels = |numbers| vector(DType::U8, numbers);
    assert!(matches(values(&pixels(&[169.0, 3.0]), &pixels(&[171.0, 2.0]), &rule, ORDINARY)));
    let off = differing(values(&pixels(&[169.0, 0.0]), &pixels(&[170.0, 255.0]), &rule, ORDINARY));
    assert_eq!((off.count, off.index), (1, vec![1]));
    assert!(!matches(values(&vector(DType::Bool, &[1.0]), &vector(DType::Bool, &[0.0]), &rule, ORDINARY)));
}

#[test]
fn the_imaginary_part_counts() {
    let [a, b] = [1.0, -1.0].map(|im| Tensor::new(&[1], &[Complex64::new(1.0, im)]).unwrap());
    assert!(!matches(by_default(&a, &b, ORDINARY)));
}

#[test]
fn huge_elements_do_not_hide_the_rest_however_many_they_are() {
    for masked in [1, 50, 5000] {
        let scores = |sign: f64| [vec![-1e9; masked], vec![sign * 0.5, sign * 1.5]].concat();
        assert_eq!(differing(by_noise(F32, &scores(-1.0), &scores(1.0), &scores(1.0))).count, 2);
    }
}

#[test]
fn an_overflow_of_the_reference_widens_no_limit() {
    let exact = [-1e5, 1.0, 2.0];
    assert!(!matches(by_noise(F16, &[-1e5, 2.0, 3.0], &exact, &exact)));
    // A subject that does not overflow is still held to the exact value there.
    let (rounded, exact) = ([f64::INFINITY, 1.0], [100.0, 1.0]);
    assert!(matches(by_noise(F16, &exact, &rounded, &exact)));
    assert!(!matches(by_noise(F16, &[7.0, 1.0], &rounded, &exact)));
}

#[test]
fn only_a_finite_miss_where_the_reference_overflowed_is_unmeasured() {
    let is_unmeasured = |actual, rounded| match by_noise(F16, &[actual], &[rounded], &[100.0]) {
        Comparison::Differs(difference) => difference.is_unmeasured(),
        _ => panic!("it differs"),
    };
    assert!(is_unmeasured(150.0, f64::INFINITY));
    assert!(!is_unmeasured(150.0, 100.0));
    assert!(!is_unmeasured(f64::NAN, f64::INFINITY));
}

#[test]
fn an_exact_value_too_large_for_the_type_may_be_its_infinity() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    assert!(matches(by_noise(F16, &[-inf], &[nan], &[-4e7])));
    assert!(!matches(by_noise(F16, &[inf], &[nan], &[-4e7])));
    assert!(!matches(by_noise(F16, &[-inf], &[nan], &[-4e4])));
}

#[test]
fn a_noisy_reference_cannot_pass_a_subject_that_is_far_off() {
    let (exact, rounded) = ([1.0, 2.0, 3.0], [1.125, 1.875, 3.125]);
    assert!(matches!(by_noise(Bf16, &[1.14, 2.28, 3.42], &rounded, &exact), Comparison::TooNoisy(_)));
    assert!(matches(by_noise(Bf16, &rounded, &rounded, &exact)));
    assert!(matches(by_noise(Bf16, &exact, &rounded, &exact)));
}

#[test]
fn a_true_zero_may_hold_rounding_but_a_small_result_is_judged_by_its_own_size() {
    assert!(matches(by_noise(F32, &[3e-7, -2e-7], &[0.0, 0.0], &[1e-16, 0.0])));
    assert!(!matches(by_noise(F32, &[1e-3, 0.0], &[0.0, 0.0], &[1e-16, 0.0])));
    assert!(!matches(by_noise(F32, &[0.0], &[4.1e-8], &[4.1e-8])));
}

#[test]
fn an_expectation_does_not_count_as_noise() {
    let (right, pinned) = (vector(F32, &[2.0]), vector(F64, &[2.001]));
    let noise = Noise {
        origin: None,
        precision: None,
        dtype: F32,
        rounded: &right,
        exact: Some(&right),
        sampled: None,
        pinned: true,
        is_gradient: false,
    };
    assert!(!matches(values(&right, &pinned, &Rule::Noise(noise), ORDINARY)));
}

fn results() -> impl Strategy<Value = (DType, Vec<f64>)> {
    let numbers = (prop::collection::vec((0.1..4.0, any::<bool>()), 1..40), -2..3i32);
    let scaled = numbers.prop_map(|(parts, power)| {
        parts
            .into_iter()
            .map(|(x, negative): (f64, bool)| if negative { -x } else { x } * 10f64.powi(power))
            .collect()
    });
    (prop::sample::select(vec![F32, F16, Bf16]), scaled)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_error_of_one_ulp_passes((dtype, exact) in results(), ulps in -1.0..1.0f64) {
        let subject: Vec<f64> = exact.iter().map(|x| x * (1.0 + ulps * dtype.epsilon())).collect();
        prop_assert!(matches(by_noise(dtype, &subject, &exact, &exact)));
    }

    #[test]
    fn an_error_of_a_tenth_never_passes((dtype, exact) in results(), factor in 1.1..3.0f64) {
        let subject: Vec<f64> = exact.iter().map(|x| x * factor).collect();
        prop_assert!(!matches(by_noise(dtype, &subject, &exact, &exact)));
        prop_assert!(!matches(in_f64(&subject, &exact, ORDINARY)));
    }

    #[test]
    fn one_wrong_element_is_found((_, exact) in results(), place in any::<prop::sample::Index>()) {
        let (mut subject, place) = (exact.clone(), place.index(exact.len()));
        subject[place] *= 1.01;
        prop_assert_eq!(differing(by_noise(F32, &subject, &exact, &exact)).index, [place]);
        prop_assert_eq!(differing(in_f64(&subject, &exact, ORDINARY)).index, [place]);
    }

    /// Complex tensors are read element by element, and real ones in blocks.
    #[test]
    fn blocks_change_no_verdict(
        len in 1..1200usize,
        place in any::<prop::sample::Index>(),
        change in prop::sample::select(vec![0.0, 3e-6, 1e-3, 40.0, f64::INFINITY, f64::NAN]),
        in_reference in any::<bool>(),
    ) {
        let exact: Vec<f64> = (0..len).map(|i| (i as f64).sin() * 3.0).collect();
        let mut results = [exact.iter().map(|x| x * (1.0 + 5e-8)).collect(), exact.clone()];
        results[usize::from(in_reference)][place.index(len)] += change;
        let judged = |narrow, wide| {
            let ([subject, rounded], exact) = (results.each_ref().map(|x| vector(narrow, x)), vector(wide, &exact));
            let noise = Noise { origin: None, precision: None, dtype: F32, rounded: &rounded, exact: Some(&exact), sampled: None, pinned: false, is_gradient: false };
            [Rule::Given(fixed_tolerance(F32, &rounded, ORDINARY)), Rule::Noise(noise)].map(|rule| {
                let comparison = values(&subject, &rounded, &rule, ORDINARY);
                let ratio = comparison.ratio().map(|ratio| format!("{ratio:.5e}"));
                match comparison {
                    Comparison::Differs(Difference::Elements(found)) => (ratio, Some((found.count, found.index))),
                    _ => (ratio, None),
                }
            })
        };
        prop_assert_eq!(judged(F32, F64), judged(DType::C64, C128));
    }

    /// After a block that fails, the next is tried in f32 against its whole limit, which it all but meets.
    #[test]
    fn the_shortcut_in_f32_changes_no_verdict(
        power in -149..127i32,
        parts in [1.0..2.0f64, 1.0..2.0],
        ulps in -3..=3i32,
        is_relative in any::<bool>(),
    ) {
        let [wanted, actual] = parts.map(|part| f64::from((part * 2f64.powi(power)) as f32));
        let limit = (actual - wanted).abs() * (1.0 + f64::from(ulps) * 1e-8);
        let (tolerance, first) = match is_relative {
            true => (Tolerance { rtol: limit / wanted, atol: 0.0 }, 9.0),
            false => (Tolerance { rtol: 0.0, atol: limit }, f64::from(f32::MAX)),
        };
        let count = |dtype| {
            let [a, b] = [(first, actual), (1.0, wanted)].map(|(x, y)| vector(dtype, &[vec![x; BLOCK], vec![y]].concat()));
            differing(values(&a, &b, &Rule::Given(tolerance), ORDINARY)).count
        };
        prop_assert_eq!(count(F32), count(DType::C64));
    }

    #[test]
    fn nan_passes_only_where_the_reference_has_it(numbers in prop::collection::vec([prop::num::f64::ANY; 3], 0..8)) {
        let [subject, rounded, exact] = [0, 1, 2].map(|i| numbers.iter().map(|three| three[i]).collect::<Vec<_>>());
        let stray = numbers.iter().any(|[s, r, e]| s.is_nan() && !r.is_nan() && !e.is_nan());
        prop_assert!(!(stray && matches(by_noise(F32, &subject, &rounded, &exact))));
        prop_assert!(!(stray && matches(in_f64(&subject, &rounded, ORDINARY))));
    }
}

/// A result with no noise but its own rounding, against a subject that is `change`d and then rounded.
fn measure_of(
    dtype: DType,
    shape: &[usize],
    exact: fn(f64) -> f64,
    change: impl Fn(usize, f64) -> f64,
) -> Option<Measure> {
    let numbers = || (0..shape.iter().product()).map(|i: usize| exact((i as f64 * 0.77).sin()));
    let [rounded, exact] = [dtype, F64].map(|dtype| Tensor::from_numbers(dtype, shape, numbers()).unwrap());
    let actual =
        Tensor::from_numbers(dtype, shape, numbers().enumerate().map(|(i, x)| change(i, x))).unwrap();
    let noise = Noise {
        origin: None,
        precision: None,
        dtype,
        rounded: &rounded,
        exact: Some(&exact),
        sampled: None,
        pinned: false,
        is_gradient: false,
    };
    match values(&actual, &rounded, &Rule::Noise(noise), ORDINARY) {
        Comparison::Match(_) => None,
        other => differing(other).excess.map(|excess| excess.measure),
    }
}

#[test]
fn a_row_that_jumps_hides_neither_another_row_nor_a_mistake_in_all() {
    let tensor =
        |dtype, number: &dyn Fn(usize) -> f64| Tensor::from_numbers(dtype, &[64, 16], (0..1024).map(number));
    let exact = tensor(F64, &|i| (i as f64).sin()).unwrap();
    let sampled = tensor(F32, &|i| if i < 16 { 0.1 } else { 1e-7 }).unwrap();
    let measure = |factor: &dyn Fn(usize) -> f64, is_gradient| {
        let (actual, rounded) =
            (tensor(F32, &|i| (i as f64).sin() * factor(i / 16)).unwrap(), &exact.cast(F32));
        let noise = Noise {
            origin: None,
            precision: None,
            dtype: F32,
            rounded,
            exact: Some(&exact),
            sampled: Some(&sampled),
            pinned: false,
            is_gradient,
        };
        match values(&actual, rounded, &Rule::Noise(noise), ORDINARY) {
            Comparison::Differs(Difference::Elements(found)) => found.excess.map(|excess| excess.measure),
            _ => None,
        }
    };
    assert_eq!(measure(&|row| if row == 0 { 1.1 } else { 1.0 }, false), None);
    assert_eq!(measure(&|row| if row == 7 { 1.001 } else { 1.0 }, false), Some(Measure::Row));
    assert_eq!(measure(&|_| 1.001, true), Some(Measure::ManyRows));
}

#[test]
fn a_small_element_may_share_an_absolute_error_but_not_be_lost() {
    let falling = |x: f64| (15.0 * (x - 1.0)).exp();
    assert_eq!(
        measure_of(F32, &[4096], falling, |_, x| if x < 1e-9 { 0.0 } else { x }),
        Some(Measure::Small)
    );
    assert_eq!(measure_of(F32, &[4096], falling, |_, x| f64::from((1.0 + x) as f32 - 1.0)), None);
}

#[test]
fn f64_allows_a_constant_in_f32_but_no_arithmetic_in_it() {
    assert_eq!(measure_of(F64, &[64], |x| x / 6.0, |_, x| x * 6.0 * f64::from(1.0_f32 / 6.0)), None);
    assert!(measure_of(F64, &[64], |x| x / 6.0, |_, x| f64::from(x as f32)).is_some());
    assert!(measure_of(F64, &[], |_| 0.1, |_, x| f64::from(x as f32)).is_some());
}

#[test]
fn a_huge_f64_result_is_still_judged() {
    assert!(measure_of(F64, &[64], |x| x * 1e300, |_, x| x * 1.001).is_some());
}

#[test]
fn integers_may_differ_only_as_the_reference_does_between_its_runs() {
    let whole = |shape: &[usize], numbers: &[i64]| Tensor::new(shape, numbers).unwrap();
    let (rounded, runs) = (whole(&[4], &[7, 3, 9, 1]), whole(&[2, 4], &[7, 9, 3, 1, 7, 3, 9, 1]));
    let passes = |actual: &[i64]| {
        let noise = Noise {
            origin: None,
            precision: None,
            dtype: Bf16,
            rounded: &rounded,
            exact: None,
            sampled: Some(&runs),
            pinned: false,
            is_gradient: false,
        };
        matches(values(&whole(&[4], actual), &rounded, &Rule::Noise(noise), ORDINARY))
    };
    assert!(passes(&[7, 9, 3, 1]));
    assert!(!passes(&[3, 7, 9, 1]) && !passes(&[7, 5, 9, 1]) && !passes(&[7, 1, 9, 1]));
}
