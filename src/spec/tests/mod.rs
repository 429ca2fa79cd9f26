mod finding;
mod meaning;
mod properties;
mod refusals;
#[cfg(feature = "cli")]
mod schema;

use super::{Case, Reading, SpecFile};

fn read(contents: impl AsRef<[u8]>) -> Reading {
    SpecFile::in_memory("folder/spec.yaml", "spec", contents.as_ref().to_vec()).read()
}

#[track_caller]
fn cases(contents: impl AsRef<[u8]>) -> Vec<Case> {
    let reading = read(contents);
    assert!(reading.errors.is_empty(), "{}", reading.errors[0]);
    reading.cases
}

/// Each case's name and all that it asks of the reference.
#[track_caller]
fn meanings(contents: impl AsRef<[u8]>) -> Vec<String> {
    cases(contents).iter().map(|case| format!("{}\n{}", case.name, case.definition)).collect()
}

/// A file with one ReLU case, whose further keys start on line 2.
fn relu_with(keys: &str) -> String {
    format!("- module_name: ReLU\n  {}\n", keys.replace('\n', "\n  "))
}
