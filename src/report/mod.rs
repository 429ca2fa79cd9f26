//! Verdicts as text and as files.

pub(crate) mod console;
mod destination;
mod files;
mod github;
mod html;
#[cfg(feature = "junit")]
mod junit;
#[cfg(feature = "cli")]
mod merge;
mod message;
mod row;
mod scenarios;
mod summary;
mod table;
mod text;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use files::{Destinations, Reports, write_json};
pub(crate) use github::annotate_failures;
#[cfg(feature = "cli")]
pub(crate) use github::annotate_problem;
#[cfg(feature = "cli")]
pub(crate) use merge::{find_reports, merge};
pub(crate) use message::{counted, message};
pub(crate) use row::Row;
use serde::{Deserialize, Serialize};
#[cfg(feature = "cli")]
pub(crate) use summary::recording_summary;
pub(crate) use summary::summary;
pub(crate) use text::{plain, plain_line, shell_word};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    format: u32,
    pub subject: String,
    pub reference: String,
    /// The implementation and its version. Recordings and merged shards may come from several.
    #[serde(default)]
    pub subject_versions: BTreeSet<String>,
    #[serde(default)]
    pub reference_versions: BTreeSet<String>,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// Tests that belong to the run and have no row here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// Modules and functions that the subject offers, and of which no case was compared.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub not_compared: BTreeSet<String>,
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
        Self { format: FORMAT, subject, reference, seed, rows, ..Self::default() }
    }

    pub fn has_failures(&self) -> bool {
        self.rows.iter().any(|row| row.fails)
    }

    /// Whether no case failed only because none was compared.
    pub fn is_idle(&self) -> bool {
        !self.rows.iter().any(|row| row.fails || row.compared())
    }

    /// Keeps those of the subject's modules and functions that no row compared.
    pub fn set_not_compared(&mut self, mut offered: BTreeSet<String>) {
        self.rows.iter().filter(|row| row.compared()).for_each(|row| _ = offered.remove(&row.target));
        self.not_compared = offered;
    }

    /// Each role with its versions as one text. Older reports have none.
    fn versions(&self) -> impl Iterator<Item = (&'static str, String)> {
        let roles = [("subject", &self.subject_versions), ("reference", &self.reference_versions)];
        roles
            .into_iter()
            .filter(|(_, versions)| !versions.is_empty())
            .map(|(role, versions)| (role, joined(versions)))
    }

    /// Puts the rows in the order of their specs, whichever order they ran in.
    pub fn sort(&mut self) {
        self.rows.sort_by(|a, b| (&a.file, a.line, &a.name).cmp(&(&b.file, b.line, &b.name)));
    }
}

fn joined<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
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
