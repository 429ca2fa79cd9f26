//! Tests of the `cargo test` way in. Each runs this binary again as a user's test target.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use nnparity::ndarray::ArrayD;
use nnparity::{Context, Harness, Port};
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
            "later   ... ignored (not yet)",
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
    cargo_test(project, &[], "later")
        .expect(0, &["0 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out"]);
}

fn a_filter_that_leaves_only_ignored_cases_succeeds(project: &Project) {
    let port = [(AS_TARGET, "port")];
    cargo_test(project, &port, "conv").expect(0, &["0 passed; 0 failed"]);
    cargo_test(project, &port, "--ignored activation").expect(0, &["0 passed; 0 failed"]);
}

fn a_whole_run_names_what_the_port_offers_in_vain(project: &Project) {
    project.write("specs/a.yaml", "- {module_name: Identity, input_size: [2]}");
    cargo_test(project, &[(AS_TARGET, "port alone")], "").expect(0, &["never compared: Misspelt\n"]);
}

fn a_run_that_compares_nothing_fails(project: &Project) {
    project.write("specs/a.yaml", "- {module_name: ReLU, input_size: [2], skip: later}");
    cargo_test(project, &[], "").expect(101, &["nothing was compared"]);
    project.write(
        "specs/a.yaml",
        "- {module_name: ELU, constructor_args: [x], cpp_constructor_args: [1.0], input_size: [2]}",
    );
    project.write("known.yaml", "- {cases: ELU, what: error, reason: r}");
    for line in ["", "ELU"] {
        cargo_test(project, &[("NNPARITY_KNOWN", "known.yaml")], line).expect(101, &["nothing was compared"]);
    }
    cargo_test(project, &[("NNPARITY_KNOWN", "known.yaml"), ("NEXTEST", "1")], "--exact a::ELU")
        .expect(0, &[]);
}

fn libtests_flags_are_accepted(project: &Project) {
    let flags = "--no-capture --nocapture --exclude-should-panic --force-run-in-process --test --bench \
                 --color=never --test-threads=2 -q --format pretty --show-output --logfile log agrees";
    cargo_test(project, &[], flags).expect(0, &["successes:", "agrees ... ok"]);
    assert_eq!(project.read("log"), "ok a::SampleModule_agrees\n");
    cargo_test(project, &[], "--fail-fast --test-threads 1").expect(101, &["1 passed; 1 failed; 2 ignored"]);
    cargo_test(project, &[], "--bench").expect(0, &["0 passed; 0 failed; 4 ignored"]);
    cargo_test(project, &[], "--include-ignored -q --test-threads 1").expect(101, &[".F.F"]);
    cargo_test(project, &[], "--help").expect(0, &["--fail-fast"]);
    cargo_test(project, &[], "--no-such-flag").expect(101, &["--no-such-flag"]);
    let events = cargo_test(project, &[], "-Zunstable-options --format json").stdout;
    let events: Vec<serde_json::Value> = events.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((events.len(), &events[9]["failed"]), (10, &1.into()));
}

fn no_report_is_lost_or_outlives_its_run(project: &Project) {
    let report = ("NNPARITY_REPORT_JSON", "r.json");
    let mut command = project.command(std::env::current_exe().unwrap());
    command.env(AS_TARGET, "1").envs([report]).args(["--skip", "differs"]);
    Run::of(command.stdout(std::io::pipe().unwrap().1)).expect(0, &[]);
    cargo_test(project, &[report], "--list").expect(0, &["4 tests, 0 benchmarks"]);
    cargo_test(project, &[report], "a_test_of_another_target").expect(0, &[]);
    project.nnparity("report r.json").expect(0, &["3 cases"]);
    cargo_test(project, &[report, ("NNPARITY_SEED", "many")], "").expect(101, &[]);
    assert!(!project.path("r.json").exists());
    cargo_test(project, &[("NNPARITY_REPORT_HTML", "specs/a.yaml")], "").expect(101, &["named like a spec"]);
}

fn text_stays_text(project: &Project) {
    let odd = r#"- {module_name: ReLU, desc: '##[x]', input_size: [2], skip: "\e[2J\n::stop-commands::x"}"#;
    project.write("specs/a.yaml", odd);
    let listed = cargo_test(project, &[], "--list --format terse").stdout;
    cargo_test(project, &[], &format!("--exact {}", listed.trim_end_matches(": test\n")))
        .expect(0, &[r"test a::ReLU_##\[x] ... ignored (\u{1b}[2J\n::stop-commands::x)"]);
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
    let identity = |cx: &Context| cx.input::<ArrayD<f32>>(0);
    let port = move || Port::new("mine").forward("Identity", identity).forward("Misspelt", identity);
    match std::env::var(AS_TARGET).as_deref() {
        Ok("port") => return Harness::new().subject("mine", port).specs("specs").bundled().test(),
        Ok("port alone") => return Harness::new().subject("mine", port).test(),
        Ok(_) => return Harness::new().test(),
        Err(_) => {}
    }
    let trials = trials![
        each_case_is_a_test,
        filters_choose_cases,
        a_filter_that_leaves_only_ignored_cases_succeeds,
        a_whole_run_names_what_the_port_offers_in_vain,
        a_run_that_compares_nothing_fails,
        libtests_flags_are_accepted,
        no_report_is_lost_or_outlives_its_run,
        text_stays_text,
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
