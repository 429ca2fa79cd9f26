//! Prepares what the crate embeds: the bundled suite, the bundled models and the C++ reference.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        println!("cargo::error=nnparity needs Linux or another Unix, so on Windows build and run it in WSL.");
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "native")]
    compile_reference()?;
    list_models(&out)?;
    pack_suite(&out)
}

/// Writes an array of the name and the bytes of each recording of a bundled model.
fn list_models(out: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    if cfg!(feature = "models") {
        println!("cargo::rerun-if-changed=models/recordings");
        for entry in fs::read_dir("models/recordings")? {
            let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
            entries.push(format!("({name:?}, include_bytes!({:?}))", std::path::absolute(path)?));
        }
    }
    entries.sort();
    fs::write(out.join("models.rs"), format!("[{}]", entries.join(", ")))
}

/// Builds the library that the `native` side embeds.
///
/// Each file of `cpp/units` includes many sources, so that the standard headers are compiled four times
/// instead of fifty. Private names must therefore differ within a unit.
#[cfg(feature = "native")]
fn compile_reference() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cpp/reference");
    println!("cargo::rerun-if-changed=cpp/include");
    // The kernels and the interpreter have the long loops. The rest does not repay full optimisation.
    let hot = ["cpp/units/kernels.cpp", "cpp/units/graph.cpp"];
    let cold = ["cpp/units/layers.cpp", "cpp/units/core.cpp"];
    let library = nnparity_build::Library::new("nnparity_native")?;
    let library = library.sources(&hot, &["-ftree-vectorize"])?.sources(&cold, &["-O1"])?.link(&[])?;
    println!("cargo::rustc-env=NNPARITY_NATIVE_LIBRARY={}", library.display());
    Ok(())
}

/// Writes each spec of the bundled suite as its path, a zero byte, its text and a zero byte.
fn pack_suite(out: &Path) -> io::Result<()> {
    // Dev builds read the specs from disk where they can, so that editing one compiles nothing.
    println!("cargo::rustc-check-cfg=cfg(specs_from_disk)");
    if env::var("PROFILE").as_deref() == Ok("release") {
        println!("cargo::rerun-if-changed=specs");
    } else {
        println!("cargo::rustc-cfg=specs_from_disk");
    }
    let mut pack = String::new();
    let entries = walkdir::WalkDir::new("specs").sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.path() != Path::new("specs/harness")) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "yaml") {
            let name = path.to_string_lossy().replace('\\', "/");
            pack += &format!("{name}\0{}\0", fs::read_to_string(&path)?);
        }
    }
    fs::write(out.join("suite.pack"), pack)
}
