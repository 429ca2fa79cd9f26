//! `nnparity run` and `nnparity record`

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};

use super::selection::{Chosen, Selection};
use super::{Ending, say};
use crate::Harness;
use crate::harness::Runner;
use crate::report::{self, Row};

pub(super) fn run(harness: &Harness, selection: &Selection, shrink: bool) -> Ending {
    let reports = &selection.options.reports;
    reports.prepare()?;
    let (runner, chosen) = prepare(harness, selection)?;
    let rows = in_parallel(&chosen.cases, selection.options.jobs, |(case, bundled), bar| {
        let mut row = runner.row(case, runner.engine.run(case), *bundled);
        if row.fails && shrink {
            row.message += &format!("\n{}", super::sweep::shrunk(&runner, case));
        }
        if row.fails {
            bar.suspend(|| show_failure(&row));
        }
        row
    });
    let report = runner.report(rows);
    say(&match &selection.options.record {
        None => report::summary(&report),
        Some(folder) => report::recording_summary(&report, folder),
    });
    report::annotate_failures(&report);
    let cases: Vec<_> = chosen.cases.into_iter().map(|(case, _)| case).chain(chosen.left_out).collect();
    let all = selection.paths.iter().all(|path| path.is_dir());
    let audited = runner.audit(&report, &cases, all).inspect_err(|error| eprintln!("error: {error}"));
    let written = reports.write(&report).inspect_err(|error| eprintln!("error: {error}"));

    let failed = report.rows.iter().any(|row| row.fails);
    let compared = report.rows.iter().any(Row::compared);
    if !failed && !compared {
        eprintln!(
            "error: nothing was {}",
            if selection.options.record.is_some() { "recorded" } else { "compared" }
        );
    }
    Ok(!failed && compared && written.is_ok() && audited.is_ok())
}

/// Reads the specs and starts the sides, or lists all that is wrong with them.
pub(super) fn prepare(harness: &Harness, selection: &Selection) -> Result<(Runner, Chosen), String> {
    let mut chosen = selection.read(harness)?;
    let runner = selection.runner(harness, &chosen)?;
    for (case, _) in &chosen.cases {
        let inspection = runner.engine.inspect(case);
        chosen.errors.extend(inspection.errors.into_iter().chain(inspection.too_large));
    }
    chosen.refuse()?;
    Ok((runner, chosen))
}

/// Maps the items in order on several threads, with a progress bar if there is a terminal.
pub(super) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T, &ProgressBar) -> R + Sync,
) -> Vec<R> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} cases, {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    let jobs = jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(items.len());
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let indices =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&i| i < items.len());
        indices.map(|i| (i, work(&items[i], &bar))).inspect(|_| bar.inc(1)).collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|_| scope.spawn(take_turns)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    bar.finish_and_clear();
    results.sort_by_key(|(i, _)| *i);
    results.into_iter().map(|(_, result)| result).collect()
}

pub(super) fn show_failure(row: &Row) {
    let red = AnsiColor::Red.on_default().bold();
    let (headline, rest) = row.message.split_once('\n').unwrap_or((&row.message, ""));
    say(&format!("{red}{headline}{red:#}\n{rest}\n"));
}
