"""Requests and answers, in both directions."""

import array
import collections
import io
import os
import socket
from collections.abc import Callable
from typing import Any

from .faults import Fault, own_code
from .wire import Reader, Writer

# Room for the most descriptors that one message can hold.
CONTROL_BYTES = socket.CMSG_SPACE(256 * array.array("i").itemsize)


class Incoming(io.RawIOBase):
    """The socket's bytes. The descriptors that come with them wait in a queue."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.descriptors: collections.deque[int] = collections.deque()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size, controls, _, _ = self.connection.recvmsg_into([buffer], CONTROL_BYTES)
        for _, _, data in controls:
            for descriptor in array.array("i", data):
                os.set_inheritable(descriptor, False)
                self.descriptors.append(descriptor)
        return size


class Channel:
    def __init__(self, connection: socket.socket, reader: type[Reader], writer: type[Writer]) -> None:
        self.connection, self.new_reader, self.new_writer = connection, reader, writer
        self.incoming = Incoming(connection)
        self.stream = io.BufferedReader(self.incoming)

    def reader(self) -> Reader:
        """For the next frame."""
        return self.new_reader(self.stream, self.incoming.descriptors)

    def send(self, word: str, body: object) -> None:
        """Sends a whole frame or, if the body cannot travel, nothing."""
        writer = self.new_writer()
        frame = memoryview(writer.frame(word, body))
        sent = socket.send_fds(self.connection, [frame], files) if (files := writer.descriptors()) else 0
        if sent < len(frame):
            self.connection.sendall(frame[sent:])

    def serve(self, answer: Callable[[str, Any, list[Any], Any], object]) -> None:
        """Gives `answer` each request with its body, its further values and its reader, for ever."""
        while True:
            self.answer_next(answer)

    def answer_next(self, answer: Callable[[str, Any, list[Any], Any], object]) -> None:
        with self.reader() as reader:
            request, body, *rest = reader.frame()
            try:
                with own_code():
                    self.send("ok", answer(request, body, rest, reader))
            except Fault as fault:
                self.send(fault.kind, str(fault))

    def ask(self, request: str, **body: object) -> Any:
        """Asks the harness for something during a call or a backward pass."""
        self.send(request, body)
        with self.reader() as reader:
            word, answer = reader.frame()
        if word != "ok":
            raise Fault(word, answer)
        return answer
