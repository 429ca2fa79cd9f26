//! How far each result moves under any fair rounding. That is a larger sample of the noise than the
//! reference's one run gives.

use std::collections::HashSet;

use num_complex::Complex64;

use super::Evidence;
use super::probe::{Move, Prober};
use crate::compare::Limits;
use crate::execute::Session;
use crate::plan::{Key, Keyed, Place, Plan, Seed, StateOrigin};
use crate::value::{Answer, DType, Flat, Tensor};

/// An f32 element that moves by more than this share of its tensor's largest has jumped.
const JUMP: f64 = 2e-3;
/// A result jumps where it bends by more than this many times its noise.
const BEND: f64 = 8.0;
/// An element that jumps may be off by this many times the largest jump that was seen there.
const JUMP_FACTOR: f64 = 1.5;

/// For each step and floating result, the root mean square of each element's distance from its exact value.
/// For an integer result that is not always the same, its values in each run, along a new first axis.
pub(crate) type NoiseSample = Vec<Keyed<Tensor>>;

/// How far the drawn tensors are moved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reach {
    Rounding,
    /// Across any kink or tie that a fair subject could lie on the other side of. The sample then holds
    /// nothing unless a result really jumps, and else replaces parts of the first.
    Jumps,
}

/// What the noise is multiplied by if the reference has only its own arithmetic, which may be far more
/// careful than a subject needs to be.
pub(super) fn without_plain_arithmetic(dtype: DType) -> f64 {
    if dtype.real().size() == 2 { 2.0 } else { 3.0 }
}

/// Something for each element of each floating result, and the values that each other result has had.
struct Sums {
    floating: Vec<Keyed<Vec<f64>>>,
    outcomes: Vec<Keyed<Vec<Tensor>>>,
}

impl Sums {
    fn new(centres: &[Keyed<Tensor>]) -> Self {
        let zeros = |step: &Keyed<Tensor>| {
            let floating = step.iter().filter(|(_, centre)| centre.dtype().is_floating());
            floating.map(|(key, centre)| (key.clone(), vec![0.0; centre.numel()])).collect()
        };
        Self { floating: centres.iter().map(zeros).collect(), outcomes: vec![Keyed::new(); centres.len()] }
    }

    fn add_outcomes(&mut self, run: &[Keyed<Tensor>]) {
        for (outcomes, step) in self.outcomes.iter_mut().zip(run) {
            for (key, tensor) in step.iter().filter(|(_, tensor)| !tensor.dtype().is_floating()) {
                outcomes.entry(key.clone()).or_default().push(tensor.clone());
            }
        }
    }

    /// Gives `visit` the sums of each floating result, with its step and key.
    fn each(&mut self, mut visit: impl FnMut(usize, &Key, &mut [f64])) {
        for (step, sums) in self.floating.iter_mut().enumerate() {
            sums.iter_mut().for_each(|(key, sums)| visit(step, key, sums));
        }
    }

    /// The outcomes are put after those of an `earlier` sample.
    fn into_sample(self, centres: &[Keyed<Tensor>], earlier: &[Keyed<Tensor>]) -> Answer<NoiseSample> {
        let mut sample = vec![Keyed::new(); centres.len()];
        for (step, (floating, outcomes)) in self.floating.into_iter().zip(self.outcomes).enumerate() {
            for (key, sizes) in floating {
                let tensor = Tensor::from_numbers(DType::F32, centres[step][&key].shape(), sizes)?;
                sample[step].insert(key, tensor);
            }
            for (key, runs) in outcomes {
                let centre = &centres[step][&key];
                if runs.iter().any(|run| run != centre) {
                    let all = earlier.get(step).and_then(|it| it.get(&key)).into_iter().chain(&runs);
                    let bytes: Vec<u8> = all.flat_map(|run| run.bytes().into_owned()).collect();
                    let shape = [&[bytes.len() / centre.bytes().len()], centre.shape()].concat();
                    sample[step].insert(key, Tensor::from_bytes(centre.dtype(), &shape, &bytes)?);
                }
            }
        }
        Ok(sample)
    }
}

/// Whether the case drew the tensor at a place. What a spec writes out may sit on a kink on purpose.
fn drawn_places(plan: &Plan) -> impl Fn(Place<'_>) -> bool + use<> {
    let written: HashSet<String> = plan.written_arguments().into_iter().collect();
    let state_is_written = matches!(plan.state, StateOrigin::Written | StateOrigin::Initial);
    move |place| match place {
        Place::Argument(label) => !written.contains(label),
        Place::State => !state_is_written,
        Place::Constructor => false,
        Place::Upstream => true,
    }
}

pub(super) fn rounding(
    plan: &Plan,
    evidence: &Evidence,
    reference: &mut Session<'_>,
    seed: Seed,
) -> Answer<NoiseSample> {
    let dtype = evidence.working_dtype();
    let (mut prober, is_drawn) = (Prober::new(evidence, reference, seed), drawn_places(plan));
    let (is_rough, rounds_state) = (prober.is_plain() || dtype.real() == DType::F64, prober.rounds_itself());
    let mut sums = squares(
        &mut prober,
        &|place| is_drawn(place) && !(rounds_state && place == Place::State),
        f64::INFINITY,
    )?;

    // Written values and options move too, but that counts only where nothing jumps. In a case of a half type
    // they are rounded already.
    let has_written = !is_drawn(Place::State) || !plan.written_arguments().is_empty();
    let has_constants = dtype.real().size() > 2 && prober.round_options(plan);
    if has_constants || (has_written && (dtype.real().size() > 2 || evidence.trial.precision.is_some())) {
        let jump = JUMP.max(BEND * dtype.epsilon());
        let smooth = squares(&mut prober, &|place| place != Place::Constructor, jump)?.floating;
        let (step, in_f32) = (Limits::of(dtype).epsilon, f64::from(f32::EPSILON) / 4.0);
        sums.each(|index, key, sums| {
            let centre = Flat::of(&prober.centres[index][key]);
            for (i, (sum, other)) in sums.iter_mut().zip(&smooth[index][key]).enumerate() {
                // What depends on an option may use it in f32 in one place and in f64 in another, as CELU does.
                let size = centre.at(i).norm_sqr() * prober.runs as f64;
                let depends = has_constants && *other > 100.0 * sum.max(size * step * step);
                *sum = sum.max(*other).max(if depends { size * in_f32 * in_f32 } else { 0.0 });
            }
        });
    }
    let factor = if is_rough { 1.0 } else { without_plain_arithmetic(dtype) };
    sums.each(|_, _, sums| {
        sums.iter_mut().for_each(|sum| *sum = factor * (*sum / prober.runs as f64).sqrt())
    });
    sums.into_sample(&prober.centres, &[])
}

/// The sums of squared distances from the exact results, when the tensors that `moves` chooses move.
/// Distances above `jump` times a tensor's size are left out.
fn squares(prober: &mut Prober<'_, '_>, moves: &dyn Fn(Place<'_>) -> bool, jump: f64) -> Answer<Sums> {
    let mut sums = Sums::new(&prober.centres);
    for probe in 0..prober.runs {
        let run = prober.run(probe, Move::Rounding, moves)?;
        sums.add_outcomes(&run);
        sums.each(|step, key, sums| {
            let Some(moved) = run[step].get(key) else { return };
            let (moved, centre) = (Flat::of(moved), Flat::of(&prober.centres[step][key]));
            let sizes = (0..centre.len()).map(|i| centre.at(i).norm_sqr());
            let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
            // A true zero has no size of its own.
            let most = jump * jump * if largest < 1e-20 { 1.0 } else { largest };
            for (i, sum) in sums.iter_mut().enumerate() {
                let square = (moved.at(i) - centre.at(i)).norm_sqr();
                *sum += if square < most { square } else { 0.0 };
            }
        });
    }
    Ok(sums)
}

/// Pushes the drawn tensors hard, one way and then the opposite way. A smooth result moves as far back as
/// forth, so what is left of the two moves together is a jump.
pub(super) fn jumps(
    plan: &Plan,
    evidence: &Evidence,
    rounding: &NoiseSample,
    reference: &mut Session<'_>,
    seed: Seed,
) -> Answer<NoiseSample> {
    let limits = Limits::of(evidence.working_dtype());
    let (mut prober, is_drawn) = (Prober::new(evidence, reference, seed), drawn_places(plan));
    let mut bends = Sums::new(&prober.centres);
    for probe in 0..prober.pushes {
        let runs = [prober.run(probe, Move::Forth, &is_drawn)?, prober.run(probe, Move::Back, &is_drawn)?];
        runs.iter().for_each(|run| bends.add_outcomes(run));
        bends.each(|step, key, bends| {
            let [Some(forth), Some(back)] = runs.each_ref().map(|run| run[step].get(key).map(Flat::of))
            else {
                return;
            };
            let centre = Flat::of(&prober.centres[step][key]);
            for (i, bend) in bends.iter_mut().enumerate() {
                let size = (forth.at(i) + back.at(i) - 2.0 * centre.at(i)).norm();
                *bend = if size.is_finite() { bend.max(size) } else { *bend };
            }
        });
    }

    let mut really_jumps = false;
    bends.each(|step, key, bends| {
        let centre = prober.centres[step][key].numbers().into_iter().filter(|z| z.is_finite());
        let typical = (centre.map(|z| Complex64::norm_sqr(&z)).sum::<f64>() / bends.len() as f64).sqrt();
        for (bend, noise) in bends.iter_mut().zip(rounding[step][key].reals()) {
            really_jumps |= *bend > BEND * (noise + limits.epsilon * typical);
            *bend = noise.max(*bend * JUMP_FACTOR / limits.noise);
        }
    });
    if !really_jumps {
        bends.floating.iter_mut().for_each(Keyed::clear);
    }
    bends.into_sample(&prober.centres, rounding)
}
