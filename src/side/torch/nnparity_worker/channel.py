"""Requests and replies, in both directions."""

import socket
from typing import Any

from .faults import Fault
from .wire import Reader, Writer


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.incoming = connection.makefile("rb")

    def receive(self) -> Any:
        return Reader(self.incoming).frame()

    def send(self, word: str, body: object) -> None:
        """Sends a whole frame or, if the body cannot travel, nothing."""
        writer = Writer()  # Keeps the storages alive while their bytes are sent.
        for chunk in writer.frame((word, body)):
            self.connection.sendall(chunk)

    def ask(self, request: str, **body: object) -> Any:
        """Asks the harness for something during a call or a backward pass."""
        self.send(request, body)
        word, reply = self.receive()
        if word != "ok":
            raise Fault(word, reply)
        return reply
