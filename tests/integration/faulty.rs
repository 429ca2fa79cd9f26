//! Cases for `faulty.c`, a library that commits the fault that a case names.

use crate::compile::{Library, library};
use crate::support::Project;

pub fn faulty(flags: &[&str]) -> Library {
    library("tests/fixtures/sides/faulty.c", flags)
}

/// A folder whose `specs/f.yaml` has one case for each fault, named after it.
pub fn project(faults: &[&str]) -> Project {
    let case = |fault| format!("  - {{fullname: {fault}, constructor_args: {{fault: {fault}}}}}\n");
    let cases: String = faults.iter().map(case).collect();
    Project::with(&[(
        "specs/f.yaml",
        &format!("defaults: {{module_name: Faulty, input_size: [3]}}\ncases:\n{cases}"),
    )])
}

/// The faulty library and a sound one.
pub struct Pair(pub Library, pub Library);

impl Pair {
    pub fn new() -> Self {
        Self(faulty(&[]), faulty(&["-DSOUND"]))
    }

    /// The words that run them against each other, one case at a time.
    pub fn run(&self) -> String {
        format!("run --jobs 1 --subject {} --reference {}", self.0.side, self.1.side)
    }
}

pub fn statuses(cases: &[serde_json::Value]) -> Vec<&str> {
    cases.iter().map(|case| case["status"].as_str().unwrap()).collect()
}
