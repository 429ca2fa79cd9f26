//! `nnparity run` and `nnparity record`

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::parallel::in_parallel;
use super::parallel::with_progress;
use super::selection::{Chosen, Selection};
use super::{Ending, say};
use crate::report::{self, Row, console, plain};
use crate::runner::{Defaults, Runner};

pub(super) fn run(defaults: &Defaults, selection: &Selection, shrink: bool) -> Ending {
    let reports = defaults.prepare_reports(&selection.paths, &selection.options)?;
    let (runner, chosen) = prepare(defaults, selection)?;
    let rows = with_progress(&chosen.cases, selection.options.jobs, |(case, bundled), bar| {
        let mut row = runner.row(case, runner.engine.run(case), *bundled);
        if row.fails && shrink {
            row.message += &format!("\n{}", plain(&super::sweep::shrunk(&runner, case)));
        }
        if row.fails {
            bar.suspend(|| show_failure(&row));
        }
        row
    });
    let all = selection.paths.iter().all(|path| path.is_dir());
    let report = runner.report(rows, all && chosen.left_out.is_empty());
    let mut errors = reports.write(&report);
    say(&match &selection.options.record {
        None => report::summary(&report),
        Some(folder) => report::recording_summary(&report, folder),
    });
    report::annotate_failures(&report);
    let cases: Vec<_> = chosen.cases.into_iter().map(|(case, _)| case).chain(chosen.left_out).collect();
    errors.extend(runner.audit(&report, &cases, all).err());
    if report.is_idle() {
        let done = if selection.options.record.is_some() { "recorded" } else { "compared" };
        errors.push(format!("nothing was {done}"));
    }
    errors.iter().for_each(console::error);
    Ok(!report.has_failures() && errors.is_empty())
}

/// Reads the specs and starts the sides, or lists all that is wrong with them.
pub(super) fn prepare(defaults: &Defaults, selection: &Selection) -> Result<(Runner, Chosen), String> {
    let mut chosen = selection.read(defaults)?;
    let runner = selection.runner(defaults, &chosen)?;
    let problems = |(case, _): &(_, _)| {
        let inspection = runner.engine.inspect(case);
        inspection.errors.into_iter().chain(inspection.too_large)
    };
    chosen.errors.extend(in_parallel(&chosen.cases, selection.options.jobs, problems).into_iter().flatten());
    chosen.refuse()?;
    Ok((runner, chosen))
}

pub(super) fn show_failure(row: &Row) {
    let in_colour = AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
    let red = if in_colour { AnsiColor::Red.on_default().bold() } else { Style::new() };
    let message = plain(&row.message);
    let (headline, rest) = message.split_once('\n').unwrap_or((&message, ""));
    console::print(format!("{red}{headline}{red:#}\n{rest}\n\n"));
}
