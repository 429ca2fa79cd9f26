"""Measures nnparity beside its baselines. Run it with a Python that has torch and transformers, on Linux."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import ROOT, Cost, cost_of, peak_mebibytes, seconds_and_total_mebibytes

NNPARITY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "nnparity"
ELEMENTS = 25_000_000
# The baseline for build times.
RELEASED = "3ebbf42"

# Speaks as the test `benchmark_of_comparison` does.
ASSERT_CLOSE = f"""
import sys, timeit, torch
torch.set_num_threads(int(sys.argv[1]))
wanted = torch.randn({ELEMENTS})
actual = wanted * (1 + 1e-7)
input("ready\\n")
input(f"{{[min(timeit.repeat(lambda: torch.testing.assert_close(actual, wanted), number=1))]}}\\n")
"""


def cases(scratch: Path, specs: str) -> Iterator[str]:
    loop = [sys.executable, str(ROOT / "benches" / "plain_loop.py")]
    report, recordings, packed = scratch / "report.json", scratch / "recordings", scratch / "cases.pt"
    record = ["record", specs, "--reference", "rust", "--out", str(recordings), "--report-json", str(report)]
    subprocess.run([NNPARITY, *record], capture_output=True, check=False)  # Some cases cannot be recorded.
    cost_of(*loop, "pack", report, recordings, packed, times=1)
    ours, theirs = cost_of(NNPARITY, "run", specs), cost_of(*loop, "run", packed)
    count, in_loop = theirs.printed.split()[-2:]
    yield f"nnparity: {ours.seconds:.2f} s; {ours.printed.splitlines()[-1]}"
    for label, seconds in (
        (f"a plain loop over {count}", theirs.seconds),
        ("without start-up", float(in_loop)),
    ):
        yield f"{label}: {seconds:.2f} s, {seconds / ours.seconds:.1f} times as long"
    yield f"reading the specs, and running none: {cost_of(NNPARITY, 'check', specs).seconds:.2f} s"


def cargo_test(scratch: Path, specs: str) -> Iterator[str]:
    cost_of("cargo", "test", "--no-run", times=1)
    suite = cost_of("cargo", "test", "--test", "specs", "--", "--quiet", times=1)
    yield f"all of specs/: {suite.seconds:.1f} s"
    (ROOT / "specs" / "linear.yaml").touch()
    yield f"one case after an edit: {cost_of('cargo', 'test', 'Linear_default', times=1).seconds:.2f} s"


def comparison(scratch: Path, specs: str) -> Iterator[str]:
    def measure(*command: str | Path) -> tuple[list[float], float]:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdin is not None and child.stdout is not None
            next(line for line in child.stdout if line == "ready\n")
            Path(f"/proc/{child.pid}/clear_refs").write_text("5")  # Forgets the peak so far.
            before = peak_mebibytes(child.pid)
            print(file=child.stdin, flush=True)
            seconds = json.loads(child.stdout.readline())
            extra = peak_mebibytes(child.pid) - before
            child.communicate("\n")
        return seconds, extra

    cores = str(os.cpu_count())
    [on_all], _ = measure(sys.executable, "-c", ASSERT_CLOSE, cores)
    [theirs], their_extra = measure(sys.executable, "-c", ASSERT_CLOSE, "1")
    built = cost_of("cargo", "test", "--release", "--lib", "--no-run", "--message-format=json", times=1)
    artifacts = [json.loads(line) for line in built.printed.splitlines() if line.startswith("{")]
    [tests] = [artifact["executable"] for artifact in artifacts if artifact.get("executable")]
    flags = ["--ignored", "--no-capture", "--quiet"]
    [*ours, reading], extra = measure(
        "env", f"BENCHMARK_ELEMENTS={ELEMENTS}", tests, "benchmark_of_comparison", *flags
    )
    yield f"assert_close: {theirs:.3f} s ({on_all:.3f} s on {cores} threads), {their_extra:.0f} MiB extra"
    for rule, seconds in zip(("with a tolerance", "by the default rule"), ours, strict=True):
        yield f"{rule}: {seconds:.3f} s, {theirs / seconds:.0f} times faster, {extra:.0f} MiB extra"
    yield f"reading the same bytes: {reading:.3f} s; the rule takes {ours[1] / reading:.1f} times as long"


def models(scratch: Path, specs: str) -> Iterator[str]:
    # A child's peak memory starts from its parent's, so torch is kept out of this process.
    timed = cost_of(sys.executable, ROOT / "benches" / "reference.py", NNPARITY, times=1)
    yield from timed.printed.splitlines()


def pretrained(scratch: Path, specs: str) -> Iterator[str]:
    os.environ["NNPARITY_PYTHON"] = sys.executable
    plain = [sys.executable, "benches/smollm2.py"]
    theirs = cost_of(*plain).cpu_seconds  # The first run also downloads the model.
    run = [str(NNPARITY), "run", "benches/smollm2.yaml", "--reference", "torch", "--subject"]
    own_time = scratch / "own_time"
    whole = cost_of("env", f"OWN_TIME={own_time}", *run, "torch:benches/own_time.py", times=1).cpu_seconds
    ours = whole - float(own_time.read_text().split()[-1])
    yield f"a pass without the subject: {ours:.1f} CPU s, {ours / theirs:.1f} times the plain {theirs:.1f}"
    for label, command, status in (
        ("plain PyTorch", plain, 0),
        ("a pass", [*run, "torch"], 0),
        ("a mismatch, explained", [*run, "torch:benches/smollm2_mistake.py"], 1),
    ):
        seconds, mebibytes = seconds_and_total_mebibytes(*command, status=status)
        yield f"{label}: {seconds:.0f} s, {mebibytes / 1024:.2f} GiB"


def miniatures(scratch: Path, specs: str) -> Iterator[str]:
    os.environ["NNPARITY_PYTHON"] = sys.executable
    adapter, target = ROOT / "adapters" / "candle", NNPARITY.parent.parent.absolute()
    build = ["build", "--release", "--features", "transformers", "--target-dir", str(target)]
    cost_of("cargo", *build, folder=adapter, times=1)
    run = [str(target / "release" / "nnparity-candle"), "run", "--models", "--known", "known_models.yaml"]
    for label, name in (("all pass", "::qwen3_f32_"), ("with causes", "::gemma2_27b_")):
        recorded = cost_of(*run, "--filter", name, folder=adapter)
        live = cost_of(*run, "--filter", name, "--reference", "torch", folder=adapter, times=1)
        counts = recorded.printed.splitlines()[-1].split(", ", 1)[1]
        yield f"{label}: {recorded.seconds:.2f} s, and {live.seconds:.1f} s with transformers live; {counts}"


def scaling(scratch: Path, specs: str) -> Iterator[str]:
    def run(count: int, rows: int, verb: str = "run") -> Cost:
        case = (
            f"module_name: Linear, constructor_args: [64, 64], inputs: [{{shape: [{rows}, 64]}}], dtype: f32"
        )
        (scratch / "scaled.yaml").write_text("".join(f"- {{desc: n{i}, {case}}}\n" for i in range(count)))
        return cost_of(NNPARITY, verb, scratch / "scaled.yaml")

    pairs = {
        "1,000 and 10,000 cases": (run(1_000, 4), run(10_000, 4)),
        "0.64 and 6.4 million elements": (run(1, 10_000), run(1, 100_000)),
    }
    for label, (small, large) in pairs.items():
        yield (
            f"{label}: {small.seconds:.2f} and {large.seconds:.2f} s, "
            f"{large.seconds / small.seconds:.1f} times; {small.mebibytes:.0f} and {large.mebibytes:.0f} MiB"
        )
    read = [run(count, 4, "check").mebibytes for count in (1_000, 10_000)]
    yield f"reading the 1,000 and 10,000 cases, and running none: {read[0]:.0f} and {read[1]:.0f} MiB"


def checkouts(scratch: Path) -> Iterator[tuple[str, Path]]:
    """Fresh clones of the released commit and of the last, with their dependencies downloaded."""
    for commit in (RELEASED, "HEAD"):
        clone = scratch / commit
        cost_of("git", "clone", "-q", ROOT, clone, times=1)
        cost_of("git", "checkout", "-q", commit, folder=clone, times=1)
        cost_of("cargo", "fetch", "--locked", folder=clone, times=1)
        yield commit, clone


def in_own_target(command: str, clone: Path) -> Cost:
    return cost_of("env", "-u", "CARGO_TARGET_DIR", "sh", "-c", command, folder=clone, times=1)


def fresh_clone(scratch: Path, specs: str) -> Iterator[str]:
    for commit, clone in checkouts(scratch):
        readme = (clone / "README.md").read_text()
        commands = re.findall(r"(?m)^(cargo (?:run|test)[^#\n]*?) +#", readme)
        costs = [(command, in_own_target(command, clone).cpu_seconds) for command in commands]
        each = "; ".join(f"`{command}` {seconds:.0f}" for command, seconds in costs)
        yield f"{commit}: {sum(seconds for _, seconds in costs):.0f} CPU s ({each})"


def cold_build(scratch: Path, specs: str) -> Iterator[str]:
    for commit, clone in checkouts(scratch):
        user = scratch / f"user of {commit}"
        (user / "src").mkdir(parents=True)
        (user / "src" / "lib.rs").touch()
        dependency = f"nnparity = {{ path = {json.dumps(str(clone))}, default-features = false }}"
        package = '[package]\nname = "user"\nedition = "2024"\n[workspace]\n[dependencies]\n'
        (user / "Cargo.toml").write_text(package + dependency)
        cost_of("cargo", "fetch", folder=user, times=1)
        build = in_own_target("cargo build", user)
        yield f"{commit}: {build.seconds:.0f} s ({build.cpu_seconds:.0f} CPU s)"


def main() -> None:
    every: list[Callable[[Path, str], Iterator[str]]] = [
        cases,
        cargo_test,
        comparison,
        models,
        pretrained,
        miniatures,
        scaling,
        cold_build,
        fresh_clone,
    ]
    rows = {row.__name__: row for row in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", choices=list(rows), help="default: all")
    parser.add_argument("--specs", help="for `cases`; default: the bundled suite", type=os.path.abspath)
    arguments = parser.parse_args()
    cost_of("cargo", "build", "--release", times=1)
    for name in arguments.rows or rows:
        print(name)
        with tempfile.TemporaryDirectory() as scratch:
            for line in rows[name](Path(scratch), arguments.specs or "--bundled"):
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
