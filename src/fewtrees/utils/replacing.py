"""Putting a new file in an old one's place, so that a fault or a signal leaves one of them whole.

The swap itself is `os.replace`. The new file is not made by `tempfile`, whose files only their owner can read, and
which on Windows retries almost endlessly in a folder that cannot be written.
"""

import errno
import glob
import os
import shutil
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PARTIAL = ".partial"

# The waits between attempts on a locked file, about three seconds in all.
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_unfinished: set[Path] = set()


class UnwritableError(OSError):
    """A file cannot be written, and `strerror` gives both the cause and the remedy."""


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """Yield a stream to a hidden file, which takes the target's place if the block ends well."""
    if target.exists():
        check_writable(target)
    _remove_abandoned(target)
    partial = partial_file_for(target)
    with _removed_in_any_case(partial):
        partial.touch()
        with _marked_in_use(partial):
            with partial.open("wb") as stream:
                if target.exists():
                    shutil.copymode(target, partial)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            _when_free(lambda: partial.replace(target))


def partial_file_for(target: Path) -> Path:
    """Return a new name for the hidden file that will become the target."""
    return target.with_name(f"{_partial_prefix(target)}{uuid.uuid4().hex[:8]}{PARTIAL}")


def check_writable(target: Path) -> None:
    """Refuse a file that is read-only or locked. Renaming asks only the folder's permission, and not the file's."""
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise UnwritableError(errno.EACCES, "it is read-only. Allow writing to it, or choose another name.")
    _when_free(lambda: target.open("r+b").close())


def _partial_prefix(target: Path) -> str:
    return f".{target.name[:40]}."


def _remove_abandoned(target: Path) -> None:
    """Remove the partial files that killed commands left for this target. One that is being written stays."""
    for partial in target.parent.glob(f"{glob.escape(_partial_prefix(target))}{'[0-9a-f]' * 8}{PARTIAL}"):
        with suppress(OSError), _marked_in_use(partial):
            partial.unlink()


@contextmanager
def _marked_in_use(partial: Path) -> Iterator[None]:
    """Hold a lock that ends with this process. Raises `BlockingIOError` if another writer holds it."""
    if sys.platform == "win32":
        # Windows itself refuses to remove a file that is open.
        yield
    else:
        import fcntl

        with partial.open("rb") as handle:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:
                # Some network drives have no locks, and files must be written there all the same.
                pass
            yield


def _when_free(action: Callable[[], object]) -> None:
    """Try an action until the file is free. Windows locks a file while a virus scanner or an editor has it open."""
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        with suppress(PermissionError):
            action()
            return
    raise UnwritableError(errno.EACCES, "another program holds it. Close the file there, or choose another name.")


@contextmanager
def _removed_in_any_case(partial: Path) -> Iterator[None]:
    """Remove the file after the block, or when a signal that the program does not handle ends the process."""
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    _unfinished.add(partial)
    for number in unhandled:
        signal.signal(number, _clean_up_and_end)
    try:
        yield
    finally:
        with suppress(OSError):
            partial.unlink()
        _unfinished.discard(partial)
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _clean_up_and_end(number: int, _: object) -> None:
    try:
        for partial in _unfinished.copy():
            partial.unlink(missing_ok=True)
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
