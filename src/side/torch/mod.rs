//! The `torch` side: a worker written in Python, which the crate carries as source.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

const INSTALL: &str = "install Python 3.10 or newer and PyTorch 2.3 or newer (`pip install torch`), and set \
                       NNPARITY_PYTHON to that interpreter unless it is `python3`";

/// Imports the package below from the environment, so that nothing is written to disk.
const LOADER: &str = include_str!("loader.py");

macro_rules! modules {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("nnparity_worker/", $name, ".py")))),+] };
}

const PACKAGE: &[(&str, &str)] = &modules![
    "__init__",
    "binary",
    "channel",
    "compiled",
    "delegation",
    "epsilon",
    "exact",
    "faults",
    "instance",
    "lazy",
    "main",
    "mapping",
    "names",
    "operations",
    "plain",
    "quantized",
    "recipes",
    "reuse",
    "scripts",
    "side",
    "sources",
    "tracing",
    "values",
    "wire"
];

/// The command that starts a worker. It expects a socket as its standard input, and runs `prelude` first.
pub(crate) fn command(prelude: Option<&Path>) -> Result<Command, String> {
    let python = env::var_os("NNPARITY_PYTHON").filter(|name| !name.is_empty());
    let python = python.unwrap_or_else(|| OsString::from("python3"));
    if !can_run(&python) {
        return Err(format!("`{}` is not a program that can be run: {INSTALL}", python.display()));
    }
    if let Some(path) = prelude.filter(|path| !path.is_file()) {
        return Err(format!("`{}` is not a file", path.display()));
    }
    let mut command = Command::new(python);
    // Unbuffered, so that what a script printed survives its crash.
    command.args(["-u", "-c", "import os; exec(os.environ.pop('NNPARITY_LOADER'))"]).args(prelude);
    command.env("NNPARITY_LOADER", LOADER);
    command.envs(PACKAGE.iter().map(|(name, source)| (format!("NNPARITY_SOURCE_{name}"), source)));
    // Cases run in parallel already, and one thread sums in the same order on every machine.
    command.envs(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, "1")));
    Ok(command)
}

fn can_run(program: &OsStr) -> bool {
    let executable = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if program.as_encoded_bytes().contains(&b'/') {
        return executable(Path::new(program));
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| executable(&folder.join(program)))
}

#[cfg(test)]
mod tests;
