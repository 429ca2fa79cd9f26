//! The arguments of Rust's own test runner, libtest.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ColorChoice, Parser, ValueEnum};

use crate::runner::matches;

/// Runs each case of the specs as a test. nnparity's own options are the NNPARITY_* variables.
#[derive(Clone, Parser)]
#[command(args_override_self = true)]
pub(super) struct Arguments {
    /// Run only the tests whose name holds one of these
    pub filters: Vec<String>,
    /// Leave out the tests whose name holds this; may be repeated
    #[arg(long, value_name = "FILTER", allow_hyphen_values = true)]
    skip: Vec<String>,
    /// A filter must be the whole name
    #[arg(long)]
    pub exact: bool,
    /// Run only the ignored tests
    #[arg(long, conflicts_with = "include_ignored")]
    pub ignored: bool,
    /// Run the ignored tests too
    #[arg(long)]
    pub include_ignored: bool,
    /// List the tests
    #[arg(long)]
    pub list: bool,
    /// Run tests, even with --bench
    #[arg(long)]
    test: bool,
    /// Run benchmarks, of which there are none, and ignore the tests
    #[arg(long)]
    bench: bool,
    /// Start no test after the first failure
    #[arg(long)]
    pub fail_fast: bool,
    /// How many tests to run at once [default: RUST_TEST_THREADS, or one for each core]
    #[arg(long, value_name = "N")]
    test_threads: Option<usize>,
    /// Also write each test's result to this file
    #[arg(long, value_name = "PATH")]
    pub logfile: Option<PathBuf>,
    /// Also print the messages of the tests that pass
    #[arg(long)]
    pub show_output: bool,
    /// The same as --format terse
    #[arg(short, long)]
    quiet: bool,
    /// How to print the results [default: pretty]
    #[arg(long)]
    format: Option<Format>,
    /// Whether to colour the results
    #[arg(long, default_value = "auto")]
    pub color: ColorChoice,
    /// These have no effect here
    #[arg(
        long = "no-capture",
        visible_aliases = [
            "nocapture", "exclude-should-panic", "force-run-in-process", "report-time", "ensure-time"
        ]
    )]
    _no_effect: bool,
    #[arg(short = 'Z', hide = true)]
    _unstable: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Pretty,
    Terse,
    Json,
}

impl Arguments {
    /// Whether the user asked for only some of the tests.
    pub fn narrow_the_run(&self) -> bool {
        !self.filters.is_empty() || !self.skip.is_empty() || self.ignored
    }

    pub fn select(&self, test_name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| matches(test_name, filter, self.exact))
    }

    pub fn skip(&self, test_name: &str) -> bool {
        self.skip.iter().any(|filter| matches(test_name, filter, self.exact))
    }

    pub fn want_only_benchmarks(&self) -> bool {
        self.bench && !self.test
    }

    pub fn threads(&self) -> Option<NonZeroUsize> {
        let from_environment = || std::env::var("RUST_TEST_THREADS").ok()?.parse().ok();
        self.test_threads.or_else(from_environment).and_then(NonZeroUsize::new)
    }

    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.quiet { Format::Terse } else { Format::Pretty })
    }
}
