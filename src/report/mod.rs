//! Verdicts as text and as files.

mod files;
mod github;
mod html;
mod junit;
#[cfg(feature = "cli")]
mod merge;
mod message;
mod row;
mod summary;
mod table;

use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use files::{Reports, write_json};
pub(crate) use github::{annotate_failures, annotate_problem};
#[cfg(feature = "cli")]
pub(crate) use merge::merge;
pub(crate) use message::{counted, message};
pub(crate) use row::Row;
use serde::{Deserialize, Serialize};
#[cfg(feature = "cli")]
pub(crate) use summary::recording_summary;
pub(crate) use summary::summary;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    format: u32,
    pub subject: String,
    pub reference: String,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// Tests that belong to the run and have no row here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    #[serde(rename = "cases")]
    pub rows: Vec<Row>,
}

/// What one of nextest's processes knows of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    /// The rows of the ignored tests, and the names of all others as `missing`.
    Listing,
    Test,
}

impl Report {
    pub fn new([subject, reference]: [String; 2], seed: u64, rows: Vec<Row>) -> Self {
        Self { format: FORMAT, subject, reference, seed, part: None, missing: Vec::new(), rows }
    }

    /// Puts the rows in the order of their specs, whichever order they ran in.
    pub fn sort(&mut self) {
        self.rows.sort_by(|a, b| (&a.file, a.line, &a.name).cmp(&(&b.file, b.line, &b.name)));
    }
}

/// The bytes that a report's heat maps have taken, so that thousands of failures still give a small file.
#[derive(Default)]
pub(crate) struct HeatBudget(AtomicUsize);

impl HeatBudget {
    const BYTES: usize = 16 << 20;

    /// Drops the row's heat maps unless it fails and there is room.
    pub fn charge(&self, row: &mut Row) {
        let bytes = row.heat_maps.iter().map(|map| map.cells.len()).sum();
        if !row.fails || self.0.fetch_add(bytes, Ordering::Relaxed) >= Self::BYTES {
            row.heat_maps = Vec::new();
        }
    }
}
