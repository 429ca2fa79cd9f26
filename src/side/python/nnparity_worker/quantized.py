"""Shows the weights that quantised layers keep packed, which `state_dict` does not give as tensors.

A weight appears under the name that it had before quantisation, with the values that it stands for. Its
grid is beside it, as `weight_scale` and `weight_zero_point`.
"""

import functools
from typing import Any

import torch
from torch import Tensor, nn

from .compiled import plain_modules
from .values import map_tensors


def origin(module: nn.Module) -> str:
    """The Python module of the nearest quantised class that it has, if any."""
    names = (base.__module__ for base in type(module).__mro__)
    return next(
        (n for n in names if n.startswith("torch.ao.nn.") and ".quantized." in n and ".reference." not in n),
        "",
    )


class Quantized:
    """The quantised layers of one module."""

    def __init__(self, root: nn.Module, dtype: torch.dtype) -> None:
        # By the prefix of their state's names.
        self.layers: dict[str, nn.Module] = {}
        for path, module in plain_modules(root):
            if origin(module) and not path.startswith(tuple(self.layers)):
                self.layers[f"{path}." if path else ""] = module
        if dtype == torch.float64:
            for layer in self.layers.values():
                bridge_f64(layer)

    def unused_names(self) -> set[str]:
        """A dynamic layer inherits a scale for its output, and never reads it."""
        dynamic = [prefix for prefix, layer in self.layers.items() if ".dynamic." in origin(layer)]
        return {prefix + name for prefix in dynamic for name in ("scale", "zero_point")}

    def state(self) -> dict[str, Tensor]:
        state = {}
        for prefix, layer in self.layers.items():
            for name, tensor in unpack(layer).items():
                state[prefix + name] = tensor.dequantize() if tensor.is_quantized else tensor
                if tensor.is_quantized:
                    state[f"{prefix}{name}_scale"], state[f"{prefix}{name}_zero_point"] = grid_of(tensor)
        return state

    def load(self, state: dict[str, Tensor]) -> None:
        for prefix, layer in self.layers.items():
            tensors = unpack(layer)
            for name, own in tensors.items():
                if (given := state.get(prefix + name)) is not None:
                    grid = state.get(f"{prefix}{name}_scale"), state.get(f"{prefix}{name}_zero_point")
                    values = given.detach().float().contiguous()
                    tensors[name] = quantize(values, own, *grid) if own.is_quantized else values
            pack(layer, tensors)


def bridge_f64(layer: nn.Module) -> None:
    """The kernels have only f32, so in an f64 module the layer converts what goes in and comes out."""

    def cast(old: torch.dtype, new: torch.dtype, value: Any) -> Any:
        return map_tensors(value, lambda tensor: tensor.to(new) if tensor.dtype == old else tensor)

    narrow = functools.partial(cast, torch.float64, torch.float32)
    pack(layer, narrow(unpack(layer)))
    layer.register_forward_pre_hook(lambda _, args, kwargs: narrow((args, kwargs)), with_kwargs=True)
    layer.register_forward_hook(lambda _, __, output: cast(torch.float32, torch.float64, output))


def unpack(layer: Any) -> dict[str, Tensor]:
    if hasattr(layer, "get_weight"):
        tensors = layer.get_weight() | layer.get_bias()
    elif hasattr(layer, "_weight_bias"):
        tensors = dict(zip(("weight", "bias"), layer._weight_bias(), strict=True))
    else:
        tensors = {"weight": layer.weight()} if hasattr(layer, "_packed_params") else {}
    return {name: tensor.detach() for name, tensor in tensors.items() if tensor is not None}


def pack(layer: Any, tensors: dict[str, Tensor]) -> None:
    if "weight_ih" in tensors:
        layer.set_weight_bias({"weight": tensors, "bias": {"bias_ih": None, "bias_hh": None} | tensors})
    elif hasattr(layer, "get_weight"):
        layer.set_weight_bias(dict.fromkeys(layer.get_bias()) | tensors)
    elif hasattr(layer, "_weight_bias"):
        layer.set_weight_bias(tensors["weight"], tensors.get("bias"))
    elif tensors:
        layer.set_weight(tensors["weight"])


def is_per_tensor(weight: Tensor) -> bool:
    return weight.qscheme() in (torch.per_tensor_affine, torch.per_tensor_symmetric)


def grid_of(weight: Tensor) -> tuple[Tensor, Tensor]:
    if is_per_tensor(weight):
        return torch.tensor(weight.q_scale(), dtype=torch.float32), torch.tensor(weight.q_zero_point())
    return weight.q_per_channel_scales().float(), weight.q_per_channel_zero_points()


def quantize(values: Tensor, like: Tensor, scale: Tensor | None, zero_point: Tensor | None) -> Tensor:
    """With no grid given, it takes the one that PyTorch's default observer for such a weight would."""
    if scale is None or zero_point is None:
        observers: Any = torch.ao.quantization
        if is_per_tensor(like):
            observer = observers.default_weight_observer()
        elif like.qscheme() == torch.per_channel_affine_float_qparams:
            observer = observers.default_float_qparams_observer(dtype=like.dtype)
        else:
            observer = observers.default_per_channel_weight_observer(ch_axis=like.q_per_channel_axis())
        observer(values)
        scale, zero_point = observer.calculate_qparams()
    assert scale is not None and zero_point is not None
    if is_per_tensor(like):
        return torch.quantize_per_tensor(values, float(scale.float()), int(zero_point), like.dtype)
    zero_point = zero_point.to(like.q_per_channel_zero_points().dtype)
    return torch.quantize_per_channel(
        values, scale.float(), zero_point, like.q_per_channel_axis(), like.dtype
    )
