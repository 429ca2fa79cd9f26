//! Holds a side's gradients against finite differences of its own forward pass.

use std::collections::HashSet;

use num_complex::Complex64;

use super::fault_verdict;
use super::verdict::{Mismatch, Role, Standard, Status, Verdict};
use crate::evidence::Live;
use crate::execute::{Results, StepResults};
use crate::plan::{Key, Keyed, Part, Plan, Seed, Trial};
use crate::spec::Fill;
use crate::value::{Answer, DType, Fault, Tensor};

/// One random direction shows almost any mistake; the others guard against an unlucky one.
const DIRECTIONS: usize = 3;
/// A slope that is less certain than this share of the gradient shows nothing.
const LEAST_CERTAIN: f64 = 0.05;

/// The slope of `Σ upstream · output` along a direction.
pub(crate) struct Slope {
    pub measured: f64,
    /// From rounding, curvature and any kink on the way.
    pub uncertainty: f64,
    /// What rounding may have swallowed in the outputs that did not move, such as those near -1e9.
    pub unseen: f64,
    /// The direction, as rounding left it.
    direction: Vec<Complex64>,
}

impl Slope {
    /// Measures it for the tensor whose gradient is `key`, in a trial of one step. `None` if the function ends there.
    pub fn measure(
        run: &mut dyn FnMut(&Trial) -> Answer<Results>,
        trial: &Trial,
        key: &Key,
        direction: &[Complex64],
    ) -> Answer<Option<Self>> {
        let (Some(tensor), Some(upstream)) =
            (differentiable(trial).swap_remove(key), &trial.steps[0].upstream)
        else {
            return Ok(None);
        };
        let eps = tensor.dtype().epsilon().max(trial.build.dtype.epsilon());
        let numbers = tensor.numbers();
        let size =
            Some(root_mean_square(&numbers)).filter(|&size| size > 0.0).map_or(1.0, |size| size.min(1.0));
        let step = 0.1 * eps.cbrt() * size / root_mean_square(direction).max(f64::MIN_POSITIVE);

        let mut at = |sign: f64| -> Answer<Option<(Vec<Complex64>, Vec<f64>)>> {
            let moved = numbers.iter().zip(direction).map(|(x, v)| x + sign * step * v);
            let moved = Tensor::from_numbers(tensor.dtype(), tensor.shape(), moved)?;
            let mut forward = trial
                .map_tensors(&mut |_, old| Ok(if old.is_same(&tensor) { &moved } else { old }.clone()))?;
            forward.steps[0].upstream = None;
            let results = run(&forward)?.unless_dead()?;
            Ok(results.steps.first().map(|step| (moved.numbers(), loss_terms(step, upstream))))
        };
        let [Some((above, high)), Some((_, half)), Some((_, middle)), Some((below, low))] =
            [at(1.0)?, at(0.5)?, at(0.0)?, at(-1.0)?]
        else {
            return Ok(None);
        };
        // Term by term, so that two kinks cannot cancel and a constant term adds no rounding.
        let (mut rise, mut doubt, mut unseen) = (0.0, 0.0, 0.0);
        for (((high, half), middle), low) in high.iter().zip(&half).zip(&middle).zip(&low) {
            if high != low || high.is_finite() {
                // The half step shows a bend that is the same both ways, as in `x / |x|` at zero.
                let bend = (high - 2.0 * middle + low).abs().max((high - 2.0 * half + middle).abs());
                rise += high - low;
                doubt += bend;
                *(if high == low { &mut unseen } else { &mut doubt }) += 4.0 * eps * middle.abs();
            }
        }
        let direction = above
            .iter()
            .zip(below)
            .map(|(a, b)| if a.is_finite() { (a - b) / (2.0 * step) } else { 0.0.into() });
        let slope = Self {
            measured: rise / (2.0 * step),
            uncertainty: doubt / step,
            unseen: unseen / step,
            direction: direction.collect(),
        };
        Ok(Some(slope).filter(|slope| slope.measured.is_finite() && slope.uncertainty.is_finite()))
    }

    /// What a gradient says the slope is.
    pub fn predicted_by(&self, gradient: Option<&Tensor>) -> f64 {
        gradient.map_or(0.0, |gradient| products(&gradient.numbers(), &self.direction).sum())
    }
}

fn products<'a>(a: &'a [Complex64], b: &'a [Complex64]) -> impl Iterator<Item = f64> + 'a {
    a.iter().zip(b).map(|(a, b)| (a.conj() * b).re)
}

fn loss_terms(step: &StepResults, upstream: &[Tensor]) -> Vec<f64> {
    let pairs = upstream.iter().zip(step.output.floating_tensors());
    pairs
        .flat_map(|(gradient, output)| products(&gradient.numbers(), &output.numbers()).collect::<Vec<_>>())
        .collect()
}

fn root_mean_square(numbers: &[Complex64]) -> f64 {
    let squares = numbers.iter().filter(|z| z.is_finite()).map(|z| z.norm_sqr());
    (squares.sum::<f64>() / numbers.len().max(1) as f64).sqrt()
}

/// The tensors of the first step that get gradients, each under its first name.
fn differentiable(trial: &Trial) -> Keyed<Tensor> {
    let arguments =
        trial.steps[0].arguments().into_iter().map(|(it, tensor)| (Part::ArgumentGradient.at(it), tensor));
    let state = trial.build.state.iter().flatten();
    let parameters = state.map(|(name, tensor)| (Part::ParameterGradient.at(name), tensor.clone()));
    let mut seen = HashSet::new();
    let counts = |tensor: &Tensor| tensor.requires_grad() && tensor.numel() > 0;
    arguments
        .chain(parameters)
        .filter(|(_, tensor)| counts(tensor) && seen.insert(tensor.identity()))
        .collect()
}

/// Why finite differences say nothing about this trial's gradients, if they do not.
pub(crate) fn beyond_differences(plan: &Plan, trial: &Trial) -> Option<&'static str> {
    let surrogate = |entry: &crate::catalog::Entry| {
        !entry.gradient_is_derivative(&trial.build.args, &trial.steps[0].call.args)
    };
    match trial.build.dtype {
        _ if plan.criteria.raises || !plan.criteria.backward => Some("the case has no backward pass"),
        DType::F16 | DType::Bf16 => Some("finite differences need f32 or f64"),
        _ if plan.target.entry.is_some_and(surrogate) => {
            Some("PyTorch defines this gradient as something else than the derivative")
        }
        _ => None,
    }
}

/// The verdict of `gradcheck`, on the first step. The subject is its own source of evidence.
pub(crate) fn gradcheck(plan: &Plan, subject: &mut Live<'_>) -> Answer<Verdict> {
    // Only a case that asked for the check itself fails if the check cannot decide.
    let undecided = if plan.criteria.gradcheck { Status::Inconclusive } else { Status::Skipped };
    let trial = subject.draw(plan, plan.seed)?.until(0).with_trace(false);
    if let Some(reason) = beyond_differences(plan, &trial) {
        return Ok(Verdict::because(undecided, reason));
    }
    let evidence = subject.gather(plan, trial, plan.seed)?;
    if let Some((stage, fault)) = &evidence.rounded.fault {
        return Ok(fault_verdict(Role::Subject, *stage, fault));
    }
    if evidence.random.is_some() {
        return Ok(Verdict::because(undecided, "the subject is random: set `mode: eval`"));
    }
    let trial = Trial { shares_state: true, ..evidence.trial };
    let StepResults { grads, frozen, .. } = &evidence.rounded.steps[0];
    let grads = grads.as_ref().ok_or_else(|| Fault::unsupported("the subject has no backward pass"))?;

    let mut verdict = Verdict::pass();
    let mut tensors = differentiable(&trial);
    tensors.retain(|key, _| !frozen.contains(key));
    for (key, tensor) in &tensors {
        let run = &mut |trial: &Trial| Ok(subject.reference.run(trial));
        match first_wrong_slope(run, &trial, (key, tensor), grads.get(key), plan.seed)? {
            Finding::Agrees => verdict.compared.backward = true,
            Finding::Unclear => {
                let reason = format!(
                    "`{key}` is at a kink, or drowned in rounding, so finite differences cannot judge it"
                );
                verdict.reason.get_or_insert(reason);
            }
            Finding::Differs(sentence) => {
                verdict.mismatches.push(Mismatch::stated(
                    key.clone(),
                    Role::Subject,
                    Standard::Rule,
                    sentence,
                ));
            }
        }
    }
    Ok(match verdict.reason {
        _ if !verdict.mismatches.is_empty() => Verdict { status: Status::Mismatch, reason: None, ..verdict },
        _ if tensors.is_empty() => Verdict::because(undecided, "nothing in the case has a gradient"),
        Some(_) => Verdict { status: undecided, ..verdict },
        None => verdict,
    })
}

enum Finding {
    Agrees,
    Unclear,
    Differs(String),
}

fn first_wrong_slope(
    run: &mut dyn FnMut(&Trial) -> Answer<Results>,
    trial: &Trial,
    (key, tensor): (&Key, &Tensor),
    gradient: Option<&Tensor>,
    seed: Seed,
) -> Answer<Finding> {
    if let Some(gradient) = gradient.filter(|gradient| gradient.shape() != tensor.shape()) {
        return Ok(Finding::Differs(format!("it is {gradient}, for a tensor that is {tensor}")));
    }
    let eps = tensor.dtype().epsilon().max(trial.build.dtype.epsilon());
    let norm = gradient.map_or(0.0, |g| root_mean_square(&g.numbers()) * (g.numel() as f64).sqrt());
    // A slope this small is none, next to an upstream gradient of ordinary size.
    let nothing = 100.0 * eps.powf(2.0 / 3.0);
    let mut finding = Finding::Unclear;
    for i in 0..DIRECTIONS {
        let normal = Fill::Normal { mean: 0.0, std: 1.0 };
        let direction =
            seed.with(&key.path).with(i).tensor(tensor.dtype().widened(), tensor.shape(), normal)?.numbers();
        let Some(slope) = Slope::measure(run, trial, key, &direction)? else { continue };
        let (measured, predicted) = (slope.measured, slope.predicted_by(gradient));
        // The function has flattened within one step, as `x / max(|x|, eps)` does: any slope may be right.
        if slope.uncertainty > (measured.abs() / 2.0).max(1.0) {
            continue;
        }
        let size = norm.max(measured.abs());
        let limit = 4.0 * slope.uncertainty + 1e-6 * size + nothing;
        let gap = (measured - predicted).abs();
        if gap > limit + slope.unseen || !predicted.is_finite() {
            return Ok(Finding::Differs(format!(
                "along a random direction it gives the slope {predicted:.6e}, but finite differences of the subject's \
                 own forward pass give {measured:.6e} ± {limit:.1e}"
            )));
        }
        if gap <= limit && limit <= (LEAST_CERTAIN * size).max(100.0 * nothing.min(1e-6)) {
            finding = Finding::Agrees;
        }
    }
    Ok(finding)
}
