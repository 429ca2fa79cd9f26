//! A case's module as a graph: compiled from its script or the catalog, or loaded from a file.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{Target, Trial};
use crate::catalog::Entry;
use crate::script::{
    Backend, Invocation, PASSES, Program, Saved, Script, Shapes, defined_names, depends_on_data,
};
use crate::side::{Build, Call, Executor, RustSide};
use crate::value::{Answer, DType, Fault, State, Tensor, Value};

/// The last few results of something slow. A case asks for its graph many times, and compiling a script
/// takes longer than running it.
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

/// What a script defines. `None` if it could be anything.
pub(super) fn names_in_script(script: Option<&Path>) -> Option<Vec<String>> {
    let Some(path) = script else { return Some(Vec::new()) };
    let read = || defined_names(&crate::spec::plain_text(&std::fs::read(path).ok()?).ok()?);
    DEFINED.with(|recent| recent.get_or(path.to_owned(), read))
}

pub(crate) fn invocation(call: &Call) -> Invocation<'_> {
    Invocation { path: &call.path, args: &call.args, mode: call.mode, trace: false }
}

/// A side runs with the types of the state that it is given, whatever the constructor asked for.
fn with_types_of(mut program: Program, build: &Build) -> Answer<Program> {
    let mut state = program.state()?;
    for (name, tensor) in &mut state {
        if let Some(given) = build.state.as_ref().and_then(|given| given.get(name)) {
            *tensor = Tensor::placeholder(given.dtype(), tensor.shape())?;
        }
    }
    program.set_state(&state)?;
    Ok(program)
}

impl Target {
    /// The program with the state that it is built with. The built-in Rust modules do a constructor's
    /// tensor work.
    pub fn program(&self, build: &Build) -> Answer<Program> {
        self.program_on(&mut Executor::for_construction(&mut RustSide::default(), build), build)
    }

    /// The program with placeholders for its state, unless a constructor reads a tensor's elements.
    pub fn outlined(&self, build: &Build) -> Answer<Program> {
        match self.program_on(&mut Shapes(build.dtype), build) {
            Err(fault) if depends_on_data(&fault) && build.args.tensors().is_empty() => self.program(build),
            outlined => outlined,
        }
    }

    fn program_on(&self, backend: &mut dyn Backend, build: &Build) -> Answer<Program> {
        if self.entry.is_some_and(Entry::is_for_training) {
            return Err(Fault::unsupported(format_args!("`{}` has no graph", self.name)));
        }
        let seed = if backend.computes() { build.seed } else { 0 };
        let key = (self.load.clone(), Build { state: None, seed, ..build.clone() }, backend.computes());
        let mut make = || match &self.load {
            Some(file) => Saved::read(file)?.program_in(build.dtype),
            None => {
                let widened = [DType::F32, build.case_dtype.real()];
                let widened = if build.exact { &widened[..] } else { &[] };
                let script = Script::open(self.script.as_deref(), build.dtype, widened, backend)?;
                script.build(build.kind, &build.name, &build.args)
            }
        };
        // Comparing tensors would cost more than it saves, most of all for huge placeholders.
        if build.args.tensors().is_empty() {
            PROGRAMS.with(|recent| recent.get_or(key, make))
        } else {
            make()
        }
    }

    /// Runs one of the `*_fn` keys without Python.
    pub fn evaluate(&self, function: &Build) -> Answer<Value> {
        let side = &mut RustSide::default();
        let backend = &mut Executor::for_construction(side, function);
        Script::open(self.script.as_deref(), function.dtype, &[], backend)?.evaluate(&function.name)
    }

    /// The shapes that the graph gives in each step. A fault stands for the steps after it too.
    pub(super) fn outputs_of_graph(&self, trial: &Trial) -> Vec<Answer<Value>> {
        let build = Build { args: trial.reference_constructor().clone(), ..trial.build.clone() };
        let mut program = self.outlined(&build).and_then(|program| with_types_of(program, &build));
        let each = trial.steps.iter().map(|step| {
            let running = program.as_mut().map_err(|fault| fault.clone())?;
            let output = running.infer(&invocation(&step.call), build.dtype);
            output.inspect_err(|fault| program = Err(fault.clone()))
        });
        each.collect()
    }

    /// The state as placeholders, if the catalog or the graph knows it.
    pub(super) fn inferred_state(&self, build: &Build) -> Option<State> {
        match self.entry {
            Some(entry) => entry.state(&build.args, build.dtype).ok(),
            None if self.has_own_graph() => {
                self.program_on(&mut Shapes(build.dtype), build).ok()?.state().ok()
            }
            None => None,
        }
    }

    /// The names of the operations that are left of the first step after all the passes.
    pub(super) fn operations(&self, trial: &Trial) -> Answer<Vec<String>> {
        let call = invocation(&trial.steps[0].call);
        self.outlined(&trial.build)?.optimised(&call, &PASSES)?.operations(call.path)
    }
}
