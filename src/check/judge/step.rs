//! Holds one step's results against each other.

use crate::check::compare::{self, Comparison, Difference, Noise, Rule, Scale};
use crate::check::evidence::Evidence;
use crate::check::resolve::{catalog_entry, inferred_output};
use crate::check::run::StepResults;
use crate::check::verdict::{LayerError, Mismatch, Role, Standard, Verdict};
use crate::side::Description;
use crate::spec::Case;
use crate::value::{Map, State, Tensor, Value};

pub(super) struct Findings {
    pub verdict: Verdict,
    /// Why the first result that could not be judged could not.
    pub too_noisy: Option<String>,
}

pub(super) struct StepJudge<'a> {
    pub case: &'a Case,
    pub evidence: &'a Evidence,
    pub reference: &'a StepResults,
    pub arguments: Map<Tensor>,
    pub findings: &'a mut Findings,
    pub index: usize,
    /// The reference's results by name, in the case's type and in f64.
    rounded: Map<Tensor>,
    exact: Option<Map<Tensor>>,
    forward_scale: Scale,
    backward_scale: Scale,
}

/// Whose result is held against what.
pub(super) type Pairing = (Role, Standard);
pub(super) const SIDES: Pairing = (Role::Subject, Standard::Reference);

impl<'a> StepJudge<'a> {
    pub fn new(case: &'a Case, evidence: &'a Evidence, index: usize, findings: &'a mut Findings) -> Self {
        let (step, reference) = (&evidence.trial.steps[index], &evidence.rounded.steps[index]);
        let arguments = step.arguments();
        Self {
            case,
            evidence,
            reference,
            findings,
            index,
            rounded: reference.tensors(),
            exact: evidence.exact.as_ref().and_then(|exact| exact.steps.get(index)).map(StepResults::tensors),
            forward_scale: Scale::of(arguments.values()),
            backward_scale: Scale::of(arguments.values().chain(step.upstream.iter().flatten())),
            arguments,
        }
    }

    /// With `faulted`, a missing result is no news.
    pub fn subject_against_reference(&mut self, subject: &StepResults, offer: &Description, faulted: bool) {
        let reference = self.reference;
        let shaped_alike = self.values("output", &subject.output, &reference.output, SIDES);
        self.findings.verdict.compared.forward = true;

        for (label, given) in self.arguments.clone().iter().filter(|_| offer.changes_arguments) {
            let after = |side: &StepResults| side.changed.get(label).unwrap_or(given).clone();
            self.tensors(label, &after(subject), &after(reference), SIDES);
        }

        match (&subject.grads, &reference.grads) {
            (Some(actual), Some(wanted)) => {
                for name in wanted.keys().chain(actual.keys().filter(|name| !wanted.contains_key(*name))) {
                    self.gradient(name, actual.get(name), wanted.get(name), SIDES);
                    self.findings.verdict.compared.backward = true;
                }
            }
            _ if self.case.no_grad || faulted || !shaped_alike => {}
            (_, wanted) => {
                let role = if wanted.is_some() { Role::Subject } else { Role::Reference };
                self.findings.verdict.note(format_args!("forward only: the {role} has no backward pass"));
            }
        }

        self.findings.verdict.compared.stateless = reference.state.as_ref().is_some_and(State::is_empty);
        if let (Some(actual), Some(wanted)) = (&subject.state, &reference.state) {
            self.state(actual, wanted);
        } else if !faulted
            && reference.state.as_ref().is_some_and(|state| state.values().any(|t| !t.requires_grad()))
        {
            self.findings.verdict.note("buffers were not compared: the subject does not show its state");
        }
    }

    pub fn reference_against_catalog(&mut self) {
        let differences = match inferred_output(self.case, &self.evidence.trial, self.index) {
            None => return,
            Some(Ok(inferred))
                if compare::structure("", &self.reference.output, &inferred, false).is_empty() =>
            {
                return;
            }
            // The reference may run a script that the compiler cannot even read.
            Some(Err(fault)) if fault.kind == crate::FaultKind::Broke => return,
            Some(Ok(inferred)) => format!("gives {inferred}"),
            Some(Err(fault)) => format!("refuses the call ({fault})"),
        };
        let (output, name) = (&self.reference.output, &self.case.target.value);
        let sentence = match catalog_entry(self.case) {
            Some(_) => format!(
                "the reference gave {output}, but PyTorch's {name} {differences}; if it is your own, set `custom: true`"
            ),
            None => format!("the reference gave {output}, but the graph of {name} {differences}"),
        };
        self.differs("shape", Difference::Stated(sentence), (Role::Reference, Standard::Rule));
    }

    pub fn state(&mut self, actual: &State, wanted: &State) {
        let mut faults = Vec::new();
        for (name, tensor) in wanted {
            match actual.get(name) {
                // Other frameworks keep no such counter, and its one effect shows in the running statistics.
                None if name.rsplit('.').next() == Some("num_batches_tracked") => continue,
                None => faults.push(format!("the subject lacks `{name}`")),
                Some(own) if own.shape() != tensor.shape() => {
                    faults.push(format!("`{name}` is {own} in the subject, {tensor} in the reference"));
                }
                Some(own) => self.tensors(&format!("state.{name}"), own, tensor, SIDES),
            }
            self.findings.verdict.compared.state = true;
        }
        let extra = actual.keys().filter(|name| !wanted.contains_key(*name));
        faults.extend(extra.map(|name| format!("the reference lacks `{name}`")));
        if !faults.is_empty() {
            self.differs("state", Difference::Stated(faults.join("; ")), SIDES);
        }
    }

    /// No gradient equals only an all-zero one.
    pub fn gradient(
        &mut self,
        name: &str,
        actual: Option<&Tensor>,
        wanted: Option<&Tensor>,
        pairing: Pairing,
    ) {
        let what = format!("grad.{name}");
        match (actual, wanted) {
            (Some(actual), Some(wanted)) => self.tensors(&what, actual, wanted, pairing),
            (Some(only), None) | (None, Some(only)) if only.numbers().iter().any(|z| *z != 0.0.into()) => {
                let words =
                    |given: Option<&Tensor>| given.map_or("none".to_owned(), |t| format!("a nonzero {t}"));
                self.differs(
                    &what,
                    Difference::Unlike { aspect: "gradient", actual: words(actual), wanted: words(wanted) },
                    pairing,
                );
            }
            _ => {}
        }
    }

    pub fn tensors(&mut self, what: &str, actual: &Tensor, wanted: &Tensor, pairing: Pairing) {
        self.values(what, &actual.clone().into(), &wanted.clone().into(), pairing);
    }

    /// Returns whether the structure, types and shapes agree.
    pub fn values(&mut self, what: &str, actual: &Value, wanted: &Value, pairing: Pairing) -> bool {
        let unlike = compare::structure(what, actual, wanted, pairing.1 == Standard::Expectation);
        let actual: Map<&Tensor> = actual.tensors(what).into_iter().collect();
        for (path, wanted) in wanted.tensors(what) {
            let within =
                |(other, _): &(String, Difference)| path == *other || path.starts_with(&format!("{other}."));
            if let (Some(actual), false) = (actual.get(&path), unlike.iter().any(within)) {
                self.elements(&path, actual, wanted, pairing);
            }
        }
        let alike = unlike.is_empty();
        unlike.into_iter().for_each(|(path, difference)| self.differs(&path, difference, pairing));
        alike
    }

    fn elements(&mut self, what: &str, actual: &Tensor, wanted: &Tensor, pairing: Pairing) {
        let is_gradient = what.starts_with("grad.") || what.contains(":grad");
        let through =
            if is_gradient { self.evidence.working_dtype() } else { self.evidence.trial.build.dtype };
        let dtype = if actual.dtype().epsilon() >= through.epsilon() { actual.dtype() } else { through };
        let fitting =
            |tensors: &'_ Map<Tensor>| tensors.get(what).filter(|t| t.shape() == actual.shape()).cloned();
        let (rounded, exact) = (fitting(&self.rounded), self.exact.as_ref().and_then(fitting));
        let spread = self.evidence.spread.as_ref().and_then(|spread| fitting(spread.get(self.index)?));
        let rule = match (self.case.tolerance, &rounded, &exact) {
            (Some(tolerance), ..) => Rule::Given(tolerance),
            _ if dtype == dtype.widened() => Rule::Fixed(dtype),
            (_, Some(rounded), Some(exact)) => {
                let pinned = pairing.1 == Standard::Expectation;
                Rule::Noise(Noise { dtype, rounded, exact, spread: spread.as_ref(), pinned, is_gradient })
            }
            _ => {
                if self.exact.is_none() && actual.dtype().is_floating() {
                    self.findings.verdict.note(format_args!(
                        "the reference has no f64, so fixed tolerances for {dtype} were used"
                    ));
                }
                Rule::Fixed(dtype)
            }
        };
        let scale = if is_gradient { self.backward_scale } else { self.forward_scale };
        let comparison = compare::values(actual, wanted, &rule, scale);
        let ratio =
            comparison.ratio().or(matches!(comparison, Comparison::Differs(_)).then_some(f64::INFINITY));
        if let (Some(name), Some(ratio)) = (what.strip_prefix("tap."), ratio) {
            self.findings.verdict.layers.push(LayerError { name: name.to_owned(), ratio });
        }
        match comparison {
            Comparison::Match(ratio) => {
                self.findings.verdict.error_ratio = self.findings.verdict.error_ratio.max(ratio)
            }
            Comparison::Differs(difference) => self.differs(what, difference, pairing),
            Comparison::TooNoisy(share) => {
                self.findings.too_noisy.get_or_insert_with(|| {
                    format!(
                        "`{what}` is too noisy in {dtype} to judge: the limit would be {:.0}% of its size. Use a wider \
                         type or better-conditioned inputs, or set a `tolerance`",
                        100.0 * share
                    )
                });
            }
        }
    }

    pub fn differs(&mut self, what: &str, difference: Difference, (role, standard): Pairing) {
        let verdict = &mut self.findings.verdict;
        if let Difference::Elements(elements) = &difference {
            verdict.error_ratio =
                verdict.error_ratio.max(elements.excess.map_or(0.0, |excess| excess.ratio()));
        }
        // Later steps inherit the first difference.
        if !verdict.mismatches.iter().any(|m| m.what == what && (m.role, m.standard) == (role, standard)) {
            let step = (self.case.steps.len() > 1).then_some(self.index + 1);
            verdict.mismatches.push(Mismatch { what: what.to_owned(), step, role, standard, difference });
        }
    }
}
