"""What `import nnparity` gives to a `python:` port."""

from collections.abc import Callable
from typing import Any

__all__ = ["Rejected", "Unsupported", "tap"]


class Unsupported(Exception):
    """The port does not do this, as with an option that it lacks."""


class Rejected(Exception):
    """The input is invalid. Only this satisfies `raises: true`."""


# Set while a call is under way.
listener: Callable[[str, Any], Any] | None = None


def tap(name: str, value: Any) -> Any:
    """Shows the output of the reference's submodule `name`. Go on with the value that comes back."""
    return listener(name, value) if listener else value
