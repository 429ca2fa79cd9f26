//! What a recording was made from, to tell when it is stale.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::once::OncePerFile;
use crate::execute::Session;
use crate::plan::Provenance;
use crate::side::{Build, Wire};
use crate::value::{Answer, Args, DType, Fault, Kind, Map};

const CASE: &str = "sha256 of the case";
const FILE: &str = "sha256 of ";
const IMPORT: &str = "import ";
/// The function with which a side that runs Python lists the user's files that a script imports.
const IMPORTED_FILES: &str = "nnparity.imported_files";

pub(super) fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The real paths of the Python and data files behind the reference's results. Ask once the case has run.
pub(super) fn imported_files(case: &Provenance, reference: &mut Session<'_>) -> Answer<Vec<PathBuf>> {
    if !reference.description.functions.contains(IMPORTED_FILES) {
        return Ok(case.script.as_deref().map(crate::script::imported_files).unwrap_or_default());
    }
    let path = case.script.as_ref().map(|path| path.to_string_lossy().into_owned());
    let args = Args { values: Map::from([("script".to_owned(), path.pack())]), positional: 0 };
    let function =
        Build { args, script: case.script.clone(), ..Build::new(Kind::Function, IMPORTED_FILES, DType::F32) };
    let paths = Vec::<String>::unpack(&reference.call_function(&function)?)?;
    Ok(paths.into_iter().map(PathBuf::from).collect())
}

/// Hashes what cases are made from. A checkpoint that many of them name is read once.
#[derive(Default)]
pub(super) struct Origins {
    hashes: OncePerFile<String>,
}

impl Origins {
    /// Entries of a recording's metadata: hashes of the case, of each file that it names, and of each import.
    pub fn hashes(&self, case: &Provenance, imports: &[PathBuf]) -> Answer<Map<String>> {
        let mut hashes = Map::from([(CASE.to_owned(), case_hash(case))]);
        for path in &case.files {
            hashes.insert(format!("{FILE}{}", name_of(case, path)), self.hash(path)?);
        }
        let (folder, script) = (real_folder(&case.source.path)?, real_script(case));
        for path in imports.iter().filter(|path| Some(*path) != script.as_ref()) {
            hashes.insert(format!("{IMPORT}{}", relative(path, &folder).display()), self.hash(path)?);
        }
        Ok(hashes)
    }

    /// Says what is no longer as it was recorded.
    pub fn first_change(&self, case: &Provenance, recorded: &Map<String>) -> Answer<Option<String>> {
        if recorded.get(CASE) != Some(&case_hash(case)) {
            return Ok(Some("the case has changed".to_owned()));
        }
        for path in &case.files {
            let name = name_of(case, path);
            let hash = recorded.get(&format!("{FILE}{name}"));
            // Format 1 hashed a script with the line endings that it had.
            if hash != Some(&self.hash(path)?) && !(is_text(path) && hash == Some(&hash_bytes(path)?)) {
                return Ok(Some(format!("{name} has changed")));
            }
        }
        for (name, hash) in recorded.iter().filter_map(|(key, hash)| Some((key.strip_prefix(IMPORT)?, hash)))
        {
            let path = resolved(&real_folder(&case.source.path)?, name);
            if path.exists() && self.hash(&path)? != *hash {
                return Ok(Some(format!("{name} has changed")));
            }
            if !path.exists() && is_in_project(case, name, &path) {
                return Ok(Some(format!("{name} is gone")));
            }
        }
        Ok(None)
    }

    fn hash(&self, path: &Path) -> Answer<String> {
        let hash = || if is_text(path) { hash_lines(path) } else { hash_bytes(path) };
        self.hashes.get(path, || hash().map_err(|error| Fault::from(error).about(path.display())))
    }
}

/// A folder elsewhere on the machine that recorded, such as another checkout, need not be on this one.
fn is_in_project(case: &Provenance, name: &str, path: &Path) -> bool {
    let is_below_script = real_script(case).is_some_and(|script| path.starts_with(script.with_file_name("")));
    !name.starts_with("../") || is_below_script || path.parent().is_some_and(Path::exists)
}

fn case_hash(case: &Provenance) -> String {
    hex(Sha256::new_with_prefix(&*case.definition))
}

fn name_of(case: &Provenance, path: &Path) -> String {
    let folder = case.source.path.parent().unwrap_or(Path::new(""));
    let name: PathBuf =
        path.strip_prefix(folder).unwrap_or(path).iter().filter(|part| *part != ".").collect();
    name.display().to_string()
}

fn real_script(case: &Provenance) -> Option<PathBuf> {
    case.script.as_ref()?.canonicalize().ok()
}

/// A bundled spec lies in no folder, so the current one stands in.
fn real_folder(spec: &Path) -> io::Result<PathBuf> {
    spec.with_file_name(".").canonicalize().or_else(|_| Path::new(".").canonicalize())
}

/// The way from a folder to a file, both given as real paths.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let shared = file.iter().zip(folder).take_while(|(a, b)| a == b).count();
    folder.iter().skip(shared).map(|_| "..".as_ref()).chain(file.iter().skip(shared)).collect()
}

/// The reverse of [`relative`].
fn resolved(folder: &Path, way: &str) -> PathBuf {
    let below = way.trim_start_matches("../");
    let levels = (way.len() - below.len()) / "../".len();
    folder.ancestors().nth(levels).unwrap_or(Path::new("/")).join(below)
}

fn is_text(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["py", "json", "yaml", "yml", "toml", "txt", "csv"].iter().any(|text| extension == *text)
}

/// Git may check a text file out with either line ending, and Python reads both alike.
fn hash_lines(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    for line in fs::read(path)?.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => hasher.update([text, b"\n"].concat()),
            None => hasher.update(line),
        }
    }
    Ok(hex(hasher))
}

fn hash_bytes(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf()? {
        let length = block.len();
        hasher.update(block);
        file.consume(length);
    }
    Ok(hex(hasher))
}
