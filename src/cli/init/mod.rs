//! `nnparity init`: sets up a crate's first parity test.

mod manifest;
mod source;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use manifest::Manifest;
use source::Source;

use super::{Ending, say};
use crate::value::files;

#[derive(clap::Args)]
pub(super) struct Request {
    /// The crate's folder
    #[arg(value_name = "CRATE", default_value = ".")]
    folder: PathBuf,
    /// The name of the test target, and of its spec
    #[arg(long, default_value = "parity", value_parser = target_name)]
    name: String,
    #[command(flatten)]
    source: Source,
}

fn target_name(name: &str) -> Result<String, &'static str> {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(fits);
    is_valid.then(|| name.to_owned()).ok_or("use a letter, then letters, digits, `-` and `_`")
}

/// Whatever can be refused is refused before the first file is written.
pub(super) fn init(request: &Request) -> Ending {
    let mut package = Manifest::read(&request.folder.join("Cargo.toml"))?;
    if !package.has(&["package"]) {
        return Err(format!("{} has no package; name one of its members' folders", package.path.display()));
    }
    let mut workspace = workspace_of(&package.path)?.as_deref().map(Manifest::read).transpose()?;
    if !["dependencies", "dev-dependencies"].iter().any(|kind| package.has(&[kind, "nnparity"])) {
        let root = workspace.as_ref().unwrap_or(&package);
        let inherits = root.has(&["workspace", "dependencies", "nnparity"]) && !request.source.is_given();
        package.add_dependency(match inherits {
            true => toml_edit::InlineTable::from_iter([("workspace", true)]).into(),
            false => request.source.dependency()?,
        })?;
    }
    let new_files = plan_test(request, &mut package)?;
    // Cargo reads profiles at a workspace's root alone.
    workspace.as_mut().unwrap_or(&mut package).add_profile()?;

    let failed = |path: &Path, error: io::Error| format!("{}: {error}", path.display());
    for (path, text) in &new_files {
        files::write_whole(path, |out| out.write_all(text.as_bytes()))
            .map_err(|error| failed(path, error))?;
        say(&format!("created {}", shown(path)));
    }
    for manifest in [package].iter().chain(&workspace).filter(|manifest| !manifest.additions.is_empty()) {
        manifest.save().map_err(|error| failed(&manifest.path, error))?;
        manifest
            .additions
            .iter()
            .for_each(|words| say(&format!("added to {}: {words}", shown(&manifest.path))));
    }
    say(&format!("the test is set up: cargo test --test {}", request.name));
    Ok(true)
}

/// Adds the test target, and gives the files that it lacks.
fn plan_test(request: &Request, package: &mut Manifest) -> Result<Vec<(PathBuf, String)>, String> {
    let Request { folder, name, .. } = request;
    let (test, spec) = (format!("tests/{name}.rs"), format!("specs/{name}.yaml"));
    let exists = |path: &str| folder.join(path).symlink_metadata().is_ok();
    let read = |path: &str| fs::read_to_string(folder.join(path)).ok();
    let source = read(&test).or_else(|| read(&format!("tests/{name}/main.rs")));
    match (package.has_own_main(name), source) {
        (Some(true), Some(source)) if source.contains("nnparity") => return Ok(Vec::new()),
        (None, None) if !exists(&test) => package.add_test(name)?,
        _ => return Err(format!("the crate has another test called `{name}`; choose a name with --name")),
    }
    // A folder of that name may hold YAML that is not ours.
    let specs = if exists("specs") { &spec } else { "specs" };
    let main = include_str!("parity.rs").replace("\"specs\"", &format!("{specs:?}"));
    let files = [(&spec, include_str!("parity.yaml").to_owned()), (&test, main)];
    Ok(files
        .into_iter()
        .filter(|(path, _)| !exists(path))
        .map(|(path, text)| (folder.join(path), text))
        .collect())
}

/// The manifest of the workspace's root, if that is another.
fn workspace_of(manifest: &Path) -> Result<Option<PathBuf>, String> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["locate-project", "--workspace", "--message-format", "plain", "--manifest-path"])
        .arg(manifest)
        .output()
        .map_err(|error| format!("cargo did not start: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("cargo cannot read the crate: {}", said.trim().trim_start_matches("error: ")));
    }
    let root = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end_matches(['\r', '\n']));
    Ok(Some(root).filter(|root| fs::canonicalize(root).ok() != fs::canonicalize(manifest).ok()))
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
