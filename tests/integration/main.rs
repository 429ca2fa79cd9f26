//! Tests of the built command, one module for each topic.

mod architecture;
mod c_kernel;
mod checkpoints;
mod command;
#[path = "../fixtures/sides/compile.rs"]
mod compile;
mod exactness;
mod faulty;
mod init;
mod isolation;
mod known;
mod lowering;
mod manual;
mod messages;
mod missing_arguments;
mod models;
mod mutation;
mod nothing_compared;
mod python;
mod pytorch;
mod pytorch_modules;
mod pytorch_recordings;
mod recordings;
mod released;
mod reports;
mod safe_files;
mod safe_text;
mod scripts;
mod sharing;
mod steps;
mod summary;
mod support;
mod sweep;
mod taps;
