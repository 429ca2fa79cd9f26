//! The files of a script: the one that a case names, and the neighbours that it imports.

use std::path::{Path, PathBuf};

use super::compile::{compile, imports_in};
use super::graph::Program;
use super::heap::{Item, LIBRARY_NAMESPACE};
use crate::spec::plain_text;
use crate::value::{Answer, Fault, Value};

/// A node's line is its line in its file, plus this for each file before that one. No file has more lines.
pub(super) const LINES_PER_FILE: usize = 1 << 20;
const MAX_FILES: usize = 1000;

#[derive(Clone, Debug, Default)]
pub(crate) struct File {
    /// As messages show it.
    pub name: String,
    /// Where it lies, and what it defines. Only the harness knows these, and only until the module is built.
    pub origin: Option<(PathBuf, Item)>,
}

impl File {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), origin: None }
    }
}

pub(super) fn read_text(path: &Path) -> Answer<String> {
    let bytes =
        std::fs::read(path).map_err(|error| Fault::broke(format_args!("{}: {error}", path.display())))?;
    plain_text(&bytes).map_err(|(line, cause)| {
        Fault::broke(format_args!("{}:{}: {cause}", path.display(), line.unwrap_or(1)))
    })
}

/// The file that an import names, or a folder that has no `__init__.py`. `level` counts its leading dots. An
/// absolute import is looked for beside the script, and then beside the package that holds the script.
fn locate(script: &Path, importer: &Path, level: usize, names: &[&str]) -> Option<PathBuf> {
    let packages = script.ancestors().skip(1).take_while(|folder| folder.join("__init__.py").is_file());
    let folders = match level {
        0 => [script.parent(), packages.last().and_then(Path::parent)],
        _ => [importer.ancestors().nth(level), None],
    };
    folders.into_iter().flatten().find_map(|folder| {
        let stem = names.iter().fold(folder.to_owned(), |path, name| path.join(name));
        let module = Some(stem.with_extension("py")).filter(|file| !names.is_empty() && file != importer);
        let file = [Some(stem.join("__init__.py")), module].into_iter().flatten().find(|file| file.is_file());
        file.or_else(|| stem.is_dir().then_some(stem))
    })
}

/// The real paths of a script and of all the files that its imports lead to, whether those run or not.
pub(crate) fn imported_files(script: &Path) -> Vec<PathBuf> {
    let mut files = indexmap::IndexSet::<PathBuf>::from_iter(script.canonicalize());
    for next in 0..MAX_FILES {
        let Some(importer) = files.get_index(next).cloned() else { break };
        for (level, names) in imports_in(&read_text(&importer).unwrap_or_default()) {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            let steps = usize::from(level == 0)..=names.len();
            let found: Vec<_> =
                steps.filter_map(|count| locate(&files[0], &importer, level, &names[..count])).collect();
            files.extend(found.into_iter().filter(|path| path.is_file()));
        }
    }
    files.into_iter().collect()
}

impl Program {
    /// `file:line`, from a node's line.
    pub(super) fn place(&self, line: usize) -> String {
        let file = self.files.get(line / LINES_PER_FILE).map_or("?", |file| &file.name);
        format!("{file}:{}", line % LINES_PER_FILE)
    }

    pub(super) fn add_namespace(&mut self, file: usize) -> Item {
        self.heap.add_object(&LIBRARY_NAMESPACE, &[("__name__", "".into()), (".file", file.into())])
    }

    /// The operations `locate` and `compile`, or `None` for any other.
    pub(super) fn work_on_files(&mut self, inputs: &[Item]) -> Option<Answer<Item>> {
        match (&**inputs[0].text().ok()?, &inputs[1..]) {
            ("locate", [Item::Int(importer), Item::Int(level), names]) => {
                let names = self.heap.export(names).and_then(|names: Value| names.to::<Vec<String>>());
                Some(names.and_then(|names| self.namespace_of(*importer as usize, *level as usize, &names)))
            }
            ("compile", [Item::Int(file)]) => Some(self.top_level_of(*file as usize)),
            _ => None,
        }
    }

    fn path_of(&self, file: usize) -> Option<&Path> {
        Some(&self.files.get(file)?.origin.as_ref()?.0)
    }

    /// None if the import names nothing of the user's.
    fn namespace_of(&mut self, importer: usize, level: usize, names: &[String]) -> Answer<Item> {
        let (Some(script), Some(importer)) = (self.path_of(0), self.path_of(importer)) else {
            return Ok(Item::None);
        };
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let Some(path) = locate(script, importer, level, &names) else { return Ok(Item::None) };
        let mut known = self.files.iter().filter_map(|file| file.origin.as_ref());
        if let Some((_, namespace)) = known.find(|(other, _)| *other == path) {
            return Ok(namespace.clone());
        }
        if self.files.len() == MAX_FILES {
            return Err(Fault::unsupported("the imports are past the limit of 1,000 files"));
        }
        let mut folders = script.ancestors().skip(1).enumerate();
        let name = folders.find_map(|(up, folder)| {
            Some("../".repeat(up) + &path.strip_prefix(folder).ok()?.to_string_lossy())
        });
        let namespace = self.add_namespace(self.files.len());
        if path.is_dir() {
            self.heap.set(&namespace, ".is_folder", true.into());
        }
        self.files.push(File { name: name.unwrap_or_default(), origin: Some((path, namespace.clone())) });
        Ok(namespace)
    }

    fn top_level_of(&mut self, file: usize) -> Answer<Item> {
        let origin = self.files.get(file).and_then(|file| file.origin.clone());
        let (path, namespace) = origin.ok_or_else(|| Fault::unsupported("a call cannot import a file"))?;
        compile(self, &if path.is_dir() { String::new() } else { read_text(&path)? }, file, &namespace)
    }
}
