//! Gives the tests to libtest-mimic, which runs them and prints what Rust's own runner would.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::os::fd::AsRawFd;

use clap::ColorChoice;
use libtest_mimic::{ColorSetting, Completion, Failed, FormatSetting, Trial};

use super::arguments::{Arguments, Format};
use crate::report::{Row, console, counted, plain, plain_line};

/// The tests are chosen already. Those that were `left_out` are only counted.
pub(super) fn run(
    arguments: &Arguments,
    threads: Option<NonZeroUsize>,
    mut trials: Vec<Trial>,
    left_out: usize,
) -> Result<(), String> {
    // libtest-mimic panics if it cannot print, which would lose the reports. So it prints into our own pipe.
    let (printed, pipe) = io::pipe().map_err(|error| format!("cannot make a pipe: {error}"))?;
    let in_colour = match arguments.color {
        ColorChoice::Auto => io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
        choice => choice == ColorChoice::Always,
    };
    // No real test has an empty name.
    trials.extend((0..left_out).map(|_| Trial::test("", || Ok(()))));
    let settings = libtest_mimic::Arguments {
        skip: vec![String::new()],
        exact: true,
        test_threads: threads.map(NonZeroUsize::get),
        logfile: Some(format!("/dev/fd/{}", pipe.as_raw_fd())),
        color: Some(if in_colour { ColorSetting::Always } else { ColorSetting::Never }),
        format: Some(match arguments.format() {
            Format::Pretty => FormatSetting::Pretty,
            Format::Terse => FormatSetting::Terse,
            Format::Json => FormatSetting::Json,
        }),
        ..Default::default()
    };
    std::thread::scope(|scope| {
        scope.spawn(|| console::relay(printed));
        let _counts = libtest_mimic::run(&settings, trials);
        drop(pipe);
    });
    Ok(())
}

/// What libtest shows of a row.
pub(super) fn completion(row: &Row) -> Result<Completion, Failed> {
    match (row.fails, row.was_judged()) {
        (true, _) => Err(plain(&row.message).into()),
        (false, true) => Ok(Completion::Completed),
        (false, false) => Ok(Completion::ignored_with(plain_line(row.reason.as_deref().unwrap_or_default()))),
    }
}

pub(super) fn list(arguments: &Arguments, names: &[String]) {
    names.iter().for_each(|name| console::say(&format!("{}: test", plain_line(name))));
    if arguments.format() == Format::Pretty {
        let gap = if names.is_empty() { "" } else { "\n" };
        console::say(&format!("{gap}{}, 0 benchmarks", counted(names.len(), "test")));
    }
}

/// For `--show-output`.
pub(super) fn show_successes(rows: &[Row]) {
    console::say("successes:\n");
    for row in rows.iter().filter(|row| !row.fails && row.was_judged()) {
        console::say(&format!("---- {} ----\n{}\n", plain_line(&row.name), row.message));
    }
}

/// For `--logfile`.
pub(super) fn log_line(row: &Row) -> String {
    let word = match (row.fails, row.was_judged()) {
        (true, _) => "failed",
        (false, true) => "ok",
        (false, false) => "ignored",
    };
    format!("{word} {}\n", plain_line(&row.name))
}
