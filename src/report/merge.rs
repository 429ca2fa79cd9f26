//! Joins the JSON reports of a run's shards, and finds what is missing or repeated among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use super::{FORMAT, HeatBudget, Part, Report, Row, counted, plain_line};

const MOST_NAMED: usize = 5;

pub(crate) struct Merged {
    pub report: Report,
    /// Why the shards are not one whole run.
    pub flaws: Vec<String>,
    /// Whether anything said which tests to expect.
    pub is_checked: bool,
}

/// `expected` adds to the tests that the reports' listings name.
pub(crate) fn merge(files: &[PathBuf], expected: Option<BTreeSet<String>>) -> Result<Merged, String> {
    let mut is_checked = expected.is_some();
    let mut expected = expected.unwrap_or_default();
    let mut first: Option<(Report, &Path)> = None;
    let mut ran: HashMap<String, (Row, &Path)> = HashMap::new();
    let (mut ignored, mut repeated) = (HashMap::new(), Vec::new());
    let (mut needs_listing, heat) = (false, HeatBudget::default());
    for file in files {
        let mut shard = read(file)?;
        let rows = std::mem::take(&mut shard.rows);
        expected.extend(std::mem::take(&mut shard.missing));
        needs_listing |= shard.part == Some(Part::Test);
        if shard.part == Some(Part::Listing) {
            is_checked = true;
            ignored.extend(rows.into_iter().map(|row| (row.name.clone(), row)));
        } else {
            for mut row in rows {
                heat.charge(&mut row);
                let earlier = ran.get(&row.name);
                let places =
                    |other: &Path| format!("{} (in {} and {})", row.name, other.display(), file.display());
                repeated.extend(earlier.map(|(_, other)| places(other)));
                // A repeat never hides a failure.
                if earlier.is_none_or(|(earlier, _)| !earlier.fails) {
                    ran.insert(row.name.clone(), (row, file));
                }
            }
        }
        match &mut first {
            None => first = Some((shard, file)),
            Some((first, path)) if settings(first) != settings(&shard) => {
                let (one, other) = (path.display(), file.display());
                let (first, second) = (settings(first), settings(&shard));
                return Err(format!(
                    "these are not shards of one run: {one} has {first}, and {other} has {second}"
                ));
            }
            Some((first, _)) => {
                first.subject_versions.append(&mut shard.subject_versions);
                first.reference_versions.append(&mut shard.reference_versions);
                first.not_compared.append(&mut shard.not_compared);
            }
        }
    }

    let (mut report, _) = first.ok_or("no report was given")?;
    let mut rows = ignored;
    rows.extend(ran.into_iter().map(|(name, (row, _))| (name, row)));
    // `nnparity list` prints the names in their plain form.
    let present: HashSet<String> = rows.keys().map(|name| plain_line(name)).collect();
    report.missing = expected.into_iter().filter(|name| !present.contains(&plain_line(name))).collect();
    (report.part, report.rows) = (None, rows.into_values().collect());
    report.sort();
    report.set_not_compared(report.not_compared.clone());

    let mut flaws = Vec::new();
    if needs_listing && !is_checked {
        flaws
            .push("the listing of the tests is missing: give the whole folder that nextest wrote".to_owned());
    }
    if !report.missing.is_empty() {
        let tests = counted(report.missing.len(), "test");
        flaws.push(format!(
            "a shard is missing, or ended early: no result for {tests}{}",
            some_of(&report.missing)
        ));
    }
    if !repeated.is_empty() {
        let results = counted(repeated.len(), "result");
        flaws.push(format!(
            "a shard is repeated, or left from an earlier run: {results} too many{}",
            some_of(&repeated)
        ));
    }
    Ok(Merged { report, flaws, is_checked })
}

fn settings(report: &Report) -> String {
    format!("`{}` against `{}` with seed {}", report.subject, report.reference, report.seed)
}

fn some_of(names: &[String]) -> String {
    let shown = names.iter().take(MOST_NAMED).map(|name| format!("\n  {name}")).collect::<String>();
    if names.len() > MOST_NAMED { shown + "\n  ..." } else { shown }
}

/// The reports at these paths, each of which is a report or a folder of them.
pub(crate) fn find_reports(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| error.to_string())?;
            // Archivers leave hidden files that end in `.json` too.
            let name = entry.file_name().to_string_lossy();
            let is_report = entry.depth() == 0 || (name.ends_with(".json") && !name.starts_with('.'));
            if is_report && !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(format!("{}: the folder holds no .json report", path.display()));
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Report, String> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let refusal = |error: serde_json::Error| {
        format!("{}:{}: this is no whole JSON report of nnparity: {error}", path.display(), error.line())
    };
    match serde_json::from_slice::<Head>(&bytes).map_err(refusal)?.format {
        FORMAT => serde_json::from_slice(&bytes).map_err(refusal),
        other => {
            Err(format!("{}: the report has format {other}; this version reads {FORMAT}", path.display()))
        }
    }
}
