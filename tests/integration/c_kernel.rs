//! `examples/c_kernel`

use crate::compile::library;
use crate::support::Project;

const SPEC: &str = include_str!("../../examples/c_kernel/softplus.yaml");

#[test]
fn both_forms_match_the_reference_live_and_recorded() {
    let project = Project::with(&[("specs/softplus.yaml", SPEC)]);
    project.nnparity("record --reference rust --out rec").expect(0, &[]);
    for (source, backward) in [("softplus.c", false), ("softplus.cpp", true)] {
        let kernel = library(format!("examples/c_kernel/{source}"), &[]);
        for reference in ["rust", "recording:rec"] {
            let (run, cases) =
                project.reported(&format!("run --subject {} --reference {reference}", kernel.side));
            run.expect(0, &["9 cases: 9 pass"]);
            assert_eq!(cases[0]["compared"]["backward"], backward);
        }
    }
}

#[test]
fn an_option_that_the_kernel_never_reads_is_named() {
    let source = include_str!("../../examples/c_kernel/softplus.c");
    assert!(source.lines().count() < 100);
    let project =
        Project::with(&[("specs/softplus.yaml", SPEC), ("typo.c", &source.replace("\"beta\"", "\"Beta\""))]);
    let kernel = library(project.path("typo.c"), &[]);
    let run = project.nnparity(&format!("run --subject {} --reference rust", kernel.side));
    run.expect(1, &["5 pass, 4 mismatch", "the subject never read `beta`"]);
}
