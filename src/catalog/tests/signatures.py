"""Prints the signatures that Python can see of the entries named on the command line, as JSON."""

import inspect
import json
import sys
from typing import Any

import torch


def described(callable_: Any) -> list[list[Any]] | None:
    """Name, defaults (none or one) and keyword-onlyness of each parameter, if they are spelt out."""
    try:
        parameters = inspect.signature(callable_).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        return None
    return [
        [p.name, [] if p.default is p.empty else [p.default], p.kind is p.KEYWORD_ONLY]
        for p in parameters
        if p.name != "self"
    ]


def signatures(name: str) -> list[list[list[Any]] | None]:
    """Of the constructor and of the call."""
    if module := getattr(torch.nn, name, None):
        return [described(module.__init__), described(module.forward)]
    # The first parameter holds what is trained, where the catalog has nothing, or a schedule's base rate.
    for package, first in ((torch.optim, []), (torch.optim.lr_scheduler, [["lr", [], False]])):
        if trainer := getattr(package, name, None):
            return [first + (described(trainer.__init__) or [])[1:], None]
    # The max pools dispatch on `return_indices` behind `*args`.
    holders = [(torch.nn.functional, f"{name}_with_indices"), (torch.nn.functional, name), (torch, name)]
    holders.append((torch.nn.utils, name))
    return [None, described(next((getattr(*h) for h in holders if hasattr(*h)), None))]


print(json.dumps([signatures(name) for name in sys.argv[1:]], default=lambda function: function.__name__))
