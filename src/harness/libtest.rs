//! The way in for `cargo test` and `cargo nextest`: one test for each case.

use std::env;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::options::{matches, shell_word};
use super::{Harness, Options, Rerun, Runner, libtest_args};
use crate::check::{Status, Verdict, file_stem};
use crate::report::{self, Report, Row};
use crate::spec::{Case, Problem};

struct Shared {
    runner: Runner,
    rows: Mutex<Vec<Row>>,
    /// The user asked for ignored tests, so `skip` does not hold.
    runs_ignored: bool,
    /// A flag is all that a listing and nextest understand, but it cannot show a reason.
    ignores_by_flag: bool,
}

pub(super) fn main(harness: &Harness) -> Result<ExitCode, String> {
    let (arguments, filters) =
        libtest_args::parse(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let options = Options::try_parse_from(["nnparity"])
        .map_err(|error| format!("an NNPARITY_* variable is wrong, as its flag would be:\n{error}"))?;
    let nextest = env::var_os("NEXTEST").is_some();
    let mut files = harness.spec_files(&[], &options)?;
    let (mut read, mut unread_files) = (Vec::new(), files.len());
    // nextest starts a process for each test, so reading every spec each time would be slow.
    if arguments.exact && !filters.is_empty() {
        files
            .retain(|listed| filters.iter().any(|name| name.starts_with(&format!("{}::", listed.file.name))));
    }

    let runs_ignored = arguments.ignored || arguments.include_ignored;
    let shared = Arc::new(Shared {
        runner: Runner::open(harness, &[], options.clone(), rerun(&options))?,
        rows: Mutex::default(),
        runs_ignored,
        ignores_by_flag: runs_ignored || arguments.list || nextest,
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
            trials.push(Trial::test(format!("{}::(spec)", listed.file.name), move || {
                Err(refusal(&reading.errors))
            }));
        }
    }
    if nextest && arguments.exact && !arguments.list && trials.is_empty() {
        return Err(format!("{} was listed, but is no longer a case", filters.join(", ")));
    }

    let conclusion = libtest_mimic::run(&arguments, trials);
    if !arguments.list {
        finish(&shared, &arguments, nextest, &|report| {
            shared.runner.audit(report, &read, unread_files == 0 && !nextest)
        })?;
    }
    Ok(conclusion.exit_code())
}

fn trial(shared: &Arc<Shared>, mut case: Case, bundled: bool) -> Trial {
    let foregone =
        || shared.runner.engine.foregone(&case).map(|verdict| shared.runner.row(&case, verdict, bundled));
    let ignored = shared.ignores_by_flag && foregone().is_some_and(|row| !row.fails);
    case.skip = case.skip.filter(|_| !shared.runs_ignored);

    let shared = shared.clone();
    let test = Trial::ignorable_test(case.test_name(), move || {
        let engine = &shared.runner.engine;
        let inspection = engine.inspect(&case);
        let problems: Vec<Problem> = inspection.errors.into_iter().chain(inspection.too_large).collect();
        let verdict = match refusal(&problems).message().filter(|_| !problems.is_empty()) {
            Some(refusal) => Verdict::because(Status::Error, refusal),
            None => engine.run(&case),
        };
        let row = shared.runner.row(&case, verdict, bundled);
        let completion = match (row.fails, row.compared()) {
            (true, _) => Err(row.message.clone().into()),
            (false, true) => Ok(Completion::Completed),
            (false, false) => Ok(Completion::ignored_with(row.verdict.reason.as_deref().unwrap_or_default())),
        };
        shared.rows.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push(row);
        completion
    });
    test.with_ignored_flag(ignored)
}

fn refusal(problems: &[Problem]) -> Failed {
    problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n").into()
}

fn finish(
    shared: &Shared,
    arguments: &Arguments,
    nextest: bool,
    audit: &dyn Fn(&Report) -> Result<(), String>,
) -> Result<(), String> {
    let mut rows = std::mem::take(&mut *shared.rows.lock().unwrap_or_else(|poisoned| poisoned.into_inner()));
    rows.sort_by(|a, b| (&a.file, a.line, &a.name).cmp(&(&b.file, b.line, &b.name)));
    let Some(first) = rows.first().map(|row| row.name.clone()) else { return Ok(()) };
    let report = shared.runner.report(rows);
    // Under nextest every test would write the same file, so each gets its own in a folder of that name.
    let own_file = |path: &Path| {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        path.with_extension("").join(format!("{}.{extension}", file_stem(&first)))
    };
    shared.runner.write(&report, |path| if nextest { own_file(path) } else { path.to_owned() })?;
    if arguments.format != Some(libtest_mimic::FormatSetting::Json) {
        println!("{}\n", report::summary(&report));
    }
    audit(&report)?;
    let idle = !report.rows.iter().any(|row| row.compared() || row.fails);
    if idle && !nextest { Err("nothing was compared".to_owned()) } else { Ok(()) }
}

fn rerun(options: &Options) -> Rerun {
    let variable = |(flag, value): (&str, String)| {
        format!("NNPARITY_{}={} ", flag.to_uppercase().replace('-', "_"), shell_word(&value))
    };
    let switches = options.switches().into_iter().map(|switch| (switch, "1".to_owned()));
    let variables: String = options.for_rerun().into_iter().chain(switches).map(variable).collect();
    // Cargo names the binary after the test target and a hash, with `-` turned into `_`.
    let binary = env::current_exe()
        .ok()
        .and_then(|path| Some(path.file_stem()?.to_str()?.rsplit_once('-')?.0.to_owned()));
    let target =
        binary.map(|name| format!(" --test {}", shell_word(&name.replace('_', "?")))).unwrap_or_default();
    Box::new(move |test| format!("{variables}cargo test{target} -- --exact {}", shell_word(test)))
}
