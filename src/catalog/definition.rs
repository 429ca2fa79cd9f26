//! How the families write their entries down.

use std::ops::RangeInclusive;

use super::given::Given;
use super::slot::Slot;
use super::{Entry, Randomness, Signature};
use crate::value::{Answer, Kind, Mode, Value};

pub(super) type Rule<T> = fn(&Given) -> Answer<T>;
type RandomnessRule = fn(&Given, Mode) -> Answer<Option<Randomness>>;

/// What is known of an entry besides its signatures. A module that [calls](Definition::calls) a
/// function takes from it what it does not say itself.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rules {
    pub state: Option<Rule<Vec<Slot>>>,
    pub output: Option<Rule<Value>>,
    pub randomness: Option<RandomnessRule>,
    pub surrogate_gradient: Option<Rule<bool>>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only a sweep asks"))]
    pub domain: Option<Rule<bool>>,
    #[cfg_attr(not(feature = "script"), expect(dead_code, reason = "only graphs ask"))]
    pub more_than_the_call: Option<Rule<bool>>,
    /// The ranks that a module's input may have, less the entry's own; empty if the function decides.
    pub extra_axes: &'static [usize],
    pub repeats: Option<(&'static str, usize)>,
}

/// An entry, or one for each rank if `#` stands in its name.
pub(super) struct Definition {
    kind: Kind,
    /// `name(parameters)`: a function's own, or a module's constructor.
    heading: &'static str,
    forward: &'static str,
    calls: Option<&'static str>,
    ranks: RangeInclusive<usize>,
    rules: Rules,
}

/// A module whose `forward` takes `input` alone, unless it [says otherwise](Definition::forward).
pub(super) fn module(heading: &'static str) -> Definition {
    let ranks = if heading.contains('#') { 1..=3 } else { 0..=0 };
    Definition { kind: Kind::Module, heading, forward: "input", calls: None, ranks, rules: Rules::default() }
}

pub(super) fn function(heading: &'static str, output: Rule<Value>) -> Definition {
    Definition { kind: Kind::Function, ..module(heading) }.output(output)
}

/// The two parts of `name(inside)`, or of a bare `name`.
pub(super) fn split_heading(heading: &str) -> (&str, &str) {
    heading.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((heading, ""))
}

impl Definition {
    pub fn forward(self, forward: &'static str) -> Self {
        Self { forward, ..self }
    }

    /// The module is one call of this function. Each of the function's parameters gets the module's
    /// argument, state or option of the same name, unless `function(parameter=other_name)` or
    /// `function(parameter='literal')` says otherwise. `training` is the module's mode.
    pub fn calls(self, function: &'static str) -> Self {
        Self { calls: Some(function), ..self }
    }

    /// Where this holds the module does more than call its function, though with the same output shape.
    pub fn unless(self, rule: Rule<bool>) -> Self {
        Self { rules: Rules { more_than_the_call: Some(rule), ..self.rules }, ..self }
    }

    /// A lone number for this parameter of the function becomes a list: it is repeated so many times for
    /// each spatial axis, or just so many times if there is none.
    pub fn repeats(self, parameter: &'static str, times: usize) -> Self {
        Self { rules: Rules { repeats: Some((parameter, times)), ..self.rules }, ..self }
    }

    pub fn ranks(self, ranks: RangeInclusive<usize>) -> Self {
        Self { ranks, ..self }
    }

    /// The module's input must have one of these numbers of axes besides the spatial ones.
    pub fn extra_axes(self, extra_axes: &'static [usize]) -> Self {
        Self { rules: Rules { extra_axes, ..self.rules }, ..self }
    }

    /// The module's state, and the checks that its constructor makes.
    pub fn state(self, rule: Rule<Vec<Slot>>) -> Self {
        Self { rules: Rules { state: Some(rule), ..self.rules }, ..self }
    }

    pub fn output(self, rule: Rule<Value>) -> Self {
        Self { rules: Rules { output: Some(rule), ..self.rules }, ..self }
    }

    pub fn random(self, rule: RandomnessRule) -> Self {
        Self { rules: Rules { randomness: Some(rule), ..self.rules }, ..self }
    }

    /// Where this holds, PyTorch's gradient is not the derivative of its forward pass.
    pub fn surrogate_gradient(self, rule: Rule<bool>) -> Self {
        Self { rules: Rules { surrogate_gradient: Some(rule), ..self.rules }, ..self }
    }

    /// Outside it PyTorch's result is undefined or plainly wrong, so a sweep stays inside. This rule alone
    /// may read the elements of integer tensors.
    pub fn domain(self, rule: Rule<bool>) -> Self {
        Self { rules: Rules { domain: Some(rule), ..self.rules }, ..self }
    }

    pub fn entries(&self, family: &'static str) -> impl Iterator<Item = Entry> {
        let (name, parameters) = split_heading(self.heading);
        let (constructor, call) =
            if self.kind == Kind::Module { (parameters, self.forward) } else { ("", parameters) };
        self.ranks.clone().map(move |rank| {
            let ranked = |text: &str| &*text.replace('#', &rank.to_string()).leak();
            Entry {
                name: ranked(name),
                kind: self.kind,
                family,
                constructor: Signature::parse(constructor),
                call: Signature::parse(call),
                rank,
                calls: self.calls.map(ranked),
                rules: self.rules,
            }
        })
    }
}
