"""Tells PyTorch rejecting its input from a missing kernel and from a mistake in someone's code."""

import contextlib
import os
import re
import sys
import traceback
from collections.abc import Iterator

UNSUPPORTED, REJECTED, BROKE = "unsupported", "rejected", "broke"

# How code says that its arguments are wrong. Anything else from a script is a mistake in it.
COMPLAINTS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError, ArithmeticError)
# An integer where a floating type belongs is bad input, though PyTorch words it the same way.
NO_KERNEL = re.compile(
    r"not implemented for '(Half|BFloat16|Float|Double|Complex\w+)'"
    r"|does(n't| not) support (automatic differentiation for outputs with )?(bfloat16|half|complex)"
    r"|not (yet )?(supported|implemented) for (half|bfloat16|complex)"
    r"|unsupported dtype (half|bfloat16)"
    r"|derivative for .* is not implemented"
    r"|with arguments from the 'CPU' backend",
    re.IGNORECASE,
)
NOT_ABOUT_INPUT = re.compile(r"can't allocate memory|is missing the required \"forward\"")

# How Python and PyTorch say that a call does not fit a signature, whatever its values.
MISFIT = re.compile(
    r"\(\) (missing \d+ required|takes .* (was|were) given|takes no (keyword )?arguments"
    r"|got an unexpected keyword argument|got multiple values for)"
)


class Fault(Exception):
    """An answer other than a result. It goes to the harness as it is."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def is_ours(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith((f"<{__package__}", "<frozen ", contextlib.__file__))


def is_pytorchs(frame: traceback.FrameSummary) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and frame.filename.startswith(os.path.dirname(torch.__file__ or "") + os.sep)


def is_plumbing(frame: traceback.FrameSummary) -> bool:
    """Whether the frame is one of those that stand between every module and its submodule."""
    return is_pytorchs(frame) and frame.name in ("_wrapped_call_impl", "_call_impl", "inner")


def users_traceback(error: BaseException) -> str:
    """The traceback without the worker's frames."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link is not None:
        link.stack[:] = [frame for frame in link.stack if not is_ours(frame) and not is_plumbing(frame)]
        link = link.__cause__ or link.__context__
    return "".join(report.format()).rstrip()


def lacks_arguments_for_every_overload(message: str) -> bool:
    """PyTorch words this like a wrong type: `got (Tensor), but expected (Tensor input, Tensor other)`."""
    found = re.search(r"invalid combination of arguments - got \((.*)\), but expected((?s:.*))", message)
    if not found:
        return False
    given = sum(bool(item.strip()) for item in found[1].split(","))
    overloads = re.findall(r"^(?: \*)? \((.*)\)$", found[2], re.MULTILINE)
    needed = [sum(item not in ("", "*") and "=" not in item for item in it.split(", ")) for it in overloads]
    return given < min(needed, default=0)


def is_misfit(error: BaseException) -> bool:
    """Whether a call does not fit its signature. That is a mistake in a spec or a script."""
    text = str(error)
    return isinstance(error, TypeError) and (
        bool(MISFIT.search(text)) or lacks_arguments_for_every_overload(text)
    )


def classify(error: BaseException) -> Fault:
    frames = traceback.extract_tb(error.__traceback__)
    pytorch_alone = all(is_ours(frame) or is_pytorchs(frame) for frame in frames)
    message = f"{type(error).__name__}: {error}".rstrip() if pytorch_alone else users_traceback(error)
    if (
        isinstance(error, MemoryError | RecursionError)
        or NOT_ABOUT_INPUT.search(str(error))
        or is_misfit(error)
    ):
        return Fault(BROKE, message)
    if isinstance(error, RuntimeError) and NO_KERNEL.search(str(error)):
        return Fault(UNSUPPORTED, message)
    return Fault(REJECTED if pytorch_alone or isinstance(error, COMPLAINTS) else BROKE, message)


@contextlib.contextmanager
def code_under_test() -> Iterator[None]:
    """Surrounds a constructor, a forward pass or a backward pass: only these can reject their input."""
    try:
        yield
    except Fault:
        raise
    except BaseException as error:
        raise classify(error) from None


@contextlib.contextmanager
def own_code() -> Iterator[None]:
    """Surrounds the worker's code, also where PyTorch calls it, so that no bug passes for a rejection."""
    try:
        yield
    except Fault:
        raise
    except Exception:
        raise Fault(BROKE, f"a bug in nnparity's Python worker:\n{traceback.format_exc().rstrip()}") from None
