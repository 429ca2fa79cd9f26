//! Holds the code to the order of folders in `docs/architecture.md`.

use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folders of `src`, as the page's table lists them.
fn folders() -> Vec<String> {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let listed = page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split_once("/` |"));
    listed.map(|(folder, _)| folder.to_owned()).collect()
}

/// Each file of a folder with its code, which is without tests and comments.
fn code_in(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new(root().join("src").join(folder)).into_iter();
    let outside_tests = entries.filter_entry(|entry| entry.path().file_stem().unwrap() != "tests");
    let paths = outside_tests.map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        (path, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
}

#[test]
fn the_page_lists_every_folder() {
    let paths = std::fs::read_dir(root().join("src")).unwrap().map(|entry| entry.unwrap().path());
    let names =
        paths.filter(|path| path.is_dir()).map(|path| path.file_name().unwrap().display().to_string());
    let (mut found, mut listed): (Vec<String>, _) = (names.collect(), folders());
    found.sort();
    listed.sort();
    assert_eq!(found, listed);
}

#[test]
fn a_folder_uses_only_those_above_it() {
    let folders = folders();
    for (rank, folder) in folders.iter().enumerate() {
        for (path, code) in code_in(folder) {
            // A name that the crate's root exports, or a group in braces, would hide its folder, so both fail.
            for used in code.split("crate::").skip(1).map(|rest| words(rest).next().unwrap()) {
                assert!(
                    folders[..=rank].iter().any(|it| it == used),
                    "{} uses `crate::{used}`",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn nothing_between_the_plan_and_the_engine_reads_the_case() {
    let folders = folders();
    let after_the_plan = folders.iter().skip_while(|folder| *folder != "plan").skip(1);
    let stages: Vec<_> = after_the_plan.take_while(|folder| *folder != "engine").collect();
    assert!(stages.contains(&&"judge".to_owned()), "{stages:?}");
    for (path, code) in stages.into_iter().flat_map(|folder| code_in(folder)) {
        assert!(!words(&code).any(|word| word == "Case"), "{} names `Case`", path.display());
    }
}
