//! The entry point for a `harness = false` test.

mod arguments;
mod libtest;
mod nextest;
#[cfg(test)]
mod tests;
mod trials;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use crate::runner::Defaults;
use crate::side::Side;

/// Says which sides and specs to run, and runs them as tests or as a command.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     nnparity::Harness::new().specs("specs").test()
/// }
/// ```
///
/// Each side runs in a worker process, which is this program run again. So build the harness first
/// thing in `main`, and give the test target `harness = false`.
#[derive(Clone, Default)]
#[must_use]
pub struct Harness {
    pub(crate) defaults: Defaults,
}

impl Harness {
    /// Compares `rust` with `native`, on `./specs` if it exists and else on the bundled suite.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers a side that `--subject NAME` and `--reference NAME` can choose.
    pub fn side<S: Side + 'static>(
        mut self,
        name: &str,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        self.defaults.sides.register(name, Arc::new(move || Box::new(make())));
        self
    }

    /// Registers a side and makes it the subject.
    pub fn subject<S: Side + 'static>(
        self,
        name: &str,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        self.side(name, make).subject_named(name)
    }

    /// Registers a side and makes it the reference.
    pub fn reference<S: Side + 'static>(
        self,
        name: &str,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        self.side(name, make).reference_named(name)
    }

    /// Chooses the subject as `--subject` does: `native`, `lib:PATH` and so on.
    pub fn subject_named(mut self, side: &str) -> Self {
        side.clone_into(&mut self.defaults.subject);
        self
    }

    /// Chooses the reference as `--reference` does: `torch`, `recording:DIR` and so on.
    pub fn reference_named(mut self, side: &str) -> Self {
        side.clone_into(&mut self.defaults.reference);
        self
    }

    /// Makes a shared library that implements the C ABI the reference.
    pub fn reference_library(self, path: impl AsRef<Path>) -> Self {
        self.reference_named(&format!("lib:{}", path.as_ref().display()))
    }

    /// Adds a spec, or a folder of them. Under `cargo test`, paths start at the package's root.
    pub fn specs(mut self, path: impl Into<PathBuf>) -> Self {
        self.defaults.specs.push(path.into());
        self
    }

    /// Adds the suite that ships in this crate. Cases that a side does not offer are ignored. Beside
    /// other specs, its tests' names start with `bundled/`.
    pub fn bundled(mut self) -> Self {
        self.defaults.bundled = true;
        self
    }

    /// Adds the recorded miniatures of whole models that ship in this crate, for each model type that the subject
    /// offers. They need no Python.
    pub fn models(mut self) -> Self {
        self.defaults.models = true;
        self
    }

    /// Excuses the differences that a file lists, unless `--known` names another.
    pub fn known(mut self, path: impl Into<PathBuf>) -> Self {
        self.defaults.known = Some(path.into());
        self
    }

    /// Runs each case as a test, taking libtest's arguments and the `NNPARITY_*` variables.
    pub fn test(self) -> ExitCode {
        self.defaults.sides.serve_if_worker();
        libtest::main(&self.defaults)
    }
}
