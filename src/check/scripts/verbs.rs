//! What `nnparity graph` and `nnparity export` make of a case.

use super::inference::{invocation, outlined};
use super::programs::{program, saved};
use crate::check::draw::{Seed, draw_state};
use crate::check::trial::Trial;
use crate::script::depends_on_data;
use crate::side::Build;
use crate::spec::Case;
use crate::value::{Answer, Fault};

/// The case's graph after these passes, and what is wrong with its shapes if anything is.
pub(crate) fn listing(case: &Case, trial: &Trial, passes: &[&str]) -> Answer<(String, Option<Fault>)> {
    let (program, call) = (outlined(case, &trial.build)?, invocation(&trial.steps[0].call));
    let inlined = passes.contains(&"inline");
    let called = if inlined { String::new() } else { program.fresh_listing() };
    let (text, stopped) = program.optimised(&call, passes)?.listing(&call, trial.build.dtype)?;
    Ok((text + &called, stopped.filter(|fault| !depends_on_data(fault) && !case.raises)))
}

/// The case's module with the state that the case asks for, as a file's contents.
pub(crate) fn export(case: &Case, trial: Trial, seed: Seed) -> Answer<Vec<u8>> {
    let built = program(case, &trial.build)?.state()?;
    let state = draw_state(case, Some(built), trial.build.dtype, seed)?;
    Ok(saved(case, &Build { state, ..trial.build })?.to_bytes())
}
