//! `nnparity init`. That the crate then builds and passes is checked by `.ci/full install`.

use std::process::Command;

use crate::support::Project;

const PACKAGE: &str = "# Mine.\n[package]\nname    = 'mine'   # aligned\nedition = \"2024\"\n";

fn project(manifest: &str, more: &[(&str, &str)]) -> Project {
    Project::with(&[&[("Cargo.toml", manifest), ("src/lib.rs", "")], more].concat())
}

#[test]
fn it_adds_to_a_manifest_as_it_is_and_only_once() {
    for manifest in [PACKAGE.to_owned(), format!("\u{feff}{}", PACKAGE.replace('\n', "\r\n"))] {
        let project = project(&manifest, &[]);
        project.nnparity("init").expect(0, &["created tests/parity.rs", "created specs/parity.yaml"]);
        let after = project.read("Cargo.toml");
        let added = after.strip_prefix(&manifest).expect(&after);
        for line in ["[dev-dependencies]", "nnparity = { path = ", "harness = false", "[profile.dev.package]"]
        {
            assert!(added.contains(line), "{after}");
        }
        assert_eq!(added.matches("\r\n").count() == added.lines().count(), manifest.contains('\r'));
        project.nnparity("run").expect(0, &["3 cases: 3 pass"]);

        project.write("specs/parity.yaml", "edited");
        assert!(!project.nnparity("init").expect(0, &[]).stdout.contains("added"));
        assert_eq!((project.read("Cargo.toml"), project.read("specs/parity.yaml")), (after, "edited".into()));
    }
}

#[test]
fn it_leaves_alone_what_is_the_users() {
    let manifest = format!("{PACKAGE}[profile.dev.package.sha2]\nopt-level = 1\n");
    let project = project(&manifest, &[("tests/parity.rs", "// mine"), ("specs/api.yaml", "openapi: 3")]);
    project.nnparity("init").expect(2, &["another test called `parity`", "--name"]);
    project.nnparity("init --name layers --path src").expect(2, &["src does not hold nnparity"]);
    project.nnparity("init --name ../up").expect(2, &["letters, digits"]);
    assert_eq!(project.read("Cargo.toml"), manifest);

    project.nnparity("init --name layers --git file:///fork").expect(0, &["{ git = \"file:///fork\" }"]);
    assert!(project.read("tests/layers.rs").contains(".specs(\"specs/layers.yaml\")"));
    assert_eq!(project.read("tests/parity.rs"), "// mine");
    let after = project.read("Cargo.toml");
    assert!(after.contains("sha2]\nopt-level = 1\n") && after.matches("sha2").count() == 1, "{after}");
    project.nnparity("init --name layers").expect(0, &[]);
}

#[test]
fn a_members_profile_lines_go_to_the_workspace() {
    let root = "[workspace]\nmembers = ['mine']\ndependencies = { nnparity = { git = 'file:///fork' } }\n";
    let member = format!("test = [{{ name = 'other' }}]\ndev-dependencies = {{}}\n{PACKAGE}");
    let project = Project::with(&[
        ("Cargo.toml", root),
        ("mine/Cargo.toml", &member),
        ("mine/src/lib.rs", ""),
        ("mine/tests/other.rs", ""),
    ]);
    project.nnparity("init").expect(2, &["has no package"]);
    project.nnparity("init mine").expect(0, &["nnparity = { workspace = true }"]);
    assert!(project.read("Cargo.toml").contains("[profile.dev.package]"));
    assert!(!project.read("mine/Cargo.toml").contains("profile"));
    assert!(!project.nnparity("init mine").expect(0, &[]).stdout.contains("added"));
}

#[test]
fn a_missing_or_broken_manifest_is_named() {
    Project::with(&[]).nnparity("init").expect(2, &["Cargo.toml"]);
    project("[package]\nname = \n", &[]).nnparity("init").expect(2, &["Cargo.toml", "line 2"]);
}

#[test]
fn a_models_test_takes_its_task_and_its_cases_from_the_bundled_models() {
    let project = project(PACKAGE, &[]);
    project.nnparity("init --model bert").expect(0, &["put your model in tests/parity.rs"]);
    let test = project.read("tests/parity.rs");
    assert!(test.contains(".encoder(\"bert\"") && test.contains(".models()"), "{test}");
    project.nnparity("init --model gpt2").expect(2, &["another test called `parity`"]);

    project
        .nnparity("init --model marian --task seq2seq --name other")
        .expect(0, &["created specs/other.yaml"]);
    assert!(project.read("tests/other.rs").contains(".specs(\"specs/other.yaml\")"));
    project.nnparity("list specs/other.yaml").expect(0, &["marian_cached"]);
    project.nnparity("init --model openai/whisper-tiny").expect(2, &["letters, digits"]);
    project.nnparity("init --for candle").expect(2, &["--model"]);
}

#[test]
fn an_adapter_comes_from_where_nnparity_does() {
    let with = |dependency: &str| {
        project(&format!("{PACKAGE}[dependencies]\nburn = '0.22'\nnnparity = {dependency}\n"), &[])
    };
    let added = ["nnparity-candle = { git = \"file:///fork\", tag = \"a\" }", "candle-nn = "];
    with("{ git = 'file:///fork', tag = 'a' }").nnparity("init --model llama --for candle").expect(0, &added);

    let from_registry = with("'0.1'");
    from_registry.nnparity("init --model llama --for burn").expect(2, &["--path or --git"]);
    let run = from_registry.nnparity("init --model llama --for burn --git file:///fork");
    assert!(!run.expect(0, &["nnparity-burn = { git"]).stdout.contains(" burn ="), "{}", run.stdout);
}

/// Runs the command that `init` printed.
fn unfinished_port_says_where_the_model_goes(framework: &str, file: &str) {
    for model in ["llama", "xlm-roberta", "t5", "whisper", "vit"] {
        let project = Project::with(&[]);
        let init = format!("init --model {model} --for {framework}");
        let said = project.nnparity(&init).expect(0, &[]).stdout.clone();
        let command = said.trim_end().rsplit_once("and then: ").unwrap().1;
        let (build, run) = command.split_once("nnparity ").unwrap();
        let build = format!("{} true", build.replace("-O2", "-std=c99 -Wall -Wextra -Werror"));
        assert!(
            Command::new("sh").args(["-c", &build]).current_dir(project.path("")).status().unwrap().success()
        );
        project.nnparity(run).expect(1, &[&format!("load your model in {file}")]);
        project.nnparity(&init).expect(2, &["--name"]);
    }
}

#[test]
fn a_port_in_c_needs_no_crate() {
    unfinished_port_says_where_the_model_goes("c", "parity.c");
}

#[test]
#[ignore = "needs Python"]
fn a_port_in_python_needs_no_crate() {
    unfinished_port_says_where_the_model_goes("python", "parity.py");
}
