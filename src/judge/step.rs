//! Holds one step's results against each other.

use std::collections::HashSet;

use super::ranking;
use super::verdict::{LayerError, Mismatch, Role, Standard, Verdict};
use crate::catalog::{Entry, Statistic};
use crate::compare::{self, Comparison, Difference, Noise, Rule, Scale};
use crate::evidence::Evidence;
use crate::execute::StepResults;
use crate::plan::{Key, Keyed, Part, Plan};
use crate::side::Description;
use crate::value::{Answer, DType, FaultKind, Map, Places, State, Tensor, Value};

/// What the steps have shown so far.
pub(super) struct Findings {
    pub verdict: Verdict,
    /// Why agreement would prove nothing, as with a result that is too noisy.
    pub inconclusive: Option<String>,
    /// What the spec writes out, and the subject gave nothing to check it against.
    pub unchecked: Option<String>,
    /// The result that matched by the widest limit, if that was wide, with the limit as a share of it.
    pub coarsest: Option<(Key, f64)>,
    /// The largest number that the reference has returned.
    pub highest_output: f64,
    /// The results that have differed, since later steps only inherit a difference.
    differing: HashSet<(Key, Pairing)>,
}

impl Findings {
    pub fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            inconclusive: None,
            unchecked: None,
            coarsest: None,
            highest_output: 0.0,
            differing: HashSet::new(),
        }
    }
}

pub(super) struct StepJudge<'a> {
    pub plan: &'a Plan,
    pub evidence: &'a Evidence,
    pub reference: &'a StepResults,
    pub arguments: Map<Tensor>,
    pub findings: &'a mut Findings,
    pub index: usize,
    /// The reference's results, in the case's type and in f64.
    pub rounded: Keyed<Tensor>,
    pub exact: Option<Keyed<Tensor>>,
    /// The places that count, of the results that have others too.
    places: Keyed<Places>,
    /// The type that gradients pass through.
    working_dtype: DType,
    forward_scale: Scale,
    backward_scale: Scale,
}

/// Whose result is held against what.
pub(super) type Pairing = (Role, Standard);
pub(super) const SIDES: Pairing = (Role::Subject, Standard::Reference);

impl<'a> StepJudge<'a> {
    pub fn new(
        plan: &'a Plan,
        evidence: &'a Evidence,
        index: usize,
        working_dtype: DType,
        subject: &StepResults,
        findings: &'a mut Findings,
    ) -> Self {
        let (step, reference) = (&evidence.trial.steps[index], &evidence.rounded.steps[index]);
        let arguments = step.arguments();
        findings.highest_output = findings.highest_output.max(reference.output.to().unwrap_or(0.0));
        Self {
            plan,
            evidence,
            reference,
            findings,
            index,
            rounded: reference.tensors(),
            exact: evidence.exact.as_ref().and_then(|exact| exact.steps.get(index)).map(StepResults::tensors),
            places: subject.places.clone(),
            working_dtype,
            forward_scale: Scale::of(arguments.values()),
            backward_scale: Scale::of(arguments.values().chain(step.upstream.iter().flatten())),
            arguments,
        }
    }

    /// With `faulted`, the subject or the reference stopped early, which explains any missing result.
    pub fn subject_against_reference(
        &mut self,
        subject: &StepResults,
        description: &Description,
        faulted: bool,
    ) {
        let (reference, entry) = (self.reference, self.plan.target.called_entry());
        let call = &self.evidence.trial.steps[self.index].call.args;
        let ranked = entry.and_then(|entry| entry.ranking(call)).and_then(|ranking| {
            ranking::with_choices_of(reference, subject, &call.get("input").ok()?, ranking)
        });
        let subject = ranked.as_ref().unwrap_or(subject);
        // A schedule's rate is a plain number, which many languages hand over as a tensor with no axis.
        let rate = match (&subject.output, &reference.output) {
            (Value::Tensor(rate), Value::Float(_)) if self.takes_steps() && rate.shape().is_empty() => {
                Some(Value::Float(rate.numbers()[0].re)).filter(|_| rate.dtype().is_floating())
            }
            _ => None,
        };
        let shaped_alike =
            self.values(&Key::OUTPUT, rate.as_ref().unwrap_or(&subject.output), &reference.output, SIDES);
        self.findings.verdict.compared.forward = true;
        if let Some(run) = &self.evidence.trial.model {
            self.sequence(run, subject);
        }

        let compares_arguments = description.changes_arguments || entry.is_some_and(Entry::works_in_place);
        for (label, given) in self.arguments.clone().iter().filter(|_| compares_arguments) {
            let after = |side: &StepResults| side.changed.get(label).unwrap_or(given).clone();
            self.tensors(&Part::Argument.at(label), &after(subject), &after(reference), SIDES);
        }

        match (&subject.grads, &reference.grads) {
            (Some(actual), Some(wanted)) => {
                for key in wanted.keys().chain(actual.keys().filter(|key| !wanted.contains_key(*key))) {
                    let is_ignored =
                        key.part == Part::ParameterGradient && self.plan.criteria.ignores(&key.path);
                    if is_ignored && !actual.contains_key(key) {
                        continue;
                    }
                    self.gradient(key, actual.get(key), wanted.get(key), SIDES);
                    self.findings.verdict.compared.backward = true;
                }
            }
            _ if !self.plan.criteria.backward || faulted || !shaped_alike => {}
            (_, wanted) => self.forward_only(if wanted.is_some() { Role::Subject } else { Role::Reference }),
        }

        self.findings.verdict.compared.stateless = reference.state.as_ref().is_some_and(State::is_empty);
        if let (Some(actual), Some(wanted)) = (&subject.state, &reference.state) {
            self.state(actual, wanted);
        } else if !faulted
            && !self.takes_steps()
            && reference.state.as_ref().is_some_and(|state| state.values().any(|t| !t.requires_grad()))
        {
            self.findings.verdict.note("buffers were not compared: the subject does not show its state");
        }
    }

    /// All that an optimiser or a schedule holds shows in its later outputs, so a subject need not show any of it.
    fn takes_steps(&self) -> bool {
        self.plan.target.entry.is_some_and(Entry::takes_steps)
    }

    pub fn forward_only(&mut self, role: Role) {
        self.findings.verdict.note(format_args!("forward only: the {role} has no backward pass"));
    }

    /// `inferred` is the output that the catalog or the graph gives, as placeholders.
    pub fn reference_against_inferred(&mut self, inferred: Option<&Answer<Value>>) {
        let output = &self.reference.output;
        let differences = match inferred {
            None => return,
            Some(Ok(inferred)) if compare::structure("", output, inferred, false).is_empty() => return,
            // The reference may run a script that the compiler cannot even read.
            Some(Err(fault)) if fault.kind == FaultKind::Broke => return,
            Some(Ok(inferred)) => format!("gives {inferred}"),
            Some(Err(fault)) => format!("refuses the call ({fault})"),
        };
        let name = &self.plan.target.name;
        let sentence = match self.plan.target.entry {
            Some(_) => format!(
                "the reference gave {output}, but PyTorch's {name} {differences}; if it is your own, set `custom: true`"
            ),
            None => format!("the reference gave {output}, but the graph of {name} {differences}"),
        };
        self.differs(
            &Part::Check.at("shape"),
            Difference::Stated(sentence),
            (Role::Reference, Standard::Rule),
        );
    }

    pub fn state(&mut self, actual: &State, wanted: &State) {
        let mut faults = Vec::new();
        for (name, tensor) in wanted {
            match actual.get(name) {
                // Other frameworks keep no such counter, and its one effect shows in the running statistics.
                None if Statistic::at(name) == Some(Statistic::BatchCount) => continue,
                None if self.plan.criteria.ignores(name) || self.takes_steps() => continue,
                None => faults.push(format!("the subject lacks `{name}`")),
                Some(own) if own.shape() != tensor.shape() => {
                    faults.push(format!("`{name}` is {own} in the subject, {tensor} in the reference"));
                }
                // A count of steps may be kept in any type.
                Some(own) if self.takes_steps() && ["step", "last_epoch"].contains(&name.as_str()) => {
                    self.tensors(&Part::State.at(name), &own.cast(tensor.dtype()), tensor, SIDES);
                }
                Some(own) => self.tensors(&Part::State.at(name), own, tensor, SIDES),
            }
            self.findings.verdict.compared.state = true;
        }
        let extra = actual.keys().filter(|name| !wanted.contains_key(*name));
        faults.extend(extra.map(|name| format!("the reference lacks `{name}`")));
        if !faults.is_empty() {
            self.differs(&Part::State.at(""), Difference::Stated(faults.join("; ")), SIDES);
        }
    }

    /// A missing gradient equals only one that is all zero.
    pub fn gradient(
        &mut self,
        key: &Key,
        actual: Option<&Tensor>,
        wanted: Option<&Tensor>,
        pairing: Pairing,
    ) {
        match (actual, wanted) {
            (Some(actual), Some(wanted)) => self.tensors(key, actual, wanted, pairing),
            (Some(only), None) | (None, Some(only)) if only.numbers().iter().any(|z| *z != 0.0.into()) => {
                let [actual, wanted] = [actual, wanted]
                    .map(|given| given.map_or("none".to_owned(), |t| format!("a nonzero {t}")));
                self.differs(key, Difference::Unlike { aspect: "gradient", actual, wanted }, pairing);
            }
            _ => {}
        }
    }

    pub fn tensors(&mut self, key: &Key, actual: &Tensor, wanted: &Tensor, pairing: Pairing) {
        self.values(key, &actual.clone().into(), &wanted.clone().into(), pairing);
    }

    /// Returns whether the structure, types and shapes agree.
    pub fn values(&mut self, key: &Key, actual: &Value, wanted: &Value, pairing: Pairing) -> bool {
        let unlike: Map<Difference> =
            compare::structure("", actual, wanted, pairing.1 == Standard::Expectation).into_iter().collect();
        let [actual, wanted] = [actual, wanted].map(Value::with_reals_as_tensors);
        let actual: Map<&Tensor> = actual.tensors("").into_iter().collect();
        for (path, wanted) in wanted.tensors("") {
            let parents = path.match_indices('.').map(|(end, _)| &path[..end]);
            let is_unlike = parents.chain(["", &path]).any(|path| unlike.contains_key(path));
            if let (Some(actual), false) = (actual.get(&path), is_unlike) {
                self.elements(&key.join(&path), actual, wanted, pairing);
            }
        }
        let alike = unlike.is_empty();
        unlike.into_iter().for_each(|(path, difference)| self.differs(&key.join(&path), difference, pairing));
        alike
    }

    fn elements(&mut self, key: &Key, actual: &Tensor, wanted: &Tensor, pairing: Pairing) {
        let is_gradient = key.is_backward();
        let declared = self.evidence.trial.precision;
        let precision = declared.filter(|_| pairing.0 == Role::Subject);
        let through = match is_gradient {
            _ if precision != declared => self.evidence.own_dtype(),
            true => self.working_dtype,
            false => self.evidence.forward_dtype(),
        };
        let dtype = if actual.dtype().epsilon() >= through.epsilon() { actual.dtype() } else { through };
        let scale = if is_gradient { self.backward_scale } else { self.forward_scale };
        let fitting =
            |tensors: &Keyed<Tensor>| tensors.get(key).filter(|it| it.shape() == actual.shape()).cloned();
        let (rounded, exact) = (fitting(&self.rounded), self.exact.as_ref().and_then(fitting));
        let sampled = self.evidence.noise.as_ref().and_then(|noise| noise.get(self.index)?.get(key));
        let sampled =
            sampled.filter(|sampled| rounded.is_some() && sampled.shape().ends_with(actual.shape()));
        let places = self
            .places
            .get(key)
            .filter(|places| places.counts.contains(&false) && places.fits(actual))
            .cloned();
        let counted =
            |tensor: &Tensor| places.as_ref().map_or_else(|| tensor.clone(), |it| it.gathered(tensor));
        let sampled = sampled.filter(|it| places.is_none() || it.shape() == actual.shape()).map(counted);
        let (rounded, exact) = (rounded.as_ref().map(counted), exact.as_ref().map(counted));
        let pinned = pairing.1 == Standard::Expectation;
        let origin =
            (!pinned && places.is_none() && actual != wanted).then(|| self.origin(key, wanted)).flatten();
        let origin = origin.filter(|origin| origin.shape() == actual.shape());
        let (shape, actual, wanted, sampled) =
            (actual.shape(), &counted(actual), &counted(wanted), sampled.as_ref());
        let rule = match self.plan.criteria.tolerance {
            Some(tolerance) => Rule::Given(tolerance),
            None if pinned && (dtype == dtype.widened() || exact.is_none()) => {
                Rule::Given(compare::fixed_tolerance(dtype, wanted, scale))
            }
            None => {
                if self.exact.is_none() && wanted.dtype() != wanted.dtype().widened() && !pinned {
                    self.findings.verdict.note(
                        "the reference cannot run this case in f64, so its noise is how far it moves when its inputs do",
                    );
                }
                let rounded = rounded.as_ref().unwrap_or(wanted);
                Rule::Noise(Noise {
                    dtype,
                    precision,
                    rounded,
                    exact: exact.as_ref(),
                    sampled,
                    origin: origin.as_ref(),
                    pinned,
                    is_gradient,
                })
            }
        };
        let comparison = compare::values(actual, wanted, &rule, scale);
        let ratio =
            comparison.ratio().or(matches!(comparison, Comparison::Differs(_)).then_some(f64::INFINITY));
        if let (Part::Tap, Some(ratio)) = (key.part, ratio) {
            self.findings.verdict.layers.push(LayerError { name: key.path.clone(), ratio });
        }
        match comparison {
            Comparison::Match(ratio) => {
                self.findings.verdict.error_ratio = self.findings.verdict.error_ratio.max(ratio)
            }
            Comparison::Coarse { ratio, share } => {
                self.findings.verdict.error_ratio = self.findings.verdict.error_ratio.max(ratio);
                self.findings.coarsest = self.findings.coarsest.take().filter(|(_, widest)| *widest > share);
                self.findings.coarsest.get_or_insert_with(|| (key.clone(), share));
            }
            Comparison::Differs(mut difference) => {
                if let (Difference::Elements(found), Some(places)) = (&mut difference, &places) {
                    (found.index, found.shape) = (places.whole_index(&found.index), shape.to_vec());
                }
                self.differs(key, difference, pairing)
            }
            Comparison::TooNoisy(share) => {
                self.findings.verdict.is_too_noisy = true;
                self.findings.inconclusive.get_or_insert_with(|| {
                    format!(
                        "`{key}` is too noisy in {dtype} to judge: the limit would be {:.0}% of its size. Use a wider \
                         type or better-conditioned inputs, or set a `tolerance`",
                        100.0 * share
                    )
                });
            }
        }
    }

    pub fn differs(&mut self, key: &Key, difference: Difference, pairing: Pairing) {
        let Findings { verdict, differing, .. } = &mut *self.findings;
        if let Difference::Elements(elements) = &difference {
            verdict.error_ratio =
                verdict.error_ratio.max(elements.excess.map_or(0.0, |excess| excess.ratio()));
        }
        if key.part == Part::ParameterGradient && self.arguments.contains_key(&key.path) {
            verdict.note(format_args!("a parameter has the name of an argument, and its `{key}` differs"));
        }
        if differing.insert((key.clone(), pairing)) {
            let (step, (role, standard)) = ((self.plan.steps > 1).then_some(self.index + 1), pairing);
            verdict.mismatches.push(Mismatch { what: key.clone(), step, role, standard, difference });
        }
    }
}
