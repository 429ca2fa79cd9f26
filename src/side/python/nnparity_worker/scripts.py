"""Imports users' Python files, each once, as if each folder's scripts had an interpreter to themselves.

A script's folder goes last in `sys.path`, so that a `random.py` in it cannot break a library. The user's own
files still get their neighbours first: one whose name is taken is imported under a package made for it.
"""

import builtins
import collections
import hashlib
import importlib.machinery
import importlib.util
import io
import os
import sys
import types
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .faults import BROKE, Fault, users_traceback
from .sources import Import, file_of, files_along, is_data_of, own_file, place_of, written_imports

python_open = builtins.open
python_import = builtins.__import__
python_import_module = importlib.import_module
python_spec_from_file_location = importlib.util.spec_from_file_location


class Scripts:
    def __init__(self) -> None:
        self.outcomes: dict[Path, types.ModuleType | str] = {}
        self.prelude: Path | None = None
        self.current: Path | None = None
        self.common_path = list(sys.path)
        # The search path and the modules of each folder other than the current script's.
        self.set_aside: dict[Path, tuple[list[str], dict[str, types.ModuleType]]] = {}
        # What each file was seen to import or read. Its text does not show names that it computes.
        self.seen: dict[Path, set[Path]] = collections.defaultdict(set)

    def load_prelude(self, file: str) -> None:
        """Unlike a script's, its search path and its modules stay for every case."""
        self.load(file)
        self.prelude, self.common_path = self.current, list(sys.path)

    def load(self, file: str) -> types.ModuleType:
        path = Path(file).resolve()
        self.enter(path)
        if path not in self.outcomes:
            try:
                self.outcomes[path] = self.run(path)
            except BaseException as error:
                self.outcomes[path] = f"cannot import {path}:\n{users_traceback(error)}"
        outcome = self.outcomes[path]
        if isinstance(outcome, str):
            raise Fault(BROKE, outcome)
        return outcome

    def enter(self, script: Path) -> None:
        """Makes its folder the one that imports see, so that two folders may each have a `utils.py`."""
        previous, self.current = self.current, script
        if previous is None:
            self.watch_imports()
        elif previous.parent == script.parent:
            return
        else:
            added = self.added_folders()
            names = [name for name, module in list(sys.modules.items()) if is_from(added, name, module)]
            self.set_aside[previous.parent] = list(sys.path), {name: sys.modules.pop(name) for name in names}
        fresh = [*self.common_path, str(script.parent)]
        sys.path[:], modules = self.set_aside.pop(script.parent, (fresh, {}))
        sys.modules.update(modules)

    def added_folders(self) -> list[str]:
        """The entries of `sys.path` that only the current folder's scripts have."""
        return [str(folder) for folder in sys.path if folder not in self.common_path]

    def run(self, path: Path) -> types.ModuleType:
        package = self.package_of(path)
        if package:
            python_import_module(package)
        elif place_of(path.stem.partition(".")[0]) != path.parent:
            package = package_for(path.parent)
        # Under this name, a neighbour that imports the script gets this very module.
        name = f"{package}.{path.stem}" if package else path.stem
        if (imported := sys.modules.get(name)) and own_file(getattr(imported, "__file__", None)) == path:
            return imported
        if path.suffix != ".py" or file_of(path.parent, path.stem) != path:
            name += f"_script_{len(self.outcomes)}"
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        spec = importlib.machinery.ModuleSpec(name, loader, origin=str(path))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def package_of(self, script: Path) -> str:
        """The script's package, if it imports from that. One that stands alone runs no `__init__.py`."""
        imports = written_imports(script)
        level = max((level for _, level in imports), default=0)
        packages = script.parents[:-1]
        depth = min(level, len(packages))
        while depth < len(packages) and (packages[depth] / "__init__.py").is_file():
            depth += 1
        if not depth:
            return ""
        top = packages[depth - 1]
        if (top / "__init__.py").is_file() and str(top.parent) not in sys.path:
            sys.path.append(str(top.parent))
        names_its_package = any(name.partition(".")[0] == top.name for name, _ in imports)
        has_own_name = top.name.isidentifier() and place_of(top.name) == top.parent
        if not (level or (names_its_package and has_own_name and not file_of(script.parent, top.name))):
            return ""
        self.seen[script].update(files_along(top.parent, script.parent.relative_to(top.parent).parts))
        root = top.name if has_own_name else package_for(top, runs_init=True)
        return ".".join([root, *script.parent.relative_to(top).parts])

    def home_of(self, importer: Path | None, name: str) -> Path | None:
        """The folder of a script or prelude in which the importer has a neighbour of this top-level name."""
        folders = [file.parent for file in (self.current, self.prelude) if file]
        homes = [folder for folder in folders if importer and importer.is_relative_to(folder)]
        if (
            not homes
            or importlib.machinery.FrozenImporter.find_spec(name)
            or name in sys.builtin_module_names
        ):
            return None
        home = max(homes)
        # A script called `tokenizers.py` does not mean itself by that name.
        return home if file_of(home, name) not in (None, importer) else None

    def hidden_home(self, importer: Path | None, dotted: str) -> Path | None:
        """The folder of a neighbour that Python's own search would pass over."""
        name = dotted.partition(".")[0]
        if not (home := self.home_of(importer, name)):
            return None
        chosen_by_user = [home, *(Path(folder).resolve() for folder in self.added_folders())]
        return None if place_of(name) in chosen_by_user else home

    def watch_imports(self) -> None:
        builtins.__import__ = self.import_statement
        importlib.import_module = self.import_module
        importlib.util.spec_from_file_location = self.spec_from_file_location
        builtins.open = io.open = self.open

    def open(self, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        opened = python_open(file, mode, *args, **options)
        if self.current and set(mode) <= set("rbt") and not isinstance(file, int):
            path = Path(os.fsdecode(file)).resolve()
            if is_data_of(self.current, path):
                self.note(None, str(path))
        return opened

    def import_statement(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> types.ModuleType:
        if level:
            return python_import(name, globals, locals, fromlist, level)
        importer = own_file(str(globals.get("__file__", ""))) if globals else calling_file()
        if home := self.hidden_home(importer, name):
            return python_import(name, {"__package__": package_for(home)}, None, fromlist, 1)
        module = python_import(name, globals, locals, fromlist)
        self.note_module(importer, name)
        return module

    def import_module(self, name: str, package: str | None = None) -> types.ModuleType:
        importer = calling_file()
        if not name.startswith(".") and (home := self.hidden_home(importer, name)):
            name, package = f".{name}", package_for(home)
        module = python_import_module(name, package)
        self.note_module(importer, importlib.util.resolve_name(name, package))
        return module

    def spec_from_file_location(self, name: str, location: Any = None, **options: Any) -> Any:
        self.note(calling_file(), location and os.fspath(location))
        return python_spec_from_file_location(name, location, **options)

    def note_module(self, importer: Path | None, name: str) -> None:
        while name:
            self.note(importer, getattr(sys.modules.get(name), "__dict__", {}).get("__file__"))
            name = name.rpartition(".")[0]

    def note(self, importer: Path | None, file: object) -> None:
        """What a library imports for the script, as `pickle` does, counts as the script's own import."""
        if self.current and isinstance(file, str) and (own := own_file(file)):
            self.seen[importer or self.current].add(own)

    def imported_files(self, script: str | None) -> list[str]:
        """The prelude, the script, and every file of the user's own that they lead to."""
        pending = [file for file in (self.prelude, script and Path(script).resolve()) if file]
        found: set[Path] = set()
        while pending:
            file = pending.pop()
            if file not in found:
                found.add(file)
                pending += self.seen[file]
                for statement in written_imports(file):
                    pending += self.files_of(file, statement)
        return sorted(map(str, found))

    def files_of(self, importer: Path, statement: Import) -> Iterator[Path]:
        names = statement.name.split(".")
        if not statement.level:
            if folder := self.hidden_home(importer, names[0]) or place_of(names[0]):
                yield from files_along(folder, names)
        elif statement.level < len(importer.parents):
            package = importer.parents[statement.level - 1]
            yield from files_along(package, ["__init__"])
            yield from files_along(package, names)


def calling_file() -> Path | None:
    """The user's file, if it is one, that called the function that asks."""
    return own_file(str(sys._getframe(2).f_globals.get("__file__", "")))


def package_for(folder: Path, runs_init: bool = False) -> str:
    """Makes a package of the folder, under a name that nothing else has, and gives that name."""
    name = f"{'package' if runs_init else 'folder'}_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    if name not in sys.modules:
        init = folder / "__init__.py"
        spec = python_spec_from_file_location(name, init) if runs_init and init.is_file() else None
        spec = spec or importlib.machinery.ModuleSpec(name, None)
        spec.submodule_search_locations = [str(folder)]
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        if spec.origin and spec.loader:
            spec.loader.exec_module(module)
    return name


def is_from(folders: list[str], name: str, module: object) -> bool:
    """Whether the module was found by searching one of the folders, and not in an environment below it."""
    attributes = getattr(module, "__dict__", {})
    location = attributes.get("__file__") or next(iter(attributes.get("__path__") or ()), "")
    location = os.path.abspath(location) if location else ""
    stems = [os.path.abspath(os.path.join(folder, name.partition(".")[0])) for folder in folders]
    return any(location == stem or location.startswith((f"{stem}.", f"{stem}/")) for stem in stems)
