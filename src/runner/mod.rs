//! What `cargo test` and the command share: the options and specs of a run, its engine, and its end.

mod audit;
mod defaults;
mod known;
mod near_miss;
mod options;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

pub(crate) use defaults::Defaults;
use known::Known;
pub(crate) use options::{Options, matches};

use crate::engine::{BUNDLED_MODELS, Engine, Reference, Settings};
use crate::judge::{Status, Verdict};
use crate::report::{self, HeatBudget, Report, Row};
use crate::side::{Pool, Sides};
use crate::spec::{self, Case};
use crate::value::files;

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
        let needs_none = defaults.has_only_bundled_models(paths, &options) && defaults.reference == "native";
        let usual = if needs_none { BUNDLED_MODELS } else { &defaults.reference };
        let reference = options.reference.clone().unwrap_or_else(|| usual.to_owned());
        let known = options.known.as_deref().filter(|_| options.record.is_none()).map(spec::read_known);
        let known = known.transpose().map_err(|problems| {
            problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\nerror: ")
        })?;
        check_folders(&options)?;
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
            record: options.record.clone(),
            records_taps: options.records_taps,
            records_for_subject: subject != "rust",
        };
        Ok(Self {
            engine: Engine::open(&defaults.sides, settings, || defaults.renewal(paths, &options))?,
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
        let is_required = case.model.as_ref().is_none_or(|model| model.scenario.is_first());
        let fails = match verdict.status {
            Status::Pass | Status::ExpectedMismatch | Status::Skipped => false,
            Status::Unsupported => !bundled && is_required && !self.options.allow_unsupported,
            _ => true,
        };
        let mut row = Row::new(case, &verdict, bundled, fails);
        row.message = report::message(case, &verdict, fails.then(|| (self.rerun)(&row)).as_deref());
        self.heat.charge(&mut row);
        row
    }

    /// `is_whole` says that no case was left out of the run, by a filter or by naming single files.
    pub fn report(&self, rows: Vec<Row>, is_whole: bool) -> Report {
        let mut report = Report::new(self.sides.clone(), self.options.seed, rows);
        let version = |pool: &Pool| {
            BTreeSet::from_iter(Some(pool.description().name.clone()).filter(|name| !name.is_empty()))
        };
        let has_others = report.rows.iter().any(|row| row.scenario.is_none());
        let further: Vec<_> = self.engine.further_references().collect();
        let own = self.engine.reference().filter(|_| has_others || further.is_empty());
        let used: Vec<_> = own.map(|own| (self.sides[1].as_str(), own)).into_iter().chain(further).collect();
        if !used.is_empty() {
            report.reference = used.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" and ");
        }
        report.reference_versions.extend(used.into_iter().flat_map(|(_, reference)| match reference {
            Reference::Live(pool) => version(pool),
            Reference::Recorded(recordings) => recordings.versions().clone(),
        }));
        report.relate_scenarios();
        let Some(subject) = self.engine.subject() else { return report };
        report.subject_versions = version(subject);
        let subject = subject.description();
        // The built-in sides offer hundreds of names that nobody meant to test. A user's own side does not,
        // and there a name with no case at all may be misspelt.
        let name = &self.sides[0];
        let is_built_in = name.starts_with("torch:") || Sides::default().names().any(|own| own == name);
        let targets: HashSet<&String> = report.rows.iter().map(|row| &row.target).collect();
        let offered = subject.modules.iter().chain(&subject.functions);
        let has_layers = report.rows.iter().any(|row| row.scenario.is_none());
        let is_layer = |name: &str| crate::catalog::entries().iter().any(|entry| entry.name == name);
        let is_missed = |name: &str| is_whole && !is_built_in && (has_layers || !is_layer(name));
        let offered = offered.filter(|name| is_missed(name) || targets.contains(name));
        // A model on the Hub goes by its name in the report, and by its type in the subject.
        let has_unknown_types = report
            .rows
            .iter()
            .any(|row| row.scenario.is_some() && !subject.modules.contains(&row.target) && row.compared());
        let offered = offered.filter(|name| !has_unknown_types || targets.contains(name)).cloned().collect();
        report.set_not_compared(offered);
        report
    }
}

/// Names a folder that cannot be written to before the run, where no side can be blamed for it.
fn check_folders(options: &Options) -> Result<(), String> {
    if let Some(Err(error)) = (!options.in_process).then(tempfile::tempfile) {
        let folder = std::env::temp_dir();
        return Err(format!(
            "cannot write in the temporary folder {}: {error}; set TMPDIR to another",
            folder.display()
        ));
    }
    options.dump.iter().chain(&options.record).try_for_each(|folder| {
        files::check_writable(folder)
            .map_err(|error| format!("cannot write in {}: {error}", folder.display()))
    })
}
