//! Writing a file so that no reader sees half of it, even after a crash or on a full disk.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// What the name of a file begins with until it is whole.
const UNFINISHED: &str = ".nnparity-unfinished-";

/// Deletes what interrupted runs left in the folder, unless another run is writing there right now.
pub(crate) fn remove_unfinished(folder: &Path) -> io::Result<()> {
    let lock = File::open(folder)?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Writes a file under another name and then renames it. Makes any folders above it.
pub(crate) fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // The lock keeps `remove_unfinished` away. A file system that has no locks can still be written to.
    let _lock = File::open(folder).and_then(|lock| lock.lock_shared().map(|()| lock));
    // Made as any file is: a temporary one would be private.
    let mut file =
        tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
    let mut writer = BufWriter::new(file.as_file_mut());
    fill(&mut writer)?;
    writer.flush()?;
    drop(writer);
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Whether files could be written in the folder, which need not exist yet. Leaves nothing behind.
pub(crate) fn check_writable(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let existing = folder.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(&folder);
    tempfile::tempfile_in(existing).map(drop)
}
