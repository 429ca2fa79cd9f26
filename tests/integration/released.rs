//! What the first release stored keeps opening. Nothing in `tests/released` is ever renewed.

use std::path::Path;

use crate::support::{Project, Run};

fn released() -> Project {
    let (project, folder) =
        (Project::with(&[]), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released"));
    Run::of(project.command("cp").arg("-R").arg(folder.join(".")).arg(".")).expect(0, &[]);
    project
}

#[test]
fn recordings_of_format_1_give_their_verdicts() {
    let project = released();
    for ending in ["\n", "\r\n"] {
        project.write("block.py", &project.read("block.py").replace('\n', ending));
        let run = project.nnparity("run recorded.yaml --reference recording:recordings");
        run.expect(1, &["3 pass, 1 mismatch", "mismatch: recorded::LayerNorm_wrong_eps"]);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn recording_again_replaces_a_file_of_format_1() {
    let project = released();
    project.nnparity("record recorded.yaml --reference rust --out recordings").expect(0, &["4 recorded"]);
    assert_eq!(project.path("recordings").read_dir().unwrap().count(), 4);
    project.nnparity("run recorded.yaml --reference recording:recordings").expect(1, &["3 pass, 1 mismatch"]);
}

#[test]
fn a_saved_module_of_format_1_runs() {
    released().nnparity("run saved.yaml").expect(0, &["1 pass"]);
}

#[test]
fn a_report_of_format_1_opens() {
    let project = released();
    project.nnparity("report report.json --report-html page.html").expect(1, &["3 pass"]);
    assert!(project.read("page.html").contains("LayerNorm_wrong_eps"));
}

#[test]
fn a_library_built_with_the_first_header_runs() {
    let project = released();
    let arguments = ["-shared", "-fPIC", "-Iabi", "abi/softplus.c", "-lm", "-o", "old.so"];
    Run::of(project.command("cc").args(arguments)).expect(0, &[]);
    project.nnparity("run --bundled --filter Softplus --subject lib:./old.so").expect(0, &[" pass"]);
}
