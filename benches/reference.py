"""Times one forward and backward pass of the models in models.yaml, on the C++ reference and on PyTorch.

Both figures are medians of CPU time. PyTorch runs in a warm loop. The reference is timed as a user meets
it: on a new instance, with fresh memory, and with the copies that cross the C ABI.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

import models

SPEC = Path(__file__).with_name("models.yaml")
RUNS = 3

# Each class, with the input that it has in the spec.
MODELS: dict[str, tuple[type[torch.nn.Module], list[int]]] = {
    "ResNet-18": (models.ResNet18, [2, 3, 224, 224]),
    "GPT-2 block": (models.GPT2Block, [1, 128, 768]),
}


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def native_seconds(nnparity: Path, name: str) -> list[float]:
    """Two samples, since the reference is both sides."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        options = ["--filter", name, "--subject", "native", "--in-process", "--jobs", "1"]
        command = [str(nnparity), "run", str(SPEC), *options, "--report-json", str(report)]
        cpu, wall = children_cpu_seconds(), time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        # A report gives wall time. On a busy machine, the one thread had a core for only this share of it.
        share = min(1.0, (children_cpu_seconds() - cpu) / (time.perf_counter() - wall))
        [case] = json.loads(report.read_text())["cases"]
    if not case["compared"]["backward"]:
        sys.exit(f"{name} had no backward pass")
    return [seconds * share for seconds in case["seconds"].values()]


def torch_seconds(model: torch.nn.Module, shape: list[int]) -> float:
    model.zero_grad()
    x = torch.randn(shape, requires_grad=True)
    started = time.process_time()
    y = model(x)
    y.backward(torch.ones_like(y))
    return time.process_time() - started


def main(nnparity: Path) -> None:
    torch.set_num_threads(1)
    for label, (kind, shape) in MODELS.items():
        ours = statistics.median(s for _ in range(RUNS) for s in native_seconds(nnparity, kind.__name__))
        model = kind()
        _warm_up, *samples = [torch_seconds(model, shape) for _ in range(1 + 2 * RUNS)]
        theirs = statistics.median(samples)
        print(f"{label}: {ours:.3f} s, PyTorch {theirs:.3f} s, {ours / theirs:.1f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
