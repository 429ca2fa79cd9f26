//! From the command's arguments to the cases that it works on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::parallel::in_parallel;
use crate::report::shell_word;
use crate::report::{Row, annotate_problem, console, counted};
use crate::runner::{Defaults, Options, Rerun, Runner};
use crate::spec::{Case, Problem};

#[derive(clap::Args)]
pub(super) struct Selection {
    /// Specs, or folders of them [default: ./specs if it exists, else the bundled suite]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

pub(super) struct Chosen {
    /// Each with whether it is the bundled suite's.
    pub cases: Vec<(Case, bool)>,
    /// Those that a filter leaves out.
    pub left_out: Vec<Case>,
    pub errors: Vec<Problem>,
}

impl Selection {
    pub fn read(&self, defaults: &Defaults) -> Result<Chosen, String> {
        let mut chosen = Chosen { cases: Vec::new(), left_out: Vec::new(), errors: Vec::new() };
        let files = defaults.spec_files(&self.paths, &self.options)?;
        for (listed, reading) in
            files.iter().zip(in_parallel(&files, self.options.jobs, |listed| defaults.read(listed)))
        {
            print_once("warning", &reading.warnings);
            chosen.errors.extend(reading.errors);
            for mut case in reading.cases {
                // A recording is for any subject.
                if self.options.record.is_some() {
                    case.only_with.subject.clear();
                }
                if self.options.selects(&case.test_name()) {
                    chosen.cases.push((case, listed.bundled));
                } else {
                    chosen.left_out.push(case);
                }
            }
        }
        Ok(chosen)
    }

    /// Starts the sides. If one is bad, the errors of the specs are still listed.
    pub fn runner(&self, defaults: &Defaults, chosen: &Chosen) -> Result<Runner, String> {
        Runner::open(defaults, &self.paths, self.options.clone(), self.rerun(defaults)).inspect_err(|_| {
            print_once("error", &chosen.errors);
        })
    }

    fn rerun(&self, defaults: &Defaults) -> Rerun {
        // A spec given alone gives its tests shorter names, and these go by the whole name.
        let names_matter =
            self.options.record.is_some() || self.options.known.is_some() || defaults.known.is_some();
        let program = std::env::args_os().next().map_or("nnparity".into(), PathBuf::from);
        let word = |path: &Path| shell_word(&path.to_string_lossy());
        let verb = self
            .options
            .record
            .as_ref()
            .map_or("run".to_owned(), |out| format!("record --out {}", word(out)));
        let start = format!("{} {verb}", word(&program));
        let switches =
            self.options.switches().into_iter().filter(|switch| !["bundled", "models"].contains(switch));
        let flags = self.options.for_rerun().into_iter();
        let flags = flags.map(|(flag, value)| format!(" --{flag} {}", shell_word(&value)));
        let flags: String = switches.map(|switch| format!(" --{switch}")).chain(flags).collect();
        let all = self.paths.iter().map(|path| format!(" {}", word(path)));
        let bundled = [(" --bundled", self.options.bundled), (" --models", self.options.models)];
        let all: String =
            all.chain(bundled.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_owned())).collect();
        Box::new(move |row| {
            let (specs, test) = alone(row);
            let (specs, test) =
                if names_matter && test != row.name { (&all, &row.name) } else { (&specs, &test) };
            format!("{start}{specs}{flags} --exact --filter {}", shell_word(test))
        })
    }
}

/// The argument that selects just the row's spec, and the test's name in such a run.
fn alone(row: &Row) -> (String, String) {
    if row.bundled && row.scenario.is_some() {
        return (" --models".to_owned(), row.name.clone());
    }
    if row.bundled {
        return (" --bundled".to_owned(), row.name.trim_start_matches("bundled/").to_owned());
    }
    let spec = row.name.split("::").next().unwrap_or_default();
    let folders = spec.rfind('/').map_or(0, |slash| slash + 1);
    (format!(" {}", shell_word(&row.file)), row.name[folders..].to_owned())
}

impl Chosen {
    /// Lists every error, and fails if there is one.
    pub fn refuse(&self) -> Result<(), String> {
        match print_once("error", &self.errors) {
            0 => Ok(()),
            count => Err(format!("nothing ran: the specs have {}", counted(count, "error"))),
        }
    }
}

/// The cases that one entry expands to share its problems. Returns how many distinct ones there are.
pub(super) fn print_once(label: &str, problems: &[Problem]) -> usize {
    let mut seen = HashSet::new();
    let distinct =
        problems.iter().filter(|problem| seen.insert((&problem.source.path, problem.line, &problem.message)));
    let show = |problem: &&Problem| {
        if label == "error" {
            console::error(problem);
            annotate_problem(problem);
        } else {
            console::warning(problem);
        }
    };
    distinct.inspect(show).count()
}
