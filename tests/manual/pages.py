"""Runs the examples of the manual: pages.py NNPARITY [PAGE...]

Each function below is a page. It lays out what the page takes its reader to have, and follows the examples.
"""

import json
import os
import re
import shlex
import sys
import tempfile
import tomllib
import traceback
from pathlib import Path

from reader import ROOT, Reader

PAGES = {}


def page(follow):
    PAGES[follow.__name__.replace("_", "-")] = follow


def new_crate(you):
    """Always in one place beside the checkout, so that nnparity is compiled once."""
    you.run('cd "$SCRATCH" && rm -rf user && cargo new -q --lib --vcs none user && cd user')


def crate_with_specs(you):
    new_crate(you)
    you.run("nnparity init --name specs --path ../nnparity")
    you.run("cp ../nnparity/tests/specs.rs tests && cp -r ../nnparity/tests/manual/specs .")


def compile_side(you, source):
    you.run(f"c++ -std=c++17 -shared -fPIC -I../nnparity/cpp/include ../nnparity/{source} -o libmine.so")


def resolves(you, part):
    new_crate(you)
    you.write("Cargo.toml", '[package]\nname = "user"\nedition = "2024"\n' + you.example(part))
    you.run("mkdir tests && touch tests/parity.rs")
    assert "warning" not in you.run("cargo generate-lockfile"), you.said


@page
def README(you):
    you.example("cargo install --path")  # `.ci/full install` does that.
    you.follow("cargo run -- run")
    port = "python:tests/fixtures/models/decoder.py"
    you.run(f"MISTAKES=window nnparity run --models --subject {port} --filter mistral_long", fails=True)
    you.sees(you.example("one too wide"))
    crate_with_specs(you)
    you.write("specs/mine.yaml", you.example("a mistake, on purpose"))
    you.run("cargo test --test specs LayerNorm_small", fails=True)
    you.sees(you.example("mismatch: mine::"))
    you.write("tests/specs.rs", you.example('Port::new("mine")'))
    assert "NaN" in you.run("cargo test", fails=True), you.said


@page
def install(you):
    for command in you.commands("maturin build"):
        you.run(command.replace("wheels", '"$SCRATCH/wheels"'))
    you.run('cd "$SCRATCH"')
    you.follow("python3 -m venv")


@page
def rust(you):
    you.follow("-p rust_port")
    you.run("rm report.json")
    for part in ("[dev-dependencies]", "nnparity-tap = ", "[build-dependencies]", "[profile."):
        resolves(you, part)
    new_crate(you)
    you.follow("nnparity init")
    written, by_hand = (tomllib.loads(it) for it in (you.run("cat Cargo.toml"), you.example("[[test]]")))
    assert written["test"] == by_hand["test"]
    assert written["dev-dependencies"].keys() == by_hand["dev-dependencies"].keys()

    new_crate(you)
    you.run("nnparity init --path ../nnparity")
    # As the crate's front page has it.
    you.run("sed -i s/0.01/0.1/ tests/parity.rs")
    you.run("cargo test", fails=True)
    you.sees(re.search(r"//! (cause: .*)", (ROOT / "src/lib.rs").read_text())[1])
    you.run("rm specs/parity.yaml")
    you.write("specs/linear.yaml", you.example("# specs/linear.yaml"))
    for part in ('forward("LeakyReLU"', "impl Layer for Linear"):
        you.write("tests/parity.rs", you.example(part))
        assert re.search(r"cases?: \d+ pass", you.run("cargo test --test parity")), you.said


@page
def running(you):
    crate_with_specs(you)
    you.follow("cargo nextest run")


@page
def reports(you):
    crate_with_specs(you)
    you.follow("NNPARITY_REPORT_JUNIT")
    you.run("test -s report.html -a -s report.json -a -s junit.xml")

    archive, shard, merge = you.commands("--partition")
    for command in (archive, *(shard.replace("1/3", f"{n}/3") for n in (1, 2, 3)), merge):
        you.run(command)
    you.run("for part in layers losses; do nnparity run specs/$part --report-json $part.json; done")
    you.follow("--expect tests.txt")

    def fields(value):
        if isinstance(value, list):
            return fields(value[0]) if value else set()
        pairs = value.items() if isinstance(value, dict) else ()
        return {f"{key}.{below}" for key, inner in pairs for below in {"", *fields(inner)}}

    you.run("nnparity run ../nnparity/tests/browser/specs --report-json failed.json", fails=True)
    shown, real = (fields(json.loads(it)) for it in (you.example('"format"'), you.run("cat failed.json")))
    assert shown <= real, shown - real


@page
def pytorch(you):
    crate_with_specs(you)
    you.follow("pip install torch")
    you.write("gpt2.py", you.example("# gpt2.py"))
    you.write("gpt2.yaml", you.example("script: gpt2.py"))
    you.run("nnparity inspect gpt2.yaml --reference torch --timeout 900")
    assert "transformer.h.0.mlp" in you.said, you.said
    you.write("settings.py", you.example("# settings.py"))
    you.follow("torch:settings.py")


@page
def python(you):
    new_crate(you)
    you.write("port.py", you.example("# port.py"))
    you.follow("python:port.py")
    you.write("jax_port.py", you.example("# jax_port.py"))
    you.write("norm.yaml", you.example("# norm.yaml"))
    you.follow("python:jax_port.py")
    assert "forward only" not in you.said, you.said
    you.write("kernel.py", you.example("# kernel.py"))
    kernel = "import torch\nfused_gelu = lambda x, form: torch.nn.functional.gelu(x, approximate={})"
    you.write("my_kernels.py", kernel.format("form"))
    you.follow("python:kernel.py")
    you.write("my_kernels.py", kernel.format("'tanh'"))
    you.run(*you.commands("python:kernel.py"), fails=True)


@page
def onnx(you):
    new_crate(you)
    for name in ("net.py", "net.yaml", "minilm.yaml"):
        you.write(name, you.example(f"# {name}"))
    you.follow("onnx:net.onnx")
    you.follow("hf download")
    assert "unsupported" not in you.said, you.said
    print(you.said.splitlines()[-1])


@page
def files(you):
    new_crate(you)
    you.run("ln -s ../nnparity/examples")
    you.follow("nnparity emit")


@page
def llama_cpp(you):
    new_crate(you)
    you.run("ln -s ../nnparity/adapters")
    you.follow("micromamba create")


@page
def models(you):
    new_crate(you)
    you.follow("init --model")
    you.run("test -s parity.py && cp ../nnparity/tests/fixtures/models/decoder.py port.py")
    you.follow("--models")
    you.run("nnparity init --path ../nnparity && cargo add -q --dev serde --features derive")
    you.write("tests/parity.rs", you.example("causal_lm("))
    you.run("cargo test --test parity llama_f32_prompt", fails=True)


@page
def training(you):
    new_crate(you)
    for name in ("loop.py", "port.py", "loop.yaml"):
        you.write(name, you.example(f"# {name}"))
    you.follow("nnparity run loop.yaml")
    you.write("port.py", you.example("# port.py").replace(" + 1e-3 * self.weight", ""))
    assert "state.model.weight (step 1)" in you.run(*you.commands("nnparity run loop.yaml"), fails=True)


@page
def known_differences(you):
    crate_with_specs(you)
    compile_side(you, "tests/manual/hardsigmoid.cpp")
    you.write("known.yaml", you.example("class: convention"))
    you.run("export NNPARITY_SUBJECT=lib:./libmine.so NNPARITY_BUNDLED=true")
    for command in you.commands("NNPARITY_KNOWN"):
        assert "as in ONNX" in you.run(command), you.said


@page
def recordings(you):
    new_crate(you)
    you.run("cp -r ../nnparity/examples/pytorch_module/specs .")
    you.follow("nnparity record")
    you.run(f"python -c {shlex.quote(you.example('load_file'))}")


@page
def sweep(you):
    crate_with_specs(you)
    compile_side(you, "tests/manual/convolution.cpp")
    mine, *others = you.commands("nnparity sweep")
    you.run(mine, fails=True)
    you.sees(you.example("trigger: only with"))
    you.run("cp specs/layers/norm.yaml specs/mine.yaml")
    for command in others:
        you.run(command)


@page
def scripts(you):
    new_crate(you)
    you.write("block.py", you.example("# block.py"))
    you.write("block.yaml", you.example("nodes: [layer_norm"))
    command, shown = you.example("$ nnparity graph").removeprefix("$ ").split("\n", 1)
    you.run(command)
    you.sees(shown)


@page
def specs(you):
    crate_with_specs(you)
    case = "- module_name: MaxPool1d\n  constructor_args: [2]\n  input_size: [1, 4]\n  has_party: false\n"
    you.write("specs/pool.yaml", case)
    you.run("! nnparity run 2>&1 | sed 's/^error: //'")
    you.sees(you.example("has_party"))


@page
def explaining(you):
    you.run("cd tests/browser")
    you.run("nnparity run --exact --filter model::Mixer", fails=True)
    you.sees(you.example("first divergence"))


@page
def c(you):
    new_crate(you)
    you.run("ln -s ../nnparity/examples")
    you.follow("nnparity header >")
    you.run('gdb() { command gdb -batch -return-child-result -ex run "$@"; }')
    you.follow("gdb --args")


@page
def libtorch(you):
    you.run("export CXX='c++ -Werror'")
    you.follow("cpp/libtorch/build.py")
    print(you.said.splitlines()[-1])


@page
def mutation(you):
    you.follow("mutate --bundled")
    print(re.sub(r"(?m)^\w+, .*\n", "", you.said))


@page
def performance(you):
    for command in you.commands("benches/run.py"):
        print(you.run(command))


@page
def candle(you):
    resolves(you, "[dev-dependencies]")
    for known in re.findall(r"--known known\w*\.yaml +#", you.text):
        enter, everything, *only_new = you.commands(known)
        you.run(f'cd -P "$SCRATCH/nnparity" && {enter}')
        you.run(everything, fails=True)
        for command in only_new:
            print(you.run(command).splitlines()[-1])


PAGES["burn"] = PAGES["candle"]


@page
def tutorial(you):
    you.run("cd examples/distilgpt2 && export NNPARITY_TIMEOUT=900")
    you.follow("cargo test --test whole\n")
    you.run(*you.commands("NNPARITY_SUBJECT=NoAttentionScale"), fails=True)
    you.sees(you.example("scale_attn_weights"))
    assert you.example("def gpt2") in you.run("cat specs/pretrained.py")
    you.follow("nnparity inspect")
    you.sees(you.example("tied to"))
    you.follow("--test-threads 2")
    you.sees(you.example("20 cases"))
    [broken] = you.commands("NNPARITY_SUBJECT=SmallEps")
    you.run(broken, fails=True)
    you.sees(you.example("first divergence"))

    you.follow("nnparity record")
    mistakes = re.findall(r"(?m)^\| `(\w+)` \| `([\w.:]+)` \| (.*) \|$", you.text)
    assert len(mistakes) == 6
    for subject, layer, words in mistakes:
        command = broken.replace("SmallEps", subject)
        label = "" if words.startswith("differs only") else "^  cause: .*"
        assert re.search(label + re.escape(words), you.run(command, fails=True), re.M), you.said
        you.sees(f"first divergence: transformer.h.0.{layer}")
        you.run(f"NNPARITY_REFERENCE=recording:$recorded {command}", fails=True)
        you.sees(f"first divergence: transformer.h.0.{layer}")


def main(nnparity, *chosen):
    paths = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "nnparity").symlink_to(ROOT)
        python = os.environ.get("NNPARITY_PYTHON", sys.executable)
        programs = (Path(nnparity).resolve().parent, Path(python).parent, os.environ["PATH"])
        os.environ.update(
            SCRATCH=folder,
            TMPDIR=folder,
            PATH=os.pathsep.join(map(str, programs)),
            CARGO_TARGET_DIR=str(ROOT / os.environ.get("CARGO_TARGET_DIR", "target")),
            NNPARITY_PYTHON=python,
        )
        for name in chosen or paths:
            print(f"\n-- {name}", flush=True)
            you = Reader(paths[name].relative_to(ROOT), scratch)
            try:
                if name in PAGES:
                    PAGES[name](you)
                you.finish()
            except AssertionError:
                traceback.print_exc()
                failed.append(name)
    assert not failed, f"examples fail on these pages: {failed}"


main(*sys.argv[1:])
