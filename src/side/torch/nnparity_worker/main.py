"""Takes over the socket, imports PyTorch and answers requests until the socket closes."""

import contextlib
import os
import socket
import struct
import sys
import warnings

from .binary import text


def take_socket() -> socket.socket:
    """Moves the socket off standard input, which a script might read."""
    connection = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return connection


def refuse(connection: socket.socket, reason: str) -> None:
    """Answers the first request with a fault. The usual encoder needs PyTorch."""
    pair = b"s" + text("broke") + b"s" + text(reason)
    connection.sendall(struct.pack("=Q", len(pair)) + pair)
    while connection.recv(4096):
        pass


def why_pytorch_is_missing() -> "str | None":
    advice = "or set NNPARITY_PYTHON to a Python that has PyTorch"
    if sys.version_info < (3, 10):  # noqa: UP036
        return f"`{sys.executable}` is older than Python 3.10: install a newer one, {advice}"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Failed to initialize NumPy")
            import torch
    except Exception as error:
        install = f"{sys.executable} -m pip install torch"
        return f"`{sys.executable}` cannot import PyTorch ({error}): run `{install}`, {advice}"
    if [int(part) for part in torch.__version__.split(".")[:2]] < [2, 3]:
        found = f"`{sys.executable}` has PyTorch {torch.__version__}, but nnparity needs 2.3 or later"
        return f"{found}: run `{sys.executable} -m pip install --upgrade torch`, or change NNPARITY_PYTHON"
    return None


def main() -> None:
    connection = take_socket()
    prelude = sys.argv.pop() if len(sys.argv) > 1 else None
    with contextlib.suppress(EOFError, ConnectionError):
        reason = why_pytorch_is_missing()
        if reason:
            refuse(connection, reason)
        else:
            from .channel import Channel
            from .operations import Server
            from .side import Side

            channel = Channel(connection)
            Server(channel, Side(channel, prelude)).serve()
    # A script's threads and exit handlers must not keep the worker alive.
    os._exit(0)
