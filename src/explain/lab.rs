//! A place to try out mistakes on the reference, and see whether one gives the subject's numbers.

use indexmap::IndexSet;
use num_complex::Complex64;

use super::divergence::{Suspect, path_of};
use crate::catalog::{self, Entry};
use crate::compare::Limits;
use crate::execute::{Results, Session, StepResults, with_batch_axis_as_in};
use crate::judge::Outcome;
use crate::plan::{Key, Keyed, Part, Plan, Step, Target, Trial};
use crate::script::parameters_of;
use crate::side::{Build, Call, Description};
use crate::spec::plain_text;
use crate::value::{Answer, Args, DType, Kind, Map, Mode, ModuleArg, State, Tensor, Value};

/// A mistake must leave less than this share of the difference unexplained.
const UNEXPLAINED: f64 = 0.05;
/// Experiments end when they have moved this many numbers, so that a large model gets only a few.
const BUDGET: usize = 400_000_000;
/// Handling a tensor at all takes about as long as moving this many numbers.
const TENSOR_COST: usize = 2_000;

pub(super) type Found = Keyed<Tensor>;

pub(super) struct Lab<'a> {
    /// What the reference is given. Its last step is the one that went wrong.
    pub trial: Trial,
    pub entry: Option<&'static Entry>,
    pub description: &'a Description,
    /// Only state below this path can matter.
    pub prefix: String,
    pub subject: Found,
    pub reference: Found,
    /// What a mistake must reproduce: the forward results if they differ, else the gradients.
    pub to_reproduce: IndexSet<Key>,
    /// Those of them that differ.
    pub wrong: Vec<Key>,
    /// Those of a script's class or function, with their defaults.
    pub script_parameters: Map<Value>,
    /// The options that have been named as a cause, and causes beyond the first that an experiment found.
    pub named_options: Vec<String>,
    pub also_found: Vec<String>,
    exact: Found,
    run: Box<dyn FnMut(&Trial) -> Results + 'a>,
    spent: usize,
}

impl<'a> Lab<'a> {
    pub fn for_case(plan: &Plan, outcome: &Outcome, reference: &'a mut Session<'_>) -> Self {
        let Outcome { verdict, evidence, subject } = outcome;
        let step = verdict.between_sides().filter_map(|mismatch| mismatch.step).min();
        let index = step.map_or(0, |step| step - 1);
        let trial = evidence.trial.for_reference().until(index).with_trace(false);
        let wrong =
            verdict.between_sides().filter(|it| it.step == step).map(|mismatch| mismatch.what.clone());
        let exact = evidence.exact.as_ref().map(|exact| found_in(exact, index)).unwrap_or_default();
        let results = [found_in(subject, index), found_in(&evidence.rounded, index), exact];
        let script_parameters = script_parameters(plan, reference).unwrap_or_default();
        Self {
            entry: plan.target.entry,
            script_parameters,
            ..Self::new(trial, reference, results, wrong.collect())
        }
    }

    /// A layer's input that is wrong already. No experiment can be run on it, but its numbers can be studied.
    pub fn for_input(outcome: &Outcome, suspect: &Suspect, reference: &'a mut Session<'_>) -> Self {
        let key = Part::Check.at(&suspect.call);
        let found = |results: Option<&StepResults>| {
            let tensor =
                results.and_then(|results| results.tensors().swap_remove(&Part::Tap.at(&suspect.call)));
            Found::from_iter(tensor.map(|tensor| (key.clone(), tensor)))
        };
        let results = [Some(&suspect.subject), Some(&suspect.reference), suspect.exact.as_ref()].map(found);
        let trial = outcome.evidence.trial.for_reference();
        Self { spent: BUDGET, ..Self::new(trial, reference, results, vec![key.clone()]) }
    }

    /// The suspect alone, on the input that it had in the reference.
    pub fn for_layer(
        outcome: &Outcome,
        suspect: &Suspect,
        reference: &'a mut Session<'_>,
    ) -> Answer<Option<Self>> {
        let (call, whole) = (&suspect.call, outcome.evidence.trial.for_reference());
        let tap = |results: &StepResults, suffix: &str| results.taps.get(&format!("{call}{suffix}")).cloned();
        let (Some(Value::Tensor(input)), Some(output)) =
            (tap(&suspect.reference, ":in"), tap(&suspect.reference, ""))
        else {
            return Ok(None);
        };
        let module = tap(&suspect.reference, ":module").or_else(|| tap(&suspect.subject, ":module"));
        let module = module.and_then(|module| module.to::<ModuleArg>().ok());
        let entry = module.as_ref().and_then(|module| catalog::find(Kind::Module, &module.name));
        let prefix = format!("{}.", path_of(call));

        let input = input.duplicate().with_requires_grad(input.dtype().is_floating());
        let mut args = Args::new([input.into()], Map::new());
        let mut own =
            Call { mode: whole.steps[suspect.step].call.mode, grad: suspect.backward, ..Call::default() };
        let mut build = whole.build.clone();
        if let (Some(module), Some(entry)) = (module, entry) {
            let inside = |(name, tensor): (&String, &Tensor)| {
                Some((name.strip_prefix(&prefix)?.to_owned(), tensor.clone()))
            };
            let state: Option<State> =
                build.state.as_ref().map(|state| state.iter().filter_map(inside).collect());
            build = Build { args: module.args, state, ..Build::new(Kind::Module, &module.name, build.dtype) };
            args = entry.call.bind(args.clone()).unwrap_or(args);
        } else {
            own.path = path_of(call).to_owned();
        }
        let labels = args.tensors().into_iter().map(|(name, _)| (name, "inputs.0".to_owned())).collect();
        let incoming = tap(&suspect.reference, ":grad").filter(|_| suspect.backward);
        let upstream = incoming.map(|gradient| gradient.floating_tensors().into_iter().cloned().collect());
        let steps = vec![Step { upstream, ..Step::new(Call { args, ..own }, labels) }];
        let trial = Trial { precision: whole.precision, ..Trial::new(build, steps) };

        let own_prefix = if entry.is_some() { String::new() } else { prefix.clone() };
        let found = |results: &StepResults| -> Answer<Found> {
            let mut found = Found::new();
            let outputs = tap(results, "").unwrap_or_default();
            for ((key, shaped), (_, tensor)) in
                Key::OUTPUT.tensors(&output).into_iter().zip(outputs.tensors(""))
            {
                found.insert(key, with_batch_axis_as_in(tensor, shaped.shape())?);
            }
            found.extend(
                tap(results, ":in:grad")
                    .and_then(|value| value.to().ok())
                    .map(|t| (Part::ArgumentGradient.at("inputs.0"), t)),
            );
            let grads = results.grads.iter().flatten().filter(|_| suspect.backward);
            let parameters = grads.filter(|(key, _)| key.part == Part::ParameterGradient);
            found.extend(parameters.filter_map(|(key, tensor)| {
                Some((
                    key.part.at(format!("{own_prefix}{}", key.path.strip_prefix(&prefix)?)),
                    tensor.clone(),
                ))
            }));
            Ok(found)
        };
        let exact = suspect.exact.as_ref().map(found).transpose()?.unwrap_or_default();
        let results = [found(&suspect.subject)?, found(&suspect.reference)?, exact];
        let names = results[1].keys().filter(|key| key.is_gradient() == suspect.backward).cloned().collect();
        let mut lab = Self::new(trial, reference, results, names);
        (lab.entry, lab.prefix) = (entry, own_prefix);
        lab.wrong = lab.wrong.iter().filter(|what| lab.stands_out(what)).cloned().collect();
        Ok(Some(lab).filter(|lab| !lab.wrong.is_empty()).and_then(Self::if_faithful))
    }

    fn new(
        trial: Trial,
        side: &'a mut Session<'_>,
        [subject, reference, exact]: [Found; 3],
        mut wrong: Vec<Key>,
    ) -> Self {
        wrong.retain(|key| key.part != Part::Tap);
        let backward = wrong.iter().all(Key::is_gradient);
        wrong.retain(|key| key.is_gradient() == backward);
        // A mistake may be played by changing state or arguments, so those that agree must not count.
        let counts = |key: &Key| if backward { key.is_gradient() } else { key.part == Part::Output };
        let in_both = reference.keys().filter(|key| counts(key) && subject.contains_key(*key));
        let to_reproduce = wrong.iter().chain(in_both).cloned().collect();
        let description = side.description;
        Self {
            trial,
            entry: None,
            description,
            prefix: String::new(),
            subject,
            reference,
            to_reproduce,
            wrong,
            script_parameters: Map::new(),
            named_options: Vec::new(),
            also_found: Vec::new(),
            exact,
            run: Box::new(|trial| side.run(trial)),
            spent: 0,
        }
    }

    /// A layer that is run alone must first do what it did in the model, in either mode. One that stays
    /// inside its model is given only its own state if that will do, as the rest may be very large.
    fn if_faithful(mut self) -> Option<Self> {
        let whole = self.trial.build.state.clone();
        let mut own = whole.clone();
        own.iter_mut().for_each(|state| state.retain(|name, _| name.starts_with(&self.prefix)));
        let modes = [self.trial.steps[0].call.mode.unwrap_or(Mode::Train), Mode::Eval];
        for state in std::iter::once(own).chain((!self.prefix.is_empty()).then_some(whole)) {
            self.trial.build.state = state;
            for mode in modes {
                self.trial.steps[0].call.mode = Some(mode);
                let Some(found) = self.attempt(&self.trial.clone()) else { continue };
                if self
                    .to_reproduce
                    .iter()
                    .all(|what| self.is_close(what, found.get(what), self.reference.get(what)))
                {
                    return Some(self);
                }
            }
        }
        None
    }

    pub fn is_backward(&self) -> bool {
        self.wrong.iter().all(Key::is_gradient)
    }

    /// The reference's results for a changed trial, unless it fails or the budget is spent.
    pub fn attempt(&mut self, trial: &Trial) -> Option<Found> {
        let cost = self.cost(trial);
        if self.spent + cost > BUDGET {
            return None;
        }
        self.spent += cost;
        let results = (self.run)(trial);
        if !results.is_alive() {
            self.spent = BUDGET;
        }
        results.fault.is_none().then(|| found_in(&results, trial.steps.len() - 1))
    }

    fn cost(&self, trial: &Trial) -> usize {
        let state = trial.build.state.iter().flat_map(|state| state.values());
        let cost = |tensor: &Tensor| tensor.numel() + TENSOR_COST;
        state.map(cost).sum::<usize>() + trial.steps.len() * self.reference.values().map(cost).sum::<usize>()
    }

    /// Whether the budget allows no further experiment of the trial's size.
    pub fn is_spent(&self) -> bool {
        self.spent + self.cost(&self.trial) > BUDGET
    }

    /// Whether the reference gives the subject's numbers after this change.
    pub fn confirms(&mut self, change: impl FnOnce(&mut Trial)) -> bool {
        let mut trial = self.trial.clone();
        change(&mut trial);
        trial != self.trial && self.attempt(&trial).is_some_and(|found| self.reproduces(&found))
    }

    pub fn reproduces(&self, found: &Found) -> bool {
        let explained = |what: &Key| {
            let (subject, reference) = (self.subject.get(what), self.reference.get(what));
            let difference = distance(subject, reference).min(f64::MAX);
            // A mistake that is barely past the limit leaves the rounding of both sides.
            let rounding = self.exact.get(what).map_or(0.0, |exact| {
                3.0 * distance(reference, Some(exact))
                    + self.trial.arithmetic().epsilon() * distance(reference, None)
            });
            distance(subject, found.get(what)) <= rounding.clamp(UNEXPLAINED * difference, difference / 4.0)
        };
        // Where only a type differs, any mistake would seem to explain the numbers.
        let differs = |what: &Key| distance(self.subject.get(what), self.reference.get(what)) > 0.0;
        // An absent gradient is zero, but an absent output is not.
        let is_there = |what: &Key| what.part != Part::Output || found.contains_key(what);
        // An absent argument is one that the call left as it was.
        let is_changed_alike = |what: &Key| {
            what.part != Part::Argument || self.subject.contains_key(what) == found.contains_key(what)
        };
        self.wrong.iter().any(differs)
            && self.wrong.iter().all(is_changed_alike)
            && self.wrong.iter().filter(|what| self.subject.contains_key(*what)).all(is_there)
            && self.wrong.iter().all(explained)
            && self
                .to_reproduce
                .iter()
                .all(|what| self.is_close(what, self.subject.get(what), found.get(what)))
    }

    /// Whether two values of a result are as close as rounding leaves them.
    pub fn is_close(&self, what: &Key, a: Option<&Tensor>, b: Option<&Tensor>) -> bool {
        let (dtype, reference) = (self.trial.arithmetic(), self.reference.get(what));
        let size = [a, b]
            .map(|tensor| norm(tensor.map(Tensor::numbers).unwrap_or_default()))
            .into_iter()
            .fold(0.0, f64::max);
        let noise = self
            .exact
            .get(what)
            .map(|exact| distance(reference, Some(exact)))
            .filter(|noise| noise.is_finite());
        let limit = match dtype == dtype.widened() {
            true if self.wrong.contains(what) => {
                let difference = distance(self.subject.get(what), reference);
                (1e-3 * difference).max(1e-10 * size).min(1e-7 * size) + 1e-12
            }
            true => 1e-7 * size + 1e-12,
            false => Limits::lenient(dtype).noise * (noise.unwrap_or(0.0) + 2.0 * dtype.epsilon() * size),
        };
        distance(a, b) <= limit
    }

    fn stands_out(&self, what: &Key) -> bool {
        let (subject, reference) = (self.subject.get(what), self.reference.get(what));
        let noise = self.exact.get(what).map_or(0.0, |exact| distance(reference, Some(exact)));
        let step = Limits::of(self.trial.arithmetic()).epsilon * distance(reference, None);
        distance(subject, reference) > (2.0 * noise + step).min(f64::MAX)
    }

    /// The subject's and the reference's value of each wrong result, if all have one shape on both.
    pub fn wrong_pairs(&self) -> Option<Vec<(&Key, &Tensor, &Tensor)>> {
        let pairs =
            self.wrong.iter().map(|what| Some((what, self.subject.get(what)?, self.reference.get(what)?)));
        pairs
            .map(|pair| pair.filter(|(_, subject, reference)| subject.shape() == reference.shape()))
            .collect()
    }
}

/// Python knows them for any class, and else the script's text tells those of its own.
fn script_parameters(plan: &Plan, reference: &mut Session<'_>) -> Option<Map<Value>> {
    const FUNCTION: &str = "nnparity.parameters";
    let Target { name, script, .. } = Some(&plan.target).filter(|target| target.is_in_script)?;
    if !reference.description.functions.contains(FUNCTION) {
        return parameters_of(&plain_text(&std::fs::read(script.as_ref()?).ok()?).ok()?, name);
    }
    let args = Args::new([script.as_ref()?.to_str()?.into(), name.as_str().into()], Map::new());
    reference
        .call_function(&Build { args, ..Build::new(Kind::Function, FUNCTION, DType::F32) })
        .ok()?
        .to()
        .ok()
}

/// The results of one step, without its taps.
pub(super) fn found_in(results: &Results, step: usize) -> Found {
    results.steps.get(step).map(StepResults::tensors_without_taps).unwrap_or_default()
}

/// The L2 norm of the finite numbers.
pub(super) fn norm(numbers: impl IntoIterator<Item = Complex64>) -> f64 {
    numbers.into_iter().filter(|z| z.is_finite()).map(|z| z.norm_sqr()).sum::<f64>().sqrt()
}

/// In the L2 norm, with none as zeros. Infinite if shapes differ, or what is not finite does.
pub(super) fn distance(a: Option<&Tensor>, b: Option<&Tensor>) -> f64 {
    let numbers = |own: Option<&Tensor>, other: Option<&Tensor>| {
        own.map_or_else(|| vec![0.0.into(); other.map_or(0, Tensor::numel)], Tensor::numbers)
    };
    let (x, y) = (numbers(a, b), numbers(b, a));
    let alike =
        |(x, y): (&Complex64, &Complex64)| x == y || (x - y).is_finite() || (x.is_nan() && y.is_nan());
    let same_shape = a.zip(b).is_none_or(|(a, b)| a.shape() == b.shape());
    if same_shape && x.iter().zip(&y).all(alike) {
        norm(x.iter().zip(&y).map(|(x, y)| x - y))
    } else {
        f64::INFINITY
    }
}
