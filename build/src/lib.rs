//! Compiles C and C++ sources into a side library for nnparity, from a build script.
//!
//! This is a crate of its own so that a build script need not build nnparity.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const HEADERS: [(&str, &str); 2] = [
    ("nnparity.h", include_str!("../include/nnparity.h")),
    ("nnparity.hpp", include_str!("../include/nnparity.hpp")),
];

/// From a build script: compiles `sources` into a shared library in `OUT_DIR`, and returns its path.
///
/// Files that end in `.c` are C, and the others C++17. `nnparity.h` and `nnparity.hpp` are on the
/// include path. The code is optimised in every profile, with its floating-point arithmetic left as
/// written. `flags` come last on each command line, the linker's too, so they can change that.
/// The script runs again when a source changes; name your own headers to Cargo yourself.
///
/// ```no_run
/// let library = nnparity_build::compile("kernels", &["kernels.c", "side.cpp"], &["-march=native"])?;
/// println!("cargo::rustc-env=KERNELS={}", library.display());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn compile(name: &str, sources: &[impl AsRef<Path>], flags: &[&str]) -> io::Result<PathBuf> {
    Library::new(name)?.sources(sources, flags)?.link(flags)
}

/// The steps of [`compile`], for sources that need different flags.
#[derive(Debug)]
pub struct Library {
    name: String,
    folder: PathBuf,
    objects: Vec<PathBuf>,
    has_cpp: bool,
}

impl Library {
    /// Makes a folder for the library in `OUT_DIR`, and writes the headers there.
    pub fn new(name: &str) -> io::Result<Self> {
        let out =
            env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("only a build script can compile"))?;
        let folder = Path::new(&out).join(name);
        fs::create_dir_all(&folder)?;
        for (header, text) in HEADERS {
            fs::write(folder.join(header), text)?;
        }
        Ok(Self { name: name.to_owned(), folder, objects: Vec::new(), has_cpp: false })
    }

    /// Compiles these sources, with `flags` last on the command line.
    pub fn sources(mut self, sources: &[impl AsRef<Path>], flags: &[&str]) -> io::Result<Self> {
        let sources = sources.iter().map(AsRef::as_ref);
        sources.clone().for_each(|source| println!("cargo::rerun-if-changed={}", source.display()));
        let (c, cpp): (Vec<_>, Vec<_>) = sources.partition(|source| source.extension() == Some("c".as_ref()));
        self.has_cpp |= !cpp.is_empty();
        for (is_cpp, files) in [(false, c), (true, cpp)] {
            if !files.is_empty() {
                let objects =
                    compiler(is_cpp, &self.folder).files(files).flags(flags).try_compile_intermediates();
                self.objects.extend(objects.map_err(io::Error::other)?);
            }
        }
        Ok(self)
    }

    /// Links what was compiled, and returns the path of the shared library.
    pub fn link(self, flags: &[&str]) -> io::Result<PathBuf> {
        let library = self.folder.join(format!("{DLL_PREFIX}{}{DLL_SUFFIX}", self.name));
        // `cc` makes no shared libraries, so this runs the compiler that it would use.
        let linker = compiler(self.has_cpp, &self.folder).try_get_compiler().map_err(io::Error::other)?;
        let mut link = linker.to_command();
        let linked = link
            .arg("-shared")
            .args(&self.objects)
            .arg("-o")
            .arg(&library)
            .args(flags)
            .arg("-lm")
            .output()?;
        if !linked.status.success() {
            let said = String::from_utf8_lossy(&linked.stderr);
            return Err(io::Error::other(format!("cannot link {}: {said}", library.display())));
        }
        Ok(library)
    }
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
