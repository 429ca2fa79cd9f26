//! The command line.

mod check;
mod each_case;
mod init;
mod inspect;
mod mutate;
mod parallel;
mod report;
mod run;
mod selection;
mod sweep;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use selection::Selection;

use crate::harness::Harness;
use crate::mutation::Aims;
use crate::report::console::{self, say};
use crate::report::{Reports, plain, plain_line};
use crate::runner::Defaults;

/// Compares two implementations of neural-network modules, forward and backward, on YAML cases.
///
/// Exit status: 0, nothing failed and something was compared; 1, a case failed or nothing was
/// compared; 2, a bad call, spec or side, and nothing ran.
#[derive(Parser)]
#[command(name = "nnparity", version)]
struct Command {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Compare the subject with the reference
    Run {
        /// Also print the smallest case that fails in the same way, and what triggers it
        #[arg(long)]
        shrink: bool,
        #[command(flatten)]
        selection: Selection,
    },
    /// Compare on options and shapes drawn at random, and shrink what fails
    Sweep(sweep::Request),
    /// Start the test of a layer or of a whole model, overwriting nothing
    Init(init::Request),
    /// Validate specs and infer shapes, computing no tensor
    Check(Selection),
    /// Print test names, one on each line
    List(Selection),
    /// List the reference's calls, shapes and state names
    Inspect(Selection),
    /// Store the reference's results, for `--reference recording:DIR`
    Record {
        /// The folder to store them in
        #[arg(long, value_name = "DIR")]
        out: std::path::PathBuf,
        /// Keep the value of every submodule, and not only those that the spec or `--subject` taps
        #[arg(long)]
        taps: bool,
        #[command(flatten)]
        selection: Selection,
    },
    /// Print each case's graph, with inferred shapes
    Graph {
        /// `all`, `none`, or some of: inline, constant_propagation, eliminate_lists, loop_unrolling,
        /// lift_parameters, dead_code, peephole
        #[arg(long, value_name = "NAME,...", default_value = "all")]
        passes: String,
        #[command(flatten)]
        selection: Selection,
    },
    /// Save each case's module with its hooks and state, for `load`
    Export {
        /// The folder to save them in
        #[arg(long, value_name = "DIR")]
        out: std::path::PathBuf,
        #[command(flatten)]
        selection: Selection,
    },
    /// Write each case as files, for a port that answers in files and is run as `--subject files:DIR`
    Emit {
        /// The folder to write them in
        #[arg(long, value_name = "DIR")]
        out: std::path::PathBuf,
        #[command(flatten)]
        selection: Selection,
    },
    /// Plant likely mistakes one at a time, and list those that the cases would miss
    Mutate {
        /// Also count how often the right cause is named
        #[arg(long)]
        causes: bool,
        /// Use only the cases that leave every option at its default, as a port with no options meets them
        #[arg(long)]
        no_options: bool,
        #[command(flatten)]
        selection: Selection,
    },
    /// Merge the JSON reports of a run's shards into any report, and fail if a shard is missing
    Report(report::Shards),
    /// Print a JSON Schema of specs, for completion in an editor
    Schema,
    /// Print the header for a side in C
    Header {
        /// Print the C++ helper instead, which includes it as "nnparity.h"
        #[arg(long)]
        cpp: bool,
    },
}

/// Whether all is well, or why nothing ran.
type Ending = Result<bool, String>;

impl Harness {
    /// Runs the `nnparity` command line, with this harness's sides and specs as its defaults.
    pub fn cli(self) -> ExitCode {
        self.defaults.sides.serve_if_worker();
        main(&self.defaults)
    }
}

fn main(defaults: &Defaults) -> ExitCode {
    let status = match Command::try_parse().map(|command| perform(defaults, command.verb)) {
        Ok(Ok(well)) => u8::from(!well),
        Ok(Err(error)) => {
            console::error(error);
            2
        }
        Err(refusal) if refusal.use_stderr() => {
            refuse_call(&refusal);
            2
        }
        Err(help) => {
            console::note_outcome(help.print());
            0
        }
    };
    ExitCode::from(status.max(u8::from(!console::all_printed())))
}

/// Says what is wrong with the arguments, and removes the reports that the call would have replaced.
fn refuse_call(refusal: &clap::Error) {
    console::print_aside(plain(&refusal.to_string()).trim_end());
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let mut reports = Reports::named_in(&words);
    match words.first().and_then(|verb| verb.to_str()) {
        Some("run" | "record" | "sweep") => reports.clear(),
        Some("report") => {
            // This may be one of the shards.
            reports.json = None;
            reports.clear();
        }
        _ => {}
    }
}

fn perform(defaults: &Defaults, verb: Verb) -> Ending {
    match verb {
        Verb::Run { shrink, selection } => run::run(defaults, &selection, shrink),
        Verb::Sweep(request) => sweep::sweep(defaults, &request),
        Verb::Init(request) => init::init(&request),
        Verb::Check(selection) => check::check(defaults, &selection),
        Verb::List(selection) => list(defaults, &selection),
        Verb::Inspect(selection) => inspect::inspect(defaults, &selection),
        Verb::Record { out, taps, mut selection } => {
            (selection.options.record, selection.options.records_taps) = (Some(out), taps);
            run::run(defaults, &selection, false)
        }
        Verb::Graph { passes, selection } => {
            each_case::passes(&passes).and_then(|passes| each_case::graph(defaults, &selection, &passes))
        }
        Verb::Export { out, selection } => each_case::export(defaults, &selection, &out),
        Verb::Emit { out, selection } => each_case::emit(defaults, selection, &out),
        Verb::Mutate { causes, no_options, selection } => {
            mutate::mutate(defaults, selection, Aims { causes, no_options })
        }
        Verb::Report(shards) => report::report(&shards),
        Verb::Schema => {
            say(&format!("{:#}", crate::spec::schema()));
            Ok(true)
        }
        Verb::Header { cpp } => {
            console::print(if cpp { crate::side::CPP_HEADER } else { crate::side::HEADER });
            Ok(true)
        }
    }
}

fn list(defaults: &Defaults, selection: &Selection) -> Ending {
    let chosen = selection.read(defaults)?;
    chosen.refuse()?;
    chosen.cases.iter().for_each(|(case, _)| say(&plain_line(&case.test_name())));
    Ok(true)
}
