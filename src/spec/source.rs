//! A spec's text, and messages that point into it.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// How many characters of a line are shown.
const MAX_SHOWN: usize = 160;

#[derive(Debug)]
pub(crate) struct Source {
    /// As the user would type it.
    pub path: PathBuf,
    /// What its tests' names start with: the path below the folder given, without the extension.
    pub name: String,
    pub text: String,
    /// Where each line starts in `text`. It is worked out for the first message that shows a line.
    pub(super) line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Lines count from 1.
    fn line(&self, number: usize) -> Option<&str> {
        let later_starts = || self.text.match_indices('\n').map(|(end, _)| end + 1);
        let starts = self.line_starts.get_or_init(|| [0].into_iter().chain(later_starts()).collect());
        self.text[*starts.get(number.checked_sub(1)?)?..].lines().next()
    }
}

/// A refusal or a warning. It is displayed as `FILE:LINE: message`, then the line itself.
#[derive(Clone, Debug)]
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
        write!(f, "{}{line}: {}", self.source.path.display(), self.message)?;
        self.snippet().map_or(Ok(()), |snippet| write!(f, "\n{snippet}"))
    }
}

impl Problem {
    /// The line, with what the message quotes from it underlined, or else all of it.
    fn snippet(&self) -> Option<String> {
        let number = self.line?;
        let line = self.source.line(number)?.trim_end();
        let mut quoted = self.message.split('`').skip(1).step_by(2).filter(|word| !word.is_empty());
        let found = quoted.find_map(|word| line.find(word).map(|start| start..start + word.len()));
        let span = found.unwrap_or(line.len() - line.trim_start().len()..line.len());
        if span.is_empty() {
            return None;
        }
        let floor = |at: usize| (0..=at).rfind(|&at| line.is_char_boundary(at)).unwrap_or(0);
        let start = if span.end <= MAX_SHOWN { 0 } else { floor(span.start.saturating_sub(40)) };
        let end = floor(start + MAX_SHOWN);
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let (before, after) = (dots(start > 0), dots(end < line.len()));
        let shown = format!("{before}{}{after}", &line[start..end]);
        let span = span.start - start + before.len()..span.end.min(end) - start + before.len();
        let snippet =
            Snippet::source(shown).line_start(number).annotation(AnnotationKind::Primary.span(span));
        let report = [Group::with_level(Level::ERROR).element(snippet)];
        Some(Renderer::plain().term_width(2 * MAX_SHOWN).render(&report))
    }
}
