"""Finds the user's own files that a script imports or reads, so a recording can tell when it is stale."""

import ast
import functools
import importlib.machinery
import importlib.util
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
# A larger file is a checkpoint. A recording holds the weights themselves, and is replayed without it.
LARGEST_DATA = 1 << 20


class Import(NamedTuple):
    """A dotted name, and the number of dots before it."""

    name: str
    level: int = 0


@functools.cache
def own_file(file: str | None) -> Path | None:
    """The file's real path, unless it is part of Python or of an installed package."""
    if not file:
        return None
    path = Path(file).resolve()
    folders = {*path.parts, *Path(file).parts}
    is_installed = path.is_relative_to(STANDARD_LIBRARY) or folders & {"site-packages", "dist-packages"}
    return path if path.is_file() and not is_installed else None


def is_data_of(script: Path, file: Path) -> bool:
    """Whether it is a small file in or below the script's folder, such as a config, and no cache."""
    folder = script.parent
    if not file.is_relative_to(folder) or file.suffix in (".py", ".pyc"):
        return False
    temporary = Path(tempfile.gettempdir()).resolve()
    is_temporary = temporary.is_relative_to(folder) and temporary in file.parent.parents
    is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return not (is_temporary or is_hidden) and file.stat().st_size <= LARGEST_DATA


@functools.cache
def written_imports(file: Path) -> list[Import]:
    """What the file's import statements name, also those that have not run yet."""
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []  # It is a compiled module, or importing it will report the mistake.
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [Import(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found += [Import(prefix + alias.name, node.level) for alias in node.names]
    return found


def place_of(name: str) -> Path | None:
    """The folder in which Python finds a top-level name. It runs nothing."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    location = spec and next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
    return Path(location).resolve().parent if location else None


def file_of(folder: Path, name: str) -> Path | None:
    """The file that runs when a package or module in the folder is imported."""
    modules = [folder / f"{name}{suffix}" for suffix in importlib.machinery.all_suffixes()]
    return next((file for file in [folder / name / "__init__.py", *modules] if file.is_file()), None)


def files_along(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """The user's own files that importing a dotted name from the folder runs."""
    for name in names:
        if name == "*":
            # `__all__` may name submodules, which a star then imports.
            loaded = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
            for package in loaded:
                if package.get("__file__") == str(folder / "__init__.py"):
                    for listed in package.get("__all__", ()):
                        yield from files_along(folder, [listed])
        elif (file := file_of(folder, name)) and (own := own_file(str(file))):
            yield own
        folder /= name
