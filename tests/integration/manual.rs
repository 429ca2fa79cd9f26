//! Tries the examples of the README and of `docs/`.
//!
//! A block that quotes a source file is tested with that file. Any other:
//!
//! | | |
//! |---|---|
//! | `yaml` | Is run, and must pass; or fail, if the next block shows its mismatch |
//! | `python` | Is saved beside the page's specs, if its first line is a comment with a file name |
//! | `cpp` | Is compiled, and must pass the bundled cases of what it offers |
//! | `rust` | Is a doctest, so `src/lib.rs` must list its page |
//! | `sh` | Has the verbs and flags of its `nnparity` lines checked |
//!
//! A comment `<!-- nnparity ARGUMENTS -->` on the line above a YAML block, which is saved as `example.yaml`,
//! gives another command for it.
//!
//! `tests/manual/pages.py` runs the commands themselves, many of which need Python or a long build.

use std::fs;
use std::path::{Path, PathBuf};

use crate::compile::library;
use crate::support::Project;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Block<'a> {
    language: &'a str,
    text: &'a str,
    command: Option<&'a str>,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<&str> = page.split("\n```").collect();
    let pairs = parts.as_chunks().0.iter().map(|[before, fenced]| {
        let (language, text) = fenced.split_once('\n').unwrap();
        let command = before.strip_suffix(" -->").and_then(|before| before.rsplit_once("<!-- nnparity "));
        Block { language, text, command: command.map(|(_, command)| command) }
    });
    pairs.collect()
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).into_iter();
    entries
        .filter_entry(|entry| entry.file_name() != "target")
        .map(|entry| entry.unwrap().into_path())
        .collect()
}

/// Without indentation, blank lines and comments on lines of their own.
fn bare(text: &str) -> String {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//") && !line.starts_with("# ");
    text.lines().map(str::trim).filter(is_code).collect::<Vec<_>>().join("\n")
}

fn try_spec(project: &Project, block: &Block<'_>, next: Option<&Block<'_>>) {
    project.write("example.yaml", block.text);
    let run = project.nnparity(block.command.unwrap_or("run example.yaml"));
    match next.filter(|next| next.text.starts_with("mismatch: ")) {
        // Its numbers depend on the processor.
        Some(shown) => {
            run.expect(1, &shown.text.lines().filter(|line| line.contains("cause: ")).collect::<Vec<_>>())
        }
        None => run.expect(0, &[]),
    };
}

fn try_commands(project: &Project, script: &str) {
    for line in script.replace("\\\n", " ").lines() {
        let Some(arguments) = line.strip_prefix("nnparity ") else { continue };
        project
            .nnparity(&format!("{} --help", arguments.split(['#', '>', '|']).next().unwrap()))
            .expect(0, &[]);
    }
}

#[test]
fn every_example_works() {
    let sources = ["examples", "adapters", "cpp/libtorch", "src/cli/init"].into_iter().flat_map(files_in);
    let sources: Vec<String> =
        sources.filter_map(|path| Some(bare(&fs::read_to_string(path).ok()?))).collect();
    let mut pages = [files_in("README.md"), files_in("docs")].concat();
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut specs = 0;
    for path in pages {
        let (page, name) = (fs::read_to_string(&path).unwrap(), path.strip_prefix(ROOT).unwrap().display());
        let (blocks, project) = (blocks(&page), Project::with(&[]));
        for (i, block) in blocks.iter().enumerate() {
            println!("{name}, block {}", i + 1);
            let file = block.text.lines().next().and_then(|line| line.strip_prefix("# "));
            match block.language {
                "python" => file.into_iter().for_each(|file| project.write(file, block.text)),
                "sh" => try_commands(&project, block.text),
                _ if sources.iter().any(|source| source.contains(&bare(block.text))) => {}
                "yaml" => {
                    try_spec(&project, block, blocks.get(i + 1));
                    specs += 1;
                }
                "cpp" => {
                    project.write("side.cpp", block.text);
                    let side = library(project.path("side.cpp"), &[]);
                    project.nnparity(&format!("run --bundled --subject {}", side.side)).expect(0, &[]);
                }
                "rust" | "rust,no_run" => {
                    assert!(include_str!("../../src/lib.rs").contains(&format!("../{name}\"")), "no doctest");
                }
                language => assert!(!language.starts_with("rust"), "quotes no file:\n{}", block.text),
            }
        }
    }
    assert!(specs > 5);
}
