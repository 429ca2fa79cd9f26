//! The verbs, their exit statuses and their reports.

use crate::support::Project;

const AGREES: &str =
    "- {fullname: SampleModule_agrees, constructor_args: [true, false], input_size: [3, 4]}\n";
const DIFFERS: &str =
    "- {fullname: SampleModule_differs, constructor_args: [false, false], input_size: [3, 4]}\n";

#[test]
fn runs_the_specs_folder_and_names_tests_by_their_path() {
    let project = Project::with(&[("specs/deep/a.yaml", AGREES), ("specs/b.yml", DIFFERS)]);
    assert_eq!(project.nnparity("list").stdout, "b::SampleModule_differs\ndeep/a::SampleModule_agrees\n");
    project.nnparity("run").expect(1, &["2 cases: 1 pass, 1 mismatch"]);
    project.nnparity("run --filter agrees").expect(0, &["1 case: 1 pass"]);
    project.nnparity("run --filter agrees --in-process").expect(0, &["1 case: 1 pass"]);
}

#[test]
fn falls_back_to_the_bundled_suite() {
    let listed = Project::with(&[]).nnparity("list");
    assert!(listed.stdout.lines().count() >= 3000);
    assert!(!listed.stdout.contains("harness/"));
}

#[test]
fn a_run_that_compares_nothing_fails() {
    let project = Project::with(&[
        ("a.yaml", "- {module_name: ReLU, input_size: [3], skip: later}"),
        ("b.yaml", AGREES),
    ]);
    project.nnparity("run a.yaml").expect(1, &["nothing was compared"]);
    project.nnparity("run b.yaml --filter absent").expect(1, &["nothing was compared"]);
}

#[test]
fn lists_every_error_and_runs_nothing() {
    let project = Project::with(&[
        (
            "specs/a.yaml",
            "- {module_name: Linaer, input_size: [3]}\n- {module_name: GELU, options: {aproximate: tanh}}\n",
        ),
        ("specs/b.yaml", "- {module_name: ReLU, imput_size: [3]}\n"),
        ("specs/c.yaml", AGREES),
    ]);
    let run = project.nnparity("run");
    run.expect(
        2,
        &["a.yaml:1", "`Linear`", "a.yaml:2", "`approximate`", "b.yaml:1", "`input_size`", "3 errors"],
    );
    assert_eq!(run.stdout, "");
}

#[test]
fn refuses_a_bad_call_or_side() {
    let project = Project::with(&[("a.yaml", AGREES)]);
    project.nnparity("run a.yaml --subject rsut").expect(2, &["`rust`"]);
    project.nnparity("run a.yaml --timeout 0").expect(2, &["above 0"]);
    project.nnparity("run absent").expect(2, &["absent"]);
    project.nnparity("run a.yaml --report-json a.yaml/report.json").expect(2, &["cannot write"]);
}

#[test]
fn the_rerun_command_runs_just_that_case() {
    let spec = DIFFERS.replace("SampleModule_differs", "\"SampleModule_it's $HOME\"");
    let project = Project::with(&[("my specs/a.yaml", &format!("{spec}{}", spec.replace("HOME", "HOME2")))]);
    let first = project.nnparity("run 'my specs' --seed 5 --jobs 1").stdout;
    let line = first.lines().find_map(|line| line.strip_prefix("  rerun: nnparity ")).unwrap();
    let again = project.nnparity(line);
    again.expect(1, &["1 case: 1 mismatch"]);
    assert_eq!(again.stdout.split("\n\n").next(), first.split("\n\n").next());
}

#[test]
fn adding_a_case_changes_no_other_but_a_seed_does() {
    let message = |spec: &str, flags: &str| {
        let (_, cases) = Project::with(&[("a.yaml", spec)]).reported(&format!("run a.yaml {flags}"));
        cases.last().unwrap()["message"]
            .as_str()
            .unwrap()
            .lines()
            .find(|line| line.contains("worst"))
            .unwrap()
            .to_owned()
    };
    assert_eq!(message(DIFFERS, ""), message(&format!("{AGREES}{DIFFERS}"), ""));
    assert_ne!(message(DIFFERS, ""), message(DIFFERS, "--seed 1"));
}

#[test]
fn check_infers_shapes_without_computing() {
    let huge = "- {module_name: Linear, constructor_args: [4096, 8], input_size: [100000, 4096, 4096], expect: {shape: [100000, 4096, N]}}";
    let project = Project::with(&[
        ("right.yaml", &huge.replace('N', "8")),
        ("wrong.yaml", &huge.replace('N', "9")),
        ("unfit.yaml", "- {module_name: Linear, constructor_args: [4, 2], input_size: [3, 5]}"),
    ]);
    project.nnparity("check right.yaml").expect(0, &["warning", "--max-memory", "0 wrong"]);
    project.nnparity("check wrong.yaml").expect(1, &["[100000, 4096, 8]"]);
    project.nnparity("check unfit.yaml").expect(1, &["unfit.yaml:1"]);
    project.nnparity("run right.yaml").expect(2, &["--max-memory"]);
}

#[test]
fn the_json_report_has_its_documented_fields() {
    let (_, cases) = Project::with(&[("a.yaml", &format!("{AGREES}{DIFFERS}"))]).reported("run a.yaml");
    let case = &cases[1];
    assert_eq!(cases[0]["status"], "pass");
    assert_eq!((&case["name"], &case["file"]), (&"a::SampleModule_differs".into(), &"a.yaml".into()));
    assert_eq!(
        (&case["line"], &case["target"], &case["status"]),
        (&2.into(), &"SampleModule".into(), &"mismatch".into())
    );
    let whats: Vec<_> =
        case["mismatches"].as_array().unwrap().iter().map(|m| m["what"].as_str().unwrap()).collect();
    assert_eq!(whats, ["output", "grad.param"]);
    assert!(case["seconds"]["subject"].is_f64() && case["seconds"]["reference"].is_f64());
    assert!(case.get("first_divergence").is_some() && case.get("cause").is_some());
}

#[test]
fn users_text_stays_text_in_junit() {
    let spec = format!(
        "{AGREES}{DIFFERS}- {{fullname: 'ReLU_<b>&', input_size: [3], skip: \"]]></skipped>\\x01\"}}\n"
    );
    let project = Project::with(&[("a.yaml", &spec)]);
    project.nnparity("run a.yaml --report-junit out/junit.xml").expect(1, &[]);
    let xml = project.read("out/junit.xml");
    assert!(xml.contains(r#"tests="3""#) && xml.contains(r#"failures="1""#), "{xml}");
    assert!(
        xml.contains("ReLU_&lt;b&gt;&amp;")
            && xml.contains("]]&gt;&lt;/skipped&gt;")
            && !xml.contains('\x01'),
        "{xml}"
    );
}

#[test]
fn the_table_says_what_was_compared() {
    let others = "- {module_name: ReLU, input_size: [3], no_grad: true}\n- {module_name: Linear, constructor_args: [2, 2], input_size: [2]}\n";
    let project = Project::with(&[("a.yaml", &format!("{AGREES}{DIFFERS}{others}"))]);
    project.nnparity("run a.yaml --report-table table.md").expect(1, &[]);
    let table = project.read("table.md");
    for row in [
        "| SampleModule | **differs** | **differs** | matches | 1 | 1 | 0 | 0 |",
        "| ReLU | matches | untested | none | 1 | 0 | 0 | 0 |",
        "| Linear | matches | matches | matches | 1 | 0 | 0 | 0 |",
        "| Conv2d | untested | untested | untested | 0 | 0 | 0 | 0 |",
    ] {
        assert!(table.contains(row), "{row} is not in:\n{table}");
    }
}

#[test]
fn dump_saves_failing_cases_only() {
    let project = Project::with(&[("a.yaml", &format!("{AGREES}{DIFFERS}"))]);
    project
        .nnparity("run a.yaml --dump dumps")
        .expect(1, &["its tensors are in dumps/a.SampleModule_differs"]);
    let files: Vec<_> =
        std::fs::read_dir(project.path("dumps")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1);
    let bytes = std::fs::read(&files[0]).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    let first = |key| f64::from_le_bytes(file.tensor(key).unwrap().data()[..8].try_into().unwrap());
    approx::assert_relative_eq!(first("reference.output"), first("inputs.0") + 2.0 * first("state.param"));
    approx::assert_relative_eq!(first("subject.grad.param"), 4.0 * first("grad_output.0"));
}

#[test]
fn inspect_lists_calls_and_state() {
    let layers = "[{module_name: Linear, constructor_args: [4, 2]}, {module_name: BatchNorm1d, constructor_args: [2]}]";
    let project = Project::with(&[(
        "a.yaml",
        &format!("- {{module_name: Sequential, constructor_args: {layers}, input_size: [3, 4]}}"),
    )]);
    project
        .nnparity("inspect a.yaml")
        .expect(0, &["call   0  f64[3, 4] -> f64[3, 2]", "state  0.weight", "f64[2]  buffer"]);
}

#[test]
fn the_readmes_case_fails_as_it_shows() {
    let block = |language: &str| {
        include_str!("../../README.md").split(&format!("```{language}\n")).last()?.split("```").next()
    };
    let shown = block("text").unwrap().split("  rerun:").next().unwrap();
    Project::with(&[("specs/mine.yaml", block("yaml").unwrap())]).nnparity("run").expect(1, &[shown]);
}
