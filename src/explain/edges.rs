//! Mistakes that show only at an edge of the inputs. One is named if both sides, run again away from that
//! edge, agree.

use num_complex::Complex64;

use super::lab::{Found, distance, found_in};
use crate::compare::Limits;
use crate::execute::{Results, Session};
use crate::judge::Outcome;
use crate::plan::{Key, Part, Place, Plan, Trial};
use crate::value::{Answer, DType, Tensor};

/// Far from where any type's `exp` overflows, or its sigmoid is exactly 1.
const TAME: f64 = 4.0;

/// A change to a trial, and the words for the mistake if it takes the mismatch away.
type Remedy = (Answer<Trial>, String);

/// The results of the step that went wrong.
struct Failure<'a> {
    trial: &'a Trial,
    wrong: Vec<&'a Key>,
    subject: Found,
    reference: Found,
    /// Whether both sides offer f32.
    has_f32: bool,
}

const EDGES: [fn(&Failure<'_>) -> Option<Remedy>; 4] = [empty_input, overflow, overflow_inside, kink];

pub(super) fn cause(
    plan: &Plan,
    outcome: &Outcome,
    subject: &mut Session<'_>,
    reference: &mut Session<'_>,
) -> Answer<Option<String>> {
    let mismatches = &outcome.verdict.mismatches;
    let step = mismatches.iter().filter_map(|mismatch| mismatch.step).min();
    let index = step.map_or(0, |step| step - 1);
    let trial = outcome.evidence.trial.until(index).with_trace(false);
    let found = |results: &Results| found_in(results, index);
    let wrong = mismatches.iter().filter(|mismatch| mismatch.step == step).map(|mismatch| &mismatch.what);
    let failure = Failure {
        trial: &trial,
        wrong: wrong.filter(|key| key.part != Part::Tap).collect(),
        subject: found(&outcome.subject),
        reference: found(&outcome.evidence.rounded),
        has_f32: [subject.description, reference.description]
            .iter()
            .all(|side| side.dtypes.contains(&DType::F32)),
    };
    // This test is cruder than the verdict's, and proves nothing if it passes what that failed.
    if failure.is_gone(&failure.subject, &failure.reference) {
        return Ok(None);
    }
    for (changed, words) in EDGES.iter().filter_map(|edge| edge(&failure)) {
        let changed = changed?;
        let wanted = found(&reference.run(&changed.for_reference()));
        if !wanted.is_empty() && failure.is_gone(&found(&subject.run_subject(plan, &changed)?), &wanted) {
            return Ok(Some(words));
        }
    }
    Ok(None)
}

impl Failure<'_> {
    /// Whether both sides have every result that was wrong, equal but for rounding. Zeros prove nothing.
    fn is_gone(&self, subject: &Found, reference: &Found) -> bool {
        let dtype = self.trial.arithmetic();
        let share = (4.0 * Limits::lenient(dtype).noise * dtype.epsilon()).clamp(1e-9, 0.03);
        self.wrong.iter().all(|&what| match (subject.get(what), reference.get(what)) {
            (Some(a), Some(b)) if a.dtype() == b.dtype() => {
                let size = distance(Some(b), None);
                size.is_normal() && distance(Some(a), Some(b)) <= share * size
            }
            _ => false,
        })
    }

    /// What an overflow leaves: NaN or infinity, or zeros from dividing by it.
    fn ruins(&self) -> Option<&'static str> {
        let pairs =
            self.wrong.iter().filter_map(|&what| self.subject.get(what).zip(self.reference.get(what)));
        let numbers =
            pairs.flat_map(|(subject, reference)| subject.numbers().into_iter().zip(reference.numbers()));
        let numbers: Vec<_> = numbers.filter(|(_, reference)| reference.is_finite()).collect();
        let is_lost =
            |(subject, reference): &(Complex64, Complex64)| subject.norm() == 0.0 && reference.norm() > 1e-3;
        match numbers.iter().any(|(subject, _)| !subject.is_finite()) {
            true => Some("NaN or infinity"),
            false => numbers.iter().any(is_lost).then_some("zeros"),
        }
    }

    fn arguments(&self) -> impl Iterator<Item = Tensor> {
        self.trial.steps.iter().flat_map(|step| step.arguments().into_values())
    }
}

/// Changes each number of the floating arguments.
fn each_number(trial: &Trial, words: String, change: impl Fn(Complex64) -> Complex64) -> Remedy {
    let mut change = |place: Place<'_>, tensor: &Tensor| match place {
        Place::Argument(_) if tensor.dtype().is_floating() => {
            let numbers = tensor.numbers().into_iter().map(&change);
            Tensor::from_numbers(tensor.dtype(), tensor.shape(), numbers)
        }
        _ => Ok(tensor.clone()),
    };
    (trial.map_tensors(&mut change), words)
}

fn empty_input(failure: &Failure<'_>) -> Option<Remedy> {
    failure.arguments().find(|tensor| tensor.numel() == 0)?;
    let mut filled = |_: Place<'_>, tensor: &Tensor| {
        if tensor.numel() > 0 {
            return Ok(tensor.clone());
        }
        let shape: Vec<usize> = tensor.shape().iter().map(|&size| if size == 0 { 2 } else { size }).collect();
        // Between 0 and 1 a number is also a probability, and rounds down to a valid index.
        let numbers = (0..shape.iter().product()).map(|i: usize| 0.5 + 0.4 * (i as f64).sin());
        let numbers = numbers.map(|x| if tensor.dtype().is_floating() { x } else { 0.0 });
        Tensor::from_numbers(tensor.dtype(), &shape, numbers)
    };
    Some((
        failure.trial.map_tensors(&mut filled),
        "an empty input is mishandled: the sides agree once it has elements".to_owned(),
    ))
}

fn overflow(failure: &Failure<'_>) -> Option<Remedy> {
    let ruins = failure.ruins()?;
    let floating = failure.arguments().filter(|tensor| tensor.dtype().is_floating());
    let sizes = floating.flat_map(|tensor| tensor.numbers()).filter(|z| z.is_finite()).map(Complex64::norm);
    let largest = sizes.reduce(f64::max).filter(|&largest| largest > 2.0 * TAME)?;
    // Zeros have many causes, so they count only where a sum of squares can overflow.
    let root_of_most = if failure.trial.build.dtype == DType::F16 { 256.0 } else { 1.8e19 };
    (ruins != "zeros" || 16.0 * largest > root_of_most).then_some(())?;
    let words = format!(
        "an overflow or underflow: inputs as large as {largest:.0} give {ruins}, and the sides agree once \
         they are cut to {TAME}"
    );
    Some(each_number(failure.trial, words, |z| {
        if z.is_finite() && z.norm() > TAME { z * TAME / z.norm() } else { z }
    }))
}

/// In a model, what overflows may be far larger than any input.
fn overflow_inside(failure: &Failure<'_>) -> Option<Remedy> {
    let ruins = failure.ruins().filter(|_| failure.trial.build.dtype == DType::F16 && failure.has_f32)?;
    let widened = failure.trial.map_tensors(&mut |_, tensor| {
        Ok(if tensor.dtype() == DType::F16 { tensor.cast(DType::F32) } else { tensor.clone() })
    });
    let in_f32 = widened.map(|mut trial| {
        (trial.build.dtype, trial.build.case_dtype) = (DType::F32, DType::F32);
        trial
    });
    Some((in_f32, format!("an overflow or underflow of f16 gives {ruins}: the sides agree in f32")))
}

fn kink(failure: &Failure<'_>) -> Option<Remedy> {
    let hair = match failure.trial.build.dtype {
        _ if !failure.wrong.iter().all(|what| what.is_gradient()) => return None,
        DType::F64 => 1e-7,
        DType::F32 => 1e-4,
        _ => return None,
    };
    let words = "another gradient at a kink or tie: the sides agree once the inputs are moved by a hair";
    // Each number moves in a way of its own, since a kink may lie where two are equal.
    let moves = std::cell::Cell::new(0.0_f64);
    Some(each_number(failure.trial, words.to_owned(), |z| {
        z + hair * z.norm().clamp(1.0, 1e3) * moves.replace(moves.get() + 1.0).cos()
    }))
}
