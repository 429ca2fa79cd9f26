//! Resolves a case, draws its tensors, runs both sides and compares their results.

mod compare;
mod draw;
mod dump;
mod engine;
mod evidence;
mod judge;
mod known;
mod random;
mod recording;
mod resolve;
mod run;
mod settle;
mod state_map;
mod trial;
mod verdict;

pub(crate) use compare::{Difference, Elements, Measure};
pub(crate) use dump::file_stem;
pub(crate) use engine::{Engine, Settings};
pub(crate) use known::Known;
pub(crate) use recording::{Recordings, Renew};
pub(crate) use verdict::{Mismatch, Role, Standard, Status, Verdict};
