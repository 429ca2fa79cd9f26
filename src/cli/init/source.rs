//! How a crate names its dependency on nnparity: from the place that this command came from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml_edit::{DocumentMut, InlineTable, Item, Value};

#[derive(clap::Args)]
#[group(multiple = false)]
pub(super) struct Source {
    /// Depend on the nnparity in this folder [default: wherever this command was installed from]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Depend on the nnparity in this repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

impl Source {
    pub fn is_given(&self) -> bool {
        self.path.is_some() || self.git.is_some()
    }

    pub fn dependency(&self) -> Result<Value, String> {
        match (&self.path, &self.git) {
            (Some(path), _) => in_folder(path),
            (_, Some(url)) => Ok(table(&[("git", url)])),
            _ => installed_from().as_deref().and_then(remote).map(Ok).unwrap_or_else(|| {
                in_folder(env!("CARGO_MANIFEST_DIR").as_ref()).map_err(|_| {
                    "the source that this command was built from is gone; name one with --path or --git"
                        .to_owned()
                })
            }),
        }
    }
}

/// An adapter must come from where nnparity does, or Cargo builds two copies whose types differ. `own` is how the
/// crate depends on nnparity.
pub(super) fn adapter(framework: &str, own: Option<&Item>, source: &Source) -> Result<Value, String> {
    let beside = |own: &Item| {
        let text = |key| Some((key, own.get(key)?.as_str()?));
        if let Some((key, path)) = text("path") {
            return Some(table(&[(key, &format!("{path}/adapters/{framework}"))]));
        }
        text("git")?;
        Some(table(&Vec::from_iter(["git", "rev", "tag", "branch"].into_iter().filter_map(text))))
    };
    let given = || source.is_given().then(|| beside(&source.dependency().ok()?.into()))?;
    own.and_then(beside).or_else(given).ok_or_else(|| {
        format!("the adapter for {framework} is in nnparity's repository; name that with --path or --git")
    })
}

fn table(entries: &[(&str, &str)]) -> Value {
    entries.iter().copied().collect::<InlineTable>().into()
}

fn in_folder(folder: &Path) -> Result<Value, String> {
    let name = || Some(read(&folder.join("Cargo.toml"))?.get("package")?.get("name")?.as_str()?.to_owned());
    let absolute = std::path::absolute(folder).ok().filter(|_| name().as_deref() == Some("nnparity"));
    let path = absolute.as_deref().and_then(Path::to_str);
    path.map(|path| table(&[("path", path)]))
        .ok_or_else(|| format!("{} does not hold nnparity's Cargo.toml", folder.display()))
}

fn read(path: &Path) -> Option<DocumentMut> {
    fs::read_to_string(path).ok()?.parse().ok()
}

/// `cargo install` lists each package above its `bin` folder, as `name version (source)`.
fn installed_from() -> Option<String> {
    let list = read(&env::current_exe().ok()?.parent()?.parent()?.join(".crates.toml"))?;
    let ours = concat!("nnparity ", env!("CARGO_PKG_VERSION"), " (");
    let mut packages = list.get("v1")?.as_table()?.iter();
    packages.find_map(|(package, _)| Some(package.strip_prefix(ours)?.strip_suffix(')')?.to_owned()))
}

/// A version alone is written only if a registry served it: otherwise the name there may be a stranger's.
fn remote(source: &str) -> Option<Value> {
    match source.split_once('+')? {
        ("registry" | "sparse", _) => Some(env!("CARGO_PKG_VERSION").into()),
        ("git", place) => {
            let (url, commit) = place.rsplit_once('#')?;
            Some(table(&[("git", url.split('?').next()?), ("rev", commit)]))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_dependency_follows_the_installed_source() {
        let written = |source| super::remote(source).map(|value| value.to_string());
        let pinned = r#"{ git = "file:///a+b", rev = "c0ffee" }"#;
        assert_eq!(written("git+file:///a+b?branch=next#c0ffee").unwrap(), pinned);
        assert_eq!(written("registry+file:///index").unwrap(), format!("{:?}", env!("CARGO_PKG_VERSION")));
        assert_eq!(written("path+file:///a"), None);
    }
}
