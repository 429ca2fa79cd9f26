//! The first layer that goes wrong, and every layer that is wrong by itself.

use crate::check::{
    Evidence, HeatMap, Outcome, Party, Results, Standard, StepResults, Verdict, judge, run_subject_with,
    split_name, traced,
};
use crate::spec::Case;
use crate::value::{Answer, Map, Value};

/// One call of a layer, with both sides' taps of the step that it went wrong in.
pub(super) struct Suspect {
    /// As in a tap's name: `blocks.0.norm`, `relu#1`.
    pub call: String,
    pub step: usize,
    /// Whether its forward pass agrees.
    pub backward: bool,
    pub subject: StepResults,
    pub reference: StepResults,
    pub exact: Option<StepResults>,
}

/// Sets the verdict's first divergence, and gives that layer if its input is right.
pub(super) fn locate(
    case: &Case,
    outcome: &mut Outcome,
    subject: &mut Party<'_>,
    reference: Option<&mut Party<'_>>,
) -> Answer<Option<Suspect>> {
    let evidence = match reference {
        Some(reference) => traced(outcome.evidence.clone(), reference.side)?,
        None => outcome.evidence.clone(),
    };
    let step = outcome
        .verdict
        .mismatches
        .iter()
        .filter_map(|mismatch| mismatch.step)
        .min()
        .map_or(0, |step| step - 1);
    let Some(wanted) = evidence.rounded.steps.get(step).filter(|step| !step.taps.is_empty()) else {
        return Ok(None);
    };
    let Some((results, judged)) = trace_subject(case, &evidence, subject, None)? else { return Ok(None) };
    let found = &results.steps[step];
    let trace = Trace { taps: &found.taps, judged: &judged };
    outcome.verdict.layers = judged.layers.clone();

    let by_hand = outcome.subject.steps.get(step).map(|step| &step.taps);
    let (call, backward) = match (trace.first_forward(by_hand), trace.first_backward()) {
        (Some(call), _) => (call, false),
        (None, Some(call)) if !differs(&judged, "output") => (call, true),
        _ => return Ok(None),
    };
    let verdict = &mut outcome.verdict;
    verdict.first_divergence = Some(call.to_owned());
    let shown = format!("tap.{call}{}", if backward { ":in:grad" } else { "" });
    let tensors = [found, wanted].map(|side| side.tensors().swap_remove(&shown));
    if let ([Some(actual), Some(wanted)], true) = (tensors, differs(&judged, &shown)) {
        verdict.heat_maps.extend(HeatMap::of(&shown, &actual, &wanted));
    }
    let inherited = !backward && (call.ends_with(":in") || trace.differs(&format!("{call}:in")));
    if inherited {
        let owner = path_of(call)
            .rsplit_once('.')
            .map_or("the model".to_owned(), |(parent, _)| format!("`{parent}`"));
        verdict.note(format_args!(
            "the input of `{}` differs already: look at the code of {owner} before that call",
            split_name(call).0
        ));
    }
    if !backward && case.steps.len() == 1 {
        own_faults(case, &evidence, subject, &trace, verdict)?;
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
    Ok(Some(suspect).filter(|_| !inherited))
}

/// `relu` for `relu#1:in`.
pub(super) fn path_of(name: &str) -> &str {
    name.split(['#', ':']).next().unwrap_or(name)
}

/// Runs the subject with tracing on, and judges the taps that both sides have.
fn trace_subject(
    case: &Case,
    evidence: &Evidence,
    subject: &mut Party<'_>,
    replacements: Option<&Map<Value>>,
) -> Answer<Option<(Results, Verdict)>> {
    let own = evidence.trial.for_subject().traced();
    let mut results = run_subject_with(case, &evidence.trial, own, subject.side, replacements)?;
    if results.steps.len() != evidence.rounded.steps.len() {
        return Ok(None);
    }
    for (step, reference) in results.steps.iter_mut().zip(&evidence.rounded.steps) {
        step.taps.retain(|name, _| reference.taps.contains_key(name) || name.ends_with(":module"));
    }
    let judged = judge(case, evidence, &results, subject.offer)?;
    Ok(Some((results, judged)))
}

/// Feeds each layer the reference's values, so that only a layer's own mistakes remain.
fn own_faults(
    case: &Case,
    evidence: &Evidence,
    subject: &mut Party<'_>,
    trace: &Trace<'_>,
    verdict: &mut Verdict,
) -> Answer<()> {
    let differing: Vec<&str> = trace.outputs().filter(|call| trace.differs(call)).collect();
    if differing.len() < 2 {
        return Ok(());
    }
    let mut forward = evidence.clone();
    forward.trial.steps[0].upstream = None;
    let Some((results, judged)) =
        trace_subject(case, &forward, subject, Some(&evidence.rounded.steps[0].taps))?
    else {
        return Ok(());
    };
    let fed = Trace { taps: &results.steps[0].taps, judged: &judged };
    // A side that cannot take replacements gives the same values again.
    if fed.outputs().all(|call| fed.taps.get(call) == trace.taps.get(call)) {
        return Ok(());
    }
    let names = fed.taps.keys().filter(|name| ["", ":in"].contains(&split_name(name).1) && fed.differs(name));
    verdict.wrong_layers = names.cloned().collect();
    let inheriting = differing.iter().filter(|call| !fed.differs(call)).count();
    if inheriting > 0 {
        verdict.note(match inheriting {
            1 => "fed the reference's values, the other layer that differs agrees".to_owned(),
            _ => format!("fed the reference's values, the other {inheriting} layers that differ agree"),
        });
    }
    Ok(())
}

fn differs(verdict: &Verdict, what: &str) -> bool {
    let between_sides = verdict.mismatches.iter().filter(|mismatch| mismatch.standard == Standard::Reference);
    between_sides
        .filter_map(|mismatch| mismatch.what.strip_prefix(what))
        .any(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The subject's taps in their order, and the verdict on them.
struct Trace<'a> {
    taps: &'a Map<Value>,
    judged: &'a Verdict,
}

impl<'a> Trace<'a> {
    fn differs(&self, name: &str) -> bool {
        let Some(value) = self.taps.get(name) else { return false };
        let whats = crate::check::tap_tensors(name, value).into_iter().map(|(what, _)| what);
        let whats: Vec<String> = whats.chain([format!("tap.{name}")]).collect();
        self.judged.mismatches.iter().any(|mismatch| whats.contains(&mismatch.what))
    }

    fn outputs(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.taps.keys().map(String::as_str).filter(|name| split_name(name).1.is_empty())
    }

    /// A module's output arrives after those of the modules inside it, so the first is the innermost.
    /// An input counts if it was tapped `by_hand`: it then stands for code that is no module of its own.
    fn first_forward(&self, by_hand: Option<&Map<Value>>) -> Option<&'a str> {
        let counts = |name: &str| match split_name(name).1 {
            ":in" => by_hand.is_some_and(|taps| taps.contains_key(name)),
            suffix => suffix.is_empty(),
        };
        self.taps.keys().map(String::as_str).find(|name| counts(name) && self.differs(name))
    }

    /// Backward order is the reverse of the order in which calls began, which puts inner ones first too.
    fn first_backward(&self) -> Option<&'a str> {
        let mut calls = self.taps.keys().rev().filter_map(|name| name.strip_suffix(":in"));
        calls.find(|call| {
            let own_parameter = |what: &str| {
                let name = what
                    .strip_prefix("grad.")
                    .and_then(|name| name.strip_prefix(path_of(call))?.strip_prefix('.'));
                name.is_some_and(|name| !name.contains('.'))
            };
            let (incoming, outgoing) = (format!("{call}:grad"), format!("{call}:in:grad"));
            let wrong =
                self.differs(&outgoing) || self.judged.mismatches.iter().any(|m| own_parameter(&m.what));
            self.taps.contains_key(&incoming) && !self.differs(&incoming) && wrong
        })
    }
}
