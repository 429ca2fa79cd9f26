"""One built module or function: its type, its state and its arguments."""

import contextlib
import random
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .compiled import configure_compiler, plain_name, uncompiled
from .epsilon import rms_norm_as_in
from .exact import ExactArithmetic
from .faults import BROKE, Fault, code_under_test
from .lazy import LazyTensors
from .names import Names, did_you_mean
from .plain import Plainness, plain_arithmetic
from .quantized import Quantized
from .results import RESULT, part_at
from .values import DTYPES, detached, is_floating, real_part


def seed_everything(seed: int) -> None:
    seed %= 2**64
    torch.default_generator.manual_seed(seed)
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


class Instance:
    # Whether `reload` makes it as good as new.
    resets_itself = False
    # What the last call returned, for `{result: ...}` in the next.
    last_output: Any = None

    def __init__(self, build: dict[str, Any], script: Names, modules: Names, functions: Names) -> None:
        self.dtype, self.case_dtype = DTYPES[build["dtype"]], DTYPES[build["case_dtype"]]
        self.script, self.modules = script, modules
        self.script_path: str | None = build["script"]
        self.is_function = build["kind"] == "function"
        self.widens = bool(build["exact"] and self.script_path)
        self.functions = functions
        self.target, self.module = self.make(build)
        self.lazy, self.quantized = LazyTensors(self.module, adopt), Quantized(self.module, self.dtype)
        self.unread_state = self.load(build["state"] or {})

    def make(self, build: dict[str, Any]) -> tuple[Any, nn.Module]:
        """What is called, and the module that holds its state."""
        with self.running(build["seed"]):
            if self.is_function:
                target = self.find(build["name"], self.functions)
            else:
                target = self.construct(build["name"], **build["args"])
        return target, target if isinstance(target, nn.Module) else nn.Module()

    def find(self, name: str, pytorchs: Names) -> Callable[..., Any]:
        found = self.script.get(name, pytorchs.get(name))
        if found is None:
            nobody = f"neither {self.script_path} nor PyTorch has" if self.script_path else "PyTorch has no"
            raise Fault(BROKE, f"{nobody} `{name}`{did_you_mean(name, [*pytorchs, *self.script])}")
        return found

    @contextlib.contextmanager
    def running(self, seed: int | None = None, plainness: Plainness | None = None) -> Iterator[None]:
        """Sets what PyTorch keeps globally. Instances of several types are alive at once."""
        torch.set_default_dtype(real_part(self.dtype))
        if seed is not None:
            seed_everything(seed)
        configure_compiler()
        with rms_norm_as_in(self.case_dtype, self.dtype):
            if self.widens:
                with uncompiled(), ExactArithmetic(self.case_dtype):
                    yield
            elif plainness is not None:
                with uncompiled(), plain_arithmetic(plainness):
                    yield
            else:
                yield

    def construct(self, name: str, values: dict[str, Any], positional: int) -> Any:
        make = self.find(name, self.modules)
        args, kwargs = self.arguments(values, positional)
        if name not in self.script:
            kwargs.pop("device", None)
        if make is nn.Sequential:
            args = [OrderedDict(item) if isinstance(item, dict) else item for item in args]
        with code_under_test():
            made = make(*args, **kwargs)
        if not callable(made):
            raise Fault(BROKE, f"`{name}` returned {type(made).__name__}, not a module")
        if isinstance(made, nn.Module):
            self.convert(made)
        return made

    def arguments(self, values: dict[str, Any], positional: int) -> tuple[list[Any], dict[str, Any]]:
        """Arguments as Python takes them, with modules built and types looked up."""
        items = [
            (
                key,
                DTYPES.get(value, value)
                if key == "dtype" and isinstance(value, str)
                else self.realise(value),
            )
            for key, value in values.items()
        ]
        return [value for _, value in items[:positional]], dict(items[positional:])

    def realise(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(self.realise, value))
        if isinstance(value, dict) and RESULT in value:
            return detached(part_at(self.last_output, value[RESULT]))
        if isinstance(value, dict) and "module_name" in value:
            return self.construct(value["module_name"], value["args"], value["positional"])
        if isinstance(value, dict):
            return {key: self.realise(item) for key, item in value.items()}
        return value

    def convert(self, module: nn.Module) -> None:
        """Unlike `Module.to`, leaves complex tensors complex and buffers tied."""
        complex_dtype = torch.promote_types(self.dtype, torch.complex64)
        buffers = list(module.buffers())
        if self.dtype in (torch.float16, torch.bfloat16):
            # A table such as RoPE's frequencies is in no checkpoint, so loading one in a half type leaves it.
            buffers = [
                buffer
                for owner in module.modules()
                for name, buffer in owner._buffers.items()
                if buffer is not None and name not in getattr(owner, "_non_persistent_buffers_set", ())
            ]
        for tensor in filter(is_floating, [*module.parameters(), *buffers]):
            tensor.data = tensor.data.to(complex_dtype if tensor.is_complex() else self.dtype)

    def state(self) -> dict[str, Tensor]:
        state, unused = {}, self.quantized.unused_names()
        for key, item in self.module.state_dict(keep_vars=True).items():
            name = plain_name(key)
            if name in self.lazy.given:
                state[name] = self.lazy.shown(name)
            elif isinstance(item, Tensor) and not nn.parameter.is_lazy(item) and name not in unused:
                state[name] = item
        return state | self.quantized.state()

    def reload(self, state: dict[str, Tensor]) -> None:
        self.unread_state = self.load(state)

    def load(self, state: dict[str, Tensor]) -> list[str]:
        """Adopts the tensors themselves, as a copy would lose their layout. Returns the names left over."""
        if not state:
            return []
        self.lazy.given = {name: state[name] for name in self.lazy.waiting if name in state}
        own, packed = self.state(), self.quantized.state()
        registered = {id(tensor) for tensor in [*self.module.parameters(), *self.module.buffers()]}
        computed = {}
        for name in [name for name in own if name in state and name not in self.lazy.given]:
            if id(own[name]) in registered and not own[name].is_quantized:
                adopt(name, own[name], state[name])
                continue
            check_shape(name, own[name], state[name])
            if name not in packed and not own[name].is_quantized:
                computed[name] = state[name].detach().to(own[name].dtype)
        if computed:
            # Entries that a hook puts into `state_dict` can only go back through its counterpart.
            entries = self.module.state_dict()
            for key in list(entries):
                if plain_name(key) in computed:
                    entries[key] = computed[plain_name(key)]
                elif not plain_name(key).startswith(tuple(self.quantized.layers)):
                    del entries[key]  # Only quantised layers insist on having all of theirs.
            with code_under_test():
                self.module.load_state_dict(entries, strict=False)
        self.quantized.load(state)
        return [name for name in state if name not in own]


def check_shape(name: str, own: Tensor, given: Tensor) -> None:
    if given.shape != own.shape:
        shapes = f"{list(given.shape)}, but the module's has {list(own.shape)}"
        raise Fault(BROKE, f"the state `{name}` has the shape {shapes}")


def adopt(name: str, own: Tensor, given: Tensor) -> None:
    check_shape(name, own, given)
    given = given.detach().to(own.dtype)
    if not isinstance(own, nn.Parameter) and not given.untyped_storage().resizable():
        given = given.clone()  # A module may resize a buffer, which a mapped file does not allow.
    own.data = given
