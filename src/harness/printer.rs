//! Prints a run as libtest does, so that people and tools can read it in the same way.

use std::io::{self, IsTerminal};
use std::time::Instant;

use clap::ColorChoice;
use serde_json::json;

use super::arguments::{Arguments, Format};
use crate::report::console::{print, say};
use crate::report::{Row, counted, plain_line};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Passed,
    Failed,
    Ignored,
}

impl Outcome {
    pub fn of(row: &Row) -> Self {
        match (row.fails, row.was_judged()) {
            (true, _) => Self::Failed,
            (false, true) => Self::Passed,
            (false, false) => Self::Ignored,
        }
    }

    /// As it is in a log file and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::Failed => "failed",
            Self::Ignored => "ignored",
        }
    }
}

pub(super) struct Printer {
    format: Format,
    in_colour: bool,
    shows_successes: bool,
    started: Instant,
}

impl Printer {
    pub fn new(arguments: &Arguments) -> Self {
        let in_colour = match arguments.color {
            ColorChoice::Auto => io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
            choice => choice == ColorChoice::Always,
        };
        let (format, shows_successes) = (arguments.format(), arguments.show_output);
        Self { format, in_colour, shows_successes, started: Instant::now() }
    }

    pub fn list(&self, names: &[String]) {
        names.iter().for_each(|name| say(&format!("{}: test", plain_line(name))));
        if self.format == Format::Pretty {
            let gap = if names.is_empty() { "" } else { "\n" };
            say(&format!("{gap}{}, 0 benchmarks", counted(names.len(), "test")));
        }
    }

    pub fn start(&self, count: usize) {
        match self.format {
            Format::Json => {
                say(&json!({"type": "suite", "event": "started", "test_count": count}).to_string())
            }
            _ => say(&format!("\nrunning {}", counted(count, "test"))),
        }
    }

    pub fn start_test(&self, name: &str) {
        if self.format == Format::Json {
            print(&format!("{}\n", json!({"type": "test", "event": "started", "name": plain_line(name)})));
        }
    }

    pub fn end_test(&self, row: &Row) {
        let (outcome, name) = (Outcome::of(row), plain_line(&row.name));
        match self.format {
            Format::Pretty => {
                let reason = row.reason.as_deref().filter(|_| outcome == Outcome::Ignored);
                let reason = reason.map(|reason| plain_line(&format!(", {reason}"))).unwrap_or_default();
                print(&format!(
                    "test {name} ... {}{reason}\n",
                    self.painted(outcome, ["ok", "FAILED", "ignored"])
                ));
            }
            Format::Terse => print(&self.painted(outcome, [".", "F", "i"])),
            Format::Json => {
                let mut event = json!({"type": "test", "name": name, "event": outcome.name()});
                if row.fails || self.shows_successes {
                    event["stdout"] = row.message.as_str().into();
                }
                print(&format!("{event}\n"));
            }
        }
    }

    pub fn end(&self, rows: &[Row], filtered_out: usize) {
        let with = |outcome| rows.iter().filter(|row| Outcome::of(row) == outcome).collect::<Vec<_>>();
        let [passed, failed, ignored] = [Outcome::Passed, Outcome::Failed, Outcome::Ignored].map(with);
        let outcome = if failed.is_empty() { Outcome::Passed } else { Outcome::Failed };
        let seconds = self.started.elapsed().as_secs_f64();
        if self.format == Format::Json {
            let event = json!({
                "type": "suite", "event": outcome.name(), "passed": passed.len(), "failed": failed.len(),
                "ignored": ignored.len(), "measured": 0, "filtered_out": filtered_out, "exec_time": seconds,
            });
            return say(&event.to_string());
        }
        if self.shows_successes {
            show_messages("successes", &passed);
        }
        show_messages("failures", &failed);
        print(&format!(
            "\ntest result: {}. {} passed; {} failed; {} ignored; 0 measured; {filtered_out} filtered out; \
             finished in {seconds:.2}s\n\n",
            self.painted(outcome, ["ok", "FAILED", "ignored"]),
            passed.len(),
            failed.len(),
            ignored.len(),
        ));
    }

    /// The word for the outcome, in green, red or yellow.
    fn painted(&self, outcome: Outcome, words: [&str; 3]) -> String {
        let (word, colour) = (words[outcome as usize], [32, 31, 33][outcome as usize]);
        if self.in_colour { format!("\x1b[{colour}m{word}\x1b[0m") } else { word.to_owned() }
    }
}

fn show_messages(heading: &str, rows: &[&Row]) {
    if rows.is_empty() {
        return;
    }
    say(&format!("\n{heading}:\n"));
    rows.iter()
        .for_each(|row| say(&format!("---- {} stdout ----\n{}\n", plain_line(&row.name), row.message)));
    say(&format!("\n{heading}:"));
    rows.iter().for_each(|row| say(&format!("    {}", plain_line(&row.name))));
}
