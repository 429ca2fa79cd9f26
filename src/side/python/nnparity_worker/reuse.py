"""Decides whether a used instance is still exactly as its constructor left it, and so can be used again.

Only its state and its modes are ever reset. Everything else that it can reach is listed when it is new and
again before each reuse: attributes, caches, closures, other tensors, and the classes and globals of the
user's code. After any change, or with any object that cannot be looked into, it is built anew.
"""

import collections
import contextlib
import dataclasses
import functools
import gc
import hashlib
import operator
import re
import sys
import types
import typing
import weakref
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .instance import Instance
from .mapping import memory_of

# Their classes and globals hold nothing that a constructor resets and a call changes.
LIBRARIES = {*sys.stdlib_module_names, "numpy", "torch", "transformers", __package__}

IMMUTABLE: set[type] = {type(None), type(...), bool, int, float, complex, str, bytes, range, re.Pattern}
IMMUTABLE |= {torch.dtype, torch.device, torch.layout, torch.memory_format, torch.Size}
IMMUTABLE |= {types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType}

# Classes written in C whose instances show all that they hold to the garbage collector.
TRANSPARENT: set[object] = {object, list, tuple, set, frozenset, slice, int, float, str, typing.Generic}
TRANSPARENT |= {dict, collections.OrderedDict, collections.defaultdict, collections.deque}
TRANSPARENT |= {types.MethodType, types.CellType, types.SimpleNamespace, functools.partial}
TRANSPARENT |= {property, staticmethod, classmethod}

# Bits of `type.__flags__`.
CANNOT_BE_CALLED, IS_IMMUTABLE, IS_ON_HEAP = 1 << 7, 1 << 8, 1 << 9


class Opaque(Exception):
    """An object may hold something that we cannot see."""


@dataclasses.dataclass
class Inventory:
    objects: list[object]
    """Compared by identity. Holding them keeps their addresses from being used again."""
    facts: list[object]
    """Compared by value."""

    def matches(self, other: "Inventory") -> bool:
        return self.facts == other.facts and all(map(operator.is_, self.objects, other.objects))


class Snapshot:
    def __init__(self, instance: Instance, name: str) -> None:
        self.roots = [instance.target, instance.script.get(name)]
        self.state = instance.state()
        registered = set(map(id, [*instance.module.parameters(), *instance.module.buffers()]))
        if not registered.issuperset(map(id, self.state.values())):
            raise Opaque  # The module's own code loads such entries, and may do anything.
        self.modes = [(module, module.training) for module in instance.module.modules()]
        self.inventory = self.list_contents()

    @classmethod
    def of(cls, instance: Instance, name: str) -> "Snapshot | None":
        """To be taken before the first call. `name` is the constructor's."""
        try:
            return None if instance.is_function else cls(instance, name)
        except Exception:  # Looking into a strange object can raise anything.
            return None

    def rewind(self, state: dict[str, Tensor]) -> bool:
        """Resets the modes, and says whether loading `state` will then make the instance as good as new."""
        for module, training in self.modes:
            vars(module)["training"] = training
        try:
            return self.state.keys() <= state.keys() and self.inventory.matches(self.list_contents())
        except Exception:
            return False

    def list_contents(self) -> Inventory:
        found, seen = Inventory(list(self.roots), []), set()
        replaced = set(map(id, self.state.values()))
        for item in found.objects:  # The list grows as we go.
            if type(item) in IMMUTABLE or id(item) in seen:
                continue
            seen.add(id(item))
            parts = parts_of(item)
            found.objects += parts
            found.facts.append(len(parts))
            if isinstance(item, Tensor):
                found.facts.append((item.dtype, item.shape, item.requires_grad))
                if id(item) not in replaced:
                    digest = hashlib.blake2b(memory_of(item.untyped_storage())).digest()
                    found.facts.append((item.data_ptr(), item.stride(), digest))
        return found


def is_library(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in LIBRARIES


def is_written_in_python(cls: type) -> bool:
    flags = cls.__flags__ & (CANNOT_BE_CALLED | IS_IMMUTABLE | IS_ON_HEAP)
    return flags == IS_ON_HEAP and not isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)


def names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_in(constant)


def parts_of(item: Any) -> list[object]:
    """The objects that `item` holds."""
    kind = type(item)
    if kind in (Tensor, nn.Parameter):
        if (
            item.layout != torch.strided
            or item.is_nested
            or item.is_quantized
            or not item.is_cpu
            or item.grad_fn
        ):
            raise Opaque
        return [item.grad, vars(item), item._backward_hooks, item._post_accumulate_grad_hooks]
    if issubclass(kind, types.ModuleType):
        return [] if is_library(item.__name__) else own_values(item)
    if issubclass(kind, type):
        return [] if is_library(item.__module__) else [*item.__bases__, *own_values(item)]
    if kind is types.FunctionType:
        names = () if is_library(item.__globals__.get("__name__")) else names_in(item.__code__)
        used = [item.__globals__.get(name) for name in names]
        return [item.__closure__, item.__defaults__, item.__kwdefaults__, vars(item), *used]
    if kind is types.BuiltinFunctionType:
        return [item.__self__]
    if kind is weakref.ref:
        return [item()]
    if not all(cls in TRANSPARENT or is_written_in_python(cls) for cls in kind.__mro__):
        raise Opaque
    # The garbage collector skips keys that are strings, and Python makes a `__dict__` only when asked.
    parts = [kind, *(dict.keys(item) if issubclass(kind, dict) else ())]
    with contextlib.suppress(AttributeError):
        parts.append(object.__getattribute__(item, "__dict__"))
    return parts + gc.get_referents(item)


def own_values(owner: object) -> list[object]:
    """The attributes of a module or class, without Python's bookkeeping."""
    return [
        value
        for name, value in vars(owner).items()
        if isinstance(value, types.FunctionType) or not name.startswith(("__", "_abc_"))
    ]
