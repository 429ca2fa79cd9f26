"""Gives a function what its signature names."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

from ..faults import BROKE, Fault


class Lacking(Fault):
    """A parameter has no default, and the case has nothing for it."""


@dataclasses.dataclass
class Supplies:
    arguments: dict[str, Any]
    """The constructor's and the call's, by name."""
    positional: list[str]
    """The names of those that may fill a parameter of another name, in order."""
    others: dict[str, Any]
    """State, and what the side itself offers."""


@dataclasses.dataclass
class Binding:
    args: list[Any]
    kwargs: dict[str, Any]
    sources: dict[str, str]
    """For each parameter, the name of what it got."""


def bind(function: Callable[..., Any], supplies: Supplies) -> Binding:
    parameters = list(inspect.signature(function).parameters.values())
    named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    known = supplies.others | supplies.arguments
    # `up.weight` is no identifier, so it may be spelt `up_weight`.
    spellings = {name.replace(".", "_"): name for name in known} | {name: name for name in known}
    sources = {one.name: spellings[one.name] for one in named if one.name in spellings}
    spare = [name for name in supplies.positional if name not in sources.values()]
    for one in named:
        # An argument that has a name of its own must not land in some other option.
        if one.name not in sources and spare and (one.default is one.empty or spare[0].isdigit()):
            sources[one.name] = spare.pop(0)
        if one.name not in sources and one.default is one.empty:
            offered = ", ".join(name for name in known if not name.isdigit())
            wants = f"`{getattr(function, '__qualname__', function)}` takes `{one.name}`"
            raise Lacking(BROKE, f"{wants}, and the case has nothing of that name (there are: {offered})")

    kinds = {one.kind for one in parameters}
    has_rest = inspect.Parameter.VAR_POSITIONAL in kinds and bool(spare)
    leading = [
        one for one in named if one.kind == one.POSITIONAL_ONLY or (has_rest and one.kind != one.KEYWORD_ONLY)
    ]
    args = [known[sources[one.name]] if one.name in sources else one.default for one in leading]
    kwargs = {one.name: known[sources[one.name]] for one in named[len(leading) :] if one.name in sources}
    rest = spare if has_rest else []
    if inspect.Parameter.VAR_KEYWORD in kinds:
        taken = [*sources.values(), *rest]
        keywords = [name for name in supplies.arguments if name not in taken and not name.isdigit()]
        kwargs |= {name: known[name] for name in keywords}
        sources |= {name: name for name in keywords}
    return Binding(args + [known[name] for name in rest], kwargs, sources | {name: name for name in rest})
