//! File names for tests.

use sha2::{Digest, Sha256};

/// A name that any file system takes. Where that loses something, a hash keeps names apart.
pub(crate) fn file_stem(test_name: &str) -> String {
    stem_with_hash(test_name, 10)
}

/// The name of an exported module, or of a recording of format 1. Two tests may have the same.
pub(crate) fn short_file_stem(test_name: &str) -> String {
    stem_with_hash(test_name, 3)
}

fn stem_with_hash(test_name: &str, hash_bytes: usize) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let readable: String =
        test_name.replace("::", ".").chars().map(|c| if plain(c) { c } else { '_' }).take(120).collect();
    // Some file systems ignore letter case, which tells `ELU` from `elu`.
    let hash: String =
        Sha256::digest(test_name)[..hash_bytes].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", readable.trim_start_matches('.'))
}
