//! Verdicts as text and as files.

mod json;
mod junit;
mod message;
mod summary;
mod table;

use std::path::PathBuf;

pub(crate) use json::json;
pub(crate) use junit::junit;
pub(crate) use message::{counted, message};
#[cfg(feature = "cli")]
pub(crate) use summary::recording_summary;
pub(crate) use summary::summary;
pub(crate) use table::table;

use crate::check::{Status, Verdict};
use crate::value::Kind;

/// One case's entry in a report.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub name: String,
    pub file: PathBuf,
    pub line: usize,
    /// The module, function or constructor.
    pub target: String,
    pub kind: Kind,
    pub verdict: Verdict,
    /// Whether it fails the run.
    pub fails: bool,
    /// The text shown in the terminal.
    pub message: String,
}

impl Row {
    /// Whether results were held against each other, whatever came of it.
    pub fn compared(&self) -> bool {
        use Status::*;
        matches!(self.verdict.status, Pass | ExpectedMismatch | Mismatch | UnexpectedPass)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub subject: String,
    pub reference: String,
    pub rows: Vec<Row>,
}
