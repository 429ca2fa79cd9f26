//! The subject's results are a simple function of the reference's. These need no rerun.

use ndarray::Axis;
use num_complex::Complex64;

use super::weights::{permutations, reworked};
use super::{python, shortest};
use crate::compare::fits_f32;
use crate::explain::lab::{Found, Lab, distance, norm};
use crate::plan::{Key, Part};
use crate::value::{Answer, DType, Tensor};

/// Whether the subject's numbers are the reference's, with each wrong result changed so.
fn holds_with(lab: &Lab<'_>, change: impl Fn(&Tensor) -> Option<Answer<Tensor>>) -> bool {
    let mut found = lab.reference.clone();
    let mut changed = |what: &Key| found.insert(what.clone(), change(lab.reference.get(what)?)?.ok()?);
    lab.wrong.iter().all(|what| changed(what).is_some()) && lab.reproduces(&found)
}

fn listed(lab: &Lab<'_>) -> String {
    match &lab.wrong[..] {
        [first, second, rest @ ..] if rest.len() > 1 => format!("{first}, {second} and {} more", rest.len()),
        few => few.iter().map(Key::to_string).collect::<Vec<_>>().join(", "),
    }
}

pub(super) fn computed_in_f32(lab: &mut Lab<'_>) -> Option<String> {
    let is_rounded = |(_, subject, reference): &(&Key, &Tensor, &Tensor)| {
        let near = 100.0 * f64::from(f32::EPSILON) * distance(Some(reference), None);
        let is_f64 = [subject, reference].iter().all(|tensor| tensor.dtype().real() == DType::F64);
        let is_narrower = fits_f32(subject) && !fits_f32(reference) && distance(Some(subject), None) > 0.0;
        is_f64 && is_narrower && distance(Some(subject), Some(reference)) < near
    };
    let words = format!("the subject computes in f32: {} has no more digits than that", listed(lab));
    lab.wrong_pairs()?.iter().all(is_rounded).then_some(words)
}

pub(super) fn gradient_missing(lab: &mut Lab<'_>) -> Option<String> {
    let is_zero = |what: &Key| distance(lab.subject.get(what), None) == 0.0;
    (lab.is_backward() && lab.wrong.iter().all(is_zero))
        .then(|| format!("a missing gradient: {} is zero or absent", listed(lab)))
}

pub(super) fn state_not_updated(lab: &mut Lab<'_>) -> Option<String> {
    let given = lab.trial.build.state.as_ref()?;
    let is_unchanged = |what: &Key| {
        let old = given.get(&what.path).filter(|_| what.part == Part::State);
        old.is_some() && old == lab.subject.get(what)
    };
    lab.wrong
        .iter()
        .all(is_unchanged)
        .then(|| format!("state is not updated: {} stays as it was", listed(lab)))
}

pub(super) fn not_in_place(lab: &mut Lab<'_>) -> Option<String> {
    let is_kept = |what: &Key| what.part == Part::Argument && !lab.subject.contains_key(what);
    lab.wrong.iter().all(is_kept).then(|| format!("an argument is not updated in place: {}", listed(lab)))
}

pub(super) fn reshaped(lab: &mut Lab<'_>) -> Option<String> {
    let mut found = lab.reference.clone();
    for what in &lab.wrong {
        let (shape, reference) = (lab.subject.get(what)?.shape(), lab.reference.get(what)?);
        found[what] = Tensor::from_bytes(reference.dtype(), shape, &reference.bytes()).ok()?;
    }
    let (first, shape) = (&lab.wrong[0], |found: &Found| found[&lab.wrong[0]].shape().to_vec());
    let (actual, wanted) = (shape(&found), shape(&lab.reference));
    let how = match () {
        _ if actual == [&[1], &wanted[..]].concat() => "with a batch axis added",
        _ if wanted == [&[1], &actual[..]].concat() => "with the batch axis dropped",
        _ => "in another shape",
    };
    (actual != wanted && lab.reproduces(&found))
        .then(|| format!("{first} has the reference's numbers, {how}"))
}

pub(super) fn only_first_sample(lab: &mut Lab<'_>) -> Option<String> {
    let fillings = [("are zero", 0.0), ("repeat it", 1.0), ("are never written", f64::NAN)];
    let (rest, _) = fillings.into_iter().find(|&(_, factor)| {
        holds_with(lab, |reference| {
            let has_samples = matches!(reference.shape(), [samples, _, ..] if *samples > 1);
            has_samples.then(|| {
                reworked(reference, |mut all| {
                    let first = all.index_axis(Axis(0), 0).mapv(|z| z * factor);
                    all.outer_iter_mut().skip(1).for_each(|mut sample| sample.assign(&first));
                    all
                })
            })
        })
    })?;
    Some(format!("only the first sample is computed: the others {rest}"))
}

pub(super) fn nan_swallowed(lab: &mut Lab<'_>) -> Option<String> {
    // A layer's input may lack the reference's NaN for any reason, such as another order of the layers.
    let pairs = lab.wrong_pairs().filter(|_| lab.wrong[0].part != Part::Check)?;
    let mut found = lab.reference.clone();
    for (what, subject, reference) in &pairs {
        let numbers = subject
            .numbers()
            .into_iter()
            .zip(reference.numbers())
            .map(|(s, r)| if r.is_nan() { s } else { r });
        found[*what] = Tensor::from_numbers(reference.dtype(), reference.shape(), numbers).ok()?;
    }
    lab.reproduces(&found)
        .then(|| "NaN is swallowed: the subject gives numbers where the reference has NaN".to_owned())
}

pub(super) fn axes_permuted(lab: &mut Lab<'_>) -> Option<String> {
    let rank = lab.reference.get(&lab.wrong[0])?.shape().len();
    let order =
        permutations(Some(rank).filter(|rank| (2..=5).contains(rank))?).into_iter().find(|order| {
            holds_with(lab, |reference| {
                (reference.shape().len() == rank)
                    .then(|| reworked(reference, |all| all.permuted_axes(order.clone())))
            })
        })?;
    Some(format!("{} is the reference's with its axes permuted to {order:?}", listed(lab)))
}

/// One number fits any one result, so this needs several. Integers take no fraction, as rounding would make it fit.
pub(super) fn factor_or_offset(lab: &mut Lab<'_>) -> Option<String> {
    let pairs = lab.wrong_pairs()?;
    let numbers = pairs
        .iter()
        .flat_map(|(_, subject, reference)| subject.numbers().into_iter().zip(reference.numbers()));
    let numbers: Vec<(Complex64, Complex64)> =
        numbers.filter(|(s, r)| s.is_finite() && r.is_finite()).collect();
    let distinct = |pick: fn(&(Complex64, Complex64)) -> Complex64| {
        let nonzero = || numbers.iter().map(pick).filter(|z| *z != 0.0.into());
        nonzero().next().is_some_and(|first| nonzero().any(|other| other != first))
    };
    if numbers.len() < 3 || !distinct(|(_, reference)| *reference) {
        return None;
    }
    let floating = pairs.iter().all(|(_, _, reference)| reference.dtype().is_floating());
    let holds = |factor: f64, offset: f64| {
        (floating || (factor.fract() == 0.0 && offset.fract() == 0.0))
            && holds_with(lab, |t| Some(reworked(t, |all| all.mapv(|z| z * factor + offset))))
    };
    let factor = numbers.iter().map(|(s, r)| (s * r.conj()).re).sum::<f64>()
        / norm(numbers.iter().map(|(_, r)| *r)).powi(2);
    // Zeros are what is left by an overflow or by code that never ran, and no factor is the cause of those.
    if let Some(factor) = shortest(factor, |factor| factor != 0.0 && holds(factor, 0.0)) {
        return Some(format!(
            "{} is the reference's times a constant factor, {}",
            listed(lab),
            python(factor)
        ));
    }
    let offset = numbers.iter().map(|(s, r)| (s - r).re).sum::<f64>() / numbers.len() as f64;
    let offset = shortest(offset, |offset| holds(1.0, offset))?;
    Some(format!("{} is the reference's plus a constant offset, {}", listed(lab), python(offset)))
}
