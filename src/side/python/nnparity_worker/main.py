"""Takes over the socket, imports what its kind of side needs, and answers requests until it closes."""

import contextlib
import importlib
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
    """Answers the first request with a fault. The usual encoder needs a newer Python."""
    pair = b"s" + text("broke") + b"s" + text(reason)
    connection.sendall(struct.pack("=Q", len(pair)) + pair)
    while connection.recv(4096):
        pass


def why_missing(package: str, title: str) -> "str | None":
    advice = f"or set NNPARITY_PYTHON to a Python that has {title}"
    if sys.version_info < (3, 10):  # noqa: UP036
        return f"`{sys.executable}` is older than Python 3.10: install a newer one, {advice}"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Failed to initialize NumPy")
            version = importlib.import_module(package).__version__
    except Exception as error:
        install = f"{sys.executable} -m pip install {package}"
        return f"`{sys.executable}` cannot import {title} ({error}): run `{install}`, {advice}"
    if package == "torch" and [int(part) for part in version.split(".")[:2]] < [2, 3]:
        found = f"`{sys.executable}` has PyTorch {version}, but nnparity needs 2.3 or later"
        return f"{found}: run `{sys.executable} -m pip install --upgrade torch`, or change NNPARITY_PYTHON"
    return None


def serve_pytorch(connection: socket.socket, prelude: "str | None") -> None:
    from .channel import Channel
    from .operations import Server
    from .side import Side
    from .tensors import TensorReader, TensorWriter

    channel = Channel(connection, TensorReader, TensorWriter)
    channel.serve(Server(channel, Side(channel, prelude)).answer)


def serve_arrays(connection: socket.socket, file: "str | None", kind: str) -> None:
    from .arrays.codec import ArrayReader, ArrayWriter
    from .arrays.side import ArraySide
    from .channel import Channel
    from .exported.side import ExportedSide

    channel = Channel(connection, ArrayReader, ArrayWriter)
    channel.serve((ExportedSide if kind == "onnx" else ArraySide)(channel, file or "").answer)


# For each kind of side: the packages that it needs, each with its name in a sentence.
PACKAGES = {
    "torch": [("torch", "PyTorch")],
    "python": [("numpy", "numpy")],
    "onnx": [("onnxruntime", "ONNX Runtime"), ("onnx", "onnx")],
}


def main() -> None:
    connection = take_socket()
    kind, *file = sys.argv[1:]
    del sys.argv[1:]
    path = file[0] if file else None
    with contextlib.suppress(EOFError, ConnectionError):
        reason = next(filter(None, (why_missing(*package) for package in PACKAGES[kind])), None)
        if reason:
            refuse(connection, reason)
        elif kind == "torch":
            serve_pytorch(connection, path)
        else:
            serve_arrays(connection, path, kind)
    # A script's threads and exit handlers must not keep the worker alive.
    os._exit(0)
