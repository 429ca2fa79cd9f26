//! What both ways in share: the specs of a run, its engine, and its reports.

use std::path::PathBuf;

use super::options::shell_word;
use super::{Harness, Options};
use crate::check::{Engine, Known, Renew, Settings, Status, Verdict};
use crate::report::{self, HeatBudget, Report, Row};
use crate::spec::{self, Case, SpecFile};

/// A spec, and whether it is the bundled suite's: there, `unsupported` fails nothing.
pub(crate) struct Listed {
    pub file: SpecFile,
    pub bundled: bool,
}

/// Gives the command that reruns a test.
pub(crate) type Rerun = Box<dyn Fn(&Row) -> String + Send + Sync>;

pub(crate) struct Runner {
    pub engine: Engine,
    pub options: Options,
    pub(super) known: Known,
    sides: [String; 2],
    rerun: Rerun,
    heat: HeatBudget,
}

impl Harness {
    /// The specs at `paths`; with none, those given to the harness, else `./specs`, else the bundled suite.
    /// Gives their paths, and whether the bundled suite is among them.
    fn spec_paths(&self, paths: &[PathBuf], options: &Options) -> (Vec<PathBuf>, bool) {
        let (mut paths, mut bundled) = (paths.to_vec(), options.bundled);
        if paths.is_empty() && !bundled {
            (paths, bundled) = (self.specs.clone(), self.bundled);
        }
        if paths.is_empty() && !bundled {
            paths.extend(Some(PathBuf::from("specs")).filter(|folder| folder.exists()));
            bundled = paths.is_empty();
        }
        (paths, bundled)
    }

    /// Makes the command that records one of the tests at `paths` into a folder.
    fn renewal(&self, paths: &[PathBuf], options: &Options) -> Renew {
        let (paths, bundled) = self.spec_paths(paths, options);
        let words = paths.iter().map(|path| shell_word(&path.to_string_lossy()));
        let specs = words.chain(bundled.then(|| "--bundled".to_owned())).collect::<Vec<_>>().join(" ");
        Box::new(move |side, folder, test| {
            let [side, folder, test] = [side, &folder.to_string_lossy(), test].map(shell_word);
            format!("nnparity record {specs} --reference {side} --out {folder} --exact --filter {test}")
        })
    }

    pub(crate) fn spec_files(&self, paths: &[PathBuf], options: &Options) -> Result<Vec<Listed>, String> {
        let (paths, bundled) = self.spec_paths(paths, options);
        let own = if paths.is_empty() { Vec::new() } else { spec::discover(&paths)? };
        let mut suite = if bundled { spec::bundled() } else { Vec::new() };
        for file in suite.iter_mut().filter(|_| !own.is_empty()) {
            file.name = format!("bundled/{}", file.name);
        }
        let listed = |bundled| move |file| Listed { file, bundled };
        Ok(own.into_iter().map(listed(false)).chain(suite.into_iter().map(listed(true))).collect())
    }
}

impl Runner {
    pub fn open(
        harness: &Harness,
        paths: &[PathBuf],
        mut options: Options,
        rerun: Rerun,
    ) -> Result<Self, String> {
        options.known = options.known.or_else(|| harness.known.clone());
        let subject = options.subject.clone().unwrap_or_else(|| harness.subject.clone());
        let reference = options.reference.clone().unwrap_or_else(|| harness.reference.clone());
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
            engine: Engine::open(&harness.sides, settings, harness.renewal(paths, &options))?,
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
