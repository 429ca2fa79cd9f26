//! The one engine behind `cargo test` and the command.

use std::path::PathBuf;
use std::time::Duration;

use super::draw::{Seed, draw_trial};
use super::dump::dump;
use super::gradcheck::gradcheck;
use super::judge::shape_difference;
use super::recording::{Recordings, Renew};
use super::resolve::{case_dtype, left_out, names_used, offers, outline, unknown_names};
use super::scripts::{self, Adapter, Backends, Variant};
use super::settle::{Outcome, Party, settle};
use super::trial::Trial;
use super::verdict::{Mismatch, Role, Standard, Status, Verdict};
use crate::side::{Build, Call, Description, Lease, NoHost, Pool, Side, Sides};
use crate::spec::{Case, Problem};
use crate::value::{Answer, DType, Fault, Kind, Value};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub subject: String,
    pub reference: String,
    pub seed: u64,
    pub timeout: Duration,
    pub max_memory: u64,
    pub in_process: bool,
    /// Every subject also runs as an optimised graph.
    pub scripted: bool,
    pub dump: Option<PathBuf>,
    /// Whether every case is run as if it had `gradcheck: true`.
    pub gradcheck: bool,
    /// Adds to a mismatch where it begins and why. There is no reference if a recording stands for it.
    pub explain: fn(&Case, &mut Outcome, &mut Party<'_>, Option<&mut Party<'_>>),
    /// Where to record the reference, instead of comparing it with the subject.
    pub record: Option<PathBuf>,
}

pub(crate) struct Engine {
    settings: Settings,
    subject: Pool,
    reference: Pool,
    backends: Backends,
    /// What is recorded into, or else what stands for the reference.
    recordings: Option<Recordings>,
}

/// What can be said of a case without running it.
pub(crate) struct Inspection {
    pub errors: Vec<Problem>,
    /// Its tensors would pass `--max-memory`.
    pub too_large: Option<Problem>,
    /// What its shapes show.
    pub verdict: Verdict,
}

impl Engine {
    pub fn open(sides: &Sides, settings: Settings, renew: Renew) -> Result<Self, String> {
        let open = |name: &str| Pool::open(sides, name, settings.in_process, settings.timeout);
        let backends = Backends::new(sides, settings.in_process, settings.timeout);
        if let Some(folder) = &settings.record {
            let reference = open(&settings.reference)?;
            let subject = Pool::absent("", reference.description().clone(), "only the reference is recorded");
            let recordings = Some(Recordings::create(folder, &settings.reference, renew)?);
            return Ok(Self { subject, reference, backends, recordings, settings });
        }
        if let Some(folder) = settings.reference.strip_prefix("recording:").filter(|path| !path.is_empty()) {
            let recordings = Recordings::open(folder.as_ref(), renew);
            let (subject, reference) = (open(&settings.subject)?, recordings.stand_in());
            return Ok(Self { subject, reference, backends, recordings: Some(recordings), settings });
        }
        let (subject, reference) = std::thread::scope(|scope| {
            let subject = scope.spawn(|| open(&settings.subject));
            let reference = open(&settings.reference);
            (subject.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), reference)
        });
        Ok(Self { subject: subject?, reference: reference?, backends, recordings: None, settings })
    }

    pub fn recordings(&self) -> Option<&Recordings> {
        self.recordings.as_ref()
    }

    /// The recordings that stand for the reference, if any do.
    fn replayed(&self) -> Option<&Recordings> {
        self.recordings().filter(|_| self.settings.record.is_none())
    }

    fn runs(&self, role: Role) -> bool {
        if role == Role::Subject { self.settings.record.is_none() } else { self.replayed().is_none() }
    }

    fn checks_gradients(&self, case: &Case) -> bool {
        case.gradcheck || self.settings.gradcheck
    }

    /// In a gradient check, the subject is its own reference.
    fn offers(&self, case: &Case) -> [&Description; 2] {
        let reference = if self.checks_gradients(case) { &self.subject } else { &self.reference };
        [self.subject.description(), reference.description()]
    }

    /// The verdict on a case that will not be run: it is skipped, or a side lacks what it needs.
    pub fn foregone(&self, case: &Case) -> Option<Verdict> {
        if let Some(reason) = self.skipped(case) {
            return Some(Verdict::because(Status::Skipped, reason));
        }
        let dtype = case_dtype(case, self.offers(case));
        let roles = [Role::Subject, Role::Reference].into_iter().zip(self.offers(case));
        let lack = roles
            .filter(|(role, _)| self.runs(*role))
            .filter_map(|(role, offer)| Some(format!("the {role} {}", lack(case, dtype, offer)?)))
            .next();
        lack.map(|reason| Verdict::because(Status::Unsupported, reason))
    }

    fn skipped(&self, case: &Case) -> Option<String> {
        if self.checks_gradients(case) && !self.runs(Role::Subject) {
            return Some("a gradient check needs no reference, so there is nothing to record".to_owned());
        }
        let unrecorded = (case.gradcheck && !self.runs(Role::Subject))
            .then(|| "a gradient check has no reference".to_owned());
        case.skip
            .clone()
            .or(unrecorded)
            .or_else(|| left_out(case, self.subject.name(), self.reference.name()))
    }

    pub fn inspect(&self, case: &Case) -> Inspection {
        let mut found = Inspection { errors: Vec::new(), too_large: None, verdict: Verdict::pass() };
        // A skipped case may name what only another side knows, or a file that only another machine has.
        if let Some(reason) = self.skipped(case) {
            return Inspection { verdict: Verdict::because(Status::Skipped, reason), ..found };
        }
        if !self.replayed().is_some_and(|recordings| recordings.holds(case)) {
            found.errors = unknown_names(case, self.offers(case));
        }
        let outline = match outline(case, case_dtype(case, self.offers(case))) {
            Ok(outline) => outline,
            Err(problem) => {
                found.errors.push(problem);
                return found;
            }
        };
        if outline.bytes > u128::from(self.settings.max_memory) {
            let gib = |bytes: f64| bytes / f64::from(1 << 30);
            let (needed, allowed) = (gib(outline.bytes as f64), gib(self.settings.max_memory as f64));
            let message =
                format!("the case's tensors take {needed:.3} GiB, and --max-memory is {allowed:.3} GiB");
            found.too_large = Some(Problem::at(&case.source, case.line, message));
        }
        match outline.output {
            _ if case.raises => {}
            None => found.verdict.note("its output's shape is known only when it runs"),
            Some(Err(fault)) => found.verdict = Verdict::because(Status::Error, fault),
            Some(Ok(output)) => {
                let wanted = case.expect.shape.as_ref();
                if let Some(difference) = wanted.and_then(|shape| shape_difference(&output, &shape.value)) {
                    let (role, standard) = (Role::Reference, Standard::Expectation);
                    found.verdict.mismatches.push(Mismatch {
                        what: "shape".to_owned(),
                        step: None,
                        role,
                        standard,
                        difference,
                    });
                    found.verdict.status = Status::Mismatch;
                }
            }
        }
        Inspection { verdict: with_nodes(found.verdict, outline.nodes), ..found }
    }

    pub fn run(&self, case: &Case) -> Verdict {
        if let Some(verdict) = self.foregone(case) {
            return verdict;
        }
        let mut verdict = self.run_as(case, Variant::Eager);
        let has_two_sides = self.runs(Role::Subject) && !self.settings.gradcheck;
        let further = scripts::further_variants(case, self.subject.description(), self.settings.scripted);
        for variant in further.into_iter().filter(|_| has_two_sides) {
            if verdict.status == Status::Pass {
                let mut other = self.run_as(case, variant);
                if other.status != Status::Pass {
                    other.note(format_args!("this is the subject {variant}; {} it passes", Variant::Eager));
                    verdict = other;
                } else if variant == Variant::Lowered {
                    // A backend may compare less, as when it has no backward pass.
                    other.notes.retain(|note| !verdict.notes.contains(note));
                    other.notes.iter().for_each(|note| verdict.note(format_args!("{variant}: {note}")));
                }
            }
        }
        if case.has_parity || !has_two_sides { verdict } else { verdict.expecting_mismatch() }
    }

    fn run_as(&self, case: &Case, variant: Variant) -> Verdict {
        let (mut verdict, earlier) = self.run_on(case, variant, Pool::lease);
        // A heap overrun can kill a worker only during the next case.
        if let (Status::Crashed, false) = (verdict.status, earlier.is_empty()) {
            let (again, _) = self.run_on(case, variant, Pool::fresh_lease);
            if again.status == Status::Crashed {
                verdict = again;
            } else {
                verdict.blamed = None;
                verdict.note(format_args!(
                    "in a new worker it ended as `{}`, so the case before it may have damaged memory: {}",
                    again.status.name(),
                    earlier.join(" or ")
                ));
            }
        }
        verdict
    }

    /// Also gives the cases that the workers ran before.
    fn run_on(
        &self,
        case: &Case,
        variant: Variant,
        lease: for<'a> fn(&'a Pool, &str) -> Answer<Lease<'a>>,
    ) -> (Verdict, Vec<String>) {
        let name = case.test_name();
        let start = |role: Role, pool| {
            let loads_anew = role == Role::Subject && variant.is_saved();
            let lease = if loads_anew { Pool::fresh_lease } else { lease };
            lease(pool, &name).map_err(|fault| fault.about(format_args!("the {role} did not start")))
        };
        let leases = start(Role::Subject, &self.subject)
            .and_then(|first| Ok((first, start(Role::Reference, &self.reference)?)));
        let (mut subject, mut reference) = match leases {
            Ok(leases) => leases,
            Err(fault) => return (fault.into(), Vec::new()),
        };
        let mut earlier: Vec<String> =
            [&subject, &reference].iter().filter_map(|l| l.previous_case().map(str::to_owned)).collect();

        let lower = case.lower.as_ref().map(|lower| &lower.value).filter(|_| variant.is_lowered());
        let pool = match lower.map(|lower| self.backends.open(case, &lower.to)).transpose() {
            Ok(pool) => pool,
            Err(fault) => return (fault.into(), earlier),
        };
        let lease = if variant.is_saved() { Pool::fresh_lease } else { lease };
        let mut backend = match pool.as_ref().map(|pool| lease(pool, &name)).transpose() {
            Ok(backend) => backend,
            Err(fault) => return (fault.about("the backend did not start").into(), earlier),
        };
        earlier.extend(backend.as_ref().and_then(Lease::previous_case).map(str::to_owned));
        earlier.dedup();
        let backend = backend.as_mut().zip(pool.as_ref());
        let backend = backend.map(|(side, pool)| Party { side, offer: pool.description() });

        let mut dtype = case_dtype(case, self.offers(case));
        if let Some(Party { offer, .. }) = backend.as_ref().filter(|it| !it.offer.dtypes.contains(&dtype)) {
            dtype = case_dtype(case, [offer, offer]);
            if !offer.dtypes.contains(&dtype) {
                let fault = Fault::unsupported(format_args!("the backend does not offer the type {dtype}"));
                return (fault.into(), earlier);
            }
        }
        let draw = |dtype, seed| {
            let mut factory = |function: &str, seed| self.call_factory(case, function, dtype, seed);
            draw_trial(case, dtype, Some(seed), &mut factory)?.map_err(Fault::broke)
        };
        let seed = Seed::of(case, self.settings.seed);
        let subject = Party { side: &mut subject, offer: self.subject.description() };
        let reference = Party { side: &mut reference, offer: self.reference.description() };
        let (mut subject, subject_offer) = match self.subject_as(case, variant, subject, backend) {
            Ok(subject) => subject,
            Err(fault) => return (fault.into(), earlier),
        };
        let (mut reference, reference_offer) = Adapter::new(reference, case, Variant::Eager);
        let subject = &mut Party { side: subject.as_mut(), offer: &subject_offer };
        let reference = &mut Party { side: &mut reference, offer: &reference_offer };
        if self.checks_gradients(case) {
            let undecided = if case.gradcheck { Status::Inconclusive } else { Status::Skipped };
            let verdict =
                draw(dtype, seed).and_then(|trial| gradcheck(case, trial, seed, subject, undecided));
            return (verdict.unwrap_or_else(Verdict::from), earlier);
        }
        let mut outcome = match &self.recordings {
            None => settle(case, seed, &mut |seed| draw(dtype, seed), subject, reference),
            Some(recordings) if self.runs(Role::Subject) => recordings.replay(case, dtype, subject),
            Some(recordings) => {
                return (
                    recordings.record(case, dtype, seed, &draw, reference).unwrap_or_else(Verdict::from),
                    earlier,
                );
            }
        };
        if let (Ok(outcome), true) = (&mut outcome, case.has_parity) {
            (self.settings.explain)(
                case,
                outcome,
                subject,
                Some(reference).filter(|_| self.runs(Role::Reference)),
            );
        }
        let conclude = |mut outcome: Outcome| {
            if variant == Variant::Eager {
                outcome.verdict =
                    with_nodes(outcome.verdict, scripts::nodes_mismatch(case, &outcome.evidence.trial));
            }
            if let Some(lower) = lower.filter(|_| !case.raises) {
                let found =
                    scripts::compile_spec_mismatch(case, lower, variant, &outcome.evidence.trial.build);
                outcome.verdict = with_finding(outcome.verdict, found);
            }
            self.dumped(case, outcome)
        };
        (outcome.map_or_else(Verdict::from, conclude), earlier)
    }

    /// The subject in one form, and what it offers in that.
    fn subject_as<'a>(
        &self,
        case: &'a Case,
        variant: Variant,
        subject: Party<'a>,
        backend: Option<Party<'a>>,
    ) -> Answer<(Box<dyn Side + 'a>, Description)> {
        if let (Some(backend), Some(lower)) = (backend, &case.lower) {
            let outline = self.trial(case, None)?.build;
            return scripts::lowered([subject, backend], case, &lower.value, variant, &outline);
        }
        let (mut subject, offer) = Adapter::new(subject, case, variant);
        if variant == Variant::Scripted {
            subject = subject.for_calls_with(&self.trial(case, None)?.steps[0].call.args);
        }
        Ok((Box::new(subject), offer))
    }

    fn trial(&self, case: &Case, seed: Option<Seed>) -> Answer<Trial> {
        let dtype = case_dtype(case, self.offers(case));
        let mut factory = |function: &str, seed| self.call_factory(case, function, dtype, seed);
        draw_trial(case, dtype, seed, &mut factory)?.map_err(Fault::broke)
    }

    /// The case's graph after these passes, and what is wrong with its shapes if anything is.
    #[cfg(feature = "cli")]
    pub fn listing(&self, case: &Case, passes: &[&str]) -> Answer<(String, Option<Fault>)> {
        scripts::verbs::listing(case, &self.trial(case, None)?, passes)
    }

    /// The contents of the file that holds the case's module.
    #[cfg(feature = "cli")]
    pub fn export(&self, case: &Case) -> Answer<Vec<u8>> {
        let seed = Seed::of(case, self.settings.seed).with(0);
        scripts::verbs::export(case, self.trial(case, Some(seed))?, seed)
    }

    #[cfg(feature = "cli")]
    pub fn lease_subject(&self) -> Answer<Lease<'_>> {
        self.subject.lease("")
    }

    /// Runs a case on a stand-in for the subject.
    #[cfg(feature = "cli")]
    pub fn run_with(&self, case: &Case, side: &mut dyn Side, explained: bool) -> Answer<Outcome> {
        let dtype = case_dtype(case, self.offers(case));
        let mut factory = |function: &str, seed| self.call_factory(case, function, dtype, seed);
        let draw = &mut |seed| draw_trial(case, dtype, Some(seed), &mut factory)?.map_err(Fault::broke);
        let mut lease = self.reference.lease(&case.test_name())?;
        let subject = &mut Party { side, offer: self.subject.description() };
        let reference = &mut Party { side: &mut lease, offer: self.reference.description() };
        let mut outcome = settle(case, Seed::of(case, self.settings.seed), draw, subject, reference)?;
        if explained {
            (self.settings.explain)(case, &mut outcome, subject, Some(reference));
        }
        Ok(outcome)
    }

    /// A first verdict on a stand-in for the subject, by what the reference has said before.
    #[cfg(feature = "cli")]
    pub fn judge_again(
        &self,
        case: &Case,
        evidence: &super::Evidence,
        side: &mut dyn Side,
    ) -> Answer<Status> {
        let subject = &mut Party { side, offer: self.subject.description() };
        Ok(super::settle::try_subject(case, evidence.clone(), subject, &mut Ok)?.verdict.status)
    }

    /// Runs one of the `*_fn` keys.
    fn call_factory(&self, case: &Case, function: &str, dtype: DType, seed: u64) -> Answer<Value> {
        let pool = [&self.reference, &self.subject].into_iter().find(|pool| pool.description().python);
        let Some(pool) = pool else { return scripts::evaluate(case, function, dtype, seed) };
        let mut side = pool.lease(&case.test_name())?;
        let script = case.script.as_ref().map(|script| script.value.clone());
        let mut call = || {
            let instance = side.build(&Build {
                script: script.clone(),
                seed,
                ..Build::new(Kind::Function, function, dtype)
            })?;
            let called = side.call(instance, &Call { seed, ..Call::default() }, &mut NoHost);
            let released = side.release(instance);
            called.and_then(|called| released.map(|()| called.output))
        };
        call().map_err(|fault| fault.about(format_args!("`{function}` failed")))
    }

    fn dumped(&self, case: &Case, mut outcome: Outcome) -> Verdict {
        let as_expected = if case.has_parity { Status::Pass } else { Status::Mismatch };
        if let Some(folder) = self.settings.dump.as_ref().filter(|_| outcome.verdict.status != as_expected) {
            match dump(case, &outcome, folder) {
                Ok(path) => outcome.verdict.note(format_args!("its tensors are in {}", path.display())),
                Err(fault) => outcome.verdict.note(format_args!("its tensors could not be saved: {fault}")),
            }
        }
        outcome.verdict
    }
}

fn with_nodes(verdict: Verdict, nodes: Answer<Option<Mismatch>>) -> Verdict {
    with_finding(verdict, nodes.map_err(|fault| fault.about("`expect.nodes` needs a graph")))
}

/// Adds the outcome of one more check to a verdict that nothing worse has decided.
fn with_finding(mut verdict: Verdict, finding: Answer<Option<Mismatch>>) -> Verdict {
    match (verdict.status, finding) {
        (Status::Pass | Status::Mismatch, Ok(Some(mismatch))) => {
            verdict.status = Status::Mismatch;
            verdict.mismatches.push(mismatch);
            verdict
        }
        (Status::Pass, Err(fault)) => fault.into(),
        _ => verdict,
    }
}

/// Ends the sentence "the subject ..." if the side cannot run the case.
fn lack(case: &Case, dtype: DType, offer: &Description) -> Option<String> {
    let runs_script = (case.script.is_some() && offer.python) || scripts::needs_graph(case, offer);
    let mut missing = names_used(case)
        .into_iter()
        .filter(|(kind, name)| !runs_script && !offers(offer, *kind, &name.value));
    if let Some((_, name)) = missing.next() {
        return Some(format!("does not offer `{}`", name.value));
    }
    (!offer.dtypes.contains(&dtype)).then(|| format!("does not offer the type {dtype}"))
}
