//! Finds a side by its name, among the registered ones and a table of the built-in kinds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::files::FilesSide;
use super::library::LibrarySide;
use super::{RustSide, Side, WithGraphs, python, worker};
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
}

/// A built-in kind of side. Opening, the help text and suggestions all follow from [`KINDS`].
struct SideKind {
    /// How users write it: a name, or a scheme with a colon and a placeholder for the path.
    usage: &'static str,
    /// A path with one of these extensions was probably meant for this kind.
    extensions: &'static [&'static str],
    /// Makes the opener from the path, which is empty for a kind that has none. This is `None` for stored
    /// results, which run nothing and so can only be the reference.
    opener: Option<fn(PathBuf) -> Opener>,
}

const KINDS: [SideKind; 9] = [
    SideKind { usage: "rust", extensions: &[], opener: Some(|_| built_in_rust()) },
    SideKind { usage: "native", extensions: &[], opener: Some(|_| Opener::rust(LibrarySide::native)) },
    SideKind {
        usage: "torch",
        extensions: &[],
        opener: Some(|_| Opener::program(|| python::command("torch", None))),
    },
    SideKind {
        usage: "torch:FILE.py",
        extensions: &[],
        opener: Some(|path| Opener::program(move || python::command("torch", Some(&path)))),
    },
    SideKind {
        usage: "python:FILE.py",
        extensions: &["py"],
        opener: Some(|path| Opener::program(move || python::command("python", Some(&path)))),
    },
    SideKind {
        usage: "lib:PATH",
        extensions: &["so", "dylib"],
        opener: Some(|path| Opener::rust(move || LibrarySide::open(&path))),
    },
    SideKind {
        usage: "onnx:FILE.onnx",
        extensions: &["onnx"],
        opener: Some(|path| Opener::program(move || python::command("onnx", Some(&path)))),
    },
    SideKind {
        usage: "files:DIR",
        extensions: &[],
        opener: Some(|path| Opener::rust(move || FilesSide::open(&path))),
    },
    SideKind { usage: "recording:DIR", extensions: &[], opener: None },
];

fn built_in_rust() -> Opener {
    if cfg!(feature = "script") {
        Opener::rust(|| Ok(WithGraphs::new(RustSide::default())))
    } else {
        Opener::rust(|| Ok(RustSide::default()))
    }
}

/// Splits a side's name into its scheme, with the colon if there is one, and its path.
fn split(name: &str) -> (&str, &str) {
    name.split_at(name.find(':').map_or(name.len(), |colon| colon + 1))
}

impl Opener {
    fn rust<S: Side + 'static>(open: impl Fn() -> Answer<S> + Send + Sync + 'static) -> Self {
        Self::Rust(Box::new(move || Ok(Box::new(open()?))))
    }

    fn program(command: impl Fn() -> Result<Command, String> + Send + Sync + 'static) -> Self {
        Self::Program(Box::new(move || command().map_err(Fault::broke)))
    }
}

impl Sides {
    /// The help text of the option that names the subject.
    pub fn subject_help() -> String {
        format!("The side under test: {} [default: rust]", usages(|kind| kind.opener.is_some()))
    }

    /// The help text of the option that names the reference.
    pub fn reference_help() -> String {
        let stored = usages(|kind| kind.opener.is_none());
        format!("The side that it is held against: one of those, or {stored} [default: native]")
    }

    /// Adds a side, or replaces the one with this name. Each worker calls `factory` once.
    pub fn register(&mut self, name: &str, factory: Arc<dyn Fn() -> Box<dyn Side> + Send + Sync>) {
        self.registered.insert(name.to_owned(), factory);
    }

    /// The names of the registered sides, and of the built-in kinds without their paths.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let built_in = KINDS.iter().map(|kind| split(kind.usage).0.trim_end_matches(':'));
        self.registered.keys().map(String::as_str).chain(built_in)
    }

    /// Call this first in `main`, before any thread starts and once every side is registered.
    ///
    /// A worker is the same program run again. In one, this serves a side and never returns.
    pub fn serve_if_worker(&self) {
        worker::serve_if_worker(&|name| match self.opener(name)? {
            Opener::Rust(open) => open(),
            Opener::Program(_) => Err(Fault::broke(format_args!("`{name}` is a program of its own"))),
        });
    }

    pub(super) fn opener(&self, name: &str) -> Answer<Opener> {
        if let Some(factory) = self.registered.get(name).cloned() {
            return Ok(Opener::Rust(Box::new(move || Ok(factory()))));
        }
        let (scheme, path) = split(name);
        if scheme.ends_with(':') && path.is_empty() {
            return Err(Fault::broke("a path must follow the colon"));
        }
        let kind =
            KINDS.iter().find(|kind| split(kind.usage).0 == scheme).ok_or_else(|| self.unknown(name))?;
        let runs_nothing = || {
            let noun = scheme.trim_end_matches(':');
            Fault::broke(format_args!("a {noun} can only be the reference of a run, as it runs nothing"))
        };
        Ok(kind.opener.ok_or_else(runs_nothing)?(path.into()))
    }

    fn unknown(&self, name: &str) -> Fault {
        let built_in = KINDS.iter().map(|kind| kind.usage);
        let known: Vec<_> = self.registered.keys().map(String::as_str).chain(built_in).collect();
        let path = name.split_once(':').map_or(name, |(_, path)| path);
        let extension = Path::new(path).extension().unwrap_or_default();
        let hint = match KINDS.iter().find(|kind| kind.extensions.iter().any(|own| extension == *own)) {
            Some(kind) => format!("; did you mean `{}{path}`?", split(kind.usage).0),
            None => did_you_mean(name, known.iter().copied()),
        };
        Fault::broke(format_args!("there is no such side (there are {}){hint}", known.join(", ")))
    }
}

fn usages(is_wanted: fn(&SideKind) -> bool) -> String {
    KINDS.iter().filter(|kind| is_wanted(kind)).map(|kind| kind.usage).collect::<Vec<_>>().join(", ")
}
