//! `nnparity check`

use std::path::Path;

use indexmap::IndexSet;

use super::selection::{Selection, print_once};
use super::{Ending, say};
use crate::judge::Status;
use crate::report::{counted, message};
use crate::runner::Defaults;
use crate::script::Script;
use crate::side::{Build, Executor, RustSide};
use crate::value::{DType, Kind};

pub(super) fn check(defaults: &Defaults, selection: &Selection) -> Ending {
    let mut chosen = selection.read(defaults)?;
    let runner = selection.runner(defaults, &chosen)?;
    let (mut too_large, mut verdicts) = (Vec::new(), Vec::new());
    for (case, _) in &chosen.cases {
        let inspection = runner.engine.inspect(case);
        chosen.errors.extend(inspection.errors);
        too_large.extend(inspection.too_large);
        verdicts.push(inspection.verdict);
    }
    chosen.refuse()?;
    print_once("warning", &too_large);

    let scripts: IndexSet<_> =
        chosen.cases.iter().filter_map(|(case, _)| Some(&case.script.as_ref()?.value)).collect();
    scripts.into_iter().for_each(|script| list_gaps(script));

    let mut wrong = 0;
    for ((case, _), verdict) in chosen.cases.iter().zip(&verdicts) {
        if !matches!(verdict.status, Status::Pass | Status::Skipped) {
            say(&format!("{}\n", message(case, verdict, None)));
            wrong += 1;
        }
    }
    let unknown =
        verdicts.iter().filter(|verdict| verdict.status == Status::Pass && !verdict.notes.is_empty()).count();
    let unknown =
        if unknown > 0 { format!(", {unknown} with shapes that only a run shows") } else { String::new() };
    say(&format!("checked {}: {wrong} wrong{unknown}", counted(verdicts.len(), "case")));
    Ok(wrong == 0 && !verdicts.is_empty())
}

/// A script that cannot be read at all is reported with its cases.
fn list_gaps(path: &Path) {
    let (side, build) = (&mut RustSide::default(), Build::new(Kind::Function, "", DType::F64));
    let executor = &mut Executor::for_construction(side, &build);
    let gaps = Script::open(Some(path), build.dtype, &[], executor).map(Script::gaps).unwrap_or_default();
    if !gaps.is_empty() {
        let count = counted(gaps.len(), "place");
        say(&format!(
            "{}: {count} outside the subset. A case that reaches one needs `--reference torch`:",
            path.display()
        ));
        gaps.iter().for_each(|gap| say(&format!("  {gap}")));
        say("");
    }
}
