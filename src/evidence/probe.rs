//! Runs the reference on a trial that is moved a little.

use rand::RngExt;

use super::Evidence;
use crate::catalog::{Signature, is_weight_argument};
use crate::compare::Limits;
use crate::execute::Session;
use crate::plan::{Keyed, Part, Place, Plan, Seed, Trial};
use crate::value::{Answer, Args, DType, Flat, Precision, Tensor, Value};

/// How often the reference is run. A large model runs twice, since each run is a large sample by itself.
const RUNS: usize = 8;
/// Winograd's and Fourier's convolutions lose as much in f32 as if the kernel were off by this many steps.
const FAST_CONVOLUTION: f64 = 32.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Move {
    /// By about one step of rounding, and with the plainest arithmetic.
    Rounding,
    /// By many times what a fair subject is off.
    Forth,
    Back,
}

pub(super) struct Prober<'a, 'r> {
    trial: Trial,
    /// The exact results of each step.
    pub centres: Vec<Keyed<Tensor>>,
    pub runs: usize,
    /// How often it is pushed forth and back.
    pub pushes: usize,
    reference: &'a mut Session<'r>,
    seed: Seed,
    /// The type that the reference computes in, which may be narrower than a tensor's own.
    dtype: DType,
}

impl<'a, 'r> Prober<'a, 'r> {
    pub fn new(evidence: &Evidence, reference: &'a mut Session<'r>, seed: Seed) -> Self {
        let given = evidence.trial.build.state.as_ref();
        let exact = &evidence.exact.as_ref().unwrap_or(&evidence.rounded).steps;
        // State that stays as it was has no noise, and it may be large.
        let centres = exact.iter().zip(&evidence.rounded.steps).map(|(exact, rounded)| {
            let is_unchanged = |name: &String| {
                let [old, now] = [given, rounded.state.as_ref()].map(|state| state?.get(name));
                old.is_some() && old == now
            };
            let mut centres = exact.tensors();
            centres.retain(|key, _| key.part != Part::State || !is_unchanged(&key.path));
            centres
        });
        let runs = if evidence.trial.is_large() { 2 } else { RUNS };
        let (trial, dtype) = (evidence.trial.for_reference(), evidence.working_dtype());
        let mut prober =
            Self { trial, centres: centres.collect(), runs, pushes: runs / 2, reference, seed, dtype };
        // Moving the weights is what takes long.
        prober.runs = if prober.rounds_itself() { RUNS } else { runs };
        prober
    }

    /// Whether the reference can round its weights and all that it computes to the trial's precision.
    pub fn rounds_itself(&self) -> bool {
        self.trial.precision.is_some()
            && self.reference.description.python
            && self.trial.build.dtype == DType::F32
    }

    /// Whether the reference can be as careless as a fair subject.
    pub fn is_plain(&self) -> bool {
        self.rounds_itself()
            || (self.trial.precision.is_none() && self.reference.description.plain_arithmetic)
    }

    /// From now on, real options are as a subject has them that keeps them in f32. Says whether any changed.
    pub fn round_options(&mut self, plan: &Plan) -> bool {
        let mut changed =
            round_to_f32(&mut self.trial.build.args, plan.target.entry.map(|it| &it.constructor));
        for step in &mut self.trial.steps {
            changed |= round_to_f32(&mut step.call.args, plan.target.called_entry().map(|it| &it.call));
        }
        changed
    }

    /// The results that have their usual shapes, when the tensors that `moves` chooses are moved. A probe may
    /// leave the function's domain, and then has none.
    pub fn run(
        &mut self,
        probe: usize,
        how: Move,
        moves: &dyn Fn(Place<'_>) -> bool,
    ) -> Answer<Vec<Keyed<Tensor>>> {
        let seed = self.seed.with("probe").with(probe).with(how == Move::Rounding);
        let (generator, kernels) = (&mut seed.generator(), self.kernels());
        let mut moved = self.trial.map_tensors(&mut |place, tensor| {
            if !tensor.dtype().is_floating() || !moves(place) {
                return Ok(tensor.clone());
            }
            // The gradient of a kernel is a convolution with the upstream gradient.
            let convolves = kernels.iter().any(|kernel| place == Place::Upstream || kernel.is_same(tensor));
            let (reach, flat) = (self.reach(tensor.dtype(), how, convolves), Flat::of(tensor));
            let in_blocks = self.trial.precision == Some(Precision::Int8) && place != Place::State;
            let least = if in_blocks { sizes_in_blocks(tensor) } else { Vec::new() };
            let numbers = (0..flat.len()).map(|i| {
                let share = reach * generator.random_range(-1.0..1.0);
                match least.get(i) {
                    Some(&least) if flat.at(i).norm() < least => flat.at(i) + share * least,
                    _ => flat.at(i) * (1.0 + share),
                }
            });
            Tensor::from_numbers(tensor.dtype(), tensor.shape(), numbers)
        })?;
        let is_plain = how == Move::Rounding && self.dtype.real() != DType::F64;
        for step in moved.steps.iter_mut().filter(|_| is_plain) {
            (step.call.plain, step.call.seed) = (true, seed.number());
            step.call.precision = self.trial.precision.filter(|_| self.rounds_itself());
        }
        let results = self.reference.run(&moved).unless_dead()?;
        let usual = self.centres.iter().enumerate().map(|(step, centres)| {
            let mut found = results.steps.get(step).map(|step| step.tensors()).unwrap_or_default();
            found.retain(|key, tensor| {
                centres.get(key).is_some_and(|centre| centre.shape() == tensor.shape())
            });
            found
        });
        Ok(usual.collect())
    }

    /// The largest share by which a number is moved.
    fn reach(&self, stored_as: DType, how: Move, convolves: bool) -> f64 {
        let step = Limits::of(self.dtype).epsilon.max(stored_as.epsilon());
        let is_half = step > f64::from(f32::EPSILON);
        let fast = if convolves { FAST_CONVOLUTION * step.min(f32::EPSILON.into()) } else { 0.0 };
        let push = (step * if is_half { 3.0 } else { 64.0 }).max(8.0 * fast);
        match how {
            Move::Rounding => fast.max(step * if is_half { 0.75 } else { 1.0 }),
            Move::Forth => push,
            Move::Back => -push,
        }
    }

    /// The weights that may be those of a convolution.
    fn kernels(&self) -> Vec<Tensor> {
        let arguments = self.trial.steps.iter().flat_map(|step| step.call.args.tensors());
        let arguments = arguments.filter(|(name, _)| is_weight_argument(name)).map(|(_, tensor)| tensor);
        let weights = self.trial.build.state.iter().flat_map(|state| state.values()).chain(arguments);
        let has_window = |weight: &&Tensor| weight.shape().iter().skip(2).product::<usize>() > 1;
        weights.filter(|weight| weight.dtype().is_floating()).filter(has_window).cloned().collect()
    }
}

/// For each element, the size that a float would need to be rounded as coarsely as 8 bits round it in its block.
fn sizes_in_blocks(tensor: &Tensor) -> Vec<f64> {
    let (numbers, width) = (tensor.reals(), tensor.shape().last().map_or(1, |width| *width.max(&1)));
    let blocks = numbers.chunks(width).flat_map(|row| row.chunks(Precision::BLOCK));
    let largest =
        |block: &[f64]| block.iter().filter(|x| x.is_finite()).fold(0.0, |most, x| x.abs().max(most));
    blocks.flat_map(|block| std::iter::repeat_n(largest(block) * 2.0 / 3.0, block.len())).collect()
}

/// Also for the options that are left at their defaults. Says whether any changed.
fn round_to_f32(args: &mut Args, signature: Option<&Signature>) -> bool {
    let parameters = signature.into_iter().flat_map(Signature::parameters).filter(|it| !it.deprecated);
    let defaults = parameters.filter_map(|it| Some((it.name, it.default.as_ref()?)));
    let options = args.iter().chain(defaults.filter(|(name, _)| !args.values.contains_key(*name)));
    let is_real = |value: &Value| matches!(value, Value::Float(x) if (*x as f32).is_normal());
    let options =
        options.filter(|(_, value)| value.items().map_or(is_real(value), |all| all.iter().all(is_real)));
    let rounded =
        options.map(|(name, value)| (name, value, in_f32(value))).filter(|(_, old, new)| new != *old);
    let rounded: Vec<(String, Value)> = rounded.map(|(name, _, new)| (name.to_owned(), new)).collect();
    let changed = !rounded.is_empty();
    args.values.extend(rounded);
    changed
}

fn in_f32(option: &Value) -> Value {
    match option {
        Value::Float(x) => Value::Float((*x as f32).into()),
        Value::List(items) => Value::List(items.iter().map(in_f32).collect()),
        Value::Tuple(items) => Value::Tuple(items.iter().map(in_f32).collect()),
        other => other.clone(),
    }
}
