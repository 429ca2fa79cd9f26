//! From a case to its program.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use crate::check::resolve::names_used;
use crate::script::{Backend, Program, Saved, Script, defined_names};
use crate::side::{Build, Executor, RustSide};
use crate::spec::Case;
use crate::value::{Answer, DType, Kind, Map, Value};

/// A case is built many times over, and compiling its script takes longer than running it.
struct Recent<K, V>(RefCell<VecDeque<(K, V)>>);

impl<K: PartialEq, V: Clone> Recent<K, V> {
    const fn new() -> Self {
        Self(RefCell::new(VecDeque::new()))
    }

    fn get_or(&self, key: K, make: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().iter().find(|(other, _)| *other == key).map(|(_, value)| value.clone());
        known.unwrap_or_else(|| {
            let (value, mut entries) = (make(), self.0.borrow_mut());
            entries.truncate(3);
            entries.push_front((key, value.clone()));
            value
        })
    }
}

thread_local! {
    static DEFINED: Recent<PathBuf, Option<Vec<String>>> = const { Recent::new() };
    static PROGRAMS: Recent<(Option<PathBuf>, Build, bool), Answer<Program>> = const { Recent::new() };
}

/// Whether the script defines the case's module or one inside it, and not only its `*_fn` functions.
pub(crate) fn is_scripts_own(case: &Case) -> bool {
    names_in_script(case).is_none_or(|own| names_used(case).iter().any(|(_, name)| own.contains(&name.value)))
}

/// What the case's script defines. `None` if it could be anything.
pub(crate) fn names_in_script(case: &Case) -> Option<Vec<String>> {
    let Some(path) = script_of(case) else { return Some(Vec::new()) };
    let read = || defined_names(&crate::spec::plain_text(&std::fs::read(path).ok()?).ok()?);
    DEFINED.with(|recent| recent.get_or(path.to_owned(), read))
}

fn script_of(case: &Case) -> Option<&Path> {
    case.script.as_ref().map(|script| script.value.as_path())
}

pub(super) fn program_on(backend: &mut dyn Backend, case: &Case, build: &Build) -> Answer<Program> {
    let seed = if backend.computes() { build.seed } else { 0 };
    let file = case.load.as_ref().map(|file| file.value.clone());
    let key = (file.clone(), Build { state: None, seed, ..build.clone() }, backend.computes());
    let make = || match file {
        Some(file) => Saved::read(&file)?.program_in(build.dtype),
        None => {
            Script::open(script_of(case), build.dtype, backend)?.build(build.kind, &build.name, &build.args)
        }
    };
    // Comparing tensors would cost more than it saves, most of all for huge placeholders.
    if build.args.tensors().is_empty() { PROGRAMS.with(|recent| recent.get_or(key, make)) } else { make() }
}

/// With the state that it is built with; the built-in Rust modules do a constructor's tensor work.
pub(super) fn program(case: &Case, build: &Build) -> Answer<Program> {
    program_on(&mut Executor::for_construction(&mut RustSide::default(), build), case, build)
}

/// Runs one of the `*_fn` keys without Python.
pub(crate) fn evaluate(case: &Case, function: &str, dtype: DType, seed: u64) -> Answer<Value> {
    let (side, build) =
        (&mut RustSide::default(), Build { seed, ..Build::new(Kind::Function, function, dtype) });
    Script::open(script_of(case), dtype, &mut Executor::for_construction(side, &build))?.evaluate(function)
}

/// The module of a build, with the build's state if it has any.
pub(super) fn saved(case: &Case, build: &Build) -> Answer<Saved> {
    let mut program = program(case, build)?;
    build.state.iter().try_for_each(|state| program.set_state(state))?;
    let lowered = case.lower.iter().map(|lower| (lower.value.at.clone(), lower.value.compile_spec.clone()));
    let compile_specs: Map<_> = lowered.collect();
    Ok(Saved { name: build.name.clone(), dtype: build.dtype, program: program.pruned(), compile_specs })
}
