"""Finds what a name stands for, in a user's script or in PyTorch."""

import difflib
import inspect
from collections.abc import Callable, Iterable
from typing import Any, cast

import torch
from torch import Tensor, nn

from .faults import BROKE, Fault

Names = dict[str, Callable[..., Any]]


class SampleModule(nn.Module):
    """The module with which the harness tests itself. Only the Rust one heeds `has_parity`."""

    def __init__(self, has_parity: bool, has_submodule: bool) -> None:
        super().__init__()
        self.param = nn.Parameter(torch.ones(3, 4))
        self.submodule = SampleModule(has_parity, False) if has_submodule else None

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = x + 2 * self.param
        return result if self.submodule is None else result + self.submodule(x)


def modules() -> Names:
    classes = {name: item for name, item in vars(nn).items() if isinstance(item, type)}
    return {"SampleModule": SampleModule} | {
        name: item for name, item in classes.items() if issubclass(item, nn.Module)
    }


def routines(owner: object, names: Iterable[str], prefix: str = "") -> Names:
    found = {name: getattr(owner, name, None) for name in names if not name.startswith("_")}
    return {prefix + name: item for name, item in found.items() if inspect.isroutine(item)}


def method(name: str) -> Callable[..., Any]:
    """A tensor's method as a function of `input`."""

    def call(input: Tensor, *args: object, **kwargs: object) -> Any:
        if "shape" in kwargs:  # `view` is documented with this name, but does not take it.
            args = (*args, tuple(cast(Iterable[int], kwargs.pop("shape"))))
        return getattr(input, name)(*args, **kwargs)

    return call


def functions() -> Names:
    """Of two with one name, `torch.nn.functional`'s hides `torch`'s, which hides a tensor's method."""
    found = {name: method(name) for name in routines(Tensor, dir(Tensor))}
    found |= routines(torch, [*dir(torch._C._VariableFunctions), *torch.functional.__all__])
    for package in ("fft", "linalg", "special"):
        found |= routines(getattr(torch, package), dir(getattr(torch, package)), f"{package}.")
    # PyTorch refuses most layouts here, and a port's answer does not depend on them.
    found["view_as_complex"] = lambda input: torch.view_as_complex(
        input.clone(memory_format=torch.contiguous_format)
    )
    imported_helpers = ("torch._jit_internal", "torch.overrides", "torch._C")
    for name, function in routines(nn.functional, dir(nn.functional)).items():
        if function.__module__ not in imported_helpers:
            found[name] = function
    return found


def did_you_mean(name: str, known: Iterable[str]) -> str:
    by_lowercase = {other.lower(): other for other in known if not other.startswith("_")}
    near = difflib.get_close_matches(name.lower(), by_lowercase, n=1)
    return f"; did you mean `{by_lowercase[near[0]]}`?" if near else ""


def attribute(root: object, path: str) -> Any:
    """The method or submodule at a dotted path."""
    found = root
    for name in path.split(".") if path else ():
        if not hasattr(found, name):
            raise Fault(BROKE, f"{type(found).__name__} has no `{name}`{did_you_mean(name, dir(found))}")
        found = getattr(found, name)
    return found
