"""Imports users' Python files, each once, with the files beside it importable."""

import importlib.machinery
import sys
import types
from pathlib import Path

from .faults import BROKE, Fault, users_traceback


class Scripts:
    def __init__(self) -> None:
        self.outcomes: dict[Path, types.ModuleType | str] = {}
        self.folder: Path | None = None
        self.set_aside: dict[Path, dict[str, types.ModuleType]] = {}

    def load(self, file: str) -> types.ModuleType:
        path = Path(file).resolve()
        self.enter(path.parent)
        if path not in self.outcomes:
            self.outcomes[path] = self.run(path)
        outcome = self.outcomes[path]
        if isinstance(outcome, str):
            raise Fault(BROKE, outcome)
        return outcome

    def enter(self, folder: Path) -> None:
        """Makes `folder` the one that imports see, so that two folders may each have a `utils.py`."""
        if folder == self.folder:
            return
        if self.folder is not None:
            if str(self.folder) in sys.path:
                sys.path.remove(str(self.folder))
            names = [name for name, module in list(sys.modules.items()) if is_from(self.folder, name, module)]
            self.set_aside[self.folder] = {name: sys.modules.pop(name) for name in names}
        self.folder = folder
        sys.modules.update(self.set_aside.pop(folder, {}))
        # Last, or a script called `tokenizers.py` would hide the library that it tests.
        sys.path.append(str(folder))

    def run(self, path: Path) -> types.ModuleType | str:
        """The file as a module, or why it could not be imported."""
        name, imported = path.stem, sys.modules.get(path.stem)
        if imported and getattr(imported, "__file__", None) == str(path):
            return imported
        # Under its own name, a neighbour that imports it gets this very module. But it may hide no other.
        found = importlib.machinery.PathFinder.find_spec(name)
        if imported or found is None or found.origin != str(path):
            name = f"{name}_script_{len(self.outcomes)}"
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException as error:
            del sys.modules[name]
            return f"cannot import {path}:\n{users_traceback(error)}"
        return module


def is_from(folder: Path, name: str, module: object) -> bool:
    """Whether the module was found by searching `folder`, rather than in a virtual environment below it."""
    attributes = getattr(module, "__dict__", {})
    location = attributes.get("__file__") or next(iter(attributes.get("__path__") or ()), "")
    stem = str(folder / name.partition(".")[0])
    return location == stem or str(location).startswith((f"{stem}.", f"{stem}/"))
