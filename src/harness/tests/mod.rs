//! Whole cases on small ports, right and wrong, against the Rust modules.

mod causes;
mod coarse;
#[cfg(feature = "script")]
mod forms;
mod noise;
#[cfg(feature = "script")]
mod scripts;
mod state;
mod taps;
mod verdicts;

use clap::Parser;

use super::Harness;
use crate::Port;
use crate::judge::{Status, Verdict};
use crate::runner::{Options, Runner};
use crate::spec::SpecFile;

/// The verdict on each case of a spec.
fn verdicts(spec: &str, port: impl Fn() -> Port + Send + Sync + 'static) -> Vec<Verdict> {
    let harness = Harness::new().subject("port", port).reference_named("rust");
    let options =
        Options::parse_from(["nnparity", "--in-process", "--subject", "port", "--reference", "rust"]);
    let runner = Runner::open(&harness.defaults, &[], options, Box::new(|_| String::new())).unwrap();
    let reading = SpecFile::in_memory("test.yaml", "test", spec.as_bytes().to_vec()).read();
    assert!(reading.errors.is_empty(), "{}", reading.errors[0]);
    reading.cases.iter().map(|case| runner.engine.run(case)).collect()
}

fn verdict(case: &str, port: impl Fn() -> Port + Send + Sync + 'static) -> Verdict {
    verdicts(&format!("- {{{case}}}"), port).remove(0)
}

/// Asserts the status, and that the text is in the reason, the cause or a note.
#[track_caller]
fn assert_says(verdict: &Verdict, status: Status, text: &str) {
    let mut said = verdict.reason.iter().chain(&verdict.cause).chain(&verdict.notes);
    assert!(verdict.status == status && said.any(|line| line.contains(text)), "{verdict:#?}");
}

fn differing(verdict: &Verdict) -> Vec<String> {
    verdict.mismatches.iter().map(|mismatch| mismatch.what.to_string()).collect()
}
