"""Feeds an ONNX model the arguments of a call, and a whole model also its mask, positions and cache."""

from typing import Any

import numpy as np

from ..arrays.codec import arrays_in
from ..arrays.server import Body
from ..faults import BROKE, UNSUPPORTED, Fault

PAST, PRESENT = "past_key_values", "present"


def dtype_of(value: Any) -> Any:
    """Of one of a session's inputs or outputs, whose type is spelt `tensor(float)`."""
    name = value.type.removeprefix("tensor(").removesuffix(")")
    return {"float": "float32", "double": "float64"}.get(name, name)


def fitted(wanted: Any, array: Any, is_model: bool) -> Any:
    shape = [size if isinstance(size, int) else "any" for size in wanted.shape]
    sizes = zip(shape, array.shape, strict=False)
    if shape and (len(shape) != array.ndim or any(size not in ("any", own) for size, own in sizes)):
        problem = f"its input `{wanted.name}` has the shape {shape}, and the case gives {list(array.shape)}"
        advice = "give the case that shape, or export the model with dynamic axes"
        raise Fault(UNSUPPORTED if is_model else BROKE, f"{problem}: {advice}")
    return np.asarray(array, dtype_of(wanted), order="C")


def feeds_by_name(inputs: list[Any], args: Body) -> tuple[Body, list[str]]:
    """By name, and the others in order. Also gives the arguments that are left over."""
    given = args["values"]
    named = {one.name for one in inputs} & given.keys()
    # An exporter flattens lists, and fixes whatever is no tensor.
    spare = [
        (name, array) for name, value in given.items() if name not in named for array in arrays_in(value)
    ]
    feeds = {}
    for wanted in inputs:
        if wanted.name not in named and not spare:
            names = ", ".join(one.name for one in inputs)
            raise Fault(
                BROKE, f"the case gives no tensor for `{wanted.name}`; the model's inputs are: {names}"
            )
        array = np.asarray(given[wanted.name]) if wanted.name in named else spare.pop(0)[1]
        feeds[wanted.name] = fitted(wanted, array, is_model=False)
    return feeds, [name for name, _ in spare]


class Decoding:
    """What a whole model keeps between the calls of a case. The names are those of optimum's exports."""

    def __init__(self) -> None:
        self.seen = 0
        self.cache: Body = {}

    def feeds(self, inputs: list[Any], given: Body) -> tuple[Body, list[str]]:
        if self.seen and not self.cache:
            raise Fault(UNSUPPORTED, f"the exported model has no inputs `{PAST}`, so it keeps no cache")
        first = next(iter(given.values()))
        tokens = given.get("decoder_input_ids", first)
        rows, count = tokens.shape[:2]
        length = first.shape[1] if "decoder_input_ids" in given else self.seen + count
        mask = given.get("attention_mask", np.ones((rows, length), np.int64))
        known = {
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(first),
            "position_ids": np.maximum(mask.cumsum(1) - 1, 0)[:, -count:],
            "use_cache_branch": np.array([self.seen > 0]),
            # An export may have its own name for its first input.
            inputs[0].name: first,
        }
        known |= self.cache | given
        feeds = {}
        for wanted in inputs:
            if wanted.name.startswith(PAST) and wanted.name not in known:
                sizes = [size if isinstance(size, int) else 0 for size in wanted.shape[1:]]
                known[wanted.name] = np.zeros([rows, *sizes])
            if wanted.name not in known:
                raise Fault(BROKE, f"the model has an input `{wanted.name}`, which no scenario gives")
            feeds[wanted.name] = fitted(wanted, known[wanted.name], is_model=True)
        self.seen += count
        return feeds, [name for name in list(given)[1:] if name not in feeds]

    def output(self, outputs: Body, feeds: Body) -> Body:
        """Keeps the cache, and gives the rest."""
        renamed = {name.replace(PRESENT, PAST, 1): array for name, array in outputs.items()}
        self.cache = {name: renamed[name] for name in feeds if name.startswith(PAST) and name in renamed}
        return {name: array for name, array in outputs.items() if not name.startswith(PRESENT)}
