//! All printing. Text is made [`plain`] on its way out, and a failed write neither panics nor ends the run.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::sync::OnceLock;

use super::plain;

/// The first error in writing to standard output.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

/// Prints a line on standard output.
pub(crate) fn say(text: &str) {
    print(plain(text) + "\n");
}

/// Prints what is known to be safe, such as plain text with colours added, as it arrives.
pub(crate) fn relay(mut source: impl Read) {
    let mut piece = [0; 4096];
    while let Ok(length @ 1..) = source.read(&mut piece) {
        print(&piece[..length]);
    }
}

pub(crate) fn print(safe: impl AsRef<[u8]>) {
    let mut out = io::stdout().lock();
    note_outcome(out.write_all(safe.as_ref()).and_then(|()| out.flush()));
}

/// Keeps the error of a write to standard output. A closed pipe, as in `nnparity list | head`, is no error.
pub(crate) fn note_outcome(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        LOST_OUTPUT.get_or_init(|| error);
    }
}

/// Whether all was printed. If not, this says so on standard error.
pub(crate) fn all_printed() -> bool {
    LOST_OUTPUT.get().inspect(|lost| error(format_args!("cannot write to standard output: {lost}"))).is_none()
}

pub(crate) fn error(text: impl Display) {
    print_aside(&plain(&format!("error: {text}")));
}

pub(crate) fn warning(text: impl Display) {
    print_aside(&plain(&format!("warning: {text}")));
}

/// Prints a line that is known to be safe on standard error. If that fails, there is nowhere to say so.
pub(crate) fn print_aside(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
