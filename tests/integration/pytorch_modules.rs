//! Ordinary kinds of module and of project on the `torch` side. `.ci/full` runs these on older versions too.

use serde_json::Value;

use crate::support::{Project, Run};

const BOTH: &str = "run a.yaml --subject torch --reference torch --jobs 1";
const WRONG: &str = "run a.yaml --subject torch:wrong.py --reference torch --jobs 1";

fn project(cases: &str) -> Project {
    Project::with(&[
        ("a.yaml", &format!("defaults: {{script: kinds.py}}\ncases:\n{cases}")),
        ("kinds.py", include_str!("../fixtures/pytorch/kinds.py")),
        ("wrong.py", "import kinds\nkinds.WRONG = True\n"),
    ])
}

fn column<'a>(cases: &'a [Value], pointer: &str) -> Vec<&'a str> {
    cases.iter().map(|case| case.pointer(pointer).and_then(Value::as_str).unwrap_or_default()).collect()
}

#[test]
#[ignore = "needs PyTorch"]
fn a_lazy_module_shares_its_state() {
    let project = project(
        "- {constructor: lazy, input_size: [4, 2, 6], steps: [train, eval], dtype: [f64, f32]}\n\
         - {constructor: lazy, desc: own, input_size: [4, 2, 6], state: reference}\n\
         - {module_name: LazyLinear, constructor_args: [1], inputs: [{values: [[1, 2]]}],\n   \
            state: {weight: {values: [[3, 4]]}, bias: {values: [5]}},\n   \
            expect: {output: {values: [[16]]}}}\n",
    );
    project.nnparity(BOTH).expect(0, &["4 pass"]);
    project
        .write("wrong.py", "from torch import nn\nnn.Linear.forward = lambda self, x: x @ self.weight.T\n");
    project.nnparity(WRONG).expect(1, &["4 mismatch", "first divergence: 3"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn every_integer_type_is_compared_and_recorded() {
    let project = project(
        "- {module_name: Tables, inputs: [{shape: [3]}, {values: [-128, 0, 1], dtype: i8}]}\n\
         - {functional_name: neg, inputs: [{values: [-128, 5], dtype: i8}], expect: {output: {values: [-128, -5], dtype: i8}}}\n",
    );
    project.nnparity("record a.yaml --reference torch --out rec --jobs 1").expect(0, &["2 recorded"]);
    project.nnparity("run a.yaml --subject torch --reference recording:rec --jobs 1").expect(0, &["2 pass"]);
    let (_, cases) = project.reported(WRONG);
    assert_eq!(column(&cases, "/mismatches/0/what"), ["output.2", ""]);
}

#[test]
fn the_built_in_sides_leave_rare_integers_to_pytorch() {
    let spec = "- {module_name: Identity, inputs: [{values: [1], dtype: i8}]}";
    let project = Project::with(&[("a.yaml", spec)]);
    for side in ["rust", "native"] {
        project
            .nnparity(&format!("run a.yaml --subject {side} --reference {side}"))
            .expect(1, &["the type i8"]);
    }
    project.write("a.yaml", &spec.replace("[1]", "[128]"));
    project.nnparity("run a.yaml").expect(2, &["the type i8 cannot hold 128"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_quantised_module_shows_and_takes_its_packed_weights() {
    let project = project(
        "- {constructor: quantised, input_size: [5, 2, 4], dtype: [f64, f32]}\n\
         - {constructor: quantised, desc: half, constructor_args: [float16], input_size: [5, 2, 4], dtype: f32}\n",
    );
    // With other seeds, the subject can agree only by loading the reference's weights.
    let reseeded = "import kinds, torch\nmake = kinds.quantised\n\
                    kinds.quantised = lambda *args: (torch.manual_seed(1), make(*args))[1]\n";
    project.write("reseeded.py", reseeded);
    project.nnparity(&WRONG.replace("wrong", "reseeded")).expect(0, &["3 pass"]);
    project.nnparity(WRONG).expect(1, &["3 mismatch"]);
    let names = ["head.weight_scale", "lstm.weight_hh_l0", "cell.bias_ih"];
    project.nnparity("inspect a.yaml --reference torch --filter f32").expect(0, &names);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_compiled_module_is_explained_as_without_compilation() {
    let names = ["stack", "compiled", "partly_compiled", "compiled_in_place"];
    let project =
        project(&names.map(|name| format!("- {{constructor: {name}, input_size: [3, 4]}}\n")).concat());
    let (run, cases) = project.reported(WRONG);
    assert!(!run.expect(1, &["4 mismatch"]).stdout.contains("_orig_mod"), "{}", run.stdout);
    assert_eq!(column(&cases, "/first_divergence"), ["1.0", "1.0", "1.0", "inner.1.0"]);
    let causes = column(&cases, "/cause");
    assert!(
        causes[0].contains("eps") && causes[..3] == [causes[0]; 3] && causes[3].contains("eps"),
        "{causes:?}"
    );
}

#[test]
#[ignore = "needs PyTorch"]
fn compiled_code_is_what_runs_even_with_taps_and_after_many_cases() {
    let case = |size| {
        format!("- {{constructor: miscompiled, desc: n{size}, input_size: [{size}, 4], taps: [inner.0]}}\n")
    };
    let project = project(&(1..=10).map(case).collect::<String>());
    project.write(
        "wrong.py",
        "import kinds\nkinds.WRONG = True\nkinds.stack = lambda: kinds.nn.Sequential(kinds.nn.Tanh())\n",
    );
    project.write("right.py", &project.read("wrong.py").replace("True", "False"));
    let (_, cases) = project.reported(&WRONG.replace("--reference torch", "--reference torch:right.py"));
    assert_eq!(column(&cases, "/mismatches/0/what"), ["output"; 10]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_half_type_leaves_a_non_persistent_buffer_alone() {
    let case = "- {module_name: Rotary, inputs: [{values: [1]}], dtype: [bf16, f16], expect: {output: {values: [1]}}}";
    let project = project(case);
    project.nnparity(BOTH).expect(0, &["2 pass"]);
    project.write(
        "wrong.py",
        "import kinds\ninit = kinds.Rotary.__init__\n\
        kinds.Rotary.__init__ = lambda self: (init(self), self.bfloat16())[0]\n",
    );
    project.nnparity(WRONG).expect(1, &["2 mismatch"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_torch_subject_gives_the_taps_that_a_case_names() {
    let project = project("- {constructor: stack, input_size: [3, 4], taps: ['0', '1.0', '2:in']}\n");
    project.nnparity(BOTH).expect(0, &["1 pass"]);
    let (_, cases) = project.reported(WRONG);
    let wrong = column(cases[0]["mismatches"].as_array().unwrap(), "/what");
    assert!(wrong.contains(&"tap.1.0") && !wrong.contains(&"tap.0"), "{wrong:?}");
    project.write("a.yaml", &project.read("a.yaml").replace("'1.0'", "'1.7'"));
    project.nnparity(BOTH).expect(1, &["never tapped `1.7`"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn the_default_eps_of_rms_norm_hides_no_mistake_in_half_types() {
    let script = "import torch\nSCALE = 1\n\
        def norm(x):\n    \
            default = hasattr(torch, 'rms_norm')\n    \
            return SCALE * (torch.rms_norm(x, [8]) if default else x / x.square().mean(-1, True).sqrt())\n";
    let spec =
        "- {functional_name: norm, script: m.py, inputs: [{shape: [4, 8], std: 0.03}], dtype: [bf16, f16]}";
    let project =
        Project::with(&[("a.yaml", spec), ("m.py", script), ("wrong.py", "import m\nm.SCALE = 1.2\n")]);
    project.nnparity(WRONG).expect(1, &["2 mismatch"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_version_before_2_3_is_refused_by_name() {
    let project = project("- {module_name: ReLU, input_size: [3]}\n");
    project.write("old/torch.py", "__version__ = '2.2.2+cpu'");
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    Run::of(command.args(BOTH.split(' ')).env("PYTHONPATH", "old"))
        .expect(2, &["PyTorch 2.2.2+cpu", "2.3 or later"]);
}

/// Each script's `scaled` must multiply by the number beside it.
fn scale_as_given(scripts: &[(&str, &str, u32)], files: &[(&str, &str)]) {
    let project = Project::with(files);
    let mut spec = "defaults: {functional_name: scaled, inputs: [{values: [1]}]}\ncases:\n".to_owned();
    for (i, (path, imports, scale)) in scripts.iter().chain(scripts).enumerate() {
        project.write(path, &format!("{imports}\ndef scaled(x):\n    return x * SCALE\n"));
        spec += &format!("- {{desc: n{i}, script: {path}, expect: {{output: {{values: [{scale}]}}}}}}\n");
    }
    project.write("a.yaml", &spec);
    project.nnparity(BOTH).expect(0, &[&format!("{} pass", 2 * scripts.len())]);
}

#[test]
#[ignore = "needs PyTorch"]
fn neighbours_come_before_installed_packages_but_break_none() {
    let scripts = [
        ("a/net.py", "from tabnanny import SCALE", 2),
        ("b/net.py", "import tabnanny\nSCALE = len(tabnanny.__all__)", 3),
        ("a/loaded.py", "import random, statistics\nSCALE = random.SCALE * statistics.random.choice([1])", 4),
        ("a/dotted.py", "import email.mine\nSCALE = email.mine.SCALE", 5),
        ("c/tabnanny.py", "import tabnanny\nSCALE = len(tabnanny.__all__)", 3),
    ];
    let files = [
        ("a/tabnanny.py", "SCALE = 2"),
        ("a/random.py", "SCALE = 4"),
        ("a/email/__init__.py", ""),
        ("a/email/mine.py", "SCALE = 5"),
    ];
    scale_as_given(&scripts, &files);
}

#[test]
#[ignore = "needs PyTorch"]
fn relative_imports_work_and_stay_in_their_own_folder() {
    let scripts = [
        ("a/net/model.py", "from .parts import SCALE", 2),
        ("b/net/model.py", "from .parts import SCALE", 3),
        ("b/net/deep/model.py", "from .. import SCALE", 4),
        ("b/net/absolute.py", "from net.parts import SCALE", 3),
        ("no-package.v2/model.py", "from . import parts\nSCALE = parts.SCALE", 5),
        ("c/json/model.py", "from .parts import SCALE", 6),
    ];
    let files = [
        ("a/net/__init__.py", "from .model import scaled"),
        ("a/net/parts.py", "SCALE = 2"),
        ("b/net/__init__.py", "SCALE = 4"),
        ("b/net/parts.py", "SCALE = 3"),
        ("no-package.v2/parts.py", "SCALE = 5"),
        ("c/json/__init__.py", "SCALE = 6"),
        ("c/json/parts.py", "from . import SCALE"),
    ];
    scale_as_given(&scripts, &files);
}

#[test]
#[ignore = "needs PyTorch"]
fn kwargs_fn_gives_keywords_from_any_mapping() {
    // A tokenizer's result is a `UserDict`, and so no `dict`.
    let script = "import collections, torch\n\
                  def encoded(): return collections.UserDict(x=torch.ones(2), gain=torch.tensor(5.0))\n\
                  def scaled(*, x, gain): return x * gain\n";
    let spec = "defaults: {script: m.py, functional_name: scaled, kwargs_fn: encoded}\ncases:\n\
                - {expect: {output: {values: [5, 5]}}}\n\
                - {desc: replaced, kwargs: {gain: 2}, expect: {output: {values: [2, 2]}}}\n";
    Project::with(&[("m.py", script), ("a.yaml", spec)]).nnparity(BOTH).expect(0, &["2 pass"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn max_memory_sees_the_weights_of_any_script() {
    let script = "import os, torch\ndef model(): return os.getpid() and torch.nn.Linear(1024, 1024)\n";
    let spec = "- {script: m.py, constructor: model, input_size: [1, 1024], dtype: f32, no_grad: true}";
    let project = Project::with(&[("m.py", script), ("a.yaml", spec)]);
    project.nnparity(&format!("{BOTH} --max-memory 8MiB")).expect(1, &["--max-memory is"]);
    project.nnparity(&format!("{BOTH} --max-memory 64MiB")).expect(0, &["1 pass"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn gradcheck_tells_a_frozen_parameter_from_a_lost_gradient() {
    let project = project(
        "- {constructor: frozen, input_size: [2, 4], gradcheck: true}\n\
         - {module_name: Detached, constructor_args: [4, 3], input_size: [2, 4], gradcheck: true}\n",
    );
    project.nnparity(BOTH).expect(1, &["1 pass", "1 mismatch", "grad.weight"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_side_that_froze_a_parameter_is_not_called_wrong() {
    let project = project("- {constructor: frozen, input_size: [2, 4]}\n");
    project.nnparity(WRONG).expect(1, &["1 mismatch", "`weight` is frozen in the reference"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn gradcheck_blames_nobody_for_a_slope_that_rounding_swallows() {
    let project = project(
        "- {module_name: LogSoftmax, constructor_args: [-1], inputs: [{values: [0.5, -1e9, -1, 2]}],\n   \
            dtype: f32, gradcheck: true}\n",
    );
    project.nnparity(BOTH).expect(1, &["1 inconclusive"]);
}
