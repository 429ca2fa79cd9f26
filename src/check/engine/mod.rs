//! The one engine behind `cargo test` and the command.

mod attempt;
mod inspect;
#[cfg(feature = "cli")]
mod verbs;

use std::path::PathBuf;
use std::time::Duration;

use super::draw::{Seed, draw_trial};
use super::recording::{Recordings, Renew};
use super::resolve::case_dtype;
use super::scripts::{self, Backends};
use super::settle::{Outcome, Party};
use super::trial::Trial;
use super::verdict::{Mismatch, Role, Status, Verdict};
use crate::side::{Build, Call, Description, NoHost, Pool, Side, Sides};
use crate::spec::Case;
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

    /// What the subject and the reference say of themselves.
    pub fn descriptions(&self) -> [&Description; 2] {
        [self.subject.description(), self.reference.description()]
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

    fn trial(&self, case: &Case, seed: Option<Seed>) -> Answer<Trial> {
        self.trial_in(case, case_dtype(case, self.offers(case)), seed)
    }

    fn trial_in(&self, case: &Case, dtype: DType, seed: Option<Seed>) -> Answer<Trial> {
        let mut factory = |function: &str, seed| self.call_factory(case, function, dtype, seed);
        draw_trial(case, dtype, seed, &mut factory)?.map_err(Fault::broke)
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
