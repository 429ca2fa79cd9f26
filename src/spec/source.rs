//! A spec's text, and messages that point into it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug, PartialEq)]
pub(crate) struct Source {
    /// As the user would type it.
    pub path: PathBuf,
    /// What its tests' names start with: the path below the folder given, without the extension.
    pub name: String,
    pub text: String,
}

/// A refusal or a warning. It is displayed as `FILE:LINE: message`, then the line itself.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub source: Arc<Source>,
    /// From 1; `None` if it is about the whole file.
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn at(source: &Arc<Source>, line: usize, message: impl fmt::Display) -> Self {
        Self { source: source.clone(), line: Some(line), message: message.to_string() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.source.path.display(), self.message)
    }
}
