//! How far each result moves when what went in is rounded differently. That is a larger sample of the
//! reference's noise than its one run gives.

use std::collections::HashSet;

use rand::RngExt;

use super::Evidence;
use crate::compare::noise_factors;
use crate::execute::Session;
use crate::plan::{Key, Keyed, Part, Place, Plan, Seed, StateOrigin, Trial};
use crate::value::{Answer, DType, Flat, Tensor};

/// How often the reference is run.
const PROBES: usize = 8;
/// With more weights than this it is run twice: a run then takes seconds, and is a large sample by itself.
const MANY_WEIGHTS: usize = 50_000_000;
/// A gradient may be on a kink if it is off by no more than this many times what a hard push moves it by.
const KINK_FACTOR: f64 = 4.0;
/// An f32 element that moves by more than this share of its tensor's largest has jumped.
const JUMP: f64 = 2e-3;

/// For each step and result, the root mean square of each element's distance from its exact value.
pub(crate) type NoiseSample = Vec<Keyed<Tensor>>;

/// How far the drawn tensors are moved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Rounding,
    /// As far as a subject's forward pass may be off and still pass, and so lie across a kink.
    Kink,
}

pub(super) fn sample(
    plan: &Plan,
    evidence: &Evidence,
    reference: &mut Session<'_>,
    reach: Reach,
    seed: Seed,
) -> Answer<NoiseSample> {
    let given = evidence.trial.build.state.as_ref();
    let exact = evidence.exact.iter().flat_map(|exact| &exact.steps);
    // State that stays as it was has no noise, and it may be large.
    let centres = exact.zip(&evidence.rounded.steps).map(|(exact, rounded)| {
        let is_unchanged = |name: &String| {
            let [old, now] = [given, rounded.state.as_ref()].map(|state| state?.get(name));
            old.is_some() && old == now
        };
        let mut centres = exact.tensors();
        centres.retain(|key, _| key.part != Part::State || !is_unchanged(&key.path));
        centres
    });
    let weights: usize = given.iter().flat_map(|state| state.values()).map(Tensor::numel).sum();
    let probes = if weights > MANY_WEIGHTS { 2 } else { PROBES };
    let mut prober = Prober {
        trial: evidence.trial.for_reference(),
        centres: centres.collect(),
        probes,
        reference,
        seed,
        epsilon: evidence.working_dtype().epsilon(),
    };
    let dtype = evidence.trial.build.dtype;
    let written: HashSet<String> = plan.written_arguments().into_iter().collect();
    let state_is_written = matches!(plan.state, StateOrigin::Written | StateOrigin::Initial);
    let is_drawn = |place: Place<'_>| match place {
        Place::Argument(label) => !written.contains(label),
        Place::State => !state_is_written,
        Place::Constructor => false,
        Place::Upstream => true,
    };

    let ulps = if reach == Reach::Kink { noise_factors(dtype).0 } else { 1.0 };
    let mut squares = prober.squares(ulps, &is_drawn, f64::INFINITY)?;
    // What a spec writes out may sit on a kink on purpose, so moving it counts only where nothing jumps.
    // In half types, rounding is as large as a jump.
    if reach == Reach::Rounding && dtype.real() == DType::F32 && (state_is_written || !written.is_empty()) {
        let smooth = prober.squares(ulps, &|place| place != Place::Constructor, JUMP)?;
        let pairs = each_element(&mut squares).zip(smooth.iter().flat_map(Keyed::values).flatten());
        pairs.for_each(|(square, other)| *square = square.max(*other));
    }

    let factor = if reach == Reach::Kink { KINK_FACTOR / ulps } else { 1.0 };
    each_element(&mut squares).for_each(|square| *square = factor * (*square / probes as f64).sqrt());
    let step = |(sizes, centres): (Keyed<Vec<f64>>, &Keyed<Tensor>)| {
        let tensor = |(key, sizes): (Key, Vec<f64>)| {
            let tensor = Tensor::from_numbers(DType::F32, centres[&key].shape(), sizes)?;
            Ok((key, tensor))
        };
        sizes.into_iter().map(tensor).collect()
    };
    squares.into_iter().zip(&prober.centres).map(step).collect()
}

fn each_element(steps: &mut [Keyed<Vec<f64>>]) -> impl Iterator<Item = &mut f64> {
    steps.iter_mut().flat_map(Keyed::values_mut).flatten()
}

struct Prober<'a, 'r> {
    trial: Trial,
    /// The exact results of each step.
    centres: Vec<Keyed<Tensor>>,
    probes: usize,
    reference: &'a mut Session<'r>,
    seed: Seed,
    /// Of the type that the reference computes in, which may be narrower than a tensor's own.
    epsilon: f64,
}

impl Prober<'_, '_> {
    /// The sums of squared distances from the exact results, when the tensors that `moves` chooses move
    /// by up to `ulps` units in the last place. Distances above `jump` times a tensor's size are left out.
    fn squares(
        &mut self,
        ulps: f64,
        moves: &dyn Fn(Place<'_>) -> bool,
        jump: f64,
    ) -> Answer<Vec<Keyed<Vec<f64>>>> {
        let zeros = |step: &Keyed<Tensor>| {
            step.iter().map(|(key, it)| (key.clone(), vec![0.0; it.numel()])).collect()
        };
        let mut squares: Vec<Keyed<Vec<f64>>> = self.centres.iter().map(zeros).collect();
        for probe in 0..self.probes {
            let generator = &mut self.seed.with("probe").with(probe).generator();
            let moved = self.trial.map_tensors(&mut |place, tensor| {
                if !tensor.dtype().is_floating() || !moves(place) {
                    return Ok(tensor.clone());
                }
                let (reach, flat) = (ulps * tensor.dtype().epsilon().max(self.epsilon), Flat::of(tensor));
                let numbers =
                    (0..flat.len()).map(|i| flat.at(i) * (1.0 + generator.random_range(-reach..reach)));
                Tensor::from_numbers(tensor.dtype(), tensor.shape(), numbers)
            })?;
            // A probe may leave the function's domain. Then it only adds nothing.
            let results = self.reference.run(&moved).unless_dead()?;
            for ((step, centres), squares) in results.steps.iter().zip(&self.centres).zip(&mut squares) {
                for (key, tensor) in step.tensors() {
                    if let Some(centre) = centres.get(&key).filter(|centre| centre.shape() == tensor.shape())
                    {
                        add_squares(&mut squares[&key], &tensor, centre, jump);
                    }
                }
            }
        }
        Ok(squares)
    }
}

fn add_squares(sums: &mut [f64], probe: &Tensor, centre: &Tensor, jump: f64) {
    let (probe, centre) = (Flat::of(probe), Flat::of(centre));
    let sizes = (0..centre.len()).map(|i| centre.at(i).norm_sqr());
    let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    // A true zero has no size of its own.
    let most = jump * jump * if largest < 1e-20 { 1.0 } else { largest };
    for (i, sum) in sums.iter_mut().enumerate() {
        let square = (probe.at(i) - centre.at(i)).norm_sqr();
        if square < most {
            *sum += square;
        }
    }
}
