//! Takes a case through every stage, in worker processes. `cargo test` and the command share it.

mod attempt;
mod dump;
#[cfg(feature = "cli")]
mod emit;
mod inspect;
mod memory;
#[cfg(feature = "cli")]
mod planting;
mod record;
mod references;
mod run;
#[cfg(feature = "cli")]
mod verbs;

use std::path::PathBuf;
use std::time::Duration;

use memory::Memory;
#[cfg(feature = "cli")]
pub(crate) use planting::Planting;
use references::References;
pub(crate) use references::{BUNDLED_MODELS, Reference};

use crate::evidence::{Recordings, Renew};
use crate::plan::{Plan, Provenance};
use crate::side::{Description, Pool, Sides};
use crate::spec::Case;
use crate::variants::Backends;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub subject: String,
    pub reference: String,
    pub seed: u64,
    pub timeout: Duration,
    /// For all the cases that run at once. `None` is the machine's memory.
    pub max_memory: Option<u64>,
    pub in_process: bool,
    /// Every subject also runs as an optimised graph.
    pub scripted: bool,
    pub dump: Option<PathBuf>,
    /// Every case is run as if it had `gradcheck: true`.
    pub gradcheck: bool,
    /// Where to record the reference, instead of comparing it with the subject.
    pub record: Option<PathBuf>,
    /// Whether a recording keeps every tap, however large.
    pub records_taps: bool,
    /// Whether the subject is run while recording, so that its taps are kept.
    pub records_for_subject: bool,
}

pub(crate) struct Engine {
    settings: Settings,
    /// A run that records may have none.
    subject: Option<Pool>,
    references: References,
    /// What is recorded into.
    destination: Option<Recordings>,
    backends: Backends,
    memory: Memory,
}

impl Engine {
    pub fn open(sides: &Sides, settings: Settings, renew: impl Fn() -> Renew) -> Result<Self, String> {
        let has_subject = settings.record.is_none() || settings.records_for_subject;
        let open = || Pool::open(sides, &settings.subject, settings.in_process, settings.timeout);
        let (subject, references) = std::thread::scope(|scope| {
            let subject = scope.spawn(|| has_subject.then(open).transpose());
            let references = References::open(sides, &settings, &renew);
            (subject.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), references)
        });
        let (subject, references) = (subject?, references?);
        let destination =
            settings.record.as_ref().map(|folder| Recordings::create(folder, renew())).transpose()?;
        let backends = Backends::new(sides, settings.in_process, settings.timeout);
        Ok(Self {
            subject,
            references,
            destination,
            backends,
            memory: Memory::new(settings.max_memory),
            settings,
        })
    }

    /// `None` if the run only records.
    pub fn subject(&self) -> Option<&Pool> {
        self.subject.as_ref().filter(|_| self.destination.is_none())
    }

    /// The run's own reference, unless it has only the bundled models.
    pub fn reference(&self) -> Option<Reference<'_>> {
        self.references.named()
    }

    /// The others that whole models have needed, each with its name.
    pub fn further_references(&self) -> impl Iterator<Item = (&str, Reference<'_>)> {
        self.references.further()
    }

    /// What is recorded into, or else what stands for the reference.
    pub fn recordings(&self) -> Option<&Recordings> {
        let replayed = if let Some(Reference::Recorded(recordings)) = self.reference() {
            Some(recordings)
        } else {
            None
        };
        self.destination.as_ref().or(replayed)
    }

    /// The recordings that none of these cases uses. Unless the cases are `all` that there are, only
    /// recordings from their own specs count.
    pub fn unused_recordings(&self, cases: &[Case], all: bool) -> Vec<PathBuf> {
        let Some(recordings) = self.recordings() else { return Vec::new() };
        recordings.unused(&cases.iter().map(Provenance::of).collect::<Vec<_>>(), all)
    }

    pub fn plan(&self, case: &Case) -> Plan {
        Plan::new(case, &self.descriptions(case), self.settings.seed)
    }

    /// Of the sides that will run the case, the subject first. A gradient check needs no reference.
    fn descriptions(&self, case: &Case) -> Vec<&Description> {
        let needs_reference = self.subject().is_none() || !(case.gradcheck || self.settings.gradcheck);
        let reference = self.reference().and_then(Reference::live).filter(|_| needs_reference);
        let pools = self.subject().into_iter().chain(reference);
        pools.map(Pool::description).collect()
    }

    fn checks_gradients(&self, plan: &Plan) -> bool {
        plan.criteria.gradcheck || self.settings.gradcheck
    }
}
