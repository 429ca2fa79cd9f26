//! Runs one trial on one side.

mod folding;
mod greedy;
mod placeholders;
mod results;
mod run;
mod sequence;
mod session;
mod state_map;
mod taps;

pub(crate) use folding::sign;
pub(crate) use greedy::BEST;
pub(crate) use results::{Results, Stage, StepResults, sum_of_gradients};
pub(crate) use session::Session;
#[cfg(feature = "cli")]
pub(crate) use session::calls_of_subject;
pub(crate) use taps::{split_name, tap_tensors, with_batch_axis_as_in};
