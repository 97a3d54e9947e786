"""Putting a new file in an old one's place, so that a fault or a signal leaves one of them whole and nothing else."""

import errno
import os
import shutil
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PARTIAL = ".partial"

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_unfinished: set[Path] = set()


class UnwritableError(OSError):
    """Its `strerror` gives the remedy too."""


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    if target.exists():
        _check_writable(target)
    partial = partial_file_for(target)
    with _removed_in_any_case(partial):
        with partial.open("wb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _when_free(lambda: partial.replace(target))


def partial_file_for(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:8]}{PARTIAL}")


def _check_writable(target: Path) -> None:
    """Before any work is done for it. Renaming asks only the folder's permission, and would ignore the file's."""
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise UnwritableError(errno.EACCES, "it is read-only. Allow writing to it, or choose another name.")
    _when_free(lambda: target.open("r+b").close())


def _when_free(action: Callable[[], object]) -> object:
    """On Windows, a file is locked while a virus scanner, an indexer or an editor has it open."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    raise UnwritableError(errno.EACCES, "another program holds it. Close the file there, or choose another name.")


@contextmanager
def _removed_in_any_case(partial: Path) -> Iterator[None]:
    """Also when a signal ends the process, unless the program handles or ignores that signal itself."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDINGS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    _unfinished.add(partial)
    for number in taken:
        signal.signal(number, _clean_up_and_end)
    try:
        yield
    finally:
        partial.unlink(missing_ok=True)
        _unfinished.discard(partial)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _clean_up_and_end(number: int, _: object) -> None:
    try:
        for partial in _unfinished.copy():
            partial.unlink(missing_ok=True)
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
