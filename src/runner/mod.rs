//! What `cargo test` and the command share: the options and specs of a run, its engine, and its end.

mod audit;
mod defaults;
mod options;

use std::path::PathBuf;

pub(crate) use defaults::Defaults;
pub(crate) use options::{Options, matches, shell_word};

use crate::check::{Engine, Known, Settings, Status, Verdict};
use crate::report::{self, HeatBudget, Report, Row};
use crate::spec::{self, Case};

/// Gives the command that reruns a test.
pub(crate) type Rerun = Box<dyn Fn(&Row) -> String + Send + Sync>;

pub(crate) struct Runner {
    pub engine: Engine,
    pub options: Options,
    known: Known,
    sides: [String; 2],
    rerun: Rerun,
    heat: HeatBudget,
}

impl Runner {
    pub fn open(
        defaults: &Defaults,
        paths: &[PathBuf],
        mut options: Options,
        rerun: Rerun,
    ) -> Result<Self, String> {
        options.known = options.known.or_else(|| defaults.known.clone());
        let subject = options.subject.clone().unwrap_or_else(|| defaults.subject.clone());
        let reference = options.reference.clone().unwrap_or_else(|| defaults.reference.clone());
        let known = options.known.as_deref().filter(|_| options.record.is_none()).map(spec::read_known);
        let known = known.transpose().map_err(|problems| {
            problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\nerror: ")
        })?;
        let settings = Settings {
            subject: subject.clone(),
            reference: reference.clone(),
            seed: options.seed,
            timeout: options.timeout,
            max_memory: options.max_memory,
            in_process: options.in_process,
            scripted: options.scripted,
            dump: options.dump.clone(),
            gradcheck: options.gradcheck,
            explain: crate::explain::explain,
            record: options.record.clone(),
        };
        Ok(Self {
            engine: Engine::open(&defaults.sides, settings, defaults.renewal(paths, &options))?,
            known: Known::new(known.unwrap_or_default()),
            options,
            sides: [subject, reference],
            rerun,
            heat: HeatBudget::default(),
        })
    }

    /// The verdict after known differences.
    pub fn excused(&self, case: &Case, verdict: Verdict) -> Verdict {
        self.known.apply(case, verdict)
    }

    pub fn row(&self, case: &Case, verdict: Verdict, bundled: bool) -> Row {
        let verdict = self.excused(case, verdict);
        let fails = match verdict.status {
            Status::Pass | Status::ExpectedMismatch | Status::Skipped => false,
            Status::Unsupported => !bundled && !self.options.allow_unsupported,
            _ => true,
        };
        let mut row = Row::new(case, &verdict, bundled, fails);
        row.message = report::message(case, &verdict, fails.then(|| (self.rerun)(&row)).as_deref());
        self.heat.charge(&mut row);
        row
    }

    pub fn report(&self, rows: Vec<Row>) -> Report {
        Report::new(self.sides.clone(), self.options.seed, rows)
    }
}
