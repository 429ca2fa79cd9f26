//! The sides and specs that a run uses unless its options name others.

use std::path::PathBuf;

use super::Options;
use super::near_miss::near_misses;
use crate::evidence::Renew;
use crate::report::{Destinations, shell_word};
use crate::side::Sides;
use crate::spec::{self, Reading, SpecFile};

/// What a program has told its `Harness`.
#[derive(Clone)]
pub(crate) struct Defaults {
    pub sides: Sides,
    pub subject: String,
    pub reference: String,
    pub specs: Vec<PathBuf>,
    pub bundled: bool,
    pub models: bool,
    pub known: Option<PathBuf>,
}

/// A spec, and whether it is the bundled suite's: there, `unsupported` fails nothing.
pub(crate) struct Listed {
    pub file: SpecFile,
    pub bundled: bool,
}

impl Default for Defaults {
    fn default() -> Self {
        let (subject, reference) = ("rust".to_owned(), "native".to_owned());
        Self {
            sides: Sides::default(),
            subject,
            reference,
            specs: Vec::new(),
            bundled: false,
            models: false,
            known: None,
        }
    }
}

impl Defaults {
    /// The specs at `paths`; with none, those given to the harness, else `./specs`, else the bundled suite.
    /// Gives their paths, and whether the bundled suite and the bundled models are among them.
    fn spec_paths(&self, paths: &[PathBuf], options: &Options) -> (Vec<PathBuf>, bool, bool) {
        let chosen = [(paths, options.bundled, options.models), (&self.specs, self.bundled, self.models)];
        if let Some((paths, bundled, models)) = chosen.into_iter().find(|it| !it.0.is_empty() || it.1 || it.2)
        {
            return (paths.to_vec(), bundled, models);
        }
        let paths = Vec::from_iter(Some(PathBuf::from("specs")).filter(|folder| folder.exists()));
        let bundled = paths.is_empty();
        (paths, bundled, false)
    }

    pub(super) fn has_only_bundled_models(&self, paths: &[PathBuf], options: &Options) -> bool {
        matches!(self.spec_paths(paths, options), (paths, false, true) if paths.is_empty())
    }

    /// Makes the command that records one of the tests at `paths` into a folder.
    pub(super) fn renewal(&self, paths: &[PathBuf], options: &Options) -> Renew {
        let (paths, bundled, _) = self.spec_paths(paths, options);
        let words = paths.iter().map(|path| shell_word(&path.to_string_lossy()));
        let specs = words.chain(bundled.then(|| "--bundled".to_owned())).collect::<Vec<_>>().join(" ");
        Box::new(move |side, folder, test| {
            let [side, folder, test] = [side, &folder.to_string_lossy(), test].map(shell_word);
            format!("nnparity record {specs} --reference {side} --out {folder} --exact --filter {test}")
        })
    }

    pub fn spec_files(&self, paths: &[PathBuf], options: &Options) -> Result<Vec<Listed>, String> {
        let (paths, bundled, models) = self.spec_paths(paths, options);
        let own = if paths.is_empty() { Vec::new() } else { spec::discover(&paths)? };
        let mut suite = if bundled { spec::bundled() } else { Vec::new() };
        for file in suite.iter_mut().filter(|_| !own.is_empty()) {
            file.name = format!("bundled/{}", file.name);
        }
        suite.extend(models.then(spec::bundled_models));
        let listed = |bundled| move |file| Listed { file, bundled };
        Ok(own.into_iter().map(listed(false)).chain(suite.into_iter().map(listed(true))).collect())
    }

    pub fn read(&self, listed: &Listed) -> Reading {
        let mut reading = listed.file.read();
        for model in reading.cases.iter_mut().filter_map(|case| case.model.as_mut()) {
            model.is_bundled = listed.bundled;
        }
        reading.warnings.extend(reading.cases.iter().flat_map(|case| near_misses(case, &self.sides)));
        // The cases that one entry expands to share its warnings.
        reading.warnings.dedup_by(|a, b| (a.line, &a.message) == (b.line, &b.message));
        reading
    }

    /// Checks and clears the places of the reports of a run of the specs at `paths`.
    pub fn prepare_reports(&self, paths: &[PathBuf], options: &Options) -> Result<Destinations, String> {
        let known = options.known.iter().chain(&self.known);
        options.reports.prepare(&paths.iter().chain(&self.specs).chain(known).cloned().collect::<Vec<_>>())
    }
}
