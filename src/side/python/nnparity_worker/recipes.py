"""Works out how a `torch.nn` layer was built, so that the harness can build variants of it."""

import inspect
from typing import Any

from torch import nn

# Flags that a layer does not keep, and the parameters whose presence tells them.
FLAGS = {"bias": ("bias", "in_proj_bias"), "add_bias_kv": ("bias_k",)}


def is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(value, int | float | str)


def recipe_of(module: nn.Module) -> dict[str, Any] | None:
    """The layer as a module argument, unless it is not PyTorch's own or does not keep what it needs."""
    layer = type(module)
    if getattr(nn, layer.__name__, None) is not layer or isinstance(module, nn.Sequential):
        return None
    if isinstance(module, nn.RNNBase):
        # These take `*args` and pass them on.
        names = ["input_size", "hidden_size", "num_layers", "bias", "batch_first", "dropout", "bidirectional"]
        names += {"RNN": ["nonlinearity"], "LSTM": ["proj_size"]}.get(layer.__name__, [])
        required = set()
    else:
        parameters = inspect.signature(layer).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        names, required = [p.name for p in named], {p.name for p in named if p.default is p.empty}
    args = {name: getattr(module, name) for name in names if hasattr(module, name)}
    for flag, witnesses in FLAGS.items():
        if flag in names and not isinstance(args.get(flag), bool):
            args[flag] = any(getattr(module, witness, None) is not None for witness in witnesses)
    args = {name: value for name, value in args.items() if is_plain(value)}
    is_whole = required <= args.keys() and not isinstance(module, nn.Transformer)
    return {"module_name": layer.__name__, "args": args, "positional": 0} if is_whole else None
