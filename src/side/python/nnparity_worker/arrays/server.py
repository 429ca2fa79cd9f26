"""Answers the harness's requests for a side whose tensors are numpy arrays."""

import abc
from typing import Any

from ..channel import Channel
from .codec import ArrayReader

Body = dict[str, Any]

FLAGS = ("backward", "state", "graphs", "python", "changes_arguments", "plain_arithmetic", "keeps_outputs")


class ArrayServer(abc.ABC):
    def __init__(self, channel: Channel, file: str) -> None:
        self.channel, self.file = channel, file

    def answer(self, request: str, body: Any, operations: list[Any], reader: ArrayReader) -> object:
        if request == "describe":
            return dict.fromkeys(FLAGS, False) | {"marks_reads": True} | self.describe()
        if request == "backward":
            return self.backward(body["call"], body["upstream"])
        instance, called = body, {"id": -1}
        for word, operation in operations:
            reply: Any = None
            if word in ("build", "release"):
                if instance is not None:
                    self.release(instance)
                reply = instance = self.build(operation, reader.trained) if word == "build" else None
            elif word == "call":
                reply = called = self.call(instance, operation)
            elif word == "state":
                reply = self.state(instance)
            else:
                reply = self.backward(called["id"], operation)
            self.channel.send("reply", reply)
        return None

    @abc.abstractmethod
    def describe(self) -> Body: ...

    @abc.abstractmethod
    def build(self, build: Body, trained: set[int]) -> int: ...

    @abc.abstractmethod
    def call(self, number: int, call: Body) -> Body: ...

    @abc.abstractmethod
    def release(self, number: int) -> None: ...

    def state(self, number: int) -> Body | None:
        return None

    def backward(self, identity: int, upstream: list[Any]) -> Body | None:
        return None
