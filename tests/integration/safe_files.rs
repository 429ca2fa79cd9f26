//! No run loses a user's file, its own output or its report.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::support::{Project, Run};

const RELU: &str = "- {module_name: ReLU, input_size: [2]}\n";
const REPORTS: &str = "--report-json r.json --report-junit r.xml --report-html r.html --report-table r";
const FILES: [&str; 4] = ["r.json", "r.xml", "r.html", "r"];

fn nnparity(project: &Project, line: &str) -> Command {
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    command.args(line.split(' '));
    command
}

#[test]
fn a_report_replaces_nothing_that_the_user_made() {
    let own = [
        ("specs/a.yaml", RELU),
        ("specs/b.yaml", RELU),
        ("spec.json", r#"[{"module_name": "ReLU", "input_size": [2]}]"#),
        ("known.json", "[]"),
        ("__init__.py", ""),
        ("tensors.json", "\x08\0\0\0"),
        ("weights.safetensors", "weights"),
    ];
    let project = Project::with(&own);
    symlink("specs/a.yaml", project.path("link.json")).unwrap();
    for (line, said) in [
        ("run --report-html specs/a.yaml specs/b.yaml", "named like a spec"),
        ("run --report-json link.json", "named like a spec"),
        ("run --report-json __init__.py", "named like a spec or a script"),
        ("run --report-json tensors.json", "something other than such a report"),
        ("run --report-json spec.json", "something other than such a report"),
        ("run --known known.json --report-json specs/../known.json", "this run reads it"),
        ("record --out out --report-junit weights.safetensors", "something other than such a report"),
        ("sweep ReLU --report-table specs/a.yaml", "named like a spec"),
        ("run --dump specs/a.yaml specs/b.yaml", "cannot write in specs/a.yaml"),
    ] {
        assert_eq!(project.nnparity(line).expect(2, &[said]).stdout, "", "{line}");
    }
    own.iter().for_each(|(name, text)| assert_eq!(project.read(name), *text));
}

#[test]
fn a_merge_replaces_no_shard() {
    let project = Project::with(&[("a.yaml", RELU), ("b.yaml", RELU)]);
    project.nnparity("run a.yaml --report-json a.json").expect(0, &[]);
    project.nnparity("run b.yaml --report-json b.json").expect(0, &[]);
    let shard = project.read("a.json");
    project.nnparity("report --report-json a.json b.json").expect(2, &["one more shard"]);
    project.nnparity("report --report-html a.json b.json").expect(2, &["something other"]);
    project.nnparity("report . --report-json a.json").expect(2, &["this run reads it"]);
    assert_eq!(project.read("a.json"), shard);
    for _ in 0..2 {
        project.nnparity("report a.json b.json --report-json all.json").expect(0, &["2 pass"]);
    }
    project.nnparity("report a.json absent.json --report-json all.json").expect(2, &["absent.json"]);
    assert!(!project.path("all.json").exists());
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_run() {
    let project = Project::with(&[("specs/a.yaml", RELU)]);
    symlink("r", project.path("link")).unwrap();
    for (flags, said) in [
        ("--report-json new/", "names a folder"),
        ("--report-json specs", "names a folder"),
        ("--report-json up --report-html up/r.html", "names a folder"),
        ("--report-json r --report-html specs/../r", "--report-json and --report-html both name it"),
        ("--report-json r --report-table link", "both name it"),
        ("--report-json /proc/r.json", "cannot write /proc/r.json"),
    ] {
        assert_eq!(project.nnparity(&format!("run {flags}")).expect(2, &[said]).stdout, "", "{flags}");
    }
}

#[test]
fn a_refused_run_leaves_no_earlier_report() {
    let project = Project::with(&[("a.yaml", RELU), ("bad.yaml", "- {modul_name: ReLU}")]);
    for refused in ["run bad.yaml", "run a.yaml --seed many", "sweep ReLU --gradcheck"] {
        project.nnparity(&format!("run a.yaml {REPORTS}")).expect(0, &[]);
        assert!(FILES.iter().all(|name| project.path(name).exists()));
        project.nnparity(&format!("{refused} {REPORTS}")).expect(2, &[]);
        assert!(!FILES.iter().any(|name| project.path(name).exists()), "{refused}");
    }
}

#[test]
fn an_interrupted_run_leaves_no_earlier_report() {
    let project = Project::with(&[("a.yaml", RELU)]);
    project.nnparity(&format!("run a.yaml {REPORTS}")).expect(0, &[]);
    assert!(Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    let mut run = nnparity(&project, &format!("run pipe {REPORTS}")).spawn().unwrap();
    // This returns once the run has begun to read its spec, for which it then waits.
    let _spec = File::options().write(true).open(project.path("pipe")).unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(!FILES.iter().any(|name| project.path(name).exists()));
}

#[test]
fn a_report_is_a_new_file_behind_its_link_with_the_old_permissions() {
    let project = Project::with(&[("specs/a.yaml", RELU), ("kept/r.json", "old")]);
    symlink("kept/r.json", project.path("link.json")).unwrap();
    fs::hard_link(project.path("kept/r.json"), project.path("old")).unwrap();
    fs::set_permissions(project.path("old"), fs::Permissions::from_mode(0o600)).unwrap();
    project.nnparity("run --report-json link.json").expect(0, &[]);
    assert!(project.path("link.json").is_symlink() && project.read("kept/r.json").contains("a::ReLU"));
    assert_eq!(project.read("old"), "old");
    assert_eq!(project.path("link.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(project.path("kept")).unwrap().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_is_an_error_and_costs_no_other_report() {
    let project = Project::with(&[("specs/a.yaml", RELU)]);
    for line in ["schema", "header", "list", "check", "--help", "run --report-json r.json"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        Run::of(nnparity(&project, line).stdout(full)).expect(1, &["cannot write to standard output"]);
    }
    assert!(project.read("r.json").contains("a::ReLU"));
    project
        .nnparity("run --report-json /dev/full --report-table /dev/stdout")
        .expect(1, &["cannot write /dev/full", "| ReLU | matches |"]);
}

#[test]
fn a_closed_pipe_is_no_panic_and_loses_no_report() {
    let project =
        Project::with(&[("a.yaml", RELU), ("b.yaml", "- {module_name: ReLU, input_size: [2], skip: x}")]);
    for (spec, code) in [("a", 0), ("b", 1)] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = nnparity(&project, &format!("run {spec}.yaml --report-json r.json"));
        assert_eq!(command.stdout(closed()).stderr(closed()).status().unwrap().code(), Some(code));
        assert!(project.read("r.json").contains(&format!("{spec}::ReLU")));
    }
}

#[test]
fn a_missing_temporary_folder_is_named() {
    let project = Project::with(&[("specs/a.yaml", RELU)]);
    Run::of(nnparity(&project, "run").env("TMPDIR", project.path("gone")))
        .expect(2, &["cannot write in the temporary folder", "set TMPDIR"]);
}
