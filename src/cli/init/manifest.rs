//! A user's `Cargo.toml`. It is only ever added to, and keeps its comments and layout.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value, value};

pub(super) struct Manifest {
    pub path: PathBuf,
    original: String,
    document: DocumentMut,
    /// What was added, in words.
    pub additions: Vec<String>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self, String> {
        let about = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        let original = fs::read_to_string(path).map_err(|error| about(&error))?;
        let document = original.trim_start_matches('\u{feff}').parse().map_err(|error| about(&error))?;
        Ok(Self { path: path.to_owned(), original, document, additions: Vec::new() })
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key)).is_some()
    }

    /// If there is a test target of this name, whether it has `harness = false`.
    pub fn has_own_main(&self, name: &str) -> Option<bool> {
        let tests = self.document.get("test")?;
        let mut targets = (0..).map_while(|i: usize| tests.get(i));
        let target = targets.find(|target| target.get("name").and_then(Item::as_str) == Some(name))?;
        Some(target.get("harness").and_then(Item::as_bool) == Some(false))
    }

    /// How the package's tests depend on a crate.
    pub fn dependency(&self, name: &str) -> Option<&Item> {
        ["dependencies", "dev-dependencies"].iter().find_map(|kind| self.document.get(kind)?.get(name))
    }

    pub fn add_dependency(&mut self, name: &str, dependency: Value) -> Result<(), String> {
        self.additions.push(format!("the dev-dependency {name} = {dependency}"));
        self.table(&["dev-dependencies"])?.insert(name, dependency.into());
        Ok(())
    }

    pub fn add_test(&mut self, name: &str) -> Result<(), String> {
        let target = Table::from_iter([("name", value(name)), ("harness", value(false))]);
        match self.document.entry("test").or_insert(ArrayOfTables::new().into()) {
            Item::ArrayOfTables(targets) => targets.push(target),
            Item::Value(Value::Array(targets)) => targets.push(target.into_inline_table()),
            _ => return Err(format!("{}: `test` is not a list of targets", self.path.display())),
        }
        self.additions.push(format!("the test target `{name}`"));
        Ok(())
    }

    /// Cargo ignores a dependency's profile, so this copies ours, unless the user has chosen for all packages.
    pub fn add_profile(&mut self) -> Result<(), String> {
        const PACKAGES: [&str; 3] = ["profile", "dev", "package"];
        let own: DocumentMut = include_str!("../../../Cargo.toml").parse().expect("Cargo has read it");
        let is_set = |package| self.has(&[&PACKAGES[..], &[package]].concat());
        let packages = own["profile"]["dev"]["package"].as_table_like().into_iter().flat_map(TableLike::iter);
        // Optimising nnparity itself pays only over thousands of cases.
        let is_wanted = |package| package != "nnparity" && !is_set(package) && !is_set("*");
        let missing: Vec<_> = packages.filter(|(package, _)| is_wanted(*package)).collect();
        for (package, settings) in &missing {
            let level = settings.get("opt-level").and_then(Item::as_integer).unwrap_or(2);
            let line = toml_edit::InlineTable::from_iter([("opt-level", level)]);
            self.table(&PACKAGES)?.insert(package, value(line));
        }
        if !missing.is_empty() {
            self.additions
                .push("dev-profile lines that optimise a few of nnparity's dependencies".to_owned());
        }
        Ok(())
    }

    fn table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike, String> {
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in keys {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                table.insert(key, new.into());
            }
            let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
            table = inner.ok_or_else(|| format!("{}: `{key}` is not a table", self.path.display()))?;
        }
        Ok(table)
    }

    /// By a rename, so that a full disk cannot cut it short.
    pub fn save(&self) -> io::Result<()> {
        let mut text = self.document.to_string();
        if self.original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if self.original.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        let path = fs::canonicalize(&self.path)?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}
