//! A mistake, as changes to what goes into a side and what comes out.

use super::example::Example;
use super::planted::Planted;
use crate::catalog::Entry;
use crate::engine::Engine;
use crate::side::{Build, Call, Called, Gradients, Side};
use crate::value::{Answer, Args, State};

/// How many examples are tried to see whether a mistake can occur in an entry.
const PROBES: usize = 10;

/// Changes a result, given what the side was asked for; it may run the side again.
type After<T> = Box<dyn Fn(&mut T, &Example, &mut dyn Side)>;

type StateChange = Box<dyn Fn(&mut State, &Build)>;

pub(super) enum Change {
    /// To a constructor's arguments, or else to a call's.
    Options {
        constructor: bool,
        change: Box<dyn Fn(&mut Args)>,
    },
    Build(Box<dyn Fn(&mut Build)>),
    Call(Box<dyn Fn(&mut Call)>),
    Output(After<Called>),
    Gradients(After<Gradients>),
    State(StateChange),
    /// Each call starts from the state that the instance was built with.
    Forgets,
    /// What the side rejects is accepted.
    Accepts,
}

/// Turns an example into one in which a mistake would show, or says that it is no use.
type Provocation = Box<dyn Fn(&mut Example) -> bool>;

pub(super) struct Mutant {
    pub kind: &'static str,
    pub mistake: String,
    pub changes: Vec<Change>,
    /// A right cause holds one of these.
    pub cause: Vec<String>,
    provocation: Option<Provocation>,
}

impl Mutant {
    pub fn new(kind: &'static str, mistake: impl ToString) -> Self {
        Self { kind, mistake: mistake.to_string(), changes: Vec::new(), cause: Vec::new(), provocation: None }
    }

    pub fn with(mut self, change: Change) -> Self {
        self.changes.push(change);
        self
    }

    pub fn build(self, change: impl Fn(&mut Build) + 'static) -> Self {
        self.with(Change::Build(Box::new(change)))
    }

    pub fn call(self, change: impl Fn(&mut Call) + 'static) -> Self {
        self.with(Change::Call(Box::new(change)))
    }

    pub fn output(self, change: impl Fn(&mut Called, &Example) + 'static) -> Self {
        self.with(Change::Output(Box::new(move |called, example, _| change(called, example))))
    }

    pub fn gradients(self, change: impl Fn(&mut Gradients, &Example) + 'static) -> Self {
        self.with(Change::Gradients(Box::new(move |gradients, example, _| change(gradients, example))))
    }

    pub fn state(self, change: impl Fn(&mut State, &Build) + 'static) -> Self {
        self.with(Change::State(Box::new(change)))
    }

    pub fn named_by(self, cause: &[&str]) -> Self {
        Self { cause: cause.iter().map(|&words| words.to_owned()).collect(), ..self }
    }

    /// By whole words, or `p` would be named by almost any cause.
    pub fn is_named_by(&self, cause: &str) -> bool {
        let spaced = format!(" {} ", cause.replace(|c: char| !c.is_alphanumeric() && c != '_', " "));
        self.cause.iter().any(|words| spaced.contains(&format!(" {words} ")))
    }

    /// The mistake counts only for an entry in which it changes the result of an example that this makes.
    /// The example need not be in the suite: that is how a gap shows.
    pub fn shown_by(self, provocation: impl Fn(&mut Example) -> bool + 'static) -> Self {
        Self { provocation: Some(Box::new(provocation)), ..self }
    }

    pub fn applies(&self, engine: &Engine, examples: &[Example]) -> Answer<bool> {
        let Some(provoke) = &self.provocation else { return Ok(true) };
        let provoked =
            examples.iter().cloned().filter_map(|mut example| provoke(&mut example).then_some(example));
        for example in provoked.take(PROBES) {
            let mut side = engine.lease_subject()?;
            let right = example.run(&mut side);
            if example.run(&mut Planted::new(&mut side, self)).is_ok_and(|wrong| Ok(wrong) != right) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it is plain without a run that this example is no mismatch: its options stay as they are,
    /// or become invalid.
    pub fn is_idle(&self, entry: &Entry, example: &Example) -> bool {
        let [Change::Options { constructor, change }] = &self.changes[..] else { return false };
        let mut changed = example.clone();
        change(changed.arguments(*constructor));
        let same = changed.build.args.values == example.build.args.values
            && changed.call.args.values == example.call.args.values;
        same || changed.is_invalid(entry)
    }
}
