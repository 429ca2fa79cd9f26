//! `nnparity report`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::run::show_failure;
use super::{Ending, say};
use crate::report::{self, Reports, Row};

#[derive(clap::Args)]
pub(super) struct Shards {
    /// JSON reports, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The tests that must be there, as `nnparity list` prints them; nextest's reports need none
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn report(shards: &Shards) -> Ending {
    let merged = report::merge(&shards.paths, shards.expect.as_deref().map(names).transpose()?)?;
    let (report, mut flaws) = (merged.report, merged.flaws);
    shards.reports.write(&report)?;

    report.rows.iter().filter(|row| row.fails).for_each(show_failure);
    say(&report::summary(&report));
    report::annotate_failures(&report);
    let failed = report.rows.iter().any(|row| row.fails);
    if !failed && !report.rows.iter().any(Row::compared) {
        flaws.push("nothing was compared".to_owned());
    }
    if !merged.is_checked && flaws.is_empty() {
        eprintln!("warning: nothing lists the run's tests, so a missing shard would not show; see --expect");
    }
    flaws.iter().for_each(|flaw| eprintln!("error: {flaw}"));
    Ok(!failed && flaws.is_empty())
}

fn names(path: &Path) -> Result<BTreeSet<String>, String> {
    let text =
        std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.is_empty());
    let names: BTreeSet<String> = lines.map(str::to_owned).collect();
    if names.is_empty() { Err(format!("{} names no test", path.display())) } else { Ok(names) }
}
