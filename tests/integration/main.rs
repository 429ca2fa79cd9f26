//! Tests of the built command, one module for each topic.

mod architecture;
mod c_kernel;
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
mod mutation;
mod nothing_compared;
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
mod summary;
mod support;
mod sweep;
mod taps;
