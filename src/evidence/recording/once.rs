//! Work on a file that many cases need, and that is done once in a run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::value::Answer;

#[derive(Default)]
pub(super) struct OncePerFile<T>(Mutex<HashMap<PathBuf, Arc<OnceLock<Answer<T>>>>>);

impl<T: Clone> OncePerFile<T> {
    /// A case that asks while the work is under way waits for it. Other files are not held up.
    pub fn get(&self, path: &Path, work: impl FnOnce() -> Answer<T>) -> Answer<T> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(path.to_owned()).or_default().clone();
        drop(cells);
        cell.get_or_init(work).clone()
    }
}
