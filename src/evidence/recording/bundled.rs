//! The recordings of the bundled models, which the crate embeds.

use tempfile::TempDir;

use crate::value::{Answer, Fault};

/// Each file's name and bytes, as the build script lists them.
const FILES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// Writes them into a folder that lasts as long as the result does.
pub(crate) fn unpack_models() -> Answer<TempDir> {
    if !cfg!(feature = "models") {
        return Err(Fault::left_out("models"));
    }
    let folder = tempfile::Builder::new().prefix("nnparity-models-").tempdir()?;
    FILES.iter().try_for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes))?;
    Ok(folder)
}
