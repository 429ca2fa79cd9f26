"""Finds the values of an ONNX graph that are the outputs of PyTorch's submodules."""

import ast
import re
from typing import Any

# What these give depends on no number of their input.
SHAPE_OPERATORS = {"Shape", "Size"}


def scopes_of(node: Any) -> list[str]:
    """The paths of the submodules that the node came from, the outermost first."""
    marks = {entry.key: entry.value for entry in getattr(node, "metadata_props", ())}
    if "pkg.torch.onnx.name_scopes" in marks:
        # The list ends with the name of the operation.
        return [path for path in ast.literal_eval(marks["pkg.torch.onnx.name_scopes"])[:-1] if path]
    # The older exporter writes `/encoder/layer.0/query/MatMul`, and `act_1` for a second call.
    paths: list[str] = []
    for part in node.name.split("/")[1:-1]:
        # An item of a Sequential repeats its parent's name, as in `/net/net.0/Gemm`.
        parent = paths[-1] if paths else ""
        owner, _, item = part.rpartition(".")
        is_repeat = bool(owner) and re.search(rf"(^|\.){re.escape(owner)}$", parent) is not None
        paths.append(f"{parent}.{item if is_repeat else part}".lstrip("."))
    return paths


def marked_values(graph: Any) -> list[tuple[str, str]]:
    """Each call of a submodule with the name of its last value, in the order in which the calls end."""
    flowing = {value.name for value in graph.input} - {value.name for value in graph.initializer}
    ends: list[tuple[int, int, str, str]] = []
    # The calls that are under way, each with the position and the name of its latest value.
    open_calls: dict[str, tuple[int, int, str, str]] = {}
    for position, node in enumerate(graph.node):
        if node.op_type in SHAPE_OPERATORS or not flowing.intersection(node.input):
            continue
        flowing.update(node.output)
        scopes = scopes_of(node)
        ends += [open_calls.pop(path) for path in list(open_calls) if path not in scopes]
        open_calls |= {path: (position, -depth, path, node.output[0]) for depth, path in enumerate(scopes)}
    return [(path, value) for *_, path, value in sorted([*ends, *open_calls.values()])]
