"""Has the harness run a submodule on another side, forward and backward."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .channel import Channel
from .faults import own_code
from .values import is_floating, map_tensors, named_tensors, plain, tensors_in


class Elsewhere(torch.autograd.Function):
    """Joins the outputs of a delegated call to its arguments."""

    @staticmethod
    def forward(
        ctx: Any, backward: Callable[..., Any], outputs: list[Tensor], *_: Tensor
    ) -> tuple[Tensor, ...]:
        ctx.backward_elsewhere = backward
        return tuple(output.detach().clone() for output in outputs)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *ctx.backward_elsewhere(upstream)


def delegated(channel: Channel, path: str) -> Callable[..., Any]:
    @own_code()
    def call(*args: object, **kwargs: object) -> Any:
        values = {str(index): value for index, value in enumerate(args)} | kwargs
        arguments = dict(named_tensors(values))
        wanted = iter(tensor.requires_grad for tensor in arguments.values())
        sent = map_tensors(plain(values), lambda tensor: tensor.requires_grad_(next(wanted, False)))
        called = channel.ask("delegate", path=path, args={"values": sent, "positional": len(args)})

        @own_code()
        def backward(upstream: tuple[Tensor, ...]) -> list[Tensor | None]:
            gradients = channel.ask("delegate_backward", call=called["id"], upstream=list(upstream))
            return [gradients.get(name) for name in arguments]

        outputs = list(filter(is_floating, tensors_in(called["output"])))
        # Its parameters need their backward pass even if no argument does.
        parameters = torch.empty(0, requires_grad=True)
        joined = iter(Elsewhere.apply(backward, outputs, parameters, *arguments.values()))  # type: ignore[no-untyped-call]
        return map_tensors(called["output"], lambda tensor: next(joined) if is_floating(tensor) else tensor)

    return call


def delegate(channel: Channel, module: nn.Module, path: str) -> None:
    """Calls of the module, and of the methods that its class adds, leave this process from now on."""
    prefix = f"{path}." if path else ""
    for name, _ in inspect.getmembers(type(module), inspect.isfunction):
        if name == "forward" or not (name.startswith("_") or hasattr(nn.Module, name)):
            setattr(module, name, delegated(channel, prefix + name))
    # The other side runs the hooks too.
    vars(module)["_call_impl"] = delegated(channel, path)
