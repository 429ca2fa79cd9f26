"""Every form of hook. Each step leaves a mark in a string, so the result shows the order."""

from typing import Any

import torch
from torch import Tensor, nn


class Inner(nn.Module):
    def forward(self, *words: Any, ending: str = "") -> Any:
        return (
            "inner("
            + ",".join([word if isinstance(word, str) else "+".join(word) for word in words])
            + ")"
            + ending
        )


class Outer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inner = Inner()

    def forward(self, *words: Any, **options: str) -> Any:
        return "outer:" + self.inner(*words, **options)


def silent(module: nn.Module, args: Any, output: Any = None) -> None:
    assert isinstance(args, tuple)


def bare(module: nn.Module, args: Any) -> Any:
    return f"bare{len(args)}"


def each(module: nn.Module, args: Any) -> Any:
    return tuple(word + "'" for word in args)


def boxed(module: nn.Module, args: Any) -> Any:
    return ((*args[0], "more"),)


def counted(module: nn.Module, args: Any, output: Any) -> Any:
    return f"{output}/{type(module).__name__}{len(args)}"


def paired(module: nn.Module, args: Any, output: Any) -> Any:
    return output, args


def hooked(path: str, before: list[str], after: list[str], prepend: bool = False) -> nn.Module:
    hooks: dict[str, Any] = {
        "silent": silent,
        "bare": bare,
        "each": each,
        "boxed": boxed,
        "counted": counted,
        "paired": paired,
    }
    model = Outer()
    target = getattr(model, path) if path else model
    for name in before:
        target.register_forward_pre_hook(hooks[name], prepend=prepend)
    for name in after:
        target.register_forward_hook(hooks[name], prepend=prepend)
    return model


def removed() -> nn.Module:
    model = Outer()
    handle = model.register_forward_pre_hook(bare)
    model.register_forward_pre_hook(each)
    handle.remove()
    return model


def scaled(factor: float) -> nn.Module:
    def stretch(module: nn.Module, args: tuple[Tensor]) -> Tensor:
        return args[0] * factor

    model = nn.Sequential(nn.Linear(3, 3), nn.Tanh())
    model[0].register_forward_pre_hook(stretch)
    model[0].register_forward_hook(lambda layer, args, output: output * layer.bias + torch.sin(args[0]))
    model.register_forward_hook(lambda _, args, output: output.sum(0) - args[0])
    return model
