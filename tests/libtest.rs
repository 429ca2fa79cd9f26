//! Tests of the `cargo test` way in. Each runs this binary again as a user's test target.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use support::{Project, Run};

#[expect(dead_code, reason = "some of it is for the other test binary")]
#[path = "integration/support.rs"]
mod support;

const AS_TARGET: &str = "ACT_AS_TEST_TARGET";
const SPEC: &str =
    "defaults: {module_name: SampleModule, constructor_args: [false, false], input_size: [3, 4]}
cases:
  - {desc: agrees, constructor_args: [true, false]}
  - {desc: differs}
  - {desc: known, has_parity: false}
  - {desc: later, skip: not yet}
";

fn cargo_test(project: &Project, variables: &[(&str, &str)], line: &str) -> Run {
    let mut command = project.command(std::env::current_exe().unwrap());
    Run::of(command.env(AS_TARGET, "1").envs(variables.iter().copied()).args(line.split_whitespace()))
}

fn each_case_is_a_test(project: &Project) {
    cargo_test(project, &[], "").expect(
        101,
        &[
            "a::SampleModule_agrees  ... ok",
            "a::SampleModule_differs ... FAILED",
            "ignored (not yet)",
            "expected_mismatch: a::SampleModule_known",
            "-- --exact a::SampleModule_differs",
            "2 passed; 1 failed; 1 ignored",
        ],
    );
}

fn filters_choose_cases(project: &Project) {
    cargo_test(project, &[], "agrees known").expect(0, &["2 passed; 0 failed"]);
    cargo_test(project, &[], "--skip differs").expect(0, &["2 passed; 0 failed"]);
    cargo_test(project, &[], "--exact a::SampleModule_agrees").expect(0, &["1 passed"]);
    cargo_test(project, &[], "nothing_has_this_name").expect(0, &["0 passed"]);
    cargo_test(project, &[], "later").expect(101, &["nothing was compared"]);
}

fn a_listing_holds_names_alone(project: &Project) {
    let all = cargo_test(project, &[], "--list --format terse").stdout;
    assert_eq!(all.lines().filter(|line| line.ends_with(": test")).count(), all.lines().count());
    assert_eq!(all.lines().count(), 4);
    assert_eq!(
        cargo_test(project, &[], "--list --format terse --ignored").stdout,
        "a::SampleModule_later: test\n"
    );
}

fn ignored_cases_run_when_asked_for(project: &Project) {
    cargo_test(project, &[], "--ignored")
        .expect(101, &["mismatch: a::SampleModule_later", "0 passed; 1 failed"]);
}

fn a_broken_file_is_one_failing_test(project: &Project) {
    project
        .write("specs/b.yaml", "- {module_name: ReLU, imput_size: [3]}\n- {module_name: GELU, dtype: f17}");
    cargo_test(project, &[("NNPARITY_REPORT_JUNIT", "junit.xml")], "agrees")
        .expect(101, &["b::(spec)", "b.yaml:1", "b.yaml:2", "1 passed; 1 failed"]);
    assert!(project.read("junit.xml").contains(r#"errors="1""#));
}

fn a_case_that_vanished_after_listing_fails(project: &Project) {
    cargo_test(project, &[("NEXTEST", "1")], "--exact a::gone").expect(101, &["no longer a case"]);
}

fn nextests_processes_make_one_report(project: &Project) {
    let nextest = |run: &str, line: &str| {
        let variables = [("NEXTEST", "1"), ("NEXTEST_RUN_ID", run), ("NNPARITY_REPORT_JSON", "parts")];
        cargo_test(project, &variables, line)
    };
    nextest("one", "--exact a::SampleModule_agrees").expect(0, &[]);
    project.nnparity("report parts").expect(1, &["the listing of the tests is missing"]);
    nextest("one", "--list --format terse").expect(0, &[]);
    nextest("one", "--exact a::SampleModule_known").expect(0, &[]);
    project.nnparity("report parts").expect(1, &["no result for 1 test\n  a::SampleModule_differs"]);

    nextest("two", "--list --format terse").expect(0, &[]);
    nextest("two", "--exact a::SampleModule_differs").expect(101, &[]);
    let whole = "4 cases: 1 pass, 1 expected_mismatch, 1 skipped, 1 mismatch\n";
    assert_eq!(project.nnparity("report parts").expect(1, &[whole]).stderr, "");
    nextest("two", "--exact a::SampleModule_agrees").expect(0, &[]);
    project.nnparity("report parts").expect(1, &["a shard is repeated"]);

    cargo_test(project, &[("NEXTEST", "1"), ("NNPARITY_REPORT_HTML", "a.html")], "--list")
        .expect(101, &["nnparity report"]);
}

fn failures_annotate_their_line(project: &Project) {
    cargo_test(project, &[("GITHUB_ACTIONS", "true")], "")
        .expect(101, &["::error file=specs/a.yaml,line=4,"]);
}

fn options_come_from_variables(project: &Project) {
    let variables = [("NNPARITY_SUBJECT", "native"), ("NNPARITY_REPORT_JSON", "report.json")];
    cargo_test(project, &variables, "known")
        .expect(101, &["unexpected_pass", "rerun: NNPARITY_SUBJECT=native cargo test"]);
    assert!(project.read("report.json").contains(r#""subject": "native""#));
    cargo_test(project, &[("NNPARITY_SEED", "many")], "").expect(101, &["many"]);
}

macro_rules! trials {
    ($($test:ident),+) => {
        vec![$(Trial::test(stringify!($test), || {
            $test(&Project::with(&[("specs/a.yaml", SPEC)]));
            Ok(())
        })),+]
    };
}

fn main() -> ExitCode {
    if std::env::var_os(AS_TARGET).is_some() {
        return nnparity::Harness::new().test();
    }
    let trials = trials![
        each_case_is_a_test,
        filters_choose_cases,
        a_listing_holds_names_alone,
        ignored_cases_run_when_asked_for,
        a_broken_file_is_one_failing_test,
        a_case_that_vanished_after_listing_fails,
        nextests_processes_make_one_report,
        failures_annotate_their_line,
        options_come_from_variables
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
