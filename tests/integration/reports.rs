//! Merging reports, the HTML page's data, and annotations. `tests/browser.py` tests the page itself.

use crate::support::{Project, Run};

const AGREES: &str = "- {module_name: Linear, constructor_args: [2, 2], input_size: [2]}
- {functional_name: relu, input_size: [2], skip: later}
";
const DIFFERS: &str = "- module_name: Sequential
  constructor_args: [{module_name: Tanh}, {module_name: ELU, constructor_args: [2.0]}]
  cpp_constructor_args: [{module_name: Tanh}, {module_name: ELU}]
  inputs: [{values: [[0, -1], [0, 0]]}]
";

fn with_shards() -> Project {
    let project = Project::with(&[("specs/a.yaml", AGREES), ("specs/b.yaml", DIFFERS)]);
    project.nnparity("run specs/a.yaml --report-json shards/a.json").expect(0, &[]);
    project.nnparity("run specs/b.yaml --report-json shards/b.json").expect(1, &[]);
    project
}

#[test]
fn json_holds_all_that_any_report_needs() {
    let project = Project::with(&[("specs/a.yaml", AGREES), ("specs/b.yaml", DIFFERS)]);
    let formats = ["json", "junit", "html", "table"];
    let flags = |name: &str| formats.map(|format| format!("--report-{format} {name}.{format}")).join(" ");
    let run = project.nnparity(&format!("run {}", flags("run")));
    let merged = project.nnparity(&format!("report run.json {}", flags("merged")));
    assert_eq!((merged.code, merged.stdout), (Some(1), run.stdout));
    for format in formats {
        assert_eq!(project.read(&format!("merged.{format}")), project.read(&format!("run.{format}")));
    }
}

#[test]
fn a_missing_or_repeated_shard_fails_the_merge() {
    let project = with_shards();
    project.write("tests.txt", &project.nnparity("list").stdout);
    let whole = project.nnparity("report shards --expect tests.txt");
    assert_eq!(whole.expect(1, &["3 cases: 1 pass, 1 skipped, 1 mismatch\n"]).stderr, "");
    project.nnparity("report shards/a.json").expect(0, &["a missing shard would not show"]);
    project
        .nnparity("report shards/a.json --expect tests.txt --report-json part.json --report-table part.md")
        .expect(1, &["a shard is missing", "b::Sequential"]);
    assert!(project.read("part.md").contains("Incomplete: 1 test"));
    project.nnparity("report part.json").expect(1, &["a shard is missing"]);
    project.nnparity("report shards/a.json shards/a.json").expect(1, &["a shard is repeated", "a::Linear"]);
}

#[test]
fn refuses_what_is_no_shard_of_the_run() {
    let project = with_shards();
    project.nnparity("run specs/b.yaml --seed 1 --report-json other.json");
    project.nnparity("report shards/a.json other.json").expect(2, &["not shards of one run", "seed 1"]);
    project.write("cut.json", &project.read("shards/a.json")[..200]);
    project.nnparity("report cut.json").expect(2, &["cut.json:", "no whole JSON report"]);
    project.write("new.json", r#"{"format": 2}"#);
    project.nnparity("report new.json").expect(2, &["format 2"]);
    project.nnparity("report specs").expect(2, &["no .json report"]);
    project.nnparity("report absent").expect(2, &["absent"]);
}

#[test]
fn the_first_wrong_layer_has_the_first_heat_map() {
    let (_, cases) = Project::with(&[("a.yaml", &format!("{DIFFERS}{AGREES}"))]).reported("run a.yaml");
    let maps = &cases[0]["heat_maps"];
    assert_eq!([&maps[0]["what"], &maps[1]["what"]], ["tap.1", "output"]);
    // ELU gives alpha * (exp(tanh(-1)) - 1), and alpha is 2 against 1.
    let cell = maps[0]["cells"].as_str().unwrap().split(';').nth(1).unwrap();
    assert_eq!(cell, "1 -1.0661570e0 -5.3307851e-1 -5.33e-1");
    assert!(cases[1].get("heat_maps").is_none());
}

#[test]
fn failures_and_refusals_annotate_their_line_under_github_actions() {
    let named = format!("{AGREES}{DIFFERS}  desc: '5%0A, ::x'\n");
    let project = Project::with(&[("crate/a,b.yaml", &named), ("crate/bad.yaml", "\n- {modul_name: ReLU}")]);
    let annotations = |spec: &str| {
        let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
        command.current_dir(project.path("crate")).args(["run", spec]);
        let run = Run::of(command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", project.path("")));
        run.stderr.lines().filter(|line| line.starts_with("::")).collect::<Vec<_>>().join("\n")
    };
    let failure = annotations("a,b.yaml");
    let start = "::error file=crate/a%2Cb.yaml,line=3,title=mismatch%3A a%2Cb%3A%3ASequential_5%250A%2C %3A%3Ax::\
                 mismatch: a,b::Sequential_5%250A, ::x%0A  --> ";
    assert!(failure.starts_with(start) && failure.contains("rerun") && !failure.contains('\n'), "{failure}");
    assert!(
        annotations("bad.yaml")
            .starts_with("::error file=crate/bad.yaml,line=2,title=invalid spec::unknown key")
    );
    assert!(!project.nnparity("run crate/a,b.yaml").stderr.contains("::error"));
}

#[test]
fn the_rerun_command_names_one_file_unless_the_long_name_matters() {
    let known = "- {cases: 'deep/b::*', what: output, reason: on purpose}";
    let project = Project::with(&[("specs/deep/b.yaml", DIFFERS), ("a.yaml", AGREES), ("known.yaml", known)]);
    for (flags, wanted) in [
        ("", "run specs/deep/b.yaml --exact --filter b::Sequential"),
        ("--known known.yaml", "run specs a.yaml --known known.yaml --exact --filter deep/b::Sequential"),
    ] {
        let first = project.nnparity(&format!("run specs a.yaml {flags}"));
        first.expect(1, &[&format!("rerun: nnparity {wanted}\n")]);
        let worst = first.stdout.lines().find(|line| line.contains("worst")).unwrap();
        project.nnparity(wanted).expect(1, &["1 case: 1 mismatch", worst]);
    }
}

#[test]
fn the_table_shows_an_excused_error_as_a_known_difference() {
    let spec = "- {module_name: ELU, input_size: [2]}
- {module_name: ELU, desc: breaks, constructor_args: [one], cpp_constructor_args: [1.0], input_size: [2]}";
    let project =
        Project::with(&[("a.yaml", spec), ("known.yaml", "- {cases: ELU_breaks, what: error, reason: r}")]);
    project.nnparity("run a.yaml --known known.yaml --report-table table.md").expect(0, &[]);
    assert!(project.read("table.md").contains("| ELU | known difference | matches |"));
}
