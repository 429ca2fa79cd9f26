//! Sides by name.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::library::LibrarySide;
use super::rust::RustSide;
use super::{Side, WithGraphs, torch, worker};
use crate::value::{Answer, Fault, Map, did_you_mean};

/// The sides that a run can name: the built-in ones, and any that are registered.
#[derive(Clone, Default)]
pub(crate) struct Sides {
    registered: Map<Arc<dyn Fn() -> Box<dyn Side> + Send + Sync>>,
}

/// How a side is opened.
pub(super) enum Opener {
    /// In this program, or in a worker that is this program run again.
    Rust(Box<dyn Fn() -> Answer<Box<dyn Side>> + Send + Sync>),
    /// As another program, which speaks the worker protocol itself.
    Program(Box<dyn Fn() -> Answer<Command> + Send + Sync>),
    /// Not at all, for this reason.
    Absent(Fault),
}

impl Sides {
    /// Adds a side, or replaces the one with this name. Each worker calls `factory` once.
    pub fn register(&mut self, name: &str, factory: Arc<dyn Fn() -> Box<dyn Side> + Send + Sync>) {
        self.registered.insert(name.to_owned(), factory);
    }

    /// Call this first in `main`, before any thread starts and once every side is registered.
    ///
    /// A worker is the same program run again. In one, this serves a side and never returns.
    pub fn serve_if_worker(&self) {
        worker::serve_if_worker(&|name| match self.opener(name)? {
            Opener::Rust(open) => open(),
            Opener::Program(_) => Err(Fault::broke(format_args!("`{name}` is a program of its own"))),
            Opener::Absent(why) => Err(why),
        });
    }

    pub(super) fn opener(&self, name: &str) -> Answer<Opener> {
        if let Some(factory) = self.registered.get(name).cloned() {
            return Ok(Opener::Rust(Box::new(move || Ok(factory()))));
        }
        let (scheme, path) = match name.split_once(':') {
            Some((_, "")) => return Err(Fault::broke("a path must follow the colon")),
            Some((scheme, path)) => (scheme, Some(Path::new(path).to_owned())),
            None => (name, None),
        };
        Ok(match (scheme, path) {
            ("rust", None) => Opener::Rust(Box::new(|| Ok(Box::new(WithGraphs::new(RustSide::default()))))),
            ("native", None) => Opener::Rust(Box::new(|| Ok(Box::new(LibrarySide::native()?)))),
            ("lib", Some(path)) => Opener::Rust(Box::new(move || Ok(Box::new(LibrarySide::open(&path)?)))),
            ("torch", prelude) => {
                Opener::Program(Box::new(move || torch::command(prelude.as_deref()).map_err(Fault::broke)))
            }
            ("recording", Some(_)) => {
                return Err(Fault::broke(
                    "a recording can only be the reference of a run, as it runs nothing",
                ));
            }
            _ => return Err(self.unknown(name)),
        })
    }

    fn unknown(&self, name: &str) -> Fault {
        let built_in = ["rust", "native", "torch", "torch:FILE.py", "lib:PATH", "recording:DIR"];
        let known: Vec<_> = self.registered.keys().map(String::as_str).chain(built_in).collect();
        let path = name.split_once(':').map_or(name, |(_, path)| path);
        let hint = match Path::new(path).extension().and_then(|extension| extension.to_str()) {
            Some("so" | "dylib") => format!("; did you mean `lib:{path}`?"),
            Some("py") => format!("; did you mean `torch:{path}`?"),
            _ => did_you_mean(name, known.iter().copied()),
        };
        Fault::broke(format_args!("there is no such side (there are {}){hint}", known.join(", ")))
    }
}
