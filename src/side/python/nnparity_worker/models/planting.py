"""Makes a model of transformers commit the mistakes that `mistakes.py` lists."""

import contextlib
import copy
import re
from collections.abc import Sequence
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .library import new_model, no_initial_values, transformers

# Its `kind`, the `name` of the option, layer or way, and a `value`. With `later`, it spares the first call.
Mistake = dict[str, Any]


def kind_of(path: str) -> str:
    """What the same layer of every block has in common."""
    return re.sub(r"(?<=\.)\d+(?=\.|$)", "*", path, count=1)


def is_router(module: nn.Module) -> bool:
    return type(module).__name__.endswith("Router")


class TanhGelu(TorchFunctionMode):
    """Gives each exact GELU the tanh form, and counts them."""

    count = 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is nn.functional.gelu and (kwargs or {}).get("approximate") != "tanh":
            self.count += 1
            kwargs = {"approximate": "tanh"}
        return function(*args, **kwargs or {})


class Planter:
    def __init__(self, model: Any, task: str) -> None:
        self.model, self.task = model, task
        self.variants: dict[str, Any] = {}

    def cache(self, earlier: Any, mistakes: Sequence[Mistake]) -> Any:
        if any(mistake["kind"] == "cache" for mistake in mistakes):
            return None
        # The usual cache drops the keys that have left the window, which a wider one would need.
        if earlier is None and any(mistake["kind"] == "option" and mistake["later"] for mistake in mistakes):
            return transformers().DynamicCache()
        return earlier

    def drops(self, argument: str, mistakes: Sequence[Mistake]) -> bool:
        return any((mistake["kind"], mistake["name"]) == ("input", argument) for mistake in mistakes)

    def planted(
        self,
        mistakes: Sequence[Mistake],
        inputs: dict[str, Any],
        positions: range,
        hooks: contextlib.ExitStack,
    ) -> Any:
        """The model to call, for the tokens at `positions`. The inputs are changed in place."""
        active = [mistake for mistake in mistakes if positions.start or not mistake["later"]]
        options = {mistake["name"]: mistake["value"] for mistake in active if mistake["kind"] == "option"}
        model = self.variant(options) if options else self.model
        for mistake in active:
            kind, name, value = mistake["kind"], mistake["name"], mistake["value"]
            if kind == "positions":
                start = value + (0 if name == "restart" else positions.start)
                inputs["position_ids"] = torch.arange(start, start + len(positions)).unsqueeze(0)
            elif kind == "gelu":
                hooks.enter_context(TanhGelu())
            elif kind in ("mask", "factor", "offset", "shares", "buckets"):
                for path, module in model.named_modules():
                    if hook := hook_for(mistake, path, module):
                        hooks.enter_context(hook)
        return model

    def variant(self, options: dict[str, Any]) -> Any:
        """A model with other options, which shares this one's weights."""
        if repr(options) not in self.variants:
            config = copy.deepcopy(self.model.config)
            for path, value in options.items():
                *outer, last = path.split(".")
                table = vars(config)
                for name in outer:
                    table = table[name] if isinstance(table[name], dict) else vars(table[name])
                table[last] = value
            with no_initial_values():
                model = new_model(config, self.task, self.model.dtype)
            own = self.model.state_dict(keep_vars=True)
            for name, tensor in model.state_dict(keep_vars=True).items():
                owner, _, attribute = name.rpartition(".")
                if name in own and own[name].shape == tensor.shape:
                    setattr(model.get_submodule(owner), attribute, own[name])
                else:
                    raise ValueError(f"with these options it needs another `{name}`")
            self.variants[repr(options)] = model
        return self.variants[repr(options)]


def hook_for(mistake: Mistake, path: str, module: nn.Module) -> Any:
    kind, name, value = mistake["kind"], mistake["name"], mistake["value"]

    def change_output(_module: nn.Module, _args: object, output: Any) -> Any:
        first = output[0] if isinstance(output, tuple) else output
        changed = first * value if kind == "factor" else first + value
        return (changed, *output[1:]) if isinstance(output, tuple) else changed

    def change_shares(_module: nn.Module, _args: object, output: Any) -> Any:
        scores, shares, chosen = output
        return scores, scores.softmax(-1).gather(-1, chosen).to(shares.dtype), chosen

    def change_mask(_module: nn.Module, args: Any, kwargs: dict[str, Any]) -> Any:
        masks = {
            key: item for key, item in kwargs.items() if key.endswith("mask") and isinstance(item, Tensor)
        }
        return args, kwargs | {key: wrong_mask(name, mask) for key, mask in masks.items() if mask.dim() == 4}

    if kind == "mask" and type(module).__name__.endswith("Attention"):
        return module.register_forward_pre_hook(change_mask, with_kwargs=True)
    if kind == "buckets" and (buckets := getattr(module, "_relative_position_bucket", None)):
        return mock.patch.object(
            module,
            "_relative_position_bucket",
            lambda at, **how: buckets(at, **how | {"bidirectional": True}),
        )
    if kind == "shares" and is_router(module):
        return module.register_forward_hook(change_shares)
    if kind in ("factor", "offset") and kind_of(path) == name:
        return module.register_forward_hook(change_output)
    return None


def wrong_mask(way: str, mask: Tensor) -> Tensor:
    """A mask is added to the scores, with a row for each new token and a column for each token so far."""
    if way == "not causal":
        return mask.maximum(mask[..., -1:, :])
    if way == "unshifted" and mask.size(-2) > 1 and bool((mask[..., 0, -1] < 0).all()):
        return torch.full_like(mask, torch.finfo(mask.dtype).min).triu(1)
    return torch.zeros_like(mask) if way == "dropped" else mask
