//! What a case's graph shows before any tensor is computed.

use super::programs::{program, program_on};
use crate::check::trial::Trial;
use crate::check::verdict::{Mismatch, Role, Standard};
use crate::script::{Invocation, PASSES, Program, Shapes, depends_on_data};
use crate::side::{Build, Call};
use crate::spec::Case;
use crate::value::{Answer, State, Value};

/// With placeholders for its state, unless a constructor reads a tensor's elements.
pub(super) fn outlined(case: &Case, build: &Build) -> Answer<Program> {
    match program_on(&mut Shapes(build.dtype), case, build) {
        Err(fault) if depends_on_data(&fault) && build.args.tensors().is_empty() => program(case, build),
        outlined => outlined,
    }
}

pub(super) fn invocation(call: &Call) -> Invocation<'_> {
    Invocation { path: &call.path, args: &call.args, mode: call.mode, trace: false }
}

pub(crate) fn inferred_output(case: &Case, trial: &Trial, step: usize) -> Answer<Value> {
    let mut program = outlined(case, &trial.for_reference().build)?;
    let mut infer =
        |_, step: &crate::check::trial::Step| program.infer(&invocation(&step.call), trial.build.dtype);
    trial.steps[..=step].iter().try_fold(Value::None, &mut infer)
}

pub(crate) fn inferred_state(case: &Case, build: &Build) -> Answer<State> {
    if case.script.is_none() {
        return Ok(State::new());
    }
    program_on(&mut Shapes(build.dtype), case, build)?.state()
}

/// Holds the optimised graph against `expect.nodes`.
pub(crate) fn nodes_mismatch(case: &Case, trial: &Trial) -> Answer<Option<Mismatch>> {
    let Some(wanted) = &case.expect.nodes else { return Ok(None) };
    let call = invocation(&trial.steps[0].call);
    let found = outlined(case, &trial.build)?.optimised(&call, &PASSES)?.operations(call.path)?;
    let mut rest = found.iter();
    // `add` also stands for `add_`.
    let missing = wanted
        .value
        .iter()
        .position(|name| !rest.any(|other| name == other || name == other.trim_end_matches('_')));
    Ok(missing.map(|place| {
        let after = wanted.value[..place].last().map_or(String::new(), |before| format!(" after `{before}`"));
        let shown = found[..found.len().min(60)].join(", ") + if found.len() > 60 { ", ..." } else { "" };
        let sentence =
            format!("the optimised graph has no `{}`{after}; it holds {shown}", wanted.value[place]);
        Mismatch::stated("nodes", Role::Reference, Standard::Expectation, sentence)
    }))
}
