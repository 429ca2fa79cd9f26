//! Compiles C and C++ sources into a side library. The crate's own build script uses this file too.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const HEADERS: [(&str, &str); 2] = [
    ("nnparity.h", include_str!("../../cpp/include/nnparity.h")),
    ("nnparity.hpp", include_str!("../../cpp/include/nnparity.hpp")),
];

/// From a build script: compiles `sources` into a shared library in `OUT_DIR`, and returns its path.
///
/// Files that end in `.c` are C, and the others C++17. `nnparity.h` and `nnparity.hpp` are on the
/// include path. The code is optimised in every profile, with its floating-point arithmetic left as
/// written. `flags` come last on each command line, the linker's too, so they can change that.
/// The script runs again when a source changes; name your own headers to Cargo yourself.
///
/// ```no_run
/// let library = nnparity::side::compile("kernels", &["kernels.c", "side.cpp"], &["-march=native"])?;
/// println!("cargo::rustc-env=KERNELS={}", library.display());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn compile(name: &str, sources: &[impl AsRef<Path>], flags: &[&str]) -> io::Result<PathBuf> {
    let folder = folder_with_headers(name)?;
    let sources = sources.iter().map(AsRef::as_ref);
    sources.clone().for_each(|source| println!("cargo::rerun-if-changed={}", source.display()));
    let (c, cpp): (Vec<_>, Vec<_>) = sources.partition(|source| source.extension() == Some("c".as_ref()));
    let all = [objects(&folder, false, &c, flags)?, objects(&folder, true, &cpp, flags)?].concat();
    link(&folder, name, !cpp.is_empty(), &all, flags)
}

pub(super) fn folder_with_headers(name: &str) -> io::Result<PathBuf> {
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("only a build script can compile"))?;
    let folder = Path::new(&out).join(name);
    fs::create_dir_all(&folder)?;
    for (header, text) in HEADERS {
        fs::write(folder.join(header), text)?;
    }
    Ok(folder)
}

pub(super) fn objects(
    folder: &Path,
    cpp: bool,
    files: &[impl AsRef<Path>],
    flags: &[&str],
) -> io::Result<Vec<PathBuf>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    compiler(cpp, folder).files(files).flags(flags).try_compile_intermediates().map_err(io::Error::other)
}

/// `cc` makes no shared libraries itself.
pub(super) fn link(
    folder: &Path,
    name: &str,
    cpp: bool,
    objects: &[PathBuf],
    flags: &[&str],
) -> io::Result<PathBuf> {
    let library = folder.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
    let linker = compiler(cpp, folder).try_get_compiler().map_err(io::Error::other)?;
    let mut link = linker.to_command();
    let linked = link.arg("-shared").args(objects).arg("-o").arg(&library).args(flags).arg("-lm").output()?;
    if !linked.status.success() {
        let said = String::from_utf8_lossy(&linked.stderr);
        return Err(io::Error::other(format!("cannot link {}: {said}", library.display())));
    }
    Ok(library)
}

fn compiler(cpp: bool, folder: &Path) -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(cpp).opt_level(2).debug(false).pic(true).include(folder).out_dir(folder);
    build.flag("-fvisibility=hidden").flag("-ffp-contract=off");
    if cpp {
        build.std("c++17");
    }
    build
}
