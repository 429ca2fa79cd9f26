"""`{result: ...}`: a part of what the last call returned, which may be an object that cannot travel."""

from collections.abc import Mapping
from typing import Any

from .faults import BROKE, Fault

# The one key of a mapping that stands for such a part. `src/value/tree.rs` has the same.
RESULT = "nnparity.result"


def part_at(output: Any, path: str) -> Any:
    for name in filter(None, path.split(".")):
        try:
            if name.lstrip("-").isdigit() and isinstance(output, list | tuple):
                output = output[int(name)]
            elif isinstance(output, Mapping) and name in output:
                output = output[name]
            else:
                output = getattr(output, name)
        except (IndexError, AttributeError):
            has = f"only {', '.join(map(str, output))}" if isinstance(output, Mapping) else f"no `{name}`"
            cause = f"its {type(output).__name__} has {has}"
            raise Fault(BROKE, f"the step before returned no `output.{path}`: {cause}") from None
    return output


def with_results(value: Any, output: Any) -> Any:
    if isinstance(value, dict):
        return (
            part_at(output, value[RESULT])
            if RESULT in value
            else {key: with_results(item, output) for key, item in value.items()}
        )
    return (
        type(value)(with_results(item, output) for item in value)
        if isinstance(value, list | tuple)
        else value
    )
