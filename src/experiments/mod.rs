//! Mistakes that ports make, each as a change to the reference's trial.
//!
//! One table has three uses: finding a cause, keeping causes in a recording, and measuring what cases catch.

mod attention;
mod fingerprints;
mod kinds;
mod model;
mod weights;

use std::sync::Arc;

pub(crate) use fingerprints::{Fingerprints, sketch};
#[cfg(feature = "cli")]
pub(crate) use model::other_values;

use crate::execute::{Results, Session};
use crate::plan::Trial;
use crate::value::{Answer, Tensor, Value};

/// Experiments end when the reference has made about this many multiplications, so a large model gets only a few.
const BUDGET: f64 = 5e11;
/// Handing a weight over, or changing it, takes about as long as using it for this many tokens.
const HANDLING: usize = 30;
/// The cost of a run however small the model is, and of each of its tensors.
const LEAST_COST: [f64; 2] = [2e8, 3e6];

type Change = dyn Fn(&mut Trial, f64) -> Answer<()>;

#[derive(Clone)]
pub(crate) struct Experiment {
    /// They end the sentence "cause: ...". A number that is fitted goes in the place of `{}`.
    pub words: String,
    /// For a mistake with a number to fit: the number with which it is none.
    pub right: Option<f64>,
    /// Whether it changes one tensor where another experiment changes all of that kind. There are many such.
    pub is_narrow: bool,
    change: Arc<Change>,
}

impl Experiment {
    fn new(words: impl Into<String>, change: impl Fn(&mut Trial) -> Answer<()> + 'static) -> Self {
        Self {
            words: words.into(),
            right: None,
            is_narrow: false,
            change: Arc::new(move |trial, _| change(trial)),
        }
    }

    fn fitted(words: String, right: f64, change: impl Fn(&mut Trial, f64) -> Answer<()> + 'static) -> Self {
        Self { words, right: Some(right), is_narrow: false, change: Arc::new(change) }
    }

    /// The trial with the mistake in it. Only one that is fitted uses the number.
    pub fn applied(&self, trial: &Trial, number: f64) -> Answer<Trial> {
        let mut trial = trial.clone();
        (self.change)(&mut trial, number).map(|()| trial)
    }
}

/// The number of a fitted mistake that is `far` from the right one. At 1 it is twice as large, or else 0.5 more.
pub(crate) fn number_at(right: f64, far: f64) -> f64 {
    if right == 0.0 { far / 2.0 } else { right * far.exp2() }
}

/// The mistakes that fit the trial, the likeliest first, and those that need a fit last.
pub(crate) fn table(trial: &Trial, reference: &mut Session<'_>) -> Answer<Vec<Experiment>> {
    let (mut all, head_size) = match &trial.model {
        Some(run) => model::experiments(run, reference)?,
        None => (ignored_options(trial), None),
    };
    if let Some(state) = &trial.build.state {
        all.extend(attention::experiments(state, head_size));
        all.extend(weights::experiments(state));
    }
    all.sort_by_key(|experiment| (experiment.right.is_some(), experiment.is_narrow));
    Ok(all)
}

/// A constructor's or a call's keyword that is left out gets its default.
fn ignored_options(trial: &Trial) -> Vec<Experiment> {
    let of_call = trial.steps.last().map(|step| &step.call.args);
    let keywords =
        [&trial.build.args].into_iter().chain(of_call).flat_map(|args| args.iter().skip(args.positional));
    let ignored = |(name, _): (&str, &Value)| {
        let name = name.to_owned();
        Experiment::new(format!("`{name}` is ignored"), move |trial| {
            let calls = trial.steps.iter_mut().map(|step| &mut step.call.args);
            calls.chain([&mut trial.build.args]).for_each(|args| _ = args.values.shift_remove(&name));
            Ok(())
        })
    };
    keywords.map(ignored).collect()
}

/// Runs changed trials on the reference until the budget is spent.
pub(crate) struct Bench<'a, 'r> {
    /// With no mistake in it, and with no backward pass.
    pub trial: Trial,
    reference: &'a mut Session<'r>,
    runs_left: usize,
}

impl<'a, 'r> Bench<'a, 'r> {
    pub fn new(trial: &Trial, reference: &'a mut Session<'r>) -> Self {
        let mut trial = trial.for_reference().with_trace(false);
        trial.steps.iter_mut().for_each(|step| (step.upstream, step.call.grad) = (None, false));
        trial.reads_parameters = false;
        let arguments = trial.steps.iter().flat_map(|step| step.call.args.tensors());
        let rows = |tensor: &Tensor| match tensor.shape().last().filter(|_| tensor.dtype().is_floating()) {
            Some(width) => tensor.numel() / width.max(&1),
            None => tensor.numel(),
        };
        let tokens = HANDLING + arguments.map(|(_, tensor)| rows(tensor)).sum::<usize>();
        let weights = trial.build.state.iter().flat_map(|state| state.values());
        let cost =
            LEAST_COST[0] + weights.map(|it| (it.numel() * tokens) as f64 + LEAST_COST[1]).sum::<f64>();
        Self { trial, reference, runs_left: (BUDGET / cost) as usize }
    }

    pub fn table(&mut self) -> Answer<Vec<Experiment>> {
        table(&self.trial, self.reference)
    }

    pub fn is_spent(&self) -> bool {
        self.runs_left == 0
    }

    /// The results with these mistakes, each with its number. `None` if the reference cannot run so.
    pub fn run(&mut self, mistakes: &[(&Experiment, f64)]) -> Answer<Option<Results>> {
        let apply =
            |trial: Trial, (experiment, number): &(&Experiment, f64)| experiment.applied(&trial, *number);
        let changed = Some(self.trial.clone()).filter(|_| !self.is_spent());
        let Some(trial) = changed.and_then(|trial| mistakes.iter().try_fold(trial, apply).ok()) else {
            return Ok(None);
        };
        self.runs_left -= 1;
        Ok(Some(self.reference.run(&trial).unless_dead()?).filter(|results| results.fault.is_none()))
    }
}
