//! `nnparity run` and `nnparity record`

use anstyle::AnsiColor;

use super::parallel::{in_parallel, quietly};
use super::selection::{Chosen, Selection};
use super::{Ending, say};
use crate::report::{self, Row};
use crate::runner::{Defaults, Runner};

pub(super) fn run(defaults: &Defaults, selection: &Selection, shrink: bool) -> Ending {
    let reports = &selection.options.reports;
    reports.prepare()?;
    let (runner, chosen) = prepare(defaults, selection)?;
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
pub(super) fn prepare(defaults: &Defaults, selection: &Selection) -> Result<(Runner, Chosen), String> {
    let mut chosen = selection.read(defaults)?;
    let runner = selection.runner(defaults, &chosen)?;
    let problems = |(case, _): &(_, _)| {
        let inspection = runner.engine.inspect(case);
        inspection.errors.into_iter().chain(inspection.too_large)
    };
    chosen.errors.extend(quietly(&chosen.cases, selection.options.jobs, problems).into_iter().flatten());
    chosen.refuse()?;
    Ok((runner, chosen))
}

pub(super) fn show_failure(row: &Row) {
    let red = AnsiColor::Red.on_default().bold();
    let (headline, rest) = row.message.split_once('\n').unwrap_or((&row.message, ""));
    say(&format!("{red}{headline}{red:#}\n{rest}\n"));
}
