//! `nnparity sweep`, and `nnparity run --shrink`

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use super::parallel::with_progress;
use super::run::show_failure;
use super::selection::Selection;
use super::{Ending, say};
use crate::catalog;
use crate::judge::{Status, Verdict};
use crate::report::shell_word;
use crate::report::{self, Row, console, counted};
use crate::runner::{Defaults, Options, Runner};
use crate::spec::{self, Case, Model};
use crate::sweep::{self, Draw, Sweep};
use crate::value::did_you_mean;

#[derive(clap::Args)]
pub(super) struct Request {
    /// Modules and functions, of the catalog or of your own specs [default: the whole catalog]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// How many cases to compare for each name
    #[arg(long, value_name = "N", default_value = "100")]
    draws: NonZeroUsize,
    #[command(flatten)]
    options: Options,
}

pub(super) fn sweep(defaults: &Defaults, request: &Request) -> Ending {
    let reports = defaults.prepare_reports(&[], &request.options)?;
    if request.options.gradcheck {
        return Err("a sweep needs a reference to tell which draws are valid; drop --gradcheck".to_owned());
    }
    let sweeps = chosen(defaults, request)?;
    let command: Vec<String> = std::env::args_os().map(|word| shell_word(&word.to_string_lossy())).collect();
    // The seed goes into each case, so that a printed one needs no `--seed`.
    let options = Options { seed: 0, ..request.options.clone() };
    let runner = Runner::open(defaults, &[], options, Box::new(move |_| command.join(" ")))?;
    if runner.engine.recordings().is_some() {
        return Err("a sweep draws new cases, which no recording holds; give a live --reference".to_owned());
    }
    let judge = |case: &Case| runner.excused(&sweep::renamed(case), runner.engine.probe(case));

    let (mut rows, mut lacking, mut unswept) = (Vec::new(), Vec::new(), 0);
    let mut discarded: BTreeMap<&str, usize> = BTreeMap::new();
    let numbers: Vec<usize> = (1..=request.draws.get()).collect();
    for sweep in &sweeps {
        let example = sweep.example();
        let name = &example.target.value;
        let excusable = request.names.is_empty() || request.options.allow_unsupported;
        if let Some(Verdict { reason, .. }) = runner.engine.obstacle(&example) {
            if excusable {
                lacking.push(name.clone());
            } else {
                console::error(format_args!("{name} was not compared: {}", reason.unwrap_or_default()));
                unswept += 1;
            }
            continue;
        }
        let seed = request.options.seed;
        let draws =
            with_progress(&numbers, request.options.jobs, |&number, _| sweep.draw(seed, number, &judge));
        let refusals: Vec<&Verdict> = draws.iter().flat_map(|draw| &draw.discarded).collect();
        refusals.iter().for_each(|verdict| *discarded.entry(why_discarded(verdict)).or_default() += 1);

        let count = draws.iter().filter(|draw| draw.judged.is_some()).count();
        if let Some(last) = refusals.last().filter(|_| count < numbers.len()) {
            let is_error = count == 0 && !(excusable && last.status == Status::Unsupported);
            let reason = last.reason.as_deref().and_then(|reason| reason.lines().next()).unwrap_or_default();
            let text =
                format!("{name}: {count} of {} were compared; {reason}", counted(numbers.len(), "draw"));
            if is_error {
                console::error(text)
            } else {
                console::warning(text)
            }
            unswept += usize::from(is_error);
        }
        rows.extend(conclude(&runner, &draws, &judge));
    }

    if let [first, rest @ ..] = &lacking[..] {
        let others = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        say(&format!("unsupported: a side does not offer {first}{others}"));
    }
    if !discarded.is_empty() {
        let counts: Vec<String> = discarded.iter().map(|(why, count)| format!("{count} {why}")).collect();
        say(&format!("drawn again and not counted: {}", counts.join(", ")));
    }
    let mut report = runner.report(rows, false);
    let subject = runner.engine.subject().ok_or("a sweep needs a subject")?.description();
    let names = sweeps.iter().map(|sweep| sweep.example().target.value);
    let offered = names.filter(|name| subject.modules.contains(name) || subject.functions.contains(name));
    report.set_not_compared(offered.collect());
    let mut errors = reports.write(&report);
    say(&report::summary(&report));
    errors.extend(report.is_idle().then(|| "nothing was compared".to_owned()));
    errors.iter().for_each(console::error);
    Ok(!report.has_failures() && unswept == 0 && errors.is_empty())
}

fn why_discarded(verdict: &Verdict) -> &'static str {
    if verdict.status == Status::Skipped { "rejected by the reference" } else { verdict.status.name() }
}

/// The catalog's entries start from the bundled suite, and other names from the user's specs.
fn chosen(defaults: &Defaults, request: &Request) -> Result<Vec<Sweep>, String> {
    let in_catalog = || catalog::entries().iter().map(|entry| entry.name);
    let mut cases: Vec<Case> = spec::bundled().iter().flat_map(|file| file.read().cases).collect();
    let mut names: Vec<&str> = Vec::new();
    for written in &request.names {
        // Of `torch.fft.rfft` that is `fft.rfft`, and of `nn.Linear` it is `Linear`.
        let tails = std::iter::successors(Some(written.as_str()), |name| Some(name.split_once('.')?.1));
        let mut tails = tails.filter(|tail| !tail.contains('.') || in_catalog().any(|known| known == *tail));
        let name = tails.next().unwrap_or_default();
        names.extend(Some(name).filter(|name| !names.contains(name)));
    }
    let is_own = |name: &str| in_catalog().all(|known| known != name);
    if names.iter().any(|name| is_own(name)) {
        let options =
            Options { filter: Vec::new(), bundled: false, models: false, ..request.options.clone() };
        let own = Selection { paths: Vec::new(), options }.read(defaults)?;
        own.refuse()?;
        cases.extend(own.cases.into_iter().map(|(case, _)| case).filter(|case| is_own(&case.target.value)));
    }

    let sweep = |name: &str| Sweep::new(cases.iter().filter(|case| case.target.value == name));
    let named = |name: &&str| {
        sweep(name).ok_or_else(|| match is_own(name) && cases.iter().all(|case| case.target.value != *name) {
            true => {
                let hint = did_you_mean(name, cases.iter().map(|case| case.target.value.as_str()));
                format!("`{name}` is neither in the catalog nor in a spec{hint}")
            }
            false => format!("`{name}` has no small, valid case with drawn inputs for a sweep to start from"),
        })
    };
    let mut sweeps: Vec<Sweep> = match names[..] {
        [] => in_catalog().filter_map(sweep).collect(),
        _ => names.iter().map(named).collect::<Result<_, _>>()?,
    };
    sweeps.retain(|sweep| {
        let example = sweep.example();
        request.options.selects(&format!("{}::{}", example.source.name, example.target.value))
    });
    Ok(sweeps)
}

/// Prints what the failing draws of one name come down to, and gives a row for each draw.
fn conclude(runner: &Runner, draws: &[Draw], judge: sweep::Judge<'_>) -> Vec<Row> {
    let judged = || draws.iter().filter_map(|draw| draw.judged.as_ref());
    let mut rows: Vec<Row> =
        judged().map(|(case, verdict)| runner.row(case, verdict.clone(), false)).collect();
    let (failing, mut failing_rows): (Vec<&Case>, Vec<&mut Row>) =
        judged().zip(&mut rows).filter(|(_, row)| row.fails).map(|((case, _), row)| (case, row)).unzip();
    // No spec holds a draw.
    let placeless = |message: &str| {
        message.lines().filter(|line| !line.starts_with("  --> ")).collect::<Vec<_>>().join("\n")
    };

    let mut accounted = Vec::new();
    for finding in sweep::findings(&failing, judge) {
        let mut row = runner.row(&finding.case, runner.engine.run(&finding.case), false);
        let share = format!("{} of {}", finding.accounts_for.len(), counted(judged().count(), "draw"));
        row.message = format!(
            "{}\n  found in: {share}\n{}",
            placeless(&row.message),
            pasteable(&finding.trigger, &finding.yaml)
        );
        show_failure(&row);
        finding.accounts_for.iter().for_each(|&index| failing_rows[index].message.clone_from(&row.message));
        accounted.extend(finding.accounts_for);
    }
    let mut rest = (0..failing.len()).filter(|index| !accounted.contains(index));
    if let Some(first) = rest.next() {
        let (row, yaml) = (&mut failing_rows[first], sweep::written(failing[first]));
        let share = counted(1 + rest.count(), "failing draw");
        row.message =
            format!("{}\n  not shrunk: {share}, such as this one:\n\n{yaml}", placeless(&row.message));
        show_failure(row);
    }
    rows
}

fn pasteable(trigger: &str, yaml: &str) -> String {
    let yaml = yaml.trim_end();
    format!("  trigger: {trigger}\n  the smallest case, to append to a spec:\n\n{yaml}")
}

/// What `--shrink` adds to the message of a failing case.
pub(super) fn shrunk(runner: &Runner, case: &Case) -> String {
    let judge = |smaller: &Case| runner.excused(case, runner.engine.probe(smaller));
    if let Some(model) = &case.model {
        let live = Model { is_bundled: false, ..model.clone() };
        return match runner.engine.other_options(case) {
            Ok(_) if runner.engine.recordings().is_some() => {
                "  not shrunk: a recording holds no other config".to_owned()
            }
            Ok(others) => {
                let (trigger, yaml) = sweep::shrunk_model(case, &live, &others, &judge);
                pasteable(&trigger, &yaml)
            }
            Err(fault) => format!("  not shrunk: {fault}"),
        };
    }
    let found = match runner.engine.recordings() {
        Some(_) => Err("a recording holds no smaller case"),
        None => sweep::smallest(case, &judge),
    };
    match (found, runner.options.seed) {
        (Err(reason), _) => format!("  not shrunk: {reason}"),
        (Ok(finding), 0) => pasteable(&finding.trigger, &finding.yaml),
        (Ok(finding), seed) => {
            format!("{}\n  # It was shrunk under --seed {seed}.", pasteable(&finding.trigger, &finding.yaml))
        }
    }
}
