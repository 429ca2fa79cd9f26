//! Resolves a case, draws its tensors, runs both sides and compares their results.

mod compare;
mod draw;
mod dump;
mod engine;
mod evidence;
mod gradcheck;
mod judge;
mod known;
mod random;
mod recording;
mod resolve;
mod run;
mod scripts;
mod settle;
mod spread;
mod state_map;
mod taps;
mod trial;
mod verdict;

pub(crate) use compare::{Difference, Elements, Measure, noise_factors, time_rules};
pub(crate) use draw::Seed;
pub(crate) use dump::file_stem;
pub(crate) use engine::{Engine, Settings};
pub(crate) use evidence::{Evidence, traced};
pub(crate) use gradcheck::{Slope, beyond_differences};
pub(crate) use judge::judge;
pub(crate) use known::Known;
pub(crate) use recording::Renew;
pub(crate) use resolve::{catalog_entry, outline};
pub(crate) use run::{Results, StepResults, run};
pub(crate) use settle::{Outcome, Party};
pub(crate) use state_map::{run_subject, run_subject_with};
pub(crate) use taps::{split_name, tap_tensors, with_batch_axis_as_in};
pub(crate) use trial::{Step, Trial};
pub(crate) use verdict::{Mismatch, Role, Standard, Status, Verdict};
