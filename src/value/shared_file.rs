//! Open files whose bytes several processes map.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many files a process keeps open in order to pass them on. It is far below the usual limits of 1024
/// descriptors for a process and 253 for a message. A tensor from any further file is copied when it is sent.
pub(crate) const MAX_KEPT_OPEN: usize = 128;

/// A smaller file from another process is cheaper to copy again than to keep open: a trace brings hundreds.
const WORTH_KEEPING: u64 = 16 << 20;

static KEPT_OPEN: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug)]
pub(crate) struct SharedFile {
    file: File,
    /// Whether it counts in `KEPT_OPEN`, and so may stay open as long as its tensors live.
    is_kept_open: bool,
}

/// Where a storage's bytes begin.
#[derive(Clone)]
pub(crate) struct FilePosition {
    pub file: Arc<SharedFile>,
    pub offset: u64,
}

impl SharedFile {
    pub fn new(file: File) -> Arc<Self> {
        let one_more = |count| (count < MAX_KEPT_OPEN).then_some(count + 1);
        let is_kept_open = KEPT_OPEN.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok();
        Arc::new(Self { file, is_kept_open })
    }

    /// A file that came from another process.
    pub fn received(file: File) -> io::Result<Arc<Self>> {
        let is_small = file.metadata()?.len() < WORTH_KEEPING;
        Ok(if is_small { Arc::new(Self { file, is_kept_open: false }) } else { Self::new(file) })
    }

    /// An empty file with no name, so nothing is left of it however the processes end.
    pub(super) fn in_memory() -> io::Result<Arc<Self>> {
        #[cfg(target_os = "linux")]
        let file = rustix::fs::memfd_create("nnparity-tensors", rustix::fs::MemfdFlags::CLOEXEC)?.into();
        #[cfg(not(target_os = "linux"))]
        let file = tempfile::tempfile()?;
        Ok(Self::new(file))
    }
}

impl Deref for SharedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        if self.is_kept_open {
            KEPT_OPEN.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

impl FilePosition {
    pub(super) fn if_kept_open(self) -> Option<Self> {
        self.file.is_kept_open.then_some(self)
    }
}
