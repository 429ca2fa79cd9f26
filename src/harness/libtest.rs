//! The way in for `cargo test` and `cargo nextest`: one test for each case.

use std::env;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::libtest_args;
use super::nextest::Nextest;
use crate::check::{Status, Verdict};
use crate::report::{self, Part, Report, Row};
use crate::runner::{Defaults, Options, Rerun, Runner, matches, shell_word};
use crate::spec::{Case, Problem};

struct Shared {
    runner: Runner,
    rows: Mutex<Vec<Row>>,
    /// The user asked for ignored tests, so `skip` does not hold.
    runs_ignored: bool,
    /// A flag is all that a listing and nextest understand, but it cannot show a reason.
    ignores_by_flag: bool,
    lists: bool,
}

impl Shared {
    fn rows(&self) -> MutexGuard<'_, Vec<Row>> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the row, and gives what libtest should show of it.
    fn conclude(&self, row: Row) -> Result<Completion, Failed> {
        let completion = match (row.fails, row.compared()) {
            (true, _) => Err(row.message.clone().into()),
            (false, true) => Ok(Completion::Completed),
            (false, false) => Ok(Completion::ignored_with(row.reason.as_deref().unwrap_or_default())),
        };
        self.rows().push(row);
        completion
    }

    fn take_report(&self) -> Report {
        let mut report = self.runner.report(std::mem::take(&mut *self.rows()));
        report.sort();
        report
    }
}

pub(super) fn main(defaults: &Defaults) -> Result<ExitCode, String> {
    let (arguments, filters) =
        libtest_args::parse(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let options = Options::try_parse_from(["nnparity"])
        .map_err(|error| format!("an NNPARITY_* variable is wrong, as its flag would be:\n{error}"))?;
    let parts = Nextest::detect(&options.reports)?;
    let nextest = parts.is_some();
    if !nextest {
        options.reports.prepare()?;
    }
    let mut files = defaults.spec_files(&[], &options)?;
    let (mut read, mut unread_files) = (Vec::new(), files.len());
    // nextest starts a process for each test, so reading every spec each time would be slow.
    if arguments.exact && !filters.is_empty() {
        files
            .retain(|listed| filters.iter().any(|name| name.starts_with(&format!("{}::", listed.file.name))));
    }

    let runs_ignored = arguments.ignored || arguments.include_ignored;
    let shared = Arc::new(Shared {
        runner: Runner::open(defaults, &[], options.clone(), rerun(&options))?,
        rows: Mutex::default(),
        runs_ignored,
        ignores_by_flag: runs_ignored || arguments.list || nextest,
        lists: arguments.list,
    });
    let selected = |name: &str| {
        filters.is_empty() || filters.iter().any(|filter| matches(name, filter, arguments.exact))
    };
    let mut trials = Vec::new();
    for listed in files {
        let reading = listed.file.read();
        reading
            .warnings
            .iter()
            .filter(|_| !arguments.list)
            .for_each(|warning| eprintln!("warning: {warning}"));
        if reading.errors.is_empty() {
            unread_files -= 1;
            read.extend(reading.cases.iter().filter(|_| shared.runner.audits() && !nextest).cloned());
            let cases = reading
                .cases
                .into_iter()
                .filter(|case| selected(&case.test_name()) && options.selects(&case.test_name()));
            trials.extend(cases.map(|case| trial(&shared, case, listed.bundled)));
        } else {
            // No filter leaves this out: the case that was asked for may be in the file.
            let (shared, row) = (shared.clone(), Row::unread(&listed.file, listed.bundled, &reading.errors));
            trials.push(Trial::ignorable_test(row.name.clone(), move || shared.conclude(row)));
        }
    }
    if nextest && arguments.exact && !arguments.list && trials.is_empty() {
        return Err(format!("{} was listed, but is no longer a case", filters.join(", ")));
    }

    if let Some(parts) = parts.as_ref().filter(|_| arguments.list && !runs_ignored) {
        let mut listing = shared.take_report();
        let to_run = trials.iter().filter(|trial| !trial.has_ignored_flag());
        listing.missing = to_run.map(|trial| trial.name().to_owned()).collect();
        parts.write(&mut listing, Part::Listing)?;
    }

    let conclusion = libtest_mimic::run(&arguments, trials);
    if !arguments.list {
        finish(&shared, &arguments, parts.as_ref(), &|report| {
            shared.runner.audit(report, &read, unread_files == 0 && !nextest)
        })?;
    }
    Ok(conclusion.exit_code())
}

fn trial(shared: &Arc<Shared>, mut case: Case, bundled: bool) -> Trial {
    let foregone =
        || shared.runner.engine.foregone(&case).map(|verdict| shared.runner.row(&case, verdict, bundled));
    let row = shared.ignores_by_flag.then(foregone).flatten().filter(|row| !row.fails);
    let ignored = row.is_some();
    // nextest starts no process for an ignored test, so the listing reports it.
    shared.rows().extend(row.filter(|_| shared.lists));
    case.skip = case.skip.filter(|_| !shared.runs_ignored);

    let shared = shared.clone();
    let test = Trial::ignorable_test(case.test_name(), move || {
        let engine = &shared.runner.engine;
        let inspection = engine.inspect(&case);
        let problems = inspection.errors.iter().chain(&inspection.too_large);
        let problems: Vec<String> = problems.map(Problem::to_string).collect();
        let verdict = match problems.is_empty() {
            true => engine.run(&case),
            false => Verdict::because(Status::Error, problems.join("\n")),
        };
        shared.conclude(shared.runner.row(&case, verdict, bundled))
    });
    test.with_ignored_flag(ignored)
}

fn finish(
    shared: &Shared,
    arguments: &Arguments,
    nextest: Option<&Nextest>,
    audit: &dyn Fn(&Report) -> Result<(), String>,
) -> Result<(), String> {
    let mut report = shared.take_report();
    if report.rows.is_empty() {
        return Ok(());
    }
    report::annotate_failures(&report);
    match nextest {
        Some(nextest) => nextest.write(&mut report, Part::Test)?,
        None => shared.runner.options.reports.write(&report)?,
    }
    if arguments.format != Some(libtest_mimic::FormatSetting::Json) {
        println!("{}\n", report::summary(&report));
    }
    audit(&report)?;
    let idle = !report.rows.iter().any(|row| row.compared() || row.fails);
    if idle && nextest.is_none() { Err("nothing was compared".to_owned()) } else { Ok(()) }
}

fn rerun(options: &Options) -> Rerun {
    let variable = |(flag, value): (&str, String)| {
        format!("NNPARITY_{}={} ", flag.to_uppercase().replace('-', "_"), shell_word(&value))
    };
    let switches = options.switches().into_iter().map(|switch| (switch, "1".to_owned()));
    let variables: String = options.for_rerun().into_iter().chain(switches).map(variable).collect();
    // Cargo names the binary after the test target and a hash, with `-` turned into `_`.
    let target = env::current_exe().ok().and_then(|path| {
        let name = path.file_stem()?.to_str()?.rsplit_once('-')?.0.replace('_', "?");
        let kind = if path.parent()?.ends_with("examples") { "example" } else { "test" };
        let profile = if path.parent()?.parent()?.ends_with("release") { " --release" } else { "" };
        Some(format!("{profile} --{kind} {}", shell_word(&name)))
    });
    let target = target.unwrap_or_default();
    Box::new(move |row| format!("{variables}cargo test{target} -- --exact {}", shell_word(&row.name)))
}
