"""The requests of the side interface, for one ONNX file."""

import dataclasses
import functools
import importlib
import itertools
from pathlib import Path
from typing import Any

from ..arrays.codec import SHORT_NAMES, plain
from ..arrays.server import ArrayServer, Body
from ..channel import Channel
from ..faults import BROKE, UNSUPPORTED, Fault, own_code
from .feeding import Decoding, dtype_of, feeds_by_name
from .scopes import marked_values


@dataclasses.dataclass
class Instance:
    state_names: list[str]
    decoding: Decoding | None


class ExportedSide(ArrayServer):
    def __init__(self, channel: Channel, file: str) -> None:
        super().__init__(channel, file)
        self.runtime = importlib.import_module("onnxruntime")
        self.instances: dict[int, Instance] = {}
        self.ids = itertools.count()

    def start(self, model: str | bytes) -> Any:
        options = self.runtime.SessionOptions()
        # Cases run in parallel already.
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        if isinstance(model, bytes):
            folder = str(Path(self.file).absolute().parent)
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
        try:
            return self.runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception as error:
            advice = "export or download it again, with any file of its weights beside it"
            raise Fault(BROKE, f"ONNX Runtime cannot load {self.file} ({error}): {advice}") from None

    @functools.cached_property
    def session(self) -> Any:
        return self.start(self.file)

    @functools.cached_property
    def traced(self) -> tuple[Any, list[tuple[str, str]]]:
        """A second session, since the runtime cannot fuse across a value that is an output."""
        model = importlib.import_module("onnx").load(self.file, load_external_data=False)
        marked = marked_values(model.graph)
        for value in {value for _, value in marked} - {output.name for output in model.graph.output}:
            model.graph.output.add().name = value
        return self.start(model.SerializeToString()), marked

    def describe(self) -> Body:
        values = [*self.session.get_inputs(), *self.session.get_outputs()]
        floating = [SHORT_NAMES[dtype_of(value)] for value in values if dtype_of(value).startswith("float")]
        return {
            "name": f"{Path(self.file).name} with ONNX Runtime {self.runtime.__version__}",
            "modules": [],
            "functions": [],
            "dtypes": floating[:1] or ["f32"],
            "artifact": "exported",
        }

    def build(self, build: Body, trained: set[int]) -> int:
        if build["graph"] is not None or build["delegated"]:
            raise Fault(UNSUPPORTED, "an ONNX model runs no other graphs, and hands over no submodules")
        number = next(self.ids)
        decoding = Decoding() if build["kind"] == "model" else None
        self.instances[number] = Instance(list(build["state"] or {}), decoding)
        return number

    def call(self, number: int, call: Body) -> Body:
        if call["path"] not in ("", "forward"):
            raise Fault(UNSUPPORTED, f"an ONNX model has one way to be called, and no `{call['path']}`")
        instance, inputs = self.instances[number], self.session.get_inputs()
        if instance.decoding:
            feeds, unread = instance.decoding.feeds(inputs, call["args"]["values"])
        else:
            feeds, unread = feeds_by_name(inputs, call["args"])
        session, marked = self.traced if call["trace"] else (self.session, [])
        try:
            found = dict(
                zip((one.name for one in session.get_outputs()), session.run(None, feeds), strict=True)
            )
        except Exception as error:
            raise Fault(BROKE, f"ONNX Runtime: {error}") from None
        for path, value in marked:
            with own_code():
                self.channel.ask("tap", name=path, value=plain(found[value]))
        outputs = {one.name: found[one.name] for one in self.session.get_outputs()}
        output = instance.decoding.output(outputs, feeds) if instance.decoding else tuple(outputs.values())
        return {
            "id": next(self.ids),
            "output": plain(output[0] if isinstance(output, tuple) and len(output) == 1 else output),
            "changed": {},
            "unread_args": unread,
            "unread_state": instance.state_names,
        }

    def release(self, number: int) -> None:
        del self.instances[number]
