//! Finding spec files and reading them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use walkdir::{DirEntry, WalkDir};

use super::{Case, Problem, Source, document, text};

/// A spec that has been found and not yet read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SpecFile {
    pub path: PathBuf,
    /// What its tests' names start with.
    pub name: String,
    /// The contents, if they are not on disk.
    contents: Option<Cow<'static, [u8]>>,
}

/// All that a file holds. Its sound cases are there even if others have errors.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub cases: Vec<Case>,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl SpecFile {
    /// A spec that is held in memory. Paths in it are relative to `path`.
    pub fn in_memory(path: impl Into<PathBuf>, name: &str, contents: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { path: path.into(), name: name.to_owned(), contents: Some(contents.into()) }
    }

    pub fn read(&self) -> Reading {
        match self.source() {
            Ok(source) => document::read(&source),
            Err(problem) => Reading { errors: vec![problem], ..Reading::default() },
        }
    }

    pub(super) fn source(&self) -> Result<Arc<Source>, Problem> {
        let source = |text| {
            Arc::new(Source {
                path: self.path.clone(),
                name: self.name.clone(),
                text,
                line_starts: OnceLock::new(),
            })
        };
        let bytes = self.bytes().map_err(|error| (None, format!("cannot read the file: {error}")));
        let text = bytes.and_then(|bytes| text::decode(&bytes));
        text.map(source).map_err(|(line, message)| Problem { source: source(String::new()), line, message })
    }

    fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        if let Some(contents) = &self.contents {
            return Ok(Cow::Borrowed(contents));
        }
        let mut bytes = Vec::new();
        File::open(&self.path)?.take(text::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The given files, and the specs in the given folders, each folder's in order of name.
pub(crate) fn discover(paths: &[PathBuf]) -> Result<Vec<SpecFile>, String> {
    let mut files = Vec::new();
    for path in paths {
        let metadata = path.metadata().map_err(|error| format!("{}: {error}", path.display()))?;
        if metadata.is_dir() {
            files.extend(search(path)?);
        } else {
            files.push(on_disk(path, path.parent().unwrap_or(path)));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    let mut names = HashMap::new();
    for SpecFile { path, name, .. } in &files {
        if let Some(other) = names.insert(name, path) {
            return Err(format!(
                "{} and {} would both name their tests `{name}::...`; rename one, or give a folder that \
                 holds both",
                other.display(),
                path.display()
            ));
        }
    }
    Ok(files)
}

fn search(folder: &Path) -> Result<Vec<SpecFile>, String> {
    // Editors and archivers leave hidden files that end in `.yaml` too.
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || entry.file_name().as_encoded_bytes()[0] != b'.';
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_yaml(entry.path()) => {
                files.push(on_disk(entry.path(), folder));
            }
            Err(error) if error.loop_ancestor().is_some() => {}
            // A dangling link matters only if it stood for a spec.
            Err(error) if error.path().is_none_or(|path| is_yaml(path) || path.exists()) => {
                return Err(error.to_string());
            }
            _ => {}
        }
    }
    if files.is_empty() {
        return Err(format!("{}: no cases: the folder holds no .yaml or .yml file", folder.display()));
    }
    Ok(files)
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

fn name_below(path: &Path, folder: &Path) -> String {
    let below = path.strip_prefix(folder).unwrap_or(path).with_extension("");
    below.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub(super) fn on_disk(path: &Path, folder: &Path) -> SpecFile {
    SpecFile { path: path.to_owned(), name: name_below(path, folder), contents: None }
}

/// The suite that ships in the crate.
pub(crate) fn bundled() -> Vec<SpecFile> {
    // Dev builds do not watch the specs, so what they packed may be out of date.
    if cfg!(specs_from_disk)
        && let Ok(mut files) = search(&Path::new(env!("CARGO_MANIFEST_DIR")).join("specs"))
    {
        files.retain(|file| !file.name.starts_with("harness/"));
        return files;
    }
    packed()
}

/// The spec of the models whose recordings ship in the crate.
pub(crate) fn bundled_models() -> SpecFile {
    SpecFile::in_memory("models/models.yaml", "bundled/models", include_bytes!("../../models/models.yaml"))
}

/// The suite as the build script packed it.
pub(super) fn packed() -> Vec<SpecFile> {
    let pack = include_str!(concat!(env!("OUT_DIR"), "/suite.pack"));
    let parts: Vec<&str> = pack.split_terminator('\0').collect();
    let file = |&[path, text]: &[&'static str; 2]| {
        SpecFile::in_memory(path, &name_below(Path::new(path), Path::new("specs")), text.as_bytes())
    };
    parts.as_chunks().0.iter().map(file).collect()
}
