"""Shows the harness what goes into and out of each submodule, and later the gradients of both.

Gradients are caught on a copy of each value. A hook on the value itself would see the sum over all its
users, and PyTorch's own backward hooks refuse models that work in place.
"""

import collections
import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .channel import Channel
from .compiled import plain_modules, uncompiled
from .faults import BROKE, Fault, own_code
from .recipes import recipe_of
from .values import (
    copies_of,
    distinct,
    is_floating,
    map_tensors,
    named_tensors,
    plain,
    substitute,
    tensors_in,
)


@dataclasses.dataclass
class RunningCall:
    name: str
    # What the caller passed, what the module got instead, and how often that had been written to.
    lent: list[tuple[Tensor, Tensor, int]]


class Tracer:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.paths: dict[nn.Module, str] = {}
        self.calls: collections.Counter[str] = collections.Counter()
        self.running: dict[nn.Module, list[RunningCall]] = collections.defaultdict(list)

    @contextlib.contextmanager
    def attached(self, root: nn.Module) -> Iterator[None]:
        """Our hooks go outermost, so that a module's own count as part of it."""
        with uncompiled(), contextlib.ExitStack() as hooks:
            for path, module in plain_modules(root):
                if path and not isinstance(module, torch.jit.ScriptModule):
                    self.paths[module] = path
                    hooks.enter_context(
                        module.register_forward_pre_hook(self.enter, prepend=True, with_kwargs=True)
                    )
                    hooks.enter_context(module.register_forward_hook(self.leave))
            yield

    @own_code()
    def enter(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        path = self.paths[module]
        name = f"{path}#{self.calls[path]}" if self.calls[path] else path
        self.calls[path] += 1
        if recipe := recipe_of(module):
            self.channel.ask("tap", name=f"{name}:module", value=recipe)
        first = next(iter([*args, *kwargs.values()]), None)
        tapped = self.tap(f"{name}:in", first)
        if others := tensors_in([value for value in [*args, *kwargs.values()] if value is not first]):
            self.show(f"{name}:args", others)
        pairs = zip(tensors_in(first), tensors_in(tapped), strict=True)
        lent = [(old, new, new._version) for old, new in pairs if new is not old]
        self.running[module].append(RunningCall(name, lent))
        # Self-attention passes one tensor three times, and checks that it did.
        swapped = {key: tapped for key, value in kwargs.items() if value is first is not None}
        return tuple(tapped if value is first else value for value in args), kwargs | swapped

    @own_code()
    def leave(self, module: nn.Module, _args: object, output: Any) -> Any:
        call = self.running[module].pop()
        tapped = self.tap(call.name, output)
        for original, copy, version in call.lent:
            if copy._version != version:
                # The module worked in place, and its caller may rely on that.
                original.copy_(tapped if output is copy else copy)
        return tapped

    def tap(self, name: str, value: Any) -> Any:
        """Shows a value, and returns the one to go on with."""
        replacements = self.show(name, value)
        if not replacements and not torch.is_grad_enabled():
            return value
        tensors = distinct(t for t in tensors_in(value) if t.requires_grad or id(t) in replacements)

        @own_code()
        def on_backward(gradients: Sequence[Tensor]) -> Sequence[Tensor]:
            # A tensor that stands in two places has its gradient in the first.
            unplaced = dict(zip(map(id, tensors), gradients, strict=True))
            shown = map_tensors(
                value, lambda t: unplaced.pop(id(t), torch.zeros_like(t)) if is_floating(t) else None
            )
            replaced = self.show(f"{name}:grad", shown)
            return [replaced.get(id(gradient), gradient) for gradient in gradients]

        sources = [Replaced.apply(t, replacements[id(t)]) if id(t) in replacements else t for t in tensors]  # type: ignore[no-untyped-call]
        return substitute(value, tensors, copies_of(sources, on_backward))

    def show(self, name: str, value: Any) -> dict[int, Tensor]:
        """The tensors that the harness wants used instead, by the `id` of those that they replace."""
        reply = self.channel.ask("tap", name=name, value=plain(value))
        offered = dict(named_tensors(reply[0])) if reply else {}
        replacements = {}
        for path, tensor in named_tensors(value):
            if path in offered:
                if offered[path].shape != tensor.shape:
                    shapes = f"{list(offered[path].shape)}, not {list(tensor.shape)}"
                    raise Fault(BROKE, f"the replacement for `{name}` has the shape {shapes}")
                replacements[id(tensor)] = offered[path].detach().to(tensor.dtype)
        return replacements


class Replaced(torch.autograd.Function):
    """Other values in a tensor's layout and in its place in the graph."""

    @staticmethod
    def forward(ctx: Any, tensor: Tensor, values: Tensor) -> Tensor:
        return torch.empty_like(tensor).copy_(values)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0], None
