use std::fs;
use std::path::Path;

use crate::spec::{bundled, discover};

fn folder_with(files: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "- module_name: ReLU").unwrap();
    }
    folder
}

fn names(root: &Path, paths: &[&str]) -> Result<Vec<String>, String> {
    let paths: Vec<_> = paths.iter().map(|path| root.join(path)).collect();
    Ok(discover(&paths)?.into_iter().map(|file| file.name).collect())
}

#[test]
fn folders_are_searched_in_order_and_name_their_specs() {
    let folder = folder_with(&["z.yml", "a/v1.2.yaml", "B.YAML", "notes.txt", "._z.yml", ".git/x.yaml"]);
    assert_eq!(names(folder.path(), &[""]).unwrap(), ["B", "a/v1.2", "z"]);
    assert_eq!(names(folder.path(), &["a/v1.2.yaml", "notes.txt"]).unwrap(), ["v1.2", "notes"]);
    assert_eq!(names(folder.path(), &["z.yml", "a/../z.yml"]).unwrap(), ["z"]);
}

#[test]
fn a_missing_path_an_empty_folder_and_one_name_twice_are_errors() {
    let folder = folder_with(&["a/x.yaml", "b/x.yaml", "c/notes.txt"]);
    assert!(names(folder.path(), &["absent"]).unwrap_err().contains("absent"));
    assert!(names(folder.path(), &["c"]).unwrap_err().contains("no cases"));
    assert!(names(folder.path(), &["a", "b"]).unwrap_err().contains("`x::...`"));
}

#[cfg(unix)]
#[test]
fn a_link_in_a_circle_is_passed_over_and_a_dangling_spec_is_not() {
    use std::os::unix::fs::symlink;
    let folder = folder_with(&["x.yaml"]);
    symlink(folder.path(), folder.path().join("again")).unwrap();
    symlink("nowhere", folder.path().join("latest")).unwrap();
    assert_eq!(names(folder.path(), &[""]).unwrap(), ["x"]);
    symlink("nowhere", folder.path().join("gone.yaml")).unwrap();
    assert!(names(folder.path(), &[""]).unwrap_err().contains("gone.yaml"));
}

#[test]
fn the_bundled_suite_reads_cleanly_from_disk_and_from_the_pack() {
    for files in [bundled(), crate::spec::file::packed()] {
        assert!(files.iter().any(|file| file.name == "activation"));
        for file in files {
            let reading = file.read();
            assert!(!file.name.starts_with("harness"));
            assert_eq!(reading.errors.iter().chain(&reading.warnings).next().map(ToString::to_string), None);
        }
    }
}
