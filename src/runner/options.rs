//! The options of a run: flags for the command, and environment variables for both ways in.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;

use crate::report::{Reports, plain_line};
use crate::side::Sides;

#[derive(Clone, Debug, clap::Parser)]
pub(crate) struct Options {
    #[arg(long, env = "NNPARITY_SUBJECT", value_name = "SIDE", help = Sides::subject_help())]
    pub subject: Option<String>,
    #[arg(long, env = "NNPARITY_REFERENCE", value_name = "SIDE", help = Sides::reference_help())]
    pub reference: Option<String>,
    /// Use the suite that ships in the crate
    #[arg(long, env = "NNPARITY_BUNDLED", value_parser = BoolishValueParser::new())]
    pub bundled: bool,
    /// Use the recorded miniatures of whole models that ship in the crate
    #[arg(long, env = "NNPARITY_MODELS", value_parser = BoolishValueParser::new())]
    pub models: bool,
    /// Only cases whose test name holds this text; may be repeated
    #[arg(long, env = "NNPARITY_FILTER", value_name = "TEXT")]
    pub filter: Vec<String>,
    /// A filter must be the whole test name
    #[arg(long, env = "NNPARITY_EXACT", value_parser = BoolishValueParser::new())]
    pub exact: bool,
    /// How many cases to run at once [default: one for each core]
    #[arg(long, env = "NNPARITY_JOBS", value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Draw other tensors
    #[arg(long, env = "NNPARITY_SEED", value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// What all the cases that run at once may need [default: the machine's memory]
    #[arg(long, env = "NNPARITY_MAX_MEMORY", value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<u64>,
    /// For one side on one case, worker start-up aside
    #[arg(long, env = "NNPARITY_TIMEOUT", value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub timeout: Duration,
    /// Do not fail on what a side does not support
    #[arg(long, env = "NNPARITY_ALLOW_UNSUPPORTED", value_parser = BoolishValueParser::new())]
    pub allow_unsupported: bool,
    /// Excuse the differences that this file lists
    #[arg(long, env = "NNPARITY_KNOWN", value_name = "FILE")]
    pub known: Option<PathBuf>,
    /// Hold the subject's gradients against finite differences of its own forward pass, with no reference
    #[arg(long, env = "NNPARITY_GRADCHECK", value_parser = BoolishValueParser::new())]
    pub gradcheck: bool,
    /// Also run every subject as an optimised graph
    #[arg(long, env = "NNPARITY_SCRIPTED", value_parser = BoolishValueParser::new())]
    pub scripted: bool,
    /// Use no worker processes, for a debugger
    #[arg(long, env = "NNPARITY_IN_PROCESS", value_parser = BoolishValueParser::new())]
    pub in_process: bool,
    /// Save each failing case's inputs, state and both results there, as safetensors
    #[arg(long, env = "NNPARITY_DUMP", value_name = "DIR")]
    pub dump: Option<PathBuf>,
    #[command(flatten)]
    pub reports: Reports,
    /// Set by `record`: where to store the reference's results, instead of comparing them.
    #[arg(skip)]
    pub record: Option<PathBuf>,
    /// Set by `record --taps`.
    #[arg(skip)]
    pub records_taps: bool,
}

fn size(text: &str) -> Result<u64, String> {
    parse_size::parse_size(text).map_err(|error| format!("{error}; write a size such as 512MiB or 16GiB"))
}

fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(YEAR)))
        .ok_or("write a number above 0".to_owned())
}

impl Options {
    pub fn selects(&self, test_name: &str) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|filter| matches(test_name, filter, self.exact))
    }

    /// The switches that a rerun needs to get the same verdict.
    pub fn switches(&self) -> Vec<&'static str> {
        let switches = [
            ("bundled", self.bundled),
            ("models", self.models),
            ("gradcheck", self.gradcheck),
            ("scripted", self.scripted),
        ];
        switches.into_iter().filter_map(|(switch, on)| on.then_some(switch)).collect()
    }

    /// The flags that a rerun needs to get the same verdict, each with its value.
    pub fn for_rerun(&self) -> Vec<(&'static str, String)> {
        let flags = [
            ("subject", self.subject.clone()),
            ("reference", self.reference.clone()),
            ("known", self.known.as_ref().map(|path| path.display().to_string())),
            ("seed", (self.seed != 0).then(|| self.seed.to_string())),
            ("max-memory", self.max_memory.map(|bytes| bytes.to_string())),
            (
                "timeout",
                (self.timeout.as_secs_f64() != 120.0).then(|| self.timeout.as_secs_f64().to_string()),
            ),
        ];
        flags.into_iter().filter_map(|(flag, value)| Some((flag, value?))).collect()
    }
}

/// A filter may spell a name as it is, or as it is printed.
pub(crate) fn matches(test_name: &str, filter: &str, exact: bool) -> bool {
    let fits = |name: &str| if exact { name == filter } else { name.contains(filter) };
    fits(test_name) || (filter.contains('\\') && fits(&plain_line(test_name)))
}
