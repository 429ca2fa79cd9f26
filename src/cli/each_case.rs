//! `nnparity graph`, `export` and `emit`, which each make something of every case

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::selection::Selection;
use super::{Ending, say};
use crate::engine::Engine;
use crate::report::console;
use crate::runner::Defaults;
use crate::script::PASSES;
use crate::spec::Case;
use crate::value::files::{file_stem, short_file_stem};
use crate::value::{Answer, FaultKind, did_you_mean, files};

/// Reads `--passes`.
pub(super) fn passes(names: &str) -> Result<Vec<&str>, String> {
    let chosen: Vec<_> = match names {
        "all" => PASSES.into(),
        "none" | "" => Vec::new(),
        _ => names.split(',').map(str::trim).collect(),
    };
    match chosen.iter().find(|name| !PASSES.contains(name)) {
        Some(name) => Err(format!(
            "there is no pass `{name}` (there are {}){}",
            PASSES.join(", "),
            did_you_mean(name, PASSES)
        )),
        None => Ok(chosen),
    }
}

pub(super) fn graph(defaults: &Defaults, selection: &Selection, passes: &[&str]) -> Ending {
    each_case(defaults, selection, &|engine, case| {
        let (text, wrong) = engine.listing(case, passes)?;
        say(&format!("# {}\n{text}", case.test_name()));
        wrong.map_or(Ok(()), Err)
    })
}

pub(super) fn export(defaults: &Defaults, selection: &Selection, folder: &Path) -> Ending {
    fs::create_dir_all(folder)
        .and_then(|()| files::remove_unfinished(folder))
        .map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
    let taken = RefCell::new(HashSet::new());
    each_case(defaults, selection, &|engine, case| {
        // People write these names into specs and programs, so they are short unless two would be equal.
        let short = short_file_stem(&case.test_name());
        let is_free = taken.borrow_mut().insert(short.to_lowercase());
        let path = folder.join(if is_free { short } else { file_stem(&case.test_name()) } + ".nnp");
        let bytes = engine.export(case)?;
        files::write_whole(&path, |out| out.write_all(&bytes))?;
        say(&path.display().to_string());
        Ok(())
    })
}

pub(super) fn emit(defaults: &Defaults, mut selection: Selection, folder: &Path) -> Ending {
    fs::create_dir_all(folder).map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
    // The cases must be planned as they will be when the answers are judged.
    selection.options.subject = Some(format!("files:{}", folder.display()));
    each_case(defaults, &selection, &|engine, case| {
        match engine.emit(case, folder) {
            Err(fault) if fault.kind == FaultKind::Unsupported => {
                console::warning(format_args!("{} is left out: {fault}", case.test_name()))
            }
            folders => folders?.iter().for_each(|folder| say(&folder.display().to_string())),
        }
        Ok(())
    })
}

fn each_case(
    defaults: &Defaults,
    selection: &Selection,
    work: &dyn Fn(&Engine, &Case) -> Answer<()>,
) -> Ending {
    let mut chosen = selection.read(defaults)?;
    let runner = selection.runner(defaults, &chosen)?;
    chosen.cases.retain(|(case, _)| case.skip.is_none());
    for (case, _) in &chosen.cases {
        chosen.errors.extend(runner.engine.inspect(case).errors);
    }
    chosen.refuse()?;
    let failed = chosen.cases.iter().filter(|(case, _)| {
        let place = format!("{}:{}: {}", case.source.path.display(), case.line, case.name);
        work(&runner.engine, case)
            .inspect_err(|fault| console::error(format_args!("{place}: {fault}")))
            .is_err()
    });
    let failed = failed.count();
    if chosen.cases.is_empty() {
        console::error("no case was chosen");
    }
    Ok(failed == 0 && !chosen.cases.is_empty())
}
