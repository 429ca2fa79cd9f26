"""One built module or function: its type, its state and its arguments."""

import contextlib
import random
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .faults import BROKE, Fault, code_under_test
from .names import Names, did_you_mean
from .values import DTYPES, is_floating


def seed_everything(seed: int) -> None:
    seed %= 2**64
    torch.default_generator.manual_seed(seed)
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


class Instance:
    def __init__(self, build: dict[str, Any], script: Names, modules: Names, functions: Names) -> None:
        self.dtype, self.case_dtype = DTYPES[build["dtype"]], DTYPES[build["case_dtype"]]
        self.script, self.modules = script, modules
        self.script_path: str | None = build["script"]
        self.is_function = build["kind"] == "function"
        with self.running(build["seed"]):
            if self.is_function:
                self.target = self.find(build["name"], functions)
            else:
                self.target = self.construct(build["name"], **build["args"])
        self.module = self.target if isinstance(self.target, nn.Module) else nn.Module()
        self.unread_state = self.load(build["state"] or {})

    def find(self, name: str, pytorchs: Names) -> Callable[..., Any]:
        found = self.script.get(name, pytorchs.get(name))
        if found is None:
            nobody = f"neither {self.script_path} nor PyTorch has" if self.script_path else "PyTorch has no"
            raise Fault(BROKE, f"{nobody} `{name}`{did_you_mean(name, [*pytorchs, *self.script])}")
        return found

    @contextlib.contextmanager
    def running(self, seed: int | None = None) -> Iterator[None]:
        """Sets what PyTorch keeps globally. Instances of several types are alive at once."""
        torch.set_default_dtype(self.dtype.to_real())
        if seed is not None:
            seed_everything(seed)
        rms_norm = torch.rms_norm

        def narrow_rms_norm(
            input: Tensor, normalized_shape: Any, weight: Any = None, eps: Any = None
        ) -> Tensor:
            # PyTorch's default is the epsilon of the type it computes in, which is f32 for half types too.
            return rms_norm(
                input, normalized_shape, weight, torch.finfo(torch.float32).eps if eps is None else eps
            )

        if self.case_dtype != self.dtype:
            torch.rms_norm = narrow_rms_norm
        try:
            yield
        finally:
            torch.rms_norm = rms_norm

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
        if isinstance(value, dict) and "module_name" in value:
            return self.construct(value["module_name"], value["args"], value["positional"])
        if isinstance(value, dict):
            return {key: self.realise(item) for key, item in value.items()}
        return value

    def convert(self, module: nn.Module) -> None:
        """Unlike `Module.to`, leaves complex tensors complex and buffers tied."""
        complex_dtype = torch.promote_types(self.dtype, torch.complex64)
        for tensor in filter(is_floating, [*module.parameters(), *module.buffers()]):
            tensor.data = tensor.data.to(complex_dtype if tensor.is_complex() else self.dtype)

    def state(self) -> dict[str, Tensor]:
        entries = self.module.state_dict(keep_vars=True).items()
        return {
            name: item
            for name, item in entries
            if isinstance(item, Tensor) and not nn.parameter.is_lazy(item)
        }

    def reload(self, state: dict[str, Tensor]) -> None:
        self.unread_state = self.load(state)

    def load(self, state: dict[str, Tensor]) -> list[str]:
        """Adopts the tensors themselves, as a copy would lose their layout. Returns the names left over."""
        own = self.state() if state else {}
        registered = {id(tensor) for tensor in [*self.module.parameters(), *self.module.buffers()]}
        computed = {}
        for name in [name for name in own if name in state]:
            if state[name].shape != own[name].shape:
                shapes = f"{list(state[name].shape)}, but the module's has {list(own[name].shape)}"
                raise Fault(BROKE, f"the state `{name}` has the shape {shapes}")
            given = state[name].detach().to(own[name].dtype)
            if not isinstance(own[name], nn.Parameter) and not given.untyped_storage().resizable():
                given = given.clone()  # A module may resize a buffer, which a mapped file does not allow.
            if id(own[name]) in registered:
                own[name].data = given
            else:
                computed[name] = given
        if computed:
            # Entries that a hook puts into `state_dict` can only go back through its counterpart.
            with code_under_test():
                self.module.load_state_dict(computed, strict=False)
        return [name for name in state if name not in own]
