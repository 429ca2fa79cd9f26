//! Under GitHub Actions, failures annotate their spec's line.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Report, console, plain};

/// GitHub shows no more errors for a step, and each repeats a message in the log.
const MOST: usize = 10;
static WRITTEN: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn annotate_failures(report: &Report) {
    for row in report.rows.iter().filter(|row| row.fails) {
        let place = Some((Path::new(&row.file), row.line)).filter(|_| !row.bundled);
        annotate(place, &format!("{}: {}", row.status.name(), row.name), &row.message);
    }
}

#[cfg(feature = "cli")]
pub(crate) fn annotate_problem(problem: &crate::spec::Problem) {
    annotate(Some((&problem.source.path, problem.line.unwrap_or(1))), "invalid spec", &problem.message);
}

/// GitHub reads both streams; standard output stays free for names and JSON.
fn annotate(place: Option<(&Path, usize)>, title: &str, message: &str) {
    if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
        && WRITTEN.fetch_add(1, Ordering::Relaxed) < MOST
    {
        let place = place.map(|(file, line)| format!("file={},line={line},", property(&in_repository(file))));
        console::print_aside(&format!(
            "::error {}title={}::{}",
            place.unwrap_or_default(),
            property(title),
            data(message)
        ));
    }
}

/// GitHub takes paths from the repository's root, but cargo runs tests in the package's.
fn in_repository(file: &Path) -> String {
    let below_root = || {
        let root = PathBuf::from(env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
        Some(file.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned())
    };
    below_root().as_deref().unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn data(text: &str) -> String {
    plain(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
