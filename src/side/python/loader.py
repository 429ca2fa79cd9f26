"""Runs the worker from the sources that `mod.rs` put in the environment."""

# ruff: noqa: E402

import sys

# `python -c` searches the current folder first, where a `random.py` would break every import.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib.abc
import importlib.machinery
import os
import types

PACKAGE = "nnparity_worker"
PREFIX = "NNPARITY_SOURCE_"
SOURCES = {
    f"{PACKAGE}.{key[len(PREFIX) :]}".replace("0", ".").replace(".__init__", ""): os.environ.pop(key)
    for key in list(os.environ)
    if key.startswith(PREFIX)
}


class Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *_: object, **__: object) -> "importlib.machinery.ModuleSpec | None":
        if name not in SOURCES:
            return None
        is_package = any(other.startswith(f"{name}.") for other in SOURCES)
        return importlib.machinery.ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module: types.ModuleType) -> None:
        exec(compile(SOURCES[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


sys.meta_path.insert(0, Importer())
importlib.import_module(f"{PACKAGE}.main").main()
