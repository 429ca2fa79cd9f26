//! The way in for `cargo test` and `cargo nextest`: one test for each case.

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clap::Parser;
use libtest_mimic::{Completion, Trial};

use super::arguments::{Arguments, Format};
use super::nextest::Nextest;
use super::trials;
use crate::judge::{Status, Verdict};
use crate::report::{self, Part, Reports, Row, console, plain_line, shell_word};
use crate::runner::{Defaults, Options, Rerun, Runner};
use crate::spec::{Case, Problem};

/// The status with which libtest ends after any failure.
const FAILURE: u8 = 101;

#[derive(Clone)]
enum Test {
    /// With whether it is the bundled suite's.
    Case(Box<Case>, bool),
    /// A spec that cannot be read.
    Unread(Box<Row>),
}

#[derive(Default)]
struct Chosen {
    tests: Vec<Test>,
    /// The cases that a filter leaves out.
    left_out: Vec<Case>,
    all_specs_read: bool,
}

pub(super) fn main(defaults: &Defaults) -> ExitCode {
    let ending = match Arguments::try_parse() {
        Ok(arguments) => run(defaults, &arguments),
        Err(help) if !help.use_stderr() => {
            console::note_outcome(help.print());
            Ok(true)
        }
        Err(refusal) => Err(refusal.to_string().trim_start_matches("error: ").trim_end().to_owned()),
    };
    let is_well = ending.unwrap_or_else(|error| {
        Reports::named_in(&[]).clear();
        console::error(error);
        false
    });
    if console::all_printed() && is_well { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) }
}

/// Gives whether all is well, or why nothing ran.
fn run(defaults: &Defaults, arguments: &Arguments) -> Result<bool, String> {
    let options = Options::try_parse_from(["nnparity"])
        .map_err(|error| format!("an NNPARITY_* variable is wrong, as its flag would be:\n{error}"))?;
    let nextest = Nextest::detect(&options.reports)?;
    let is_narrowed =
        arguments.narrow_the_run() || arguments.want_only_benchmarks() || !options.filter.is_empty();
    // Cargo gives a filter to every test target, and one that has no such test keeps the others' reports.
    let prepare = |is_time: bool| {
        let is_wanted = is_time && nextest.is_none() && !arguments.list;
        is_wanted.then(|| defaults.prepare_reports(&[], &options)).transpose()
    };
    let reports = prepare(!is_narrowed)?;
    let mut chosen = choose(defaults, arguments, &options)?;
    let reports = reports.or(prepare(is_narrowed && !chosen.tests.is_empty())?);

    if chosen.tests.is_empty() && !arguments.list {
        if nextest.is_some() && arguments.exact {
            return Err(format!("{} was listed, but is no longer a case", arguments.filters.join(", ")));
        }
        trials::run(arguments, None, Vec::new(), chosen.left_out.len())?;
        write_log(arguments, &[])?;
        return Ok(true);
    }
    let runner = Runner::open(defaults, &[], options.clone(), rerun(&options))?;
    if arguments.ignored {
        let others = chosen.tests.extract_if(.., |test| test.ignored(&runner).is_none());
        chosen.left_out.extend(others.filter_map(Test::into_case));
    }
    if arguments.list {
        if let Some(nextest) = nextest.filter(|_| !arguments.ignored && !arguments.include_ignored) {
            write_listing(&nextest, &runner, &chosen.tests, !is_narrowed)?;
        }
        trials::list(arguments, &chosen.tests.iter().map(Test::name).collect::<Vec<_>>());
        return Ok(true);
    }

    let (runner, tests) = (Arc::new(runner), Arc::new(chosen.tests));
    let (rows, missing) = run_tests(&runner, arguments, &tests, chosen.left_out.len())?;
    let mut errors = Vec::from_iter(write_log(arguments, &rows).err());
    let mut report = runner.report(rows, !is_narrowed);
    report.missing = missing;
    report.sort();
    errors.extend(reports.iter().flat_map(|reports| reports.write(&report)));
    errors.extend(nextest.as_ref().and_then(|nextest| nextest.write(&mut report, Part::Test).err()));
    report::annotate_failures(&report);
    if arguments.format() != Format::Json && !report.rows.is_empty() {
        if arguments.show_output {
            trials::show_successes(&report.rows);
        }
        console::say(&format!("{}\n", report::summary(&report)));
    }
    // Under nextest no process sees the whole run, so `nnparity report` judges it.
    if nextest.is_none() {
        let tests = Arc::unwrap_or_clone(tests);
        let cases: Vec<Case> = tests.into_iter().filter_map(Test::into_case).chain(chosen.left_out).collect();
        errors.extend(runner.audit(&report, &cases, chosen.all_specs_read).err());
        let only_ignored = !report.rows.iter().any(Row::was_judged);
        if report.is_idle() && !(is_narrowed && only_ignored) {
            errors.push("nothing was compared".to_owned());
        }
    }
    errors.iter().for_each(console::error);
    Ok(!report.has_failures() && errors.is_empty())
}

fn choose(defaults: &Defaults, arguments: &Arguments, options: &Options) -> Result<Chosen, String> {
    let mut chosen = Chosen { all_specs_read: true, ..Chosen::default() };
    for listed in defaults.spec_files(&[], options)? {
        // nextest starts a process for each test, so reading every spec each time would be slow.
        let start = plain_line(&format!("{}::", listed.file.name));
        let may_be_here = |name: &String| plain_line(name).starts_with(&start);
        if arguments.exact && !arguments.filters.is_empty() && !arguments.filters.iter().any(may_be_here) {
            chosen.all_specs_read = false;
            continue;
        }
        let reading = defaults.read(&listed);
        reading.warnings.iter().filter(|_| !arguments.list).for_each(console::warning);
        if !reading.errors.is_empty() {
            chosen.all_specs_read = false;
            // No filter leaves this out: the case that was asked for may be in the file.
            let row = Row::unread(&listed.file, listed.bundled, &reading.errors);
            chosen.tests.extend((!arguments.skip(&row.name)).then(|| Test::Unread(Box::new(row))));
            continue;
        }
        for case in reading.cases {
            let name = case.test_name();
            if arguments.select(&name) && !arguments.skip(&name) && options.selects(&name) {
                chosen.tests.push(Test::Case(Box::new(case), listed.bundled));
            } else {
                chosen.left_out.push(case);
            }
        }
    }
    Ok(chosen)
}

/// nextest starts no process for an ignored test, so the listing reports those, and names the others.
fn write_listing(nextest: &Nextest, runner: &Runner, tests: &[Test], is_whole: bool) -> Result<(), String> {
    let (mut ignored, mut others) = (Vec::new(), Vec::new());
    for test in tests {
        match test.ignored(runner) {
            Some(row) => ignored.push(row),
            None => others.push(test.name()),
        }
    }
    let mut listing = runner.report(ignored, is_whole);
    listing.missing = others;
    nextest.write(&mut listing, Part::Listing)
}

/// Gives the rows, and the names of the tests that `--fail-fast` kept from starting.
fn run_tests(
    runner: &Arc<Runner>,
    arguments: &Arguments,
    tests: &Arc<Vec<Test>>,
    left_out: usize,
) -> Result<(Vec<Row>, Vec<String>), String> {
    let rows: Arc<Vec<OnceLock<Row>>> = Arc::new(tests.iter().map(|_| OnceLock::new()).collect());
    let shared = Arc::new((arguments.clone(), AtomicBool::new(false)));
    let trial = |(index, test): (usize, &Test)| {
        let (runner, tests, rows, shared) = (runner.clone(), tests.clone(), rows.clone(), shared.clone());
        Trial::ignorable_test(plain_line(&test.name()), move || {
            let (arguments, has_stopped) = &*shared;
            if has_stopped.load(Ordering::Relaxed) {
                return Ok(Completion::ignored_with("--fail-fast"));
            }
            let row = rows[index].get_or_init(|| tests[index].run(&runner, arguments));
            has_stopped.fetch_or(row.fails && arguments.fail_fast, Ordering::Relaxed);
            trials::completion(row)
        })
    };
    let threads = arguments.threads().or(runner.options.jobs);
    trials::run(arguments, threads, tests.iter().enumerate().map(trial).collect(), left_out)?;

    let rows = Arc::unwrap_or_clone(rows);
    let missing = tests.iter().zip(&rows).filter(|(_, row)| row.get().is_none()).map(|(test, _)| test.name());
    let missing = missing.collect();
    Ok((rows.into_iter().filter_map(OnceLock::into_inner).collect(), missing))
}

fn write_log(arguments: &Arguments, rows: &[Row]) -> Result<(), String> {
    let Some(path) = &arguments.logfile else { return Ok(()) };
    std::fs::write(path, rows.iter().map(trials::log_line).collect::<String>())
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

impl Test {
    fn name(&self) -> String {
        match self {
            Self::Case(case, _) => case.test_name(),
            Self::Unread(row) => row.name.clone(),
        }
    }

    fn into_case(self) -> Option<Case> {
        if let Self::Case(case, _) = self { Some(*case) } else { None }
    }

    /// Its row, if it is known without running it that the test is ignored.
    fn ignored(&self, runner: &Runner) -> Option<Row> {
        let Self::Case(case, bundled) = self else { return None };
        Some(runner.row(case, runner.engine.obstacle(case)?, *bundled)).filter(|row| !row.fails)
    }

    fn run(&self, runner: &Runner, arguments: &Arguments) -> Row {
        let (mut case, bundled) = match self {
            Self::Case(case, bundled) => (Case::clone(case), *bundled),
            Self::Unread(row) => return Row::clone(row),
        };
        if arguments.want_only_benchmarks() {
            case.skip = Some("--bench runs no tests".to_owned());
        } else if arguments.ignored || arguments.include_ignored {
            case.skip = None;
        }
        let judge = || {
            let inspection = runner.engine.inspect(&case);
            let problems = inspection.errors.iter().chain(&inspection.too_large);
            let problems: Vec<String> = problems.map(Problem::to_string).collect();
            match problems.is_empty() {
                true => runner.engine.run(&case),
                false => Verdict::because(Status::Error, problems.join("\n")),
            }
        };
        let panicked = |_| Verdict::because(Status::Error, "nnparity itself panicked, as is printed above");
        runner.row(&case, panic::catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(panicked), bundled)
    }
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
