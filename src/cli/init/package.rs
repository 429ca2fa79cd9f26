//! A first test in a Rust crate: its dependencies, its test target and its files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use toml_edit::{Array, InlineTable, Value};

use super::manifest::Manifest;
use super::model::{Framework, Starter};
use super::{Additions, Request, source};

pub(super) fn additions(request: &Request, model: Option<&Starter>) -> Result<Additions, String> {
    let mut package = Manifest::read(&request.folder.join("Cargo.toml"))?;
    if !package.has(&["package"]) {
        return Err(format!("{} has no package; name one of its members' folders", package.path.display()));
    }
    let mut workspace = workspace_of(&package.path)?.as_deref().map(Manifest::read).transpose()?;
    if package.dependency("nnparity").is_none() {
        let root = workspace.as_ref().unwrap_or(&package);
        let inherits = root.has(&["workspace", "dependencies", "nnparity"]) && !request.source.is_given();
        let dependency = match inherits {
            true => InlineTable::from_iter([("workspace", true)]).into(),
            false => request.source.dependency()?,
        };
        package.add_dependency("nnparity", dependency)?;
    }
    let own = package.dependency("nnparity").cloned();
    let adapter = |name| source::adapter(name, own.as_ref(), &request.source);
    let mut wanted: Vec<(&str, Result<Value, String>)> = Vec::new();
    match model.map(|model| model.framework) {
        Some(Framework::Candle) => {
            wanted.push(("nnparity-candle", adapter("candle")));
            wanted.extend(["candle-core", "candle-nn"].map(|name| (name, Ok("0.11".into()))));
        }
        Some(Framework::Burn) => {
            let mut burn = InlineTable::from_iter([("version", "0.22")]);
            burn.insert("default-features", false.into());
            burn.insert("features", Array::from_iter(["std", "flex"]).into());
            wanted.extend([("nnparity-burn", adapter("burn")), ("burn", Ok(burn.into()))]);
        }
        _ => {}
    }
    for (name, dependency) in wanted {
        if package.dependency(name).is_none() {
            package.add_dependency(name, dependency?)?;
        }
    }
    let files = add_test(request, model, &mut package)?;
    // Cargo reads profiles at a workspace's root alone.
    workspace.as_mut().unwrap_or(&mut package).add_profile()?;
    let manifests = [package].into_iter().chain(workspace).collect();
    Ok(Additions { files, manifests, command: format!("cargo test --test {}", request.name) })
}

/// Adds the test target, and gives its files.
fn add_test(
    request: &Request,
    model: Option<&Starter>,
    package: &mut Manifest,
) -> Result<Vec<(String, String)>, String> {
    let Request { folder, name, .. } = request;
    let (test, spec) = (format!("tests/{name}.rs"), format!("specs/{name}.yaml"));
    let read = |path: &str| fs::read_to_string(folder.join(path)).ok();
    let source = read(&test).or_else(|| read(&format!("tests/{name}/main.rs")));
    match (package.has_own_main(name), source) {
        (Some(true), Some(source)) if source.contains("nnparity") && model.is_none() => return Ok(Vec::new()),
        (None, None) if !request.exists(&test) => package.add_test(name)?,
        _ => return Err(format!("the crate has another test called `{name}`; choose a name with --name")),
    }
    let (main, cases) = match model {
        Some(model) => (model.source(&test, &spec), model.spec()),
        None => {
            // A folder of that name may hold YAML that is not ours.
            let specs = if request.exists("specs") { &spec } else { "specs" };
            let main = include_str!("starters/layer.rs").replace("\"specs\"", &format!("{specs:?}"));
            (main, Some(include_str!("starters/layer.yaml").to_owned()))
        }
    };
    Ok(cases.map(|cases| (spec, cases)).into_iter().chain([(test, main)]).collect())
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
