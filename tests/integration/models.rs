//! Whole models: scenarios, miniatures, causes from the logits, and their recordings.

use serde_json::Value;

use crate::support::{Project, Run};

const PORT: &str = include_str!("../fixtures/models/decoder.py");
const MISTRAL: &str = "- transformers: mistral\n";

fn project(spec: &str) -> Project {
    Project::with(&[("a.yaml", spec), ("port.py", PORT)])
}

/// Runs the port with these mistakes in it.
fn run(project: &Project, mistakes: &str, line: &str) -> Run {
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    Run::of(command.args(line.split(' ')).args(["--subject", "python:port.py"]).env("MISTAKES", mistakes))
}

#[test]
fn scenarios_are_listed_with_no_python() {
    let spec = "- transformers: some/Model\n- {transformers: vit, task: image, dtype: [f32, f16]}\n";
    let project = Project::with(&[("a.yaml", spec)]);
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    let listed = Run::of(command.args(["list", "a.yaml"]).env("NNPARITY_PYTHON", "absent"));
    listed.expect(0, &["a::Model_prompt\na::Model_cached\n", "a::Model_left_padded", "a::vit_f16_batch"]);
    assert!(!listed.stdout.contains("Model_small_values"), "trained weights cannot be made small");
}

#[test]
fn keys_that_do_not_fit_a_whole_model_are_refused() {
    for (spec, words) in [
        ("- {transformers: llama, input_size: [3]}", "`input_size` does not go with `transformers`"),
        ("- {transformers: llama, miniature: false}", "has no weights"),
        ("- {transformers: llama, task: causal}", "did you mean `causal_lm`?"),
        ("- {module_name: ReLU, input_size: [3], config: {a: 1}}", "`config` is for a whole model"),
        ("- {transformers: ./absent}", "there is no file"),
    ] {
        Project::with(&[("a.yaml", spec)]).nnparity("run a.yaml").expect(2, &["a.yaml:1", words]);
    }
}

#[test]
fn every_bundled_model_has_its_recording_and_they_stay_small() {
    let listed = Project::with(&[]).nnparity("list --models").stdout;
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models/recordings")).unwrap();
    let sizes: Vec<u64> = folder.map(|file| file.unwrap().metadata().unwrap().len()).collect();
    assert_eq!(sizes.len(), listed.lines().count());
    assert!(sizes.iter().sum::<u64>() < 9_000_000);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_right_port_passes_every_scenario_with_all_logits_or_the_last() {
    let project = project(MISTRAL);
    run(&project, "taps", "run a.yaml").expect(0, &["against torch, 10 cases: 10 pass"]);
    run(&project, "last", "run --models --filter ::mistral")
        .expect(0, &["the bundled models, 20 cases: 20 pass"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_failure_names_its_cause_its_position_and_the_scenarios() {
    let project = project(MISTRAL);
    let scenarios = "fails in cached, chunks, long, long_cached; passes in prompt, batch,";
    let wanted = ["cause: `sliding_window` is one too wide", "from position 9 on, in call 6 of 8", scenarios];
    run(&project, "window", "run a.yaml --report-json report.json").expect(1, &wanted);
    run(&project, "window last", "run --models --filter ::mistral --report-html page.html")
        .expect(1, &wanted);

    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    let errors = report["cases"][1]["positions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["error_ratio"].as_f64().unwrap());
    assert_eq!(errors.map(|ratio| ratio > 1.0).collect::<Vec<_>>(), [&[false; 9][..], &[true; 3]].concat());
}

#[test]
#[ignore = "needs PyTorch"]
fn causes_come_from_the_logits_alone() {
    let project = project(MISTRAL);
    for (mistakes, scenario, cause) in [
        ("pairs", "prompt", "RoPE pairs neighbours, where the reference pairs halves"),
        ("restart", "chunks", "positions restart at 0 in each cached call"),
        ("factor", "prompt", "the output of `model.layers.*.mlp` is multiplied by 0.8"),
        ("relu window", "long", "; and "),
        ("relu taps", "cached", "first divergence: model.layers.1.input_layernorm"),
    ] {
        run(&project, mistakes, &format!("run a.yaml --exact --filter a::mistral_{scenario}"))
            .expect(1, &[cause]);
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn a_recording_is_small_and_names_the_cause() {
    let project = project(MISTRAL);
    project.nnparity("record a.yaml --out kept --filter prompt").expect(0, &[]);
    let file = project.path("kept").read_dir().unwrap().next().unwrap().unwrap();
    assert!(file.metadata().unwrap().len() < 20_000);
    let replay = "run a.yaml --reference recording:kept --filter prompt";
    run(&project, "taps", replay).expect(0, &["`record --taps` keeps them all"]);
    run(&project, "relu", replay).expect(1, &["cause: the activation is relu"]);
    run(&project, "factor", replay).expect(1, &["is multiplied by about 0.8"]);

    run(&project, "taps", "record a.yaml --out kept --filter prompt").expect(0, &[]);
    run(&project, "taps relu", replay).expect(1, &["first divergence: model.layers.1.input_layernorm"]);
    project.write("a.yaml", "- {transformers: mistral, config: {sliding_window: 3}}");
    run(&project, "", replay).expect(1, &["is stale"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_model_in_a_folder_has_its_greedy_tokens_compared() {
    let project = project(MISTRAL);
    run(&project, "relu", "run a.yaml --filter prompt --dump failed").expect(1, &[]);
    let saved =
        project.path("failed").read_dir().unwrap().map(|it| it.unwrap().path()).find(|it| it.is_dir());
    std::fs::rename(saved.unwrap(), project.path("saved")).unwrap();
    project.write("a.yaml", "- transformers: ./saved");
    run(&project, "", "run a.yaml").expect(0, &["8 cases: 8 pass"]);
    run(&project, "pairs", "run a.yaml --exact --filter a::saved_long").expect(1, &["greedy tokens differ"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_model_that_the_subject_lacks_fails_the_run() {
    let spec = "- transformers: mistral\n- transformers: gpt2\n- transformers: lama\n- transformers: bert\n";
    run(&project(spec), "", "run a.yaml --filter prompt").expect(1, &["unsupported: a::gpt2_prompt"]);
    let both = project(spec).nnparity("run a.yaml --subject torch --filter lama_prompt --filter bert_prompt");
    both.expect(1, &["no model type `lama`; did you mean `llama`?", "set `task: encoder`"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn each_task_shrinks_and_agrees_with_its_own_plain_pass() {
    let spec = "- transformers: mixtral\n- {transformers: bert, task: encoder}\n- {transformers: t5, task: seq2seq}\n\
                - {transformers: whisper, task: speech}\n- {transformers: vit, task: image}\n";
    project(spec).nnparity("run a.yaml --subject torch").expect(0, &["33 cases: 33 pass"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn shrinking_names_the_option_that_triggers_a_failure() {
    let project = project("- {transformers: mistral, config: {rope_theta: 500.0}}");
    let shrunk = run(&project, "window", "run a.yaml --shrink --exact --filter a::mistral_long");
    shrunk.expect(1, &["trigger: it passes with `sliding_window: 1000000`", "config: {}"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn mutation_lists_what_a_single_prompt_would_miss() {
    let one = project(MISTRAL).nnparity("mutate a.yaml --filter prompt");
    one.expect(
        1,
        &[
            "would miss",
            "`rms_norm_eps` is taken as 1.23e-6",
            "no case reaches them",
            "`sliding_window` is one too wide: mistral",
        ],
    );
    let all = Project::with(&[]).nnparity("mutate --models --filter ::gpt2_f32");
    assert!(!all.expect(0, &["with the right cause"]).stdout.contains("would miss"), "{}", all.stdout);
}
