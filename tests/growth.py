"""Checks that ten times the work costs at most fifteen times the instructions.

Usage: growth.py NNPARITY [DIMENSION...]. Valgrind counts the instructions, so a busy machine changes nothing.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SMALL = 200
MOST_GROWTH = 15

LINEAR = "{module_name: Linear, constructor_args: [2, 2]}"
NORM = "{module_name: BatchNorm1d, constructor_args: [2]}"
# This layer differs between the built-in sides on purpose.
WRONG = "{module_name: SampleModule, constructor_args: [false, false]}"


def sequential(layers: list[str], keys: str = "input_size: [4, 2]") -> str:
    return f"- {{module_name: Sequential, dtype: f64, {keys}, constructor_args: [{', '.join(layers)}]}}"


def taps(count: int) -> str:
    names = ", ".join(f'"{index}"' for index in range(count))
    return sequential(["{module_name: Tanh}"] * count, f"input_size: [2], taps: [{names}]")


# For each dimension: the spec of a given size, and the exit code that its run must have.
DIMENSIONS: dict[str, tuple[Callable[[int], str], int]] = {
    "steps": (
        lambda n: f"- {{module_name: Linear, constructor_args: [3, 2], input_size: [4, 3], steps: {n}}}",
        0,
    ),
    "depth": (lambda n: sequential([LINEAR] * n), 0),
    "depth_no_grad": (lambda n: sequential([LINEAR] * n, "input_size: [4, 2], no_grad: true"), 0),
    "state": (lambda n: sequential([NORM] * (n // 2)), 0),
    "taps": (taps, 0),
    "mismatch": (lambda n: sequential(["{module_name: PReLU}"] * n + [WRONG], "input_size: [3, 4]"), 1),
    "scripted": (lambda n: sequential([LINEAR] * (n // 2), "input_size: [4, 2], scripted: true"), 0),
}


def instructions(nnparity: str, spec: str, code: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.yaml").write_text(spec)
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
        run = [nnparity, "run", "case.yaml", "--in-process"]
        done = subprocess.run(valgrind + run, cwd=folder, capture_output=True, text=True)
    found = re.search(r"I\s+refs:\s+([\d,]+)", done.stderr)
    if done.returncode != code or not found:
        sys.exit(
            f"the run ended with {done.returncode}, not {code}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
        )
    return int(found[1].replace(",", ""))


def main() -> None:
    nnparity = str(Path(sys.argv[1]).resolve())
    too_steep = []
    for name in sys.argv[2:] or DIMENSIONS:
        spec, code = DIMENSIONS[name]
        small, large = (instructions(nnparity, spec(size), code) for size in (SMALL, 10 * SMALL))
        print(f"{name}: {small:,} and {large:,} instructions, {large / small:.1f} times")
        if large > MOST_GROWTH * small:
            too_steep.append(name)
    if too_steep:
        sys.exit(f"more than {MOST_GROWTH} times: {', '.join(too_steep)}")


if __name__ == "__main__":
    main()
