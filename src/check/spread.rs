//! How far each result moves when what went in is rounded differently: a larger sample of the
//! reference's noise than its one run gives.

use rand::RngExt;

use super::compare::noise_factors;
use super::draw::Seed;
use super::evidence::Evidence;
use super::run::run;
use super::trial::{Place, Trial};
use crate::side::Side;
use crate::spec::{Case, Fill, Origin, Recipe, StateSource};
use crate::value::{Answer, DType, Map, Tensor, Value};

/// How often the reference is run.
const PROBES: usize = 8;
/// With more weights than this it is run twice: a run then takes seconds, and is a large sample by itself.
const MANY_WEIGHTS: usize = 50_000_000;
/// A gradient may be on a kink if it is off by no more than this many times its spread under a hard push.
const KINK_FACTOR: f64 = 4.0;
/// An f32 element that moves by more than this share of its tensor's largest has jumped.
const JUMP: f64 = 2e-3;

/// For each step and result, the root mean square of each element's distance from its exact value.
pub(crate) type Spread = Vec<Map<Tensor>>;

/// How far the drawn tensors are moved to measure a spread.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Rounding,
    /// As far as a subject's forward pass may be off and still pass, and so lie across a kink.
    Kink,
}

pub(super) fn has_spread(evidence: &Evidence) -> bool {
    evidence.random.is_none() && evidence.exact.is_some()
}

pub(super) fn spread_at(
    case: &Case,
    evidence: &Evidence,
    reference: &mut dyn Side,
    reach: Reach,
    seed: Seed,
) -> Answer<Spread> {
    let exact = evidence.exact.iter().flat_map(|exact| &exact.steps);
    let given = || evidence.trial.build.state.iter().flatten();
    // State that stays as it was needs no spread, and it may be large.
    let centres = exact.zip(&evidence.rounded.steps).map(|(exact, rounded)| {
        let mut centres = exact.tensors();
        let now = |name| rounded.state.as_ref().and_then(|state| state.get::<str>(name));
        for (name, _) in given().filter(|(name, old)| now(name.as_str()) == Some(old)) {
            centres.shift_remove(&format!("state.{name}"));
        }
        centres
    });
    let is_large = given().map(|(_, tensor)| tensor.numel()).sum::<usize>() > MANY_WEIGHTS;
    let probes = if is_large { 2 } else { PROBES };
    let mut prober = Prober {
        trial: evidence.trial.for_reference(),
        centres: centres.collect(),
        probes,
        reference,
        seed,
        epsilon: evidence.working_dtype().epsilon(),
    };
    let (dtype, labels) = (evidence.trial.build.dtype, written_arguments(case));
    let state_is_written = matches!(case.state.value, StateSource::Given(_) | StateSource::Initial);
    let is_drawn = |place: Place<'_>| match place {
        Place::Argument(label) => !labels.iter().any(|written| written == label),
        Place::State => !state_is_written,
        Place::Constructor => false,
        Place::Upstream => true,
    };

    let ulps = if reach == Reach::Kink { noise_factors(dtype).0 } else { 1.0 };
    let mut squares = prober.squares(ulps, &is_drawn, f64::INFINITY)?;
    // What a spec writes out may sit on a kink on purpose, so moving it counts only where nothing jumps.
    // In half types, rounding is as large as a jump.
    if reach == Reach::Rounding && dtype.real() == DType::F32 && (state_is_written || !labels.is_empty()) {
        let smooth = prober.squares(ulps, &|place| place != Place::Constructor, JUMP)?;
        let pairs = each_element(&mut squares).zip(smooth.iter().flat_map(Map::values).flatten());
        pairs.for_each(|(square, other)| *square = square.max(*other));
    }

    let factor = if reach == Reach::Kink { KINK_FACTOR / ulps } else { 1.0 };
    each_element(&mut squares).for_each(|square| *square = factor * (*square / probes as f64).sqrt());
    let step = |(spreads, centres): (Map<Vec<f64>>, &Map<Tensor>)| {
        let tensor = |(what, spread): (String, Vec<f64>)| {
            Ok((what.clone(), Tensor::from_numbers(DType::F32, centres[&what].shape(), spread)?))
        };
        spreads.into_iter().map(tensor).collect()
    };
    squares.into_iter().zip(&prober.centres).map(step).collect()
}

fn each_element(steps: &mut [Map<Vec<f64>>]) -> impl Iterator<Item = &mut f64> {
    steps.iter_mut().flat_map(Map::values_mut).flatten()
}

struct Prober<'a> {
    trial: Trial,
    /// The exact results of each step.
    centres: Vec<Map<Tensor>>,
    probes: usize,
    reference: &'a mut dyn Side,
    seed: Seed,
    /// Of the type that the reference computes in, which may be narrower than a tensor's own.
    epsilon: f64,
}

impl Prober<'_> {
    /// The sums of squared distances from the exact results, when the tensors that `moves` chooses move
    /// by up to `ulps` units in the last place. Distances above `jump` times a tensor's size are left out.
    fn squares(
        &mut self,
        ulps: f64,
        moves: &dyn Fn(Place<'_>) -> bool,
        jump: f64,
    ) -> Answer<Vec<Map<Vec<f64>>>> {
        let zeros =
            |step: &Map<Tensor>| step.iter().map(|(what, t)| (what.clone(), vec![0.0; t.numel()])).collect();
        let mut squares: Vec<Map<Vec<f64>>> = self.centres.iter().map(zeros).collect();
        for probe in 0..self.probes {
            let generator = &mut self.seed.with("probe").with(probe).generator();
            let moved = self.trial.map_tensors(&mut |place, tensor| {
                if !tensor.dtype().is_floating() || !moves(place) {
                    return Ok(tensor.clone());
                }
                let reach = ulps * tensor.dtype().epsilon().max(self.epsilon);
                let numbers =
                    tensor.numbers().into_iter().map(|z| z * (1.0 + generator.random_range(-reach..reach)));
                Tensor::from_numbers(tensor.dtype(), tensor.shape(), numbers)
            })?;
            // A probe may leave the function's domain; then it only adds nothing.
            let results = run(self.reference, &moved);
            if let (false, Some((_, fault))) = (results.is_alive(), &results.fault) {
                return Err(fault.clone());
            }
            for ((step, centres), squares) in results.steps.iter().zip(&self.centres).zip(&mut squares) {
                for (what, tensor) in step.tensors() {
                    if let Some(centre) = centres.get(&what).filter(|centre| centre.shape() == tensor.shape())
                    {
                        add_squares(&mut squares[&what], &tensor, centre, jump);
                    }
                }
            }
        }
        Ok(squares)
    }
}

fn add_squares(sums: &mut [f64], probe: &Tensor, centre: &Tensor, jump: f64) {
    let centre = centre.numbers();
    let largest = centre.iter().map(|z| z.norm_sqr()).filter(|size| size.is_finite()).fold(0.0, f64::max);
    // A true zero has no size of its own.
    let most = jump * jump * if largest < 1e-20 { 1.0 } else { largest };
    let squares = probe.numbers().into_iter().zip(centre).map(|(a, b)| (a - b).norm_sqr());
    sums.iter_mut()
        .zip(squares)
        .filter(|(_, square)| *square < most)
        .for_each(|(sum, square)| *sum += square);
}

/// The labels of the tensor arguments whose values the spec chose exactly.
fn written_arguments(case: &Case) -> Vec<String> {
    fn collect(recipe: &Recipe, label: String, labels: &mut Vec<String>) {
        match recipe {
            Recipe::List(items) | Recipe::Tuple(items) => {
                items.iter().enumerate().for_each(|(i, item)| collect(item, format!("{label}.{i}"), labels));
            }
            Recipe::Map(items) => {
                items.iter().for_each(|(key, item)| collect(item, format!("{label}.{key}"), labels))
            }
            Recipe::Tensor(tensor) => match tensor.origin {
                Origin::Drawn { fill: Fill::Normal { .. } | Fill::Uniform { .. }, .. }
                | Origin::File { .. } => {}
                _ => labels.push(label),
            },
            Recipe::Plain(_) | Recipe::Module(_) => {}
        }
    }
    let keywords = case.kwargs.iter().map(|(key, recipe)| (key.clone(), recipe.value.clone()));
    let groups = [
        ("inputs", Recipe::List(case.inputs.clone())),
        ("target", case.loss_target.clone().unwrap_or(Recipe::Plain(Value::None))),
        ("extra_args", Recipe::List(case.extra_args.clone())),
        ("kwargs", Recipe::Map(keywords.collect())),
    ];
    let mut labels = Vec::new();
    groups.iter().for_each(|(group, recipe)| collect(recipe, group.to_string(), &mut labels));
    labels
}
