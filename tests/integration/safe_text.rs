//! What a spec, a path or a side says is shown, and nothing acts on it.

use crate::support::{Project, Run};

fn on_github(project: &Project, line: &str) -> Run {
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").env("GITHUB_ACTIONS", "true");
    Run::of(command.args(line.split(' ')))
}

#[track_caller]
fn assert_inert(text: &str) {
    let uncoloured = text.replace("\x1b[1m\x1b[31m", "").replace("\x1b[0m", "");
    for line in uncoloured.split('\n') {
        let is_command = line.trim_start().starts_with("::") && !line.starts_with("::error file=");
        let has_control = line.contains(|c: char| c.is_control() || c == '\u{ffff}');
        assert!(!is_command && !has_control && !line.contains("##["), "{line:?}");
    }
}

#[test]
fn no_verb_prints_a_control_character_or_a_command() {
    let spec = r###"
- {module_name: ReLU, input_size: [2], skip: "why \e[2J \x9b1m\rgone \uffff"}
- {module_name: ELU, desc: "##[error]", constructor_args: ["a\n::stop-commands::b"], input_size: [2]}
- {module_name: ELU, constructor_args: [2.0], cpp_constructor_args: [1.0], input_size: [9]}
"###;
    let project = Project::with(&[
        ("specs/::add-mask::\x1b[2J\n::x.yaml", spec),
        ("bad.yaml", r###"- {module_name: ReLU, "\e[2J\n::stop-commands::b ##[error]": 1}"###),
    ]);
    let run = on_github(&project, "run --report-json r.json --report-junit r.xml --report-table r.md");
    run.expect(1, &[r"why \u{1b}[2J \u{9b}1m\rgone", r"ELU_##\[error]"]);
    for line in
        ["run --shrink", "list", "check", "inspect", "graph", "report r.json", "run bad.yaml", "run --\r##["]
    {
        let run = on_github(&project, line);
        assert_ne!(run.stdout.len() + run.stderr.len(), 0);
        assert_inert(&run.stdout);
        assert_inert(&run.stderr);
    }
    assert_inert(&project.read("r.xml"));
    assert_inert(&project.read("r.md"));

    project.write("tests.txt", &project.nnparity("list").stdout);
    assert_eq!(project.nnparity("report r.json --expect tests.txt").stderr, "");
}

#[test]
fn github_gets_ten_annotations() {
    let differs = "module_name: ELU, constructor_args: [2.0], cpp_constructor_args: [1.0], input_size: [9]";
    let many = |keys: &str| (0..12).map(|i| format!("- {{desc: d{i}, {keys}}}\n")).collect::<String>();
    let project = Project::with(&[("a.yaml", &many(differs)), ("bad.yaml", &many("modul_name: ELU"))]);
    for line in ["run a.yaml", "run bad.yaml"] {
        assert_eq!(
            on_github(&project, line).stderr.lines().filter(|it| it.starts_with("::error")).count(),
            10
        );
    }
}
