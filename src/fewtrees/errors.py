"""The one error, and the one warning, that users are meant to see."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from os import PathLike

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_KEPT_AT_EACH_END = 500
_collected_warnings: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)


class InputError(ValueError):
    """Bad input. The message gives the file, the line, the cause and the remedy."""

    def __init__(self, message: str, source: str | PathLike[str] | None = None, line: int | None = None):
        super().__init__(locate(message, source, line))


class InputWarning(UserWarning):
    """Input that could be used, but not quite as it was given."""


def locate(message: str, source: str | PathLike[str] | None, line: int | None = None) -> str:
    """Return the message with its file and line in front. Very long lines of it are shortened."""
    name = _CONTROL.sub(lambda control: repr(control[0])[1:-1], str(source or ""))
    place = ", ".join(part for part in (name, f"line {line}" if line else "") if part)
    return "\n".join(map(_shortened, (f"{place}: {message}" if place else message).split("\n")))


def warn(message: str, source: str | PathLike[str] | None = None, line: int | None = None) -> None:
    """Issue an `InputWarning` that names its place, or add it to the list that `warnings_into` has opened."""
    located = locate(message, source, line)
    collected = _collected_warnings.get()
    if collected is None:
        warnings.warn(located, InputWarning, stacklevel=2)
    elif located not in collected:
        collected.append(located)


@contextmanager
def warnings_into(messages: list[str]) -> Iterator[None]:
    """Add this thread's warnings to a list, once each, instead of issuing them.

    `warnings.catch_warnings` would do the same, but is not thread-safe.
    """
    token = _collected_warnings.set(messages)
    try:
        yield
    finally:
        _collected_warnings.reset(token)


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error that says how to install this extra, unless all its modules are there."""
    if not all(map(find_spec, modules)):
        command = f'uv tool install --torch-backend cpu ".[{extra}]" (or, with pip: pip install ".[{extra}]")'
        raise InputError(f"this command needs an extra. In your clone of fewtrees, run: {command}")


def _shortened(line: str) -> str:
    """Cut the middle out of a long line. That keeps the place at its start, and the cause and remedy at its end."""
    is_long = len(line) > 3 * _KEPT_AT_EACH_END
    return f"{line[:_KEPT_AT_EACH_END]} [...] {line[-_KEPT_AT_EACH_END:]}" if is_long else line
