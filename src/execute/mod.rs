//! Runs one trial on one side.

mod results;
mod run;
mod session;
mod state_map;
mod taps;

pub(crate) use results::{Results, Stage, StepResults, sum_of_gradients};
pub(crate) use session::Session;
pub(crate) use taps::{split_name, tap_tensors, with_batch_axis_as_in};
