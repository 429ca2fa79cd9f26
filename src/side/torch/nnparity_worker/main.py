"""Starts the worker."""


def main() -> None:
    raise SystemExit("this build of the PyTorch worker does not speak the worker protocol")
