//! The `torch`, `python` and `onnx` sides: a worker written in Python, which the crate carries as source.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

/// Imports the package below from the environment, so that nothing is written to disk.
const LOADER: &str = include_str!("loader.py");

macro_rules! modules {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("nnparity_worker/", $name, ".py")))),+] };
}

const PACKAGE: &[(&str, &str)] = &modules![
    "__init__",
    "arrays/__init__",
    "arrays/api",
    "arrays/calling",
    "arrays/codec",
    "arrays/server",
    "arrays/side",
    "binary",
    "channel",
    "compiled",
    "delegation",
    "epsilon",
    "exact",
    "exported/__init__",
    "exported/feeding",
    "exported/scopes",
    "exported/side",
    "faults",
    "instance",
    "lazy",
    "main",
    "mapping",
    "models/__init__",
    "models/describe",
    "models/library",
    "models/miniature",
    "models/mistakes",
    "models/planting",
    "models/runner",
    "models/sizes",
    "names",
    "operations",
    "plain",
    "quantized",
    "recipes",
    "results",
    "reuse",
    "scripts",
    "side",
    "sources",
    "tensors",
    "tracing",
    "training",
    "values",
    "wire"
];

/// pip puts the command beside the Python of a virtual or conda environment, which need not be active.
fn python_of_own_environment() -> Option<OsString> {
    let program = env::current_exe().ok()?;
    let (python, root) = (program.with_file_name("python3"), program.parent()?.parent()?);
    let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| root.join(mark).exists());
    (is_environment && python.is_file()).then(|| python.into())
}

/// The command that starts a worker of a `kind` of side, with its file. It expects a socket as its standard input.
pub(crate) fn command(kind: &str, file: Option<&Path>) -> Result<Command, String> {
    let python = env::var_os("NNPARITY_PYTHON").filter(|name| !name.is_empty());
    let python = python.or_else(python_of_own_environment).unwrap_or_else(|| OsString::from("python3"));
    if !can_run(&python) {
        let package = match kind {
            "torch" => "PyTorch 2.3 or newer (`pip install torch`)",
            "onnx" => "ONNX Runtime (`pip install onnxruntime onnx`)",
            _ => "numpy",
        };
        return Err(format!(
            "`{}` is not a program that can be run: install Python 3.10 or newer and {package}, and set \
             NNPARITY_PYTHON to that interpreter unless it is `python3`",
            python.display()
        ));
    }
    if let Some(path) = file.filter(|path| !path.is_file()) {
        return Err(format!("`{}` is not a file", path.display()));
    }
    let mut command = Command::new(python);
    // Unbuffered, so that what a script printed survives its crash.
    command.args(["-u", "-c", "import os; exec(os.environ.pop('NNPARITY_LOADER'))", kind]).args(file);
    command.env("NNPARITY_LOADER", LOADER);
    // A shell between here and Python would drop a variable with a slash in its name.
    command.envs(
        PACKAGE.iter().map(|(name, source)| (format!("NNPARITY_SOURCE_{}", name.replace('/', "0")), source)),
    );
    // Cases run in parallel already, and one thread sums in the same order on every machine.
    command.envs(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, "1")));
    // Loading a large model is mostly page faults, unless PyTorch asks for huge pages.
    command.env("THP_MEM_ALLOC_ENABLE", env::var_os("THP_MEM_ALLOC_ENABLE").unwrap_or("1".into()));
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
