//! `nnparity report`

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::run::show_failure;
use super::{Ending, say};
use crate::report::{self, Report, Reports, console};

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
    let files = report::find_reports(&shards.paths);
    let merged = files
        .clone()
        .and_then(|files| report::merge(&files, shards.expect.as_deref().map(names).transpose()?));
    let mut inputs = files.unwrap_or_else(|_| shards.paths.clone());
    inputs.extend(shards.expect.clone());
    if let (Some(json), Ok(merged)) = (&shards.reports.json, &merged)
        && is_another_shard(json, &shards.paths, &merged.report)
    {
        return Err(format!(
            "cannot write {}: it looks like one more shard, as it lies beside them and holds other tests; \
             give --report-json a file name of its own",
            json.display()
        ));
    }
    let reports = shards.reports.prepare(&inputs)?;
    let merged = merged?;
    let (report, mut flaws) = (merged.report, merged.flaws);
    flaws.extend(reports.write(&report));

    report.rows.iter().filter(|row| row.fails).for_each(show_failure);
    say(&report::summary(&report));
    report::annotate_failures(&report);
    if report.is_idle() {
        flaws.push("nothing was compared".to_owned());
    }
    if !merged.is_checked && flaws.is_empty() {
        console::warning("nothing lists the run's tests, so a missing shard would not show; see --expect");
    }
    flaws.iter().for_each(console::error);
    Ok(!report.has_failures() && flaws.is_empty())
}

/// In `--report-json shards/*.json`, the shell puts the first shard where the name was forgotten.
fn is_another_shard(path: &Path, shards: &[PathBuf], merged: &Report) -> bool {
    let merged_names: HashSet<&str> = merged.rows.iter().map(|row| row.name.as_str()).collect();
    let holds_other_tests = |other: &Report| !other.rows.iter().any(|row| merged_names.contains(&*row.name));
    path.is_file()
        && shards.iter().any(|shard| shard.is_file() && shard.parent() == path.parent())
        && report::merge(&[path.to_owned()], None).is_ok_and(|other| holds_other_tests(&other.report))
}

fn names(path: &Path) -> Result<BTreeSet<String>, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = crate::spec::plain_text(&bytes)
        .map_err(|(line, cause)| format!("{}:{}: {cause}", path.display(), line.unwrap_or(1)))?;
    let lines = text.lines().filter(|line| !line.is_empty());
    let names: BTreeSet<String> = lines.map(str::to_owned).collect();
    if names.is_empty() { Err(format!("{} names no test", path.display())) } else { Ok(names) }
}
