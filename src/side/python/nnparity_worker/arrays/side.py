"""The requests of the side interface, for a file of plain functions and classes."""

import contextlib
import dataclasses
import inspect
import itertools
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..channel import Channel
from ..faults import BROKE, REJECTED, UNSUPPORTED, Fault, own_code, users_traceback
from ..results import with_results
from ..scripts import Scripts
from ..sources import own_file
from . import api
from .calling import Lacking, Supplies, bind
from .codec import SHORT_NAMES, Parameter, arrays_in, plain
from .server import ArrayServer, Body

PRECISIONS = ("tf32", "f16", "bf16", "int8")


@contextlib.contextmanager
def users_code() -> Iterator[None]:
    try:
        yield
    except Fault:
        raise
    except (api.Unsupported, api.Rejected) as error:
        raise Fault(UNSUPPORTED if isinstance(error, api.Unsupported) else REJECTED, str(error)) from None
    except BaseException as error:
        raise Fault(BROKE, users_traceback(error)) from None


class Instance:
    def __init__(self, make: Callable[..., Any], build: Body, trained: set[int]) -> None:
        self.arguments: Body = build["args"]["values"]
        self.state: Body = build["state"] or {}
        self.buffers = {name for name, array in self.state.items() if id(array) not in trained}
        self.others = {**self.state, "state": self.state, "training": True, "seed": build["seed"]}
        if build["kind"] == "model":
            config = Path(self.arguments["checkpoint"], "config.json")
            self.others["config"] = json.loads(config.read_bytes())
        self.read: set[str] = set()
        self.target: Any = make
        self.last_output: Any = None
        self.lack: Fault | None = None
        try:
            if inspect.isclass(make):
                self.target, _ = self.invoke(make, {}, [name for name in self.arguments if name.isdigit()])
        except Lacking as fault:
            # A reference is first built without state, only to ask what state it has.
            if build["state"] is not None:
                raise
            self.target, self.lack = None, fault

    def invoke(self, function: Any, given: Body, positional: list[str]) -> tuple[Any, dict[str, str]]:
        """The result, and the name of what each parameter got."""
        built = {name: item for name, item in self.arguments.items() if not (given and name.isdigit())}
        binding = bind(function, Supplies(built | given, positional, self.others))
        self.read.update(binding.sources.values())
        with users_code():
            return function(*binding.args, **binding.kwargs), binding.sources

    def shown_state(self) -> Body | None:
        if not inspect.ismethod(getattr(self.target, "state", None)):
            return None
        with users_code():
            state = plain(self.target.state())
        if not isinstance(state, dict) or not all(isinstance(item, np.ndarray) for item in state.values()):
            raise Fault(BROKE, "`state()` must return a dict of arrays, by their `state_dict` names")
        is_trained = {
            name: name not in self.buffers and item.dtype.kind not in "biu" for name, item in state.items()
        }
        return {name: Parameter(item) if is_trained[name] else item for name, item in state.items()}


@dataclasses.dataclass
class FinishedCall:
    instance: int
    arguments: Body
    positional: list[str]
    sources: dict[str, str]
    outputs: list[Any]


class ArraySide(ArrayServer):
    def __init__(self, channel: Channel, file: str) -> None:
        super().__init__(channel, file)
        self.offered: dict[str, Callable[..., Any]] = {}
        self.instances: dict[int, Instance] = {}
        self.calls: dict[int, FinishedCall] = {}
        self.ids = itertools.count()
        sys.dont_write_bytecode = True
        sys.modules["nnparity"] = api

    def describe(self) -> Body:
        names = vars(Scripts().load(self.file))
        self.offered = {name: item for name, item in names.items() if is_offered(name, item)}
        dtypes, precision = names.get("DTYPES", ["f32"]), names.get("PRECISION")
        if precision not in (None, *PRECISIONS):
            raise Fault(BROKE, f"`PRECISION` is {precision!r}; write one of: {', '.join(PRECISIONS)}")
        return {
            "name": f"{Path(self.file).name} with numpy {np.__version__}",
            "modules": list(self.offered),
            "functions": list(self.offered),
            "dtypes": [dtype_name(dtype) for dtype in ([dtypes] if isinstance(dtypes, str) else dtypes)],
            "backward": any(hasattr(item, "backward") for item in self.offered.values()),
            "state": any(hasattr(item, "state") for item in self.offered.values()),
            "keeps_outputs": True,
            "precision": precision,
        }

    def build(self, build: Body, trained: set[int]) -> int:
        if build["graph"] is not None or build["delegated"]:
            raise Fault(UNSUPPORTED, "a `python:` port runs no graphs, and hands over no submodules")
        # A model type may hold a hyphen, which a name in Python cannot.
        make = self.offered.get(build["name"].replace("-", "_"))
        if make is None:
            raise Fault(UNSUPPORTED, f"{self.file} has no `{build['name']}`")
        number = next(self.ids)
        self.instances[number] = Instance(make, build, trained)
        return number

    def call(self, number: int, call: Body) -> Body:
        instance = self.instances[number]
        given = with_results(call["args"]["values"], instance.last_output)
        if instance.lack:
            raise instance.lack
        if call["mode"]:
            instance.others["training"] = call["mode"] == "train"
        instance.others["seed"] = call["seed"]
        positional = list(given)[: call["args"]["positional"]]
        with self.listening():
            output, sources = instance.invoke(method_at(instance.target, call["path"]), given, positional)
        instance.last_output = output if call["keeps_output"] else None
        with users_code():
            output = plain(output)
        identity = next(self.ids)
        if call["grad"]:
            floating = [array for array in arrays_in(output) if array.dtype.kind not in "biu"]
            self.calls[identity] = FinishedCall(number, given, positional, sources, floating)
        reads_all = "state" in instance.read
        return {
            "id": identity,
            "output": output,
            "changed": {},
            "unread_args": [name for name in instance.arguments if name not in instance.read]
            + [name for name in given if name not in sources.values()],
            "unread_state": [name for name in instance.state if not reads_all and name not in instance.read],
        }

    def backward(self, identity: int, upstream: list[Any]) -> Body | None:
        call = self.calls.pop(identity)
        instance = self.instances[call.instance]
        fits = [array.shape for array in upstream] == [array.shape for array in call.outputs]
        if not fits or not hasattr(instance.target, "backward"):
            return None
        upstream = [array.astype(output.dtype) for array, output in zip(upstream, call.outputs, strict=True)]
        given = call.arguments | {"upstream": upstream[0] if len(upstream) == 1 else tuple(upstream)}
        with self.listening():
            found, sources = instance.invoke(instance.target.backward, given, call.positional)
        if not isinstance(found, Mapping):
            raise Fault(
                BROKE, f"`backward` must return a dict of gradients by name, not {type(found).__name__}"
            )
        spellings = {name.replace(".", "_"): name for name in instance.state} | sources | call.sources
        gradients: Body = {"arguments": {}, "parameters": {}, "frozen": []}
        for key, gradient in plain(found).items():
            name = spellings.get(key, key)
            is_argument = name.partition(".")[0] in call.arguments and name not in instance.state
            if not is_argument and name not in instance.state:
                known = ", ".join([*call.sources, *instance.state])
                raise Fault(BROKE, f"`backward` returned a gradient for `{key}`, which is none of: {known}")
            gradients["arguments" if is_argument else "parameters"] |= by_path(name, gradient)
        return gradients

    def state(self, number: int) -> Body | None:
        return self.instances[number].shown_state()

    def release(self, number: int) -> None:
        del self.instances[number]
        self.calls = {identity: call for identity, call in self.calls.items() if call.instance != number}

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        def show(name: str, value: Any) -> Any:
            shown = plain(value)
            with own_code():
                replacements = self.channel.ask("tap", name=name, value=shown)
            # Only a numpy array is sure to do where one of numpy's stood.
            return replacements[0] if replacements and isinstance(value, np.ndarray) else value

        api.listener = show
        try:
            yield
        finally:
            api.listener = None


def is_offered(name: str, item: object) -> bool:
    """What the file imports from a library is no part of the port."""
    home = sys.modules.get(getattr(item, "__module__", None) or "")
    is_defined_here = own_file(getattr(home, "__file__", None)) is not None
    is_made_here = not (inspect.isroutine(item) or inspect.isclass(item))
    return callable(item) and not name.startswith("_") and (is_defined_here or is_made_here)


def dtype_name(dtype: Any) -> str:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    if name not in SHORT_NAMES and name not in SHORT_NAMES.values():
        raise Fault(BROKE, f"`DTYPES` lists {dtype!r}; write types such as 'f32', 'f64', 'f16' and 'bf16'")
    return SHORT_NAMES.get(name, name)


def method_at(target: Any, path: str) -> Any:
    if path in ("", "forward"):
        path = "forward" if hasattr(target, "forward") and (path or not callable(target)) else ""
    for name in filter(None, path.split(".")):
        if not hasattr(target, name):
            raise Fault(UNSUPPORTED, f"the port has no `{path}`")
        target = getattr(target, name)
    if not callable(target):
        raise Fault(BROKE, f"{type(target).__name__} cannot be called: give it a `__call__` method")
    return target


def by_path(name: str, gradient: Any) -> Body:
    """The gradient of a tuple is a tuple."""
    if isinstance(gradient, list | tuple):
        return {
            path: array
            for i, item in enumerate(gradient)
            for path, array in by_path(f"{name}.{i}", item).items()
        }
    return {} if gradient is None else {name: np.asarray(gradient)}
