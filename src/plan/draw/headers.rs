//! The tensor files that were opened last. A spec may name one file thousands of times.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::value::Answer;
use crate::value::files::TensorFile;

const KEPT: usize = 16;

/// A file's path, length and time of change.
type Stamp = (PathBuf, Option<(u64, SystemTime)>);

pub(super) fn opened(path: &Path) -> Answer<Arc<TensorFile>> {
    static RECENT: Mutex<Vec<(Stamp, Arc<TensorFile>)>> = Mutex::new(Vec::new());
    let version = path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?)));
    let stamp = (path.to_owned(), version.ok());
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let file = match recent.iter().position(|(known, _)| *known == stamp) {
        Some(position) => recent.remove(position).1,
        None => Arc::new(TensorFile::open(path)?),
    };
    recent.insert(0, (stamp, file.clone()));
    recent.truncate(KEPT);
    Ok(file)
}
