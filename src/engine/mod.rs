//! Takes a case through every stage, in worker processes. `cargo test` and the command share it.

mod attempt;
mod dump;
mod inspect;
mod memory;
mod record;
mod run;
#[cfg(feature = "cli")]
mod verbs;

use std::path::PathBuf;
use std::time::Duration;

use memory::Memory;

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
}

pub(crate) struct Engine {
    settings: Settings,
    job: Job,
    backends: Backends,
    memory: Memory,
}

/// What a run does with each case.
enum Job {
    Compare { subject: Pool, reference: Pool },
    Replay { subject: Pool, recordings: Recordings },
    Record { reference: Pool, recordings: Recordings },
}

impl Engine {
    pub fn open(sides: &Sides, settings: Settings, renew: Renew) -> Result<Self, String> {
        let open = |name: &str| Pool::open(sides, name, settings.in_process, settings.timeout);
        let replayed = settings.reference.strip_prefix("recording:").filter(|folder| !folder.is_empty());
        let job = match (&settings.record, replayed) {
            (Some(folder), _) => Job::Record {
                reference: open(&settings.reference)?,
                recordings: Recordings::create(folder, &settings.reference, renew)?,
            },
            (None, Some(folder)) => Job::Replay {
                subject: open(&settings.subject)?,
                recordings: Recordings::open(folder.as_ref(), renew),
            },
            (None, None) => std::thread::scope(|scope| {
                let (subject, reference) =
                    (scope.spawn(|| open(&settings.subject)), open(&settings.reference));
                let subject = subject.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                Ok::<_, String>(Job::Compare { subject: subject?, reference: reference? })
            })?,
        };
        let backends = Backends::new(sides, settings.in_process, settings.timeout);
        Ok(Self { job, backends, memory: Memory::new(settings.max_memory), settings })
    }

    pub fn subject(&self) -> Option<&Pool> {
        match &self.job {
            Job::Compare { subject, .. } | Job::Replay { subject, .. } => Some(subject),
            Job::Record { .. } => None,
        }
    }

    /// `None` if recordings stand for it.
    pub fn reference(&self) -> Option<&Pool> {
        match &self.job {
            Job::Compare { reference, .. } | Job::Record { reference, .. } => Some(reference),
            Job::Replay { .. } => None,
        }
    }

    /// What is recorded into, or else what stands for the reference.
    pub fn recordings(&self) -> Option<&Recordings> {
        match &self.job {
            Job::Replay { recordings, .. } | Job::Record { recordings, .. } => Some(recordings),
            Job::Compare { .. } => None,
        }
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
        let pools = self.subject().into_iter().chain(self.reference().filter(|_| needs_reference));
        pools.map(Pool::description).collect()
    }

    fn checks_gradients(&self, plan: &Plan) -> bool {
        plan.criteria.gradcheck || self.settings.gradcheck
    }
}
