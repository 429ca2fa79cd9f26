//! The first layer that goes wrong, and every layer that is wrong by itself.

use std::collections::HashSet;

use super::Explanation;
use crate::evidence::Evidence;
use crate::execute::{Results, Session, StepResults, split_name, tap_tensors};
use crate::judge::{HeatMap, Outcome, Verdict, judge};
use crate::plan::{Key, Part, Plan};
use crate::side::Artifact;
use crate::value::{Answer, Map, Value};

/// One call of a layer, with both sides' taps of the step that it went wrong in.
pub(super) struct Suspect {
    /// As in a tap's name: `blocks.0.norm`, `relu#1`, or for an input `blocks.0:in`.
    pub call: String,
    pub step: usize,
    /// Whether its forward pass agrees, and only its backward pass is wrong.
    pub backward: bool,
    pub subject: StepResults,
    pub reference: StepResults,
    pub exact: Option<StepResults>,
}

/// Finds the first divergence. `evidence` is traced.
pub(super) fn locate(
    plan: &Plan,
    outcome: &Outcome,
    evidence: &Evidence,
    subject: &mut Session<'_>,
    explanation: &mut Explanation,
) -> Answer<Option<Suspect>> {
    let steps = outcome.verdict.mismatches.iter().filter_map(|mismatch| mismatch.step);
    let step = steps.min().map_or(0, |step| step - 1);
    let Some(wanted) = evidence.rounded.steps.get(step).filter(|step| !step.taps.is_empty()) else {
        return Ok(None);
    };
    let Some((results, judged)) = trace_subject(plan, evidence, subject, None)? else { return Ok(None) };
    let found = &results.steps[step];
    let trace = Trace::new(&found.taps, &judged);
    explanation.layers = Some(judged.layers.clone());

    let output_differs = judged.between_sides().any(|mismatch| mismatch.what.part == Part::Output);
    let (call, backward) = match (trace.first_forward(), trace.first_backward()) {
        (Some(call), _) => (call, false),
        (None, Some(call)) if !output_differs => (call, true),
        _ => return Ok(None),
    };
    explanation.first_divergence = Some(call.to_owned());
    let shown = Part::Tap.at(format!("{call}{}", if backward { ":in:grad" } else { "" }));
    let tensors = [found, wanted].map(|side| side.tensors().swap_remove(&shown));
    if let ([Some(actual), Some(wanted)], true) = (tensors, trace.differs(&shown.path)) {
        explanation.heat_map = HeatMap::of(&shown, &actual, &wanted);
    }
    if !split_name(call).1.is_empty() {
        let owner = path_of(call)
            .rsplit_once('.')
            .map_or("the model".to_owned(), |(parent, _)| format!("`{parent}`"));
        explanation.notes.push(format!(
            "an input of `{}` differs already: look at the code of {owner} before that call",
            split_name(call).0
        ));
    }
    if !backward && plan.steps == 1 && evidence.trial.model.is_none() {
        own_faults(plan, evidence, subject, &trace, explanation)?;
    }
    let exact = evidence.exact.as_ref().and_then(|exact| exact.steps.get(step)).cloned();
    let suspect = Suspect {
        call: call.to_owned(),
        step,
        backward,
        subject: found.clone(),
        reference: wanted.clone(),
        exact,
    };
    Ok(Some(suspect))
}

/// `relu` for `relu#1:in`.
pub(super) fn path_of(name: &str) -> &str {
    name.split(['#', ':']).next().unwrap_or(name)
}

/// Runs the subject with tracing on, and judges the taps that both sides have.
fn trace_subject(
    plan: &Plan,
    evidence: &Evidence,
    subject: &mut Session<'_>,
    replacements: Option<&Map<Value>>,
) -> Answer<Option<(Results, Verdict)>> {
    let own = evidence.trial.for_subject().with_trace(true);
    let mut results = subject.run_subject_as(plan, &evidence.trial, own, replacements)?;
    if results.steps.len() != evidence.rounded.steps.len() {
        return Ok(None);
    }
    for (step, reference) in results.steps.iter_mut().zip(&evidence.rounded.steps) {
        step.taps.retain(|name, _| reference.taps.contains_key(name) || name.ends_with(":module"));
        // An exporter may move a change of shape across the edge of a submodule.
        if subject.description.artifact == Some(Artifact::Exported) {
            let shape = |value: &Value| value.tensors("").first().map(|(_, tensor)| tensor.shape().to_vec());
            step.taps.retain(|name, value| shape(value) == shape(&reference.taps[name]));
        }
    }
    let judged = judge(plan, evidence, &results, subject.description)?;
    Ok(Some((results, judged)))
}

/// Feeds each layer the reference's values, so that only a layer's own mistakes remain.
fn own_faults(
    plan: &Plan,
    evidence: &Evidence,
    subject: &mut Session<'_>,
    trace: &Trace<'_>,
    explanation: &mut Explanation,
) -> Answer<()> {
    let differing: Vec<&str> = trace.outputs().filter(|call| trace.differs(call)).collect();
    if differing.len() < 2 {
        return Ok(());
    }
    let mut forward = evidence.clone();
    forward.trial.steps[0].upstream = None;
    let Some((results, judged)) =
        trace_subject(plan, &forward, subject, Some(&evidence.rounded.steps[0].taps))?
    else {
        return Ok(());
    };
    let fed = Trace::new(&results.steps[0].taps, &judged);
    // A side that cannot take replacements gives the same values again.
    if fed.outputs().all(|call| fed.taps.get(call) == trace.taps.get(call)) {
        return Ok(());
    }
    let names = fed.taps.keys().filter(|name| ["", ":in"].contains(&split_name(name).1) && fed.differs(name));
    explanation.wrong_layers = names.cloned().collect();
    explanation.notes.extend(match differing.iter().filter(|call| !fed.differs(call)).count() {
        0 => None,
        1 => Some("fed the reference's values, the other layer that differs agrees".to_owned()),
        others => Some(format!("fed the reference's values, the other {others} layers that differ agree")),
    });
    Ok(())
}

/// The subject's taps in their order, and which results differ.
struct Trace<'a> {
    taps: &'a Map<Value>,
    differing: HashSet<&'a Key>,
}

impl<'a> Trace<'a> {
    fn new(taps: &'a Map<Value>, judged: &'a Verdict) -> Self {
        Self { taps, differing: judged.mismatches.iter().map(|mismatch| &mismatch.what).collect() }
    }

    fn differs(&self, name: &str) -> bool {
        let Some(value) = self.taps.get(name) else { return false };
        let keys = tap_tensors(name, value).into_iter().map(|(key, _)| key);
        keys.chain([Part::Tap.at(name)]).any(|key| self.differing.contains(&key))
    }

    fn outputs(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.taps.keys().map(String::as_str).filter(|name| split_name(name).1.is_empty())
    }

    /// A module's output arrives after those of the modules inside it, so the first is the innermost. An
    /// input stands for the code before that call, which is no module of its own.
    fn first_forward(&self) -> Option<&'a str> {
        let differing = || self.taps.keys().map(String::as_str).filter(|name| self.differs(name));
        // An input that its module makes no use of is no cause.
        let is_unused = |call: &str| self.taps.contains_key(call) && !self.differs(call);
        let first = differing().find(|name| match split_name(name) {
            (call, ":in") => !is_unused(call),
            (_, suffix) => suffix.is_empty(),
        })?;
        // Two right ports may pass a mask in two ways, so such an argument counts only if a value inside differs.
        let is_around = |name: &&str| {
            let rest = name.strip_suffix(":args").and_then(|call| path_of(first).strip_prefix(path_of(call)));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        differing().take_while(|name| *name != first).find(is_around).or(Some(first))
    }

    /// Backward order is the reverse of the order in which calls began, which puts inner ones first too.
    fn first_backward(&self) -> Option<&'a str> {
        let parameters = self.differing.iter().filter(|key| key.part == Part::ParameterGradient);
        let owners: HashSet<&str> = parameters.filter_map(|key| Some(key.path.rsplit_once('.')?.0)).collect();
        let mut calls = self.taps.keys().rev().filter_map(|name| name.strip_suffix(":in"));
        calls.find(|call| {
            let (incoming, outgoing) = (format!("{call}:grad"), format!("{call}:in:grad"));
            let is_wrong = self.differs(&outgoing) || owners.contains(path_of(call));
            self.taps.contains_key(&incoming) && !self.differs(&incoming) && is_wrong
        })
    }
}
