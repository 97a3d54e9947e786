"""The one error, and the one warning, that users are meant to see."""

import warnings
from importlib.util import find_spec
from os import PathLike


class InputError(ValueError):
    """Bad input. The message gives the file, the line, the cause and the remedy."""

    def __init__(self, message: str, source: str | PathLike[str] | None = None, line: int | None = None):
        super().__init__(locate(message, source, line))


class InputWarning(UserWarning):
    """Input that could be used, but not quite as it was given."""


def locate(message: str, source: str | PathLike[str] | None, line: int | None = None) -> str:
    place = ", ".join(part for part in (str(source or ""), f"line {line}" if line else "") if part)
    return f"{place}: {message}" if place else message


def warn(message: str, source: str | PathLike[str] | None = None, line: int | None = None) -> None:
    warnings.warn(locate(message, source, line), InputWarning, stacklevel=2)


def require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f"this command needs an extra. In your clone of fewtrees, run: pip install '.[{extra}]'")
