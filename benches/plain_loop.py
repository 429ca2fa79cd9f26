"""The baseline for running cases: one PyTorch process that builds, runs and compares each in turn.

    plain_loop.py pack REPORT.json RECORDINGS CASES.pt    turns recordings into cases; not timed
    plain_loop.py run CASES.pt                            prints their count, and the loop's own seconds

It is given every advantage: its cases are parsed and drawn already, and it has no second side to run.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import nn

Case = dict[str, Any]


def build(name: str, args: dict[str, Any]) -> Any:
    def argument(value: Any) -> Any:
        is_module = isinstance(value, dict) and "module_name" in value
        return build(value["module_name"], value["args"]) if is_module else value

    return getattr(nn, name)(**{key: argument(value) for key, value in args.items()})


def check(case: Case) -> None:
    step, wanted, name = case["step"], case["wanted"], case["target"]
    if hasattr(nn, name) and name[0].isupper():
        layer = build(name, case["args"]).to(case["dtype"]).train(step["mode"] != "eval")
        layer.load_state_dict(case["state"])
        leaves = dict(layer.named_parameters())
    else:
        layer, leaves = getattr(nn.functional, name, None) or getattr(torch, name), {}
    output = layer(**step["args"])
    torch.testing.assert_close(output, wanted["output"], equal_nan=True)
    if wanted["grad"]:
        leaves |= {label: at_path(step["args"], path) for path, label in step["labels"].items()}
        pairs = [
            pair for pair in zip(floating(output), step["grad_output"], strict=True) if pair[0].requires_grad
        ]
        outputs, upstream = zip(*pairs, strict=True)
        gradients = torch.autograd.grad(
            outputs, [leaves[label] for label in wanted["grad"]], upstream, materialize_grads=True
        )
        torch.testing.assert_close(list(gradients), list(wanted["grad"].values()), equal_nan=True)


def at_path(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value[key if isinstance(value, dict) else int(key)]
    return value


def floating(value: Any) -> list[torch.Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in floating(item)]
    return [value] if torch.is_tensor(value) and (value.is_floating_point() or value.is_complex()) else []


def read(path: Path, targets: dict[str, str]) -> Case:
    """The first step of a recording, in its first type."""
    from safetensors import safe_open

    file: Any = safe_open(path, "pt")  # type: ignore[no-untyped-call, unused-ignore]
    metadata = file.metadata()

    def value(item: Any) -> Any:
        match item:
            case dict():
                return {key: value(inner) for key, inner in item.items()}
            case ["tensor" | "parameter" as word, key]:
                return file.get_tensor(key).clone().requires_grad_(word == "parameter")
            case ["float", text]:
                return float(text)
            case [word, *items]:
                return (list if word == "list" else tuple)(map(value, items))
        return item

    name = metadata["dtypes"].split()[0]
    take = json.loads(metadata[name])
    dtypes = {"f64": torch.float64, "f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
    return {
        "target": targets[metadata["case"]],
        "dtype": dtypes[name],
        "args": value(take["constructor_args"]["values"]),
        "state": value(json.loads(metadata[f"{name}.state"])) or {},
        "step": value(take["steps"][1]),
        "wanted": value({key: take["reference"][1][key] for key in ("output", "grad")}),
    }


def pack(report: str, recordings: str, out: str) -> None:
    targets = {case["name"]: case["target"] for case in json.loads(Path(report).read_text())["cases"]}
    cases = []
    for path in sorted(Path(recordings).iterdir()):
        try:
            check(case := read(path, targets))
            cases.append(case)
        except Exception:  # Random, rejected or otherwise beyond a plain loop, which then has less to do.
            continue
    torch.save(cases, out)


def run(path: str) -> None:
    cases = torch.load(path, weights_only=False)
    started = time.perf_counter()
    for case in cases:
        check(case)
    print(len(cases), time.perf_counter() - started)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "pack":
        pack(*sys.argv[2:])
    else:
        run(sys.argv[2])
